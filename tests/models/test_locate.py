"""What a path in a spec stands for."""

import shutil

import pytest

from confc.models import Located, ModelError, locate
from tests.harness import MODELS

SOURCES = {
    "json": "tiny-pir4/inference.json",
    "pdmodel": "tiny-pdmodel/inference.pdmodel",
    "__model__": "tiny-pdmodel/inference.pdmodel",
    "model": "tiny-pdmodel/inference.pdmodel",
    "onnx": "tiny.onnx",
    "nb": "tiny-arm.nb",
}


def fill(base, names):
    (base / "m").mkdir()
    for name in names.split():
        source = SOURCES.get(name.rpartition(".")[2], "tiny-pdmodel/inference.pdiparams")
        shutil.copy(MODELS / source, base / "m" / name)
    (base / "m/config.json").write_text('{"labels": []}')


@pytest.mark.parametrize(
    ("names", "path", "expected"),
    [
        ("inference.pdmodel", "m", ["pdmodel m/inference.pdmodel m/inference.pdiparams"]),
        ("det.pdmodel", "./m/", ["pdmodel ./m/det.pdmodel ./m/det.pdiparams"]),
        ("model.json other.json", "m", ["pir m/model.json m/model.pdiparams"]),
        (
            "a.pdmodel a.json",
            "m",
            ["pir m/a.json m/a.pdiparams", "pdmodel m/a.pdmodel m/a.pdiparams"],
        ),
        ("v2.0.json b.json", "m/v2.0", ["pir m/v2.0.json m/v2.0.pdiparams"]),
        ("a.json b.json", "m/b.json", ["pir m/b.json m/b.pdiparams"]),
        ("__model__ __params__", "m", ["pdmodel m/__model__ m/__params__"]),
        ("__model__", "m/__model__", ["pdmodel m/__model__ m/__params__"]),
        ("model params", "m", ["pdmodel m/model m/params"]),
        ("det.onnx ._det.onnx vocab.bin", "m", ["onnx m/det.onnx None"]),
        ("det.nb det.onnx", "m", ["nb m/det.nb None", "onnx m/det.onnx None"]),
        (
            "model.json det.onnx",
            "m",
            ["pir m/model.json m/model.pdiparams", "onnx m/det.onnx None"],
        ),
    ],
)
def test_found(tmp_path, names, path, expected):
    fill(tmp_path, names)
    found = locate(tmp_path, path)
    assert [f"{c.format} {c.path} {c.params}" for c in found] == expected
    assert all(c.exists and not c.weights_folder for c in found)


def test_one_file_for_each_weight(tmp_path):
    fill(tmp_path, "__model__ conv.w_0 conv.b_0")
    assert locate(tmp_path, "m") == [Located("pdmodel", "m/__model__", None, True, True)]


def test_contents_beat_the_name(tmp_path):
    shutil.copy(MODELS / "tiny.onnx", tmp_path / "download")
    assert locate(tmp_path, "download") == [Located("onnx", "download", None, True)]


def test_an_absolute_path_stays_absolute(tmp_path):
    assert locate(tmp_path, str(MODELS / "tiny.onnx"))[0].path == str(MODELS / "tiny.onnx")


def test_a_damaged_program_is_still_found(tmp_path):
    (tmp_path / "inference.json").write_text("")
    assert locate(tmp_path, ".") == [Located("pir", "inference.json", "inference.pdiparams", True)]


def test_unrelated_models_are_named(tmp_path):
    fill(tmp_path, "det.onnx rec.pdmodel")
    with pytest.raises(ModelError, match=r"det\.onnx, rec\.pdmodel"):
        locate(tmp_path, "m")


@pytest.mark.parametrize(
    ("path", "format", "params"),
    [
        ("m", None, None),
        ("absent", None, None),
        ("a/b.pdmodel", "pdmodel", "a/b.pdiparams"),
        ("B.ONNX", "onnx", None),
        ("a\0b/__model__", "pdmodel", "a\0b/__params__"),
        ("\ud800.rknn", "rknn", None),
        ("long" * 2000, None, None),
        ("m/config.json/x", None, None),
    ],
    ids=range(8),
)
def test_nothing_there(tmp_path, path, format, params):
    fill(tmp_path, "")
    assert locate(tmp_path, path) == [Located(format, path, params, False)]
