"""A unit's generated Python at work in a worker, and what is measured there."""

import tempfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, NamedTuple

from confc.diagnostics import Report
from confc.ir import replace
from confc.outputs import render
from confc.trial.cases import Case, Cases
from confc.trial.guesses import may_be_random
from confc.trial.measures import readings, tolerance
from confc.trial.process import Failure, Worker
from confc.trial.table import TABLE
from confc.trial.unit import Unit

_RANDOM = {
    True: "it is random, so only its shape was checked",
    False: "it is random, and so is its length",
}


class Job(NamedTuple):
    """What to run, in which interpreter, and on which inputs."""

    unit: Unit
    python: str
    cases: Cases
    skipped: str = ""  # why this machine can't attempt it
    guesses: tuple[Cases, ...] = ()  # all the made-up inputs, for a model that refuses the first

    @property
    def weighed(self) -> int:
        """How many cases tune times: all real ones, or of made-up ones the usual shape."""
        return len(self.cases) if self.cases[0].file else 1


class Reference(NamedTuple):
    outputs: Path | None  # an .npz file
    title: str  # how they were made, or why there are none
    runtime: str = ""
    plain: bool = True  # False on a runtime that has no plainer way to run
    doubt: str = ""  # a fault that it may share with the deployment
    constant: bool = False  # they stay the same whatever the inputs are
    dropped: str = ""  # the first plainer run that failed, and how
    refused: bool = False  # that one had loaded, and failed on the inputs
    refuses_flat: bool = False  # a pass that a constant answer would share is then a failure


@dataclass
class Measurement:
    """A row of verify's table; its fields are those of --json."""

    target: str
    model: str
    verdict: Literal["passed", "failed", "ran, not compared", "skipped"] = "skipped"
    reason: str = ""
    load_ms: float | None = None
    median_ms: float | None = None
    p95_ms: float | None = None
    runs: int = 0
    peak_memory: int | None = None
    measure: str = "values"  # or what a pipeline reads: "text", "class" or "regions"
    error: float | None = None
    tolerance: float | None = None
    outliers: float = 0  # the share of each output that the error leaves out
    flat: bool = False
    inputs: list[str] = field(default_factory=list)
    reference: str | None = None
    compared: list[str] = field(default_factory=list)  # the outputs whose values were
    not_compared: dict[str, str] = field(default_factory=dict)  # the others, each with why
    info: dict[str, Any] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    log: str = ""

    @classmethod
    def of(cls, job: Job) -> "Measurement":
        return cls(job.unit.target.name, job.unit.deployment.name, reason=job.skipped)

    @property
    def label(self) -> str:
        return f"{self.target}/{self.model}"


