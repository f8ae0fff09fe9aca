"""`confc explain`."""

import textwrap
from argparse import Namespace
from typing import Any

from confc.cli.reporters import columns, finish, paint, printable
from confc.diagnostics import Report
from confc.explain import explain
from confc.pipeline import analyse
from confc.words import show


def run(args: Namespace) -> int:
    report = Report()
    program = analyse(args.spec, report, targets=args.target, models=args.model, overrides=args.set)
    targets = program.targets if program else ()
    found = [explain(target, deployment) for target in targets for deployment in target.deployments]
    text = "" if args.json else "\n\n".join(map(_as_text, found))
    return finish(args, report, text, deployments=found)


def _as_text(fields: dict[str, Any]) -> str:
    summary = "{runtime}, {format} on {device}, backend {backend}".format_map(fields)
    if fields["engine"] != "none":
        summary += f" with engine {fields['engine']}"
    settings = [(key, show(s["value"]), s["origin"]) for key, s in fields["settings"].items()]
    sections = {"why": fields["reasons"], "settings": columns(settings)}
    wrap = textwrap.TextWrapper(96, subsequent_indent="  ").wrap
    for heading, body in fields["details"].items():
        sections[heading] = [part for line in body for part in wrap(line)]
    # Each call in the first language that has it; --json gives them all.
    sections["calls"] = [list(call.values())[1] for call in fields["calls"] if len(call) > 1]
    lines = [f"{paint('bold', fields['target'] + '/' + fields['model'])}: {summary}"]
    for heading, body in sections.items():
        if body:
            lines += [f"  {paint('margin', heading)}", *(f"    {printable(line)}" for line in body)]
    return "\n".join(lines)
