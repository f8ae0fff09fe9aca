"""One deployment as something to run: compiled, rendered, and loaded in a worker."""

import re
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from confc.diagnostics import Diagnostic, Report
from confc.emit.render import render_target
from confc.ir import Deployment, Program, Target
from confc.pipeline import analyse
from confc.resolve.files import ModelFiles
from confc.tables.runtime import runtime_table
from confc.trial.cases import Case
from confc.trial.process import Failure, Worker
from confc.words import show, show_key, show_version


class Behaviour(NamedTuple):
    """Equal for two units that would do the same."""

    path: str
    calls: str
    threads: object
    env: str


class Unit(NamedTuple):
    program: Program
    target: Target
    deployment: Deployment

    @property
    def file(self) -> Path:
        return (self.program.spec.parent / self.deployment.model.path).absolute()

    @property
    def behaviour(self) -> Behaviour:
        one = self.deployment
        calls = [(call.name, call.args, call.spellings) for call in one.calls]
        return Behaviour(one.model.path, repr(calls), one.get("threads"), repr(self.target.env))


def units(program: Program) -> list[Unit]:
    return [Unit(program, target, one) for target in program.targets for one in target.deployments]


def vary(
    unit: Unit,
    overrides: Sequence[str],
    changes: Mapping[str, object],
    files: ModelFiles | None = None,
) -> Unit | Diagnostic:
    """The unit with `changes` in its cell, if that compiles for its own languages and Python."""
    target, model = unit.target, unit.deployment.name
    table = ("targets", target.name)
    emit = [*target.emit, *["python"] * ("python" not in target.emit)]
    assignments = [*overrides, f"{show_key(table)}.emit={show(emit)}"]
    cell = show_key((*table, "models", model))
    assignments += (f"{cell}.{key}={show(value)}" for key, value in changes.items())
    found = _compile(
        unit.program.spec, overrides=assignments, targets=[target.name], models=[model], files=files
    )
    if isinstance(found, Diagnostic):
        return found
    # The target's other models may have brought variables into the process.
    settings = {**found.target.settings, **target.settings}
    return found._replace(target=found.target.but(settings=settings))


def invent(
    files: ModelFiles, runtime: str, model: Mapping[str, object], settings: Mapping[str, object]
) -> Unit | Diagnostic:
    """A unit that is in nobody's spec. `files` is of a scratch folder."""
    lines = ["[models.model]", *(f"{key} = {show(value)}" for key, value in model.items())]
    lines += ["[targets.trial]", f"runtime = {show(runtime)}", 'emit = ["python"]']
    lines += ['allow = ["unknown-version"]', *(f"{k} = {show(v)}" for k, v in settings.items())]
    return _compile(files.folder / "trial.toml", text="\n".join(lines), files=files)


def literal(path: Path) -> str:
    """A path as a spec has to write it."""
    return path.absolute().as_posix().replace("{", "{{").replace("}", "}}")


def runtime_name(runtime: str, installed: str) -> str:
    """The spec's word for an installed version: paddle@3.3 for 3.3.1, lite@2.13 for 2.13rc0."""
    newest = runtime_table(runtime).versions[-1]
    numbers = re.match(r"\d+(?:\.\d+)+", installed)
    version = tuple(map(int, numbers[0].split(".")))[: len(newest)] if numbers else ()
    # A build from source calls itself 0.0.0.
    return f"{runtime}@{show_version(version if any(version) else newest)}"


def _compile(spec: Path, **options: Any) -> Unit | Diagnostic:
    report = Report()
    program = analyse(spec, report, **options)
    if program is None or report.failed:
        return next(found for found in report.diagnostics() if found.severity == "error")
    return units(program)[0]


class Lacking(Failure):
    """The machine, or its build of the runtime, can't run any model in this way."""


class Loaded:
    """A unit's generated Python at work. Any step may raise Failure or OutOfTime."""

    def __init__(self, unit: Unit, python: str, scratch: Path, timeout: float) -> None:
        self.unit, self.timeout = unit, timeout
        # Profiles and caches land here, where an interrupt can't leave half of one behind.
        self.folder = Path(tempfile.mkdtemp(dir=scratch))
        self.module = self.folder / "generated.py"
        alone = unit.target.but(deployments=(unit.deployment,), emit=("python",))
        self.module.write_bytes(next(render_target(unit.program, alone)).content)
        self.worker = Worker(python, self.folder, unit.target.env)

    def __enter__(self) -> "Loaded":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.worker.close()

    def ask(self, step: str, doing: str, **arguments: object) -> Any:
        try:
            return self.worker.ask(step, doing, self.timeout, **arguments)
        except Failure as failure:
            # Whoever reports it names the deployment already.
            message = failure.message.removeprefix(f"{self.unit.deployment.label}: ")
            raise (Lacking if step == "check" else Failure)(message, failure.log) from None

    def load(self) -> Any:
        deployment = self.unit.deployment
        options = {"root": str(self.unit.program.spec.parent.absolute())}
        if deployment.get("cache_dir") is not None:
            options["cache_dir"] = str(self.folder / "cache")
        self.ask("check", "checking the machine", module=str(self.module))
        return self.ask("load", "loading", model=deployment.code_name, options=options)

    def run(self, cases: Sequence[Case]) -> None:
        for case in cases:
            if flaw := self.ask("run", f"running {case.title}", case=case.request):
                raise Failure(f"{flaw}, for {case.title}")

    def time(self, seconds: float, least: int) -> list[float]:
        times: list[float] = self.ask("time", "timing", seconds=seconds, least=least, most=1000)
        return times
