"""Finds what works here, by running a tiny model wherever a runtime claims that it can."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from confc.diagnostics import Diagnostic
from confc.resolve.files import ModelFiles
from confc.spec.schema import key_of
from confc.tables import load_table
from confc.trial.cases import Case
from confc.trial.machine import Interpreter, this_platform
from confc.trial.process import Failure, Worker
from confc.trial.unit import Loaded, invent, literal, runtime_name

_MODELS = Path(__file__).parent / "models"
_TOLERANCE = 0.02  # loose, since some backends lower precision of their own accord


@dataclass
class Attempt:
    settings: dict[str, object]
    problem: str | None


@dataclass
class Finding:
    """One installed runtime; the fields are those of --json."""

    runtime: str  # as a spec writes it
    version: str
    python: str
    python_version: str
    problem: str | None = None  # why it can't even be imported
    cinn: bool | None = None
    available: list[str] | None = None
    untried: list[str] = field(default_factory=list)  # backends that need a vendor's model file
    attempts: list[Attempt] = field(default_factory=list)


def probe(
    interpreter: Interpreter, scratch: Path, timeout: float, progress: Callable[[str], None]
) -> Iterator[Finding]:
    for name, version in interpreter.runtimes.items():
        progress(f"probing {name} in {interpreter.path}")
        claims: dict[str, Any] = {"settings": []}
        try:
            with Worker(interpreter.path, scratch) as worker:
                doing = f"importing {name}"
                claims = worker.ask("survey", doing, timeout, question="claims", runtime=name)
        except Failure as failure:
            claims["problem"] = failure.message
        version = version or claims.get("version", "")
        runtime = runtime_name(name, version)
        facts = {key: claims[key] for key in claims.keys() - {"settings", "version"}}
        finding = Finding(runtime, version, interpreter.path, interpreter.version, **facts)
        for settings in claims["settings"]:
            problem = _attempt(runtime, settings, interpreter, scratch, timeout)
            finding.attempts.append(Attempt(settings, problem))
        yield finding


def _attempt(
    runtime: str,
    settings: Mapping[str, object],
    interpreter: Interpreter,
    scratch: Path,
    timeout: float,
) -> str | None:
    """What goes wrong, if anything."""
    sample = load_table("trial.toml")["probe"]
    paths = [literal(_MODELS / name) for name in sample["path"]]
    model = {"path": paths, "inputs.x.shape": sample["shape"]}
    unit = invent(ModelFiles(scratch), runtime, model, {**settings, **platform_setting()})
    if isinstance(unit, Diagnostic):
        return unit.message
    with Loaded(unit, interpreter.path, scratch, timeout) as loaded:
        try:
            loaded.load()
            loaded.run([Case("a tiny model", None, (("x", "float32", tuple(sample["shape"])),))])
            output = loaded.ask("values", "reading its outputs")[0]
        except Failure as failure:
            return failure.message
    expected = sample["output"]
    errors = (abs(found - right) for found, right in zip(output, expected, strict=False))
    if len(output) != len(expected) or max(errors) > _TOLERANCE:
        return "it runs, but gives wrong outputs"
    return None


def platform_setting() -> dict[str, object]:
    """Nothing on a platform that specs have no word for."""
    here = this_platform()
    return {"platform": here} if here in key_of("platform").schema["enum"] else {}
