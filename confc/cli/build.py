"""`confc build`."""

from argparse import Namespace

from confc.build import build
from confc.cli.reporters import finish
from confc.diagnostics import Origin, Report
from confc.pipeline import analyse
from confc.words import count
from confc.write import Outcome


def run(args: Namespace) -> int:
    report = Report()
    program = analyse(args.spec, report, targets=args.target, models=args.model, overrides=args.set)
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
        if done and outcome.unchanged:
            done.append(f"{len(outcome.unchanged):,} unchanged")
        text = f"{folder}: {', '.join(done) or 'up to date'}"
    files = {name: getattr(outcome, name) for name in ("written", "removed", "unchanged")}
    return finish(args, report, text, output=str(folder), **files)
