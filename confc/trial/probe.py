"""Finds what works here, by running a tiny model wherever a runtime claims that it can."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from confc.diagnostics import Diagnostic, Origin, Report
from confc.resolve.files import ModelFiles
from confc.runtimes import FOLDER, runtimes
from confc.trial.cases import Case, Feed
from confc.trial.machine import (
    Interpreter,
    default_pythons,
    examine,
    platform_setting,
    runtime_name,
)
from confc.trial.process import Failure, Worker, workspace
from confc.trial.run import Job, Trial
from confc.trial.table import TABLE
from confc.trial.unit import spec_path, standalone_unit

_MODELS = Path(__file__).parent / "models"
_TOLERANCE = 0.02  # loose, since some backends lower precision of their own accord


@dataclass
class Attempt:
    settings: dict[str, object]
    problem: str | None


@dataclass
class Finding:
    """One installed runtime; its fields, less `targets`, are those of --json."""

    runtime: str  # as a spec writes it
    version: str
    python: str
    python_version: str
    platform: str
    cpu: str
    features: Sequence[str]
    usable_cpus: int
    problem: str | None = None  # why it can't even be imported
    cinn: bool | None = None
    available: list[str] | None = None
    untried: list[str] = field(default_factory=list)  # backends that need a vendor's model file
    attempts: list[Attempt] = field(default_factory=list)
    targets: dict[str, dict[str, object]] = field(default_factory=dict)  # of those that work


def probe(
    pythons: Sequence[str], timeout: float, report: Report, progress: Callable[[str], None]
) -> list[tuple[Interpreter, list[Finding]]]:
    """Each interpreter with its runtimes. Each of `pythons` is [TARGET=]PATH."""
    named = [re.fullmatch(r"(?:([A-Za-z][\w-]*)=)?(.*)", text, re.S) for text in pythons]
    wanted = [(match[1], match[2]) for match in named if match]
    wanted = wanted or [(None, path) for path in default_pythons()]
    found = []
    taken: set[str] = set()
    with workspace() as scratch:
        for stem, interpreter in [(stem, examine(path, scratch)) for stem, path in wanted]:
            findings = []
            for name in interpreter.runtimes:
                progress(f"probing {name} in {interpreter.path}")
                findings.append(_probe_runtime(name, interpreter, scratch, timeout))
                _add_targets(findings[-1], stem or name, taken)
            found.append((interpreter, findings))
    if not taken:
        help = "name an interpreter that has one with --python PATH"
        report.warning("nothing-ran", "no runtime works here", help, Origin())
    return found


def _probe_runtime(name: str, interpreter: Interpreter, scratch: Path, timeout: float) -> Finding:
    try:
        with Worker(interpreter.path, scratch, timeout) as worker:
            script, module = str(FOLDER / name / "probe.py"), runtimes()[name].module
            claims = worker.ask("claims", f"importing {name}", module=module, script=script)
    except Failure as failure:
        claims = {"settings": [], "problem": failure.message}
    version = interpreter.runtimes[name] or claims.get("version", "")
    runtime = runtime_name(name, version)
    facts = {key: claims[key] for key in claims.keys() - {"settings", "version"}}
    facts["attempts"] = [
        Attempt(settings, _attempt(runtime, settings, interpreter, scratch, timeout))
        for settings in claims["settings"]
    ]
    host = interpreter.host
    machine = host.platform, host.cpu, host.features, host.usable_cpus
    return Finding(runtime, version, interpreter.path, interpreter.version, *machine, **facts)


def _add_targets(finding: Finding, stem: str, taken: set[str]) -> None:
    common: dict[str, object] = {"runtime": finding.runtime, **platform_setting(finding.platform)}
    if finding.available:
        common["available"] = finding.available
    for attempt in finding.attempts:
        if attempt.problem is None:
            settings = {"device": "cpu", **attempt.settings}
            words = "-".join([stem, *map(str, settings.values())])
            base = re.sub(r"[^a-z0-9]+", "-", words.lower())
            names = (base, *(f"{base}-{number}" for number in range(2, len(taken) + 2)))
            name = next(name for name in names if name not in taken)
            taken.add(name)
            finding.targets[name] = {**common, **settings}


def _attempt(
    runtime: str, settings: Mapping[str, object], python: Interpreter, scratch: Path, timeout: float
) -> str | None:
    """What goes wrong, if anything."""
    sample = TABLE.probe
    paths = [spec_path(_MODELS / name) for name in sample.path]
    model = {"path": paths, "inputs.x": {"shape": sample.shape}}
    settings = {**settings, **platform_setting(python.host.platform)}
    unit = standalone_unit(ModelFiles(scratch), runtime, model, settings)
    if isinstance(unit, Diagnostic):
        return unit.message
    case = Case("a tiny model", None, (Feed("x", "float32", sample.shape),))
    try:
        with Trial(Job(unit, python.path, (case,)), scratch, timeout) as trial:
            trial.start()
            output = trial.ask("values", "reading its outputs")[0]
    except Failure as failure:
        return failure.message
    expected = sample.output
    errors = (abs(found - right) for found, right in zip(output, expected, strict=False))
    if len(output) != len(expected) or max(errors) > _TOLERANCE:
        return "it runs, but gives wrong outputs"
    return None
