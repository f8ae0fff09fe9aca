"""Finds the fastest of many candidates on a noisy machine, within a deadline.

In the heats, each candidate is timed in turns with the leader, and a slow one is dropped at once.
In the final, the best few and the present settings are timed afresh, so that luck in a heat
decides nothing.
"""

import math
import random
import time
from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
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
# Past the deadline, for one that is well ahead and not yet proved so: so many rounds of the final
# however slow they are, and then more for so many seconds, since it takes 12 to outweigh a stall.
OVERTIME_ROUNDS, OVERTIME_SECONDS = 4, 10
VERY_SLOW = 1.6  # times the leader, after one round
SLOW = 1.25  # times the leader, after three
CONFIDENCE = 0.99
INTERVAL_ROUNDS = 8  # rounds for an interval at that confidence
# Two processes with the same settings differ by a few percent, however long they are timed.
LEAST_GAIN = 0.05
TIE = 0.02

Status = Literal["untried", "failed", "dropped", "finalist"]


class Runner(Protocol):
    @property
    def handicap(self) -> float:
        """How many times its seconds count, by all its turns so far.

        It is kept apart from the times, since a leader that gets one would otherwise flatter
        all that are timed against it.
        """

    def turn(self) -> float:
        """The seconds that a run takes just now. May raise Failure or OutOfTime."""

    def close(self) -> None: ...


@dataclass(eq=False)
class Candidate:
    """Some changes to the settings, and how they fared."""

    changes: Mapping[str, object]  # none for the present settings
    status: Status = "untried"
    relative: float = 1.0  # its time over that of the present settings
    interval: Estimate | None = None  # of `relative`, for a finalist
    handicap: float = 1.0  # its runner's, after the last turn
    problem: str = ""
    wrong: bool = False  # it failed by its outputs
    measure: str | None = None  # that its outputs were judged by
    times: list[float] = field(default_factory=list)  # of its turns in the final

    def fail(self, failure: Failure) -> None:
        self.status, self.problem, self.wrong = "failed", failure.message, failure.wrong
        self.measure = failure.measure

    @property
    def timed(self) -> bool:
        return self.status in ("dropped", "finalist")

    @property
    def bounds(self) -> tuple[float, float] | None:
        """Its interval, where there were rounds enough for one."""
        return self.interval[1:] if self.timed and self.interval and self.interval.low else None


