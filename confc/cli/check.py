"""`confc check`."""

from argparse import Namespace

from confc.build import check_templates
from confc.cli.reporters import finish
from confc.diagnostics import Report
from confc.pipeline import analyse
from confc.words import count


def run(args: Namespace) -> int:
    report = Report()
    program = analyse(args.spec, report, targets=args.target, models=args.model, overrides=args.set)
    if program and not report.failed:
        check_templates(program, report)
    if program is None or not report.passes(args.strict):
        return finish(args, report)
    total = sum(len(target.deployments) for target in program.targets)
    return finish(args, report, f"{args.spec}: {count(total, 'deployment')} checked")
