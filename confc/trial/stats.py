"""Statistics for timings, whose noise follows no known distribution."""

import math
from collections.abc import Sequence
from itertools import accumulate
from statistics import median
from typing import NamedTuple


class Estimate(NamedTuple):
    """A median and its confidence interval, which is 0 to infinity if samples are too few."""

    value: float
    low: float
    high: float


def percentile(samples: Sequence[float], percent: int) -> float:
    """The least sample that `percent` of them do not exceed."""
    return sorted(samples)[max(0, math.ceil(len(samples) * percent / 100) - 1)]


def estimate(samples: Sequence[float], confidence: float = 0.95) -> Estimate:
    """The interval is the sign test's: each sample falls below the true median by a coin's toss."""
    ordered, count = sorted(samples), len(samples)
    tails = accumulate(math.comb(count, below) for below in range(count + 1))
    outside = sum(ways / 2**count <= (1 - confidence) / 2 for ways in tails)
    if not outside:
        return Estimate(median(ordered), 0, math.inf)
    return Estimate(median(ordered), ordered[outside - 1], ordered[-outside])


def ratio(times: Sequence[float], base: Sequence[float], confidence: float = 0.95) -> Estimate:
    """`times` over `base`, round by round, so that a slow spell of the machine cancels out."""
    return estimate([a / b for a, b in zip(times, base, strict=False)], confidence)
