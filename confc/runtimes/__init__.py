"""One module for each runtime, and the planner that turns their tables into calls.

A runtime's module may define:

    derive(deployment) -> {name: value}       further values for its rows and templates
    environment(target) -> {variable: text}   variables that it adds to the target's
    explain(deployment) -> {heading: lines}   further sections of `confc explain`
"""

from collections.abc import Callable
from functools import cache
from importlib import import_module
from typing import Any


@cache
def hook(runtime: str, name: str) -> Callable[[Any], dict[str, Any]]:
    """One of the functions above, or one that gives nothing."""
    return getattr(import_module(f"{__name__}.{runtime}"), name, lambda _: {})
