"""Reads a card's clock, power and temperature under a point's load, outside its timed samples."""

import time

from clgauge.archive.rows import Row
from clgauge.measure.sampling import keep_busy
from clgauge.opencl.nvml import Card, Reading
from clgauge.opencl.runner import Runner

# The sensors lag by about this long.
_SETTLING_S = 0.15


def record_sensors(row: Row, card: Card, runner: Runner, scale: int, peak: bool) -> None:
    reading = _read_under_load(card, runner, scale)
    # A peak's power gives its work per joule, and throttling may be left over from the point before.
    if peak or reading.throttled:
        keep_busy(runner, scale, time.perf_counter() + _SETTLING_S)
        reading = _read_under_load(card, runner, scale)
    row.clock_mhz, row.power_w, row.temperature_c, throttled = reading
    if throttled:
        row.flags.append("throttled")
    if card.others_keep_it_busy():
        row.flags.append("busy")


def _read_under_load(card: Card, runner: Runner, scale: int) -> Reading:
    readings = []
    runner.time(scale, meanwhile=lambda: readings.append(card.read()))
    return readings[0]
