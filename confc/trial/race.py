"""Finds the fastest of many candidates on a noisy machine, within a deadline.

In the heats, each candidate is timed in turns with the leader, and a slow one is dropped at once.
In the final, the best few and the present settings are timed afresh, so that luck in a heat
decides nothing.
"""

import random
import time
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from statistics import median
from typing import Literal, Protocol

from confc.trial.process import Failure, OutOfTime
from confc.trial.stats import Estimate, ratio

HEATS_SHARE = 0.75  # of the time
HEAT_ROUNDS = 5
FINALISTS = 3  # beside the present settings; each holds a process
FINAL_ROUNDS = 60
HOPELESS = 1.6  # times the leader, after one round
SLOW = 1.25  # times the leader, after three
CONFIDENCE = 0.99
# Two processes with the same settings differ by a few percent, however long they are timed.
LEAST_GAIN = 0.05
TIE = 0.02

Status = Literal["untried", "failed", "dropped", "finalist"]


class Runner(Protocol):
    def turn(self) -> float:
        """The seconds that a run takes just now. May raise Failure or OutOfTime."""

    def close(self) -> None: ...


@dataclass(eq=False)
class Entry:
    """A candidate and how it fared."""

    changes: Mapping[str, object]  # none for the present settings
    status: Status = "untried"
    relative: float = 1.0  # its time over that of the present settings
    interval: Estimate | None = None  # of `relative`, for a finalist
    problem: str = ""
    times: list[float] = field(default_factory=list)  # of its turns in the final


class Race:
    """`entries[0]` is the present settings; `start` verifies a candidate and readies it."""

    def __init__(
        self,
        entries: Sequence[Entry],
        start: Callable[[Entry, float], Runner],
        progress: Callable[[Entry], None] = lambda _: None,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self.entries, self.present = entries, entries[0]
        self.start, self.progress, self.clock = start, progress, clock
        self.running: dict[Entry, Runner] = {}
        self.heats: dict[Entry, tuple[Entry, float]] = {}  # the rival, and the ratio to it
        self.blame: Counter[tuple[str, object]] = Counter()
        self.novel = {change for entry in entries for change in entry.changes.items()}

    def run(self, present: Runner, deadline: float) -> Entry:
        """The winner. Closes every runner, and raises Failure if the present settings fail."""
        self.running[self.present] = present
        self.present.status = "finalist"
        try:
            self._heats(self.clock() + (deadline - self.clock()) * HEATS_SHARE)
            self._final(deadline)
        finally:
            for runner in self.running.values():
                runner.close()
        # The final has measured the rivals better than their heats did.
        for entry, (rival, factor) in self.heats.items():
            if entry.interval is None:
                entry.relative = rival.relative * factor
        return self._winner()

    def _heats(self, deadline: float) -> None:
        waiting = list(self.entries[1:])
        while waiting and self.clock() < deadline:
            leader = self._leader()
            entry = min(waiting, key=lambda entry: self._promise(entry, leader))
            waiting.remove(entry)
            try:
                self.running[entry] = self.start(entry, deadline)
            except OutOfTime:
                break
            except Failure as failure:
                entry.status, entry.problem = "failed", failure.message
            else:
                entry.status = "finalist"
                self._heat(entry)
                self.novel -= set(entry.changes.items())
            self._learn(entry, leader)
            self.progress(entry)
            self._thin_out()

    def _promise(self, entry: Entry, leader: Entry) -> float:
        """Lowest for one new step from the leader, and highest for what has done badly before."""
        steps = set(entry.changes.items()) ^ set(leader.changes.items())
        return (
            len({key for key, _ in steps})
            + sum(self.blame[change] for change in entry.changes.items() if change in steps)
            - 1.5 * bool(steps & self.novel)
        )

    def _learn(self, entry: Entry, leader: Entry) -> None:
        if entry.status == "failed" or entry.relative > leader.relative * SLOW:
            for change in set(entry.changes.items()) - set(leader.changes.items()):
                self.blame[change] += 1

    def _heat(self, entry: Entry) -> None:
        leader = self._leader(but=entry)
        ratios: list[float] = []
        while len(ratios) < HEAT_ROUNDS:
            order = (entry, leader) if len(ratios) % 2 else (leader, entry)
            times = {each: self._turn(each) for each in order}
            mine, theirs = times[entry], times[leader]
            if mine is None:
                return
            if theirs is None:
                leader, ratios = self._leader(but=entry), []
                continue
            ratios.append(mine / theirs)
            self.heats[entry] = leader, median(ratios)
            entry.relative = leader.relative * median(ratios)
            # By its best round, so that one stall of the machine drops nobody.
            limit = SLOW if len(ratios) >= 3 else HOPELESS * (2 if len(ratios) == 1 else 1)
            if min(ratios) > limit:
                self._drop(entry)
                return

    def _thin_out(self) -> None:
        ranked = sorted(self._challengers(), key=lambda entry: entry.relative + _cost(entry))
        for entry in ranked[FINALISTS:]:
            self._drop(entry)

    def _final(self, deadline: float) -> None:
        shuffle = random.Random(0).shuffle
        for _ in range(FINAL_ROUNDS):
            started = self.clock()
            order = list(self.running)
            shuffle(order)
            for entry in order:
                if (seconds := self._turn(entry)) is not None:
                    entry.times.append(seconds)
            for entry in self._challengers():
                entry.interval = ratio(entry.times, self.present.times, CONFIDENCE)
                entry.relative = entry.interval.value
            leader = self._leader()
            for entry in self._challengers():
                if ratio(entry.times, leader.times, CONFIDENCE).low > 1 + LEAST_GAIN:
                    self._drop(entry)
            settled = len(self.present.times) >= 8 and not self._challengers()
            if settled or 2 * self.clock() - started > deadline:
                return

    def _winner(self) -> Entry:
        better = [
            entry
            for entry in self._challengers()
            if entry.interval and entry.interval.high < 1 and entry.relative <= 1 - LEAST_GAIN
        ]
        return min(better, key=lambda e: e.relative + _cost(e), default=self.present)

    def _turn(self, entry: Entry) -> float | None:
        try:
            return self.running[entry].turn()
        except Failure as failure:
            if entry is self.present:
                raise
            self._drop(entry)
            entry.status, entry.problem = "failed", failure.message
            return None

    def _drop(self, entry: Entry) -> None:
        self.running.pop(entry).close()
        entry.status = "dropped"

    def _challengers(self) -> list[Entry]:
        return [entry for entry in self.running if entry is not self.present]

    def _leader(self, but: Entry | None = None) -> Entry:
        others = (entry for entry in self.running if entry is not but)
        return min(others, key=lambda entry: entry.relative + _cost(entry))


def _cost(entry: Entry) -> float:
    """A setting has to earn its line in the spec."""
    return TIE * entry.relative * len(entry.changes)
