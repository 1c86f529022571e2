"""Finds the files that ship with clgauge, in a checkout and in an installed wheel alike."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent


def shipped(*parts: str) -> Path:
    """A shipped file or folder, named by its place in the repository: shipped("config", "vendor")."""
    wheel_data = _PACKAGE / "data"
    root = wheel_data if wheel_data.is_dir() else _PACKAGE.parents[1]
    return root.joinpath(*parts)
