"""`confc tune`."""

import sys
from argparse import Namespace
from collections.abc import Sequence
from functools import partial
from typing import Any

from confc.cli.reporters import columns, finish, paint, printable
from confc.cli.trials import comments, judged_by, milliseconds, notes_of, show_progress
from confc.diagnostics import Report, UsageError
from confc.pipeline import analyse
from confc.trial.edit import cell_text
from confc.trial.first_of import choose
from confc.trial.fitting import table_text
from confc.trial.pool import Point
from confc.trial.race import Candidate
from confc.trial.run import Measurement
from confc.trial.search import TuneOptions
from confc.trial.throughput import Served, tune_throughput
from confc.trial.tune import Outcome, RuntimeChoice, Tuning, tune
from confc.trial.unit import assignments
from confc.trial.verify import Options
from confc.words import count, listing

_BAR = 24
_HEADINGS = ("", "requests/s", "p95", "workers", "threads", "batch", "")


def run_tune(args: Namespace) -> int:
    if args.p95 and args.goal != "throughput":
        raise UsageError("--p95 limits a search for throughput", "add --for throughput")
    if args.runtimes and args.goal == "throughput":
        message = "--runtimes compares latencies, so it can't go with --for throughput"
        raise UsageError(message, "run confc tune --runtimes --write first")
    wishes = args.budget, args.precisions, args.write, args.strict, args.runtimes, args.p95
    report = Report()
    program = analyse(args.spec, report, targets=args.target, models=args.model, overrides=args.set)
    if program is None or not report.passes(args.strict):
        return finish(args, report, **_tune_json(Outcome()))
    options = Options(args.python, args.inputs, args.set, args.timeout)
    program, options, choices, *_ = choose(program, options, args.model, report)
    if program is None:
        return finish(args, report, **_tune_json(Outcome()))
    search = program, options, TuneOptions(*wishes), report, partial(_tune_progress, args)
    if args.goal == "throughput":
        served, written = tune_throughput(*search)
        parts = [_served_text(one, args.p95) for one in served]
        found = {"deployments": list(map(_served_json, served)), "targets": [], "written": written}
    else:
        outcome = tune(*search)
        parts = [*map(_choice_text, outcome.choices), *map(_tuning_text, outcome.tunings)]
        found = _tune_json(outcome)
    parts = [*(comments(choice.why) for choice in choices), *parts]
    if found["written"]:
        parts.append(f"added to {args.spec}; run confc build")
    elif args.write:
        parts.append(f"{args.spec} is unchanged")
    return finish(args, report, "\n\n".join(parts), **found)


def _tune_json(outcome: Outcome) -> dict[str, Any]:
    def race(one: Tuning | RuntimeChoice) -> dict[str, Any]:
        ranked = list(map(_as_json, one.ranked))
        return {"candidates": ranked, "winner": one.changes, "busy": one.busy}

    return {
        "deployments": [{**vars(one.present), **race(one)} for one in outcome.tunings],
        "targets": [
            {"target": one.target, **race(one), "python": one.python, "dropped": one.dropped}
            for one in outcome.choices
        ],
        "written": outcome.written,
    }


def _tune_progress(args: Namespace, stage: str, candidate: Candidate | None) -> None:
    if candidate and args.goal == "throughput":
        stage += f" {_title(candidate)}"
    elif candidate:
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
        "measure": candidate.measure,
    }


def _tuning_text(tuning: Tuning) -> str:
    present, label, ranked = tuning.present, tuning.present.label, tuning.ranked
    if present.verdict == "failed":
        return "\n".join([f"{label}: not tuned, since it fails as it is", *notes_of(present)])
    if tuning.winner is None or present.median_ms is None:
        return "\n".join(notes_of(present))
    lines = _ranking(label, ranked, tuning.winner, present.median_ms)
    lines += [*notes_of(present), *_measures(present, ranked)]
    if tuning.changes:
        cell = cell_text(present.target, present.model, tuning.changes).rstrip()
        lines += ["", f"# {_gain(tuning.winner, tuning.busy)}", paint("32", cell)]
    elif len(ranked) == 1:
        lines.append(f"{label}: the spec leaves nothing to choose")
    elif tuning.tried_nothing:
        lines.append(f"{label}: not tuned, since there was no time to try anything")
    elif tuning.busy:
        lines.append(f"{label}: not tuned, since the machine was busy")
    else:
        lines.append(f"{label}: keep the present settings; nothing tried is faster beyond noise")
    return "\n".join(lines)


def _measures(present: Measurement, field: Sequence[Candidate]) -> list[str]:
    """Those that judged the candidates, and not the present settings."""
    others = {one.measure for one in field if one.measure} - {"values", present.measure}
    return [f"{present.label}: {judged_by(measure)}" for measure in others]


