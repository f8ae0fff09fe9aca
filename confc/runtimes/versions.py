"""Reads the two halves of `runtime = "NAME@VERSION"`."""

from functools import lru_cache

from confc.diagnostics import Refusal
from confc.ir import Setting
from confc.resources import TABLES
from confc.rules.loader import read_only_key
from confc.runtimes import runtimes
from confc.words import brief, listing, nearest, show, show_version


@lru_cache(maxsize=64)
def runtime_name(text: str) -> str:
    name = text.strip().lower()
    return next((known for known, about in runtimes().items() if name in about.spellings), name)


@lru_cache(maxsize=64)
def version_parts(text: str, runtime: str) -> tuple[int, ...] | None:
    """A version with at least as many parts as the runtime's tables tell apart."""
    parts = text.strip().removeprefix("v").partition("rc")[0].removesuffix("-").split(".")
    if not all(part.isascii() and part.isdigit() and len(part) < 6 for part in parts):
        return None
    return tuple(map(int, parts)) if _newest(runtime).count(".") < len(parts) <= 4 else None


def parse_runtime(setting: Setting) -> tuple[str, tuple[int, ...]]:
    written, _, version = setting.value.partition("@")
    name, known = runtime_name(written), runtimes()
    if name not in known:
        message = f"unknown runtime {brief(written)}"
        help = f"choose one of {listing(known, 'or')}, and write it as NAME@VERSION"
        if close := nearest(runtime_name(name.rstrip("0123456789.=- ")), known, cutoff=0.6):
            help = f'did you mean "{close[0]}@{version or _newest(close[0])}"?'
        if word := _pipeline_word(name):
            message = f"{brief(written)} is a pipeline, which runs its models on a runtime"
            help = f'write emit = ["{word}"], and as runtime one of {listing(known, "or")}'
    elif (parts := version_parts(version, name)) is None:
        message = f"{brief(version)} is not a version of {name}"
        if not version:
            message = f"runtime {show(name)} needs a version, which decides what calls exist"
        help = f'name the one on the target machine, such as "{name}@{_newest(name)}"'
    else:
        return name, parts
    raise Refusal("bad-value", message, help, setting.origin)


def _pipeline_word(name: str) -> str | None:
    """The word of `emit` for a package that someone took for a runtime."""
    packages = read_only_key(TABLES / "packages.toml", "emit", dict[str, str])
    letters = name.replace("-", "").replace("_", "")
    return next((word for package, word in packages.items() if letters.startswith(package)), None)


def _newest(runtime: str) -> str:
    return show_version(runtimes()[runtime].versions[-1])
