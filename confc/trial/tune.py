"""Races each target's runtimes and each deployment's settings. Every candidate verifies first."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from functools import partial
from itertools import groupby
from statistics import median
from typing import NamedTuple

from confc.diagnostics import Report, UsageError
from confc.ir import Deployment, Program, Target
from confc.trial.edit import name_machine, write_winners
from confc.trial.precisions import report_untried, suggest_inputs, suggest_precision
from confc.trial.process import Failure, workspace
from confc.trial.race import Candidate, Race
from confc.trial.rivals import Rivals
from confc.trial.run import Job, Measurement, Reference, Trial
from confc.trial.search import Budget, Progress, TuneOptions, or_own, standard, warn_of_budget
from confc.trial.space import Changes, Unsupported, candidates, without_load
from confc.trial.timing import Entry, Team, Track, TrialRunner
from confc.trial.unit import Unit
from confc.trial.verify import Options, Verifier
from confc.words import listing

_RUNTIMES_SHARE = 0.4  # of a target's time


class Tuning(NamedTuple):
    present: Measurement
    ranked: Sequence[Candidate] = ()  # the fastest first; then the failed, then the untried
    winner: Candidate | None = None
    tuned: Unit | None = None  # the winner's
    busy: bool = False  # other work spoilt the timings

    @property
    def changes(self) -> Changes:
        return dict(self.winner.changes) if self.winner else {}

    @property
    def tried_nothing(self) -> bool:
        """Whether there were candidates, and no time for any."""
        return {candidate.status for candidate in self.ranked if candidate.changes} == {"untried"}


class RuntimeChoice(NamedTuple):
    """A target's race, in which a time is that of all its models."""

    target: str
    ranked: Sequence[Candidate]
    winner: Candidate
    present_ms: float
    python: str  # that has the winner
    dropped: Sequence[str]  # the keys that the winner does without
    busy: bool

    @property
    def changes(self) -> Changes:
        """Less a precision that it won with, which is for each model's own search to choose."""
        return {key: value for key, value in self.winner.changes.items() if key == "runtime"}


class Outcome(NamedTuple):
    tunings: Sequence[Tuning] = ()
    choices: Sequence[RuntimeChoice] = ()
    written: bool = False


def tune(
    program: Program, options: Options, request: TuneOptions, report: Report, progress: Progress
) -> Outcome:
    original, tunings = program.spec.read_bytes(), []
    with workspace() as scratch:
        tuner = _Tuner(Verifier(program, options, scratch, report), request, original, progress)
        for _, jobs in groupby(tuner.verifier.jobs, key=lambda job: job.unit.target.name):
            tunings += tuner.tune_target(list(jobs))
        hosts = tuner.verifier.hosts()
        winners = [
            (t.changes, t.tuned, hosts[t.present.target]) for t in tunings if t.changes and t.tuned
        ]
        written = bool(winners) or tuner.content != original
        written &= request.write and report.passes(request.strict)
        if written:
            edit = program.spec, original, options.overrides, winners
            written = write_winners(*edit, report, tuner.content)
        return Outcome(tunings, tuner.choices, written)


