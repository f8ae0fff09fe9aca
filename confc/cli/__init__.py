"""The command line. A command's module has `add_arguments(parser)` and `run(args) -> int`.

Those modules import the compiler only inside `run`, so that `--help` stays quick.
"""

import argparse
import atexit
import gc
import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from confc.version import __version__

COMMANDS = {
    "build": "check a spec and write its files",
    "check": "check a spec, and write nothing",
    "explain": "show each setting with its origin, the choices made, and the calls",
    "init": "write a first spec for some models",
    "inspect": "show a model file's format, version, inputs and ops",
    "matrix": "show which formats, devices and backends go together",
    "schema": "print the spec's JSON Schema, for editors",
    "probe": "show the runtimes and devices that work on this machine",
    "verify": "run each deployment here, and compare its outputs with a plain run",
    "tune": "search for the fastest settings that still verify",
}


def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # a terminal may lack some character of a spec
            stream.reconfigure(errors="backslashreplace")
    try:
        args = _parser(words).parse_args(words)
    except SystemExit as exit:
        return int(exit.code or 0)
    # A build makes many objects and few cycles, so looking for cycles is mostly wasted time,
    # and wholly so at exit.
    gc.set_threshold(2_000_000)
    atexit.register(gc.freeze)
    try:
        status = _run(args)
        sys.stdout.flush()
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:  # as in `confc explain | head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    return status


def _parser(words: list[str]) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="confc",
        description="Compile a TOML spec of inference deployments into env files and loaders.",
        allow_abbrev=False,
    )
    parser.add_argument("--version", action="version", version=f"confc {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, summary in COMMANDS.items():
        description = f"{summary[0].upper()}{summary[1:]}."
        command = commands.add_parser(
            name, help=summary, description=description, allow_abbrev=False
        )
        if words[:1] == [name]:
            import_module(f"{__name__}.{name}").add_arguments(command)
    return parser


def _run(args: argparse.Namespace) -> int:
    from confc.cli.reporters import fail
    from confc.diagnostics import UsageError

    try:
        return int(import_module(f"{__name__}.{args.command}").run(args))
    except UsageError as error:
        return fail(args, "usage", error.message, error.help)
    except BrokenPipeError:
        raise
    except OSError as error:
        return fail(args, "io", *_explain(error))


def _explain(error: OSError) -> tuple[str, str]:
    reason = error.strerror or str(error)
    message = f"{error.filename}: {reason}" if error.filename else reason
    if isinstance(error, FileNotFoundError) and str(error.filename) == "confc.toml":
        return message, "name a spec, or write one with: confc init MODEL"
    if isinstance(
        error, FileNotFoundError | FileExistsError | IsADirectoryError | NotADirectoryError
    ):
        return message, "check the path"
    return message, "check the permissions and the free space; no file was changed"
