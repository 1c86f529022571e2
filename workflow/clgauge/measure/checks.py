"""The two checks that reject a point: the right answer, and real work."""

from collections.abc import Callable

import numpy as np

from clgauge.interface.buffers import Array
from clgauge.measure.sampling import times_of
from clgauge.opencl.runner import Observation, Runner, Sample

# Twice the work should take twice the time. Overheads lower that, and a folded loop brings it to 1.
_CLEARLY_GROWS = 1.5
_CLEARLY_DOES_NOT = 1.2
_MIN_PAIRS, _MAX_PAIRS, _ATTEMPTS = 2, 8, 4
_LONGEST_SAMPLE_NS = 50_000_000
# Below this a launch is mostly overhead, and halving its work shows nothing.
LAUNCH_OVERHEAD_NS = 20_000


class WrongResult(Exception):
    pass


class OptimisedAway(Exception):
    pass


def check_answer(runner: Runner) -> None:
    for observation in runner.observe():
        name, indices, found, expected, poison, *_ = observation
        if expected.size != found.size:
            raise ValueError(f"the answer for '{name}' has {expected.size} elements, and needs {found.size}")
        wrong = np.flatnonzero(~_agrees(observation))
        if not wrong.size:
            continue
        count, first = f"{wrong.size} of {found.size} checked elements of '{name}'", wrong[0]
        if poison is not None and found[wrong].tobytes() == poison.tobytes() * wrong.size:
            raise WrongResult(f"{count} were never written, from element {indices[first]} on.")
        raise WrongResult(
            f"{count} differ from NumPy's. Element {indices[first]} is {found[first]!s}, "
            f"and should be {expected[first]!s}."
        )


def _agrees(observation: Observation) -> Array:
    found, expected = observation.found, observation.expected
    if found.dtype.kind != "f":
        equal: Array = found == expected
        return equal
    rtol = 8 * float(np.finfo(found.dtype).eps) if observation.rtol is None else observation.rtol
    return np.isclose(found.astype(np.float64), expected.astype(np.float64), rtol, observation.atol)


def check_real_work(runner: Runner, lighter: Runner | None, scale: int) -> None:
    half = runner.feasible_scale(max(1, scale // 2))
    ratio, whole_ns = _growth(runner, half, runner.time)
    if ratio < _CLEARLY_DOES_NOT:
        raise OptimisedAway(f"Twice the trips took {ratio:.2f} times as long, so the loop does no work.")
    if lighter and whole_ns / runner.launches(2 * half) > 10 * LAUNCH_OVERHEAD_NS:
        ratio, _ = _growth(runner, half, lambda half: lighter.time(2 * half))
        if ratio < _CLEARLY_DOES_NOT:
            raise OptimisedAway(
                f"Twice the work in a trip took {ratio:.2f} times as long, so the compiler has folded it."
            )


def _growth(runner: Runner, half: int, time_half: Callable[[int], Sample]) -> tuple[float, int]:
    """How many times as long twice the work takes, and that time.

    Noise only adds time, so the minima of interleaved samples are fair. On a busy host every short
    sample can wait out a whole time slice, so a verdict of no growth must repeat with longer ones.
    """
    for _ in range(_ATTEMPTS):
        samples: list[Sample] = []
        for pairs in range(1, _MAX_PAIRS + 1):
            samples += [time_half(half), runner.time(2 * half)]
            times = times_of(samples)
            ratio, whole_ns = min(times[1::2]) / min(times[::2]), min(times[1::2])
            if pairs >= _MIN_PAIRS and ratio >= _CLEARLY_GROWS:
                break
        if ratio >= _CLEARLY_DOES_NOT:
            break
        half = runner.feasible_scale(half * min(max(_LONGEST_SAMPLE_NS // whole_ns, 1), 4))
    return ratio, whole_ns
