"""What a deployment is compared with: the outputs of the plainest fp32 run on the CPU."""

import time
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from confc.ir import Deployment
from confc.models.paths import CONVERTED
from confc.pipeline import runtime_named
from confc.resolve.files import ModelFiles
from confc.rules.rows import PlainRun
from confc.rules.vocabulary import answers
from confc.trial.cases import Cases
from confc.trial.machine import Host, Interpreter, platform_setting, runtime_name
from confc.trial.process import Failure
from confc.trial.run import Job, Reference, Trial
from confc.trial.table import TABLE, Unfit
from confc.trial.unit import Unit, assignments, spec_path, standalone_unit, storage


class _Option(NamedTuple):
    unit: Unit
    python: str
    runtime: str  # with its version
    row: PlainRun


class References:
    """Makes each reference once, for all the deployments that share it."""

    def __init__(
        self, interpreters: Collection[Interpreter], scratch: Path, timeout: float
    ) -> None:
        self.interpreters, self.scratch, self.timeout = interpreters, scratch, timeout
        self._files = ModelFiles(scratch)
        self._done: dict[object, Path | Failure] = {}
        self._constant: set[Path] = set()  # the outputs that do not change with the inputs
        self._taken: dict[object, Cases | None] = {}

    def settle(self, job: Job) -> Job:
        """The job with the first of its guesses that the model takes.

        A reference is asked, so that a deployment can't pass by refusing the harder inputs.
        """
        for option in self._options(job) if len(job.guesses) > 1 else ():
            outcome = self._outcome(option, job.cases)
            if isinstance(outcome, Path):
                break
            if outcome.refused:
                key = (option.unit.behaviour, option.python, job.guesses)
                if key not in self._taken:
                    self._taken[key] = self._first_taken(option, job.guesses[1:])
                if cases := self._taken[key]:
                    return job._replace(cases=cases)
        return job

    def find(self, job: Job) -> Reference:
        dropped, refused = "", False
        for option in self._options(job):
            if unfit(option.unit.deployment):
                continue
            words = [option.runtime, *assignments(option.row.set)]
            title = f"{option.unit.file.name} on {', '.join(words)}"
            outcome = self._outcome(option, job.cases)
            if isinstance(outcome, Path):
                about = option.unit.target.runtime, bool(option.row.set), option.row.doubt
                constant = outcome in self._constant
                return Reference(outcome, title, *about, constant, dropped, refused)
            if not dropped or (outcome.refused and not refused):
                dropped = f"the reference, {title}, failed: {outcome.message}"
                refused = outcome.refused
        why = dropped or "no installed runtime runs its file, or another of its path, on the CPU"
        if flaw := unfit(job.unit.deployment):
            why = f"the file can't be its own reference: {flaw.why}"
        return Reference(None, why, dropped=dropped, refused=refused)

    def refuses(self, job: Job, file: str | None = None) -> bool:
        """Whether the plainest run that loads the model fails on these inputs too.

        A file is blamed only by another run than the deployment's own.
        """
        for option in self._options(job):
            outcome = self._outcome(option, job.cases)
            if isinstance(outcome, Path):
                return False
            if outcome.refused:
                own = not option.row.set and option.unit.target.runtime == job.unit.target.runtime
                return file is None or (not own and outcome.file == file)
        return False

    def _outcome(self, option: _Option, cases: Cases) -> Path | Failure:
        key = option.unit.behaviour, option.unit.deployment.get("outputs"), option.python, cases
        if key not in self._done:
            try:
                with self._trial(option, cases) as trial:
                    started = time.monotonic()
                    trial.start()
                    self._done[key] = outputs = trial.save_outputs()
                    trial.timeout = min(self.timeout, 10 + 3 * (time.monotonic() - started))
                    # A model that fails on other values does not ignore them.
                    with suppress(Failure):
                        if trial.ask("ignores_inputs", "running", within=TABLE.tolerance["fp32"]):
                            self._constant.add(outputs)
            except Failure as failure:
                self._done[key] = failure
        return self._done[key]

    def _first_taken(self, option: _Option, guesses: tuple[Cases, ...]) -> Cases | None:
        waiting = list(guesses)
        for _ in range(3):  # some runtimes refuse by crashing
            try:
                with self._trial(option, ()) as trial:
                    trial.start()
                    while waiting:
                        if trial.takes(cases := waiting.pop(0)):
                            return cases
            except Failure as failure:
                if not failure.hung:
                    continue
            break
        return None

    def _trial(self, option: _Option, cases: Cases) -> Trial:
        return Trial(Job(option.unit, option.python, cases), self.scratch, self.timeout)

    def _options(self, job: Job) -> Iterator[_Option]:
        interpreters = sorted(self.interpreters, key=lambda other: other.path != job.python)
        names = dict.fromkeys(name for interpreter in interpreters for name in interpreter.runtimes)
        rows = [(row, name) for name in names for row in runtime_named(name).own_rows.reference]
        for model in _files(job.unit):
            for row, name in sorted(rows, key=lambda pair: pair[0].rank):
                for interpreter in (found for found in interpreters if name in found.runtimes):
                    runtime = runtime_name(name, interpreter.runtimes[name])
                    if plain := self._plain(job.unit, model, runtime, row, interpreter.host):
                        yield _Option(plain, interpreter.path, runtime, row)

    def _plain(
        self, unit: Unit, model: Mapping[str, object], runtime: str, row: PlainRun, host: Host
    ) -> Unit | None:
        # What the user has vouched for, a stale table must not keep from the reference.
        allow = ["unknown-version", *sorted(unit.deployment.allowed & {"no-kernel"})]
        for libraries in _libraries(unit):
            # A quantised or half-precision file may run only as it is stored.
            for precision in ("fp32", "stored"):
                settings = {**row.set, **row.also, **libraries, **platform_setting(host.platform)}
                settings |= {"precision": precision, "allow": allow}
                plain = standalone_unit(self._files, runtime, model, settings)
                if isinstance(plain, Unit) and plain.deployment.model.info:
                    return plain if row.when.holds(answers(plain.deployment)) else None
        return None


def unfit(deployment: Deployment) -> Unfit | None:
    """Why no run of its file proves anything."""
    ops = deployment.shared.ops or frozenset()
    return next((row for row in TABLE.unfit if ops.intersection(row.ops)), None)


def _libraries(unit: Unit) -> Iterator[dict[str, list[str]]]:
    """Each of its lists of custom op libraries, and none for a runtime that takes no such list."""
    for key in TABLE.libraries:
        if paths := unit.deployment.get(key):
            yield {key: [spec_path(unit.program.spec.parent / path) for path in paths]}
    yield {}


def _files(unit: Unit) -> list[dict[str, object]]:
    folder, model = unit.program.spec.parent, unit.deployment.model
    outputs = {"outputs": names} if (names := unit.deployment.get("outputs")) else {}
    own = {"path": spec_path(folder / model.path), **outputs}
    if model.params and model.dialect not in CONVERTED:
        own["params"] = spec_path(folder / model.params)
    entries = unit.deployment.settings["path"].value
    listed = [entries] if isinstance(entries, str) else entries
    others = [{"path": spec_path(folder / one), **outputs} for one in listed if one != model.path]
    # A converted file has its optimisations built in, so what it was made from is plainer.
    if model.dialect == "nb":
        return [*others, own]
    alike = (one for one in model.others if one.info and storage(one) == storage(model))
    made_from = (
        one for one in alike if model.dialect in CONVERTED and one.dialect not in CONVERTED
    )
    return [*({"path": spec_path(folder / one.path), **outputs} for one in made_from), own, *others]
