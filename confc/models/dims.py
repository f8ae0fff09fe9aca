"""What the names that exporters give to dimensions mean."""

import re

from confc.models.info import Tensor

# These only say "free", and stand for unrelated dimensions alike.
_PLACEHOLDER = re.compile(r"[\W\d_]*|none|null|unk|unknown|dynamic|any", re.IGNORECASE)


def free_axes(tensor: Tensor) -> dict[int, str | None]:
    """The file's name for each free dimension."""
    names = dict(enumerate(tensor.dim_names))
    return {axis: names.get(axis) for axis, size in enumerate(tensor.shape or ()) if size < 0}


def named_axes(tensor: Tensor) -> dict[int, str]:
    """Those whose name tells them from others, and can be written in a spec."""
    names = ((axis, name) for axis, name in free_axes(tensor).items() if name)
    return {axis: n for axis, n in names if n.isprintable() and not _PLACEHOLDER.fullmatch(n)}


def terms(name: str) -> tuple[list[str], int]:
    """The names and the number that a name such as "past + 1" adds up. Most are just one name."""
    parts = [part.strip() for part in name.split("+")]
    if len(parts) < 2 or not all(re.fullmatch(r"[0-9]{1,9}|[^\W\d]\w*", part) for part in parts):
        return [name], 0
    numbers = [part for part in parts if part.isdecimal()]
    return [part for part in parts if part not in numbers], sum(map(int, numbers))
