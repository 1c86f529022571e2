"""What a benchmark hands to the harness: a launch, the work that it does, and the right answer."""

import math
from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass, field
from enum import Enum
from typing import Literal

import numpy as np

from clgauge.interface.axes import DRIVER
from clgauge.interface.buffers import Array, Data, Image, Local, Output, Random


class Counter(Enum):
    """A `uint` argument whose value the harness supplies."""

    TRIPS = "how often to repeat the work"
    SERIAL = "differs from launch to launch, and is 0 in the checked one"


TRIPS, SERIAL = Counter.TRIPS, Counter.SERIAL
Argument = Random | Output | Data | Image | Local | Counter | np.generic


@dataclass(frozen=True)
class Launch:
    """One kernel launch. `items` is padded to a multiple of `group`.

    The harness lengthens a sample by raising TRIPS if that is an argument, by multiplying the work-items
    if `items_per_trip` is set, and otherwise (or beyond `max_items`) by launching again and again.
    """

    kernel: str
    args: Sequence[Argument]
    items: int | tuple[int, ...]
    group: int | str | tuple[int, ...] = DRIVER
    _: KW_ONLY
    items_per_trip: bool = False
    max_items: int = 2**31


@dataclass(frozen=True)
class Expect:
    """What a buffer holds after the checked launch.

    An array is compared whole. A function of indices is compared on `sample` seeded ones, with both ends.
    Integers must be equal; floats may differ by `rtol`, by default eight units in the last place.
    """

    buffer: Output | Random
    answer: Array | Callable[[Array], Array]
    _: KW_ONLY
    rtol: float | None = None
    atol: float = 0.0
    sample: int = 4096


@dataclass(frozen=True)
class Trial:
    """`work` is what one trip (or one launch, without trips) does, in the things that the unit counts."""

    launch: Launch
    _: KW_ONLY
    work: float
    expect: Expect | Sequence[Expect]
    # The same kernel with the arguments that `expect` describes, where those differ from the timed ones.
    checked: Launch | None = None
    checked_trips: int = 1
    # Half the work by another route, such as half the loop's body. It must take less time.
    lighter: Launch | None = None
    setup: Launch | None = None
    warm_trips: int = 0
    timing: Literal["device", "host", "round_trip", "dispatch"] = "device"
    # With both of these, counted like `work`, the report places the kernel on the roofline.
    operations: float | None = None
    bytes_moved: float | None = None
    precision: str = "float"
    notes: dict[str, object] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if not self.expectations:
            raise ValueError("the trial expects nothing, so its answer cannot be checked")
        for expect in self.expectations:
            if not any(arg is expect.buffer for arg in (self.checked or self.launch).args):
                raise ValueError(f"'{expect.buffer.name}' has an expected answer, but is no argument")
        if not 0 < self.work < math.inf:
            raise ValueError(f"work must be a number above 0, and is {self.work}")

    @property
    def expectations(self) -> Sequence[Expect]:
        return [self.expect] if isinstance(self.expect, Expect) else self.expect


@dataclass(frozen=True)
class Transfer:
    """A trial that moves memory between host and device. `touch` names a kernel that changes one word."""

    memory: str
    direction: str
    size: int
    touch: str

    @property
    def work(self) -> float:
        return self.size * (2 if self.direction == "both" else 1)
