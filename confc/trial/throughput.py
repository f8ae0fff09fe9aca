"""`tune --for throughput`: the most requests a second within a latency."""

import math
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, suppress
from itertools import groupby
from typing import NamedTuple

from confc.diagnostics import Report
from confc.ir import Program
from confc.resolve.files import ModelFiles
from confc.trial import machine
from confc.trial.edit import write_winners
from confc.trial.pool import Point, Pool, requests_in
from confc.trial.precisions import report_untried, suggest_precision
from confc.trial.process import Failure, OutOfTime, workspace
from confc.trial.race import Candidate, Race
from confc.trial.run import Job, Measurement
from confc.trial.search import Budget, Progress, TuneOptions, standard, warn_of_budget
from confc.trial.space import Changes, Unsupported, candidates, thread_counts, workers_of
from confc.trial.timing import Entry, Track, TrialRunner
from confc.trial.unit import BATCH, Unit, vary
from confc.trial.verify import Options, Verifier

BATCHES = (2, 4, 8, 16, 32)  # requests
JOINT = "workers", BATCH
_POOLS = 5  # that a race may hold at once
_MOST_ON_A_DEVICE = 4  # workers
_ADVICE_SHARE, _ADVICE_TURNS = 0.15, 3


class Subject(NamedTuple):
    """A deployment that verifies as it is."""

    entry: Entry
    result: Measurement
    precisions: Sequence[str]
    rows: Sequence[int]  # of each request
    batches: Sequence[int]  # in rows; none for a model that can't be batched

    def requests(self, unit: Unit) -> list[int]:
        return requests_in(unit.max_batch or 0, self.rows)

    def pool(self, unit: Unit, track: Track, limit: float | None) -> Pool:
        entry = self.entry._replace(job=self.entry.job._replace(unit=unit))
        return Pool(entry, workers_of(unit), track, limit)


class Served(NamedTuple):
    present: Measurement
    field: Sequence[Candidate] = ()  # the present settings first
    points: Mapping[Candidate, Point] = {}  # of those that were measured, and are right
    winner: Candidate | None = None  # None if none keeps to the limit
    tuned: Unit | None = None
    joined: Sequence[Point] = ()  # the winner's, if a program of the user's were to join requests
    busy: bool = False

    @property
    def changes(self) -> Changes:
        return dict(self.winner.changes) if self.winner and not self.busy else {}

    def is_unbeaten(self, point: Point) -> bool:
        return not any(other.beats(point) for other in self.points.values())


def tune_throughput(
    program: Program, options: Options, request: TuneOptions, report: Report, progress: Progress
) -> tuple[list[Served], bool]:
    """Each deployment's outcome, and whether the spec was changed."""
    original, outcomes = program.spec.read_bytes(), []
    with workspace() as scratch:
        search = Search(Verifier(program, options, scratch, report), request, progress)
        for _, jobs in groupby(search.verifier.jobs, key=lambda job: job.unit.target.name):
            outcomes += search.target(list(jobs))
        # A target's models were tuned for one number of workers, so they are written together.
        spoilt = {one.present.target for one in outcomes if one.busy}
        hosts = search.verifier.hosts()
        winners = [
            (one.changes, one.tuned, hosts[one.present.target])
            for one in outcomes
            if one.changes and one.tuned and one.present.target not in spoilt
        ]
        if not (winners and request.write and report.passes(request.strict)):
            return outcomes, False
        return outcomes, write_winners(program.spec, original, options.overrides, winners, report)


