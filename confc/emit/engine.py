"""The Jinja environment of confc's own templates."""

import contextlib
import sys
from collections.abc import Callable
from functools import cache
from typing import Any

import jinja2
from jinja2.bccache import Bucket

from confc.emit import dialects, layout, literals
from confc.emit.c import c
from confc.resources import resource_folder
from confc.words import show_version

# Jinja's defaults suit HTML: they drop the last line break, and print an unknown name as nothing.
OPTIONS: dict[str, Any] = {
    "undefined": jinja2.StrictUndefined,
    "trim_blocks": True,
    "lstrip_blocks": True,
    "keep_trailing_newline": True,
}
QUOTING: dict[str, Callable[..., str]] = {
    "python": literals.python,
    "cpp": literals.cpp,
    "c": c,
    "sh": literals.shell,
    "powershell": dialects.powershell,
    "systemd": dialects.systemd,
    "yaml": dialects.yaml,
    "cmake": dialects.cmake,
}


class _Bytecode(jinja2.FileSystemBytecodeCache):
    """Keeps compiled templates in `__pycache__`, as Python keeps modules, wherever it can."""

    def load_bytecode(self, bucket: Bucket) -> None:
        with contextlib.suppress(OSError, EOFError):
            super().load_bytecode(bucket)

    def dump_bytecode(self, bucket: Bucket) -> None:
        if not sys.dont_write_bytecode:
            with contextlib.suppress(OSError):
                (resource_folder("templates") / "__pycache__").mkdir(exist_ok=True)
                super().dump_bytecode(bucket)


@cache
def environment() -> jinja2.Environment:
    folder = resource_folder("templates")
    pattern = f"%s.{sys.implementation.cache_tag}.jinja-{jinja2.__version__}.cache"
    engine = jinja2.Environment(
        loader=jinja2.FileSystemLoader(folder),
        bytecode_cache=_Bytecode(str(folder / "__pycache__"), pattern),
        auto_reload=False,
        **OPTIONS,
    )
    engine.globals.clear()
    engine.filters.update(
        QUOTING, statements=layout.statements, wrap=layout.wrap, dotted=show_version
    )
    return engine
