"""The settings that tune may try: those that the spec leaves open, and that compile."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

from confc.ir import Model
from confc.pipeline import runtime_named
from confc.resolve.files import ModelFiles
from confc.rules.rows import Search
from confc.rules.vocabulary import answers
from confc.trial.process import Failure
from confc.trial.unit import BATCH, Unit, storage, vary

Changes = dict[str, object]


def candidates(
    unit: Unit, overrides: Sequence[str], precisions: Sequence[str], cpus: int
) -> list[tuple[Changes, Unit]]:
    """The present settings first. Of those that behave alike, only the one with fewest changes."""
    files = ModelFiles(unit.program.spec.parent)
    found = {unit.behaviour: (Changes(), unit)}
    for row in _axes(unit, precisions, cpus):
        key = row.key
        for changes, base in sorted(found.values(), key=lambda pair: len(pair[0])):
            concerns = key in base.deployment.values or row.unset is not None
            if not concerns or unit.deployment.written(key):
                continue
            for value in row.values if row.when.holds(_answers(base, cpus)) else ():
                if value == base.value(key):
                    continue
                tried = {**changes, key: value}
                other = vary(unit, overrides, tried, files)
                if isinstance(other, Unit) and _keeps_user_choices(unit, other, tried):
                    known = found.setdefault(other.behaviour, (tried, other))
                    if len(tried) < len(known[0]):
                        found[other.behaviour] = tried, other
    return list(found.values())


class Unsupported:
    """If the machine can't run one unit at all, it can't run another with the same needs."""

    def __init__(self) -> None:
        self._known: dict[tuple[object, ...], Failure] = {}

    @contextmanager
    def watching(self, unit: Unit) -> Iterator[None]:
        if known := self._known.get(_needs(unit)):
            raise known
        try:
            yield
        except Failure as failure:
            if failure.unsupported:
                self._known[_needs(unit)] = failure
            raise


def _needs(unit: Unit) -> tuple[object, ...]:
    keys = ["format", "backend", "engine", "precision"]
    keys += (row.key for row in _rows(unit) if row.depends_on_machine)
    return tuple(map(unit.value, keys))


def _rows(unit: Unit) -> list[Search]:
    """Those of the shared settings first, since they decide which backend's apply."""
    rows = runtime_named(unit.target.runtime).all_rows().search
    return sorted(rows, key=lambda row: "." in row.key)


def without_load(unit: Unit, changes: Mapping[str, object]) -> Changes:
    """Less those that only share the CPUs out differently, and so win on a busy machine."""
    keys = {"threads", *(row.key for row in _rows(unit) if row.depends_on_load)}
    return {key: value for key, value in changes.items() if key not in keys}


def unset_values(unit: Unit) -> Changes:
    """What the absence of a key means, for those that have no default to write."""
    batch = {} if unit.max_batch is None else {BATCH: unit.max_batch}
    return {row.key: row.unset for row in _rows(unit) if row.unset is not None} | batch


def _axes(unit: Unit, precisions: Sequence[str], cpus: int) -> Iterator[Search]:
    yield from (row for row in _rows(unit) if row.unset is None)
    yield Search("precision", tuple(precisions))
    yield Search("threads", tuple(thread_counts(_auto_threads(unit, cpus))))
    # Last, so that their conditions can ask about the threads.
    yield from (row for row in _rows(unit) if row.unset is not None)


def workers_of(unit: Unit) -> int:
    return int(unit.program.schema.value_of(unit.target.settings, "workers"))


def _auto_threads(unit: Unit, cpus: int) -> int:
    """The most that leaves the other workers their share."""
    return max(1, cpus // workers_of(unit))


def _answers(unit: Unit, cpus: int) -> dict[str, object]:
    """With the number that `auto` comes to here."""
    found = dict(answers(unit.deployment))
    automatic = found.get("threads") == "auto"
    return found | {"threads": _auto_threads(unit, cpus)} if automatic else found


def thread_counts(most: int) -> list[int]:
    """Half (the physical cores, where each has two threads), then the powers of two below."""
    half = most // 2
    return sorted({half, *(2**n for n in range(half.bit_length()))} - {0}, reverse=True)


def _keeps_user_choices(present: Unit, other: Unit, changes: Mapping[str, object]) -> bool:
    before, after = present.deployment, other.deployment
    # Another backend would leave the options that the user wrote for this one idle.
    if not all(after.written(key) for key in before.settings if before.written(key)):
        return False
    return may_replace(after.model, before.model, "precision" in changes)


def may_replace(new: Model, old: Model, lower_precision: bool = False) -> bool:
    """Another file must be there, and must not be a way to lower precision unasked."""
    if new.path == old.path:
        return True
    return bool(new.info) and (lower_precision or storage(new) in (storage(old), "fp32"))
