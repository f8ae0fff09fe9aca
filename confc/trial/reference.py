"""The outputs that a deployment is held to: those of the plainest fp32 run on the CPU."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from confc.resolve.files import ModelFiles
from confc.tables import load_table
from confc.trial.cases import Case
from confc.trial.machine import Interpreter
from confc.trial.process import Failure
from confc.trial.unit import Behaviour, Loaded, Unit, invent, literal, runtime_name
from confc.words import show


class Reference(NamedTuple):
    outputs: Path | None  # an .npz file
    title: str  # how they were made, or why there are none
    runtime: str = ""
    plain: bool = True  # False on a runtime that has no plainer way to run


class References:
    def __init__(self, scratch: Path, timeout: float) -> None:
        self.scratch, self.timeout = scratch, timeout
        self._files = ModelFiles(scratch)
        self._done: dict[tuple[Behaviour, str, Sequence[Case]], Path | Failure] = {}

    def find(
        self, unit: Unit, cases: tuple[Case, ...], interpreters: Sequence[Interpreter]
    ) -> Reference:
        """`interpreters` starts with the unit's own."""
        why = "no installed runtime runs its file, or another of its path, on the CPU"
        for plain, python, runtime, settings in self._options(unit, interpreters):
            words = [runtime, *(f"{key} = {show(value)}" for key, value in settings.items())]
            title = f"{plain.file.name} on {', '.join(words)}"
            key = (plain.behaviour, python, cases)
            if key not in self._done:
                self._done[key] = self._run(plain, python, cases)
            outcome = self._done[key]
            if isinstance(outcome, Path):
                return Reference(outcome, title, plain.target.runtime, bool(settings))
            why = f"the reference, {title}, failed: {outcome.message}"
        return Reference(None, why)

    def _run(self, unit: Unit, python: str, cases: Sequence[Case]) -> Path | Failure:
        with Loaded(unit, python, self.scratch, self.timeout) as loaded:
            outputs = loaded.folder / "outputs.npz"
            try:
                loaded.load()
                loaded.run(cases)
                loaded.ask("save", "saving its outputs", path=str(outputs))
            except Failure as failure:
                return failure
        return outputs

    def _options(
        self, unit: Unit, interpreters: Sequence[Interpreter]
    ) -> Iterator[tuple[Unit, str, str, dict[str, object]]]:
        for model in _files(unit):
            for row in load_table("trial.toml")["reference"]:
                for interpreter in interpreters:
                    if row["runtime"] not in interpreter.runtimes:
                        continue
                    runtime = runtime_name(row["runtime"], interpreter.runtimes[row["runtime"]])
                    # A quantised or half-precision file may run only as it is stored.
                    for precision in ("fp32", "stored"):
                        settings = {**row["set"], "precision": precision}
                        plain = invent(self._files, runtime, model, settings)
                        if isinstance(plain, Unit) and plain.deployment.model.info:
                            yield plain, interpreter.path, runtime, row["set"]
                            break


def _files(unit: Unit) -> list[dict[str, object]]:
    folder, model = unit.program.spec.parent, unit.deployment.model
    own: dict[str, object] = {"path": literal(folder / model.path)}
    if model.params:
        own["params"] = literal(folder / model.params)
    entries = unit.deployment.settings["path"].value
    others: list[dict[str, object]] = [
        {"path": literal(folder / entry)}
        for entry in ([entries] if isinstance(entries, str) else entries)
        if entry != model.path
    ]
    # An .nb file has its optimisations built in, so what it was made from is plainer.
    return [*others, own] if model.dialect == "nb" else [own, *others]
