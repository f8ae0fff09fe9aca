"""Races each deployment's candidates, each of which has to verify first."""

import math
import time
from collections.abc import Callable, Sequence
from statistics import median
from typing import NamedTuple

from confc.diagnostics import Report
from confc.ir import Deployment, Program
from confc.trial.edit import write_winners
from confc.trial.process import Failure, workspace
from confc.trial.race import Candidate, Race
from confc.trial.run import Job, Measurement, Reference, Trial
from confc.trial.space import Changes, candidates, needs
from confc.trial.unit import Unit
from confc.trial.verify import Options, Verifier
from confc.words import brief, listing

_TURN = 0.06  # seconds; short, so that both sides of a comparison meet the same noise
_HUNG_AFTER = 30  # times a run of the present settings

# Is told the stage, and the candidate that has just been tried, if any.
Progress = Callable[[str, Candidate | None], None]


class TuneOptions(NamedTuple):
    deadline: float  # on the clock of time.monotonic
    precisions: Sequence[str]  # to try as well
    write: bool  # put the winners into the spec, unless there is an error
    strict: bool  # or a warning


class Tuning(NamedTuple):
    present: Measurement
    ranked: Sequence[Candidate] = ()  # the fastest first; then the failed, then the untried
    winner: Candidate | None = None
    tuned: Unit | None = None  # the winner's

    @property
    def changes(self) -> Changes:
        return dict(self.winner.changes) if self.winner else {}

    @property
    def tried_nothing(self) -> bool:
        """Whether there were candidates, and no time for any."""
        return {candidate.status for candidate in self.ranked if candidate.changes} == {"untried"}


class TrialRunner:
    """A started trial whose outputs are right. It is paused between its turns."""

    def __init__(self, trial: Trial, reference: Reference) -> None:
        self.trial, self.reference, self.turns = trial, reference, 0
        self.seconds = trial.time(0, 1)[0]  # warms the timed case up
        trial.compare(reference)
        trial.pause()

    def turn(self) -> float:
        # The first run after a pause finds the CPU's caches cold, which a quick model feels.
        times = self.trial.time(_TURN, 2 if self.seconds < 2 * _TURN else 1)
        self.turns += 1
        if self.turns % 8 == 0:  # a race between threads spoils only some runs
            self.trial.compare(self.reference)
        self.trial.pause()
        self.seconds = median(times[1:] or times)
        return self.seconds

    def close(self) -> None:
        self.trial.close()


def tune(
    program: Program, options: Options, request: TuneOptions, report: Report, progress: Progress
) -> tuple[list[Tuning], bool]:
    """Each deployment's outcome, and whether the spec was changed."""
    original, tunings = program.spec.read_bytes(), []
    with workspace() as scratch:
        verifier = Verifier(program, options, scratch, report)
        left = sum(not job.skipped for job in verifier.jobs)
        for job in verifier.jobs:
            if job.skipped:
                tunings.append(Tuning(Measurement.of(job)))
                continue
            # Time that one deployment does not need goes to those after it.
            deadline = time.monotonic() + (request.deadline - time.monotonic()) / left
            left -= 1
            tunings.append(_tune(verifier, job, request._replace(deadline=deadline), progress))
        winners = [(t.changes, t.tuned) for t in tunings if t.changes and t.tuned]
        if not (winners and request.write and report.passes(request.strict)):
            return tunings, False
        return tunings, write_winners(program.spec, original, options.overrides, winners, report)


def _tune(verifier: Verifier, job: Job, request: TuneOptions, progress: Progress) -> Tuning:
    deployment, report = job.unit.deployment, verifier.report
    progress(f"{deployment.label}: verifying the present settings", None)
    job = verifier.references.settle(job)
    reference = verifier.references.find(job)
    with verifier.trial(job) as trial:
        trial.start()
        present = TrialRunner(trial, reference)
        verifier.report_weak_proof(trial, reference)
        proof = trial.result
        if reference.outputs is None:
            reference = Reference(trial.save_outputs(), "the present settings")
            proof = trial.judge(reference, Measurement.of(job))
            trial.pause()
        if request.precisions and not _may_lower_precision(trial, proof, report):
            request = request._replace(precisions=())
        tuning = _race(verifier, present, reference, request, progress)
        if request.precisions and job.cases[0].file is None:
            _suggest_inputs(tuning, deployment, report)
        if tuning.tried_nothing:
            message = "the budget ran out before any candidate was tried"
            help = "raise --budget, or tune fewer deployments at a time with --target and --model"
            report.warning("not-tuned", message, help, deployment.at(), deployment)
        return tuning
    return Tuning(trial.result)  # the present settings failed


def _may_lower_precision(trial: Trial, proof: Measurement, report: Report) -> bool:
    if trial.deployment.written("precision"):
        why, help = "the spec sets precision", "remove it, and tune chooses"
    elif proof.not_compared:
        why = f"the harm to {listing(map(brief, proof.not_compared))} can't be measured"
        help = "pass --inputs that turn the noise off, or set precision by hand"
    elif proof.flat:
        why, help = "flat outputs can't show the harm", "pass real data with --inputs"
    else:
        return True
    message = f"lower precisions are not tried: {why}"
    report.warning("not-tuned", message, help, trial.deployment.at("precision"), trial.deployment)
    return False


def _suggest_inputs(tuning: Tuning, deployment: Deployment, report: Report) -> None:
    failed = (one.changes.get("precision") for one in tuning.ranked if one.wrong)
    if lowered := dict.fromkeys(str(precision) for precision in failed if precision):
        message = f"{listing(lowered)} failed on made-up inputs, and may pass on real ones"
        help = f"pass real data: --inputs {deployment.name}=FILE.npz"
        report.note("not-tuned", message, help, deployment.at(), deployment)


def _race(
    verifier: Verifier,
    present: TrialRunner,
    reference: Reference,
    request: TuneOptions,
    progress: Progress,
) -> Tuning:
    job, result = present.trial.job, present.trial.result
    space = candidates(job.unit, verifier.options.overrides, request.precisions)
    units = {Candidate(changes): unit for changes, unit in space}
    unsupported: dict[tuple[object, ...], Failure] = {}

    def start(candidate: Candidate, deadline: float) -> TrialRunner:
        unit = units[candidate]
        if known := unsupported.get(needs(unit)):
            raise known
        trial = Trial(job._replace(unit=unit), verifier.scratch, verifier.options.timeout)
        try:
            trial.deadline = deadline
            trial.start()
            trial.timeout = min(trial.timeout, 10 + _HUNG_AFTER * present.seconds)
            runner = TrialRunner(trial, reference)
            trial.deadline = math.inf
        except BaseException as error:
            trial.close()
            if isinstance(error, Failure) and error.unsupported:
                unsupported[needs(unit)] = error
            raise
        return runner

    def show(candidate: Candidate) -> None:
        tried = sum(other.status != "untried" for other in units) - 1
        if not candidate.problem or sum(other.problem == candidate.problem for other in units) == 1:
            progress(f"{result.label}: {tried}/{len(units) - 1}", candidate)

    race = Race(list(units), start, show)
    winner = race.run(present, request.deadline)
    result.median_ms = median(race.present.times) * 1e3
    ranked = sorted(units, key=lambda c: (not c.timed, c.status == "untried", c.relative))
    return Tuning(result, ranked, winner, units[winner])
