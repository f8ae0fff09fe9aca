"""`confc build`."""

import argparse
from pathlib import Path

from confc.cli.arguments import add_spec, analyse_spec


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_spec(parser)
    parser.add_argument(
        "-o", "--output", type=Path, metavar="DIR", help="default: generated, beside the spec"
    )
    parser.add_argument(
        "--check", action="store_true", help="write nothing; exit 1 if anything is out of date"
    )
    parser.add_argument(
        "--force",
        action="store_true",
        help="also replace files that were edited, or are not confc's",
    )


def run(args: argparse.Namespace) -> int:
    from confc.build import build
    from confc.cli.reporters import finish
    from confc.diagnostics import Origin
    from confc.words import count
    from confc.write import Outcome

    program, report = analyse_spec(args)
    folder = args.output or args.spec.parent / "generated"
    outcome, text = Outcome(), ""
    if program and report.passes(args.strict):
        partial = bool(args.target or args.model)
        outcome = build(
            program, folder, report, partial=partial, force=args.force, check=args.check
        )
        if args.model and outcome.written:
            message = "with --model, the generated files hold only the models that it names"
            report.note("left-out", message, "build without it to get them all", Origin())
    if report.passes(args.strict):
        changes = {"wrote": outcome.written, "removed": outcome.removed}
        done = [f"{verb} {count(len(paths), 'file')}" for verb, paths in changes.items() if paths]
        kept = [f"{len(outcome.unchanged):,} unchanged"] * bool(done and outcome.unchanged)
        text = f"{folder}: {', '.join(done + kept) or 'up to date'}"
    files = {name: getattr(outcome, name) for name in ("written", "removed", "unchanged")}
    return finish(args, report, text, output=str(folder), **files)
