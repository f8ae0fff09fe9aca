"""verify and tune on models that are more than floats in and floats out."""

import platform
import shlex

import numpy as np
import pytest

from tests.harness import MODELS, confc, environment, program
from tests.trial.support import codes, save_graph, save_model, tampered, trial

pytestmark = pytest.mark.runtime

SPEC = '[models.net]\npath = "net.onnx"\n[targets.t]\nruntime = "onnxruntime@1.32"\n'
TEXT = """(string[n, 4] words, optional(float[2]) extra) => (string[n, 4] same, bool has) {
    same = Identity (words)
    has = OptionalHasElement (extra)
}"""
TAKEN = {
    "text and an optional": TEXT,
    "text of numbers": "(string[3] s) => (float[3] y) { y = Cast <to = 1> (s) }",
    "a default": """(float[2] x, float[2] w) => (float[2] y) <float[2] w = {2, 3}>
        { y = Mul (x, w) }""",
    "a sequence": """(seq(int32[2, 3]) s) => (int32[?, 3] y, seq(int32[2, 3]) rest) {
        y = ConcatFromSequence <axis = 0> (s)
        rest = SequenceErase (s) }""",
    "a map": """(map(int64, float) m) => (float[1, 2] y)
        { y = ai.onnx.ml.DictVectorizer <int64_vocabulary = [0, 1]> (m) }""",
    "a table of one row": """(int64[n, t] i) => (float[n, t, 2] y) <float[1, 2] w = {2, 3}>
        { y = Gather (w, i) }""",
    "a size of its own": """(float[?, ?] x) => (float[?, 512] y) <int64[2] to = {-1, 512}>
        { y = Reshape (x, to) }""",
    "a length that the data gives": """(float[50] x) => (int64[1, ?] y) {
        r = Round (x)
        y = NonZero (r) }""",
}
RANDOM = """(float[40] x) => (float[40] steady, float[40] noisy, int64[1, ?] some, bool[1] rare)
    <float limit = {0.05}> {
    steady = Neg (x)
    noisy = RandomUniformLike (x)
    rounded = Round (noisy)
    some = NonZero (rounded)
    draw = RandomUniform <shape = [1]> ()
    rare = Less (draw, limit)
}"""
_WEIGHTS = ", ".join(["127, -100"] * 64)
QUANTISED = f"""(float[4, 64] x) => (float[4, 2] y) <int8[64, 2] w = {{{_WEIGHTS}}}> {{
    q, scale, zero = DynamicQuantizeLinear (x)
    whole = MatMulInteger (q, w, zero)
    real = Cast <to = 1> (whole)
    y = Mul (real, scale)
}}"""
SHARED_WEIGHTS = f"""(uint8[4, 64] a, uint8[4, 64] b) => (int32[4, 2] y, int32[4, 2] z)
    <int8[64, 2] w = {{{_WEIGHTS}}}> {{ y = MatMulInteger (a, w) z = MatMulInteger (b, w) }}"""


def verify(folder, graph, *args, python=None, spec=SPEC, command="verify"):
    if graph:
        save_graph(folder / "net.onnx", graph)
    python = python or environment("onnxruntime").python
    status, found = trial(command, folder, spec, "--python", python, *args)
    return status, found["deployments"][0], found


def help_of(found):
    return next(one["help"] for one in found["diagnostics"] if one["severity"] == "error")


@pytest.mark.parametrize("kind", TAKEN)
def test_made_up_inputs_are_ones_that_the_model_takes(tmp_path, kind):
    status, row, _ = verify(tmp_path, TAKEN[kind])
    assert (status, row["verdict"], row["not_compared"]) == (0, "passed", {}), row["reason"]


def test_a_file_holds_text_and_leaves_an_optional_input_out(tmp_path):
    np.savez(tmp_path / "x.npz", words=[["a", "b", "文", "d"]])
    python = tampered(tmp_path, "assert outputs[0][0, 2] == '\\u6587' and not outputs[1]")
    _, row, _ = verify(tmp_path, TEXT, "--inputs", f"net={tmp_path / 'x.npz'}", python=python)
    assert (row["verdict"], row["compared"]) == ("passed", ["same", "has"])


def test_a_deployment_does_not_choose_its_own_inputs(tmp_path):
    python = tampered(tmp_path, "assert plain or feed['x'].shape != (1, 64)")
    save_model(tmp_path / "net.onnx", shape=("n", "m"))
    assert verify(tmp_path, "", python=python)[1]["verdict"] == "failed"


def test_a_shape_that_the_reference_refuses_too_is_said(tmp_path):
    spec = SPEC + "models.net.inputs.x = { min = [1, 5], opt = [1, 512], max = [2, 512] }"
    status, row, found = verify(tmp_path, TAKEN["a size of its own"], spec=spec)
    assert status == 1 and "x [1, 5]" in row["reason"]
    assert "the reference fails on these made-up inputs too" in help_of(found)


def test_a_wrong_value_in_a_map_fails(tmp_path):
    spec = SPEC.replace("net.onnx", (MODELS / "onnx" / "iris.onnx").as_posix())
    assert verify(tmp_path, "", spec=spec)[1]["compared"] == ["output_label", "output_probability"]
    python = tampered(tmp_path, "if not plain: outputs[1][0][2] += 0.5")
    assert "off by 0.5" in verify(tmp_path, "", spec=spec, python=python)[1]["reason"]


