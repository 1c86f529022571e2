"""Calls the command within the test's own process, which is much quicker than starting it."""

from typer.testing import CliRunner

from clgauge.cli.app import app


def invoke(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
