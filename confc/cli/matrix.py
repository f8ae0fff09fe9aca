"""`confc matrix`."""

from argparse import Namespace
from typing import Any

from confc.cli.reporters import columns, finish
from confc.diagnostics import Report
from confc.matrix import matrix
from confc.runtimes import runtimes


def run(args: Namespace) -> int:
    found = [matrix(name) for name in ([args.runtime] if args.runtime else runtimes())]
    legend = 'Each cell lists its backends in the order that backend = "auto" tries them.'
    return finish(args, Report(), "\n\n".join([*map(_as_text, found), legend]), runtimes=found)


def _as_text(fields: dict[str, Any]) -> str:
    cells = {(c["device"], c["format"]): " ".join(c["backends"]) for c in fields["combinations"]}
    rows = [["device", *fields["formats"]]]
    for device in fields["devices"]:
        name = device.replace("custom", "custom:NAME")
        rows.append([name, *(cells.get((device, dialect), ".") for dialect in fields["formats"])])
    lines = [fields["runtime"], *columns(rows, "  ")]
    for row in fields["engines"]:
        where = f"{', '.join(row['formats'])} on {', '.join(row['devices'])}"
        lines.append(f"  engine {row['engine']} in {row['backend']}: {where}")
    return "\n".join(lines)
