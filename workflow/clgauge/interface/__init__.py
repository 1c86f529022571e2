"""What a benchmark is written against, and `clgauge` exports. Plain data: nothing here needs a driver."""

from clgauge.device import Device
from clgauge.interface.axes import Choice, Count, GroupSize, Size
from clgauge.interface.benchmark import Benchmark, Build, Point, Unsupported
from clgauge.interface.buffers import Data, Image, Local, Output, Random
from clgauge.interface.trial import SERIAL, TRIPS, Expect, Launch, Trial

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
]
