"""One release's kernels, passes and converter, and the questions that Lite asks of them."""

from collections.abc import Collection, Mapping, Sequence
from functools import cache
from typing import NamedTuple

from confc.ir import Version
from confc.rules.loader import read_table
from confc.runtimes.lite.data import CONVERTER, FOLDER, Words
from confc.runtimes.lite.places import ANY, RELEASE_SETS, Place, Sets, expand, parse
from confc.words import show_version


class Pass(NamedTuple):
    targets: frozenset[str] = frozenset({ANY})
    excluded: frozenset[str] = frozenset()
    kernels: tuple[tuple[str, Place], ...] = ()


class Registry(NamedTuple):
    sets: Sets
    kernels: Mapping[Place, frozenset[str]]
    passes: Mapping[str, Pass]
    pipeline: tuple[str, ...]
    nnadapter: Mapping[str, frozenset[str]]


class _Binding(NamedTuple):
    targets: Words = (ANY,)
    excluded: Words = ()
    kernels: Words = ()  # as OP or OP@PLACE


class _Table(NamedTuple):
    source: str
    pipeline: Words
    passes: Mapping[str, _Binding]
    kernels: Mapping[str, Words]
    nnadapter: Mapping[str, Words]


@cache
def load(version: Version) -> Registry:
    table = read_table(FOLDER / f"{show_version(version)}.toml", _Table)
    return Registry(
        sets=RELEASE_SETS,
        kernels={parse(place): frozenset(ops) for place, ops in table.kernels.items()},
        passes={name: _read_pass(row) for name, row in table.passes.items()},
        pipeline=table.pipeline,
        nnadapter={device: frozenset(ops) for device, ops in table.nnadapter.items()},
    )


def _read_pass(row: _Binding) -> Pass:
    bound = (kernel.partition("@") for kernel in row.kernels)
    kernels = tuple((op, parse(place or "any/any/any")) for op, _, place in bound)
    return Pass(frozenset(row.targets), frozenset(row.excluded), kernels)


def kernel_registered(registry: Registry, op: str, place: Place) -> bool:
    """Whether the build has it; the places that are in use play no part."""
    return any(op in registry.kernels.get(found, ()) for found in expand(place, registry.sets))


def pass_matches_targets(rule: Pass, targets: Collection[str]) -> bool:
    """At least one of the targets is bound to the pass, and none is excluded from it."""
    bound = ANY in rule.targets or not rule.targets.isdisjoint(targets)
    return bound and ANY not in rule.excluded and rule.excluded.isdisjoint(targets)


def converter_knows(word: str, version: Version) -> bool:
    return word in CONVERTER.targets and CONVERTER.targets[word].since.get(word, ()) <= version


def converter_places(words: Sequence[str], version: Version, fp16: bool = False) -> list[Place]:
    """What paddle_lite_opt makes of --valid_targets. An unknown word is an NNAdapter device."""
    places: list[Place] = []
    for word in words:
        if not converter_knows(word, version):
            places.append(Place("nnadapter"))
            continue
        row = CONVERTER.targets[word]
        texts = [*(row.fp16 if fp16 else ()), *row.places]
        places += [parse(text) for text in texts if row.since.get(text, ()) <= version]
    return list(dict.fromkeys(places))
