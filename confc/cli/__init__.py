"""The command line only parses and prints. Command NAME is `run_NAME(args) -> int`."""

import argparse
import atexit
import gc
import sys
from collections.abc import Sequence
from importlib import import_module

from confc.cli.parser import COMMANDS, parse
from confc.cli.streams import guarded


def main(argv: Sequence[str] | None = None) -> int:
    with guarded() as output:
        try:
            status = _run(parse(sys.argv[1:] if argv is None else argv))
        except SystemExit as exit:
            status = int(exit.code or 0)
        except KeyboardInterrupt:
            status = 130
        output.flush()
        if isinstance(output.error, BrokenPipeError):  # as in `confc explain | head`
            return status or 141
        if output.error:
            reason = (output.error.strerror or "output error").lower()
            print(f"confc: finished, but could not print the result: {reason}", file=sys.stderr)
            return status or 2
        return status


def _run(args: argparse.Namespace) -> int:
    """Every import beyond the parser starts here, so `--help` and each command pay for no other."""
    # A build makes many objects and few cycles, so looking for cycles is mostly wasted time,
    # and wholly so at exit.
    gc.set_threshold(2_000_000)
    atexit.register(gc.freeze)

    from confc.cli.reporters import fail, failure
    from confc.diagnostics import Diagnostic, Refusal, UsageError

    try:
        module = import_module(f"{__name__}.{COMMANDS[args.command]['module']}")
        return int(getattr(module, f"run_{args.command}")(args))
    except (UsageError, Refusal, OSError) as error:
        return fail(args, failure(error))
    except MemoryError:
        pass  # what took the memory is held until this block ends
    except SystemError as error:  # how Python 3.11 says that it has no memory for a call
        if "without setting an exception" not in str(error):
            raise
    help = "give it more memory, or split the spec; check that the right files are named"
    return fail(args, Diagnostic("error", "limit", "confc ran out of memory", help))
