"""Runs a script on a real runtime, beside the generated targets of a spec named `app`."""

import textwrap

from tests.harness.environments import environment

PRELUDE = """
import importlib, json, os, sys, warnings
import numpy as np

x = (np.arange(192).reshape(1, 3, 8, 8) / 192).astype("float32")

def target(name):
    return importlib.import_module(f"generated.{name}.app")

def refusal(action, *args, **options):
    try:
        action(*args, **options)
    except RuntimeError as error:
        assert type(error).__name__ in ("DeploymentError", "InputError"), repr(error)
        return str(error)
"""


def beside_targets(runtime, folder, script, *argv, **options):
    """The JSON that the script prints."""
    script = PRELUDE + textwrap.dedent(script)
    return environment(runtime).json(script, *argv, path=folder, cwd=folder, **options)
