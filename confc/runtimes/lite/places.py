"""Places: a target, a precision and a layout, each of which may be `any`."""

from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from itertools import product
from typing import NamedTuple

from confc.diagnostics import Problem
from confc.runtimes.lite.data import PLACES, Words

ANY = "any"


class Place(NamedTuple):
    target: str
    precision: str = "fp32"
    layout: str = "nchw"

    def __str__(self) -> str:
        return "/".join(self)


class Sets(NamedTuple):
    """What `any` stands for in each part of a place."""

    target: Words
    precision: Words
    layout: Words


RELEASE_SETS = Sets(**PLACES.any)


class PlaceError(Problem):
    """Text that is no place."""


@cache
def parse(text: str) -> Place:
    """Read "arm/fp16/nchw", in any letter case and in Lite's own spellings (kARM/kFloat)."""
    words = text.split("/")
    if len(words) > len(Place._fields):
        help = 'write target/precision/layout, as in "arm/fp16/nchw"; the last two are optional'
        raise PlaceError(f'place "{text}" has more than three parts', help)
    names = []
    for part, word in zip(Place._fields, words, strict=False):
        name = _spellings(part).get(_folded(word))
        if name is None:
            known = ", ".join(getattr(PLACES, part))
            raise PlaceError(f'unknown {part} "{word}" in place "{text}"', f"use one of: {known}")
        names.append(name)
    return Place(*names)


def readable(texts: Iterable[str]) -> dict[str, Place]:
    """The places among these texts; a check reports the others."""
    places = {}
    for text in texts:
        with suppress(PlaceError):
            places[text] = parse(text)
    return places


@cache
def expand(place: Place, sets: Sets) -> tuple[Place, ...]:
    """Every place that `place` stands for, in the order of the sets."""
    choices = (every if name == ANY else [name] for name, every in zip(place, sets, strict=True))
    return tuple(Place(*parts) for parts in product(*choices))


def spelling(place: Place, language: str) -> tuple[str, ...]:
    """The names of the three enum values in Lite's interface for `language`."""
    parts = place._asdict().items()
    return tuple(getattr(getattr(PLACES, part)[name], language) for part, name in parts)


@cache
def _spellings(part: str) -> dict[str, str]:
    names = {name: row.cpp for name, row in getattr(PLACES, part).items()}
    spelt = {name: (name, cpp, cpp.removeprefix("k")) for name, cpp in names.items()}
    return {_folded(word): name for name, words in spelt.items() for word in words}


def _folded(word: str) -> str:
    return word.lower().replace("_", "")
