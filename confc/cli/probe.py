"""`confc probe`."""

import argparse
import re
import sys
from collections.abc import Container, Mapping, Sequence
from dataclasses import asdict
from functools import partial
from typing import TYPE_CHECKING, Any

from confc.cli.arguments import add_json
from confc.cli.trials import add_timeout, tell

if TYPE_CHECKING:
    from confc.trial.probe import Finding


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--python",
        action="append",
        default=[],
        metavar="[TARGET=]PATH",
        help="an interpreter to look into, and a name for its targets (repeatable; "
        "default: confc's own)",
    )
    add_timeout(parser)
    add_json(parser)


def run(args: argparse.Namespace) -> int:
    from confc.cli.reporters import finish
    from confc.diagnostics import Origin, Report
    from confc.trial import machine
    from confc.trial.probe import probe
    from confc.trial.process import workspace

    cpu, features = machine.cpu()
    here = {
        "platform": machine.this_platform(),
        "cpu": cpu,
        "features": features,
        "usable_cpus": machine.usable_cpus(),
    }
    findings: list[Finding] = []
    targets: dict[str, dict[str, object]] = {}
    parts = [_heading(here)]
    with workspace() as scratch:
        named = [re.fullmatch(r"(?:([A-Za-z][\w-]*)=)?(.*)", text, re.S) for text in args.python]
        wanted = [(match[1], match[2]) for match in named if match] or [(None, sys.executable)]
        for stem, interpreter in [(stem, machine.examine(path, scratch)) for stem, path in wanted]:
            if not interpreter.runtimes:
                parts.append(_comments([f"{interpreter.path} has none of the runtimes"]))
            for finding in probe(interpreter, scratch, args.timeout, partial(tell, args)):
                findings.append(finding)
                own = _targets(finding, stem, targets)
                parts.append(_as_text(finding, own))
                targets.update(own)
    report = Report()
    if not targets:
        help = "name an interpreter that has one with --python PATH"
        report.warning("nothing-ran", "no runtime works here", help, Origin())
    runtimes = [asdict(finding) for finding in findings]
    return finish(args, report, "\n\n".join(parts), **here, runtimes=runtimes, targets=targets)


def _targets(
    finding: "Finding", stem: str | None, taken: Container[str]
) -> dict[str, dict[str, object]]:
    from confc.trial.probe import platform_setting

    common = {"runtime": finding.runtime, **platform_setting()}
    if finding.available:
        common["available"] = finding.available
    targets: dict[str, dict[str, object]] = {}
    for attempt in finding.attempts:
        if attempt.problem is None:
            settings = {"device": "cpu", **attempt.settings}
            words = [stem or finding.runtime.partition("@")[0], *map(str, settings.values())]
            name = base = re.sub(r"[^a-z0-9]+", "-", "-".join(words).lower())
            number = 1
            while name in taken or name in targets:
                number += 1
                name = f"{base}-{number}"
            targets[name] = {**common, **settings}
    return targets


def _heading(here: Mapping[str, Any]) -> str:
    from confc.words import count

    lines = [f"{here['platform']}, {here['cpu']}, {count(here['usable_cpus'], 'usable CPU')}"]
    if here["features"]:
        lines.append(f"CPU features: {' '.join(here['features'])}")
    return _comments(lines)


def _as_text(finding: "Finding", targets: Mapping[str, Mapping[str, object]]) -> str:
    from confc.words import listing, show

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
            what = ", ".join(f"{key} = {show(value)}" for key, value in attempt.settings.items())
            notes.append(f"does not work: {what or 'the CPU'}: {attempt.problem}")
    tables = [
        "\n".join([f"[targets.{target}]", *(f"{k} = {show(v)}" for k, v in settings.items())])
        for target, settings in targets.items()
    ]
    return "\n".join(filter(None, [_comments(notes), "\n\n".join(tables)]))


def _comments(lines: Sequence[str]) -> str:
    from confc.cli.reporters import printable

    return "\n".join(f"# {printable(line)}" for line in lines)
