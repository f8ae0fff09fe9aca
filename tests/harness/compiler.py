"""confc's command line, called in this process."""

import contextlib
import io
import json
import os
import subprocess
import textwrap
from pathlib import Path
from typing import Any

from tests.harness.processes import Arg


def confc(*args: Arg) -> subprocess.CompletedProcess[str]:
    from confc.cli import main

    argv = [os.fspath(arg) for arg in args]
    stdout, stderr = io.StringIO(), io.StringIO()
    with contextlib.redirect_stdout(stdout), contextlib.redirect_stderr(stderr):
        try:
            status = main(argv)
        except SystemExit as stop:
            status = int(stop.code or 0)
    return subprocess.CompletedProcess(argv, status, stdout.getvalue(), stderr.getvalue())


def write_spec(folder: Path, text: str) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    spec = folder / "confc.toml"
    spec.write_text(textwrap.dedent(text), encoding="utf-8")
    return spec


def build(folder: Path, text: str, *args: Arg) -> Path:
    """Build a spec that has no error, and return the output folder."""
    __tracebackhide__ = True
    done = confc("build", write_spec(folder, text), *args)
    assert done.returncode == 0, done.stderr
    return folder / "generated"


def check(folder: Path, text: str, *args: Arg) -> list[dict[str, Any]]:
    """The diagnostics of `confc check --json`."""
    done = confc("check", write_spec(folder, text), "--json", *args)
    assert done.returncode in (0, 1), done.stdout + done.stderr
    return json.loads(done.stdout)["diagnostics"]
