"""Reads a card's clock, power and temperature under a point's load, outside its timed samples."""

import time

from clgauge.archive.rows import Row
from clgauge.measure.sampling import keep_busy
from clgauge.opencl.nvml import Card, Reading
from clgauge.opencl.runner import Runner

# The power sensor lags, so a peak's load is held until it has settled.
_SETTLING_S = 0.15


def record_sensors(row: Row, card: Card, runner: Runner, scale: int, peak: bool, own_processes: int) -> None:
    if peak:
        keep_busy(runner, scale, time.perf_counter() + _SETTLING_S)
    readings: list[Reading] = []
    runner.time(scale, meanwhile=lambda: readings.append(card.read()))
    row.clock_mhz, row.power_w, row.temperature_c, throttled = readings[0]
    if throttled:
        row.flags.append("throttled")
    if card.others_keep_it_busy(own_processes):
        row.flags.append("busy")
