"""Trials that take turns at being timed, and what other work on the machine did to their times."""

import math
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from statistics import median
from typing import NamedTuple

from confc.trial.machine import Host, cpu_use
from confc.trial.process import Failure
from confc.trial.run import Job, Reference, Trial
from confc.words import count

_TURN = 0.06  # seconds; short, so that both sides of a comparison meet the same noise
_HUNG_AFTER = 30  # times a run of the present settings
_FREE = 0.8  # of the CPUs that a deployment uses; with less to spare, the machine is busy
_LESS_WORK, _WORK_ROUNDS = 0.8, 3


def patience(seconds: float) -> float:
    """After how long a candidate has hung, where the present settings take so long."""
    return 10 + _HUNG_AFTER * seconds


class Load:
    """What other processes took of the CPUs while trials were timed."""

    def __init__(self, host: Host | None = None) -> None:
        self.mask, self.usable = (host.mask, host.usable_cpus) if host else ((), 0)
        self.cpus, self.seconds, self.taken = 0, 0.0, 0.0

    @contextmanager
    def watching(self, trials: Sequence[Trial]) -> Iterator[None]:
        own, started, (_, worked) = _cpu_time(trials), time.monotonic(), cpu_use(self.mask)
        yield
        self.cpus, now = cpu_use(self.mask)
        self.seconds += time.monotonic() - started
        self.taken += now - worked - (_cpu_time(trials) - own)

    @property
    def others(self) -> float:
        """In CPUs."""
        return max(0, self.taken / self.seconds) if self.seconds else 0

    def __str__(self) -> str:
        return (
            f"the machine was busy: other work took {self.others:.1f} of {count(self.cpus, 'CPU')}"
        )

    def spoils(self, threads: int) -> bool:
        needed = min(threads, self.usable)
        return bool(self.cpus) and self.cpus - self.others < _FREE * needed


class TrialRunner:
    """A started trial whose outputs are right. It is paused between its turns."""

    def __init__(self, trial: Trial, reference: Reference) -> None:
        self.trial, self.reference, self.turns = trial, reference, 0
        self.load = Load()
        self.work = 0.0  # the CPU time of a pass in the last turn
        self.seconds = trial.time(0, 1, trial.job.weighed)[0]  # warms the timed cases up
        trial.compare(reference)
        trial.pause()

    def turn(self) -> float:
        """The seconds of one pass through the timed cases."""
        trial = self.trial
        with self.load.watching([trial]):
            started = _cpu_time([trial])
            # The first run after a pause finds the CPU's caches cold, which a quick model feels.
            times = trial.time(_TURN, 2 if self.seconds < 2 * _TURN else 1, trial.job.weighed)
            own = _cpu_time([trial]) - started
        self.turns += 1
        if self.turns % 8 == 0:  # a race between threads spoils only some runs
            trial.compare(self.reference)
        trial.pause()
        self.seconds, self.work = median(times[1:] or times), own / len(times)
        return self.seconds

    def close(self) -> None:
        self.trial.close()


def _cpu_time(trials: Sequence[Trial]) -> float:
    return sum(float(trial.ask("cpu_time", "timing")) for trial in trials)


class Entry(NamedTuple):
    """A job, with what it is held to."""

    job: Job
    reference: Reference
    seconds: float  # of a pass with the present settings


class Team:
    """One or more deployments, which are timed as one."""

    handicap = 1.0

    def __init__(self, runners: Sequence[TrialRunner], load: Load) -> None:
        self.runners = runners
        for runner in runners:
            runner.load = load

    def turn(self) -> float:
        return sum(runner.turn() for runner in self.runners)

    def close(self) -> None:
        for runner in self.runners:
            runner.close()


class Track:
    """Starts the teams of one race."""

    def __init__(self, scratch: Path, timeout: float, host: Host) -> None:
        self.scratch, self.timeout, self.load = scratch, timeout, Load(host)

    def start(self, entries: Sequence[Entry], deadline: float = math.inf, **options: int) -> Team:
        """May raise Failure or OutOfTime. The options are those of generated `load`."""
        runners = []
        with ExitStack() as stack:
            for job, reference, seconds in entries:
                trial = stack.enter_context(Trial(job, self.scratch, self.timeout))
                trial.deadline = deadline
                try:
                    trial.start(**options)
                    trial.timeout = min(trial.timeout, patience(seconds))
                    runners.append(TrialRunner(trial, reference))
                except Failure as failure:
                    if len(entries) > 1:
                        failure.message = f"{job.unit.deployment.name}: {failure.message}"
                    raise
                trial.deadline = math.inf
            stack.pop_all()
        return Team(runners, self.load)

    def does_less_work(self, new: Sequence[Entry], old: Sequence[Entry]) -> bool:
        """By CPU time on one thread, which neither waiting nor spinning adds to."""
        if any(entry.job.unit.deployment.get("device") != "cpu" for entry in old):
            return False
        try:
            with (
                closing(self.start(new, threads=1)) as ours,
                closing(self.start(old, threads=1)) as theirs,
            ):
                ratios = [_work(ours) / _work(theirs) for _ in range(_WORK_ROUNDS)]
        except Failure:
            return False
        return median(ratios) < _LESS_WORK


def _work(team: Team) -> float:
    team.turn()
    return sum(runner.work for runner in team.runners)
