"""Runs each deployment's generated code, and judges its outputs."""

import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median
from typing import Any, Literal, NamedTuple

from confc.diagnostics import Diagnostic, Report
from confc.ir import Deployment, Target
from confc.tables import load_table
from confc.trial.cases import Case, cases_for
from confc.trial.machine import Interpreter, examine, this_platform
from confc.trial.process import Failure
from confc.trial.reference import Reference, References
from confc.trial.stats import percentile
from confc.trial.unit import Loaded, Unit, runtime_name, vary
from confc.words import show_version

Verdict = Literal["passed", "failed", "ran, not compared", "skipped"]


class Options(NamedTuple):
    pythons: Mapping[str | None, Sequence[str]]  # by target; None for the rest
    inputs: Mapping[str, Sequence[Path]]  # by model
    overrides: Sequence[str]
    timeout: float


@dataclass
class Result:
    """A row of the table; its fields are those of --json."""

    target: str
    model: str
    verdict: Verdict = "skipped"
    reason: str = ""
    load_ms: float | None = None
    median_ms: float | None = None
    p95_ms: float | None = None
    runs: int = 0
    peak_memory: int | None = None
    error: float | None = None
    tolerance: float | None = None
    flat: bool = False
    inputs: list[str] = field(default_factory=list)
    reference: str | None = None
    info: dict[str, Any] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    log: str = ""


class Job(NamedTuple):
    """A unit that this machine can attempt."""

    unit: Unit
    interpreter: Interpreter
    cases: tuple[Case, ...]


class Bench:
    """What the trials of one command share."""

    def __init__(self, options: Options, scratch: Path) -> None:
        self.options, self.scratch = options, scratch
        self._pythons = {None: [sys.executable], **options.pythons}
        paths = dict.fromkeys(path for some in self._pythons.values() for path in some)
        self._interpreters = {path: examine(path, scratch) for path in paths}
        self._references = References(scratch, options.timeout)

    def job(self, unit: Unit) -> Job | str:
        """The job, or why the unit is skipped."""
        target, name = unit.target, unit.deployment.name
        interpreter = self._interpreter_for(target)
        cases = cases_for(unit.deployment, self.options.inputs.get(name, ()))
        # The default platform is no statement about the machine.
        stated = target.written("platform") or target.platform != "linux-x86_64"
        if stated and target.platform != this_platform():
            return f"it is for {target.platform}, and this is {this_platform()}"
        if target.runtime not in interpreter.runtimes:
            return f"{interpreter.path} has no {target.runtime}; see --python {target.name}=PATH"
        if "python" not in target.emit:
            found = vary(unit, self.options.overrides, {})
            if isinstance(found, Diagnostic):
                return f"trials run the generated Python, and {found.message}"
            unit = found
        if not cases and unit.file.exists():
            return f"its inputs are unknown; write inputs.NAME, or pass --inputs {name}=FILE.npz"
        return Job(unit, interpreter, cases)

    def _interpreter_for(self, target: Target) -> Interpreter:
        """The first that has the target's version of the runtime, else the first that has any."""

        def distance(interpreter: Interpreter) -> int:
            if target.runtime not in interpreter.runtimes:
                return 2
            found = runtime_name(target.runtime, interpreter.runtimes[target.runtime])
            return found != f"{target.runtime}@{show_version(target.version)}"

        paths = self._pythons.get(target.name, self._pythons[None])
        return min((self._interpreters[path] for path in paths), key=distance)

    def reference(self, job: Job) -> Reference:
        others = (each for each in self._interpreters.values() if each != job.interpreter)
        return self._references.find(job.unit, job.cases, [job.interpreter, *others])

    def start(self, job: Job) -> Loaded:
        return Loaded(job.unit, job.interpreter.path, self.scratch, self.options.timeout)


def tolerance(deployment: Deployment) -> float:
    if (own := deployment.get("tolerance")) is not None:
        return float(own)
    defaults, info = load_table("trial.toml")["tolerance"], deployment.model.info
    stored = "fp32"
    if info:
        stored = "int8" if info.quantized else str(info.facts.get("float_type", stored))
    # A file's own precision sets a floor, however it is run.
    return float(max(defaults.get(deployment.get("precision"), 0), defaults[stored]))


