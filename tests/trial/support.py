"""Small models, a runtime that misbehaves on demand, and watching processes come and go."""

import json
import shlex
import sys
import textwrap
import time
from pathlib import Path

import pytest
from onnx import TensorProto, helper, parser

from tests.harness import confc, environment, write_spec

linux = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")


def eventually(condition, seconds=60):
    end = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < end, "it never happened"
        time.sleep(0.02)
    return result


def working_in(folder):
    """The live processes whose working directory is under `folder`."""
    found = []
    for link in Path("/proc").glob("[0-9]*/cwd"):
        try:
            if link.readlink().is_relative_to(folder):
                found.append(int(link.parent.name))
        except OSError:
            continue
    return found


def save_model(path, op="Relu", factor=1.0, shape=(1, 4), **attributes):
    """An ONNX file that computes op(x * factor)."""
    nodes = [
        helper.make_node("Mul", ["x", "factor"], ["scaled"]),
        helper.make_node(op, ["scaled"], ["y"], **attributes),
    ]
    graph = helper.make_graph(
        nodes,
        "model",
        [helper.make_tensor_value_info("x", TensorProto.FLOAT, shape)],
        [helper.make_tensor_value_info("y", TensorProto.FLOAT, None)],
        [helper.make_tensor("factor", TensorProto.FLOAT, [], [factor])],
    )
    model = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 13)])
    path.write_bytes(model.SerializeToString())


def save_graph(path, text, opset=18):
    """An ONNX file from ONNX's own text for a graph."""
    imports = f'"" : {opset}, "ai.onnx.ml" : 3, "com.microsoft.nchwc" : 1'
    model = parser.parse_model(f"<ir_version: 8, opset_import: [{imports}]> net {text}")
    path.write_bytes(model.SerializeToString())


def tampered(folder, code):
    """An interpreter whose real ONNX Runtime has `code` run after each inference.

    `code` sees the session's `options`, whether it is `plain` (as the reference is), the `feed`
    and the `outputs`. It stands in for a runtime that is slow, wrong or crashes on some settings.
    """
    (folder / "site").mkdir()
    (folder / "site" / "sitecustomize.py").write_text(
        _TAMPER.format(code=textwrap.indent(textwrap.dedent(code), "    "))
    )
    python = folder / "python"
    real, site = (shlex.quote(str(p)) for p in (environment("onnxruntime").python, folder / "site"))
    python.write_text(f'#!/bin/sh\nORT_DISABLE_TELEMETRY=1 PYTHONPATH={site} exec {real} "$@"\n')
    python.chmod(0o755)
    return python


_TAMPER = """
import ctypes, os, time
import onnxruntime as ort

real = ort.InferenceSession.run
calls = 0

def run(self, names, feed, *rest):
    global calls
    calls += 1
    outputs, options = real(self, names, feed, *rest), self.get_session_options()
    level = options.graph_optimization_level.name
    plain = level == "ORT_DISABLE_ALL"
{code}
    return outputs

ort.InferenceSession.run = run
"""


def trial(command, folder, text, *args):
    """The exit status and the JSON of verify or tune."""
    done = confc(command, write_spec(folder, text), "--json", *args)
    return done.returncode, json.loads(done.stdout)


def codes(found):
    return [(one["severity"], one["code"]) for one in found["diagnostics"]]
