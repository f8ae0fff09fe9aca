"""The first guess at a model's inputs, which needs no runtime."""

import json

import numpy as np
import pytest

from confc.diagnostics import BUILT_IN, Report, UsageError
from confc.ir import Setting, Shapes, replace
from confc.pipeline import analyse
from confc.trial.cases import from_file
from confc.trial.guesses import guesses
from confc.trial.scripts.arrays import made_up_feed
from confc.trial.unit import units
from tests.harness import write_spec
from tests.trial.support import save_graph


def unit_of(folder, inputs, extra="", op="RandomUniform <shape = [1]> ()"):
    save_graph(folder / "net.onnx", f"({inputs}) => (float[1] y) {{ y = {op} }}")
    text = f'[models.net]\npath = "net.onnx"\n{extra}\n[targets.t]\nruntime = "onnxruntime@1.32"'
    return units(analyse(write_spec(folder, text), Report()))[0]


def feeds(unit):
    return [made_up_feed(case.tensors) for case in guesses(unit)[0]]


def shapes(unit):
    return [[list(array.shape) for array in feed.values()] for feed in feeds(unit)]


@pytest.mark.parametrize(
    ("inputs", "expected"),
    [
        ("float[m, k] a, float[k, j] b", [[1, 64], [64, 64]]),
        ("float[steps, batch_size, 4] a", [[64, 1, 4]]),
        ("float[?, ?] a, float[2, ?, 8] state", [[1, 64], [2, 1, 8]]),
        ("float[1, ?, 8] a, float[?, 2] b", [[1, 64, 8], [1, 2]]),
        ("float[N, channels, H, W] a", [[1, 3, 64, 64]]),
        ("float[b, 2, past_length, 4] a, int64 n", [[1, 2, 0, 4], []]),
    ],
)
def test_free_dimensions(tmp_path, inputs, expected):
    assert shapes(unit_of(tmp_path, inputs)) == [expected]


def test_inputs_agree_with_the_one_that_is_written(tmp_path):
    written = "inputs.a = { min = [1, 2], opt = [2, 5], max = [3, 9] }"
    unit = unit_of(tmp_path, "float[n, t] a, float[t, n] b, float[?, ?] c", written)
    assert shapes(unit) == [[[n, t], [t, n], [n, t]] for n, t in ((2, 5), (1, 2), (3, 9))]


def test_dims_size_an_input_that_they_give_in_part(tmp_path):
    unit = unit_of(tmp_path, "float[n, t, w] a")
    settings = {**unit.deployment.settings, "dims.t": Setting(Shapes(2, 5, 9), BUILT_IN)}
    unit = unit._replace(deployment=replace(unit.deployment, settings=settings))
    assert shapes(unit) == [[[1, t, 64]] for t in (5, 2, 9)]


def test_names_and_side_files_say_what_an_input_holds(tmp_path):
    (tmp_path / "config.json").write_text(json.dumps({"vocab_size": 50}))
    (tmp_path / "net.onnx.json").write_text(json.dumps({"audio": {"sample_rate": 22050}}))
    (tmp_path / "preprocessor_config.json").write_text("{ not JSON")
    names = "input_ids", "attentionMask", "token_type_ids", "position_ids", "other"
    inputs = ", ".join(f"int64[b, t] {name}" for name in names)
    inputs += ", int32[b] input_lengths, int64 sr, float[b, 3, 8, 6] image, float[b, 2] im_shape"
    (feed,) = feeds(unit_of(tmp_path, inputs))
    assert 40 < feed["input_ids"].max() < 50
    assert feed["attentionMask"].all() and not feed["token_type_ids"].any()
    assert feed["position_ids"].tolist() == [list(range(64))]
    assert set(feed["other"].flat) == {0, 1}
    small = [feed[name].tolist() for name in ("input_lengths", "sr", "im_shape")]
    assert (small, feed["input_lengths"].dtype) == ([[64], 22050, [[8, 6]]], "int32")


def test_noise_is_turned_off_only_where_there_is_some(tmp_path):
    (feed,) = feeds(unit_of(tmp_path, "float[1] noise_scale"))
    (plain,) = feeds(unit_of(tmp_path, "float[1] noise_scale", op="Relu (noise_scale)"))
    assert feed["noise_scale"] == 0 != plain["noise_scale"]


def test_a_type_that_numpy_lacks_gets_no_guess(tmp_path):
    assert guesses(unit_of(tmp_path, "bfloat16[1] a")) == []


@pytest.mark.parametrize(
    ("arrays", "words"),
    [
        ({"b": np.ones(1)}, 'takes "a" and "b" (optional)'),
        ({"a": np.array(["text"], object)}, "is pickled"),
    ],
)
def test_a_file_that_does_not_fit(tmp_path, arrays, words):
    np.savez(tmp_path / "x.npz", **arrays)
    with pytest.raises(UsageError) as raised:
        from_file(unit_of(tmp_path, "string[1] a, optional(float[1]) b"), tmp_path / "x.npz")
    assert words in raised.value.message


@pytest.mark.parametrize(
    ("extra", "largest"),
    [
        ("", []),
        ("dims.n = { min = 1, opt = 1, max = 4 }", [[[4, 64]]]),
        ("inputs.x = { min = [1, 32], opt = [1, 64], max = [2, 99] }", [[[2, 99]]]),
    ],
)
def test_a_side_files_maximum_is_not_run(tmp_path, extra, largest):
    ranges = "{trt_dynamic_shapes: {x: [[1, 32], [1, 64], [8, 4000]]}}"
    (tmp_path / "inference.yml").write_text(f"Hpi: {{backend_configs: {{paddle_infer: {ranges}}}}}")
    assert shapes(unit_of(tmp_path, "float[n, w] x", extra)) == [[[1, 64]], [[1, 32]], *largest]
