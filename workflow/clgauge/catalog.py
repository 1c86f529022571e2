"""Finds the benchmarks: ours, and those in the user's folder."""

import importlib
import re
import sys
import traceback
from functools import cache
from pathlib import Path
from types import ModuleType

from clgauge.errors import UserError
from clgauge.interface.axes import Axis
from clgauge.interface.benchmark import Benchmark
from clgauge.resources import shipped

_NAME = re.compile(r"[a-z][a-z0-9_]*")
_GRID_KEYS = {"device_type"}


@cache
def builtin_catalog() -> dict[str, Benchmark]:
    return {
        path.stem: _instantiate(
            importlib.import_module(f"clgauge.benchmarks.{path.stem}"), path, shipped("kernels")
        )
        for path in _modules(Path(__file__).with_name("benchmarks"))
    }


def load_catalog(user_folder: Path | None) -> dict[str, Benchmark]:
    catalog = dict(builtin_catalog())
    for path in _modules(user_folder) if user_folder else []:
        if path.stem in catalog or not _NAME.fullmatch(path.stem):
            raise UserError(
                f"{path}: a benchmark's name is made of small letters, digits and '_', and is none of "
                f"{', '.join(builtin_catalog())}. Rename the module and its kernel."
            )
        catalog[path.stem] = _instantiate(_execute(path), path, path.parent)
    return catalog


def place_of(error: BaseException, benchmark_name: str) -> str:
    """An exception in words, with the last line of the benchmark's module that led to it."""
    file = f"{benchmark_name}.py"
    lines = [
        frame.lineno
        for frame in traceback.extract_tb(error.__traceback__)
        if Path(frame.filename).name == file
    ]
    if isinstance(error, SyntaxError):
        return f"{file}, line {error.lineno}: SyntaxError: {error.msg}"
    return f"{f'{file}, line {lines[-1]}: ' if lines else ''}{type(error).__name__}: {error}"


def _modules(folder: Path) -> list[Path]:
    return sorted(path for path in folder.glob("*.py") if not path.name.startswith(("_", ".")))


def _execute(path: Path) -> ModuleType:
    """Run the module from its text: cached bytecode can miss an edit made within the same second."""
    module = sys.modules[f"_clgauge_user_{path.stem}"] = ModuleType(f"_clgauge_user_{path.stem}")
    module.__file__ = str(path)
    sys.path.append(str(path.parent))
    try:
        exec(compile(path.read_text("utf-8-sig"), path, "exec"), vars(module))
    except Exception as error:
        raise UserError(
            f"{path.parent}/{place_of(error, path.stem)}. Mend it, or move it out of {path.parent}."
        ) from error
    finally:
        sys.path.pop()
    return module


def _instantiate(module: ModuleType, path: Path, kernels: Path) -> Benchmark:
    classes = [
        value
        for value in vars(module).values()
        if isinstance(value, type) and issubclass(value, Benchmark) and value.__module__ == module.__name__
    ]
    if len(classes) != 1:
        raise UserError(
            f"{path}: it defines {len(classes)} subclasses of clgauge.Benchmark, and must define one. "
            "Start the name of any other module in this folder with '_'."
        )
    kind, kernel = classes[0], kernels / f"{path.stem}.cl"
    if not kernel.is_file():
        raise UserError(f"{path}: its kernel is missing. Save it as {kernel}.")
    if kind.__abstractmethods__:
        raise UserError(f"{path}: {kind.__name__} needs a method trial(self, point, device).")
    if not getattr(kind, "unit", None):
        raise UserError(f'{path}: {kind.__name__} needs a unit, such as unit = "GB/s".')
    for name, axis in [*kind.axes.items(), *kind.knobs.items()]:
        if not isinstance(axis, Axis) or not axis.default:
            raise UserError(f"{path}: '{name}' must be a Choice, Count, Size or GroupSize with some values.")
        if name in _GRID_KEYS or not name.isidentifier() or (name in kind.axes and name in kind.knobs):
            raise UserError(f"{path}: '{name}' is taken, or is no Python name. Rename that axis or knob.")
    return kind(path, kernel)