class Trial(Worker):
    """A worker that does one job, and fills in `result`. Any step may raise as `ask` does."""

    def __init__(self, job: Job, scratch: Path, timeout: float) -> None:
        self.job, self.deployment, self.result = job, job.unit.deployment, Measurement.of(job)
        # Profiles and caches land here, where an interrupt can't leave half of one behind.
        self.folder = Path(tempfile.mkdtemp(dir=scratch))
        self.module = self.folder / "generated.py"
        alone = replace(job.unit.target, deployments=(self.deployment,), emit=("python",))
        program = job.unit.program._replace(targets=(alone,))
        self.module.write_bytes(next(render(program, Report())).content)
        super().__init__(job.python, self.folder, timeout, job.unit.target.shared_env)

    def ask(self, step: str, doing: str, /, **arguments: object) -> Any:
        try:
            return super().ask(step, doing, **arguments)
        except Failure as failure:
            # Whoever reports it names the deployment already.
            failure.message = failure.message.removeprefix(f"{self.deployment.label}: ")
            failure.unsupported = step == "check"
            failure.refused = step == "run" and not failure.hung
            raise

    def start(self, **options: object) -> None:
        """Load the model, with these keywords, and run every case."""
        self.result.inputs = [case.title for case in self.job.cases]
        options["root"] = str(self.job.unit.program.spec.parent.absolute())
        if self.deployment.get("cache_dir") is not None:
            options["cache_dir"] = str(self.folder / "cache")
        self.ask("check", "checking the machine", module=str(self.module))
        loaded = self.ask("load", "loading", model=self.deployment.code_name, options=options)
        self.result.load_ms = loaded["seconds"] * 1e3
        self.result.info, self.result.warnings = loaded["info"], loaded["warnings"]
        for case in self.job.cases:
            try:
                self._run(case)
            except Failure as failure:
                failure.file = case.file and case.title
                raise

    def _run(self, case: Case) -> None:
        if flaw := self.ask("run", f"running {case.title}", file=case.file, tensors=case.tensors):
            failure = Failure(f"{flaw}, for {case.title}")
            failure.refused = failure.wrong = True
            raise failure

    def takes(self, cases: Cases) -> bool:
        return all(self.ask("takes", f"running {one.title}", tensors=one.tensors) for one in cases)

    def time(self, seconds: float, least: int, cases: int = 1) -> list[float]:
        limits = {"seconds": seconds, "least": least, "most": 1000}
        return list(self.ask("time", "timing", cases=cases, **limits))

    def save_outputs(self) -> Path:
        path = self.folder / "outputs.npz"
        about = {"names": self._names, "random": may_be_random(self.deployment)}
        self.ask("save", "saving its outputs", path=str(path), **about)
        return path

    def compare(self, reference: Reference) -> None:
        """Raises Failure for outputs that are wrong."""
        self.judge(reference, self.result)

    def judge(self, reference: Reference, result: Measurement) -> Measurement:
        """As `compare`, for a result of the caller's."""
        if reference.outputs is None:
            result.verdict, result.reason = "ran, not compared", reference.title
            result.not_compared = dict.fromkeys(self._names, "there is no reference")
            return result
        if (self.deployment.shared.ops or frozenset()).intersection(TABLE.outliers.ops):
            result.outliers = TABLE.outliers.share
        rows = readings(self.job.unit, self.job.cases)
        how: dict[str, object] = {"names": self._names, "outliers": result.outliers}
        how["readings"] = [row._asdict() for row in rows]
        found = self.ask("compare", "comparing outputs", path=str(reference.outputs), **how)
        worst, limit, off = found, tolerance(self.deployment), "outputs are off by {:.2g}"
        result.reference, result.measure = reference.title, "values"
        # Flat: a model that ignored its input would pass as well.
        flat = found["spread"] <= limit or reference.constant
        # Where there was nothing to read, the values have to show that the model still works.
        if (read := found.get("read")) and not read["blank"]:
            result.measure, worst, flat = rows[0].measure, read, reference.constant
            limit = TABLE.shift if result.measure == "regions" else 0
            off = "a text region has moved by {:.2g} of its height"
        result.error, result.tolerance = worst["error"], limit
        if worst["flaw"] or worst["error"] > limit:
            flaw = worst["flaw"] or f"{off.format(worst['error'])} (tolerance {limit:g})"
            failure = Failure(f"{flaw}, for {self.job.cases[worst['case']].title}")
            failure.wrong, failure.measure = True, result.measure
            raise failure
        if flat and reference.refuses_flat:
            raise Failure("the outputs are too flat for these inputs to show its harm")
        names = dict(enumerate(self._names))
        result.compared = [names.get(index, f"output {index}") for index in found["compared"]]
        result.not_compared = {
            names.get(index, f"output {index}"): _RANDOM[steady]
            for index, steady in found["random"]
        }
        if result.compared:
            result.verdict, result.flat = "passed", flat
        else:
            result.verdict, result.reason = "ran, not compared", "every output is random"
            result.error = None
        return result

    @property
    def _names(self) -> tuple[str, ...]:
        """Of the outputs that a run gives; empty where the file does not tell."""
        info = self.deployment.model.info
        return self.deployment.get("outputs") or (info.output_names if info else ())
