"""`confc probe`, `verify` and `tune`."""

import sys
from argparse import Namespace
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

from confc.cli.reporters import columns, finish, paint, printable
from confc.diagnostics import Report
from confc.pipeline import analyse
from confc.trial import machine
from confc.trial.edit import cell_text
from confc.trial.fitting import fit, table_text
from confc.trial.probe import Finding, probe
from confc.trial.race import Candidate
from confc.trial.run import Measurement
from confc.trial.tune import Outcome, RuntimeChoice, TuneOptions, Tuning, tune
from confc.trial.unit import assignments
from confc.trial.verify import Options, verify
from confc.words import count, listing

_HEADINGS = ("deployment", "load", "median", "p95", "memory", "error", "verdict")
_STYLES = {"passed": "32", "failed": "error", "skipped": "2", "ran, not compared": "33"}
_BAR = 24


def run_probe(args: Namespace) -> int:
    report = Report()
    platform, (cpu, features), cpus = machine.this_platform(), machine.cpu(), machine.usable_cpus()
    heading = [f"{platform}, {cpu}, {count(cpus, 'usable CPU')}"]
    if features:
        heading.append(f"CPU features: {' '.join(features)}")
    spec = args.spec or Path("confc.toml")
    if args.spec:
        spec.open("rb").close()  # a wrong name shows before anything slow
    found = probe(args.python, args.timeout, report, partial(_show_progress, args))
    runtimes = [asdict(finding) for _, findings in found for finding in findings]
    targets = {name: table for one in runtimes for name, table in one.pop("targets").items()}
    fitted, misfits = fit(spec, targets) if spec.is_file() and not args.json else (targets, {})
    tables = {name: table_text(name, table) for name, table in fitted.items()}
    for name, why in misfits.items():
        tables[name] = _comments(f"not for {spec}: {why}", *tables[name].splitlines())
    parts = [_comments(*heading)]
    for python, findings in found:
        parts += [_finding_text(finding, tables) for finding in findings]
        if not findings:
            parts.append(_comments(f"{python} has none of the runtimes"))
    here = {"platform": platform, "cpu": cpu, "features": features, "usable_cpus": cpus}
    return finish(args, report, "\n\n".join(parts), **here, runtimes=runtimes, targets=targets)


def _finding_text(finding: Finding, tables: Mapping[str, str]) -> str:
    name = finding.runtime.partition("@")[0]
    notes = [f"{name} {finding.version} in {finding.python} (Python {finding.python_version})"]
    if finding.problem:
        notes.append(f"does not work: {finding.problem}")
    if finding.cinn is not None:
        notes.append(f"built {'with' if finding.cinn else 'without'} CINN")
    if finding.untried:
        notes.append(f"built in, but not tried without a model: {listing(finding.untried)}")
    for attempt in finding.attempts:
        if attempt.problem:
            what = ", ".join(assignments(attempt.settings)) or "the CPU"
            notes.append(f"does not work: {what}: {attempt.problem}")
    own = "\n\n".join(tables[name] for name in finding.targets)
    return "\n".join(filter(None, [_comments(*notes), own]))


def _comments(*lines: str) -> str:
    return "\n".join(f"# {printable(line)}" for line in lines)


def run_verify(args: Namespace) -> int:
    report = Report()
    program = analyse(args.spec, report, targets=args.target, models=args.model, overrides=args.set)
    if program is None or not report.passes(args.strict):
        return finish(args, report, deployments=[])
    options = Options(args.python, args.inputs, args.set, args.timeout)
    results = verify(program, options, report, partial(_show_progress, args))
    styles = ["bold", *(_STYLES[result.verdict] for result in results)]
    lines = list(map(paint, styles, columns([_HEADINGS, *map(_row, results)])))
    if below := [line for result in results for line in _notes(result)]:
        lines += ["", *below]
    return finish(args, report, "\n".join(lines), deployments=list(map(vars, results)))


def _row(result: Measurement) -> tuple[str, ...]:
    return (
        result.label,
        *map(_milliseconds, (result.load_ms, result.median_ms, result.p95_ms)),
        f"{result.peak_memory / 2**20:,.0f} MiB" if result.peak_memory else "-",
        "-" if result.error is None else f"{result.error:.1e}" if result.error else "0",
        _verdict(result),
    )


def _verdict(result: Measurement) -> str:
    limits = ["flat outputs"] if result.flat else []
    if result.compared and result.not_compared:
        every = len(result.compared) + len(result.not_compared)
        limits.append(f"{len(result.compared)} of {every} outputs")
    return f"{result.verdict} ({', '.join(limits)})" if limits else result.verdict


