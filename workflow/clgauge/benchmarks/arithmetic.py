from collections.abc import Hashable, Mapping, Sequence
from functools import lru_cache

import numpy as np

from clgauge import (
    TRIPS,
    Benchmark,
    Build,
    Choice,
    Count,
    Data,
    Device,
    Expect,
    GroupSize,
    Launch,
    Output,
    Point,
    Trial,
)
from clgauge.archive.rows import Value
from clgauge.benchmarks._operations import (
    FLOAT_OPERATIONS,
    INTEGER_OPERATIONS,
    INTEGERS,
    Operation,
    operation,
)
from clgauge.benchmarks._types import (
    FLOATS,
    NUMPY_TYPES,
    WIDTHS,
    compute_capability,
    group_sizes,
    rate_unit,
    resident_items,
    size_of,
    unpromised,
    unsigned,
)
from clgauge.interface.buffers import Array

SEEDS = 32
CHECKED_TRIPS = 2
# Timed chains stay bounded with these, and checked ones move far enough for a missing step to show.
TIMED_OPERANDS = (-1.1, 1 / 1.1)
CHECKED_OPERANDS = (1 + 1 / 64, 1 - 1 / 128)
# OpenCL states no precision for the native functions.
NATIVE_TOLERANCE = 2e-3


class Arithmetic(Benchmark):
    """The rate of one operation, from independent chains that never leave the registers."""

    unit = "GFLOP/s"
    axes = {
        "op": Choice(*(FLOAT_OPERATIONS | INTEGER_OPERATIONS), default=["fma", "mad", "add", "mul"]),
        "dtype": Choice(*INTEGERS, *FLOATS, default=["float", "double", "int"]),
        "width": Choice(*WIDTHS),
    }
    knobs = {
        "form": Choice("plain", "ptx"),
        "chains": Choice(8, 1, 2, 4, 12, 16),
        "rounds": Choice(16, 4, 8, 32, 64, 128),
        "group_size": GroupSize(256),
        "waves": Count(4, maximum=64),
    }

    def restrict(self, params: Mapping[str, Value]) -> dict[str, Value] | None:
        exists = operation(params["op"], params["dtype"]) and (params["op"] != "dot4" or params["width"] == 1)
        return dict(params) if exists else None

    def unit_of(self, params: Mapping[str, Value]) -> str:
        return rate_unit(params["dtype"])

    def is_peak(self, point: Point, device: Device) -> bool:
        # Where each kind of device peaks: full vectors on a CPU, whole registers on a GPU.
        width = min(16, 64 // size_of(point.dtype)) if device.is_cpu else max(1, 4 // size_of(point.dtype))
        headline = point.op == "fma" or (point.op, point.dtype) == ("mad", "int")
        return bool(headline and point.width == width)

    def family(self, point: Point, device: Device) -> Hashable:
        return point.dtype in FLOATS, point.width

    def candidates(self, point: Point, device: Device) -> Mapping[str, Sequence[Value]]:
        words = -(-point.width * size_of(point.dtype) // 4)
        # Integer chains feed each other, and fewer than eight would cancel or stall.
        few = device.type == "gpu" and (point.dtype in FLOATS or point.op in ("add", "mul", "mad"))
        chains = max(2, 8 // words) if few else 8
        # A GPU issues loop control in place of arithmetic, which only a long body hides.
        body = 256 if device.is_cpu else 1024 if point.op in ("fma", "mad", "add", "mul") else 256
        slow = _operation(point).costly or point.dtype == "long"
        lanes = chains * (1 if device.is_cpu else words)
        rounds = 4 if slow else min(16 if device.is_cpu else 128, max(4, body // lanes))
        ptx = compute_capability(device) >= 6.1 and point.op == "dot4"
        peak = self.is_peak(point, device)
        return {
            "form": ["ptx"] if ptx else ["plain", "ptx"] if _is_half2_fma(point, device) else ["plain"],
            "chains": [chains, 12, 16] if peak and device.is_cpu else [chains, 4] if peak else [chains],
            "rounds": [rounds],
            "group_size": group_sizes(device),
            "waves": [1] if device.is_cpu else [4, 1, 16],
        }

    def build(self, point: Point, device: Device) -> Build:
        own_operands = _operation(point).operand is not None
        macros = self.macros(
            point,
            scalar=unsigned(point.dtype),
            floating=point.dtype in FLOATS,
            seeds=SEEDS,
            own_operands=own_operands,
        )
        if point.op == "dot4" and point.form == "plain":
            return Build(macros, standards=("CL3.0",), optional="the integer dot product")
        return Build(macros, optional=unpromised(point.dtype, device))

    def trial(self, point: Point, device: Device) -> Trial:
        op, scalar = _operation(point), NUMPY_TYPES[unsigned(point.dtype)]
        seeds = Data(_seeds(op, point.dtype, point.chains, point.width))
        items = resident_items(device) * point.waves
        sums = Output("sums", scalar, items * point.width)

        def launch(kernel: str, operands: tuple[float, float]) -> Launch:
            a, b = (scalar(operand if point.dtype in FLOATS else 0) for operand in operands)
            return Launch(kernel, [seeds, sums, TRIPS, a, b], items, point.group_size)

        def answer(indices: Array) -> Array:
            return _replay(op, seeds.values, point.rounds * CHECKED_TRIPS)[indices % (SEEDS * point.width)]

        timed = (1.1, 1.1) if point.op == "divide" else TIMED_OPERANDS
        return Trial(
            launch("chains", timed),
            work=items * point.width * point.chains * point.rounds * op.counts_as,
            expect=Expect(sums, answer, rtol=_tolerance(point)),
            checked=launch("chains", CHECKED_OPERANDS),
            checked_trips=CHECKED_TRIPS,
            lighter=launch("half_body", timed),
            notes={"counting": op.counting} if op.counting else {},
        )


def _operation(point: Point) -> Operation:
    found = operation(point.op, point.dtype)
    assert found, "restrict() lets no other point through"
    return found


def _is_half2_fma(point: Point, device: Device) -> bool:
    return (point.op, point.dtype, point.width) == ("fma", "half", 2) and compute_capability(device) >= 5.3


def _tolerance(point: Point) -> float | None:
    if point.dtype not in FLOATS:
        return None
    if _operation(point).dtypes == ("float",):
        return NATIVE_TOLERANCE
    # Rounding errors add up like a random walk, and OpenCL allows a division 2.5 units of them.
    per_step = 2.5 if _operation(point).costly else 1
    return float(per_step * np.finfo(NUMPY_TYPES[point.dtype]).eps * np.sqrt(point.rounds * CHECKED_TRIPS))


@lru_cache(maxsize=4)
def _seeds(op: Operation, dtype: str, chains: int, width: int) -> Array:
    """The chains' first values, then p and q."""
    random, scalar = np.random.default_rng(1), NUMPY_TYPES[unsigned(dtype)]
    shape = (chains + 2, SEEDS * width)
    if dtype in FLOATS:
        raw = random.random(shape)
        values = (1 + raw / 2).astype(scalar)
    else:
        raw = random.integers(2**64, size=shape, dtype=np.uint64).astype(scalar)
        values = raw | 1
    values[chains:] = op.operand(raw[chains:]) if op.operand else np.reshape(CHECKED_OPERANDS, (2, 1))
    return values


def _replay(op: Operation, seeds: Array, rounds: int) -> Array:
    # Floats are computed wider and rounded once a step, as a fused multiply-add is.
    wide = {"float16": np.float64, "float32": np.float64, "float64": np.longdouble}.get(seeds.dtype.name)
    x, (p, q) = seeds[:-2].copy(), seeds[-2:].astype(wide or seeds.dtype)
    for index in range(rounds):
        odd = index % 2 == 1
        if wide:
            x[:] = op.step(x.astype(wide), x, p, q, odd)
        else:
            for chain in range(len(x)):
                x[chain] = op.step(x[chain], x[(chain + (3 if odd else 1)) % len(x)], p, q, odd)
        p, q = q, p
    total: Array = np.cumsum(x, axis=0, dtype=x.dtype)[-1]
    return total
