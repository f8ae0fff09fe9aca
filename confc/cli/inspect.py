"""`confc inspect`."""

import argparse
import errno
import os
import textwrap
from pathlib import Path
from typing import Any

from confc.cli.arguments import add_json


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help="a model file, folder or prefix")
    add_json(parser)


def run(args: argparse.Namespace) -> int:
    from confc.cli.reporters import finish
    from confc.diagnostics import Report, in_file
    from confc.models import ModelError, locate, read_model

    report = Report()
    try:
        found = locate(Path(), args.model)[0]
        if not found.exists:
            raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), args.model)
        if not os.access(found.path, os.R_OK):
            raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), found.path)
        info = read_model(Path(found.path))
    except ModelError as error:
        report.error("bad-model", error.message, error.help, in_file(args.model))
        return finish(args, report)
    fields = {
        "path": found.path,
        "params": found.params,
        "format": info.format,
        "version": info.version,
        "quantized": info.quantized,
        "inputs": [{"name": t.name, "dtype": t.dtype, "shape": t.shape} for t in info.inputs],
        "outputs": info.outputs,
        "ops": sorted(info.ops),
    }
    return finish(args, report, _as_text(fields), **fields)


def _as_text(fields: dict[str, Any]) -> str:
    from confc.cli.reporters import columns
    from confc.words import show

    rows = [(key, fields[key]) for key in ("path", "params", "format", "version") if fields[key]]
    rows.append(("quantised", "yes" if fields["quantized"] else "no"))
    for one in fields["inputs"]:
        shape = "of unknown rank" if one["shape"] is None else show(one["shape"])
        rows.append(("input", f"{one['name']}: {one['dtype']} {shape}"))
    rows += [("output", name) for name in fields["outputs"]]
    ops = textwrap.wrap(", ".join(fields["ops"]), 80)
    rows += [("" if index else "ops", line) for index, line in enumerate(ops)]
    return "\n".join(columns(rows))
