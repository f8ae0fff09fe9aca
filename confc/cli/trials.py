"""`confc probe` and `verify`."""

import os
import sys
from argparse import Namespace
from collections.abc import Mapping
from dataclasses import asdict
from functools import partial
from pathlib import Path

from confc.cli.reporters import columns, finish, paint, printable
from confc.diagnostics import Report
from confc.pipeline import analyse
from confc.trial.first_of import choose
from confc.trial.fitting import fit, table_text
from confc.trial.machine import Host
from confc.trial.probe import Finding, probe
from confc.trial.run import Measurement
from confc.trial.toml_text import appendix
from confc.trial.unit import assignments
from confc.trial.verify import Options, verify
from confc.words import listing

_HEADINGS = ("deployment", "load", "median", "p95", "memory", "error", "verdict")
_STYLES = {"passed": "32", "failed": "error", "skipped": "2", "ran, not compared": "33"}
_MEASURES = {
    "text": "the decoded text of each line",
    "class": "the class of each line",
    "regions": "the text regions. A box that moves by a pixel can still change a doubtful letter",
}


def run_probe(args: Namespace) -> int:
    report = Report()
    spec = args.spec or next(filter(_is_stdout, Path().glob("*.toml")), Path("confc.toml"))
    if args.spec:
        spec.open("rb").close()  # a wrong name shows before anything slow
    found = probe(args.python, args.timeout, report, partial(show_progress, args))
    runtimes = [asdict(finding) for _, findings in found for finding in findings]
    targets = {name: table for one in runtimes for name, table in one.pop("targets").items()}
    fitted, misfits = fit(spec, targets) if spec.is_file() and not args.json else (targets, {})
    tables = {name: table_text(name, table) for name, table in fitted.items()}
    for name, why in misfits.items():
        tables[name] = comments(f"not for {spec}: {why}", *tables[name].splitlines())
    parts, last = [], None
    for python, findings in found:
        if python.host != last:
            parts.append(_host_text(last := python.host))
        parts += [_finding_text(finding, tables) for finding in findings]
        if not findings:
            parts.append(comments(f"{python.path} has none of the runtimes"))
    here = {key: value for key, value in found[0][0].host._asdict().items() if key != "mask"}
    text = "\n\n".join(parts)
    if not args.json and _is_stdout(spec):
        sys.stdout.buffer.write(appendix(spec.read_bytes(), text))
        text = ""
    return finish(args, report, text, **here, runtimes=runtimes, targets=targets)


def _is_stdout(spec: Path) -> bool:
    """As after `confc probe >> confc.toml`."""
    try:
        return spec.is_file() and os.path.samestat(spec.stat(), os.fstat(sys.stdout.fileno()))
    except OSError:
        return False


def _host_text(host: Host) -> str:
    features = [f"CPU features: {' '.join(host.features)}"] if host.features else []
    return comments(str(host), *features)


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
    return "\n".join(filter(None, [comments(*notes), own]))


def comments(*lines: str) -> str:
    return "\n".join(f"# {printable(line)}" for line in lines)


def run_verify(args: Namespace) -> int:
    report = Report()
    program = analyse(args.spec, report, targets=args.target, models=args.model, overrides=args.set)
    if program is None or not report.passes(args.strict):
        return finish(args, report, deployments=[])
    options = Options(args.python, args.inputs, args.set, args.timeout, args.strict)
    chosen, progress = choose(program, options, args.model, report), partial(show_progress, args)
    ran = verify(chosen.program, chosen.options, report, progress) if chosen.program else []
    if not (results := chosen.rows(ran)):
        return finish(args, report, deployments=[])
    styles = ["bold", *(_STYLES[result.verdict] for result in results)]
    lines = list(map(paint, styles, columns([_HEADINGS, *map(_row, results)])))
    if below := [line for result in results for line in notes_of(result)]:
        lines += ["", *below]
    return finish(args, report, "\n".join(lines), deployments=list(map(vars, results)))


def _row(result: Measurement) -> tuple[str, ...]:
    return (
        result.label,
        *map(milliseconds, (result.load_ms, result.median_ms, result.p95_ms)),
        f"{result.peak_memory / 2**20:,.0f} MiB" if result.peak_memory else "-",
        "-" if result.error is None else f"{result.error:.1e}" if result.error else "0",
        _verdict(result),
    )


def _verdict(result: Measurement) -> str:
    limits = ["flat outputs"] if result.flat else []
    if result.measure != "values":
        limits.append(f"by {result.measure}")
    if result.compared and result.not_compared:
        every = len(result.compared) + len(result.not_compared)
        limits.append(f"{len(result.compared)} of {every} outputs")
    return f"{result.verdict} ({', '.join(limits)})" if limits else result.verdict


def notes_of(result: Measurement) -> list[str]:
    """What does not fit into a row."""
    lines = [f"{result.label}: warning: {warning}" for warning in result.warnings]
    if result.reason and result.verdict != "failed":  # a failure is among the diagnostics
        lines.append(f"{result.label}: {result.verdict}: {result.reason}")
    if result.reference:
        lines.append(f"{result.label}: compared with {result.reference}")
    if result.measure != "values":
        lines.append(f"{result.label}: {judged_by(result.measure)}")
    elif result.outliers:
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


def judged_by(measure: str) -> str:
    return f"below fp32, judged by what the pipeline reads: {_MEASURES[measure]}"


def milliseconds(value: float | None) -> str:
    if value is None:
        return "-"
    return f"{value:,.0f} ms" if value >= 100 else f"{value:.3g} ms"


def show_progress(args: Namespace, text: str) -> None:
    """With --json, only a person at a terminal gets it."""
    if not args.json or sys.stderr.isatty():
        print(printable(text), file=sys.stderr, flush=True)
