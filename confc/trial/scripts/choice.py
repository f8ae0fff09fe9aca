"""Stands where the worker expects a generated module, and asks a first_of's own what it chooses."""

from __future__ import annotations

import importlib.util
import logging
import types
from typing import Any


def check() -> None:
    """The load below checks each member."""


def _choose(module: str, model: str, keywords: dict[str, Any]) -> types.SimpleNamespace:
    spec = importlib.util.spec_from_file_location("confc_first_of", module)
    assert spec and spec.loader
    generated = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(generated)
    lines: list[str] = []

    def note(record: logging.LogRecord) -> bool:
        lines.append(record.getMessage())
        return False

    logging.getLogger("confc").setLevel(logging.INFO)
    logging.getLogger("confc").addFilter(note)
    member = generated.MODELS[model].load(**keywords).info["target"]
    return types.SimpleNamespace(info={"member": member, "why": lines[-1]})


choice = types.SimpleNamespace(load=_choose)
