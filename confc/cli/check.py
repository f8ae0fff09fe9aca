"""`confc check`: what `build` would say of some specs, in one report."""

import os
from argparse import Namespace
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from confc.build import check_templates
from confc.cli.reporters import conclude, fail, failure, printable
from confc.diagnostics import Diagnostic, Refusal, Report, UsageError
from confc.recall import analyse_recalling
from confc.words import count


class _Checked(NamedTuple):
    spec: Path
    status: int
    deployments: int
    diagnostics: tuple[Diagnostic, ...]


def run_check(args: Namespace) -> int:
    named = args.specs or [Path("confc.toml")]
    # A spec that is a link has paths of its own, so only its folder is resolved.
    specs = {(os.path.realpath(spec.parent), spec.name): spec for spec in named}
    results = [_check(spec, args, alone=len(specs) == 1) for spec in specs.values()]
    if len(results) == 1 and results[0].status == 2:
        return fail(args, results[0].diagnostics[0])
    lines = [
        f"{one.spec}: "
        + ("failed" if one.status else f"{count(one.deployments, 'deployment')} checked")
        for one in results
        if len(results) > 1 or not one.status
    ]
    fields = [
        {"spec": str(one.spec), "ok": not one.status, "deployments": one.deployments}
        for one in results
    ]
    diagnostics = _joined(found for one in results for found in one.diagnostics)
    status = max(one.status for one in results)
    conclude(args, diagnostics, not status, "\n".join(map(printable, lines)), {"specs": fields})
    return status


def _check(spec: Path, args: Namespace, alone: bool) -> _Checked:
    report, choice = Report(), {"targets": args.target, "models": args.model, "overrides": args.set}
    try:
        program = analyse_recalling(spec, report, **choice).program
        if program and not report.failed:
            check_templates(program, report)
    except (UsageError, Refusal, OSError) as error:
        found = failure(error)
        return _Checked(spec, 2, 0, (found if alone else replace(found, file=str(spec)),))
    total = sum(len(target.labels) for target in program.targets) if program else 0
    return _Checked(spec, int(not report.passes(args.strict)), total, report.diagnostics())


def _joined(diagnostics: Iterable[Diagnostic]) -> list[Diagnostic]:
    """A mistake in a file that several specs include is told once."""
    found: dict[Diagnostic, Diagnostic] = {}
    for one in diagnostics:
        key = replace(one, file=one.file and _real(one.file), deployments=())
        first = found.get(key, one)
        touched = tuple(dict.fromkeys((*first.deployments, *one.deployments)))
        found[key] = replace(first, deployments=touched)
    return list(found.values())


def _real(file: str) -> str:
    return os.path.realpath(file) if os.path.exists(file) else file  # else it came from --set
