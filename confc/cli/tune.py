"""`confc tune`."""

import sys
import time
from argparse import Namespace
from functools import partial
from typing import Any

from confc.cli.reporters import columns, finish, paint, printable
from confc.cli.trials import milliseconds, notes, show_progress
from confc.diagnostics import Report
from confc.pipeline import analyse
from confc.trial.edit import cell_text
from confc.trial.race import Candidate
from confc.trial.tune import TuneOptions, Tuning, tune
from confc.trial.unit import assignments
from confc.trial.verify import Options
from confc.words import count

_BAR = 24


def run(args: Namespace) -> int:
    search = TuneOptions(time.monotonic() + args.budget, args.precisions, args.write, args.strict)
    report = Report()
    program = analyse(args.spec, report, targets=args.target, models=args.model, overrides=args.set)
    if program is None or not report.passes(args.strict):
        return finish(args, report, deployments=[], written=False)
    options = Options(args.python, args.inputs, args.set, args.timeout)
    tunings, written = tune(program, options, search, report, partial(_progress, args))
    parts = [_as_text(tuning) for tuning in tunings]
    if written:
        parts.append(f"added to {args.spec}; run confc build")
    elif args.write:
        parts.append(f"{args.spec} is unchanged")
    found = [
        {**vars(t.present), "candidates": list(map(_as_json, t.ranked)), "winner": t.changes}
        for t in tunings
    ]
    return finish(args, report, "\n\n".join(parts), deployments=found, written=written)


def _progress(args: Namespace, stage: str, candidate: Candidate | None) -> None:
    if candidate:
        outcome = f"{_factor(candidate)} the time" if candidate.timed else "failed"
        stage += f" {_title(candidate)}: {outcome}"
    show_progress(args, stage)


def _factor(candidate: Candidate) -> str:
    return ("{:.2f}x" if candidate.relative >= 0.1 else "{:.2g}x").format(candidate.relative)


def _title(candidate: Candidate) -> str:
    return ", ".join(assignments(candidate.changes)) or "the present settings"


def _as_json(candidate: Candidate) -> dict[str, Any]:
    return {
        "settings": candidate.changes,
        "status": candidate.status,
        "relative": candidate.relative if candidate.timed else None,
        "interval": candidate.bounds,
        "problem": candidate.problem or None,
    }


def _as_text(tuning: Tuning) -> str:
    present, label, ranked = tuning.present, tuning.present.label, tuning.ranked
    if present.verdict == "failed":
        return "\n".join([f"{label}: not tuned, since it fails as it is", *notes(present)])
    if tuning.winner is None or present.median_ms is None:
        return "\n".join(notes(present))
    timed = [candidate for candidate in ranked if candidate.timed]
    # One hopeless candidate should not squeeze the other bars into stubs.
    longest = min(timed[-1].relative, 4 * timed[0].relative)
    rows = [
        (
            "*" if candidate is tuning.winner else "",
            milliseconds(candidate.relative * present.median_ms),
            _bar(candidate.relative / longest),
            _factor(candidate),
            "({:.2f} to {:.2f})".format(*candidate.bounds) if candidate.bounds else "",
            _title(candidate),
        )
        for candidate in timed
    ]
    lines = [paint("bold", label), *columns(rows, "  ")]
    for problem in dict.fromkeys(candidate.problem for candidate in ranked if candidate.problem):
        alike = sorted((c for c in ranked if c.problem == problem), key=lambda c: len(c.changes))
        others = f" (and {len(alike) - 1} more)" if len(alike) > 1 else ""
        lines.append(printable(f"  failed: {_title(alike[0])}{others}: {problem}"))
    if untried := sum(candidate.status == "untried" for candidate in ranked):
        lines.append(f"  no time for {count(untried, 'more candidate')}; see --budget")
    lines += notes(present)
    if tuning.changes:
        cell = cell_text(present.target, present.model, tuning.changes).rstrip()
        lines += ["", f"# takes {1 - tuning.winner.relative:.0%} less time", paint("32", cell)]
    elif len(ranked) == 1:
        lines.append(f"{label}: the spec leaves nothing to choose")
    elif tuning.tried_nothing:
        lines.append(f"{label}: not tuned, since there was no time to try anything")
    else:
        lines.append(f"{label}: keep the present settings; nothing tried is faster beyond noise")
    return "\n".join(lines)


def _bar(share: float) -> str:
    block = "█" if "utf" in (sys.stdout.encoding or "utf-8").lower() else "#"
    return block * _BAR + ">" if share > 1 else block * round(_BAR * share)
