"""The settings that tune may try: those that the spec leaves open, and that compile."""

from collections.abc import Iterator, Mapping, Sequence

from confc.pipeline import runtime_named
from confc.resolve.files import ModelFiles
from confc.rules.rows import Search
from confc.trial.machine import usable_cpus
from confc.trial.unit import Unit, vary

Changes = dict[str, object]


def candidates(
    unit: Unit, overrides: Sequence[str], precisions: Sequence[str]
) -> list[tuple[Changes, Unit]]:
    """The present settings first. Of those that behave alike, only the one with fewest changes."""
    files = ModelFiles(unit.program.spec.parent)
    found = {unit.behaviour: (Changes(), unit)}
    for key, values in _axes(unit, precisions):
        for changes, base in sorted(found.values(), key=lambda pair: len(pair[0])):
            if key not in base.deployment.values or unit.deployment.written(key):
                continue
            for value in values:
                if value == base.value(key):
                    continue
                tried = {**changes, key: value}
                other = vary(unit, overrides, tried, files)
                if isinstance(other, Unit) and _keeps_user_choices(unit, other, tried):
                    known = found.setdefault(other.behaviour, (tried, other))
                    if len(tried) < len(known[0]):
                        found[other.behaviour] = tried, other
    return list(found.values())


def needs(unit: Unit) -> tuple[object, ...]:
    """If the machine can't run one unit at all, it can't run another with the same needs."""
    keys = ["format", "backend", "engine", "precision"]
    keys += (row.key for row in _rows(unit) if row.depends_on_machine)
    return tuple(map(unit.value, keys))


def _rows(unit: Unit) -> list[Search]:
    """Those of the shared settings first, since they decide which backend's apply."""
    rows = runtime_named(unit.target.runtime).all_rows().search
    return sorted(rows, key=lambda row: "." in row.key)


def _axes(unit: Unit, precisions: Sequence[str]) -> Iterator[tuple[str, Sequence[object]]]:
    yield from ((row.key, row.values) for row in _rows(unit))
    yield "precision", precisions
    # `auto` is the most that leaves the other workers their share.
    most = max(1, usable_cpus() // int(unit.target.settings.get("workers", (1,))[0]))
    yield "threads", thread_counts(most)


def thread_counts(most: int) -> list[int]:
    """Half (the physical cores, where each has two threads), then the powers of two below."""
    half = most // 2
    return sorted({half, *(2**n for n in range(half.bit_length()))} - {0}, reverse=True)


def _keeps_user_choices(present: Unit, other: Unit, changes: Mapping[str, object]) -> bool:
    before, after = present.deployment, other.deployment
    # Another backend would leave the options that the user wrote for this one idle.
    if not all(after.written(key) for key in before.settings if before.written(key)):
        return False
    if after.model.path == before.model.path:
        return True
    if not after.model.info:
        return False
    # Another file must not be a way to lower precision unasked.
    return "precision" in changes or _storage(other) in (_storage(present), (False, "fp32"))


def _storage(unit: Unit) -> tuple[bool, object]:
    return bool(unit.deployment.shared.quantized), unit.deployment.model.facts.float_type or "fp32"
