"""A page for each of the user's devices."""

from collections.abc import Iterator

from clgauge.report.contents import MOST_PLOTTED, Contents
from clgauge.report.document import Block, Gallery, Page, Paragraph, Section, SiteOnly, Span
from clgauge.report.entry import Entry
from clgauge.report.figures.device import device_figures
from clgauge.report.naming import benchmark_anchor, benchmark_page, benchmark_title, in_report_order
from clgauge.report.pages import glance, tables
from clgauge.report.pages.ceilings import ceilings_section
from clgauge.report.pages.history import device_history, history_section
from clgauge.report.pages.instructions import instruction_tables
from clgauge.report.pages.points import points_page
from clgauge.report.pages.problems import compiler_messages, problems_section

_TABLES = {"arithmetic": instruction_tables, "vector_width": tables.width_tables}


def device_pages(contents: Contents, entry: Entry) -> Iterator[Page]:
    """The device's page, and that of its points."""
    plots = entry in contents.plotted
    history = device_history(entry)
    blocks: list[Block] = [SiteOnly([*glance.device_warnings(contents, entry), *glance.tiles(entry)])]
    if not plots:
        advice = (
            f"Only {MOST_PLOTTED} devices get curves. For this one's, name it in the setting report_devices."
        )
        blocks.append(Paragraph(advice, "note"))
    blocks += [_benchmark(entry, name, plots) for name in in_report_order(set(entry.run.benchmarks))]
    if entry.headlines:
        blocks.append(Section("Headline figures", "headlines", [tables.headline_table(entry)]))
    blocks += [ceilings_section(entry), *tables.claims_section(entry), *tables.power_section(entry)]
    if history:
        blocks.append(history_section(history, plots=plots))
    every_point = Paragraph(
        Span("Every point, with its interval, settings and source hash", entry.points_page)
    )
    blocks += [
        problems_section(entry),
        Section("The device", "facts", [tables.facts(entry), SiteOnly([every_point])]),
    ]
    is_printed = entry in contents.chapters
    yield Page(
        entry.page,
        entry.name,
        blocks,
        glance.provenance(entry),
        is_printed,
        has_contents=True,
    )
    yield points_page(entry, history.earlier_points if history else ())


def _benchmark(entry: Entry, benchmark: str, plots: bool) -> Section:
    blocks: list[Block] = []
    if finding := entry.findings.get(benchmark):
        blocks += [Paragraph(finding.question, "question"), Paragraph(entry.answer(finding), "lead")]
    blocks += compiler_messages(entry.run.of(benchmark))
    blocks.append(Gallery(device_figures(entry, benchmark, plots=plots)))
    if benchmark in _TABLES:
        blocks += _TABLES[benchmark](entry)
    blocks.append(
        SiteOnly([Paragraph(Span("Compare with other devices", benchmark_page(benchmark)), "note")])
    )
    return Section(benchmark_title(benchmark), benchmark_anchor(benchmark), blocks)
