"""A target on each other runtime, as the candidates of a race in which its models run as one."""

from collections.abc import Sequence
from contextlib import ExitStack

from confc.diagnostics import Diagnostic
from confc.trial.move import Move, move
from confc.trial.precisions import lowered
from confc.trial.process import Failure
from confc.trial.race import Candidate
from confc.trial.timing import Entry, Team, Track
from confc.trial.unit import vary
from confc.trial.verify import Verifier


class Rivals:
    def __init__(
        self, verifier: Verifier, content: bytes, present: Sequence[Entry], track: Track
    ) -> None:
        """`content` is that of the spec."""
        self._overrides, self._track = verifier.options.overrides, track
        self.present = Candidate({})
        self.field = [self.present]
        self.entries = {self.present: list(present)}  # as each is run
        self._moves = {self.present: Move(content, [], [])}
        self._misfits: dict[Candidate, str] = {}
        self._bases: dict[Candidate, Candidate] = {}  # of those at a lower precision
        for runtime, python in verifier.other_runtimes(present[0].job).items():
            self.field.append(candidate := Candidate({"runtime": runtime}))
            try:
                self._move(candidate, runtime, python)
            except ValueError as error:
                self._misfits[candidate] = str(error)

    def _move(self, candidate: Candidate, runtime: str, python: str) -> None:
        present, content = self.entries[self.present], self._moves[self.present].content
        first, entries = present[0].job.unit, []
        moved = move(first.program.spec, content, self._overrides, first.target.name, runtime)
        for entry, alone in zip(present, moved.units, strict=True):
            if isinstance(unit := vary(alone, self._overrides, {}), Diagnostic):
                raise ValueError(unit.message)
            entries.append(entry._replace(job=entry.job._replace(unit=unit, python=python)))
        self._moves[candidate], self.entries[candidate] = moved, entries

    def add_precision(self, precision: str, models: Sequence[str]) -> None:
        """Each runtime again, with these models lowered: the fastest in fp32 may not have it."""
        for base in self._moves:
            entries = [
                self._lower(entry, precision) if entry.job.unit.deployment.name in models else entry
                for entry in self.entries[base]
            ]
            if any(new is not old for new, old in zip(entries, self.entries[base], strict=True)):
                self.field.append(candidate := Candidate({**base.changes, "precision": precision}))
                self.entries[candidate], self._bases[candidate] = entries, base

    def _lower(self, entry: Entry, precision: str) -> Entry:
        unit = lowered(entry.job.unit, self._overrides, precision)
        return entry._replace(job=entry.job._replace(unit=unit)) if unit else entry

    def outcome(self, winner: Candidate) -> tuple[Move, list[Entry]]:
        """Its runtime alone, since each model's own search decides on its precision."""
        base = self._bases.get(winner, winner)
        return self._moves[base], self.entries[base]

    def start(self, candidate: Candidate, deadline: float) -> Team:
        if candidate in self._misfits:
            raise Failure(self._misfits[candidate])
        if candidate not in self._bases:
            return self._track.start(self.entries[candidate], deadline)
        entries, plain = self.entries[candidate], self.entries[self._bases[candidate]]
        teams, failures = [], []
        with ExitStack() as stack:
            for index in [n for n in range(len(entries)) if entries[n] is not plain[n]]:
                try:
                    teams.append(self._track.start([entries[index]], deadline))
                    stack.callback(teams[-1].close)
                except Failure as failure:  # then this model stays as it is
                    name = entries[index].job.unit.deployment.name
                    failure.message, entries[index] = f"{name}: {failure.message}", plain[index]
                    failures.append(failure)
            if not teams:
                raise failures[0]
            rest = [old for new, old in zip(entries, plain, strict=True) if new is old]
            teams.append(self._track.start(rest, deadline))
            stack.pop_all()
        return Team([runner for team in teams for runner in team.runners], self._track.load)
