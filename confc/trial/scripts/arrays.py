"""Making inputs and comparing outputs, with the runtime's own numpy."""

from __future__ import annotations

import json
import time
import zlib
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

WORDS = ("the", "quick", "brown", "fox", "Jumps", "over", "a lazy dog", "again and again")
ITEMS = 3  # of a made-up sequence or map
JITTER = 1e-6  # what the order of a sum may change between two runs
# Further runs to see what varies: the least, the least where chance could hide it, and the most.
REPEATS, REPEAT_SECONDS = (2, 16, 400), 0.3


def made_up_feed(tensors: list[Any]) -> dict[str, Any]:
    """The inputs for the fields of cases.Feed."""
    return {tensor[0]: made_up(*tensor) for tensor in tensors}


def stored_feed(file: str, tensors: list[Any], convert: Callable[..., Any]) -> dict[str, Any]:
    """numpy saves float64 and int64 unless told otherwise, and `convert` gives the model's type."""

    def typed(name: str, array: Any, dtype: str) -> Any:
        return convert(name, array, np.dtype(dtype)) if dtype else array

    feed: dict[str, Any] = {}
    with np.load(file, allow_pickle=False) as stored:
        for name, dtype, _, fill, _, container in tensors:
            if fill == "absent":
                feed[name] = None
            elif container == "sequence":
                feed[name] = [typed(name, np.asarray(item), dtype) for item in stored[name]]
            else:
                array = stored[name]
                feed[name] = dict(array.tolist()) if container else typed(name, array, dtype)
    return feed


def other_feeds(feed: dict[str, Any]) -> list[dict[str, Any]]:
    """Two of the same shapes, whose values are far from its own. Empty unless it is all numbers."""
    arrays = {name: array for name, array in feed.items() if array is not None}
    if not all(isinstance(a, np.ndarray) and a.dtype.kind in "fiub" for a in arrays.values()):
        return []
    zeros, ones = ({name: np.full_like(a, n) for name, a in arrays.items()} for n in (0, 1))
    for name, array in arrays.items():
        if array.dtype.kind == "f":
            ones[name] = np.array(16 * noise(name, array.shape) - 8, array.dtype)
    return [zeros, ones] if arrays else []


def alike(outputs: Sequence[Any], others: Sequence[Any], within: float) -> bool:
    ours, theirs = parts(list(outputs)), parts(list(others))
    shapes = [{place: array.shape for place, array in one.items()} for one in (ours, theirs)]
    if flaw(others) or shapes[0] != shapes[1]:
        return False
    return all(distance(ours[place], theirs[place])[0] <= within for place in ours)


def made_up(
    name: str, dtype: str, shape: list[int], fill: str, values: list[Any], container: str
) -> Any:
    if fill == "absent":
        return None
    if container:
        items = [made_up(f"{name}{n}", dtype, shape, fill, values, "") for n in range(ITEMS)]
        keys = WORDS if container == "map object" else range(ITEMS)
        return (
            items if container == "sequence" else {keys[n]: items[n].item() for n in range(ITEMS)}
        )
    if fill == "noise":
        return seeded(name, dtype, shape)
    if fill == "below":
        return np.array(noise(name, shape) * values[0], dtype)
    flat = np.arange(shape[-1] if shape else 1) if fill == "positions" else np.array(values)
    array = np.resize(flat, int(np.prod(shape))).reshape(shape)
    return (array.astype(str) if dtype == "object" else array).astype(dtype)


def noise(name: str, shape: list[int]) -> Any:
    # RandomState, unlike Generator, gives the same numbers in every numpy.
    return np.array(np.random.RandomState(zlib.crc32(name.encode())).random_sample(tuple(shape)))


def seeded(name: str, dtype: str, shape: list[int]) -> Any:
    shares = noise(name, shape)
    if np.dtype(dtype).kind in "fc":
        return shares.astype(dtype)
    if dtype == "object":
        return np.array([WORDS[int(n * len(WORDS))] for n in shares.flat], object).reshape(shape)
    if dtype == "uint8":
        return np.array(shares * 256, dtype)
    # Only 0 and 1 are sure to be valid as indices, and a mask must not be all 0.
    shares.reshape(-1)[:1] = 1
    return np.array(shares > 0.5, dtype)


