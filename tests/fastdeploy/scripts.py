"""Runs a script beside generated code, on the real fastdeploy-python 1.0.7."""

import textwrap

from tests.harness import (
    environment,
)

PRELUDE = """
import importlib, json, os, sys
import numpy as np

x = (np.arange(192).reshape(1, 3, 8, 8) / 192).astype("float32")

def target(name):
    return importlib.import_module(f"generated.{name}.app")

def refusal(action):
    try:
        action()
    except RuntimeError as error:
        assert type(error).__name__ == "DeploymentError", repr(error)
        return str(error)
"""


def python(folder, script, *argv, **options):
    script = PRELUDE + textwrap.dedent(script)
    return environment("fastdeploy").json(script, *argv, path=folder, cwd=folder, **options)
