"""The outputs that a deployment is compared with: those of the plainest fp32 run on the CPU."""

from collections.abc import Collection, Iterator, Mapping
from pathlib import Path

from confc.pipeline import runtime_named
from confc.resolve.files import ModelFiles
from confc.trial.machine import Interpreter
from confc.trial.process import Failure
from confc.trial.run import Job, Reference, Trial
from confc.trial.unit import Unit, assignments, runtime_name, spec_path, standalone_unit


class References:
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


def _files(unit: Unit) -> list[dict[str, object]]:
    folder, model = unit.program.spec.parent, unit.deployment.model
    own: dict[str, object] = {"path": spec_path(folder / model.path)}
    if model.params:
        own["params"] = spec_path(folder / model.params)
    entries = unit.deployment.settings["path"].value
    others: list[dict[str, object]] = [
        {"path": spec_path(folder / entry)}
        for entry in ([entries] if isinstance(entries, str) else entries)
        if entry != model.path
    ]
    # An .nb file has its optimisations built in, so what it was made from is plainer.
    return [*others, own] if model.dialect == "nb" else [own, *others]
