"""What an OCR pipeline reads from a model's output, and how far two such readings differ.

`how` is a [[reading]] row of confc/tables/trial.toml.
"""

from __future__ import annotations

from typing import Any

import numpy as np

THINNEST = 3  # pixels; the pipelines drop a region that is thinner


def compare(path: str, runs: list[tuple[int, Any]], hows: list[dict[str, Any]]) -> dict[str, Any]:
    """The worst of these (case, outputs), whose shapes are the reference's.

    `blank` says that one answer to every input would have passed: no text, or always one class.
    """
    worst: dict[str, Any] = {"case": 0, "error": 0.0, "flaw": None}
    seen = set()
    with np.load(path) as stored:
        for how in hows:
            read, differ = MEASURES[how["measure"]]
            for case, outputs in runs:
                pairs = zip(read(outputs[0], how), read(stored[f"{case}/0/0"], how))  # noqa: B905
                for row, (found, expected) in enumerate(pairs):
                    seen.add(expected if how["measure"] == "class" else len(expected) > 0)
                    error, flaw = differ(found, expected, row)
                    if flaw:
                        return {"case": case, "error": None, "flaw": flaw, "blank": False}
                    if error > worst["error"]:
                        worst.update(case=case, error=error)
    blank = len(seen) < 2 if hows[0]["measure"] == "class" else True not in seen
    return {**worst, "blank": blank}


def texts(output: Any, how: dict[str, Any]) -> list[list[int]]:
    """Each line's characters, as CTC decodes them. A line that is too unsure has none."""
    lines = []
    for steps in output:
        best = steps.argmax(-1)
        kept = (best != 0) & (best != np.append(0, best[:-1]))
        unsure = how["score"] and kept.any() and steps.max(-1)[kept].mean() < how["score"]
        lines.append([] if unsure else best[kept].tolist())
    return lines


def other_text(found: list[int], expected: list[int], row: int) -> tuple[float, str | None]:
    if found == expected:
        return 0, None
    pairs = enumerate(zip([*found, -1], [*expected, -1]))  # noqa: B905
    place = next(place for place, (ours, theirs) in pairs if ours != theirs)
    return 0, f"the text of line {row + 1} differs from the reference at character {place + 1}"


def classes(output: Any, how: dict[str, Any]) -> list[int]:
    """A line that is too unsure stays as it is, which is the first class."""
    return [0 if 0 < row.max() <= how["score"] else int(row.argmax()) for row in output]


def other_class(found: int, expected: int, row: int) -> tuple[float, str | None]:
    flaw = f"line {row + 1} gets class {found}, and from the reference {expected}"
    return 0, None if found == expected else flaw


def boxes(output: Any, how: dict[str, Any]) -> list[Any]:
    """For each page, the corners of the boxes that are cut out, as [box, corner, x and y]."""
    pages = []
    for chances in output[:, 0]:
        mask = chances > how["threshold"]
        if how["dilate"]:
            mask[1:] |= mask[:-1].copy()
            mask[:, 1:] |= mask[:, :-1].copy()
        found = (box(points, chances, how) for points in regions(mask))
        pages.append(np.array([one for one in found if one is not None]).reshape(-1, 4, 2))
    return pages


def regions(mask: Any) -> list[list[tuple[int, int]]]:
    """The pixels that touch, each group as the x and y of the ends of its runs along a row."""
    rows, columns = np.nonzero(np.diff(mask, axis=1, prepend=False, append=False))
    rows, starts, ends = rows[::2], columns[::2], columns[1::2]
    stride = mask.shape[1] + 2
    # The runs of the row above that touch each run, if only by a corner.
    first = np.searchsorted(rows * stride + ends, (rows - 1) * stride + starts, "left")
    last = np.searchsorted(rows * stride + starts, (rows - 1) * stride + ends, "right")
    parent = list(range(len(rows)))

    def root(run: int) -> int:
        while parent[run] != run:
            parent[run] = parent[parent[run]]
            run = parent[run]
        return run

    for run in range(len(rows)):
        for above in range(first[run], last[run]):
            parent[root(above)] = root(run)
    groups: dict[int, list[tuple[int, int]]] = {}
    for run, (y, start, end) in enumerate(np.stack([rows, starts, ends], 1).tolist()):
        groups.setdefault(root(run), []).extend([(start, y), (end - 1, y)])
    return list(groups.values())


def hull(points: list[tuple[int, int]]) -> list[tuple[int, int]]:
    corners: list[tuple[int, int]] = []
    ordered = sorted(set(points))
    for way in ordered, ordered[::-1]:
        half: list[tuple[int, int]] = []
        for x, y in way:
            while len(half) > 1:
                (ax, ay), (bx, by) = half[-2:]
                if (bx - ax) * (y - ay) > (by - ay) * (x - ax):
                    break
                half.pop()
            half.append((x, y))
        corners += half[:-1]
    return corners


def box(points: list[tuple[int, int]], chances: Any, how: dict[str, Any]) -> Any:
    """The smallest rectangle round a region, grown by its margin. None for one that is dropped."""
    corners = np.array(hull(points), float)
    if len(corners) < 3:
        return None
    # One side of that rectangle lies along an edge of the hull.
    along = np.roll(corners, 1, 0) - corners
    along /= np.hypot(*along.T)[:, None]
    frames = np.stack([along, along[:, ::-1] * [-1, 1]], 2)
    frame = frames[np.ptp(corners @ frames, axis=1).prod(1).argmin()]
    low, high = (corners @ frame).min(0), (corners @ frame).max(0)
    sides = high - low
    if sides.min() < THINNEST or mean_inside(chances, rectangle(frame, low, high)) < how["score"]:
        return None
    margin = how["unclip"] * sides.prod() / (2 * sides.sum())
    return rectangle(frame, low - margin, high + margin)


def rectangle(frame: Any, low: Any, high: Any) -> Any:
    return np.array([low, [high[0], low[1]], high, [low[0], high[1]]]) @ frame.T


def mean_inside(chances: Any, corners: Any) -> float:
    """With the corners cut to whole pixels, and the pixels of the outline, as the pipelines do."""
    corners = np.floor(corners + 1e-6).astype(int)
    (left, top), (right, bottom) = corners.min(0).clip(0), corners.max(0) + 1
    near = chances[top:bottom, left:right]
    y, x = np.indices(near.shape)
    inside = np.ones(near.shape, bool)
    for (x0, y0), (dx, dy) in zip(corners, np.roll(corners, -1, 0) - corners):  # noqa: B905
        inside &= dx * (y + top - y0) - dy * (x + left - x0) >= -max(abs(dx), abs(dy)) / 2
    return float(near[inside].mean())


def other_boxes(found: Any, expected: Any, row: int) -> tuple[float, str | None]:
    """The farthest that a corner has moved, as a share of its box's shorter side."""
    if len(found) != len(expected):
        return 0, f"the count of text regions is {len(found)}, and the reference's {len(expected)}"
    error = 0.0
    for ours, theirs in (found, expected), (expected, found):
        for one in theirs:
            gaps = np.linalg.norm(ours[:, :, None] - one, axis=3)
            moved = np.maximum(gaps.min(1).max(1), gaps.min(2).max(1)).min()
            error = max(error, float(moved / np.linalg.norm(one[[1, 3]] - one[0], axis=1).min()))
    return error, None


MEASURES: dict[str, Any] = {
    "text": (texts, other_text),
    "class": (classes, other_class),
    "regions": (boxes, other_boxes),
}
