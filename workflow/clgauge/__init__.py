"""Measures what an OpenCL device really delivers. docs/writing-a-benchmark.md describes these names."""

import importlib
import os
from pathlib import Path
from typing import TYPE_CHECKING

from clgauge.version import VERSION

if TYPE_CHECKING:
    import pandas as pd

    from clgauge.interface import *  # noqa: F403

__version__ = VERSION


def __getattr__(name: str) -> object:
    """The benchmark interface, on first use: it loads NumPy, which most steps of a run do without."""
    if name[:1].isupper() or name == "__all__":
        interface = importlib.import_module("clgauge.interface")
        if name == "__all__":
            return [*interface.__all__, "load", "__version__"]
        if name in interface.__all__:
            return getattr(interface, name)
    raise AttributeError(f"module 'clgauge' has no attribute '{name}'")


def load(path: str | os.PathLike[str]) -> "pd.DataFrame":
    """The summary of the archive in this folder: a row for each measured point."""
    from clgauge.analysis import summary

    return summary.load(Path(path))
