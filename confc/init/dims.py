"""Guesses at the sizes of a model's free dimensions."""

import json
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from confc.init.layout import own_folders
from confc.ir import Dim, Shapes
from confc.models import Tensor
from confc.models.dims import free_axes, named_axes, terms

_LENGTHS = {
    "config.json": ("max_position_embeddings", "n_positions"),
    "tokenizer_config.json": ("model_max_length",),
}
_LARGEST_FILE = 8 << 20


class Guess(NamedTuple):
    name: str  # for a dimension that the file does not name
    dim: Dim
    live: bool = True  # most models take it, so it is a setting and not a comment


class Limit(NamedTuple):
    length: int
    file: str


class Draft(NamedTuple):
    dims: dict[str, Guess]
    shapes: dict[str, list[int | str]]  # of the inputs whose dimensions the spec has to name
    examples: dict[str, Shapes]  # of those for which no guess is safe


def stated_limit(model: Path) -> Limit | None:
    """The longest sequence that the model's own files allow."""
    return min((limit for folder in own_folders(model) for limit in _limits(folder)), default=None)


def _limits(folder: Path) -> Iterator[Limit]:
    for name, keys in _LENGTHS.items():
        file, found = folder / name, None
        with suppress(OSError, ValueError, RecursionError):
            if file.is_file() and file.stat().st_size < _LARGEST_FILE:
                found = json.loads(file.read_bytes())
        for value in map(found.get, keys) if isinstance(found, dict) else ():
            # A tokenizer without a limit states 1e30.
            if type(value) is int and 0 < value < 2**31:
                yield Limit(value, name)


def draft_dims(inputs: Sequence[Tensor], ranged: Collection[str], limit: Limit | None) -> Draft:
    """`ranged` are the inputs that a side file gives a range, which `dims` would overrule."""
    draft = Draft({}, {}, {})
    settled = {name for t in inputs if t.name in ranged for name in named_axes(t).values()}
    for tensor in (t for t in inputs if t.name not in ranged and t.name.isprintable()):
        shape, names = tensor.shape or (), named_axes(tensor)
        guesses = {a: _guess(tensor, a, names.get(a, ""), limit) for a in free_axes(tensor)}
        if not guesses or not all(size and size < 2**31 for size in shape) or len(shape) > 32:
            continue
        free = settled.isdisjoint(names.values())
        if free and len(names) == len(guesses):
            for axis, name in names.items():
                for term in terms(name)[0]:
                    draft.dims.setdefault(term, guesses[axis])
        elif free and all(guess.live for guess in guesses.values()):
            names = {axis: names.get(axis, guess.name) for axis, guess in guesses.items()}
            for axis, name in names.items():
                draft.dims[name] = draft.dims.get(name, guesses[axis])._replace(live=True)
            draft.shapes[tensor.name] = [names.get(a, size) for a, size in enumerate(shape)]
        else:
            sizes = (guesses[a].dim if a in guesses else [s] * 3 for a, s in enumerate(shape))
            draft.examples[tensor.name] = Shapes(*zip(*sizes, strict=True))
    return draft


def _guess(tensor: Tensor, axis: int, name: str, limit: Limit | None) -> Guess:
    rank, whole = len(tensor.shape or ()), "int" in tensor.dtype or tensor.dtype == "bool"
    # A recurrent state is [layers, batch, width].
    is_state = rank == 3 and not name and not whole and list(free_axes(tensor)) == [1]
    if axis == 0 or "batch" in name.lower() or is_state:
        return Guess("batch", Dim(1, 1, 8))
    if rank == 2 and "phoneme" in name.lower():
        # A short word with its padding. Some runtimes can't run a voice on less.
        guess = Guess("length", Dim(9, 32, 128))
    elif rank == 2 and whole:  # tokens
        guess = Guess("length", Dim(1, 128, 512) if limit else Dim(1, 32, 128))
    elif rank == 2:  # a frame of sound, or features
        guess = Guess("width", Dim(512, 512, 512))
    elif rank == 4 and "channel" in name.lower():
        return Guess("channels", Dim(3, 3, 3))
    else:
        guess = Guess("", Dim(32, 224, 1024), live=False)
    return guess._replace(dim=Dim(*(min(n, limit.length) for n in guess.dim))) if limit else guess
