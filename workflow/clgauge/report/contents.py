"""Chooses the runs that a report shows, and how much it shows of each."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from clgauge.analysis.fleet import SlowTwin, slow_twins
from clgauge.analysis.runs import Run, all_runs, newest_runs
from clgauge.analysis.summary import summarise
from clgauge.analysis.vendor import VendorTables
from clgauge.device import Device
from clgauge.errors import UserError, suggestion
from clgauge.report.entry import Entry
from clgauge.report.naming import in_report_order, slug
from clgauge.report.options import ReportOptions
from clgauge.resources import shipped

# Drawing is most of a report's time, and a PDF of thousands of pages is no summary.
MOST_PLOTTED = 40
MOST_CHAPTERS = 4


@dataclass(frozen=True)
class Contents:
    summary: pd.DataFrame  # the user's rows that were asked for
    own: list[Entry]
    published: list[Entry]
    baseline: Entry | None
    warnings: Sequence[str]

    @property
    def entries(self) -> list[Entry]:
        return self.own + self.published

    @cached_property
    def benchmarks(self) -> list[str]:
        return in_report_order({name for entry in self.entries for name in entry.run.benchmarks})

    @cached_property
    def slow_twins(self) -> dict[Run, SlowTwin]:
        return {twin.run: twin for twin in slow_twins([entry.run for entry in self.own])}

    @cached_property
    def rank(self) -> dict[Entry, int]:
        """Who gets the detail where not all can: slow twins, then one of each model, then the rest."""
        seen: Counter[str] = Counter()
        merit = {}
        for entry in self.own:
            is_slow = entry.run in self.slow_twins
            merit[entry] = not is_slow, entry.run.imported, seen[entry.run.device.name]
            seen[entry.run.device.name] += not is_slow
        return {entry: place for place, entry in enumerate(sorted(self.own, key=merit.__getitem__))}


def choose_contents(summary: pd.DataFrame, tables: VendorTables, options: ReportOptions) -> Contents:
    warnings = list(options.warnings)
    summary = _of_devices(_with_labels(summary, options.labels), options.devices)
    histories: dict[str, list[Run]] = {}
    for run in all_runs(summary, tables):
        histories.setdefault(run.device.id, []).append(run)
    newest = sorted(
        (runs[-1] for runs in histories.values()),
        key=lambda run: (run.imported, run.device.is_cpu, run.device.name, run.device.id),
    )
    own = [
        Entry(run, name, slug(run.device.name, run.device.id), histories[run.device.id][:-1])
        for run, name in _named(newest)
    ]
    shown = _published_runs(summary, tables, warnings) if options.published else []
    published = [
        Entry(run, name, slug(run.device.name, f"published {run.device.id}"), published=True)
        for run, name in _named(shown)
    ]
    return Contents(summary, own, published, _baseline(own + published, options.baseline), warnings)


def _with_labels(summary: pd.DataFrame, labels: Sequence[str]) -> pd.DataFrame:
    held = sorted(summary["label"].unique())
    for label in labels:
        if label not in held:
            raise UserError(f"The setting report_labels: no run has '{label}'. {suggestion(label, held)}")
    return summary[summary["label"].isin(labels)] if labels else summary


def _of_devices(summary: pd.DataFrame, wanted: Sequence[str]) -> pd.DataFrame:
    if not wanted:
        return summary
    devices = [Device.from_json(facts) for facts in summary["device_facts"].unique()]
    for wish in wanted:
        if not any(_matches(device, wish) for device in devices):
            advice = suggestion(wish, (device.name for device in devices))
            raise UserError(f"The setting report_devices: no measured device matches '{wish}'. {advice}")
    ids = {device.id for device in devices if any(_matches(device, wish) for wish in wanted)}
    return summary[summary["device_id"].isin(ids)]


def _matches(device: Device, wish: str) -> bool:
    wish = wish.lower()
    return wish in (device.id, device.type) or wish in f"{device.name}\n{device.board or ''}".lower()


def _published_runs(own: pd.DataFrame, tables: VendorTables, warnings: list[str]) -> list[Run]:
    """Without those that the user's archive holds too."""
    summary = summarise(shipped("results", "published"), tables, warnings.append)
    measurement = ["key", "time"]
    shared = summary[[*measurement, "device_id"]].merge(own[measurement])["device_id"]
    return newest_runs(summary[~summary["device_id"].isin(shared)], tables)


def _named(runs: Sequence[Run]) -> list[tuple[Run, str]]:
    """Devices of one name are told apart by their platform if that will do, else by their id."""
    names = [" ".join((run.device.board or run.device.name).split()) or "Unnamed device" for run in runs]
    platforms = Counter((name, run.device.platform) for name, run in zip(names, runs, strict=True))
    short_ids = Counter(run.device.id[:6] for run in runs)
    namesakes = Counter(names)

    def unique(name: str, device: Device) -> str:
        if namesakes[name] == 1:
            return name
        if device.platform and platforms[name, device.platform] == 1:
            return f"{name} ({device.platform})"
        return f"{name} ({device.id[:6] if short_ids[device.id[:6]] == 1 else device.id})"

    return [(run, unique(name, run.device)) for run, name in zip(runs, names, strict=True)]


def _baseline(entries: Sequence[Entry], wish: str | None) -> Entry | None:
    if not wish:
        return next(iter(entries), None)
    exact = (entry for entry in entries if entry.name == wish)
    near = (
        entry for entry in entries if _matches(entry.run.device, wish) or wish.lower() in entry.name.lower()
    )
    if chosen := next(exact, None) or next(near, None):
        return chosen
    advice = suggestion(wish, (entry.name for entry in entries))
    raise UserError(f"The setting baseline: no device in the report matches '{wish}'. {advice}")
