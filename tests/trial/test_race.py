"""The search, on a simulated machine with its own clock and heavy noise."""

import itertools
import math
import random
from types import SimpleNamespace

import pytest

from confc.trial.pool import Point
from confc.trial.process import Failure, OutOfTime
from confc.trial.race import FINALISTS, Candidate, Race
from confc.trial.stats import estimate, percentile
from confc.trial.throughput import JOINT, best_within
from confc.trial.unit import BATCH


class Machine:
    def __init__(self, seed, speed):
        self.random, self.speed = random.Random(seed), speed
        self.now, self.alive, self.most_alive = 0.0, 0, 0
        self.turns = {}

    def start(self, candidate, deadline):
        self.now += 2
        if self.now > deadline:
            self.now = deadline
            raise OutOfTime
        self.speed(candidate.changes, 0)
        return Runner(self, candidate)

    def race(self, space, budget=60):
        self.candidates = [Candidate(changes) for changes in space]
        race = Race(self.candidates, self.start, clock=lambda: self.now)
        return race.run(Runner(self, self.candidates[0]), budget)


class Runner:
    handicap = 1

    def __init__(self, machine, candidate):
        self.machine, self.candidate = machine, candidate
        machine.alive += 1
        machine.most_alive = max(machine.most_alive, machine.alive)

    def turn(self):
        machine = self.machine
        turns = machine.turns[self.candidate] = machine.turns.get(self.candidate, 0) + 1
        spell = 1.5 if int(machine.now / 5) % 2 else 1
        stall = 3 if machine.random.random() < 0.05 else 1
        noise = spell * stall * machine.random.lognormvariate(0, 0.08)
        seconds = machine.speed(self.candidate.changes, turns) * noise
        machine.now += max(seconds, 0.08)
        return seconds

    def close(self):
        self.machine.alive -= 1


def space(**axes):
    """Every combination; the first value of an axis is the present one."""
    return [
        {key: value for key, value in zip(axes, values, strict=True) if value != axes[key][0]}
        for values in itertools.product(*axes.values())
    ]


def test_it_comes_near_the_best_of_more_candidates_than_it_has_time_for():
    factors = {"a": [1, 0.7, 5], "b": [1, 1.8, 0.8], "c": [1, 1.01], "d": [1, 0.85], "e": [1, 1.3]}

    def speed(changes, _):
        return 0.05 * math.prod(changes.values())

    near = 0
    for seed in range(40):
        machine = Machine(seed, speed)
        winner = machine.race(space(**factors))
        near += speed(winner.changes, 0) <= 1.1 * 0.05 * 0.7 * 0.8 * 0.85
        assert machine.now < 61
        assert (machine.alive, machine.most_alive) == (0, FINALISTS + 2)
        assert any(candidate.status == "untried" for candidate in machine.candidates)
    assert near >= 38


def test_noise_alone_does_not_change_the_settings():
    changed = [
        Machine(seed, lambda *_: 0.05).race(space(a=[0, 1, 2], b=[0, 1, 2])).changes
        for seed in range(60)
    ]
    assert not any(changed)


@pytest.mark.parametrize(("present", "others"), [(4, 0.05), (1.5, 0.7), (5, 0.5)])
def test_slow_runs_still_leave_time_to_decide(present, others):
    def speed(changes, _):
        return others * changes.get("b", 1) if "a" in changes else present

    winners = [Machine(seed, speed).race(space(a=[0, 1], b=[1, 0.7, 2])) for seed in range(30)]
    assert sum("a" in winner.changes for winner in winners) >= 27


@pytest.mark.parametrize("seconds", [1, 3, 10])
def test_few_rounds_of_noise_rarely_change_the_settings(seconds):
    winners = [Machine(seed, lambda *_: seconds).race(space(a=[0, 1, 2])) for seed in range(100)]
    assert sum(bool(winner.changes) for winner in winners) <= 3


@pytest.mark.parametrize("share", [0.6, 0.7])
def test_a_stall_in_a_short_final_does_not_lose_a_large_gain(share):
    """As when a target's three models and its runtimes share the default budget."""

    def speed(changes, _):
        return 0.25 * (share if "a" in changes else 1) * changes.get("b", 1)

    machines = [Machine(seed, speed) for seed in range(100)]
    winners = [machine.race(space(b=[1, 1.7, 2], a=[0, 1]), budget=9) for machine in machines]
    assert sum(winner.changes == {"a": 1} for winner in winners) >= 85
    assert max(machine.now for machine in machines) < 22


def test_a_hopeless_candidate_gets_one_turn():
    machine = Machine(0, lambda changes, _: 0.5 if changes else 0.02)
    assert machine.race(space(a=[0, 1])).changes == {}
    assert (machine.candidates[1].status, machine.turns[machine.candidates[1]]) == ("dropped", 1)


