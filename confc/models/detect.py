"""Tells what a file is from its first bytes, and from its name where those say nothing."""

import re
from pathlib import Path, PurePath
from typing import Any

import tomli

HEAD = 512
TABLES = tomli.loads(Path(__file__).with_name("formats.toml").read_text("utf-8"))
SUFFIXES: dict[str, str] = TABLES["suffixes"]
OTHER_FILES: dict[str, dict[str, str]] = TABLES["other_files"]
_SIGNATURES = [(kind, mark.encode()) for kind, mark in TABLES["signatures"].items()]


def numbered_types(format: str) -> dict[int, Any]:
    return {int(code): entry for code, entry in TABLES["types"][format].items()}


def by_name(name: str) -> str | None:
    path = PurePath(name)
    return "pdmodel" if path.name == "__model__" else SUFFIXES.get(path.suffix.lower())


def identify(head: bytes, name: str) -> str | None:
    """A model format, a key of `OTHER_FILES`, or None."""
    kind = next((kind for kind, mark in _SIGNATURES if re.match(mark, head, re.DOTALL)), None)
    # Horizon publishes no signature, and its converter writes a protobuf that starts like ONNX.
    if kind in (None, "onnx") and by_name(name) == "horizon":
        return "horizon"
    return kind
