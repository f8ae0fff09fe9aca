"""Made-up inputs: the likeliest first, and then others for a model that refuses those."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from typing import NamedTuple

from confc.ir import Deployment
from confc.models import Tensor
from confc.models.dims import named_axes, terms
from confc.trial.cases import Case, Cases, Feed, written_axes
from confc.trial.signature import Input, inputs_of, stated_numbers
from confc.trial.table import TABLE, Named, in_numpy, matches
from confc.trial.unit import Unit
from confc.words import show

Shape = tuple[int, ...]


class _Guess(NamedTuple):
    """What is assumed where nothing is stated."""

    size: int  # of a free dimension
    other_batch: bool  # an input whose first dimension is fixed is read the less likely way
    by_name: bool  # the table's rows for names hold
    integers: int | None  # the value of the other integers, flags and texts; None for noise


def guesses(unit: Unit) -> list[Cases]:
    """Empty if neither the model nor the spec says what the inputs are, or numpy can't make one."""
    deployment = unit.deployment
    inputs = inputs_of(unit) or [Input(Tensor(name)) for name in deployment.inputs]
    # An input with a default is not among these, so the model uses its own value.
    if not inputs or not all(_can_make(t, deployment) or t.optional for t, _ in inputs):
        return []
    stated = stated_numbers(unit.file)
    found = dict.fromkeys(_cases(deployment, inputs, stated, guess) for guess in _in_turn())
    return list(found)[: TABLE.guess.most]


def may_be_random(deployment: Deployment) -> bool:
    ops = deployment.shared.ops
    if ops is None or deployment.model.facts.custom_ops:
        return True
    return any(op.rpartition(".")[2].rstrip("_") in TABLE.random_ops for op in ops)


def _can_make(tensor: Tensor, deployment: Deployment) -> bool:
    shaped = tensor.shape is not None or tensor.name in deployment.inputs
    return shaped and in_numpy(tensor.dtype)


def _in_turn() -> Iterator[_Guess]:
    """Those that stray least from the first come first."""
    axes = TABLE.guess.sizes, (False, True), (True, False), (None, 0, 1)
    for steps in sorted(product(*(range(len(axis)) for axis in axes)), key=sum):
        yield _Guess._make(axis[step] for axis, step in zip(axes, steps, strict=True))


def _cases(
    deployment: Deployment, inputs: Sequence[Input], stated: Mapping[str, int], guess: _Guess
) -> Cases:
    cases: dict[str, Case] = {}
    random = may_be_random(deployment)
    made = [one for one in inputs if _can_make(one.tensor, deployment)]
    absent = [Feed(one.tensor.name, "", fill="absent") for one in inputs if one not in made]
    for end in ("opt", "min", "max"):
        shapes, guessed = _shapes(deployment, [one.tensor for one in made], end, guess)
        feeds = []
        for tensor, container in made:
            feed = Feed(tensor.name, tensor.dtype or "float32", shapes[tensor.name])
            feeds.append(_filled(feed, shapes, stated, random, guess)._replace(container=container))
        title = "seeded " + ", ".join(map(_title, feeds))
        cases.setdefault(title, Case(title, None, (*feeds, *absent), guessed))
    return tuple(cases.values())


def _title(feed: Feed) -> str:
    values = feed.values[0] if len(feed.values) == 1 else feed.values
    return f"{feed.name} {show(feed.shape)}" + (f" of {show(values)}" * (feed.fill == "values"))