def test_random_outputs_are_left_out_and_named(tmp_path):
    status, row, _ = verify(tmp_path, RANDOM)
    assert (status, row["verdict"], row["compared"]) == (0, "passed", ["steady"])
    assert list(row["not_compared"]) == ["noisy", "some", "rare"]
    text = confc("verify", tmp_path / "confc.toml", "--python", environment("onnxruntime").python)
    assert "passed (1 of 4 outputs)" in text.stdout
    assert "not compared: some: it is random, and so is its length" in text.stdout


@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        ("outputs[0] += 0.5", "off by 0.5"),
        ("outputs[0] += outputs[1]", "off by"),
        ("outputs[1] = outputs[1][1:]", "output 1 has shape [39]"),
        ("outputs[1][0] = float('nan')", "output 1 holds NaN"),
        ("outputs[2] = outputs[2][0]", "and the reference [1, -1]"),
    ],
)
def test_a_random_model_can_still_be_wrong(tmp_path, fault, reason):
    status, row, _ = verify(tmp_path, RANDOM, python=tampered(tmp_path, f"if not plain: {fault}"))
    assert status == 1 and reason in row["reason"]


def test_a_model_that_is_all_random_is_not_called_passed(tmp_path):
    graph = "(float[40] x) => (float[40] y) { y = RandomNormalLike <seed = 1.0> (x) }"
    status, row, _ = verify(tmp_path, graph)
    assert (status, row["verdict"], row["error"]) == (0, "ran, not compared", None)


@pytest.mark.parametrize("fault", ["pass", "if plain: os.abort()"], ids=["reference", "none"])
def test_tune_races_a_random_model_but_lowers_no_precision(tmp_path, monkeypatch, fault):
    monkeypatch.setattr("confc.trial.race.FINAL_ROUNDS", 2)
    options = {"spec": SPEC + 'engine = "none"\nthreads = 2\nort.optimization = "all"'}
    options |= {"python": tampered(tmp_path, fault), "command": "tune"}
    status, row, found = verify(tmp_path, RANDOM, "--precisions", "fp16", **options)
    assert status == 0
    assert [one["problem"] for one in row["candidates"]] == [None, None]
    (warning,) = (one for one in found["diagnostics"] if one["code"] == "not-tuned")
    assert '"noisy"' in warning["message"]


def test_made_up_inputs_that_fail_a_lower_precision_point_to_real_ones(tmp_path):
    python = tampered(tmp_path, "if level == 'ORT_ENABLE_ALL': outputs[0] *= 2")
    assert "--inputs net=" in help_of(verify(tmp_path, QUANTISED, python=python)[2])
    np.savez(tmp_path / "x.npz", x=np.ones((4, 64)))
    _, _, found = verify(tmp_path, "", "--inputs", f"net={tmp_path / 'x.npz'}", python=python)
    assert "--inputs" not in help_of(found) and "tolerance" in help_of(found)


@pytest.mark.skipif(platform.machine() != "x86_64", reason="emulates an older x86 CPU")
def test_saturation_without_vnni_fails_and_its_cure_is_named(tmp_path):
    words = program("qemu-x86_64"), "-cpu", "Haswell", environment("onnxruntime").python
    python = tmp_path / "python"
    python.write_text(f'#!/bin/sh\nexec {shlex.join(map(str, words))} "$@"\n')
    python.chmod(0o755)
    off = 'ort.config."session.x64quantprecision" = "0"'
    status, row, found = verify(tmp_path, QUANTISED, python=python, spec=SPEC + off)
    assert status == 1 and row["error"] > 0.1
    assert 'it passes with ort.config."session.x64quantprecision" = "1"' in help_of(found)


@pytest.mark.skipif(platform.machine() != "x86_64", reason="the entry does nothing elsewhere")
def test_a_reference_that_may_saturate_too_says_so(tmp_path):
    _, row, found = verify(tmp_path, SHARED_WEIGHTS)
    assert row["reference"].endswith("optimize = false")
    assert any("may share a fault" in one["message"] for one in found["diagnostics"])


def test_the_next_reference_serves_where_the_plainest_does_not_load(tmp_path):
    spec = SPEC.replace("net.onnx", (MODELS / "onnx" / "fp16.onnx").as_posix())
    python = environment("onnxruntime-1.27").python
    _, row, _ = verify(tmp_path, "", spec=spec.replace("1.32", "1.27"), python=python)
    assert row["verdict"] == "passed"
    assert row["reference"].endswith('ort.optimization = "basic"')


@pytest.mark.skipif(platform.machine() != "x86_64", reason="the layout is x86's")
def test_a_file_laid_out_for_one_cpu_is_not_its_own_proof(tmp_path):
    save = """
        import sys, onnxruntime as ort
        options = ort.SessionOptions()
        options.optimized_model_filepath = sys.argv[2]
        ort.InferenceSession(sys.argv[1], options)
    """
    original = MODELS / "tiny.onnx"
    environment("onnxruntime").run(save, original, tmp_path / "net.onnx")
    _, row, found = verify(tmp_path, "")
    assert row["verdict"] == "ran, not compared" and "nchwc" in row["reason"]
    assert ("warning", "weak-proof") in codes(found)
    both = SPEC.replace('"net.onnx"', f"['net.onnx', '{original}']")
    _, row, _ = verify(tmp_path, "", spec=both)
    assert (row["verdict"], row["reference"].split()[0]) == ("passed", "tiny.onnx")
