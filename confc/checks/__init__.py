"""One module for each kind of mistake.

A module has `check_deployment(deployment, report)`, `check_target(target, report)`, or both.
Those below serve every runtime; a runtime's table names its further ones under `checks`.
"""

from collections.abc import Callable
from functools import cache
from importlib import import_module
from typing import Any

from confc.diagnostics import Report
from confc.ir import Target
from confc.tables.runtime import runtime_table

_COMMON = ("rules", "platforms", "inputs", "passthrough", "env", "outputs")


@cache
def _functions(runtime: str, name: str) -> list[Callable[[Any, Report], None]]:
    modules = (import_module(f"{__name__}.{m}") for m in (*_COMMON, *runtime_table(runtime).checks))
    return [getattr(module, name) for module in modules if hasattr(module, name)]


def check(target: Target, report: Report) -> None:
    for function in _functions(target.runtime, "check_deployment"):
        for deployment in target.deployments:
            function(deployment, report)
    for function in _functions(target.runtime, "check_target"):
        function(target, report)
