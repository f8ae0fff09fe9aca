"""One release's kernels, passes and converter, and the questions that Lite asks of them."""

from collections.abc import Collection, Mapping, Sequence
from functools import cache
from typing import Annotated, NamedTuple

from confc.ir import Version
from confc.rules.loader import convert, expect, read_table
from confc.runtimes.lite.data import FOLDER, VALID_TARGETS, ValidTarget, Words
from confc.runtimes.lite.places import ANY, RELEASE_SETS, Place, Sets, expand, parse
from confc.words import show_version


def _bound_kernel(_: object, text: object) -> tuple[str, Place]:
    """Written as OP or OP@PLACE."""
    op, _, place = expect(str, text).partition("@")
    return op, parse(place or "any/any/any")


Names = Annotated[frozenset[str], lambda context, words: frozenset(convert(Words, words, context))]


class Pass(NamedTuple):
    targets: Names = frozenset({ANY})
    excluded: Names = frozenset()
    kernels: tuple[Annotated[tuple[str, Place], _bound_kernel], ...] = ()


class Registry(NamedTuple):
    pipeline: Words
    passes: Mapping[str, Pass]
    kernels: Mapping[Annotated[Place, lambda _, text: parse(text)], Names]
    nnadapter: Mapping[str, Names]
    sets: Sets = RELEASE_SETS


@cache
def load(version: Version) -> Registry:
    return read_table(FOLDER / f"{show_version(version)}.toml", Registry)


def kernel_registered(registry: Registry, op: str, place: Place) -> bool:
    """Whether the build has it; the places that are in use play no part."""
    return any(op in registry.kernels.get(found, ()) for found in expand(place, registry.sets))


def pass_matches_targets(rule: Pass, targets: Collection[str]) -> bool:
    """At least one of the targets is bound to the pass, and none is excluded from it."""
    bound = ANY in rule.targets or not rule.targets.isdisjoint(targets)
    return bound and ANY not in rule.excluded and rule.excluded.isdisjoint(targets)


def converter_knows(word: str, version: Version) -> bool:
    return word in VALID_TARGETS and VALID_TARGETS[word].since.get(word, ()) <= version


def converter_places(words: Sequence[str], version: Version, fp16: bool = False) -> list[Place]:
    """What paddle_lite_opt makes of --valid_targets. An unknown word is an NNAdapter device."""
    places: list[Place] = []
    for word in words:
        row = VALID_TARGETS[word] if converter_knows(word, version) else ValidTarget(("nnadapter",))
        texts = [*(row.fp16 if fp16 else ()), *row.places]
        places += [parse(text) for text in texts if row.since.get(text, ()) <= version]
    return list(dict.fromkeys(places))
