"""Several workers of one deployment under load at once, and the rate and latency that they give."""

import math
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from statistics import median
from typing import TypeVar

from confc.trial.run import Trial
from confc.trial.stats import percentile
from confc.trial.timing import Entry, Track, patience

_TURN = 0.25  # seconds
_STALLS = 2
MOST_JOINED = 64  # requests in a batch
T = TypeVar("T")


@dataclass(eq=False)
class Point:
    """What was measured of one way to serve."""

    workers: int
    batch: int  # the requests that are joined, where each has the most rows
    threads: int | None = None  # of each worker
    rates: list[float] = field(default_factory=list)  # requests a second, in each turn
    latencies: list[float] = field(default_factory=list)
    handicap: float = 1.0  # in a race; more for one that is late

    @property
    def rate(self) -> float:
        return median(self.rates)

    @property
    def p95(self) -> float:
        return percentile(self.latencies, 95)

    def meets(self, limit: float | None) -> bool:
        return limit is None or self.p95 <= limit

    def beats(self, other: "Point") -> bool:
        return self.rate > other.rate and self.p95 < other.p95

    def add(self, rate: float, latencies: Sequence[float], limit: float | None) -> float:
        """Adds a turn, and gives its seconds a request.

        The p95 of a few runs is their slowest, so the race lets a stall or two pass.
        """
        self.rates.append(rate)
        self.latencies += latencies
        late = sum(seconds > limit for seconds in self.latencies) if limit else 0
        allowed = 0.05 * len(self.latencies) + _STALLS
        self.handicap = 2 * (self.p95 / limit) ** 2 if limit and late > allowed else 1
        return 1 / rate


def requests_in(max_batch: int, rows: Sequence[int]) -> list[int]:
    """How many requests of each case fit into a batch."""
    return [min(max(max_batch // size, 1), MOST_JOINED) if size else 1 for size in rows]


class Pool:
    """Each worker is a process, and always has a request or a whole batch to run."""

    def __init__(self, entry: Entry, workers: int, track: Track, limit: float | None) -> None:
        self.entry, self.track, self.limit = entry, track, limit
        self.trials: list[Trial] = []
        self.requests: Sequence[int] = ()
        self.point, self._turns = Point(workers, 1), 0
        self._threads = ThreadPoolExecutor(workers)

    def start(self, requests: Sequence[int], deadline: float = math.inf) -> "Pool":
        """May raise Failure or OutOfTime, and is closed then."""
        try:
            # In this thread, since a worker dies with the thread that started it.
            for _ in range(self.point.workers):
                self.trials.append(Trial(self.entry.job, self.track.scratch, self.track.timeout))
                self.trials[-1].deadline = deadline
            self._each(Trial.start)
            self.join(requests)
        except BaseException:
            self.close()
            raise
        for trial in self.trials:
            trial.deadline = math.inf
        return self

    def join(self, requests: Sequence[int]) -> None:
        """Go on with batches of so many requests, for a new point, if the answers stay right."""
        workers, threads = self.point.workers, self.trials[0].result.info.get("threads")
        self.requests, self.point = requests, Point(workers, min(requests), threads)
        for trial in self.trials:
            slowest = self.entry.seconds * max(requests) * workers
            trial.timeout = min(self.track.timeout, patience(slowest))
        self._serve(0)
        self._rest(check=True)

    @property
    def handicap(self) -> float:
        return self.point.handicap

    def turn(self) -> float:
        with self.track.load.watching(self.trials):
            served = self._serve(_TURN)
        self._turns += 1
        self._rest(check=self._turns % 8 == 0)
        # The first pass after a pause finds the CPU's caches cold.
        served = [passes[1:] or passes for passes in served]
        rate = sum(sum(self.requests) * len(own) / sum(map(sum, own)) for own in served)
        # The first request of a batch has waited for the others to arrive.
        latencies = [
            seconds + (joined - 1) / rate
            for passes in served
            for runs in passes
            for seconds, joined in zip(runs, self.requests, strict=True)
        ]
        return self.point.add(rate, latencies, self.limit)

    def close(self) -> None:
        for trial in self.trials:
            trial.close()
        self._threads.shutdown()

    def _serve(self, seconds: float) -> list[list[list[float]]]:
        doing = f"running batches of {max(self.requests)}" if max(self.requests) > 1 else "timing"
        load = {"seconds": seconds, "requests": self.requests}
        return self._each(lambda trial: trial.ask("serve", doing, **load))

    def _rest(self, check: bool) -> None:
        if check:
            self._each(lambda trial: trial.compare(self.entry.reference))
        for trial in self.trials:
            trial.pause()

    def _each(self, step: Callable[[Trial], T]) -> list[T]:
        return list(self._threads.map(step, self.trials))
