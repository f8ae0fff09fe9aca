"""Runs each deployment's generated code, and compares its outputs with the reference."""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from statistics import median
from typing import NamedTuple

from confc.diagnostics import Diagnostic, Origin, Report, UsageError, in_file
from confc.ir import Program, Target
from confc.pipeline import runtime_named
from confc.rules.vocabulary import answers
from confc.spec.layers import read_spec
from confc.trial.cases import files_for, from_file
from confc.trial.guesses import guesses
from confc.trial.machine import Host, Interpreter, default_pythons, examine, runtime_name
from confc.trial.measures import lower_precision
from confc.trial.process import Failure, workspace
from confc.trial.proof import GIVE_INPUTS, Proof
from confc.trial.references import References
from confc.trial.run import Job, Measurement, Trial
from confc.trial.stats import percentile
from confc.trial.table import in_numpy
from confc.trial.timing import Track
from confc.trial.unit import Unit, assignments, units, vary
from confc.words import brief, listing, show_version, suggest

GIVE_PYTHON = "name an interpreter that has the runtime: --python PATH, or --python TARGET=PATH"
_SEE_PROBE = "confc probe shows what works here, and verbose = true turns the runtime's log on"


class Options(NamedTuple):
    pythons: Sequence[str]  # each [TARGET=]PATH
    inputs: Sequence[str]  # each [MODEL=]PATH
    overrides: Sequence[str]
    timeout: float
    strict: bool = False  # whatever was not proved is a warning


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
        recorded = False
        for text in options.inputs:
            model, path = _split("--inputs", text, "model", spec.models)
            recorded |= model is None
            for name, files in files_for(model, Path(path).expanduser(), spec.models).items():
                self._inputs.setdefault(name, []).extend(files)
        self._pythons = {None: default_pythons(), **pythons}
        self._named = pythons
        paths = dict.fromkeys(path for some in self._pythons.values() for path in some)
        self._interpreters = {path: examine(path, scratch) for path in paths}
        self.references = References(self._interpreters.values(), scratch, options.timeout)
        # Every job first, so that a wrong --inputs shows before anything slow.
        self.jobs = [self._job(unit) for unit in units(program)]
        for job in self.jobs:
            self.proof(job).inputs()
            if recorded and job.guesses and not job.skipped:
                deployment = job.unit.deployment
                message = f"nothing was recorded for {deployment.name}, so its inputs are made up"
                help = "record a request that reaches this model"
                report.note("weak-proof", message, help, deployment.at(), deployment)
        if all(job.skipped for job in self.jobs):
            report.error("nothing-ran", "every deployment was skipped", GIVE_PYTHON, Origin())

    def _job(self, unit: Unit) -> Job:
        target, name = unit.target, unit.deployment.name
        interpreter = self._interpreter_for(target)
        cases = tuple(from_file(unit, file) for file in self._inputs.get(name, ()))
        made_up = () if cases else tuple(guesses(unit))
        cases = made_up[0] if made_up else cases
        skip = partial(Job, unit, interpreter.path, cases)
        if not is_for(target, interpreter.host):
            here = f"{interpreter.path} runs on {interpreter.host.platform}"
            return skip(f"it is for {listing(target.platforms, 'or')}, and {here}")
        if target.runtime not in interpreter.runtimes:
            see = f"see --python {target.name}=PATH"
            return skip(f"{interpreter.path} has no {target.runtime}; {see}")
        found = unit if "python" in target.emit else vary(unit, self.options.overrides, {})
        if isinstance(found, Diagnostic):
            return skip(f"trials run the generated Python, and {found.message}")
        if not cases and found.file.exists():
            how = f"write inputs.NAME, or pass --inputs {name}=FILE.npz"
            if odd := [t for t in unit.deployment.model.declared.values() if not in_numpy(t.dtype)]:
                return skip(f"numpy has no {odd[0].dtype} for the input {brief(odd[0].name)}")
            return skip(f"its inputs are unknown; {how}")
        return Job(found, interpreter.path, cases, guesses=made_up)

    def _interpreter_for(self, target: Target) -> Interpreter:
        """Of those on its platform, the first with its version of the runtime, else with any."""

        def distance(interpreter: Interpreter) -> int:
            if not is_for(target, interpreter.host):
                return 3
            if target.runtime not in interpreter.runtimes:
                return 2
            found = runtime_name(target.runtime, interpreter.runtimes[target.runtime])
            return found != f"{target.runtime}@{show_version(target.version)}"

        paths = self._pythons.get(target.name, self._pythons[None])
        return min((self._interpreters[path] for path in paths), key=distance)

    def other_runtimes(self, job: Job) -> dict[str, str]:
        """Each as a spec writes it, with its interpreter: one that was named, else the job's."""
        target = job.unit.target
        named = self._named.get(target.name) or self._named.get(None)
        own = self._interpreter_for(target)
        found: dict[str, str] = {}
        for interpreter in (own, *(self._interpreters[path] for path in named or ())):
            # A time on one machine says nothing of another.
            if interpreter.host.platform == own.host.platform:
                for name, version in interpreter.runtimes.items():
                    found.setdefault(runtime_name(name, version), interpreter.path)
        del found[runtime_name(target.runtime, own.runtimes[target.runtime])]
        return found

    def host(self, job: Job) -> Host:
        return next(one.host for one in self._interpreters.values() if one.path == job.python)

    def hosts(self) -> dict[str, Host]:
        """By target."""
        return {job.unit.target.name: self.host(job) for job in self.jobs}

    def track(self, job: Job) -> Track:
        return Track(self.scratch, self.options.timeout, self.host(job))

    @contextmanager
    def trial(self, job: Job) -> Iterator[Trial]:
        """A Failure ends the block, and becomes the trial's verdict and an error."""
        trial, deployment = Trial(job, self.scratch, self.options.timeout), job.unit.deployment
        try:
            with trial:
                yield trial
        except Failure as failure:
            result, file = trial.result, failure.file
            if file and (failure.unfit or (failure.refused and self.references.refuses(job, file))):
                result.reason = f"{file} is not fit to run"
                self._report_bad_file(job, file, failure)
                return
            result.verdict, result.reason, result.log = "failed", failure.message, failure.log
            help, keys = self._help(job, result, failure)
            message = failure.message
            self.report.error("verify-failed", message, help, deployment.at(*keys), deployment)

    def _report_bad_file(self, job: Job, file: str, failure: Failure) -> None:
        deployment = job.unit.deployment
        message = f"{file} does not fit {deployment.name}: {failure.message}"
        help = "confc inspect shows what a model takes, and load(record=FOLDER) saves real inputs"
        if not failure.unfit:
            message = f"the reference fails on {file} too: {failure.message}"
            help = "check the file's shapes and values; if requests are like that, mend the model"
        self.report.error("bad-inputs", message, help, in_file(file), deployment)

    def _help(self, job: Job, result: Measurement, failure: Failure) -> tuple[str, Sequence[str]]:
        """The likeliest fix, and the keys to point at."""
        deployment, loaded = job.unit.deployment, result.load_ms is not None
        made_up = loaded and job.cases[0].file is None
        real = f"--inputs {deployment.name}=FILE.npz"
        precision = "precision", "engine", "backend"
        exact = "an unquantised file" if deployment.shared.quantized else 'precision = "fp32"'
        other = f"{exact} or another backend" if lower_precision(deployment) else "another backend"
        less_error = f"try {other}; if that error is harmless, set tolerance"
        if not job.unit.file.exists():
            return "a trial needs the model's files; fetch them, or run it where they are", ()
        if result.reference and failure.wrong and (cure := self._cure(job)):
            return cure, precision
        if failure.refused and made_up and self.references.refuses(job):
            help = f"the reference fails on these made-up inputs too; pass real ones with {real}"
            return f"{help}, or give the model shapes that it takes", ()
        if failure.wrong and made_up and lower_precision(deployment):
            help = "made-up inputs can fail a lower precision that real ones pass"
            return f"{help}: try {real}; if those fail too, {less_error}", precision
        if failure.wrong and result.measure != "values":
            return f"the pipeline could read other text; try {other}", precision
        if failure.wrong and result.error is not None:
            return less_error, precision
        if loaded and job.cases[0].guessed:
            return f"that shape is a guess; {GIVE_INPUTS.format(deployment.name)}", ()
        if failure.refused and made_up and len(job.cases) > 1 and not failure.wrong:
            return f"if no request has that shape, narrow the spec's range; {_SEE_PROBE}", ()
        help = "if it is only slow, raise --timeout" if failure.hung else _SEE_PROBE
        return help, ("device", "engine", "backend")

    def _cure(self, job: Job) -> str | None:
        """The help for a known cause of wrong outputs, if its settings do put them right."""
        values = answers(job.unit.deployment)
        for row in runtime_named(job.unit.target.runtime).own_rows.cure:
            unit = row.when.holds(values) and vary(job.unit, self.options.overrides, row.set)
            if isinstance(unit, Unit):
                cured = Trial(job._replace(unit=unit), self.scratch, self.options.timeout)
                with suppress(Failure), cured:
                    cured.start()
                    cured.compare(self.references.find(job))
                    changes = {k: v for k, v in row.set.items() if v != values.get(k)}
                    return f"{row.cause}; it passes with {listing(assignments(changes))}"
        return None

    def proof(self, job: Job) -> Proof:
        return Proof(job, self.report, self.options.strict)


def is_for(target: Target, host: Host) -> bool:
    if target.members and not target.written("platform"):
        return any(is_for(member, host) for member in target.members)
    # The default platform is no statement about the machine.
    stated = target.written("platform") or target.platform != "linux-x86_64"
    return not stated or host.platform in target.platforms


def _measure(verifier: Verifier, job: Job, progress: Callable[[str], None]) -> Measurement:
    if job.skipped:
        verifier.proof(job).skipped()
        return Measurement.of(job)
    progress(f"verifying {job.unit.deployment.label}")
    job = verifier.references.settle(job)
    with verifier.trial(job) as trial:
        trial.start()
        trial.time(0, 1)  # back from the last case's shape
        result, times = trial.result, trial.time(1, 5)
        result.median_ms, result.p95_ms = median(times) * 1e3, percentile(times, 95) * 1e3
        result.runs, result.peak_memory = len(times), trial.ask("memory", "measuring")
        trial.pause()
        reference = verifier.references.find(job)
        trial.compare(reference)
        verifier.proof(job).ran(result, reference)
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
