"""Making inputs and comparing outputs, with the runtime's own numpy."""

from __future__ import annotations

import zlib
from typing import Any

import numpy as np


def make_feed(file: str | None, tensors: list[Any]) -> dict[str, Any]:
    """Arrays for (name, dtype, shape) triples: those of an .npz file, or else seeded ones."""
    if file is None:
        return {name: seeded(name, dtype, shape) for name, dtype, shape in tensors}
    with np.load(file, allow_pickle=False) as stored:
        return {name: typed(stored[name], dtype) for name, dtype, _ in tensors}


def typed(array: Any, dtype: str) -> Any:
    """numpy saves float64 and int64 unless told otherwise, which few models take."""
    return array.astype(dtype or array.dtype, order="C", casting="same_kind")


def seeded(name: str, dtype: str, shape: list[int]) -> Any:
    # RandomState, unlike Generator, gives the same numbers in every numpy.
    noise = np.array(np.random.RandomState(zlib.crc32(name.encode())).random_sample(tuple(shape)))
    if np.dtype(dtype).kind == "f":
        return noise.astype(dtype)
    if dtype == "uint8":
        return np.array(noise * 256, dtype)
    # Only 0 and 1 are sure to be valid as indices, and a mask must not be all 0.
    noise.reshape(-1)[:1] = 1
    return np.array(noise > 0.5, dtype)


def flaw(outputs: list[Any]) -> str | None:
    if len(outputs) == 0:
        return "there are no outputs"
    for index, output in enumerate(map(np.asarray, outputs)):
        if output.dtype.kind == "f" and np.isnan(output).any():
            return f"output {index} holds NaN"
    return None


def save(path: str, cases: list[list[Any]]) -> None:
    arrays: dict[str, Any] = {
        f"{case}/{index}": storable(output)
        for case, outputs in enumerate(cases)
        for index, output in enumerate(outputs)
    }
    np.savez(path, **arrays)


def storable(output: Any) -> Any:
    array = np.asarray(output)
    return array.astype(str) if array.dtype.kind == "O" else array


def compare(path: str, runs: list[tuple[int, list[Any]]]) -> dict[str, Any]:
    """The worst error of these (case, outputs), and the error that a constant answer would have."""
    worst: dict[str, Any] = {"case": 0, "error": 0.0, "spread": 0.0, "flaw": None}
    with np.load(path) as stored:
        for case, outputs in runs:
            count = sum(name.startswith(f"{case}/") for name in stored.files)
            expected = [stored[f"{case}/{index}"] for index in range(count)]
            found = [storable(output) for output in outputs]
            problem = flaw(found) or mismatch(found, expected)
            if problem:
                return {**worst, "case": case, "error": None, "flaw": problem}
            for index, reference in enumerate(expected):
                error, spread = distance(found[index], reference)
                worst["spread"] = max(worst["spread"], spread)
                if error > worst["error"]:
                    worst.update(case=case, error=error)
    return worst


def mismatch(found: list[Any], expected: list[Any]) -> str | None:
    if len(found) != len(expected):
        return f"there are {len(found)} outputs, and the reference has {len(expected)}"
    for index, reference in enumerate(expected):
        output = found[index]
        # Runtimes from before 0-D tensors give a scalar the shape [1].
        if (output.shape or (1,)) != (reference.shape or (1,)):
            shapes = list(output.shape), list(reference.shape)
            return f"output {index} has shape {shapes[0]}, and the reference {shapes[1]}"
        if output.dtype.kind in "fiub" and reference.dtype.kind in "fiub":
            infinite = np.isinf(output) | np.isinf(reference)
            if (infinite & (output != reference)).any():
                return f"output {index} differs from the reference by infinity"
    return None


def distance(output: Any, reference: Any) -> tuple[float, float]:
    """Absolute differences; for floats that exceed 1, as a share of the largest."""
    if reference.dtype.kind not in "fiub":
        return float(not np.array_equal(output, reference)), 1.0
    finite = np.isfinite(reference).ravel()
    found, expected = (array.ravel()[finite].astype(np.float64) for array in (output, reference))
    if expected.size == 0:
        return 0.0, 0.0
    largest = np.abs(expected).max()
    scale = max(1.0, largest) if reference.dtype.kind == "f" else 1.0
    spread = np.ptp(expected) / 2 if expected.size > 1 else largest
    return float(np.abs(found - expected).max() / scale), float(spread / scale)
