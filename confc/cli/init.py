"""`confc init`."""

import argparse
import os
import shlex
from pathlib import Path

from confc.cli.arguments import add_json


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("models", nargs="+", metavar="MODEL", help="a model file, folder or prefix")
    parser.add_argument(
        "--runtime",
        metavar="NAME[@VERSION]",
        help="default: an installed runtime that loads the models, else one that does",
    )
    parser.add_argument(
        "-o",
        "--output",
        type=Path,
        default="confc.toml",
        metavar="SPEC",
        help="the spec to write (default: confc.toml); never overwritten",
    )
    add_json(parser)


def run(args: argparse.Namespace) -> int:
    from confc.cli.reporters import finish, printable
    from confc.diagnostics import Report, UsageError
    from confc.init import first_spec
    from confc.words import listing

    spec: Path = args.output
    if os.path.lexists(spec):
        raise UsageError(f"{spec} already exists", "name another file with -o, or move it away")
    report = Report()
    draft = first_spec(args.models, spec, args.runtime, report)
    if draft is None:
        return finish(args, report)
    file = spec.open("xb")
    try:
        with file:
            file.write(draft.text.encode())
    except OSError:
        spec.unlink()  # half a spec would stand in the way of the next try
        raise
    command = "confc build" + f" {shlex.quote(str(spec))}" * (spec != Path("confc.toml"))
    runtimes = [choice.label for choice in draft.targets]
    text = printable(f"wrote {spec} for {listing(runtimes)}; next, run: {command}")
    return finish(args, report, text, spec=str(spec), runtimes=runtimes)