class Race:
    """`candidates[0]` is the present settings; `start` verifies a candidate and readies it.

    The keys in `joint` are good or bad only together, so one loss is not held against a value.
    """

    def __init__(
        self,
        candidates: Sequence[Candidate],
        start: Callable[[Candidate, float], Runner],
        progress: Callable[[Candidate], None] = lambda _: None,
        clock: Callable[[], float] = time.monotonic,
        joint: Collection[str] = (),
    ) -> None:
        self.joint = joint
        self.candidates, self.present = candidates, candidates[0]
        self.start, self.progress, self.clock = start, progress, clock
        self.running: dict[Candidate, Runner] = {}
        self.heats: dict[Candidate, tuple[Candidate, float]] = {}  # the rival, and the ratio to it
        self.turn_time: dict[Candidate, float] = {}
        self.ahead: list[Candidate] = []  # well ahead of the present settings after the heats
        self.quickest: dict[Candidate, float] = {}
        self.retried: set[Candidate] = set()
        self.losses: Counter[tuple[str, object]] = Counter()
        self.untimed = {change for candidate in candidates for change in candidate.changes.items()}

    def run(self, present: Runner, deadline: float, sure: int = 1) -> Candidate:
        """The winner. Closes every runner, and raises Failure if the present settings fail.

        If there is any time at all, the first `sure` candidates are timed, however long it takes.
        """
        self.running[self.present] = present
        self.present.status = "finalist"
        try:
            self._heats(deadline, sure if self.clock() < deadline else 0)
            self.ahead = list(filter(self._is_well_ahead, self.running))
            self._final(deadline)
        finally:
            for runner in self.running.values():
                runner.close()
        # The final has measured the rivals better than their heats did.
        for candidate, (rival, factor) in self.heats.items():
            if candidate.interval is None:
                candidate.relative = rival.relative * factor
        return self._winner()

    def _heats(self, deadline: float, sure: int) -> None:
        waiting = list(self.candidates[1:])
        least, most = (share * (deadline - self.clock()) for share in FINAL_SHARE)
        while (wronged := self._wronged()) or waiting:
            leader = self._leader()
            final = INTERVAL_ROUNDS * self._round_time(skip_present=self._cost(leader) < 0.5)
            kept = least if self._cost(leader) * VERY_SLOW > 1 else min(max(final, least), most)
            # One that fails at once has told nothing, so it gets a stand-in or two.
            failed = sum(candidate.status == "failed" for candidate in self.candidates)
            owed = sure and len(self.candidates) - 1 - len(waiting) < sure + min(failed, 2)
            until = math.inf if owed else deadline - kept
            if self.clock() >= until:
                break
            if candidate := wronged:
                self.retried.add(candidate)
            else:
                candidate = min(waiting, key=lambda candidate: self._priority(candidate, leader))
                waiting.remove(candidate)
            try:
                self.running[candidate] = self.start(candidate, until)
            except OutOfTime:
                break
            except Failure as failure:
                candidate.fail(failure)
            else:
                candidate.status = "finalist"
                self._heat(candidate)
                self.untimed -= set(candidate.changes.items())
            if candidate.status == "failed" or self._cost(candidate) > self._cost(leader) * SLOW:
                self.losses.update(candidate.changes.items() - leader.changes.items())
            self.progress(candidate)
            self._drop_slowest()

    def _wronged(self) -> Candidate | None:
        """The best of those that lost to a leader who has since fallen behind them."""
        out = (c for c in self.candidates if c.status == "dropped" and c not in self.retried)
        best = min(out, key=_score, default=None)
        return best if best and _score(best) < _score(self._leader()) else None

    def _priority(self, candidate: Candidate, leader: Candidate) -> float:
        """Lowest goes first: few changes from the leader, an untimed one, and none that lost."""
        steps = candidate.changes.items() ^ leader.changes.items()
        own = (
            change for change in candidate.changes.items() & steps if change[0] not in self.joint
        )
        distance = sum(0.4 if key in self.joint else 1 for key in {key for key, _ in steps})
        return distance + sum(map(self.losses.__getitem__, own)) - 1.5 * bool(steps & self.untimed)

    def _heat(self, candidate: Candidate) -> None:
        leader = self._leader(but=candidate)
        ratios: list[float] = []
        end = self.clock() + HEAT_SECONDS
        while not ratios or (len(ratios) < HEAT_ROUNDS and self.clock() < end):
            order = (candidate, leader) if len(ratios) % 2 else (leader, candidate)
            # Timing a leader this slow again would cost more than the noise does.
            known = self.quickest.get(leader, 0)
            times = {c: self._turn(c) for c in order if c is candidate or known < HEAT_SECONDS / 2}
            mine, theirs = times[candidate], times.get(leader, known)
            if mine is None:
                return
            if theirs is None:
                leader, ratios = self._leader(but=candidate), []
                continue
            ratios.append(mine / theirs)
            self.heats[candidate] = leader, median(ratios)
            candidate.relative = leader.relative * median(ratios)
            # By its best round, so that one stall of the machine drops nobody.
            limit = SLOW if len(ratios) >= 3 else VERY_SLOW * (2 if len(ratios) == 1 else 1)
            odds = candidate.handicap / leader.handicap
            if min(ratios) * odds > limit:
                self._drop(candidate)
                return
            if max(ratios) * odds < 1 / limit:
                return

    def _drop_slowest(self) -> None:
        ranked = sorted(self._challengers(), key=_score)
        for place, candidate in enumerate(ranked):
            # The runner-up stays however slow, in case the leader fails later.
            far_behind = place > 1 and self._cost(candidate) > VERY_SLOW * self._cost(ranked[0])
            if place >= FINALISTS or far_behind:
                self._drop(candidate)

    def _final(self, deadline: float) -> None:
        shuffle = random.Random(0).shuffle
        skip_present = False  # then the present settings would only use up the others' time
        for number in range(1, FINAL_ROUNDS + 1):
            order = self._challengers() if skip_present else list(self.running)
            shuffle(order)
            for candidate in order:
                if (seconds := self._turn(candidate)) is not None:
                    candidate.times.append(seconds)
            fastest = min(self._challengers(), key=self._cost, default=self.present)
            anchor = ratio(fastest.times, self.present.times).value
            for candidate in self._challengers():
                candidate.interval = ratio(candidate.times, self.present.times, CONFIDENCE)
                chained = anchor * ratio(candidate.times, fastest.times).value
                candidate.relative = chained if skip_present else candidate.interval.value
            leader = self._leader()
            for candidate in self._challengers():
                if _beats(leader, candidate, by=LEAST_GAIN):
                    self._drop(candidate)
            skip_present = skip_present or self._beats_present(leader, by=0.5)
            compared = len(self._challengers()) + (0 if skip_present else 1)
            settled = number >= INTERVAL_ROUNDS and compared <= 1
            left = deadline - self.clock() - self._round_time(skip_present)
            if settled or (left < 0 and not self._earns_overtime(leader, number, -left)):
                return

    def _earns_overtime(self, leader: Candidate, rounds: int, seconds: float) -> bool:
        if self._winner() is not self.present:
            return False
        if self.running.keys() & self.ahead and rounds < OVERTIME_ROUNDS:
            return True
        return self._is_well_ahead(leader) and seconds < OVERTIME_SECONDS

    def _is_well_ahead(self, candidate: Candidate) -> bool:
        return self._cost(candidate) < 1 / SLOW

    def _round_time(self, skip_present: bool) -> float:
        candidates = self._challengers() if skip_present else self.running
        return sum(self.turn_time.get(candidate, 0) for candidate in candidates)

    def _winner(self) -> Candidate:
        gaining = (one for one in self._challengers() if self._cost(one) <= 1 - LEAST_GAIN)
        better = [rival for rival in gaining if self._beats_present(rival, by=0)]
        return min(better, key=_score, default=self.present)

    def _beats_present(self, candidate: Candidate, by: float) -> bool:
        """Against the present settings, a final of few rounds counts only if the heat agrees."""
        credible = len(self.present.times) >= INTERVAL_ROUNDS or candidate in self.ahead
        return credible and _beats(candidate, self.present, by)

    def _turn(self, candidate: Candidate) -> float | None:
        started = self.clock()
        try:
            seconds = self.running[candidate].turn()
        except Failure as failure:
            if candidate is self.present:
                raise
            self._drop(candidate)
            candidate.fail(failure)
            return None
        self.turn_time[candidate] = self.clock() - started
        candidate.handicap = self.running[candidate].handicap
        self.quickest[candidate] = min(seconds, self.quickest.get(candidate, seconds))
        return seconds

    def _cost(self, candidate: Candidate) -> float:
        """Over that of the present settings, with both handicaps."""
        return candidate.relative * candidate.handicap / self.present.handicap

    def _drop(self, candidate: Candidate) -> None:
        self.running.pop(candidate).close()
        candidate.status = "dropped"

    def _challengers(self) -> list[Candidate]:
        return [candidate for candidate in self.running if candidate is not self.present]

    def _leader(self, but: Candidate | None = None) -> Candidate:
        others = (candidate for candidate in self.running if candidate is not but)
        return min(others, key=_score)


def _score(candidate: Candidate) -> float:
    """Its relative time, and a little for each change, so that a tie goes to the shorter spec."""
    return candidate.relative * candidate.handicap * (1 + TIE * len(candidate.changes))


def _beats(candidate: Candidate, other: Candidate, by: float) -> bool:
    """Does it take less time, by more than that share, beyond the noise?"""
    odds = candidate.handicap / other.handicap
    ratios = [odds * a / b for a, b in zip(candidate.times, other.times, strict=False)]
    if len(ratios) >= INTERVAL_ROUNDS:
        return estimate(ratios, CONFIDENCE).high < 1 - by
    # Too few for an interval, as with a slow model: then every round has to be far apart.
    return max(ratios) < min(1 - by, 0.25 ** (1 / len(ratios)))
