"""Importing this ends the process before any connection or look-up of a name is made."""

import os
import sys
import traceback


def _audit(event, args):
    # Exiting, since libraries swallow exceptions.
    if event.startswith(("socket.connect", "socket.send", "socket.get")) and args:
        print("a host was asked:", event, args, file=sys.stderr)
        traceback.print_stack()
        os._exit(70)


sys.addaudithook(_audit)


def refusal(call, *args, **options):
    try:
        call(*args, **options)
    except Exception as error:
        return f"{type(error).__name__}: {error}"
    return "nothing was raised"
