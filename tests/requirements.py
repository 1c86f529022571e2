"""Tests that need a system package skip without it, but never in CI."""

import os

import pytest


def require(present, what):
    if present:
        return
    if os.environ.get("CI") == "true":
        pytest.fail(f"CI must provide {what}")
    pytest.skip(f"needs {what}")
