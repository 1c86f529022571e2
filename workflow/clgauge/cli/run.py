"""clgauge run."""

import os
from typing import Annotated

import typer

from clgauge.measure.processes import python_command
from clgauge.resources import shipped

_DRY_RUN = {"-n", "--dry-run", "--dryrun"}


def run(
    context: typer.Context,
    suite: Annotated[
        str | None, typer.Option(metavar="NAME", help="quick, standard, overnight, questions, or a file.")
    ] = None,
    benchmarks: Annotated[list[str] | None, typer.Option(metavar="A,B", help="Run only these.")] = None,
    devices: Annotated[
        list[str] | None, typer.Option(metavar="A,B", help="auto, all, types or names.")
    ] = None,
    label: Annotated[
        str | None, typer.Option(metavar="TEXT", help="Names the run. A new label measures again.")
    ] = None,
    formats: Annotated[list[str] | None, typer.Option(metavar="A,B", help="html, pdf, or both.")] = None,
    repeats: Annotated[str | None, typer.Option(metavar="N", help="Rounds, each in fresh processes.")] = None,
    time_limit: Annotated[str | None, typer.Option(metavar="8h", help="Stop by then, and report.")] = None,
    strict: Annotated[bool, typer.Option("--strict", help="Exit with 1 if any point is a fault.")] = False,
    retry: Annotated[bool, typer.Option("--retry", help="Measure failed points again.")] = False,
    slurm: Annotated[bool, typer.Option("--slurm", help="Measure on a cluster's nodes.")] = False,
) -> None:
    """Measure what the archive lacks, and write the report.

    Flags override config/config.yaml. Every other argument goes to Snakemake.

    \b
    Examples:
      clgauge run --suite quick
      clgauge run --benchmarks arithmetic,bandwidth --devices all --label driver-580
      clgauge run --suite overnight --time-limit 8h -n
      clgauge run --slurm --config partitions=gpu
    """
    flags = {
        "suite": suite,
        "benchmarks": benchmarks and ",".join(benchmarks),
        "devices": devices and ",".join(devices),
        "label": label,
        "formats": formats and ",".join(formats),
        "repeats": repeats,
        "time_limit": time_limit,
        "strict": strict,
        "retry": retry,
    }
    settings = [f"{key}={value}" for key, value in flags.items() if value]
    arguments = ["--snakefile", str(shipped("workflow", "Snakefile"))]
    if slurm:
        arguments += ["--profile", str(shipped("workflow", "profiles", "slurm"))]
    elif not _DRY_RUN.intersection(context.args):
        arguments += ["--quiet", "host", "progress"]
    # The user's arguments come later, and so win.
    command = [*python_command("snakemake"), *arguments, "--cores", "1", *_joined(context.args, settings)]
    os.execv(command[0], command)


def _joined(arguments: list[str], settings: list[str]) -> list[str]:
    """Snakemake heeds only its last --config, so ours go into the user's."""
    spelt_out = []
    for argument in arguments:
        spelt_out += argument.split("=", 1) if argument.startswith("--config=") else [argument]
    places = [at for at, argument in enumerate(spelt_out, 1) if argument in ("--config", "-C")]
    if not places:
        return [*spelt_out, "--config", *settings] if settings else spelt_out
    return [*spelt_out[: places[-1]], *settings, *spelt_out[places[-1] :]]
