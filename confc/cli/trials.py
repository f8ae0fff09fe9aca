"""What probe, verify and tune print alike."""

import sys
from argparse import Namespace

from confc.cli.reporters import printable
from confc.trial.run import Measurement


def notes(result: Measurement) -> list[str]:
    """What does not fit into a row."""
    lines = [f"{result.label}: warning: {warning}" for warning in result.warnings]
    if result.reason and result.verdict != "failed":  # a failure is among the diagnostics
        lines.append(f"{result.label}: {result.verdict}: {result.reason}")
    if result.reference:
        lines.append(f"{result.label}: compared with {result.reference}")
    if tail := [f"    {line[:200]}" for line in result.log.splitlines() if line.strip()][-8:]:
        lines += [f"{result.label}: the runtime's last words:", *tail]
    return [printable(line) for line in lines]


def milliseconds(value: float | None) -> str:
    if value is None:
        return "-"
    return f"{value:,.0f} ms" if value >= 100 else f"{value:.3g} ms"


def show_progress(args: Namespace, text: str) -> None:
    """With --json, only a person at a terminal gets it."""
    if not args.json or sys.stderr.isatty():
        print(printable(text), file=sys.stderr, flush=True)
