"""`confc check`."""

import argparse

from confc.cli.arguments import add_spec, analyse_spec


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_spec(parser)


def run(args: argparse.Namespace) -> int:
    from confc.cli.reporters import finish
    from confc.words import count

    program, report = analyse_spec(args)
    if program and program.templates and not report.failed:
        from confc.emit.render import render

        for _ in render(program, report):  # a template's mistakes show only when it is rendered
            pass
    text = ""
    if program and report.passes(args.strict):
        total = sum(len(target.deployments) for target in program.targets)
        text = f"{args.spec}: {count(total, 'deployment')} checked"
    return finish(args, report, text)
