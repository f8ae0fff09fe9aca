"""`confc inspect`."""

import textwrap
from argparse import Namespace

from confc.cli.reporters import columns, finish
from confc.diagnostics import Report
from confc.inspection import inspect_model
from confc.words import show


def run_inspect(args: Namespace) -> int:
    report = Report()
    if not (fields := inspect_model(args.model, report)):
        return finish(args, report)
    rows = [(key, fields[key]) for key in ("path", "params", "format", "version") if fields[key]]
    rows.append(("quantised", "yes" if fields["quantized"] else "no"))
    if fields["float_type"]:
        rows.append(("floats", fields["float_type"]))
    for side in "input", "output":
        rows += [(side, _line(**tensor)) for tensor in fields["signature"][f"{side}s"]]
    ops = textwrap.wrap(", ".join(fields["ops"]), 80)
    rows += [("" if index else "ops", line) for index, line in enumerate(ops)]
    return finish(args, report, "\n".join(columns(rows)), **fields)


def _line(name: str, dtype: str | None, shape: list[object] | None, optional: bool) -> str:
    if shape is not None:
        dims = show([-1 if size is None else size for size in shape])
    else:
        dims = "" if dtype in (None, "sequence", "map") else "of unknown rank"
    about = " ".join(filter(None, [dtype, dims, "(optional)" if optional else ""]))
    return f"{name}: {about}" if about else name
