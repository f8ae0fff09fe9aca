"""Races a deployment's candidates, each of which has to verify first."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from statistics import median

from confc.diagnostics import Report
from confc.trial.process import Failure
from confc.trial.race import Entry, Race
from confc.trial.reference import Reference
from confc.trial.space import candidates
from confc.trial.unit import Lacking, Loaded, Unit
from confc.trial.verify import Bench, Job, Result, begin, condemn, judge, qualify

_TURN = 0.06  # seconds; short, so that both sides of a comparison meet the same noise
_PATIENCE = 30  # times the present settings, after which a candidate counts as hung
_NEEDS = ("backend", "engine", "precision", "dialect", "onednn.enabled")  # of the machine


@dataclass
class Tuning:
    unit: Unit
    present: Result
    entries: list[Entry] = field(default_factory=list)
    winner: Entry | None = None
    tuned: Unit | None = None  # the winner's

    @property
    def changes(self) -> dict[str, object]:
        return dict(self.winner.changes) if self.winner else {}

    @property
    def tried_nothing(self) -> bool:
        """Whether there were candidates, and no time for any."""
        return {entry.status for entry in self.entries[1:]} == {"untried"}


class Contestant:
    """A verified candidate, which stands still between its turns."""

    def __init__(self, loaded: Loaded, job: Job, reference: Reference, result: Result) -> None:
        self.loaded, self.job, self.reference, self.result = loaded, job, reference, result
        self.turns = 0
        self.seconds = loaded.time(0, 1)[0]  # warms the timed case up
        judge(loaded, job, reference, result)
        loaded.worker.pause()

    def turn(self) -> float:
        # The first run after a pause finds the CPU's caches cold, which a quick model feels.
        times = self.loaded.time(_TURN, 2 if self.seconds < 2 * _TURN else 1)
        self.turns += 1
        if self.turns % 8 == 0:  # a race between threads spoils only some runs
            judge(self.loaded, self.job, self.reference, self.result)
        self.loaded.worker.pause()
        self.seconds = median(times[1:] or times)
        return self.seconds

    def close(self) -> None:
        self.loaded.close()


def tune(
    bench: Bench,
    job: Job,
    precisions: Sequence[str],
    deadline: float,
    report: Report,
    progress: Callable[[str, Entry | None], None],
) -> Tuning:
    deployment = job.unit.deployment
    tuning = Tuning(job.unit, Result(deployment.target, deployment.name))
    progress("verifying the present settings", None)
    try:
        reference = bench.reference(job)
        with bench.start(job) as loaded:
            begin(loaded, job, tuning.present)
            present = Contestant(loaded, job, reference, tuning.present)
            qualify(job, reference, tuning.present, report)
            precisions = _provable(precisions, tuning, report)
            if reference.outputs is None:
                reference = Reference(loaded.folder / "outputs.npz", "the present settings")
                loaded.ask("save", "saving its outputs", path=str(reference.outputs))
            _race(bench, job, present, reference, precisions, deadline, tuning, progress)
        if tuning.tried_nothing:
            message = "the budget ran out before any candidate was tried"
            help = "raise --budget, or tune fewer deployments at a time with --target and --model"
            report.warning("not-tuned", message, help, deployment.at(), deployment)
    except Failure as failure:
        tuning.entries = []
        condemn(job, failure, tuning.present, report)
    return tuning


def _provable(precisions: Sequence[str], tuning: Tuning, report: Report) -> Sequence[str]:
    deployment = tuning.unit.deployment
    if precisions and deployment.written("precision"):
        why, help = "the spec sets precision", "remove it, and tune chooses"
    elif precisions and tuning.present.flat:
        why, help = "flat outputs can't show the harm", "pass real data with --inputs"
    else:
        return precisions
    message = f"lower precisions are not tried: {why}"
    report.warning("not-tuned", message, help, deployment.at("precision"), deployment)
    return ()


def _race(
    bench: Bench,
    job: Job,
    present: Contestant,
    reference: Reference,
    precisions: Sequence[str],
    deadline: float,
    tuning: Tuning,
    progress: Callable[[str, Entry | None], None],
) -> None:
    space = candidates(job.unit, bench.options.overrides, precisions)
    unit_of = {Entry(changes): unit for changes, unit in space}
    entries = tuning.entries = list(unit_of)
    lacking: dict[tuple[object, ...], Lacking] = {}

    def start(entry: Entry, until: float) -> Contestant:
        candidate = job._replace(unit=unit_of[entry])
        needs = tuple(map(candidate.unit.deployment.get, _NEEDS))
        if needs in lacking:
            raise lacking[needs]
        result = Result(tuning.present.target, tuning.present.model)
        loaded = bench.start(candidate)
        try:
            loaded.worker.deadline = until
            begin(loaded, candidate, result)
            loaded.timeout = min(loaded.timeout, 10 + _PATIENCE * present.seconds)
            contestant = Contestant(loaded, candidate, reference, result)
            loaded.worker.deadline = math.inf
        except BaseException as error:
            loaded.close()
            if isinstance(error, Lacking):
                lacking[needs] = error
            raise
        return contestant

    def tell(entry: Entry) -> None:
        tried = sum(each.status != "untried" for each in entries) - 1
        if not entry.problem or sum(each.problem == entry.problem for each in entries) == 1:
            progress(f"{tried}/{len(entries) - 1}", entry)

    tuning.winner = Race(entries, start, tell).run(present, deadline)
    tuning.tuned = unit_of[tuning.winner]
    tuning.present.median_ms = median(entries[0].times) * 1e3
