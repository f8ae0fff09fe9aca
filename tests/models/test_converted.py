"""OpenVINO's IR and ONNX Runtime's own format: what they declare, and when a path means them."""

import json
import shutil

import pytest

from confc.models import locate, read_model
from tests.harness import MODELS, check, confc, spec

CONVERTED = MODELS / "converted"


def inspected(path):
    return json.loads(confc("inspect", path, "--json").stdout)


def tensor(name, shape, dtype="float32"):
    return {"name": name, "dtype": dtype, "shape": shape, "optional": False}


@pytest.mark.parametrize(
    ("file", "x", "y"),
    [
        ("tiny.onnx", ["n", 3, "h", "w"], ["n", 2]),
        ("converted/tiny.ort", ["n", 3, "h", "w"], ["n", 2]),
        ("converted/tiny.xml", [None, 3, None, None], [None, 2]),
    ],
)
def test_the_signature(file, x, y):
    found = inspected(MODELS / file)
    assert found["signature"] == {"inputs": [tensor("x", x)], "outputs": [tensor("y", y)]}
    assert found["inputs"] == [{"name": "x", "dtype": "float32", "shape": [-1, 3, -1, -1]}]
    assert (found["outputs"], found["float_type"], found["quantized"]) == (["y"], "fp32", False)


def test_inspect_shows_names_and_half_precision(tmp_path):
    assert '["batch", "seq"]' in confc("inspect", MODELS / "onnx/shared.onnx").stdout
    assert "fp16" in confc("inspect", MODELS / "onnx/fp16.onnx").stdout.split()
    text = (CONVERTED / "tiny.xml").read_text()
    (tmp_path / "m.xml").write_text(text.replace('"f32"', '"f16"'))
    assert inspected(tmp_path / "m.xml")["float_type"] == "fp16"


def test_an_ir_keeps_the_order_of_its_outputs():
    assert read_model(CONVERTED / "twoout.xml").output_names == ("pos", "neg")


@pytest.mark.parametrize(
    ("names", "path", "wanted", "expected"),
    [
        ("tiny.onnx tiny.ort tiny.xml tiny.bin", "m", "", ["m/tiny.onnx"]),
        ("tiny.onnx tiny.ort tiny.xml tiny.bin", "m/tiny", "", ["m/tiny.onnx"]),
        ("tiny.onnx tiny.ort tiny.xml tiny.bin", "m", "ort", ["m/tiny.ort"]),
        ("tiny.onnx tiny.ort tiny.xml tiny.bin", "m/tiny", "openvino", ["m/tiny.xml"]),
        ("tiny.onnx shared.ort twoout.xml", "m", "", ["m/tiny.onnx"]),
        ("tiny.ort tiny.xml tiny.bin", "m", "", ["m/tiny.ort", "m/tiny.xml"]),
        ("tiny.xml tiny.bin", "m", "", ["m/tiny.xml"]),
    ],
)
def test_a_converted_file_counts_only_alone_or_when_asked(tmp_path, names, path, wanted, expected):
    (tmp_path / "m").mkdir()
    (tmp_path / "m/labels.xml").write_text("<labels/>")
    for name in names.split():
        shutil.copy((MODELS if name == "tiny.onnx" else CONVERTED) / name, tmp_path / "m")
    assert [found.path for found in locate(tmp_path, path, wanted)] == expected


@pytest.mark.parametrize(
    ("weights", "words"),
    [
        (None, 'there is no "tiny.bin"'),
        (b"", "empty"),
        (b"\1" * 500, "cut short"),
        (b"version https://git-lfs.github.com/spec/v1\n", "LFS"),
    ],
    ids=["absent", "empty", "cut", "pointer"],
)
def test_the_weights_beside_an_ir_are_checked(tmp_path, weights, words):
    shutil.copy(CONVERTED / "tiny.xml", tmp_path)
    if weights is not None:
        (tmp_path / "tiny.bin").write_bytes(weights)
    (found,) = check(tmp_path, spec("openvino@2026.5", "", ["tiny.xml"]))
    assert found["code"] == "missing-weights" and words in found["message"]
