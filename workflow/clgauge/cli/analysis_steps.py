"""The workflow's two steps after measuring."""

import pandas as pd

from clgauge import layout
from clgauge.analysis import wording
from clgauge.analysis.differences import best
from clgauge.analysis.headlines import Headline, headlines
from clgauge.analysis.runs import Run, newest_runs
from clgauge.analysis.vendor import load_vendor_tables
from clgauge.cli.report import aggregate, render
from clgauge.pipeline.overview import DeviceFigures, Figure, Overview
from clgauge.pipeline.receipts import summary_fingerprint
from clgauge.plan import scratch
from clgauge.plan.settings import Settings


def summarise() -> None:
    settings = _planned_settings()
    made_from = summary_fingerprint(settings)
    summary, tables, warnings = aggregate(settings)
    devices = [_figures(run) for run in newest_runs(summary, tables)]
    Overview(made_from=made_from, devices=devices, warnings=list(warnings)).write()


def report() -> None:
    settings, overview = _planned_settings(), Overview.read()
    tables = load_vendor_tables(settings.vendor_folder, settings.hardware)
    render(settings, pd.read_parquet(layout.SUMMARY_PARQUET), tables, overview.warnings if overview else [])


def _planned_settings() -> Settings:
    return Settings.model_validate_json(scratch.SETTINGS.read_bytes())


def _figures(run: Run) -> DeviceFigures:
    chosen = headlines(run)
    # A benchmark without a headline of its own, such as the user's, shows its best point.
    covered = {headline.point.benchmark for headline in chosen}
    for benchmark in run.benchmarks:
        points = run.sound(benchmark)
        if (
            benchmark not in covered
            and len({point.unit for point in points}) == 1
            and (point := best(points))
        ):
            chosen.append(Headline(benchmark, f"{benchmark}, at best", point))
    figures = [
        Figure(
            id=headline.id,
            title=headline.title,
            value=wording.rate(headline.point),
            share=""
            if (share := headline.point.fraction) is None
            else f"{wording.percent(share)} of the ceiling",
            flags=", ".join(sorted(headline.point.flags)),
        )
        for headline in chosen
    ]
    heading = f"{run.device.name}, driver {run.device.driver}, label {run.label}"
    return DeviceFigures(device_id=run.device.id, heading=heading, figures=figures)
