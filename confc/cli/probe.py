"""`confc probe`."""

from argparse import Namespace
from dataclasses import asdict
from functools import partial

from confc.cli.reporters import finish, printable
from confc.cli.trials import show_progress
from confc.diagnostics import Report
from confc.trial import machine
from confc.trial.probe import Finding, probe
from confc.trial.unit import assignments
from confc.words import count, listing


def run(args: Namespace) -> int:
    report = Report()
    platform, (cpu, features), cpus = machine.this_platform(), machine.cpu(), machine.usable_cpus()
    heading = [f"{platform}, {cpu}, {count(cpus, 'usable CPU')}"]
    if features:
        heading.append(f"CPU features: {' '.join(features)}")
    parts, runtimes, targets = [_comments(*heading)], [], {}
    for python, findings in probe(args.python, args.timeout, report, partial(show_progress, args)):
        parts += list(map(_as_text, findings)) or [_comments(f"{python} has none of the runtimes")]
        for finding in findings:
            runtimes.append(asdict(finding))
            targets.update(runtimes[-1].pop("targets"))
    here = {"platform": platform, "cpu": cpu, "features": features, "usable_cpus": cpus}
    return finish(args, report, "\n\n".join(parts), **here, runtimes=runtimes, targets=targets)


def _as_text(finding: Finding) -> str:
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
    tables = "\n\n".join(
        "\n".join([f"[targets.{target}]", *assignments(settings)])
        for target, settings in finding.targets.items()
    )
    return "\n".join(filter(None, [_comments(*notes), tables]))


def _comments(*lines: str) -> str:
    return "\n".join(f"# {printable(line)}" for line in lines)