def verify(bench: Bench, unit: Unit, job: Job | str, report: Report) -> Result:
    result = Result(unit.target.name, unit.deployment.name)
    if isinstance(job, str):
        result.reason = job
        return result
    try:
        with bench.start(job) as loaded:
            begin(loaded, job, result)
            loaded.time(0, 1)  # back from the last case's shape
            times = loaded.time(1, 5)
            result.median_ms, result.p95_ms = median(times) * 1e3, percentile(times, 95) * 1e3
            result.runs, result.peak_memory = len(times), loaded.ask("memory", "measuring")
            loaded.worker.pause()
            reference = bench.reference(job)
            judge(loaded, job, reference, result)
    except Failure as failure:
        condemn(job, failure, result, report)
    else:
        qualify(job, reference, result, report)
    return result


def begin(loaded: Loaded, job: Job, result: Result) -> None:
    """Load, and run every case."""
    result.inputs = [case.title for case in job.cases]
    facts = loaded.load()
    result.load_ms, result.info = facts["seconds"] * 1e3, facts["info"]
    result.warnings = facts["warnings"]
    loaded.run(job.cases)


def judge(loaded: Loaded, job: Job, reference: Reference, result: Result) -> None:
    """Raises Failure for outputs that are wrong."""
    if reference.outputs is None:
        result.verdict, result.reason = "ran, not compared", reference.title
        return
    found = loaded.ask("compare", "comparing outputs", path=str(reference.outputs))
    limit = result.tolerance = tolerance(job.unit.deployment)
    result.reference, result.error = reference.title, found["error"]
    case = job.cases[found["case"]].title
    if found["flaw"]:
        raise Failure(f"{found['flaw']}, for {case}")
    if found["error"] > limit:
        raise Failure(f"outputs are off by {found['error']:.2g} (tolerance {limit:g}), for {case}")
    # Flat: a model that ignored its input and gave one constant would pass as well.
    result.verdict, result.flat = "passed", found["spread"] <= limit


def condemn(job: Job, failure: Failure, result: Result, report: Report) -> None:
    deployment = job.unit.deployment
    reason = failure.message
    result.verdict, result.reason, result.log = "failed", reason, failure.log
    if result.error is not None:
        at = deployment.at("precision", "engine", "backend")
        help = 'try precision = "fp32" or another backend; if that error is harmless, set tolerance'
    elif result.load_ms is not None and job.cases[0].guessed:
        at, help = deployment.at(), f"that shape is a guess; {_give_inputs(deployment)}"
    else:
        at = deployment.at("device", "engine", "backend")
        help = "confc probe shows what works here, and verbose = true turns the runtime's log on"
        help = "if it is only slow, raise --timeout" if reason.startswith("hung") else help
    report.error("verify-failed", reason, help, at, deployment)


def qualify(job: Job, reference: Reference, result: Result, report: Report) -> None:
    """Say where a pass proves less than it seems to."""
    deployment = job.unit.deployment
    at = deployment.at()
    if result.flat:
        message = "the outputs are too flat for these inputs to prove anything"
        help = f"pass real data: --inputs {deployment.name}=FILE.npz"
        report.warning("weak-proof", message, help, at, deployment)
    if job.cases[0].guessed:
        message = f"the spec gives no shape, so the run was on {job.cases[0].title}"
        report.note("weak-proof", message, _give_inputs(deployment), at, deployment)
    plainest = deployment.get("device") == "cpu" and deployment["precision"] in ("stored", "fp32")
    if plainest and not reference.plain and reference.runtime == job.unit.target.runtime:
        message = f"the reference is {reference.runtime} itself, which has no plainer way to run"
        help = "for another, add a --python PATH that has paddle or onnxruntime"
        report.note("weak-proof", message, help, at, deployment)


def _give_inputs(deployment: Deployment) -> str:
    return f"write inputs.NAME in the model, or pass --inputs {deployment.name}=FILE.npz"
