"""Subprocesses that are cut off from the developer's settings, and that fail readably."""

import contextlib
import os
import shlex
import signal
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path

import pytest

from tests.harness.cache import cache_dir

ROOT = Path(__file__).resolve().parents[2]

Arg = str | os.PathLike[str]
Variables = Mapping[str, Arg | None]

NO_TELEMETRY = {"ORT_DISABLE_TELEMETRY": "1", "OPENVINO_TELEMETRY_OPTOUT": "1", "CI": "true"}
_DROPPED = ("PYTHON", "FLAGS_", "GLOG_", "CONFC_", "OMP_", "MKL_", "ONEDNN_", "DNNL_", "XDG_")


def scratch_home() -> Path:
    """Runtimes write to the home folder when imported, so they get one of their own."""
    home = cache_dir() / "home"
    home.mkdir(parents=True, exist_ok=True)
    return home


def clean_env(extra: Variables | None = None) -> dict[str, str]:
    """The environment of a test's subprocess. `None` in `extra` unsets a variable."""
    merged: dict[str, Arg | None] = {
        **{key: value for key, value in os.environ.items() if not key.startswith(_DROPPED)},
        **NO_TELEMETRY,
        "POWERSHELL_TELEMETRY_OPTOUT": "1",
        "POWERSHELL_UPDATECHECK": "Off",
        "HOME": scratch_home(),
        "PYTHONUTF8": "1",
        **(extra or {}),
    }
    return {key: os.fspath(value) for key, value in merged.items() if value is not None}


def run(
    command: Sequence[Arg],
    *,
    cwd: Arg | None = None,
    env: Variables | None = None,
    input: str = "",
    timeout: float = 300,
    check: bool = True,
) -> subprocess.CompletedProcess[str]:
    """Run `command`. A timeout fails the test, and with `check` so does any status but 0."""
    __tracebackhide__ = True
    words = [os.fspath(word) for word in command]
    with subprocess.Popen(
        words,
        # Not the checkout, from where `python -c` could import confc.
        cwd=cwd or scratch_home(),
        env=clean_env(env),
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        encoding="utf-8",
        errors="replace",
        start_new_session=True,
    ) as process:
        try:
            stdout, stderr = process.communicate(input, timeout)
        except subprocess.TimeoutExpired:
            _kill(process)
            pytest.fail(_story(words, f"still ran after {timeout} s", *process.communicate()))
        except BaseException:
            _kill(process)
            raise
    status = process.returncode
    if check and status:
        ending = f"died of {signal.Signals(-status).name}" if status < 0 else f"exited {status}"
        pytest.fail(_story(words, ending, stdout, stderr))
    return subprocess.CompletedProcess(words, status, stdout, stderr)


def _kill(process: subprocess.Popen[str]) -> None:
    if hasattr(os, "killpg"):
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
    process.kill()


def _story(words: list[str], ending: str, stdout: str, stderr: str) -> str:
    return (
        f"{shlex.join(words)}\n{ending}\n"
        f"--- stdout ---\n{stdout[-4000:]}\n--- stderr ---\n{stderr[-8000:]}"
    )
