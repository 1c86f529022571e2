"""A measured point as analysis sees it, and its passage to and from the summary table."""

import json
import math
import sys
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, fields
from datetime import datetime
from functools import cache, lru_cache
from operator import attrgetter
from typing import Any

import pandas as pd

from clgauge.analysis.flags import ABOVE_CEILING
from clgauge.archive.rows import Status
from clgauge.statistics import Interval
from clgauge.units import lower_is_better

Json = Mapping[str, Any]
_parse = lru_cache(maxsize=16384)(json.loads)


@dataclass(slots=True, kw_only=True)
class Point:
    """One row of the summary, or several rounds of it pooled. Only an `ok` point has a value."""

    time: datetime
    label: str
    round: int
    device: str
    device_id: str
    driver: str
    benchmark: str
    version: int
    source_hash: str
    params_json: str
    knobs_json: str
    status: str
    reason: str
    value: float
    low: float
    high: float
    unit: str
    samples: int
    ceiling: float | None = None
    ceiling_source: str = ""
    fraction: float | None = None
    flags: frozenset[str]
    level: str = ""
    ceiling_formula: str = ""
    per_clock: float | None = None
    clock_mhz: float | None
    power_w: float | None
    temperature_c: float | None
    work_per_joule: float | None = None
    host_timed: bool
    pinned_json: str
    details_json: str
    tool: str
    key: str
    device_facts: str
    # Not a column: the value of each round, where several were pooled.
    round_values: tuple[float, ...] = ()

    @property
    def params(self) -> Json:
        return parsed(self.params_json)

    @property
    def pinned(self) -> Json:
        return parsed(self.pinned_json)

    @property
    def knobs(self) -> Json:
        return parsed(self.knobs_json)

    @property
    def details(self) -> Json:
        return parsed(self.details_json)

    @property
    def identity(self) -> tuple[str, str, str]:
        """What is equal for the same point in another round, run or device."""
        return self.benchmark, self.params_json, self.pinned_json

    @property
    def rounds(self) -> int:
        return len(self.round_values) or 1

    @property
    def ok(self) -> bool:
        return self.status == Status.OK

    @property
    def sound(self) -> bool:
        """Whether the figure may be quoted as what the device delivers."""
        return self.ok and ABOVE_CEILING not in self.flags

    @property
    def interval(self) -> Interval:
        return Interval(self.value, self.low, self.high)

    @property
    def speed(self) -> Interval:
        """The interval turned so that more is better, whatever the unit."""
        if lower_is_better(self.unit):
            return Interval(1 / self.value, 1 / self.high, 1 / self.low)
        return self.interval

    def has(self, **params: object) -> bool:
        """Whether these axes have these values. A tuple stands for any of its members."""
        own = self.params
        return all(
            own.get(axis) in wanted if isinstance(wanted, tuple) else own.get(axis) == wanted
            for axis, wanted in params.items()
        )


_FIELDS = {field.name.removesuffix("_json"): field for field in fields(Point)[:-1]}
_DTYPES: dict[object, Any] = {
    datetime: "datetime64[us, UTC]",
    int: "int64",
    bool: "bool",
    float: "float64",
    float | None: "float64",
}


def parsed(text: str) -> Json:
    """Equal texts share one mapping, so it must not be changed."""
    mapping: Json = _parse(text)
    return mapping


def to_frame(points: Sequence[Point]) -> pd.DataFrame:
    """Text columns hold shared objects: a million copies of a device's facts would fill the memory."""
    columns = {}
    for name, field in _FIELDS.items():
        cells = list(map(attrgetter(field.name), points))
        if name == "flags":
            cells = list(map(_flags_text, cells))
        columns[name] = pd.Series(cells, dtype=_DTYPES.get(field.type, object))
    columns["device_facts"] = columns["device_facts"].astype("category")
    return pd.DataFrame(columns, copy=False)


def from_frame(frame: pd.DataFrame) -> Iterator[Point]:
    columns = []
    for name, field in _FIELDS.items():
        cells = frame[name].tolist()
        if name == "flags":
            cells = list(map(flag_set, cells))
        elif field.type == float | None:
            cells = [None if math.isnan(cell) else cell for cell in cells]
        elif field.type is str and name != "key":
            cells = list(map(sys.intern, cells))
        columns.append(cells)
    names = [field.name for field in _FIELDS.values()]
    return (Point(**dict(zip(names, cells, strict=True))) for cells in zip(*columns, strict=True))


@cache
def flag_set(text: str) -> frozenset[str]:
    return frozenset(text.split(",")) - {""}


@cache
def _flags_text(flags: frozenset[str]) -> str:
    return ",".join(sorted(flags))
