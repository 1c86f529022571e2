"""The tables of one device's page."""

from collections.abc import Iterator, Sequence

from clgauge.analysis.ceilings import ceiling_for
from clgauge.analysis.claims import driver_claims
from clgauge.analysis.instructions import AGREEMENT, Instruction, instruction_table
from clgauge.analysis.points import Point
from clgauge.analysis.vendor import Rate
from clgauge.analysis.widths import width_choices
from clgauge.analysis.wording import figure, listed, number, percent, rate
from clgauge.report.document import (
    Block,
    Cell,
    Column,
    Definitions,
    Paragraph,
    Section,
    SiteOnly,
    Span,
    Table,
)
from clgauge.report.entry import Entry, doubts, interval, settings_in_words
from clgauge.sizes import format_size


def headline_table(entry: Entry) -> Table:
    rows = [
        [
            Cell(headline.title),
            Cell([entry.cite(point, rate(point)), *doubts(point)], point.value),
            Cell(Span(f"{interval(point)}{' ns' if point.unit == 'ns' else ''}", style="muted"), point.low),
            Cell(number(point.ceiling) if point.ceiling else "", point.ceiling),
            Cell(percent(point.fraction) if point.fraction else "", point.fraction),
        ]
        for headline in entry.headlines.values()
        if (point := headline.point)
    ]
    numbers = [Column(title, "number") for title in ("Measured", "95% interval", "Ceiling", "Share")]
    return Table([Column("Figure", "prose"), *numbers], rows)


def ceilings_section(entry: Entry) -> Section:
    limits = entry.run.limits
    blocks: list[Block] = [Paragraph(limits.note)] if limits.note else []
    titles: dict[str, list[str]] = {}
    for headline in entry.headlines.values():
        titles.setdefault(headline.point.ceiling_formula, []).append(headline.title)
    bounded = {point.ceiling_formula: point for point in reversed(entry.run.points) if point.ceiling}
    if main := [(listed(names), bounded[formula]) for formula, names in titles.items() if formula]:
        blocks.append(_ceilings(entry, main))
    rest = [
        (f"{p.benchmark}: {settings_in_words(p)}", p) for f, p in reversed(bounded.items()) if f not in titles
    ]
    if rest:
        blocks.append(
            SiteOnly([Section("The other ceilings", "other-ceilings", [_ceilings(entry, rest)], folded=True)])
        )
    return Section(
        "Ceilings", "ceilings", blocks or [Paragraph("The vendor's tables bound none of these points.")]
    )


def _ceilings(entry: Entry, points: Sequence[tuple[str, Point]]) -> Table:
    rows = []
    for title, point in points:
        ceiling = ceiling_for(entry.run.limits, point.benchmark, point.params)
        source = point.ceiling_source
        if ceiling and ceiling.doubtful:
            source += " (doubtful, so it flags nothing)"
        if ceiling and (other := ceiling.alternative):
            source += f". Another source gives {figure(other.value, point.unit)}: {other.source}"
        rows.append([Cell(title), Cell(point.ceiling_formula), Cell(Span(source, style="muted"))])
    return Table([Column(title, "prose") for title in ("Bounds", "Arithmetic", "Source")], rows)


def instruction_tables(entry: Entry) -> Iterator[Block]:
    instructions = instruction_table(entry.run)
    helpers = list(dict.fromkeys(each.counting for each in instructions if each.counting))
    sources = sorted({each.table.source for each in instructions if each.table})
    unit = entry.run.limits.unit_name
    notes = [
        f"Each at its best vector width. Per clock is results per clock per {unit}; a multiply-add is one result.",
        f"The table is that of {entry.run.limits.architecture}, and a rate more than {AGREEMENT:.0%} from it is marked. Sources: {'; '.join(sources)}."
        if sources
        else "No vendor table describes this architecture.",
        *(f"[{place}] {helper}" for place, helper in enumerate(helpers, 1)),
    ]
    numbers = [
        Column(title, "number")
        for title in ("Measured", "Ratio to fp32", "Per clock", "Vendor's table", "Of the table")
    ]
    columns = [Column("Type"), Column("Operation", "prose"), *numbers]
    rows = [_instruction(entry, each, helpers) for each in instructions]
    # A column that is empty throughout, as without a vendor's table, is dropped.
    kept = [place for place in range(len(columns)) if any(row[place].text for row in rows)]
    yield Table(
        [columns[place] for place in kept],
        [[row[place] for place in kept] for row in rows],
        "Instruction table",
        " ".join(notes),
    )


def _instruction(entry: Entry, instruction: Instruction, helpers: list[str]) -> list[Cell]:
    point, ratio, share = instruction.point, instruction.ratio_to_fp32, instruction.share_of_table
    helper = f" [{helpers.index(instruction.counting) + 1}]" if instruction.counting else ""
    differs = [Span("differs", style="alert")] if instruction.agrees is False else []
    return [
        Cell(instruction.dtype),
        Cell([instruction.op, Span(helper, style="muted", hint=instruction.counting)]),
        Cell(
            [entry.cite(point, rate(point) if point.ok else ""), *doubts(point)],
            point.value if point.ok else None,
        ),
        Cell("" if ratio is None else f"{ratio:.2f}" if ratio > 0.75 else f"1/{1 / ratio:.3g}", ratio),
        Cell(number(point.per_clock) if point.per_clock else "", point.per_clock),
        _table_rate(instruction.table),
        Cell([*differs, f" {percent(share)}"] if share else "", share),
    ]


