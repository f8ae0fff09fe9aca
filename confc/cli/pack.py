"""`confc pack`."""

import sys
from argparse import Namespace

from confc.cli.reporters import finish
from confc.cli.signals import unwinding
from confc.diagnostics import Report
from confc.pack import pack
from confc.words import count

_LARGE = 16 << 20  # less than this is done before anyone looks


@unwinding()
def run_pack(args: Namespace) -> int:
    report = Report()
    choice = {"targets": args.target, "models": args.model, "overrides": args.set}
    sizes = pack(args.spec, args.output, report, strict=args.strict, progress=_Progress(), **choice)
    total = sum(sizes.values())
    text = f"{args.output}: packed {count(len(sizes), 'file')}, {total / 1e6:,.1f} MB"
    fields = {"output": str(args.output), "written": list(sizes), "bytes": total}
    return finish(args, report, text if sizes else "", **fields)


class _Progress:
    """One line that is rewritten on a terminal; in a log, a line for each tenth."""

    def __init__(self) -> None:
        self._live, self._shown = sys.stderr.isatty(), 0

    def __call__(self, done: int, total: int) -> None:
        step = done * (100 if self._live else 10) // total if total >= _LARGE else 0
        if step > self._shown:
            self._shown, end = step, "\r" if self._live and done < total else "\n"
            line = f"packing: {done * 100 // total}% of {total / 1e6:,.0f} MB"
            print(line, end=end, file=sys.stderr, flush=True)
