"""The tables that the other modules here query."""

from functools import cache
from pathlib import Path
from typing import Any

import tomli

_FOLDER = Path(__file__).parent.parent / "tables" / "lite" / "registry"


@cache
def table(name: str) -> dict[str, Any]:
    return tomli.loads((_FOLDER / f"{name}.toml").read_text("utf-8"))


def release(version: str) -> tuple[int, ...]:
    return tuple(int(part) for part in version.split(".")[:2])


def nearest(version: str) -> str:
    """The newest release with a registry that is no newer than `version`, else the oldest."""
    known = sorted((path.stem for path in _FOLDER.glob("[0-9]*.toml")), key=release)
    return next((name for name in reversed(known) if release(name) <= release(version)), known[0])
