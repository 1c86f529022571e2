"""Turns an archive into the summary: a row for each measured point, with its value and its checks."""

import math
import os
import sys
import warnings
from collections.abc import Callable, Iterator
from operator import attrgetter
from pathlib import Path
from typing import Any

import pandas as pd

from clgauge import layout
from clgauge.analysis.flags import HOST_CLOCK, IMPORTED, NOISY
from clgauge.analysis.points import Point, flag_set, to_frame
from clgauge.analysis.rating import rate_run
from clgauge.analysis.runs import RUN_COLUMNS
from clgauge.analysis.vendor import VendorTables, load_vendor_tables
from clgauge.archive.rows import NATIVE, Status
from clgauge.archive.schema import SCHEMA
from clgauge.archive.store import read_archive
from clgauge.errors import UserError
from clgauge.statistics import NOISY_WIDTH, Interval, median_interval, trusted_times
from clgauge.units import in_unit

_COLUMNS = [name for name in SCHEMA.names if name not in ("source", "build_options", "tool_version")]
_TEXTS = [*RUN_COLUMNS, "device", "device_facts", "benchmark", "source_hash", "status", "reason", "unit"]
_UNCHANGED = ["key", "time", "round", "version", "clock_mhz", "power_w", "temperature_c"]
_NO_VALUE = Interval(math.nan, math.nan, math.nan)


def load(path: str | os.PathLike[str]) -> pd.DataFrame:
    """The summary of an archive, or of the archive in a project's folder. A damaged file gives a warning."""
    archive = find_archive(Path(path))
    in_project = archive.resolve().parts[-2:] == layout.ARCHIVE.parts
    own_tables = archive.resolve().parents[1] / layout.USER_VENDOR_TABLES if in_project else None
    return summarise(archive, load_vendor_tables(own_tables), warnings.warn)


def find_archive(folder: Path) -> Path:
    """The archive that a project's folder or its `results` holds, or else the folder itself."""
    if not folder.is_dir():
        raise UserError(f"{folder} is not a folder. Give an archive's folder, such as {layout.ARCHIVE}.")
    inside = (folder / layout.ARCHIVE, folder / layout.ARCHIVE.name)
    return next((archive for archive in inside if archive.is_dir()), folder)


def summarise(archive: Path, tables: VendorTables, warn: Callable[[str], None]) -> pd.DataFrame:
    newest: dict[str, Point] = {}
    for point in _read_points(archive, warn):
        if point.key not in newest or point.time > newest[point.key].time:
            newest[point.key] = point

    runs: dict[tuple[str, ...], list[Point]] = {}
    for point in newest.values():
        runs.setdefault(attrgetter(*RUN_COLUMNS)(point), []).append(point)
    for rows in runs.values():
        rate_run(rows, tables)
    return to_frame(sorted(newest.values(), key=attrgetter("time", "key")))


def _read_points(archive: Path, warn: Callable[[str], None]) -> Iterator[Point]:
    for table in read_archive(archive, lambda error: warn(f"Left out {error}"), _COLUMNS):
        yield from map(_point, table.to_pylist())


def _point(row: dict[str, Any]) -> Point:
    """The row without its samples. Texts are interned, as most recur in every row or every run."""
    times = trusted_times(row["event_ns"], row["host_ns"])
    host_timed = bool(times) and times is not row["event_ns"]
    interval = _NO_VALUE
    if row["status"] == Status.OK:
        if times and row["work"] and min(times) > 0:
            interval = in_unit(row["work"], median_interval(times), row["unit"])
        elif row["reported"]:
            interval = Interval(*[row["reported"]] * 3)
        # An archive is never changed, so one such row must not stop every later report.
        if not 0 < interval.value < math.inf:
            interval = _NO_VALUE
            row |= {"status": Status.INVALID.value, "reason": "Its work and time give no positive figure."}
    earned = {
        HOST_CLOCK: host_timed and bool(row["event_ns"]),
        NOISY: interval.relative_width > NOISY_WIDTH,
        IMPORTED: row["tool"] != NATIVE,
    }
    copied = {name: row[name] for name in _UNCHANGED}
    copied.update((name, sys.intern(row[name])) for name in _TEXTS)
    return Point(
        **copied,
        params_json=sys.intern(row["params"]),
        pinned_json=sys.intern(row["pinned"]),
        knobs_json=sys.intern(row["knobs"]),
        details_json=sys.intern(row["details"]),
        value=interval.value,
        low=interval.low,
        high=interval.high,
        samples=len(times),
        host_timed=host_timed,
        flags=flag_set(",".join([*row["flags"], *(flag for flag, holds in earned.items() if holds)])),
    )
