"""`confc matrix`."""

import argparse
from typing import Any

from confc.cli.arguments import add_json


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "runtime", nargs="?", metavar="RUNTIME", help="NAME or NAME@VERSION (default: all, newest)"
    )
    add_json(parser)


def run(args: argparse.Namespace) -> int:
    from confc.cli.reporters import finish
    from confc.diagnostics import Report
    from confc.matrix import matrix
    from confc.tables import runtime_names

    found = [matrix(name) for name in ([args.runtime] if args.runtime else runtime_names())]
    legend = 'Each cell lists its backends in the order that backend = "auto" tries them.'
    return finish(args, Report(), "\n\n".join([*map(_as_text, found), legend]), runtimes=found)


def _as_text(one: dict[str, Any]) -> str:
    from confc.cli.reporters import columns

    cells = {(c["device"], c["format"]): " ".join(c["backends"]) for c in one["combinations"]}
    rows = [["device", *one["formats"]]]
    for device in one["devices"]:
        name = device.replace("custom", "custom:NAME")
        rows.append([name, *(cells.get((device, dialect), ".") for dialect in one["formats"])])
    lines = [one["runtime"], *columns(rows, "  ")]
    for row in one["engines"]:
        where = f"{', '.join(row['formats'])} on {', '.join(row['devices'])}"
        lines.append(f"  engine {row['engine']} in {row['backend']}: {where}")
    return "\n".join(lines)
