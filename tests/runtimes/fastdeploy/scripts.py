"""Runs a script beside generated code, on the real fastdeploy-python 1.0.7."""

from functools import partial

from tests.harness.targets import beside_targets

python = partial(beside_targets, "fastdeploy")
