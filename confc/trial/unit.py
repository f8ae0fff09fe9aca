"""One deployment as something to run, and its variants with other settings."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from confc.diagnostics import Diagnostic, Report
from confc.ir import Deployment, Model, Program, Target, replace
from confc.outputs.triton.signature import max_batch
from confc.pipeline import analyse, joined_schema
from confc.resolve.files import ModelFiles
from confc.words import show, show_key

BATCH = "triton.max_batch"


class Unit(NamedTuple):
    program: Program
    target: Target
    deployment: Deployment
    text: str | None = None  # of the spec, where that is not what its file holds

    @property
    def file(self) -> Path:
        return (self.program.spec.parent / self.deployment.model.path).absolute()

    @property
    def partial(self) -> bool:
        """Whether --model may have left out some of its target's models."""
        return any(argument.startswith("--model=") for argument in self.program.arguments)

    @property
    def max_batch(self) -> int | None:
        """The most rows that its server joins into one run; None if it has no server."""
        return max_batch(self.deployment) if BATCH in self.deployment.values else None

    def value(self, key: str) -> object:
        """As a cell would pin it: `format` also takes a dialect."""
        return self.deployment.model.dialect if key == "format" else self.deployment.get(key)

    @property
    def behaviour(self) -> tuple[object, ...]:
        """Equal for two units that would do the same. The last part is their variables."""
        deployment, env = self.deployment, repr(self.target.env)
        elsewhere = (one for variant in self.target.variants for one in variant.deployments)
        each = [deployment, *(one for one in elsewhere if one.name == deployment.name)]
        calls = [[(call.name, call.args, call.spellings) for call in one.calls] for one in each]
        return deployment.model.path, repr(calls), deployment.get("threads"), self.max_batch, env


def storage(model: Model) -> str:
    """The precision that a file is stored in."""
    info = model.info
    return "int8" if info and info.quantized else (info and info.floats) or "fp32"


def units(program: Program) -> list[Unit]:
    return [Unit(program, target, d) for target in program.targets for d in target.deployments]


def vary(
    unit: Unit,
    overrides: Sequence[str],
    changes: Mapping[str, object],
    files: ModelFiles | None = None,
) -> Unit | Diagnostic:
    """The unit with `changes` in its cell, if that compiles for its own languages and Python."""
    target, model = unit.target, unit.deployment.name
    table = ("targets", target.name)
    emit = target.emit if "python" in target.emit else (*target.emit, "python")
    overrides = [*overrides, f"{show_key(table)}.emit={show(emit)}"]
    cell = show_key((*table, "models", model))
    overrides += (
        f"{cell}.{show_key(key_path(key))}={show(value)}" for key, value in changes.items()
    )
    only = {"targets": [target.name], "models": [model]}
    found = compile_units(
        unit.program.spec, text=unit.text, overrides=overrides, files=files, **only
    )
    if isinstance(found, Diagnostic):
        return found
    # The target's other models may have brought variables into the process.
    settings = {**found[0].target.settings, **target.settings}
    program = found[0].program._replace(arguments=unit.program.arguments)
    return found[0]._replace(program=program, target=replace(found[0].target, settings=settings))


def standalone_unit(
    files: ModelFiles, runtime: str, model: Mapping[str, object], settings: Mapping[str, object]
) -> Unit | Diagnostic:
    """A unit that is not from the user's spec. `files` is of a scratch folder."""
    target = {"runtime": runtime, "emit": ["python"], "allow": ["unknown-version"], **settings}
    lines = ["[models.model]", *assignments(model), "[targets.trial]", *assignments(target)]
    found = compile_units(files.folder / "trial.toml", text="\n".join(lines), files=files)
    return found if isinstance(found, Diagnostic) else found[0]


def spec_path(path: Path) -> str:
    """A path as a spec has to write it."""
    return path.absolute().as_posix().replace("{", "{{").replace("}", "}}")


def assignments(settings: Mapping[str, object]) -> list[str]:
    return [f"{show_key(key_path(key))} = {show(value)}" for key, value in settings.items()]


def table_of(key: str, target: str, model: str) -> tuple[str, ...]:
    """The narrowest that can hold the key: the cell, or the target."""
    whole = joined_schema().key(key).group == "target"
    return ("targets", target) if whole else ("targets", target, "models", model)


def key_path(key: str) -> tuple[str, ...]:
    """The parts of a dotted key. The name of an open table's entry is one, whatever it holds."""
    for table in (name for name, known in joined_schema().keys.items() if known.table):
        if key.startswith(f"{table}."):
            return (*table.split("."), key.removeprefix(f"{table}."))
    return tuple(key.split("."))


def compile_units(spec: Path, **options: Any) -> list[Unit] | Diagnostic:
    """The units, or the first error. The options are those of `analyse`."""
    report = Report()
    program = analyse(spec, report, **options)
    if program is None or report.failed:
        return next(found for found in report.diagnostics() if found.severity == "error")
    return [unit._replace(text=options.get("text")) for unit in units(program)]
