"""What verify did not prove, and files of inputs that are at fault."""

import numpy as np
import pytest

from tests.harness import confc, environment, write_spec
from tests.trial.support import codes, save_graph, save_model, tampered, trial

SPEC = """
    [models.net]
    path = "net.onnx"
    inputs.x = { min = [1, 4], opt = [1, 4], max = [2, 4] }
    [targets.t]
    runtime = "onnxruntime@1.32"
"""
WEAK = ("warning", "weak-proof")
DOUBLE = "(int32[n, 4] x) => (int32[n, 4] y) { y = Add (x, x) }"


def verify(folder, *args, spec=SPEC, python=None, command="verify"):
    if not (folder / "net.onnx").exists():
        save_model(folder / "net.onnx", shape=("n", 4))
    python = python or environment("onnxruntime").python
    return trial(command, folder, spec, "--python", python, *args)


def inputs(folder, x):
    np.savez(folder / "x.npz", x=x)
    return "--inputs", f"net={folder / 'x.npz'}"


def said(found):
    return "\n".join(f"{one['message']}; {one['help']}" for one in found["diagnostics"])


@pytest.mark.runtime
@pytest.mark.parametrize(
    ("spec", "graph", "words"),
    [
        (SPEC.replace("1.32", "1.17"), "", "names onnxruntime 1.17"),
        (SPEC + '[targets.u]\nruntime = "openvino@2026.5"', "", "it was skipped"),
        (SPEC, "(float[n, 4] x) => (float[n, 4] y) { y = RandomNormalLike (x) }", "are random"),
    ],
    ids=["another version", "skipped", "random"],
)
def test_strict_fails_what_was_not_proved(tmp_path, spec, graph, words):
    if graph:
        save_graph(tmp_path / "net.onnx", graph)
    status, found = verify(tmp_path, spec=spec)
    assert status == 0 and WEAK not in codes(found)
    status, found = verify(tmp_path, "--strict", spec=spec)
    assert (status, codes(found)) == (1, [WEAK]) and words in said(found)


@pytest.mark.runtime
def test_a_runtime_is_no_proof_of_itself(tmp_path):
    spec = SPEC.replace("onnxruntime@1.32", "openvino@2026.5")
    own = {"spec": spec, "python": environment("openvino").python}
    status, found = verify(tmp_path, "--strict", **own)
    assert status == 1 and "itself" in said(found)
    fails = tampered(tmp_path, "outputs[0] *= float('nan')")
    status, found = verify(tmp_path, "--python", fails, **own)
    assert (status, codes(found)) == (0, [WEAK])
    assert "optimize = false, failed: output 0 holds NaN" in said(found)
    assert "--python" not in said(found)


@pytest.mark.runtime
def test_outputs_that_ignore_the_input_are_flat(tmp_path):
    graph = """(float[n, 4] x) => (float[n, 4] y) <float[4] w = {1, 2, 3, 4}> {
        nothing = Sub (x, x)
        y = Add (nothing, w) }"""
    save_graph(tmp_path / "net.onnx", graph)
    status, found = verify(tmp_path, "--strict")
    assert (status, found["deployments"][0]["flat"]) == (1, True)
    assert "do not change with the inputs" in said(found)


@pytest.mark.runtime
def test_a_file_outside_the_specs_range_is_said(tmp_path):
    status, found = verify(tmp_path, *inputs(tmp_path, np.arange(12.0).reshape(3, 4)))
    assert (status, codes(found)) == (0, [WEAK])
    assert "[3, 4], outside the spec's [1, 4] to [2, 4]" in said(found)


@pytest.mark.runtime
@pytest.mark.parametrize(
    ("graph", "x", "words", "command"),
    [
        (DOUBLE, [[2**40, 1, 2, 3]], "holds 1099511627776, and must be int32", "verify"),
        (DOUBLE, [[0.5, 1, 2, 3]], "is float64, and must be int32", "tune"),
        (DOUBLE, [1, 2, 3, 4], "has the shape [4]", "verify"),
        ("", [[float("nan"), 1, 2, 3]], "the reference fails on", "verify"),
    ],
    ids=["range", "type", "shape", "nan"],
)
def test_a_file_that_does_not_fit_is_blamed(tmp_path, graph, x, words, command):
    save_graph(tmp_path / "net.onnx", graph or DOUBLE.replace("int32", "float"))
    status, found = verify(tmp_path, *inputs(tmp_path, x), command=command)
    assert (status, codes(found)) == (1, [("error", "bad-inputs")])
    assert found["diagnostics"][0]["file"] == str(tmp_path / "x.npz") and words in said(found)


@pytest.mark.runtime
def test_a_file_is_not_blamed_for_a_deployment_that_alone_fails_on_it(tmp_path):
    python = tampered(tmp_path, "assert plain")
    status, found = verify(tmp_path, *inputs(tmp_path, np.eye(2, 4)), python=python)
    assert (status, codes(found)) == (1, [("error", "verify-failed")])


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
@pytest.mark.parametrize("place", [60, 20_000, -30])
def test_a_damaged_file_is_named_before_anything_runs(tmp_path, save, place):
    save_model(tmp_path / "net.onnx", shape=("n", 4))
    save(file := tmp_path / "x.npz", x=np.random.default_rng(0).random((2000, 4)))
    content = bytearray(file.read_bytes())
    content[place : place + 12] = bytes(range(12))
    file.write_bytes(content)
    done = confc("verify", write_spec(tmp_path, SPEC), "--inputs", f"net={file}")
    assert done.returncode == 2 and f"{file} is not an .npz file, or is damaged" in done.stderr
