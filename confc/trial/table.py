"""What trials know that is true on every runtime: confc/tables/trial.toml."""

import re
from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

from confc.resources import TABLES
from confc.rules.loader import read_table


class Sample(NamedTuple):
    path: tuple[str, ...]
    shape: tuple[int, ...]
    output: tuple[float, ...]


class Named(NamedTuple):
    """What an input of such a name holds, by convention."""

    name: str
    types: tuple[str, ...]  # how the names of its element types start
    fill: Literal["values", "below", "positions", "length", "extent"] = "values"
    values: tuple[Any, ...] = ()
    stated: tuple[str, ...] = ()  # the keys of a side file, whose number comes before `values`
    shape: tuple[int, ...] | None = None
    random: bool = False  # only in a model that has random ops


class Dimension(NamedTuple):
    name: str
    size: int


class Unfit(NamedTuple):
    """A file with one of these ops is no reference."""

    ops: tuple[str, ...]
    why: str
    help: str


class Outliers(NamedTuple):
    """In a model with one of these ops, the error leaves out this share of an output."""

    ops: tuple[str, ...]
    share: float


class Reading(NamedTuple):
    """What a pipeline reads from the output of a part. scripts/readings.py does the same."""

    pipeline: str  # the word of emit
    role: str
    measure: Literal["text", "class", "regions"]
    score: float = 0  # under which the pipeline drops a line or a region, or leaves it unturned
    threshold: float = 0  # over which a pixel is text
    dilate: bool = False
    unclip: float = 0  # a box's margin, over its area divided by its perimeter


class Lower(NamedTuple):
    """A precision that is likely to pay in a pipeline, on a CPU with one of these features."""

    precision: str
    features: tuple[str, ...]


class Guesses(NamedTuple):
    sizes: tuple[int, ...]
    most: int
    side_files: tuple[str, ...]
    types: str
    batch: str
    dimension: tuple[Dimension, ...]
    input: tuple[Named, ...]


class Table(NamedTuple):
    random_ops: tuple[str, ...]
    libraries: tuple[str, ...]
    tolerance: Mapping[str, float]
    shift: float
    reading: tuple[Reading, ...]
    lower: tuple[Lower, ...]
    outliers: Outliers
    probe: Sample
    guess: Guesses
    unfit: tuple[Unfit, ...]


TABLE = read_table(TABLES / "trial.toml", Table)


def in_numpy(dtype: str) -> bool:
    return bool(re.fullmatch(TABLE.guess.types, dtype or "float32"))


def matches(pattern: str, name: str) -> bool:
    """Whether these words are in the name, however it joins its own: seqLen, seq_len:0."""
    words = re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", name)
    return bool(re.search(rf"\b(?:{pattern})\b", " ".join(words).lower()))
