"""Source as a tree of whole pieces, in which several versions of a file can be lined up."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from itertools import groupby

Lines = tuple[str, ...]


@dataclass
class Piece:
    """A statement or a line. One that holds others has a body after each of its heads."""

    heads: tuple[Lines, ...]
    platforms: set[str]
    bodies: list[list["Piece"]] = field(default_factory=list)
    above: Lines = ()  # blank lines and comments, in which versions may differ
    defines: str = ""  # a name that does no harm where it is not used


def add(ours: list[Piece], theirs: list[Piece]) -> list[Piece]:
    """All the pieces of both, in an order that keeps that of each."""
    matcher = SequenceMatcher(None, [p.heads for p in ours], [p.heads for p in theirs])
    pieces = []
    for kind, start, end, their_start, their_end in matcher.get_opcodes():
        pieces += ours[start:end]
        if kind != "equal":
            pieces += theirs[their_start:their_end]
            continue
        for one, other in zip(ours[start:end], theirs[their_start:their_end], strict=True):
            one.platforms |= other.platforms
            one.bodies = [add(*pair) for pair in zip(one.bodies, other.bodies, strict=True)]
    return pieces


def chains(pieces: Sequence[Piece], around: set[str]) -> Iterator[list[list[Piece]]]:
    """Runs of pieces for the same platforms. Those that exclude each other make one if."""
    chain: list[list[Piece]] = []
    left = set(around)
    for platforms, run in groupby(pieces, lambda piece: piece.platforms):
        if not platforms <= left:
            yield chain
            chain, left = [], set(around)
        chain.append(list(run))
        left -= platforms
    if chain:
        yield chain


def test_for(platforms: set[str], every: Sequence[str]) -> tuple[bool, list[str]]:
    """Whether the test is a negation, and whom it names. The first platform is never named."""
    negated = every[0] in platforms
    return negated, [name for name in every if (name in platforms) != negated]
