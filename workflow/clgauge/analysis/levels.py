"""Finds the plateaus of a working-set curve: one for each cache, and one for what lies behind them."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from statistics import median

from clgauge.analysis.differences import series
from clgauge.analysis.flags import LAUNCH_BOUND
from clgauge.analysis.points import Point

# Both are logarithms of ratios: how far a point may stray from its plateau, and the least step between two.
_FLATNESS = math.log(1.12)
_STEP = math.log(1.25)
# A step must also be this many times the scatter between neighbouring points.
_SCATTERS_IN_A_STEP = 5
_MIN_POINTS = 2


@dataclass(frozen=True)
class Plateau:
    """Consecutive working sets that run at one speed."""

    points: tuple[Point, ...]

    @property
    def first_size(self) -> int:
        return size_of(self.points[0])

    @property
    def last_size(self) -> int:
        return size_of(self.points[-1])

    @property
    def middle(self) -> Point:
        """The point of median speed, whose figure stands for the plateau."""
        return sorted(self.points, key=lambda point: point.value)[len(self.points) // 2]


def size_of(point: Point) -> int:
    return int(point.params["working_set"])


def longest_curve(points: Iterable[Point]) -> list[Point]:
    """The most points that differ only in their working set, smallest first."""
    usable = [p for p in points if p.ok and "working_set" in p.params and LAUNCH_BOUND not in p.flags]
    return sorted(next(iter(series(usable, "working_set")), []), key=size_of)


def plateaus(curve: Sequence[Point]) -> list[Plateau]:
    """The curve's levels, fastest first, each clearly faster than the next. A flat curve has at most one."""
    if len(curve) < _MIN_POINTS:
        return []
    speeds = [math.log(point.speed.value) for point in curve]
    scatter = median(abs(after - before) for before, after in pairwise(speeds))
    step = max(_STEP, _SCATTERS_IN_A_STEP * scatter)
    smooth = without_spikes(speeds)

    levels: list[range] = []
    for stretch in _flat_stretches(smooth):
        if not levels:
            levels.append(stretch)
            continue
        rise = median(smooth[i] for i in stretch) - median(smooth[i] for i in levels[-1])
        # On an even slope the rise builds up within the stretches, and none of it lies between them.
        cliff = smooth[stretch[-1]] - smooth[levels[-1][0]] > rise / 2
        if rise > step and cliff and _intervals_apart(curve, stretch, levels[-1]):
            levels.append(stretch)
        elif rise >= -step:
            levels[-1] = range(stretch.start, levels[-1].stop)
    return [Plateau(tuple(curve[level.start : level.stop])) for level in reversed(levels)]


def without_spikes(values: Sequence[float]) -> list[float]:
    """A running median of three, which removes a lone outlier and keeps a step where it is."""
    return [
        value if index in (0, len(values) - 1) else median(values[index - 1 : index + 2])
        for index, value in enumerate(values)
    ]


def _flat_stretches(speeds: Sequence[float]) -> Iterable[range]:
    """From the largest working set downwards. Points on a slope belong to none."""
    stop = len(speeds)
    while stop > 0:
        start = stop - 1
        while start > 0 and abs(speeds[start - 1] - median(speeds[start:stop])) <= _FLATNESS:
            start -= 1
        # The largest set is a level even alone, because nothing shows that the curve falls further.
        if stop - start >= _MIN_POINTS or stop == len(speeds):
            yield range(start, stop)
        stop = start


def _intervals_apart(curve: Sequence[Point], faster: range, slower: range) -> bool:
    return median(curve[i].speed.low for i in faster) > median(curve[i].speed.high for i in slower)
