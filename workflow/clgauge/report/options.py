"""What the user may choose about a report."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class ReportOptions:
    title: str
    author: str = ""
    devices: Sequence[str] = ()  # none means all
    labels: Sequence[str] = ()
    baseline: str | None = None
    published: bool = True
    warnings: Sequence[str] = ()
