"""How far a figure moves from one run to the next when nothing has changed."""

from dataclasses import dataclass

from clgauge.analysis.differences import on_device
from clgauge.analysis.flags import IMPORTED
from clgauge.analysis.points import Point
from clgauge.device import Device


@dataclass(frozen=True)
class Noise:
    """Both limits are the faster figure over the slower, less one. docs/comparing.md has the data."""

    kind: str
    negligible: float  # a smaller change is no change
    floor: float  # a smaller change may be noise, unless repeated rounds show otherwise


ON_DEVICE = Noise("timed on a GPU or accelerator", 0.02, 0.025)
ON_HOST = Noise("dependent on the host", 0.10, 0.5)
ON_CPU = Noise("on a CPU", 0.10, 0.5)


def noise_of(device: Device, *points: Point) -> Noise:
    if device.is_cpu:
        return ON_CPU
    steady = all(on_device(point) and IMPORTED not in point.flags for point in points)
    return ON_DEVICE if steady else ON_HOST
