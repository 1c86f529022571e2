"""The most that a point can deliver on a device. Where no row is a true upper bound, there is none."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import lru_cache
from typing import Any

from clgauge.analysis.vendor import Ceiling, Limits, Rate
from clgauge.analysis.vendor.figures import Figure, cite, spelt
from clgauge.analysis.vendor.records import FASTER_ISSUE, NATIVE_FUNCTIONS

__all__ = ["FLOAT_TYPES", "Ceiling", "arithmetic_unit", "ceiling_for", "operations_per_result"]

Params = Mapping[str, Any]

_OPERATIONS_PER_RESULT = {"fma": 2, "mad": 2, "mad24": 2, "matrix": 2, "dot4": 8}
FLOAT_TYPES = ("half", "float", "double")
# An operation with no row of its own takes at least one instruction of this kind.
_NEEDS = {"mad": "mul", "rotate": "shift", "bitselect": "bitwise"} | dict.fromkeys(NATIVE_FUNCTIONS, "native")
_CHANNEL_BITS = {"float": 32, "half": 16, "unorm8": 8}


def operations_per_result(op: str) -> int:
    """How many of our operations make up what a vendor's table counts as one result."""
    return _OPERATIONS_PER_RESULT.get(op, 1)


def arithmetic_unit(dtype: str) -> str:
    return "GFLOP/s" if dtype in FLOAT_TYPES else "GOP/s"


def ceiling_for(limits: Limits, benchmark: str, params: Params) -> Ceiling | None:
    """In the point's own unit."""
    bound = _BOUNDS.get(benchmark)
    return bound(limits, params) if bound else None


@lru_cache(maxsize=4096)
def _operation(limits: Limits, op: str, dtype: str) -> Ceiling | None:
    rate = _bounding_rate(limits, op, dtype)
    return _per_clock(limits, rate, "results", arithmetic_unit(dtype), operations_per_result(op))


def _bounding_rate(limits: Limits, op: str, dtype: str) -> Rate | None:
    """The same at every width: a compiler packs scalars, and splits vectors, as it likes."""
    rate = limits.rate(op, dtype)
    if dtype in ("half", "float") and op in ("fma", "mad", "add", "mul"):
        # These share the multiply-add's lanes. Doubles do not: on GCN they add twice as fast.
        ways = [rate or limits.rate("fma", dtype), *(limits.rate(way, dtype) for way in FASTER_ISSUE)]
        return max(filter(None, ways), key=lambda way: way.value or 0, default=None)
    return rate or limits.rate(_NEEDS.get(op, ""), dtype) or limits.rate("any", dtype)


def _per_clock(
    limits: Limits, rate: Rate | None, things: str, unit: str, operations: int = 1
) -> Ceiling | None:
    if not rate or not rate.value:
        return None
    name = rate.unit.lower()
    if name in ("sampler", "subslice"):
        count = limits.figure(f"{name}s")
    else:
        name, count = limits.unit_name, Figure(limits.units, "", "") if limits.units else None
    row = f"the table's {rate.operation} row"
    factor = f"{rate.value:,g} {things} a clock ({row})" + (f" × {operations} operations" * (operations > 1))
    ceiling = _times_clock(limits, rate.value * operations, factor, count, name, unit)
    return ceiling and replace(
        ceiling,
        source=cite(rate.source, ceiling.source),
        doubtful=ceiling.doubtful or rate.doubtful,
        alternative=_per_clock(limits, rate.alternative, things, unit, operations),
    )


def _times_clock(
    limits: Limits, each: float, factor: str, count: Figure | None, name: str, unit: str
) -> Ceiling | None:
    clock = limits.clock
    if not clock or not count:
        return None
    value = each * count.value * clock.value / 1000
    units = f"{count.value:,.0f} {name}{'s' * (count.value > 1)}"
    return Ceiling(
        value,
        f"{factor} × {units} × {clock.value:,.0f} MHz ({clock.origin}) = {spelt(value)} {unit}",
        cite(count.source, clock.source and f"clock: {clock.source}"),
        clock.value,
        clock.doubtful or count.doubtful,
    )


def _arithmetic(limits: Limits, params: Params) -> Ceiling | None:
    return _operation(limits, params.get("op", ""), params.get("dtype", ""))


def _memory(limits: Limits, _: Params) -> Ceiling | None:
    return limits.memory


def _vector_width(limits: Limits, params: Params) -> Ceiling | None:
    return (
        limits.memory
        if params.get("kernel") == "stream"
        else _operation(limits, "mad", params.get("dtype", ""))
    )


def _texture(limits: Limits, params: Params) -> Ceiling | None:
    if params.get("storage") == "buffer":
        return None
    bits = len(params.get("channels", "R")) * _CHANNEL_BITS.get(params.get("format", ""), 32)
    own, sizes = f"texel_{params.get('filter', 'linear')}", (f"texel{bits}", "texel32")
    # No wider texel is sampled faster than one of 32 bits, and a texture unit delivers one sample at a time.
    rates = (limits.rate(operation, size) for operation in (own, "texel_linear") for size in sizes)
    by_product = _times_clock(
        limits, 1, "1 texel a clock", limits.figure("texture_units"), "texture unit", "GTexel/s"
    )
    return by_product or _per_clock(limits, next(filter(None, rates), None), "texels", "GTexel/s")


def _local_memory(limits: Limits, params: Params) -> Ceiling | None:
    # With a stride of 0 one load from a bank serves every work-item.
    rate = None if params.get("stride") == 0 else limits.rate("local_memory", "byte")
    return _per_clock(limits, rate, "bytes", "GB/s")


def _transfer(limits: Limits, params: Params) -> Ceiling | None:
    link = limits.link
    if not link or "direction" not in params:
        return None
    if params["direction"] != "both":
        return link
    return replace(
        link, value=2 * link.value, formula=f"{link.formula} each way, {spelt(2 * link.value)} GB/s in all"
    )


def _roofline(limits: Limits, params: Params) -> Ceiling | None:
    compute, memory = _operation(limits, "fma", params.get("dtype", "")), limits.memory
    if not compute or not memory or "intensity" not in params:
        return None
    value = params["intensity"] * memory.value
    if value >= compute.value:
        return compute
    formula = f"{memory.formula}; × {params['intensity']:g} FLOP a byte = {spelt(value)} GFLOP/s"
    return Ceiling(value, formula, memory.source, doubtful=memory.doubtful)


def _matrix(limits: Limits, params: Params) -> Ceiling | None:
    return _operation(limits, "matrix", params.get("dtype", ""))


_BOUNDS: dict[str, Callable[[Limits, Params], Ceiling | None]] = {
    "arithmetic": _arithmetic,
    "bandwidth": _memory,
    "local_memory": _local_memory,
    "mapping": _transfer,  # only ever imported
    "matrix": _matrix,
    "reduction": _memory,
    "roofline": _roofline,
    "texture": _texture,
    "transfer": _transfer,
    "vector_width": _vector_width,
}
