"""Runs each deployment's generated code, and compares its outputs with the reference."""

import re
import sys
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from statistics import median
from typing import NamedTuple

from confc.diagnostics import Diagnostic, Origin, Report, UsageError
from confc.ir import Program, Target
from confc.pipeline import runtime_named
from confc.resolve.files import ModelFiles
from confc.runtimes import runtimes
from confc.spec.layers import read_spec
from confc.trial.cases import cases_for
from confc.trial.machine import Interpreter, examine, runtime_name, this_platform
from confc.trial.process import Failure, workspace
from confc.trial.run import Job, Measurement, Reference, Trial
from confc.trial.stats import percentile
from confc.trial.unit import Unit, assignments, spec_path, standalone_unit, units, vary
from confc.words import brief, listing, show_version, suggest

_GIVE_INPUTS = "write inputs.NAME in the model, or pass --inputs {}=FILE.npz"
_GIVE_PYTHON = "name an interpreter that has the runtime: --python PATH, or --python TARGET=PATH"
_SEE_PROBE = "confc probe shows what works here, and verbose = true turns the runtime's log on"


class Options(NamedTuple):
    pythons: Sequence[str]  # each [TARGET=]PATH
    inputs: Sequence[str]  # each MODEL=FILE
    overrides: Sequence[str]
    timeout: float


def verify(
    program: Program, options: Options, report: Report, progress: Callable[[str], None]
) -> list[Measurement]:
    with workspace() as scratch:
        verifier = Verifier(program, options, scratch, report)
        return [_measure(verifier, job, progress) for job in verifier.jobs]


class Verifier:
    """The jobs of one verify or tune, with the interpreters and references that they share."""

    def __init__(self, program: Program, options: Options, scratch: Path, report: Report) -> None:
        self.options, self.scratch, self.report = options, scratch, report
        # The whole spec's names, so that one command line serves any --target and --model.
        spec = read_spec(program.spec, None, options.overrides, program.schema, Report())
        assert spec
        pythons: dict[str | None, list[str]] = {}  # by target; None for the rest
        for text in options.pythons:
            target, path = _split("--python", text, "target", spec.targets)
            pythons.setdefault(target, []).append(path)
            if target and len(set(pythons[target])) > 1:
                raise UsageError(f"--python names two interpreters for {target}", "keep one")
        self._inputs: dict[str, list[Path]] = {}
        for text in options.inputs:
            model, path = _split("--inputs", text, "model", spec.models)
            if model is None:
                raise UsageError(f"--inputs {text} names no model", "write --inputs MODEL=FILE.npz")
            self._inputs.setdefault(model, []).append(Path(path).expanduser())
        self._pythons = {None: [sys.executable], **pythons}
        paths = dict.fromkeys(path for some in self._pythons.values() for path in some)
        self._interpreters = {path: examine(path, scratch) for path in paths}
        self.references = References(self._interpreters.values(), scratch, options.timeout)
        # Every job first, so that a wrong --inputs shows before anything slow.
        self.jobs = [self._job(unit) for unit in units(program)]
        if all(job.skipped for job in self.jobs):
            report.error("nothing-ran", "every deployment was skipped", _GIVE_PYTHON, Origin())

    def _job(self, unit: Unit) -> Job:
        target, name = unit.target, unit.deployment.name
        interpreter = self._interpreter_for(target)
        cases = cases_for(unit.deployment, self._inputs.get(name, ()))
        # The default platform is no statement about the machine.
        stated = target.written("platform") or target.platform != "linux-x86_64"
        skip = partial(Job, unit, interpreter.path, cases)
        if stated and target.platform != this_platform():
            return skip(f"it is for {target.platform}, and this is {this_platform()}")
        if target.runtime not in interpreter.runtimes:
            see = f"see --python {target.name}=PATH"
            return skip(f"{interpreter.path} has no {target.runtime}; {see}")
        found = unit if "python" in target.emit else vary(unit, self.options.overrides, {})
        if isinstance(found, Diagnostic):
            return skip(f"trials run the generated Python, and {found.message}")
        if not cases and found.file.exists():
            how = f"write inputs.NAME, or pass --inputs {name}=FILE.npz"
            return skip(f"its inputs are unknown; {how}")
        return Job(found, interpreter.path, cases)

    def _interpreter_for(self, target: Target) -> Interpreter:
        """The first that has the target's version of the runtime, else the first that has any."""

        def distance(interpreter: Interpreter) -> int:
            if target.runtime not in interpreter.runtimes:
                return 2
            found = runtime_name(target.runtime, interpreter.runtimes[target.runtime])
            return found != f"{target.runtime}@{show_version(target.version)}"

        paths = self._pythons.get(target.name, self._pythons[None])
        return min((self._interpreters[path] for path in paths), key=distance)

    @contextmanager
    def trial(self, job: Job) -> Iterator[Trial]:
        """A Failure ends the block, and becomes the trial's verdict and an error."""
        trial, deployment = Trial(job, self.scratch, self.options.timeout), job.unit.deployment
        try:
            with trial:
                yield trial
        except Failure as failure:
            result = trial.result
            result.verdict, result.reason, result.log = "failed", failure.message, failure.log
            at = deployment.at("device", "engine", "backend")
            help = _SEE_PROBE
            if result.error is not None and result.error > (result.tolerance or 0):
                at = deployment.at("precision", "engine", "backend")
                help = 'try precision = "fp32" or another backend; '
                help += "if that error is harmless, set tolerance"
            elif result.load_ms is not None and job.cases[0].guessed:
                at = deployment.at()
                help = f"that shape is a guess; {_GIVE_INPUTS.format(deployment.name)}"
            elif failure.hung:
                help = "if it is only slow, raise --timeout"
            self.report.error("verify-failed", failure.message, help, at, deployment)

    def report_weak_proof(self, trial: Trial, reference: Reference) -> None:
        """Say where a pass proves less than it seems to."""
        job, deployment, at = trial.job, trial.deployment, trial.deployment.at()
        if trial.result.flat:
            message = "the outputs are too flat for these inputs to prove anything"
            help = f"pass real data: --inputs {deployment.name}=FILE.npz"
            self.report.warning("weak-proof", message, help, at, deployment)
        if job.cases[0].guessed:
            message = f"the spec gives no shape, so the run was on {job.cases[0].title}"
            help = _GIVE_INPUTS.format(deployment.name)
            self.report.note("weak-proof", message, help, at, deployment)
        plain = deployment.get("device") == "cpu" and deployment["precision"] in ("stored", "fp32")
        runtime = reference.runtime
        if plain and not reference.plain and runtime == job.unit.target.runtime:
            message = f"the reference is {runtime} itself, which has no plainer way to run"
            ways = {name: runtime_named(name).own_rows.reference for name in runtimes()}
            plainer = (name for name, rows in ways.items() if any(row.set for row in rows))
            help = f"for another, add a --python PATH that has {listing(plainer, 'or')}"
            self.report.note("weak-proof", message, help, at, deployment)


