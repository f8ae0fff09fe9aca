"""What probe, verify and tune share on the command line."""

import argparse
import re
import sys
from collections.abc import Collection
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from confc.diagnostics import Report
    from confc.ir import Program
    from confc.trial.verify import Options, Result

_SECONDS = {"ms": 0.001, "s": 1, "": 1, "m": 60, "min": 60, "h": 3600}


def duration(text: str) -> float:
    match = re.fullmatch(r"([0-9]{1,6}(?:\.[0-9]+)?) ?([a-z]*)", text)
    if not match or match[2] not in _SECONDS or not float(match[1]):
        raise argparse.ArgumentTypeError("write a time above zero, such as 60s or 5m")
    return float(match[1]) * _SECONDS[match[2]]


def add_timeout(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--timeout",
        type=duration,
        default="5m",
        metavar="TIME",
        help="a load or a run that takes longer counts as hung (default: 5m)",
    )


def add_trial(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--python",
        action="append",
        default=[],
        metavar="[TARGET=]PATH",
        help="an interpreter that has the runtime (repeatable; default: confc's own)",
    )
    parser.add_argument(
        "--inputs",
        action="append",
        default=[],
        metavar="MODEL=FILE.npz",
        help="real inputs, as arrays by name (repeatable; default: seeded noise)",
    )
    add_timeout(parser)


def trial_options(args: argparse.Namespace, program: "Program") -> "Options":
    from confc.diagnostics import Report, UsageError
    from confc.spec.layers import read_spec
    from confc.trial.verify import Options

    # The whole spec's names, so that one command line serves any --target and --model.
    spec = read_spec(program.spec, args.set, Report())
    assert spec
    pythons: dict[str | None, list[str]] = {}
    for text in args.python:
        target, path = _named("--python", text, "target", spec.targets)
        pythons.setdefault(target, []).append(path)
        if target and len(set(pythons[target])) > 1:
            raise UsageError(f"--python names two interpreters for {target}", "keep one")
    inputs: dict[str, list[Path]] = {}
    for text in args.inputs:
        model, path = _named("--inputs", text, "model", spec.models)
        if model is None:
            raise UsageError(f"--inputs {text} names no model", "write --inputs MODEL=FILE.npz")
        inputs.setdefault(model, []).append(Path(path).expanduser())
    return Options(pythons, inputs, args.set, args.timeout)


def _named(flag: str, text: str, kind: str, known: Collection[str]) -> tuple[str | None, str]:
    from confc.diagnostics import UsageError
    from confc.words import brief, suggest

    match = re.fullmatch(r"([\w-]+)=(.*)", text, re.DOTALL)
    if not match:
        return None, text
    if match[1] not in known:
        message = f"{flag}: the spec has no {kind} {brief(match[1])}"
        raise UsageError(message, suggest(match[1], known))
    return match[1], match[2]


def require_a_run(results: "Collection[Result]", report: "Report") -> None:
    from confc.diagnostics import Origin

    if all(result.verdict == "skipped" for result in results):
        help = "name an interpreter that has the runtime: --python PATH, or --python TARGET=PATH"
        report.error("nothing-ran", "every deployment was skipped", help, Origin())


def remarks(result: "Result") -> list[str]:
    """What does not fit into a row."""
    from confc.cli.reporters import printable

    label = f"{result.target}/{result.model}"
    lines = [f"{label}: warning: {warning}" for warning in result.warnings]
    if result.reason and result.verdict != "failed":  # a failure is among the diagnostics
        lines.append(f"{label}: {result.verdict}: {result.reason}")
    if result.reference:
        lines.append(f"{label}: compared with {result.reference}")
    if tail := [line for line in result.log.splitlines() if line.strip()][-8:]:
        lines += [f"{label}: the runtime's last words:", *(f"    {line[:200]}" for line in tail)]
    return [printable(line) for line in lines]


def milliseconds(value: float | None) -> str:
    if value is None:
        return "-"
    return f"{value:,.0f} ms" if value >= 100 else f"{value:.3g} ms"


def tell(args: argparse.Namespace, text: str) -> None:
    """Progress. With --json, only a person at a terminal gets it."""
    from confc.cli.reporters import printable

    if not args.json or sys.stderr.isatty():
        print(printable(text), file=sys.stderr, flush=True)
