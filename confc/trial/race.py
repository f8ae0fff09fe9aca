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
from confc.trial.stats import Estimate, estimate, ratio

FINAL_SHARE = 0.2, 0.5  # of the time: the least, and the most for a slow model
HEAT_ROUNDS = 5
HEAT_SECONDS = 2.5  # after which no further round of a heat begins
FINALISTS = 3  # beside the present settings; each holds a process
FINAL_ROUNDS = 60
HOPELESS = 1.6  # times the leader, after one round
SLOW = 1.25  # times the leader, after three
CONFIDENCE = 0.99
ENOUGH = 8  # rounds for an interval at that confidence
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
        self.turn_time: dict[Entry, float] = {}
        self.ahead: list[Entry] = []  # well ahead of the present settings after the heats
        self.quickest: dict[Entry, float] = {}
        self.blame: Counter[tuple[str, object]] = Counter()
        self.novel = {change for entry in entries for change in entry.changes.items()}

    def run(self, present: Runner, deadline: float) -> Entry:
        """The winner. Closes every runner, and raises Failure if the present settings fail."""
        self.running[self.present] = present
        self.present.status = "finalist"
        try:
            self._heats(deadline)
            self.ahead = [entry for entry in self.running if entry.relative < 1 / SLOW]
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
        least, most = (share * (deadline - self.clock()) for share in FINAL_SHARE)
        while waiting:
            leader = self._leader()
            final = ENOUGH * self._round_time(outrun=leader.relative < 0.5)
            until = deadline - (
                least if leader.relative * HOPELESS > 1 else min(max(final, least), most)
            )
            if self.clock() >= until:
                break
            entry = min(waiting, key=lambda entry: self._promise(entry, leader))
            waiting.remove(entry)
            try:
                self.running[entry] = self.start(entry, until)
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
        end = self.clock() + HEAT_SECONDS
        while not ratios or (len(ratios) < HEAT_ROUNDS and self.clock() < end):
            order = (entry, leader) if len(ratios) % 2 else (leader, entry)
            # Timing a leader this slow again would cost more than the noise does.
            known = self.quickest.get(leader, 0)
            times = {e: self._turn(e) for e in order if e is entry or known < HEAT_SECONDS / 2}
            mine, theirs = times[entry], times.get(leader, known)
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
            if max(ratios) < 1 / limit:
                return

    def _thin_out(self) -> None:
        ranked = sorted(self._challengers(), key=lambda entry: entry.relative + _cost(entry))
        for place, entry in enumerate(ranked):
            # The runner-up stays however slow, in case the leader fails later.
            if place >= FINALISTS or (place > 1 and entry.relative > HOPELESS * ranked[0].relative):
                self._drop(entry)

    def _final(self, deadline: float) -> None:
        shuffle = random.Random(0).shuffle
        outrun = False  # then the present settings would only use up the others' time
        for number in range(1, FINAL_ROUNDS + 1):
            order = self._challengers() if outrun else list(self.running)
            shuffle(order)
            for entry in order:
                if (seconds := self._turn(entry)) is not None:
                    entry.times.append(seconds)
            pace = min(self._challengers(), key=lambda e: e.relative, default=self.present)
            anchor = ratio(pace.times, self.present.times).value
            for entry in self._challengers():
                entry.interval = ratio(entry.times, self.present.times, CONFIDENCE)
                chained = anchor * ratio(entry.times, pace.times).value
                entry.relative = chained if outrun else entry.interval.value
            leader = self._leader()
            for entry in self._challengers():
                if _beats(leader, entry, by=LEAST_GAIN):
                    self._drop(entry)
            outrun = outrun or self._outdoes(leader, by=0.5)
            settled = number >= ENOUGH and len(self._challengers()) <= outrun
            if settled or self.clock() + self._round_time(outrun) > deadline:
                return

    def _round_time(self, outrun: bool) -> float:
        entries = self._challengers() if outrun else self.running
        return sum(self.turn_time.get(entry, 0) for entry in entries)

    def _winner(self) -> Entry:
        better = [
            entry
            for entry in self._challengers()
            if entry.relative <= 1 - LEAST_GAIN and self._outdoes(entry, by=0)
        ]
        return min(better, key=lambda e: e.relative + _cost(e), default=self.present)

    def _outdoes(self, entry: Entry, by: float) -> bool:
        """Against the present settings, a final of few rounds counts only if the heat agrees."""
        credible = len(self.present.times) >= ENOUGH or entry in self.ahead
        return credible and _beats(entry, self.present, by)

    def _turn(self, entry: Entry) -> float | None:
        started = self.clock()
        try:
            seconds = self.running[entry].turn()
        except Failure as failure:
            if entry is self.present:
                raise
            self._drop(entry)
            entry.status, entry.problem = "failed", failure.message
            return None
        self.turn_time[entry] = self.clock() - started
        self.quickest[entry] = min(seconds, self.quickest.get(entry, seconds))
        return seconds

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


def _beats(entry: Entry, other: Entry, by: float) -> bool:
    """Does it take less time, by more than that share, beyond the noise?"""
    ratios = [a / b for a, b in zip(entry.times, other.times, strict=False)]
    if len(ratios) >= ENOUGH:
        return estimate(ratios, CONFIDENCE).high < 1 - by
    # Too few for an interval, as with a slow model: then every round has to be far apart.
    return max(ratios) < min(1 - by, 0.25 ** (1 / len(ratios)))