def _measure(verifier: Verifier, job: Job, progress: Callable[[str], None]) -> Measurement:
    if job.skipped:
        return Measurement.of(job)
    progress(f"verifying {job.unit.deployment.label}")
    with verifier.trial(job) as trial:
        trial.start()
        trial.time(0, 1)  # back from the last case's shape
        result, times = trial.result, trial.time(1, 5)
        result.median_ms, result.p95_ms = median(times) * 1e3, percentile(times, 95) * 1e3
        result.runs, result.peak_memory = len(times), trial.ask("memory", "measuring")
        trial.pause()
        reference = verifier.references.find(job)
        trial.compare(reference)
        verifier.report_weak_proof(trial, reference)
    return trial.result


def _split(flag: str, text: str, kind: str, known: Collection[str]) -> tuple[str | None, str]:
    """The two sides of [NAME=]VALUE."""
    match = re.fullmatch(r"([\w-]+)=(.*)", text, re.DOTALL)
    if not match:
        return None, text
    if match[1] not in known:
        message = f"{flag}: the spec has no {kind} {brief(match[1])}"
        raise UsageError(message, suggest(match[1], known))
    return match[1], match[2]


class References:
    """What a deployment is compared with: the outputs of the plainest fp32 run on the CPU."""

    def __init__(
        self, interpreters: Collection[Interpreter], scratch: Path, timeout: float
    ) -> None:
        self.interpreters, self.scratch, self.timeout = interpreters, scratch, timeout
        self._files = ModelFiles(scratch)
        self._done: dict[object, Path | Failure] = {}

    def find(self, job: Job) -> Reference:
        why = "no installed runtime runs its file, or another of its path, on the CPU"
        for plain, python, runtime, settings in self._options(job):
            title = f"{plain.file.name} on {', '.join([runtime, *assignments(settings)])}"
            key = (plain.behaviour, python, job.cases)
            if key not in self._done:
                self._done[key] = self._run(Job(plain, python, job.cases))
            outcome = self._done[key]
            if isinstance(outcome, Path):
                return Reference(outcome, title, plain.target.runtime, bool(settings))
            why = f"the reference, {title}, failed: {outcome.message}"
        return Reference(None, why)

    def _run(self, job: Job) -> Path | Failure:
        try:
            with Trial(job, self.scratch, self.timeout) as trial:
                trial.start()
                return trial.save_outputs()
        except Failure as failure:
            return failure

    def _options(self, job: Job) -> Iterator[tuple[Unit, str, str, Mapping[str, object]]]:
        interpreters = sorted(self.interpreters, key=lambda other: other.path != job.python)
        names = dict.fromkeys(name for interpreter in interpreters for name in interpreter.runtimes)
        rows = [(row, name) for name in names for row in runtime_named(name).own_rows.reference]
        for model in _files(job.unit):
            for row, name in sorted(rows, key=lambda pair: pair[0].rank):
                for interpreter in (found for found in interpreters if name in found.runtimes):
                    runtime = runtime_name(name, interpreter.runtimes[name])
                    # A quantised or half-precision file may run only as it is stored.
                    for precision in ("fp32", "stored"):
                        settings = {**row.set, "precision": precision}
                        plain = standalone_unit(self._files, runtime, model, settings)
                        if isinstance(plain, Unit) and plain.deployment.model.info:
                            yield plain, interpreter.path, runtime, row.set
                            break


def _files(unit: Unit) -> list[dict[str, str]]:
    folder, model = unit.program.spec.parent, unit.deployment.model
    own = {"path": spec_path(folder / model.path)}
    if model.params:
        own["params"] = spec_path(folder / model.params)
    entries = unit.deployment.settings["path"].value
    listed = [entries] if isinstance(entries, str) else entries
    others = [{"path": spec_path(folder / entry)} for entry in listed if entry != model.path]
    # An .nb file has its optimisations built in, so what it was made from is plainer.
    return [*others, own] if model.dialect == "nb" else [own, *others]
