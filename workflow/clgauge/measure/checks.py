"""The two checks that reject a point: the right answer, and real work."""

from collections.abc import Callable

import numpy as np

from clgauge.interface.buffers import Array
from clgauge.measure.sampling import times_of
from clgauge.opencl.runner import Observation, Runner, Sample

# Twice the work should take twice the time. Overheads lower that, and a folded loop brings it to 1.
_CLEARLY_GROWS = 1.5
_CLEARLY_DOES_NOT = 1.2
_MIN_PAIRS, _MAX_PAIRS = 2, 20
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
    low = runner.feasible_scale(max(1, scale // 2))
    time_ns = _demand_growth(
        lambda: runner.time(low),
        lambda: runner.time(2 * low),
        "Twice the trips took {ratio:.2f} times as long, so the compiler has removed the loop.",
    )
    if lighter and time_ns / runner.launches(2 * low) > 10 * LAUNCH_OVERHEAD_NS:
        _demand_growth(
            lambda: lighter.time(2 * low),
            lambda: runner.time(2 * low),
            "Twice the work a trip took {ratio:.2f} times as long, so the compiler has folded the body.",
        )


def _demand_growth(half: Callable[[], Sample], whole: Callable[[], Sample], complaint: str) -> int:
    """The shortest time of the whole. Noise only adds time, so minima of interleaved samples are fair."""
    samples: list[Sample] = []
    for pairs in range(1, _MAX_PAIRS + 1):
        samples += [half(), whole()]
        times = times_of(samples)
        ratio = min(times[1::2]) / min(times[::2])
        if pairs >= _MIN_PAIRS and ratio >= _CLEARLY_GROWS:
            break
    if ratio < _CLEARLY_DOES_NOT:
        raise OptimisedAway(complaint.format(ratio=ratio))
    return min(times[1::2])