class _Tuner:
    def __init__(
        self, verifier: Verifier, request: TuneOptions, content: bytes, progress: Progress
    ) -> None:
        self.verifier, self.request, self.progress = verifier, request, progress
        self.report, self.overrides = verifier.report, verifier.options.overrides
        self.content = content  # of the spec, with the targets that have moved so far
        self.choices: list[RuntimeChoice] = []
        self.budget = Budget(request.budget, verifier.jobs)

    def tune_target(self, jobs: Sequence[Job]) -> list[Tuning]:
        settle, share = self.verifier.references.settle, 1.0
        jobs = [job if job.skipped else settle(job) for job in jobs]
        known: Mapping[str, Entry] = {}
        if self.request.runtimes and self._may_move(jobs):
            known, share = self._choose_runtime(jobs), 1 - _RUNTIMES_SHARE
        tunings = []
        for job in jobs:
            if job.skipped:
                tunings.append(Tuning(Measurement.of(job)))
            elif entry := known.get(job.unit.deployment.name):
                tunings.append(self._tune(entry.job, entry.reference, share))
            else:
                tunings.append(self._tune(job, None, share))
        if not self.request.precisions:
            suggest_precision(self.verifier, jobs, self.request.runtimes)
        return tunings

    def _may_move(self, jobs: Sequence[Job]) -> bool:
        unit = jobs[0].unit
        if unit.partial:
            message = "--runtimes moves all the models of a target, so it can't go with --model"
            raise UsageError(message, "choose with --target")
        if skipped := [job.unit.deployment.name for job in jobs if job.skipped]:
            why, help = f"{listing(skipped)} can't be run here", "see why it was skipped"
        elif not self.verifier.other_runtimes(jobs[0]):
            why, help = f"{jobs[0].python} has none", "install one, or name it with --python"
        else:
            return True
        message = f"no other runtime is tried: {why}"
        self.report.warning("not-tuned", message, help, unit.target.at("runtime"), unit.target)
        return False

    def _choose_runtime(self, jobs: Sequence[Job]) -> dict[str, Entry]:
        """The winner's entries, by model. None if the target fails, which `_tune` then reports."""
        target, track = jobs[0].unit.target, self.verifier.track(jobs[0])
        self.progress(f"{target.name}: verifying the present runtime", None)
        try:
            with ExitStack() as stack:
                runners, entries = [], []
                for job in jobs:
                    reference = self.verifier.references.find(job)
                    trial = stack.enter_context(Trial(job, track.scratch, track.timeout))
                    trial.start()
                    runners.append(runner := TrialRunner(trial, reference))
                    entries.append(Entry(job, or_own(reference, trial), runner.seconds))
                rivals = Rivals(self.verifier, self.content, entries, track)
                results = (runner.trial.result for runner in runners)
                proved = [one.model for one in results if not (one.flat or one.not_compared)]
                for precision in self.request.precisions:
                    rivals.add_precision(precision, proved)
                field, deadline = rivals.field, self.budget.deadline(_RUNTIMES_SHARE * len(jobs))
                race = Race(field, rivals.start, partial(self.progress, f"{target.name}:"))
                winner = race.run(Team(runners, track.load), deadline, sure=len(field))
        except Failure:
            return {}
        busy = self._is_busy(track, runners, target)
        if busy and winner.changes and not track.does_less_work(rivals.entries[winner], entries):
            winner = rivals.present
        if any(candidate.status == "untried" for candidate in field):
            warn_of_budget(target, self.report)
        (self.content, _, dropped), entries = rivals.outcome(winner)
        if "runtime" in winner.changes:
            host = self.verifier.host(entries[0].job)
            self.content = name_machine(self.content, ("targets", target.name, "runtime"), host)
        milliseconds, python = median(rivals.present.times) * 1e3, entries[0].job.python
        choice = target.name, _ranked(field), winner, milliseconds, python, dropped, busy
        self.choices.append(RuntimeChoice(*choice))
        return {entry.job.unit.deployment.name: entry for entry in entries}

    def _tune(self, job: Job, reference: Reference | None, share: float) -> Tuning:
        deployment, report, precisions = job.unit.deployment, self.report, self.request.precisions
        self.progress(f"{deployment.label}: verifying the present settings", None)
        reference = reference or self.verifier.references.find(job)
        with self.verifier.trial(job) as trial:
            trial.start()
            present = TrialRunner(trial, reference)
            reference, precisions = standard(self.verifier, trial, reference, precisions)
            tuning = self._race(present, reference, precisions, self.budget.deadline(share))
            report_untried(self.verifier, job, precisions, tuning.ranked)
            suggest_inputs(job, tuning.ranked, report)
            if tuning.tried_nothing:
                warn_of_budget(deployment, self.report)
            return tuning
        return Tuning(trial.result)  # the present settings failed

    def _race(
        self, present: TrialRunner, reference: Reference, precisions: Sequence[str], deadline: float
    ) -> Tuning:
        job, result = present.trial.job, present.trial.result
        track, cpus = self.verifier.track(job), self.verifier.host(job).usable_cpus
        entries = {
            Candidate(changes): [Entry(job._replace(unit=unit), reference, present.seconds)]
            for changes, unit in candidates(job.unit, self.overrides, precisions, cpus)
        }
        # What the user asked for by name is tried first, and however short the budget.
        asked = [one for one in entries if one.changes.keys() == {"precision"}]
        field = sorted(entries, key=lambda one: (bool(one.changes), one not in asked))
        unsupported = Unsupported()

        def start(candidate: Candidate, deadline: float) -> Team:
            with unsupported.watching(entries[candidate][0].job.unit):
                team = track.start(entries[candidate], deadline)
            candidate.measure = team.runners[0].trial.result.measure
            return team

        def show(one: Candidate) -> None:
            tried = sum(other.status != "untried" for other in field) - 1
            if not one.problem or sum(other.problem == one.problem for other in field) == 1:
                self.progress(f"{result.label}: {tried}/{len(field) - 1}", one)

        race = Race(field, start, show)
        winner = race.run(Team([present], track.load), deadline, sure=max(len(asked), 1))
        result.median_ms = median(field[0].times) * 1e3 / job.weighed
        if busy := len(field) > 1 and self._is_busy(track, [present], job.unit.deployment):
            kept = without_load(entries[winner][0].job.unit, winner.changes)
            alike = (one for one in field if one.changes == kept and one.status != "failed")
            winner = next(alike, field[0])
            if winner.changes and not track.does_less_work(entries[winner], entries[field[0]]):
                winner = field[0]
        return Tuning(result, _ranked(field), winner, entries[winner][0].job.unit, busy)

    def _is_busy(
        self, track: Track, runners: Sequence[TrialRunner], on: Target | Deployment
    ) -> bool:
        on_cpu = (one.trial for one in runners if one.trial.deployment.get("device") == "cpu")
        load, threads = track.load, [trial.result.info.get("threads") or 1 for trial in on_cpu]
        if busy := load.spoils(max(threads, default=1)):
            message = f"{load}, so only a large saving of CPU time can win"
            self.report.warning("not-tuned", message, "tune again when it is quiet", on.at(), on)
        return busy


def _ranked(field: Sequence[Candidate]) -> list[Candidate]:
    return sorted(field, key=lambda c: (not c.timed, c.status == "untried", c.relative))