@pytest.mark.parametrize("failing_turn", [0, 1, 9, 20])
def test_the_fastest_does_not_win_if_it_fails_at_any_point(failing_turn):
    def speed(changes, turn):
        if changes.get("a") == 1 and turn == failing_turn:
            raise Failure("crashed")
        return {None: 0.05, 1: 0.01, 2: 0.0103}[changes.get("a")]

    machine = Machine(0, speed)
    assert machine.race(space(a=[0, 1, 2])).changes == {"a": 2}
    assert (machine.candidates[1].status, machine.candidates[1].problem) == ("failed", "crashed")
    assert machine.alive == 0


def test_with_no_time_the_present_settings_stay():
    machine = Machine(0, lambda changes, _: 0.01 if changes else 0.05)
    assert machine.race(space(a=[0, 1]), budget=0).changes == {}
    assert machine.candidates[1].status == "untried"


def test_intervals_are_the_sign_tests():
    assert estimate(range(1, 6)) == (3, 0, math.inf)
    assert estimate(range(1, 7)) == (3.5, 1, 6)
    assert estimate(range(1, 21)) == (10.5, 6, 15)
    assert estimate(range(1, 21), 0.99) == (10.5, 4, 17)


def test_percentile():
    assert [percentile(range(1, n + 1), 95) for n in (1, 10, 20, 100)] == [1, 10, 19, 95]


def test_a_candidate_is_timed_even_if_its_start_outlasts_the_budget():
    machine = Machine(0, lambda changes, _: 0.1 if changes else 0.3)
    assert machine.race(space(a=[0, 1, 2]), budget=1).changes == {"a": 1}
    assert machine.candidates[2].status == "untried"


class Server:
    """A model that gains from batches, on two CPUs where one run in fifty stalls."""

    def __init__(self, seed, limit, slowdown):
        """Every other quarter of a minute, it is slower by that factor."""
        self.random, self.now, self.points = random.Random(seed), 0.0, {}
        self.limit, self.slowdown, self.phase = limit, slowdown, seed % 30

    @staticmethod
    def rate(changes):
        batch, workers = changes.get(BATCH, 32) or 1, changes.get("workers", 1)
        threads = 1 if workers > 1 else changes.get("threads", 2)
        each = (1.8 if threads > 1 else 1) * (0.8 if changes.get("quiet") else 1)
        return workers * each * changes.get("level", 1) * batch / (0.0035 + 0.002 * batch)

    def start(self, candidate, deadline=math.inf):
        self.now += 1.5
        workers, batch = candidate.changes.get("workers", 1), candidate.changes.get(BATCH, 32) or 1
        point = self.points[candidate] = Point(workers, batch)

        def turn():
            self.now += 0.3
            usual = self.rate(candidate.changes) * self.random.lognormvariate(0, 0.1)
            usual /= self.slowdown if (self.now + self.phase) // 15 % 2 else 1
            runs = [
                workers * batch / usual + 0.03 * (self.random.random() < 0.02)
                for _ in range(max(int(0.25 * usual / batch), 1))
            ]
            rate = workers * batch * len(runs) / sum(runs)
            seconds = point.add(rate, [run + (batch - 1) / rate for run in runs], self.limit)
            runner.handicap = point.handicap
            return seconds

        runner = SimpleNamespace(turn=turn, close=lambda: None)
        return runner

    def pick(self, budget):
        axes = {"workers": [1, 2], BATCH: [32, 0, 2, 4, 8, 16], "level": [1, 1.01]}
        every = space(**axes, threads=[2, 1], quiet=[False, True])
        field = [Candidate(c) for c in every if len(c.keys() & {"workers", "threads", "quiet"}) < 2]
        race = Race(field, self.start, clock=lambda: self.now, joint=JOINT)
        return best_within(self.limit, self.points, race.run(self.start(field[0]), budget)).changes


def test_a_search_for_throughput_is_not_misled_by_stalls_or_by_batches_that_are_late():
    best = Server.rate({"workers": 2, BATCH: 8})
    picks = [Server(seed, 0.05, slowdown=1).pick(60) for seed in range(40)]
    assert sum(Server.rate(pick) > 0.9 * best for pick in picks) >= 36


@pytest.mark.parametrize("limit", [0.035, 0.04])
def test_a_leader_that_turns_out_late_does_not_take_good_candidates_with_it(limit):
    """Batches of 8 keep to the limit only while the machine is quick."""
    best = Server.rate({"workers": 2, BATCH: 4})
    shares = [Server.rate(Server(seed, limit, slowdown=1.4).pick(120)) / best for seed in range(40)]
    assert min(shares) > 0.8 and sum(share > 0.9 for share in shares) >= 36


def test_one_that_lost_to_a_leader_who_then_fails_is_tried_again():
    def speed(changes, turn):
        if changes.get("a") == 2 and turn > 4:
            raise Failure("crashed")
        return {None: 0.05, 1: 0.005, 2: 0.001}.get(changes.get("a"), 0.1)

    order = [{}, {"a": 2}, {"a": 1}, *({"a": n} for n in range(3, 9))]
    assert Machine(0, speed).race(order).changes == {"a": 1}
