"""`confc verify`."""

import argparse
import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING

from confc.cli.arguments import add_spec, analyse_spec
from confc.cli.trials import add_trial, milliseconds, remarks, require_a_run, tell, trial_options

if TYPE_CHECKING:
    from confc.trial.verify import Result

_STYLES = {"passed": "32", "failed": "error", "skipped": "2", "ran, not compared": "33"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_spec(parser)
    add_trial(parser)


def run(args: argparse.Namespace) -> int:
    from confc.cli.reporters import finish
    from confc.trial.process import workspace
    from confc.trial.unit import units
    from confc.trial.verify import Bench, verify

    program, report = analyse_spec(args)
    if program is None or not report.passes(args.strict):
        return finish(args, report, deployments=[])
    results = []
    with workspace() as scratch:
        bench = Bench(trial_options(args, program), scratch)
        # Every job first, so that a wrong --inputs shows before anything slow.
        for unit, job in [(unit, bench.job(unit)) for unit in units(program)]:
            if not isinstance(job, str):
                tell(args, f"verifying {unit.deployment.label}")
            results.append(verify(bench, unit, job, report))
    require_a_run(results, report)
    return finish(args, report, _as_text(results), deployments=[vars(one) for one in results])


def _as_text(results: "Sequence[Result]") -> str:
    from confc.cli.reporters import Painter, columns

    paint = Painter(sys.stdout)
    rows: list[tuple[str, ...]] = [
        ("deployment", "load", "median", "p95", "memory", "error", "verdict")
    ]
    rows += (
        (
            f"{one.target}/{one.model}",
            *map(milliseconds, (one.load_ms, one.median_ms, one.p95_ms)),
            f"{one.peak_memory / 2**20:,.0f} MiB" if one.peak_memory else "-",
            "-" if one.error is None else f"{one.error:.1e}" if one.error else "0",
            one.verdict + " (flat outputs)" * one.flat,
        )
        for one in results
    )
    styles = ["bold", *(_STYLES[one.verdict] for one in results)]
    lines = [paint(style, line) for style, line in zip(styles, columns(rows), strict=True)]
    notes = [line for one in results for line in remarks(one)]
    return "\n".join([*lines, *[""] * bool(notes), *notes])
