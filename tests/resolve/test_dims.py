"""The shapes that `dims` gives, as `explain` shows them."""

import json
import shutil

from tests.harness import MODELS, confc, samples, spec, write_spec
from tests.harness.texts import CONTROLS, texts
from tests.trial.support import save_graph, save_model

TENSORRT = 'device = "gpu"\nengine = "tensorrt"\n'


def explained(folder, text, *args, field="settings"):
    done = confc("explain", write_spec(folder, text), "--json", *args)
    assert done.returncode == 0, done.stdout
    return [one[field] for one in json.loads(done.stdout)["deployments"]]


def test_dims_go_through_the_layers_name_by_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    base = "[defaults]\ndims.batch = { min = 1, opt = 8, max = 32 }\ndims.seq = 128\n"
    (tmp_path / "base.toml").write_text(base)
    targets = {"plain": "", "cell": "models.net.dims.seq = 16", "set": ""}
    text = 'include = "base.toml"\n' + spec("onnxruntime@1.32", targets, "onnx/shared.onnx")
    plain, cell, overridden = explained(tmp_path, text, "--set", "targets.set.dims.batch=2")
    wide = {"min": [1, 128], "opt": [8, 128], "max": [32, 128]}
    assert plain["inputs.a"]["value"] == plain["inputs.b"]["value"] == wide
    assert plain["inputs.a"]["origin"].count("base.toml:") == 2
    assert plain["dims.batch"]["value"] == {"min": 1, "opt": 8, "max": 32}
    assert cell["inputs.b"]["value"]["max"] == [32, 16]
    assert overridden["inputs.b"]["value"] == {"shape": [2, 128]}


def test_a_written_input_wins_from_any_layer(tmp_path):
    dims, own = "dims = { batch = 1, seq = 8 }", "inputs.b = { shape = [1, 1] }"
    text = spec("onnxruntime@1.32", dims, "onnx/shared.onnx", defaults=own)
    (found,) = explained(tmp_path, text)
    assert [found[f"inputs.{name}"]["value"]["shape"] for name in "ab"] == [[1, 8], [1, 1]]


def test_dims_change_only_their_part_of_a_range_from_beside_the_model(tmp_path):
    shutil.copy(MODELS / "tiny.onnx", tmp_path / "inference.onnx")
    (tmp_path / "inference.yml").write_text(samples.PADDLEX, "utf-8")
    (found,) = explained(tmp_path, spec("onnxruntime@1.32", TENSORRT + "dims.n = 1", ["."]))
    assert found["inputs.x"]["value"]["max"] == [1, 3, 48, 3200]


def test_a_name_that_is_a_sum_follows_its_terms(tmp_path):
    save_model(tmp_path / "net.onnx", shape=("past", "past + new", "new + 1"))
    dims = "dims = { past = 4, new = { min = 1, opt = 2, max = 3 } }"
    (found,) = explained(tmp_path, spec("onnxruntime@1.32", dims, ["net.onnx"]))
    assert found["inputs.x"]["value"] == {"min": [4, 5, 2], "opt": [4, 6, 3], "max": [4, 7, 4]}


def test_any_name_of_the_file_can_be_written(tmp_path):
    names = ["a.b", "?", "批", "floor(h/2)", "Batch", *texts("dims", 5, CONTROLS)]
    save_model(tmp_path / "net.onnx", shape=names)
    quoted = (json.dumps(name, ensure_ascii=False).replace("\x7f", "\\u007f") for name in names)
    lines = "\n".join(f"dims.{name} = {size}" for size, name in enumerate(quoted, 1))
    (found,) = explained(tmp_path, spec("onnxruntime@1.32", lines, ["net.onnx"]))
    assert found["inputs.x"]["value"] == {"shape": list(range(1, 11))}


def test_tensorrt_gets_the_same_calls_as_from_written_shapes(tmp_path):
    save_graph(tmp_path / "net.onnx", "(float[n, 4] x, float[n] w) => (float[n] y) { y = Neg (w) }")
    ranges = "inputs.x = { min = [1, 4], opt = [2, 4], max = [8, 4] }\n"
    ranges += "inputs.w = { min = [1], opt = [2], max = [8] }"
    calls = []
    for lines in "dims.n = { min = 1, opt = 2, max = 8 }", ranges:
        text = spec("onnxruntime@1.32", TENSORRT + lines, ["net.onnx"])
        calls += explained(tmp_path, text, field="calls")
    assert calls[0] == calls[1] and "x:8x4,w:8" in str(calls[0])
