"""Builds the report from a summary."""

from collections.abc import Collection
from pathlib import Path

import pandas as pd

from clgauge.analysis.findings import findings
from clgauge.analysis.headlines import headlines
from clgauge.analysis.runs import newest_runs
from clgauge.analysis.vendor import VendorTables
from clgauge.analysis.wording import rate_and_share
from clgauge.report.document import Definitions, Masthead, Page, Section, Span, Warnings
from clgauge.report.folder import SiteFolder
from clgauge.report.options import ReportOptions
from clgauge.report.pdf import write_pdf
from clgauge.report.site import Site

__all__ = ["ReportOptions", "publish"]


def publish(
    summary: pd.DataFrame,
    tables: VendorTables,
    options: ReportOptions,
    formats: Collection[str],
    folder: Path,
) -> None:
    sections = [
        Section(
            run.device.name,
            run.device.id,
            [
                Definitions([(each.title, rate_and_share(each.point)) for each in headlines(run)]),
                Definitions([(each.question, each.answer) for each in findings(run)], "questions"),
            ],
        )
        for run in newest_runs(summary, tables)
    ]
    page = Page("index.html", "Overview", [*[Warnings(options.warnings)] * bool(options.warnings), *sections])
    masthead = Masthead(options.title, options.author, "", [Span("Overview", "index.html")])
    if "html" in formats:
        site_folder = SiteFolder(folder)
        Site(masthead, site_folder).add(page)
        site_folder.remove_stale_files()
    if "pdf" in formats:
        write_pdf(masthead, [page], folder / "report.pdf")
