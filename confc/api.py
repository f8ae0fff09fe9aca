"""The library's one function."""

import os
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from confc.diagnostics import Diagnostic, Report
from confc.outputs import render
from confc.recall import analyse_recalling

__all__ = ["Diagnostic", "Result", "compile_spec"]


@dataclass(frozen=True)
class Result:
    ok: bool
    diagnostics: tuple[Diagnostic, ...]
    files: Mapping[str, bytes]  # by their path in the output folder; empty unless `ok`


def compile_spec(
    spec: str | os.PathLike[str] = "confc.toml",
    *,
    targets: Collection[str] = (),
    models: Collection[str] = (),
    overrides: Sequence[str] = (),
    strict: bool = False,
) -> Result:
    """Do what `confc build` does, and return the files instead of writing them.

    The keywords are the command's `--target`, `--model`, `--set` and `--strict`. Mistakes in the
    spec come back as diagnostics. Raises OSError if the spec can't be opened, and ValueError if
    it lacks a target or a model that is asked for. For a model that is not here it goes by the
    record in `generated`, beside the spec, and gives no copy of that model.
    """
    if any(isinstance(names, str) for names in (targets, models, overrides)):
        raise TypeError("targets, models and overrides each take a list of strings")
    report = Report()
    program = analyse_recalling(
        Path(spec), report, targets=targets, models=models, overrides=overrides
    ).program
    files = {}
    if program and report.passes(strict):
        files = {file.path: file.content for file in render(program, report) if not file.known_as}
    ok = report.passes(strict)
    return Result(ok, report.diagnostics(), files if ok else {})