def rows_of(feed: dict[str, Any]) -> int:
    """The first dimension, if all the inputs have the same one; else 0."""
    sizes = {getattr(array, "shape", ())[:1] for array in feed.values()}
    return int(sum(sizes.pop())) if len(sizes) == 1 else 0


def joined(feed: dict[str, Any], requests: int) -> dict[str, Any]:
    """A batch that ends in this request. The others differ, so that rows which mix will show."""
    if requests == 1:
        return feed
    batch = {}
    for name, array in feed.items():
        other = np.roll(array, 1, -1)
        batch[name] = np.concatenate([other] * (requests - 1) + [array])
    return batch


def last_share(outputs: Sequence[Any], requests: int, rows: int) -> list[Any]:
    """The answer to the last request of a batch."""
    for index, output in enumerate(outputs if requests > 1 else ()):
        if getattr(output, "shape", ())[:1] != (requests * rows,):
            raise ValueError(f"output {index} does not have a row for each row of the batch")
    return [output[-rows:] for output in outputs] if requests > 1 else list(outputs)


def parts(output: Any, place: str = "") -> dict[str, Any]:
    """The arrays of a tensor, a sequence, a map or an absent output, by their places in it."""
    if output is None:
        return {}
    if isinstance(output, dict):
        keys = sorted(output)
        return parts(np.array([output[key] for key in keys]), place + json.dumps(keys))
    if isinstance(output, (list, tuple)):
        items = (parts(item, f"{place}[{n}]") for n, item in enumerate(output))
        return {inner: array for item in items for inner, array in item.items()}
    array = np.asarray(output)
    return {place: array.astype(str) if array.dtype.kind == "O" else array}


def flaw(outputs: Sequence[Any]) -> str | None:
    if len(outputs) == 0:
        return "there are no outputs"
    for index, output in enumerate(outputs):
        if any(a.dtype.kind in "fc" and np.isnan(a).any() for a in parts(output).values()):
            return f"output {index} holds NaN"
    return None


def forms(outputs: Sequence[Any], again: Callable[[], Sequence[Any]] | None) -> list[Any]:
    """For each output, whether it is `random`, and the `shapes` of its parts.

    `again` makes another run. A size that then varies is -1, and `shapes` is None if the parts do.
    """
    first = [{place: array.copy() for place, array in parts(one).items()} for one in outputs]
    found: list[Any] = [
        {"random": False, "shapes": {place: list(array.shape) for place, array in one.items()}}
        for one in first
    ]
    runs, end = 0, time.monotonic() + REPEAT_SECONDS
    while again and runs < REPEATS[2]:
        doubtful = any(may_agree_by_chance(found[n], first[n]) for n in range(len(first)))
        if runs >= REPEATS[doubtful] and time.monotonic() > end:
            break
        runs += 1
        for index, output in enumerate(again()):
            note_changes(found[index], first[index], parts(output))
    return found


def may_agree_by_chance(form: dict[str, Any], arrays: dict[str, Any]) -> bool:
    if form["random"]:
        return not any(-1 in shape for shape in (form["shapes"] or {"": [-1]}).values())
    return any(array.dtype.kind != "f" or array.size < 16 for array in arrays.values())


def note_changes(form: dict[str, Any], first: dict[str, Any], later: dict[str, Any]) -> None:
    if form["shapes"] is None:
        return
    if {p: a.ndim for p, a in first.items()} != {p: a.ndim for p, a in later.items()}:
        form.update(random=True, shapes=None)
        return
    for place, array in first.items():
        other, shape = later[place], form["shapes"][place]
        shape[:] = [size if size == other.shape[axis] else -1 for axis, size in enumerate(shape)]
        form["random"] = form["random"] or -1 in shape or distance(other, array)[0] > JITTER


