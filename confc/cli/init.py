"""`confc init`."""

import shlex
from argparse import Namespace

from confc.cli.reporters import finish, printable
from confc.diagnostics import Report
from confc.init import write_first_spec
from confc.outputs import OUTPUTS
from confc.outputs.pipelines.base import Pipeline
from confc.words import listing


def run_init(args: Namespace) -> int:
    report, spec = Report(), str(args.output)
    asked = args.emit or (), getattr(args, "from")
    runtimes, emit = write_first_spec(args.models, args.output, args.runtime, report, *asked)
    if report.failed:
        return finish(args, report)
    command = "confc build" if spec == "confc.toml" else f"confc build {shlex.quote(spec)}"
    text = printable(f"wrote {spec} for {listing(runtimes)}; next, run: {command}")
    for word in emit:
        if isinstance(output := OUTPUTS[word][0], Pipeline):
            text += f"\nthen, with generated/TARGET on PYTHONPATH: from deployment_{word} import "
            text += output.offers
    return finish(args, report, text, spec=spec, runtimes=runtimes)
