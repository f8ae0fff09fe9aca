"""The command line only parses and prints. Command NAME is `run_NAME(args) -> int`."""

import argparse
import atexit
import gc
import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from confc.cli.parser import COMMANDS, parse


def main(argv: Sequence[str] | None = None) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # a terminal may lack some character of a spec
            stream.reconfigure(errors="backslashreplace")
    try:
        args = parse(sys.argv[1:] if argv is None else argv)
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


def _run(args: argparse.Namespace) -> int:
    """Every import beyond the parser starts here, so `--help` and each command pay for no other."""
    from confc.cli.reporters import fail
    from confc.diagnostics import Refusal, UsageError

    try:
        module = import_module(f"{__name__}.{COMMANDS[args.command]['module']}")
        return int(getattr(module, f"run_{args.command}")(args))
    except UsageError as error:
        return fail(args, "usage", error.message, error.help)
    except Refusal as refusal:
        return fail(args, refusal.code, refusal.message, refusal.help)
    except BrokenPipeError:
        raise
    except OSError as error:
        reason = error.strerror or str(error)
        message = f"{error.filename}: {reason}" if error.filename else reason
        return fail(args, "io", message, _help_for(error))


def _help_for(error: OSError) -> str:
    if isinstance(error, FileNotFoundError) and str(error.filename) == "confc.toml":
        return "name a spec, or write one with: confc init MODEL"
    wrong_path = FileNotFoundError, FileExistsError, IsADirectoryError, NotADirectoryError
    if isinstance(error, wrong_path):
        return "check the path"
    return "check the permissions and the free space; no file was changed"
