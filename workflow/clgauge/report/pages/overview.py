"""The first page: the user's own devices."""

from clgauge.analysis.findings import FIVE_QUESTIONS
from clgauge.analysis.wording import counted
from clgauge.report.contents import MOST_PLOTTED, Contents
from clgauge.report.document import Block, Page, Paragraph, Section, SiteOnly, Span, Text, Warnings
from clgauge.report.entry import Entry
from clgauge.report.naming import DEVICES, HOME, TITLES
from clgauge.report.pages import glance
from clgauge.report.pages.fleet import fleet_table

# With more devices than this, the page opens on a table of them.
_MOST_IN_FULL = 3
_MOST_WARNINGS = 6


def overview_page(contents: Contents) -> Page:
    own = contents.own
    notices: list[Text] = list(contents.warnings)
    if not own:
        body: list[Block] = [Paragraph("The archive holds no measurements yet.", "lead")]
    elif len(own) <= _MOST_IN_FULL:
        body = [_device(contents, entry, folded=False) for entry in own]
    else:
        notices += _fleet_warnings(contents)
        sections = {entry: _device(contents, entry, folded=True) for entry in own}
        each = [
            part if contents.rank[entry] < MOST_PLOTTED else SiteOnly([part])
            for entry, part in sections.items()
        ]
        body = [fleet_table(contents, own), Section("Answers for each device", "answers", each)]
    return Page(HOME, "Overview", [Warnings(notices), *body] if notices else body)


def _device(contents: Contents, entry: Entry, *, folded: bool) -> Section:
    blocks: list[Block] = [
        Paragraph(glance.provenance(entry), "note"),
        *glance.device_warnings(contents, entry),
        *glance.tiles(entry),
        *glance.answers(entry),
    ]
    others = [each for name, each in entry.findings.items() if name in TITLES and name not in FIVE_QUESTIONS]
    if others and not folded:
        more = Section(
            counted(len(others), "more finding"),
            f"more-{entry.slug}",
            [glance.questions(entry, others)],
            folded=True,
        )
        blocks.append(SiteOnly([more]))
    blocks.append(SiteOnly([Paragraph(Span("Everything about this device", entry.page))]))
    # A link in a folded title would take the click that should unfold it.
    title = [entry.name, *entry.title[1:]] if folded else entry.title
    return Section(title, entry.slug, blocks, folded)


def _fleet_warnings(contents: Contents) -> list[Text]:
    ranked = sorted(contents.own, key=contents.rank.__getitem__)
    found = {entry: " ".join(text for text, _ in glance.worries(contents, entry)) for entry in ranked}
    items: list[Text] = [[Span(entry.name, entry.page), f": {text}"] for entry, text in found.items() if text]
    if len(items) <= _MOST_WARNINGS:
        return items
    more = f"{len(items) - _MOST_WARNINGS + 1:,} more devices have warnings."
    return [*items[: _MOST_WARNINGS - 1], Span(more, DEVICES)]