def _shapes(
    deployment: Deployment, tensors: Sequence[Tensor], end: str, guess: _Guess
) -> tuple[dict[str, Shape], bool]:
    """Each input's shape at one end of its range, and whether some size is a guess."""
    written = {name: _stated(deployment, name, end) for name in deployment.inputs}
    known: dict[object, int] = {}  # by a dimension's name, and by its role
    batched = any(tensor.shape and tensor.shape[0] < 0 for tensor in tensors)
    for tensor in tensors:
        for axis, name, role in _free(tensor, batched, guess):
            if axis < len(written.get(tensor.name, ())):
                known.setdefault(name, written[tensor.name][axis])
                known.setdefault(role, written[tensor.name][axis])
    known.pop("", None)
    known.update({name: getattr(sizes, end) for name, sizes in deployment.entries("dims").items()})
    given = set(known)
    unwritten = (tensor for tensor in tensors if tensor.name not in written)
    free = [(tensor, *dim) for tensor in unwritten for dim in _free(tensor, batched, guess)]
    shapes = {tensor.name: list(written.get(tensor.name, tensor.shape or ())) for tensor in tensors}
    # Unnamed dimensions take after the named, and sums need their terms.
    for tensor, axis, name, role in sorted(free, key=lambda dim: (not dim[2], "+" in dim[2])):
        size = known[name] if name in known else _size(name, role, known, guess)
        shapes[tensor.name][axis] = known[name or role] = size
        known.setdefault(role, size)
    guessed = any(name not in given and not given >= {*terms(name)[0]} for _, _, name, _ in free)
    return {name: tuple(shape) for name, shape in shapes.items()}, guessed


def _stated(deployment: Deployment, name: str, end: str) -> Shape:
    """A side file's maximum is a GPU engine's, and would take the reference minutes on the CPU."""
    shapes = deployment.inputs[name]
    if end != "max":
        return tuple(getattr(shapes, end))
    axes = written_axes(deployment, name)
    return tuple((shapes.max if n in axes else shapes.opt)[n] for n in range(len(shapes.max)))


def _free(tensor: Tensor, batched: bool, guess: _Guess) -> Iterator[tuple[int, str, object]]:
    """The axis, name and role of each free dimension. Those of one role are likely to agree."""
    shape, names = tensor.shape or (), named_axes(tensor)
    axes = [axis for axis, size in enumerate(shape) if size < 0]
    named = [axis for axis in axes if matches(TABLE.guess.batch, names.get(axis) or "")]
    # Beside inputs that have a batch, [2, ?, 128] is a recurrent state more often than not.
    state = batched and axes == [1] and shape[0] > 1 and not names
    batch = (named or (axes if state != guess.other_batch else []) or [0])[0]
    for axis in axes:
        yield axis, names.get(axis) or "", () if axis == batch else (len(shape), axis)


def _size(name: str, role: object, known: Mapping[object, int], guess: _Guess) -> int:
    names, number = terms(name)
    if all(term in known for term in names):
        return sum(known[term] for term in names) + number
    for row in TABLE.guess.dimension if guess.by_name else ():
        if matches(row.name, name):
            return row.size
    return known.get(role, guess.size if role else 1)


def _filled(
    feed: Feed, shapes: Mapping[str, Shape], stated: Mapping[str, int], random: bool, guess: _Guess
) -> Feed:
    for row in TABLE.guess.input if guess.by_name else ():
        fits = feed.dtype.startswith(row.types) and row.shape in (None, feed.shape)
        if fits and (random or not row.random) and matches(row.name, feed.name):
            values = _values(row, feed, shapes, stated)
            if values or row.fill == "positions":
                fill = "values" if row.fill in ("length", "extent") else row.fill
                return feed._replace(fill=fill, values=values)
    if guess.integers is None or feed.dtype.startswith(("float", "complex")):
        return feed
    return feed._replace(fill="values", values=(guess.integers,))


def _values(
    row: Named, feed: Feed, shapes: Mapping[str, Shape], stated: Mapping[str, int]
) -> tuple[float, ...]:
    others = {name: shape for name, shape in shapes.items() if len(shape) > len(feed.shape)}
    if row.fill == "extent":
        image = max(others.values(), key=len, default=())
        return image[-2:] if feed.shape[-1:] == (2,) else ()
    if row.fill == "length":
        # That of its namesake, as with `text` and `text_lengths`, or else of the first.
        names = sorted(others, key=lambda name: not feed.name.startswith(name))
        shape = others[names[0]] if names else ()
        batch = shape.index(feed.shape[0]) if feed.shape and feed.shape[0] in shape else 0
        return (shape[:batch] + shape[batch + 1 :] or shape)[:1]
    return tuple(stated[key] for key in row.stated if key in stated)[:1] or row.values
