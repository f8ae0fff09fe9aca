"""A unit's generated Python at work in a worker, and what is measured there."""

import tempfile
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, NamedTuple

from confc.diagnostics import Report
from confc.ir import Deployment, replace
from confc.outputs import render
from confc.resources import TABLES
from confc.rules.loader import read_table
from confc.trial.cases import Case
from confc.trial.process import Failure, Worker
from confc.trial.unit import Unit


class _Sample(NamedTuple):
    path: tuple[str, ...]
    shape: tuple[int, ...]
    output: tuple[float, ...]


class _Table(NamedTuple):
    tolerance: Mapping[str, float]
    probe: _Sample


TABLE = read_table(TABLES / "trial.toml", _Table)


class Job(NamedTuple):
    """What to run, in which interpreter, and on which inputs."""

    unit: Unit
    python: str
    cases: tuple[Case, ...]
    skipped: str = ""  # why this machine can't attempt it


class Reference(NamedTuple):
    outputs: Path | None  # an .npz file
    title: str  # how they were made, or why there are none
    runtime: str = ""
    plain: bool = True  # False on a runtime that has no plainer way to run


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
    error: float | None = None
    tolerance: float | None = None
    flat: bool = False
    inputs: list[str] = field(default_factory=list)
    reference: str | None = None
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
        super().__init__(job.python, self.folder, timeout, job.unit.target.env)

    def ask(self, step: str, doing: str, /, **arguments: object) -> Any:
        try:
            return super().ask(step, doing, **arguments)
        except Failure as failure:
            # Whoever reports it names the deployment already.
            failure.message = failure.message.removeprefix(f"{self.deployment.label}: ")
            failure.unsupported = step == "check"
            raise

    def start(self) -> None:
        """Load the model, and run every case."""
        self.result.inputs = [case.title for case in self.job.cases]
        options = {"root": str(self.job.unit.program.spec.parent.absolute())}
        if self.deployment.get("cache_dir") is not None:
            options["cache_dir"] = str(self.folder / "cache")
        self.ask("check", "checking the machine", module=str(self.module))
        loaded = self.ask("load", "loading", model=self.deployment.code_name, options=options)
        self.result.load_ms = loaded["seconds"] * 1e3
        self.result.info, self.result.warnings = loaded["info"], loaded["warnings"]
        for case in self.job.cases:
            flaw = self.ask("run", f"running {case.title}", file=case.file, tensors=case.tensors)
            if flaw:
                raise Failure(f"{flaw}, for {case.title}")

    def time(self, seconds: float, least: int) -> list[float]:
        return list(self.ask("time", "timing", seconds=seconds, least=least, most=1000))

    def save_outputs(self) -> Path:
        path = self.folder / "outputs.npz"
        self.ask("save", "saving its outputs", path=str(path))
        return path

    def compare(self, reference: Reference) -> None:
        """Raises Failure for outputs that are wrong."""
        result = self.result
        if reference.outputs is None:
            result.verdict, result.reason = "ran, not compared", reference.title
            return
        found = self.ask("compare", "comparing outputs", path=str(reference.outputs))
        error, limit = found["error"], tolerance(self.deployment)
        result.reference, result.error, result.tolerance = reference.title, error, limit
        if found["flaw"] or error > limit:
            flaw = found["flaw"] or f"outputs are off by {error:.2g} (tolerance {limit:g})"
            raise Failure(f"{flaw}, for {self.job.cases[found['case']].title}")
        # Flat: a model that ignored its input and gave one constant would pass as well.
        result.verdict, result.flat = "passed", found["spread"] <= limit


def tolerance(deployment: Deployment) -> float:
    if (own := deployment.get("tolerance")) is not None:
        return float(own)
    stored = "int8" if deployment.shared.quantized else deployment.model.facts.float_type or "fp32"
    # A file's own precision sets a floor, however it is run.
    return max(TABLE.tolerance.get(deployment["precision"], 0), TABLE.tolerance[stored])
