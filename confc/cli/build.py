"""`confc build`, and `confc check`, which stops short of writing."""

from argparse import Namespace

from confc.build import build, check_templates
from confc.cli.reporters import finish
from confc.diagnostics import Origin, Report
from confc.pipeline import analyse
from confc.words import count
from confc.write import Outcome


def run_build(args: Namespace) -> int:
    report = Report()
    program = analyse(args.spec, report, targets=args.target, models=args.model, overrides=args.set)
    folder = args.output or args.spec.parent / "generated"
    outcome, text = Outcome(), ""
    if program and report.passes(args.strict):
        part = bool(args.target or args.model)
        outcome = build(program, folder, report, partial=part, force=args.force, check=args.check)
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


def run_check(args: Namespace) -> int:
    report = Report()
    program = analyse(args.spec, report, targets=args.target, models=args.model, overrides=args.set)
    if program and not report.failed:
        check_templates(program, report)
    if program is None or not report.passes(args.strict):
        return finish(args, report)
    total = sum(len(target.deployments) for target in program.targets)
    return finish(args, report, f"{args.spec}: {count(total, 'deployment')} checked")
