"""The Jinja environment of confc's own templates."""

import contextlib
import os
import pickle
import sys
from collections.abc import Callable, Iterable
from functools import cache
from typing import Any

import jinja2
from jinja2.bccache import Bucket

from confc.diagnostics import Origin, Refusal
from confc.ir import Deployment
from confc.outputs import layout, literals
from confc.outputs.context import input_table
from confc.outputs.flatten import FlatteningGenerator, with_parts
from confc.resources import resource_folder
from confc.version import __version__
from confc.words import show_version

# Jinja's defaults suit HTML: they drop the last line break, and print an unknown name as nothing.
OPTIONS: dict[str, Any] = {
    "undefined": jinja2.StrictUndefined,
    "trim_blocks": True,
    "lstrip_blocks": True,
    "keep_trailing_newline": True,
}
_SYNTAXES = ("python", "cpp", "c", "sh", "powershell", "systemd", "yaml", "cmake")
QUOTING: dict[str, Callable[..., str]] = {name: getattr(literals, name) for name in _SYNTAXES}


class _Bytecode(jinja2.FileSystemBytecodeCache):
    """Compiling the templates costs more than the rest of a small build, so the result is kept.

    An entry holds a checksum of its template. Without a writable cache, builds are only slower.
    """

    def __init__(self) -> None:
        home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
        versions = f"{__version__}-jinja{jinja2.__version__}-{sys.implementation.cache_tag}"
        super().__init__(os.path.join(home, "confc", versions), "%s")

    def get_cache_key(self, name: str, filename: str | None = None) -> str:
        return super().get_cache_key(name)  # not by path, or each environment would add its own

    def get_source_checksum(self, source: str) -> str:
        return super().get_source_checksum(with_parts(source))

    def load_bytecode(self, bucket: Bucket) -> None:
        with contextlib.suppress(OSError, EOFError, ValueError, pickle.UnpicklingError):
            super().load_bytecode(bucket)

    def dump_bytecode(self, bucket: Bucket) -> None:
        with contextlib.suppress(OSError):
            os.makedirs(self.directory, mode=0o700, exist_ok=True)
            super().dump_bytecode(bucket)


def _having(deployments: Iterable[Deployment], key: str, value: object = None) -> list[Deployment]:
    """Those whose setting has this value, or without one, any that is true."""
    return [d for d in deployments if (d.get(key) if value is None else d.get(key) == value)]


@cache
def environment() -> jinja2.Environment:
    cached = _Bytecode()
    engine = jinja2.Environment(
        loader=jinja2.FileSystemLoader(resource_folder("templates")),
        bytecode_cache=cached if os.path.isabs(cached.directory) else None,
        auto_reload=False,
        cache_size=-1,
        **OPTIONS,
    )
    engine.code_generator_class = FlatteningGenerator
    engine.globals.clear()
    engine.filters.update(
        QUOTING,
        statements=layout.statements,
        wrap=layout.wrap,
        input_table=input_table,
        dotted=show_version,
        distinct=lambda items: sorted(set(items)),
        having=_having,
        # Jinja's selectattr is slow enough to show in a large build.
        with_fact=lambda deployments, name: [d for d in deployments if getattr(d.facts, name)],
        setting=Deployment.get,
        chosen=lambda options: [option for option, wanted in options.items() if wanted],
    )
    return engine


def render_template(name: str, values: dict[str, Any]) -> str:
    try:
        template = environment().get_template(name)
        return "".join(template.root_render_func(template.new_context(values, shared=True)))
    except (jinja2.TemplateNotFound, FileNotFoundError) as error:
        message = f"confc's own template {getattr(error, 'name', error.filename)} is missing"
        raise Refusal("template", message, "reinstall confc", Origin()) from None
