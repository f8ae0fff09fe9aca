"""Holding generated Python to what its users' linters ask."""

import sys
from pathlib import Path

from tests.harness.processes import run


def assert_ruff_passes(folder: Path, target_version: str | None = "py37") -> None:
    """ruff finds nothing to say and nothing to reformat. None leaves the version to ruff."""
    __tracebackhide__ = True
    assert any(folder.rglob("*.py")), f"{folder} holds no Python"
    options = ["--isolated", "--no-cache", folder]
    if target_version:
        options += ["--target-version", target_version]
    run([sys.executable, "-m", "ruff", "check", *options])
    run([sys.executable, "-m", "ruff", "format", "--diff", *options])
