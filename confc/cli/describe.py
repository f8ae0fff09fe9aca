"""`confc explain`, `matrix` and `schema`: what the compiler knows, for reading."""

import json
import textwrap
from argparse import Namespace
from typing import Any

from confc.cli.reporters import columns, finish, paint, printable
from confc.diagnostics import Report
from confc.explain import explain_all, matrix
from confc.pipeline import joined_schema
from confc.recall import analyse_recalling
from confc.runtimes import runtimes
from confc.spec.editors import editor_schema
from confc.words import show


def run_explain(args: Namespace) -> int:
    report = Report()
    choice = {"targets": args.target, "models": args.model, "overrides": args.set}
    program = analyse_recalling(args.spec, report, **choice).program
    targets = program.targets if program else ()
    found = [fields for target in targets for fields in explain_all(target)]
    text = "" if args.json else "\n\n".join(map(_deployment_text, found))
    return finish(args, report, text, deployments=found)


def _deployment_text(fields: dict[str, Any]) -> str:
    summary = "{runtime}, {format} on {device}, backend {backend}".format_map(fields)
    if fields["engine"] != "none":
        summary += f" with engine {fields['engine']}"
    summary += "".join(f", {key} {fields[key]}" for key in ("member", "platform") if key in fields)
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


def run_matrix(args: Namespace) -> int:
    found = [matrix(name) for name in ([args.runtime] if args.runtime else runtimes())]
    legend = 'Each cell lists its backends in the order that backend = "auto" tries them.'
    return finish(args, Report(), "\n\n".join([*map(_matrix_text, found), legend]), runtimes=found)


def _matrix_text(fields: dict[str, Any]) -> str:
    cells = {(c["device"], c["format"]): " ".join(c["backends"]) for c in fields["combinations"]}
    rows = [["device", *fields["formats"]]]
    for device in fields["devices"]:
        name = device.replace("custom", "custom:NAME")
        rows.append([name, *(cells.get((device, dialect), ".") for dialect in fields["formats"])])
    for key, words in fields["through"].items():  # `device` stays at its default
        same = [cells.get(("cpu", dialect), ".") for dialect in fields["formats"]]
        rows += [[f"{key} = {show(word)}", *same] for word in words]
    lines = [fields["runtime"], *columns(rows, "  ")]
    for row in fields["engines"]:
        where = f"{', '.join(row['formats'])} on {', '.join(row['devices'])}"
        lines.append(f"  engine {row['engine']} in {row['backend']}: {where}")
    return "\n".join(lines)


def run_schema(args: Namespace) -> int:
    print(json.dumps(editor_schema(joined_schema()), indent=2))
    return 0
