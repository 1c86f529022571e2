import numpy as np

from clgauge import Benchmark, Count, Expect, Launch, Output, Random, Trial

LENGTH = 2**18


class Steady(Benchmark):
    """Adds a number: as many quick points as a test wants, from one build."""

    unit = "GB/s"
    axes = {"addend": Count(1, 2)}

    def trial(self, point, device):
        x, y = Random("x", np.uint32, LENGTH), Output("y", np.uint32, LENGTH)
        addend = np.uint32(point.addend)
        answer = Expect(y, lambda indices: x[indices] + addend)
        return Trial(Launch("add", [x, y, addend], LENGTH), work=8 * LENGTH, expect=answer)
