"""Folders that are slow to make, kept between test runs."""

import json
import os
import shutil
import sys
from collections.abc import Callable
from pathlib import Path
from typing import NoReturn

import pytest

# conftest.py clears this for tests that lack the `runtime` mark, to keep the quick selection quick.
installs_allowed = True

_failures: dict[str, str] = {}


class CannotMake(Exception):
    """This machine can't supply what was asked for."""


def unavailable(reason: str) -> NoReturn:
    """Skip the running test. CI has everything, so there the test fails instead."""
    if os.environ.get("CI", "").lower() == "true":
        pytest.fail(f"CI may not skip: {reason}", pytrace=False)
    pytest.skip(reason)


def cache_dir() -> Path:
    if chosen := os.environ.get("CONFC_TEST_CACHE"):
        return Path(chosen).resolve()
    usual = Path.home() / ("Library/Caches" if sys.platform == "darwin" else ".cache")
    return Path(os.environ.get("XDG_CACHE_HOME") or usual) / "confc-tests"


def cached(
    name: str, recipe: object, make: Callable[[Path], None], *, witness: str | None = None
) -> Path:
    """The folder `name`, which `make` creates unless a finished one of this `recipe` is there.

    `witness` is a file in it that has to resolve, such as a link to an interpreter elsewhere.
    """
    if not installs_allowed:
        pytest.fail(f"this test uses {name}: mark it with @pytest.mark.runtime", pytrace=False)
    if sys.platform == "win32":
        unavailable(f"{name}: tests on real runtimes need Linux or macOS")
    if name in _failures:
        unavailable(_failures[name])

    import fcntl

    folder = cache_dir() / name
    stamp = folder / ".recipe"
    wanted = json.dumps(recipe, sort_keys=True)
    folder.parent.mkdir(parents=True, exist_ok=True)
    with open(folder.parent / f"{name}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if stamp.exists() and stamp.read_text() == wanted and (folder / (witness or "")).exists():
            return folder
        # Environments hold their own path, so they are made in place and stamped last.
        stamp.unlink(missing_ok=True)
        shutil.rmtree(folder, ignore_errors=True)
        try:
            make(folder)
        except CannotMake as error:
            _failures[name] = f"{name} is not to be had here: {error}"
        else:
            stamp.write_text(wanted)
            return folder
    unavailable(_failures[name])
