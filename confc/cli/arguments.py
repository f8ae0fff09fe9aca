"""The arguments that several commands share."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from confc.diagnostics import Report
    from confc.ir import Program


def add_json(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print one JSON object to stdout")


def add_spec(parser: argparse.ArgumentParser) -> None:
    """What every command that reads a spec takes."""
    parser.add_argument(
        "spec",
        nargs="?",
        type=Path,
        default="confc.toml",
        metavar="SPEC",
        help="the spec (default: confc.toml)",
    )
    for kind in ("target", "model"):
        parser.add_argument(
            f"--{kind}",
            action="append",
            default=[],
            metavar=kind[0].upper(),
            help=f"only this {kind} (repeatable)",
        )
    parser.add_argument(
        "--set",
        action="append",
        default=[],
        type=_assignment,
        metavar="KEY=VALUE",
        help="override a key, such as targets.t4.threads=2 (repeatable)",
    )
    parser.add_argument("--strict", action="store_true", help="fail on warnings too")
    parser.add_argument(
        "--github", action="store_true", help="also print diagnostics as GitHub annotations"
    )
    add_json(parser)


def _assignment(text: str) -> str:
    if "=" not in text:
        raise argparse.ArgumentTypeError("write KEY=VALUE, such as targets.t4.threads=2")
    return text


def analyse_spec(args: argparse.Namespace) -> "tuple[Program | None, Report]":
    from confc.diagnostics import Report
    from confc.pipeline import analyse

    report = Report()
    program = analyse(args.spec, report, targets=args.target, models=args.model, overrides=args.set)
    return program, report
