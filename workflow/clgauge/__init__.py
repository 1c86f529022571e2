"""Measures what an OpenCL device really delivers. docs/writing-a-benchmark.md describes these names."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

from clgauge.device import Device
from clgauge.interface.axes import Choice, Count, GroupSize, Size
from clgauge.interface.benchmark import Benchmark, Build, Point, Unsupported
from clgauge.interface.buffers import Data, Image, Local, Output, Random
from clgauge.interface.trial import SERIAL, TRIPS, Expect, Launch, Trial
from clgauge.version import VERSION as __version__

if TYPE_CHECKING:
    import pandas as pd

__all__ = [
    "SERIAL",
    "TRIPS",
    "Benchmark",
    "Build",
    "Choice",
    "Count",
    "Data",
    "Device",
    "Expect",
    "GroupSize",
    "Image",
    "Launch",
    "Local",
    "Output",
    "Point",
    "Random",
    "Size",
    "Trial",
    "Unsupported",
    "__version__",
    "load",
]


def load(path: str | os.PathLike[str]) -> "pd.DataFrame":
    """The summary of the archive in this folder: a row for each measured point."""
    from clgauge.analysis import summary  # pandas is slow to import, and measuring never needs it

    return summary.load(Path(path))