def run_tune(args: Namespace) -> int:
    search = TuneOptions(args.budget, args.precisions, args.write, args.strict, args.runtimes)
    report = Report()
    program = analyse(args.spec, report, targets=args.target, models=args.model, overrides=args.set)
    if program is None or not report.passes(args.strict):
        return finish(args, report, **_tune_json(Outcome()))
    options = Options(args.python, args.inputs, args.set, args.timeout)
    outcome = tune(program, options, search, report, partial(_tune_progress, args))
    parts = [*map(_choice_text, outcome.choices), *map(_tuning_text, outcome.tunings)]
    if outcome.written:
        parts.append(f"added to {args.spec}; run confc build")
    elif args.write:
        parts.append(f"{args.spec} is unchanged")
    return finish(args, report, "\n\n".join(parts), **_tune_json(outcome))


def _tune_json(outcome: Outcome) -> dict[str, Any]:
    def race(one: Tuning | RuntimeChoice) -> dict[str, Any]:
        winner = one.winner.changes if one.winner else {}
        return {"candidates": list(map(_as_json, one.ranked)), "winner": winner, "busy": one.busy}

    return {
        "deployments": [{**vars(one.present), **race(one)} for one in outcome.tunings],
        "targets": [
            {"target": one.target, **race(one), "python": one.python, "dropped": one.dropped}
            for one in outcome.choices
        ],
        "written": outcome.written,
    }


def _tune_progress(args: Namespace, stage: str, candidate: Candidate | None) -> None:
    if candidate:
        outcome = f"{_factor(candidate)} the time" if candidate.timed else "failed"
        stage += f" {_title(candidate)}: {outcome}"
    _show_progress(args, stage)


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


def _tuning_text(tuning: Tuning) -> str:
    present, label, ranked = tuning.present, tuning.present.label, tuning.ranked
    if present.verdict == "failed":
        return "\n".join([f"{label}: not tuned, since it fails as it is", *_notes(present)])
    if tuning.winner is None or present.median_ms is None:
        return "\n".join(_notes(present))
    lines = _ranking(label, ranked, tuning.winner, present.median_ms)
    lines += _notes(present)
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


def _choice_text(choice: RuntimeChoice) -> str:
    label, winner = f"{choice.target}, all models", choice.winner
    lines = _ranking(label, choice.ranked, winner, choice.present_ms)
    if not winner.changes:
        return "\n".join([*lines, f"{choice.target}: keep the present runtime"])
    notes = [f"{_gain(winner, choice.busy)}, in {choice.python}"]
    if choice.dropped:
        notes.append(f"it does without {listing(choice.dropped)}")
    table = table_text(choice.target, winner.changes)
    return "\n".join([*lines, "", _comments(*notes), paint("32", table)])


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
            _milliseconds(candidate.relative * present_ms),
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
    return lines


def _bar(share: float) -> str:
    block = "█" if "utf" in (sys.stdout.encoding or "utf-8").lower() else "#"
    return block * _BAR + ">" if share > 1 else block * round(_BAR * share)


def _notes(result: Measurement) -> list[str]:
    """What does not fit into a row."""
    lines = [f"{result.label}: warning: {warning}" for warning in result.warnings]
    if result.reason and result.verdict != "failed":  # a failure is among the diagnostics
        lines.append(f"{result.label}: {result.verdict}: {result.reason}")
    if result.reference:
        lines.append(f"{result.label}: compared with {result.reference}")
    if result.outliers:
        left_out = f"the error leaves out the worst {result.outliers:.1%} of each output"
        lines.append(f"{result.label}: it quantises as it runs, so {left_out}")
    if result.reference and result.not_compared:
        if result.compared:
            lines.append(f"{result.label}: compared: {listing(result.compared)}")
        reasons = result.not_compared.items()
        lines += (f"{result.label}: not compared: {name}: {why}" for name, why in reasons)
    if tail := [f"    {line[:200]}" for line in result.log.splitlines() if line.strip()][-8:]:
        lines += [f"{result.label}: the runtime's last words:", *tail]
    return [printable(line) for line in lines]


def _milliseconds(value: float | None) -> str:
    if value is None:
        return "-"
    return f"{value:,.0f} ms" if value >= 100 else f"{value:.3g} ms"


def _show_progress(args: Namespace, text: str) -> None:
    """With --json, only a person at a terminal gets it."""
    if not args.json or sys.stderr.isatty():
        print(printable(text), file=sys.stderr, flush=True)