def _table_rate(table: Rate | None) -> Cell:
    if not table:
        return Cell("")
    text = "emulated" if table.value is None else f"{table.value:.3g}"
    if table.alternative and table.alternative.value:
        text += f" or {table.alternative.value:.3g}"
    doubt = [Span("doubtful", style="tag")] if table.doubtful else []
    return Cell([Span(text, hint=f"{table.source} {table.note}".strip()), *doubt], table.value)


def width_tables(entry: Entry) -> Iterator[Block]:
    choices = {(choice.dtype, choice.kernel): choice for choice in width_choices(entry.run)}
    rows = []
    for dtype, any_choice in {dtype: choice for (dtype, _), choice in choices.items()}.items():
        row = [
            Cell(dtype),
            *(Cell(str(width or ""), width) for width in (any_choice.preferred, any_choice.native)),
        ]
        for kernel in "stream", "compute":
            if not (choice := choices.get((dtype, kernel))):
                row += [Cell(""), Cell("")]
                continue
            gain = entry.cite(
                choice.gain.point, f"{choice.gain.ratio:.2f}×" if choice.gain.faster else "none"
            )
            row += [Cell(str(choice.width), choice.width), Cell(gain, choice.gain.ratio)]
        rows.append(row)
    titles = ("Preferred", "Native", "Best, streaming", "Gain", "Best, compute", "Gain")
    if rows:
        note = "Preferred and native are the driver's words. A gain is over the preferred width, and only if it is clear."
        yield Table(
            [Column("Type", "prose"), *(Column(title, "number") for title in titles)],
            rows,
            "Best width of each type",
            note,
        )


def claims_section(entry: Entry) -> Iterator[Section]:
    rows = [
        [
            Cell(claim.subject),
            Cell(claim.driver_says),
            Cell(entry.cite(claim.point, claim.measured)),
            Cell(
                Span("contradicted", style="alert") if claim.contradicted else Span("agrees", style="muted")
            ),
        ]
        for claim in driver_claims(entry.run)
    ]
    if rows:
        columns = [Column("Subject"), Column("Driver says"), Column("Measured", "prose"), Column("Verdict")]
        yield Section("Driver says, measured", "claims", [Table(columns, rows)])


def power_section(entry: Entry) -> Iterator[Section]:
    def reading(value: float | None, unit: str) -> Cell:
        return Cell(f"{value:,.0f} {unit}" if value else "", value)

    rows = [
        [
            Cell(headline.title),
            Cell([entry.cite(point, rate(point)), *doubts(point)], point.value),
            reading(point.clock_mhz, "MHz"),
            reading(point.temperature_c, "°C"),
            reading(point.power_w, "W"),
            Cell(figure(point.work_per_joule, point.unit.removesuffix("/s") + "/J"), point.work_per_joule),
        ]
        for headline in entry.headlines.values()
        if (point := headline.point).work_per_joule
    ]
    clocks = [point.clock_mhz for point in entry.run.points if point.clock_mhz]
    if not clocks:
        return
    span = (
        f"at {clocks[0]:,.0f}"
        if min(clocks) == max(clocks)
        else f"between {min(clocks):,.0f} and {max(clocks):,.0f}"
    )
    blocks: list[Block] = [Paragraph(f"During the run the clock stood {span} MHz.", "lead")]
    if rows:
        titles = ("Measured", "Clock", "Temperature", "Power", "Work per joule")
        note = "Read from NVML while each peak ran. Power is that of the whole board."
        blocks.append(
            Table([Column("Peak", "prose"), *(Column(title, "number") for title in titles)], rows, note=note)
        )
    yield Section("Clock and power", "power", blocks)


def facts(entry: Entry) -> Definitions:
    device, limits = entry.run.device, entry.run.limits
    clock = f"{limits.clock_mhz:,.0f} MHz, from {limits.clock_origin}" if limits.clock_mhz else ""
    known = {
        "Name": device.name,
        "Vendor": device.vendor,
        "Platform": device.platform,
        "Driver": device.driver,
        "OpenCL version": device.opencl_version,
        "Vendor's row": limits.product,
        "Architecture": limits.architecture or device.architecture,
        "Units": f"{limits.units} × {limits.unit_name}" if limits.units else "",
        "Rated clock": clock,
        "Memory": format_size(device.memory_bytes) if device.memory_bytes else "",
        "Local memory": format_size(device.local_memory_bytes) if device.local_memory_bytes else "",
        "Device id": device.id,
    }
    return Definitions([(term, text) for term, text in known.items() if text])