def save(
    path: str, cases: list[Any], found: list[Any] | None = None, names: Sequence[str] = ()
) -> None:
    """Each case's outputs, with their `forms`."""
    about = {"names": names, "forms": found or [forms(outputs, None) for outputs in cases]}
    arrays: dict[str, Any] = {
        f"{case}/{index}/{number}": array
        for case, outputs in enumerate(cases)
        for index, output in enumerate(outputs)
        for number, array in enumerate(parts(output).values())
    }
    np.savez(path, about=json.dumps(about), **arrays)


def compare(
    path: str, runs: list[tuple[int, Any]], names: Sequence[str] = (), outliers: float = 0
) -> dict[str, Any]:
    """The worst error of these (case, outputs), and the error that a constant answer would have.

    `compared` lists the outputs whose values were, in some case, and `random` says of the others
    how much of the shape was.
    """
    worst: dict[str, Any] = {"case": 0, "error": 0.0, "spread": 0.0, "flaw": None}
    compared, random = set(), {}
    with np.load(path) as stored:
        about = json.loads(stored["about"].item())
        # Two files of one model may list the same outputs in different orders.
        alike = sorted(names) == sorted(about["names"]) and len(set(names)) == len(names)
        order = {n: about["names"].index(name) for n, name in enumerate(names) if alike}
        for case, outputs in runs:
            expected = about["forms"][case]
            problem = flaw(outputs)
            if not problem and len(outputs) != len(expected):
                problem = f"there are {len(outputs)} outputs, and the reference has {len(expected)}"
            for index, output in enumerate(() if problem else outputs):
                theirs, found = order.get(index, index), parts(output)
                shapes = expected[theirs]["shapes"]
                problem = problem or mismatch(index, found, shapes)
                if expected[theirs]["random"]:
                    random[index] = shapes is not None and all(-1 not in s for s in shapes.values())
                    continue
                compared.add(index)
                for number, place in enumerate(() if problem else shapes):
                    reference = stored[f"{case}/{theirs}/{number}"]
                    error, spread = distance(found[place], reference, outliers)
                    worst["spread"] = max(worst["spread"], spread)
                    if error == np.inf:
                        problem = f"output {index} differs from the reference by infinity"
                    elif error > worst["error"]:
                        worst.update(case=case, error=error)
            if problem:
                return {**worst, "case": case, "error": None, "flaw": problem}
    left = [(index, steady) for index, steady in sorted(random.items()) if index not in compared]
    return {**worst, "compared": sorted(compared), "random": left}


def mismatch(index: int, found: dict[str, Any], shapes: dict[str, list[int]] | None) -> str | None:
    if shapes is None:
        return None
    if len(found) != len(shapes):
        return f"output {index} has {len(found)} items, and the reference {len(shapes)}"
    if found.keys() != shapes.keys():
        return f"output {index} has other keys or items than the reference"
    for place, shape in shapes.items():
        # Runtimes from before 0-D tensors give a scalar the shape [1].
        ours, theirs = found[place].shape or (1,), shape or [1]
        if len(ours) != len(theirs) or any(s not in (-1, ours[n]) for n, s in enumerate(theirs)):
            return f"output {index} has shape {list(found[place].shape)}, and the reference {shape}"
    return None


def distance(output: Any, reference: Any, outliers: float = 0) -> tuple[float, float]:
    """Absolute differences; for floats that exceed 1, as a share of the largest.

    `outliers` is the share of floats that is left out, the worst first.
    """
    output, reference = output.ravel(), reference.ravel()
    if reference.dtype.kind not in "fiub" or output.dtype.kind not in "fiub":
        return float(not np.array_equal(output, reference)), 1.0
    if ((np.isinf(output) | np.isinf(reference)) & (output != reference)).any():
        return np.inf, 0.0
    finite = np.isfinite(reference)
    found, expected = (array[finite].astype(np.float64) for array in (output, reference))
    if expected.size == 0:
        return 0.0, 0.0
    largest = np.abs(expected).max()
    scale = max(1.0, largest) if reference.dtype.kind == "f" else 1.0
    spread = np.ptp(expected) / 2 if expected.size > 1 else largest
    place = -1 - (int(expected.size * outliers) if reference.dtype.kind == "f" else 0)
    error = np.partition(np.abs(found - expected), place)[place]
    return float(error / scale), float(spread / scale)
