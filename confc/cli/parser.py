"""Every command's arguments. Nothing of the compiler is imported, so that `--help` is quick."""

import argparse
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from confc.version import __version__

_Argument = tuple[tuple[str, ...], dict[str, Any]]

_SECONDS = {"ms": 0.001, "s": 1, "": 1, "m": 60, "min": 60, "h": 3600}
_PRECISIONS = ("fp32", "fp16", "bf16", "int8")


def _assignment(text: str) -> str:
    if "=" not in text:
        raise argparse.ArgumentTypeError("write KEY=VALUE, such as targets.t4.threads=2")
    return text


def _duration(text: str) -> float:
    match = re.fullmatch(r"([0-9]{1,6}(?:\.[0-9]+)?) ?([a-z]*)", text)
    if not match or match[2] not in _SECONDS or not float(match[1]):
        raise argparse.ArgumentTypeError("write a time above zero, such as 60s or 5m")
    return float(match[1]) * _SECONDS[match[2]]


def _precisions(text: str) -> list[str]:
    words = [word.strip() for word in text.lower().split(",")]
    if not set(words) <= set(_PRECISIONS):
        raise argparse.ArgumentTypeError(f"write a list from {','.join(_PRECISIONS)}")
    return words


def _value(names: str, metavar: str, help: str, **options: Any) -> _Argument:
    return tuple(names.split()), {"metavar": metavar, "help": help, **options}


def _list(name: str, metavar: str, help: str, **options: Any) -> _Argument:
    return _value(name, metavar, help, **{"action": "append", "default": [], **options})


def _time(name: str, default: str, help: str) -> _Argument:
    return _value(name, "TIME", f"{help} (default: {default})", type=_duration, default=default)


def _switch(name: str, help: str) -> _Argument:
    return (name,), {"action": "store_true", "help": help}


_JSON = _switch("--json", "print one JSON object to stdout")
_TIMEOUT = _time("--timeout", "5m", "a load or a run that takes longer counts as hung")
_SPEC_PATH: dict[str, Any] = {"type": Path, "default": "confc.toml"}
_SPEC = [
    _value("spec", "SPEC", "the spec (default: confc.toml)", nargs="?", **_SPEC_PATH),
    _list("--target", "T", "only this target (repeatable)"),
    _list("--model", "M", "only this model (repeatable)"),
    _list(
        "--set",
        "KEY=VALUE",
        "override a key, such as targets.t4.threads=2 (repeatable)",
        type=_assignment,
    ),
    _switch("--strict", "fail on warnings too"),
    _switch("--github", "also print diagnostics as GitHub annotations"),
    _JSON,
]
_BUILD = [
    *_SPEC,
    _value("-o --output", "DIR", "default: generated, beside the spec", type=Path),
    _switch("--check", "write nothing; exit 1 if anything is out of date"),
    _switch("--force", "also replace files that were edited, or are not confc's"),
]
_INIT = [
    _value("models", "MODEL", "a model file, folder or prefix", nargs="+"),
    _value(
        "--runtime",
        "NAME[@VERSION]",
        "default: an installed runtime that loads the models, else one that does",
    ),
    _value(
        "-o --output",
        "SPEC",
        "the spec to write (default: confc.toml); never overwritten",
        **_SPEC_PATH,
    ),
    _JSON,
]
_INSPECT = [_value("model", "MODEL", "a model file, folder or prefix"), _JSON]
_MATRIX = [
    _value("runtime", "RUNTIME", "NAME or NAME@VERSION (default: all, newest)", nargs="?"),
    _JSON,
]
_SCHEMA = [_switch("--json", "the output is JSON either way")]
_PROBE = [
    _list(
        "--python",
        "[TARGET=]PATH",
        "an interpreter to look into, and a name for its targets (repeatable; "
        "default: confc's own)",
    ),
    _TIMEOUT,
    _JSON,
]
_VERIFY = [
    *_SPEC,
    _list(
        "--python",
        "[TARGET=]PATH",
        "an interpreter that has the runtime (repeatable; default: confc's own)",
    ),
    _list(
        "--inputs",
        "MODEL=FILE.npz",
        "real inputs, as arrays by name (repeatable; default: seeded noise)",
    ),
    _TIMEOUT,
]
_TUNE = [
    *_VERIFY,
    _time("--budget", "60s", "for the whole search, shared among the deployments"),
    _list(
        "--precisions",
        "LIST",
        "also try these, such as fp16,bf16, where the spec sets no precision",
        type=_precisions,
        action="extend",
    ),
    _switch("--write", "add the winning cells to the spec"),
]

COMMANDS = {
    "build": ("check a spec and write its files", _BUILD),
    "check": ("check a spec, and write nothing", _SPEC),
    "explain": ("show each setting with its origin, the choices made, and the calls", _SPEC),
    "init": ("write a first spec for some models", _INIT),
    "inspect": ("show a model file's format, version, inputs and ops", _INSPECT),
    "matrix": ("show which formats, devices and backends go together", _MATRIX),
    "schema": ("print the spec's JSON Schema, for editors", _SCHEMA),
    "probe": ("show the runtimes and devices that work on this machine", _PROBE),
    "verify": ("run each deployment here, and compare its outputs with a plain run", _VERIFY),
    "tune": ("search for the fastest settings that still verify", _TUNE),
}


def parse(words: Sequence[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="confc",
        description="Compile a TOML spec of inference deployments into env files and loaders.",
        allow_abbrev=False,
    )
    parser.add_argument("--version", action="version", version=f"confc {__version__}")
    parser.set_defaults(strict=False, github=False)  # for the commands that lack these flags
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, (summary, arguments) in COMMANDS.items():
        description = f"{summary[0].upper()}{summary[1:]}."
        command = commands.add_parser(
            name, help=summary, description=description, allow_abbrev=False
        )
        if name in words[:1]:  # the others' arguments would only slow the start
            for names, options in arguments:
                command.add_argument(*names, **options)
    return parser.parse_args(words)
