"""`confc explain`."""

import argparse
import sys
import textwrap
from typing import Any

from confc.cli.arguments import add_spec, analyse_spec


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_spec(parser)


def run(args: argparse.Namespace) -> int:
    from confc.cli.reporters import finish
    from confc.explain import explain

    program, report = analyse_spec(args)
    targets = program.targets if program else ()
    found = [explain(target, one) for target in targets for one in target.deployments]
    text = "" if args.json else "\n\n".join(map(_as_text, found))
    return finish(args, report, text, deployments=found)


def _as_text(one: dict[str, Any]) -> str:
    from confc.cli.reporters import Painter, columns, printable
    from confc.words import show

    paint = Painter(sys.stdout)
    engine = f" with engine {one['engine']}" * (one["engine"] != "none")
    summary = (
        f"{one['runtime']}, {one['format']} on {one['device']}, backend {one['backend']}{engine}"
    )
    settings = [(key, show(s["value"]), s["origin"]) for key, s in one["settings"].items()]
    # Each call in the first language that has it; --json gives them all.
    calls = [list(call.values())[1] for call in one["calls"] if len(call) > 1]
    details = {
        heading: [
            part for line in lines for part in textwrap.wrap(line, 96, subsequent_indent="  ")
        ]
        for heading, lines in one["details"].items()
    }
    sections = {"why": one["reasons"], "settings": columns(settings), **details, "calls": calls}
    lines = [f"{paint('bold', one['target'] + '/' + one['model'])}: {summary}"]
    for heading, body in sections.items():
        if body:
            lines += [f"  {paint('margin', heading)}", *(f"    {printable(line)}" for line in body)]
    return "\n".join(lines)
