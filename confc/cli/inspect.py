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
    for tensor in fields["inputs"]:
        shape = "of unknown rank" if tensor["shape"] is None else show(tensor["shape"])
        rows.append(("input", f"{tensor['name']}: {tensor['dtype']} {shape}"))
    rows += [("output", name) for name in fields["outputs"]]
    ops = textwrap.wrap(", ".join(fields["ops"]), 80)
    rows += [("" if index else "ops", line) for index, line in enumerate(ops)]
    return finish(args, report, "\n".join(columns(rows)), **fields)
