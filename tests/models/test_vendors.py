"""Files for NPUs, and TorchScript."""

import json
import struct

import pytest

from confc.models import ModelInfo, Tensor, read_model
from tests.harness import MODELS, samples


def read(folder, name, data):
    (folder / name).write_bytes(data)
    return read_model(folder / name)


def test_rknn():
    info = read_model(MODELS / "matmul-rk3588.rknn")
    assert (info.facts.chips, info.facts.converter) == (("rk3588",), "2.5.0")
    assert (info.inputs, info.output_names) == ((Tensor("x", "", (1, 4)),), ("y",))
    assert not info.quantized


def test_rknn_for_several_shapes_fixes_no_dimension(tmp_path):
    data = (MODELS / "matmul-rk3588.rknn").read_bytes()
    data = data.replace(b"\x0c\0\0\0static_shape\0", b"\x0d\0\0\0dynamic_shape")
    assert read(tmp_path, "m.rknn", data).inputs == (Tensor("x", "", (-1, -1)),)


def test_rknn_quantized(tmp_path):
    data = (MODELS / "matmul-rk3588.rknn").read_bytes()
    start = data.index(b'{"connection"')
    description = json.loads(data[start:])
    description["norm_tensor"][0]["dtype"]["qnt_method"] = "layer"
    text = json.dumps(description).encode()
    assert read(
        tmp_path, "m.rknn", data[: start - 8] + struct.pack("<Q", len(text)) + text
    ).quantized


def test_encrypted_rknn_names_no_chip(tmp_path):
    assert read(tmp_path, "m.rknn", b"CYPTRKNN" + bytes(100)).facts.chips == ()


@pytest.mark.parametrize(
    ("data", "shape"),
    [
        (samples.bmodel((1, 3, 8, 8)), (1, 3, 8, 8)),
        (samples.bmodel((1, 3, 8, 8), (4, 3, 8, 8)), (-1, 3, 8, 8)),
        (samples.bmodel((1, 3), dynamic=True), (-1, -1)),
    ],
    ids=["static", "two stages", "dynamic"],
)
def test_bmodel(tmp_path, data, shape):
    info = read(tmp_path, "m.bmodel", data)
    assert (info.format, info.facts.chips) == ("sophgo", ("bm1684x",))
    assert (info.inputs, info.output_names) == ((Tensor("image", "int8", shape),), ("boxes",))


def test_torchscript(tmp_path):
    info = read(tmp_path, "m.pt", samples.torchscript())
    ops = frozenset({"aten::linear", "aten::relu"})
    assert info == ModelInfo("torchscript", "archive version 3", ops=ops)
    assert read(tmp_path, "q.pt", samples.torchscript("ops.quantized.linear(x)")).quantized


@pytest.mark.parametrize("name", ["m.bin", "m.hbm"])
def test_horizon_goes_by_its_suffix(tmp_path, name):
    assert read(tmp_path, name, b"\x08\x06\x12\x02hb") == ModelInfo("horizon")