def _choice_text(choice: RuntimeChoice) -> str:
    label, winner = f"{choice.target}, all models", choice.winner
    lines = _ranking(label, choice.ranked, winner, choice.present_ms)
    if not choice.changes:
        return "\n".join([*lines, f"{choice.target}: keep the present runtime"])
    notes = [f"{_gain(winner, choice.busy)}, in {choice.python}"]
    if precision := winner.changes.get("precision"):
        notes[0] += f", with {precision} for the models that pass in it"
    if choice.dropped:
        notes.append(f"it does without {listing(choice.dropped)}")
    table = table_text(choice.target, choice.changes)
    return "\n".join([*lines, "", comments(*notes), paint("32", table)])


def _gain(winner: Candidate, busy: bool) -> str:
    return "takes less CPU time" if busy else f"takes {1 - winner.relative:.0%} less time"


def _ranking(
    label: str, ranked: Sequence[Candidate], winner: Candidate, present_ms: float
) -> list[str]:
    timed = [candidate for candidate in ranked if candidate.timed]
    # One hopeless candidate should not squeeze the other bars into stubs.
    longest = min(timed[-1].relative, 4 * timed[0].relative)
    rows = [
        (
            "*" if candidate is winner else "",
            milliseconds(candidate.relative * present_ms),
            _bar(candidate.relative / longest),
            _factor(candidate),
            "({:.2f} to {:.2f})".format(*candidate.bounds) if candidate.bounds else "",
            _title(candidate),
        )
        for candidate in timed
    ]
    return [paint("bold", label), *columns(rows, "  "), *_not_timed(ranked)]


def _not_timed(ranked: Sequence[Candidate]) -> list[str]:
    lines = []
    for problem in dict.fromkeys(candidate.problem for candidate in ranked if candidate.problem):
        alike = sorted((c for c in ranked if c.problem == problem), key=lambda c: len(c.changes))
        others = f" (and {len(alike) - 1} more)" if len(alike) > 1 else ""
        lines.append(printable(f"  failed: {_title(alike[0])}{others}: {problem}"))
    if untried := sum(candidate.status == "untried" for candidate in ranked):
        lines.append(f"  no time for {count(untried, 'more candidate')}; see --budget")
    return lines


def _bar(share: float) -> str:
    block = "█" if "utf" in (sys.stdout.encoding or "utf-8").lower() else "#"
    return block * _BAR + ">" if share > 1 else block * round(_BAR * share)


def _served_json(served: Served) -> dict[str, Any]:
    def figures(point: Point) -> dict[str, Any]:
        shape = {"workers": point.workers, "threads": point.threads, "batch": point.batch}
        return {**shape, "requests_per_second": point.rate, "p95_ms": point.p95 * 1e3}

    def row(one: Candidate) -> dict[str, Any]:
        found = {"settings": one.changes, "status": one.status, "problem": one.problem or None}
        found["measure"], point = one.measure, served.points.get(one)
        return found | ({**figures(point), "unbeaten": served.is_unbeaten(point)} if point else {})

    return {
        **vars(served.present),
        "candidates": list(map(row, _by_rate(served))),
        "winner": served.changes,
        "joined": list(map(figures, served.joined)),
        "busy": served.busy,
    }


def _by_rate(served: Served) -> list[Candidate]:
    rates = {candidate: point.rate for candidate, point in served.points.items()}
    return sorted(served.field, key=lambda one: (-rates.get(one, 0), one.status == "untried"))


def _served_text(served: Served, limit: float | None) -> str:
    present, label, points = served.present, served.present.label, served.points
    if present.verdict == "failed":
        return "\n".join([f"{label}: not tuned, since it fails as it is", *notes_of(present)])
    if not points:
        return "\n".join(notes_of(present))

    def row(mark: str, point: Point, title: str) -> tuple[str, ...]:
        rate = f"{point.rate:,.0f}" if point.rate >= 100 else f"{point.rate:.3g}"
        p95 = milliseconds(point.p95 * 1e3) + " (over)" * (not point.meets(limit))
        shape = point.workers, point.threads or "-", point.batch
        return mark, rate, p95, *map(str, shape), title

    rows: list[tuple[str, ...]] = [_HEADINGS]
    for one in (one for one in _by_rate(served) if one in points):
        wins = one is served.winner and not served.busy
        rows.append(
            row("*" * wins + "+" * served.is_unbeaten(points[one]), points[one], _title(one))
        )
    rows += (
        row("", point, "the winner, if your program joins requests") for point in served.joined
    )
    lines = [paint("bold", label), *columns(rows, "  ")]
    lines += ["  * wins; + nothing beats it on both", *_not_timed(served.field), *notes_of(present)]
    lines += _measures(present, served.field)
    if served.busy:
        lines.append(f"{label}: not tuned, since the machine was busy")
    elif served.winner is None:
        lines.append(f"{label}: not tuned, since nothing tried keeps to the limit")
    elif cell := served.changes:
        gain = points[served.winner].rate / points[served.field[0]].rate
        lines += ["", f"# {gain:.2f} times the requests a second"]
        if workers := cell.pop("workers", None):
            lines.append(paint("32", table_text(present.target, {"workers": workers})))
        if cell:
            lines.append(paint("32", cell_text(present.target, present.model, cell).rstrip()))
    else:
        lines.append(f"{label}: keep the present settings; nothing tried serves more beyond noise")
    return "\n".join(lines)
