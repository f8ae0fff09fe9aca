"""`confc verify`."""

from argparse import Namespace
from functools import partial

from confc.cli.reporters import columns, finish, paint
from confc.cli.trials import milliseconds, notes, show_progress
from confc.diagnostics import Report
from confc.pipeline import analyse
from confc.trial.run import Measurement
from confc.trial.verify import Options, verify

_HEADINGS = ("deployment", "load", "median", "p95", "memory", "error", "verdict")
_STYLES = {"passed": "32", "failed": "error", "skipped": "2", "ran, not compared": "33"}


def run(args: Namespace) -> int:
    report = Report()
    program = analyse(args.spec, report, targets=args.target, models=args.model, overrides=args.set)
    if program is None or not report.passes(args.strict):
        return finish(args, report, deployments=[])
    options = Options(args.python, args.inputs, args.set, args.timeout)
    results = verify(program, options, report, partial(show_progress, args))
    styles = ["bold", *(_STYLES[result.verdict] for result in results)]
    lines = list(map(paint, styles, columns([_HEADINGS, *map(_row, results)])))
    if below := [line for result in results for line in notes(result)]:
        lines += ["", *below]
    return finish(args, report, "\n".join(lines), deployments=list(map(vars, results)))


def _row(result: Measurement) -> tuple[str, ...]:
    return (
        result.label,
        *map(milliseconds, (result.load_ms, result.median_ms, result.p95_ms)),
        f"{result.peak_memory / 2**20:,.0f} MiB" if result.peak_memory else "-",
        "-" if result.error is None else f"{result.error:.1e}" if result.error else "0",
        f"{result.verdict} (flat outputs)" if result.flat else result.verdict,
    )