class Search:
    def __init__(self, verifier: Verifier, request: TuneOptions, progress: Progress) -> None:
        self.verifier, self.request, self.progress = verifier, request, progress
        self.report, self.budget = verifier.report, Budget(request.budget, verifier.jobs)

    def target(self, jobs: Sequence[Job]) -> list[Served]:
        """The slowest model chooses the workers, which the others then have too."""
        found = [Measurement.of(job) if job.skipped else self.prepare(job) for job in jobs]
        done = {one.model: Served(one) for one in found if isinstance(one, Measurement)}
        subjects = [one for one in found if isinstance(one, Subject)]
        workers = self.worker_counts(subjects) if subjects and not done else []
        overrides = list(self.verifier.options.overrides)
        for subject in sorted(subjects, key=lambda one: -one.entry.seconds / len(one.rows)):
            served = done[subject.result.model] = self._race(subject, workers, overrides)
            if chosen := served.changes.get("workers"):
                overrides.append(f"targets.{subject.result.target}.workers={chosen}")
            workers = []
        if not self.request.precisions:
            suggest_precision(self.verifier, jobs)
        return [done[job.unit.deployment.name] for job in jobs]

    def prepare(self, job: Job) -> Subject | Measurement:
        """Only a measurement, if the present settings fail."""
        self.progress(f"{job.unit.deployment.label}: verifying the present settings", None)
        job = self.verifier.references.settle(job)
        reference = self.verifier.references.find(job)
        with self.verifier.trial(job) as trial:
            trial.start()
            seconds = TrialRunner(trial, reference).turn()
            result, precisions = trial.result, self.request.precisions
            result.median_ms = seconds * 1e3 / job.weighed
            result.peak_memory = trial.ask("memory", "measuring")
            reference, precisions = standard(self.verifier, trial, reference, precisions)
            rows = trial.ask("rows", "measuring", cases=job.weighed)
            batches = _batches(job.unit, rows)
            try:
                if batches:
                    pair = {"seconds": 0, "requests": [2] * len(rows)}
                    trial.ask("serve", "running two requests as one", **pair)
                    trial.judge(reference, Measurement.of(job))
            except Failure as failure:
                batches = []
                self._report_unbatched(job.unit, failure)
                if job.unit.max_batch:
                    result.verdict, result.reason = "failed", failure.message
                    return result
            return Subject(Entry(job, reference, seconds), result, precisions, rows, batches)
        return trial.result

    def _report_unbatched(self, unit: Unit, failure: Failure) -> None:
        deployment, message = unit.deployment, f"it can't be batched: {failure.message}"
        if unit.max_batch:
            help = f"set {BATCH} = 0"
            self.report.error("verify-failed", message, help, deployment.at(BATCH), deployment)
        else:
            help = "it is searched without batches"
            self.report.note("not-tuned", message, help, deployment.at(), deployment)

    def worker_counts(self, subjects: Sequence[Subject]) -> list[int]:
        """Those to try beside one; none where the spec has chosen."""
        unit = subjects[0].entry.job.unit
        if unit.target.written("workers") or unit.partial:
            return []
        deployments = [subject.entry.job.unit.deployment for subject in subjects]
        fixed = [threads for one in deployments if isinstance(threads := one.get("threads"), int)]
        most = self.verifier.host(subjects[0].entry.job).usable_cpus // max(fixed, default=1)
        if any(one.get("device") != "cpu" for one in deployments):
            most = min(most, _MOST_ON_A_DEVICE)
        sizes = [subject.result.peak_memory or 0 for subject in subjects]
        if (free := machine.free_memory()) and any(sizes):
            most = min(most, free // max(sum(sizes), _POOLS * max(sizes)))
        return [count for count in (most, *thread_counts(most)) if count > 1]

    def space(
        self, subject: Subject, workers: Sequence[int], overrides: Sequence[str]
    ) -> Iterator[tuple[Changes, Unit]]:
        """The present settings first."""
        unit, files = subject.entry.job.unit, ModelFiles(subject.entry.job.unit.program.spec.parent)
        searched = unit.max_batch is not None and not unit.deployment.written(BATCH)
        same = unit.max_batch if max(subject.requests(unit)) > 1 else 0
        cpus = self.verifier.host(subject.entry.job).usable_cpus
        sizes = [size for size in (0, *subject.batches) if searched and size != same]
        for count in (None, *workers):
            own = {"workers": count} if count else {}
            forced = [
                *overrides,
                *(f"targets.{unit.target.name}.workers={n}" for n in own.values()),
            ]
            base = vary(unit, forced, {}, files)
            if not isinstance(base, Unit) or (count and not _has_workers(base)):
                continue
            for changes, other in candidates(base, forced, subject.precisions, cpus):
                # Without a server, fixed threads would leave `workers` with no effect.
                if workers_of(base) > 1 and _has_workers(base) and not _has_workers(other):
                    continue
                yield {**own, **changes}, other
                for size in sizes:
                    batched = vary(base, forced, {**changes, BATCH: size}, files)
                    if isinstance(batched, Unit):
                        yield {**own, **changes, BATCH: size}, batched

    def _race(self, subject: Subject, workers: Sequence[int], overrides: Sequence[str]) -> Served:
        unit, limit, end = subject.entry.job.unit, self.request.p95, self.budget.deadline()
        deployment, track = unit.deployment, self.verifier.track(subject.entry.job)
        advises = unit.max_batch is None and bool(subject.batches)
        deadline = end - advises * _ADVICE_SHARE * (end - time.monotonic())
        space = self.space(subject, workers, overrides)
        units = {Candidate(changes): other for changes, other in space}
        field, unsupported = sorted(units, key=_order), Unsupported()
        points: dict[Candidate, Point] = {}

        def start(candidate: Candidate, deadline: float = math.inf) -> Pool:
            with unsupported.watching(unit := units[candidate]):
                pool = subject.pool(unit, track, limit).start(subject.requests(unit), deadline)
            points[candidate], candidate.measure = pool.point, pool.trials[0].result.measure
            return pool

        def show(one: Candidate) -> None:
            if one.timed:
                tried = sum(other.status != "untried" for other in field) - 1
                self.progress(f"{deployment.label}: {tried}/{len(field) - 1}", one)

        race = Race(field, start, show, joint=JOINT)
        try:
            fastest = race.run(start(field[0]), deadline)
        except Failure as failure:
            subject.result.verdict, subject.result.reason = "failed", failure.message
            help, at = "try fewer workers, or a smaller batch", deployment.at(BATCH, "workers")
            self.report.error("verify-failed", failure.message, help, at, deployment)
            return Served(subject.result)
        points = {one: point for one, point in points.items() if one.timed}
        winner = best_within(limit, points, fastest)
        busy = track.load.spoils(track.load.usable if deployment.get("device") == "cpu" else 1)
        tuned = units[winner] if winner else None
        served = Served(subject.result, field, points, winner, tuned, busy=busy)
        self._report(served, subject, track)
        report_untried(self.verifier, subject.entry.job, subject.precisions, field)
        if advises and served.tuned and not served.busy:
            served = served._replace(joined=list(self._joined(subject, served.tuned, track, end)))
        return served

    def _joined(self, subject: Subject, unit: Unit, track: Track, end: float) -> Iterator[Point]:
        with suppress(Failure, OutOfTime), closing(subject.pool(unit, track, None)) as pool:
            pool.start(subject.requests(unit), end)
            for size in subject.batches:
                pool.join(requests_in(size, subject.rows))
                for _ in range(_ADVICE_TURNS):
                    pool.turn()
                yield pool.point
                if time.monotonic() > end or not pool.point.meets(self.request.p95):
                    return

    def _report(self, served: Served, subject: Subject, track: Track) -> None:
        deployment = subject.entry.job.unit.deployment
        at = deployment.at()
        if {one.status for one in served.field[1:]} == {"untried"}:
            warn_of_budget(deployment, self.report)
        if served.busy:
            message = f"{track.load}, so these figures choose nothing"
            self.report.warning("not-tuned", message, "tune again when it is quiet", at, deployment)
        if served.winner is None and self.request.p95:
            least = min(point.p95 for point in served.points.values())
            message = f"nothing tried keeps to a p95 of {self.request.p95 * 1e3:g} ms"
            help = f"the lowest was {least * 1e3:.4g} ms; raise --p95, or try --precisions"
            self.report.error("not-tuned", message, help, at, deployment)


def best_within(
    limit: float | None, points: Mapping[Candidate, Point], fastest: Candidate
) -> Candidate | None:
    """The race's winner, unless its turns together are past the limit."""
    within = [one for one, point in points.items() if point.meets(limit)]
    others = max(within, key=lambda one: points[one].rate, default=None)
    return fastest if fastest in within else others


def _has_workers(unit: Unit) -> bool:
    return "workers" in unit.deployment.values


def _order(candidate: Candidate) -> tuple[bool, ...]:
    """Among equals a race goes by this, and the workers matter most."""
    changes = candidate.changes
    return bool(changes), "workers" not in changes, BATCH not in changes


def _batches(unit: Unit, rows: Sequence[int]) -> list[int]:
    """Those that the model's inputs and the spec's ranges have room for."""
    deployment = unit.deployment
    free = all(t.shape is None or t.shape[:1] == (-1,) for t in deployment.model.declared.values())
    if not (free and all(rows)):
        return []
    sizes = [requests * max(rows) for requests in BATCHES]
    most = min((shapes.max[0] for shapes in deployment.inputs.values()), default=sizes[-1])
    return sorted({min(size, most) for size in sizes if most >= sizes[0]})
