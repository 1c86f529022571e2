"""How the figures were made, and where the ceilings come from."""

import re

from clgauge.analysis.flags import CEILING_TOLERANCE, FLAG_MEANINGS
from clgauge.report.contents import Contents
from clgauge.report.document import (
    Block,
    Column,
    Definitions,
    Page,
    Paragraph,
    Section,
    SiteOnly,
    Span,
    Table,
)
from clgauge.report.naming import METHOD, SUMMARY_CSV

_MEASURING = (
    "A point is one benchmark at one choice of settings. Its knobs, such as the work-group size, are "
    "searched on the device, and the winner is then measured afresh, so that a lucky sample is never the "
    "result. The figure is the median of its samples. Its 95% interval, drawn as a whisker, comes from the "
    "same samples; where a point was measured in several rounds, it includes the variation between them."
)
_CHECKS = [
    ("Right answer", "The very kernel that is timed must agree with NumPy, or the point has no figure."),
    ("Real work", "Time must grow with the work. If the compiler removed the work, the point has no figure."),
    ("Honest clock", "The driver's event times must agree with the host's clock, or the host's are used."),
    (
        "Under the ceiling",
        f"A figure more than {CEILING_TOLERANCE:.0%} above the vendor's limit is explained, or else flagged "
        "and never a headline. Figures imported from other tools go through this check alone.",
    ),
]
_COUNTING = (
    "G is a thousand million; KiB, MiB and GiB are powers of 1,024. Each lane of a vector counts. A "
    "multiply-add is two operations, but one result in the per-clock figures, as in vendors' tables. A copy "
    "counts the bytes read plus the bytes written. A texel is one filtered sample."
)
_CEILINGS = (
    "A ceiling is a rate per clock per unit × units × the rated clock, or a bus's width × its data rate. "
    "A device that matches no row of the vendor tables gets none."
)


def method_page(contents: Contents) -> Page:
    flags = Definitions([(flag.replace("_", " "), meaning) for flag, meaning in FLAG_MEANINGS.items()])
    download = Paragraph(
        [Span("summary.csv", SUMMARY_CSV), " has a row for each point of this report's own devices."]
    )
    blocks: list[Block] = [
        Section("Measuring", "measuring", [Paragraph(_MEASURING)]),
        Section("Four checks", "checks", [Definitions(_CHECKS)]),
        Section("Counting", "counting", [Paragraph(_COUNTING)]),
        Section("Flags", "flags", [flags]),
        Section("Sources", "sources", [Paragraph(_CEILINGS), *_sources(contents)]),
        SiteOnly([Section("Data", "data", [download])]),
    ]
    return Page(METHOD, "Method", blocks, "How each figure was measured, checked and bounded.")


def _sources(contents: Contents) -> list[Table]:
    users: dict[str, dict[str, None]] = {}
    for entry in contents.entries:
        run = entry.run
        cited = {point.ceiling_source for point in run.points}
        instructions = {(point.params["op"], point.params["dtype"]) for point in run.of("arithmetic")}
        rates = filter(None, (run.limits.rate(*instruction) for instruction in instructions))
        cited |= {each.source for rate in rates for each in (rate, rate.alternative) if each}
        # Several sources are joined by semicolons, which one source's brackets may hold too.
        for source in {part for each in cited if each for part in re.split(r"; (?![^(]*\))", each)}:
            users.setdefault(source.removeprefix("clock: "), {})[run.device.board or run.device.name] = None
    rows = [[source, ", ".join(users[source])] for source in sorted(users)]
    return [Table([Column("Source", "prose"), Column("Used for")], rows)] if rows else []
