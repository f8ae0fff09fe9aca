"""`confc tune`."""

import argparse
import sys
import time
from functools import partial
from typing import TYPE_CHECKING, Any

from confc.cli.arguments import add_spec, analyse_spec
from confc.cli.trials import (
    add_trial,
    duration,
    milliseconds,
    remarks,
    require_a_run,
    tell,
    trial_options,
)

if TYPE_CHECKING:
    from confc.trial.race import Entry
    from confc.trial.tune import Tuning

_PRECISIONS = ("fp32", "fp16", "bf16", "int8")
_BAR = 24


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_spec(parser)
    add_trial(parser)
    parser.add_argument(
        "--budget",
        type=duration,
        default="60s",
        metavar="TIME",
        help="for the whole search, shared among the deployments (default: 60s)",
    )
    parser.add_argument(
        "--precisions",
        type=_precisions,
        action="extend",
        default=[],
        metavar="LIST",
        help="also try these, such as fp16,bf16, where the spec sets no precision",
    )
    parser.add_argument("--write", action="store_true", help="add the winning cells to the spec")


def _precisions(text: str) -> list[str]:
    words = [word.strip() for word in text.lower().split(",")]
    if not set(words) <= set(_PRECISIONS):
        raise argparse.ArgumentTypeError(f"write a list from {','.join(_PRECISIONS)}")
    return words


def run(args: argparse.Namespace) -> int:
    end = time.monotonic() + args.budget

    from confc.cli.reporters import finish
    from confc.trial.adopt import adopt
    from confc.trial.process import workspace
    from confc.trial.tune import Tuning, tune
    from confc.trial.unit import units
    from confc.trial.verify import Bench, Result

    program, report = analyse_spec(args)
    if program is None or not report.passes(args.strict):
        return finish(args, report, deployments=[], written=False)
    original = args.spec.read_bytes()
    tunings = []
    with workspace() as scratch:
        bench = Bench(trial_options(args, program), scratch)
        jobs = [(unit, bench.job(unit)) for unit in units(program)]
        left = sum(not isinstance(job, str) for _, job in jobs)
        for unit, job in jobs:
            one = unit.deployment
            if isinstance(job, str):
                tunings.append(Tuning(unit, Result(one.target, one.name, reason=job)))
                continue
            # Time that one deployment does not need goes to those after it.
            deadline = time.monotonic() + (end - time.monotonic()) / left
            left -= 1
            progress = partial(_progress, args, one.label)
            tunings.append(tune(bench, job, args.precisions, deadline, report, progress))
        require_a_run([tuning.present for tuning in tunings], report)
        written = bool(args.write and report.passes(args.strict)) and adopt(
            args.spec, original, args.set, tunings, report
        )
    parts = [_as_text(tuning) for tuning in tunings]
    if written:
        parts.append(f"added to {args.spec}; run confc build")
    elif args.write:
        parts.append(f"{args.spec} is unchanged")
    found = [_as_json(tuning) for tuning in tunings]
    return finish(args, report, "\n\n".join(parts), deployments=found, written=written)


def _progress(args: argparse.Namespace, label: str, stage: str, entry: "Entry | None") -> None:
    if entry is None:
        tell(args, f"{label}: {stage}")
    else:
        outcome = "failed" if entry.status == "failed" else f"{_factor(entry.relative)} the time"
        tell(args, f"{label}: {stage} {_title(entry)}: {outcome}")


def _factor(relative: float) -> str:
    return f"{relative:.2f}x" if relative >= 0.1 else f"{relative:.2g}x"


def _title(entry: "Entry") -> str:
    from confc.words import show

    pairs = (f"{key} = {show(value)}" for key, value in entry.changes.items())
    return ", ".join(pairs) or "the present settings"


def _ranked(tuning: "Tuning") -> "list[Entry]":
    order = {"failed": 1, "untried": 2}
    return sorted(tuning.entries, key=lambda entry: (order.get(entry.status, 0), entry.relative))


def _as_json(tuning: "Tuning") -> dict[str, Any]:
    ranking = []
    for entry in _ranked(tuning):
        timed, interval = entry.status in ("dropped", "finalist"), entry.interval
        ranking.append(
            {
                "settings": entry.changes,
                "status": entry.status,
                "relative": entry.relative if timed else None,
                "interval": interval[1:] if timed and interval and interval.low else None,
                "problem": entry.problem or None,
            }
        )
    return {**vars(tuning.present), "candidates": ranking, "winner": tuning.changes}


def _as_text(tuning: "Tuning") -> str:
    from confc.cli.reporters import Painter, columns, printable
    from confc.trial.edit import cell_text
    from confc.words import count

    paint, present, entries = Painter(sys.stdout), tuning.present, _ranked(tuning)
    label = f"{present.target}/{present.model}"
    if tuning.winner is None or present.median_ms is None:
        failed = [f"{label}: not tuned, since it fails as it is"] * (present.verdict == "failed")
        return "\n".join([*failed, *remarks(present)])
    timed = [entry for entry in entries if entry.status in ("dropped", "finalist")]
    # One hopeless candidate should not squeeze the other bars into stubs.
    longest = min(timed[-1].relative, 4 * timed[0].relative)
    block = "█" if "utf" in (sys.stdout.encoding or "utf-8").lower() else "#"
    rows = [
        (
            "*" if entry is tuning.winner else "",
            milliseconds(entry.relative * present.median_ms),
            block * round(_BAR * min(entry.relative / longest, 1))
            + ">" * (entry.relative > longest),
            _factor(entry.relative),
            "({:.2f} to {:.2f})".format(*entry.interval[1:])
            if entry.interval and entry.interval.low
            else "",
            _title(entry),
        )
        for entry in timed
    ]
    lines = [paint("bold", label), *columns(rows, "  ")]
    for problem in dict.fromkeys(entry.problem for entry in entries if entry.problem):
        alike = sorted((e for e in entries if e.problem == problem), key=lambda e: len(e.changes))
        others = f" (and {len(alike) - 1} more)" * (len(alike) > 1)
        lines.append(printable(f"  failed: {_title(alike[0])}{others}: {problem}"))
    if untried := sum(entry.status == "untried" for entry in entries):
        lines.append(f"  no time for {count(untried, 'more candidate')}; see --budget")
    lines += remarks(present)
    if tuning.changes:
        cell = cell_text(present.target, present.model, tuning.changes).rstrip()
        lines += ["", f"# takes {1 - tuning.winner.relative:.0%} less time", paint("32", cell)]
    elif len(entries) == 1:
        lines.append(f"{label}: the spec leaves nothing to choose")
    elif tuning.tried_nothing:
        lines.append(f"{label}: not tuned, since there was no time to try anything")
    else:
        lines.append(f"{label}: keep the present settings; nothing tried is faster beyond noise")
    return "\n".join(lines)
