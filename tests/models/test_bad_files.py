"""Whatever a file holds, the result is a description or an error that names the cause."""

import gzip
import json
import os
import pickle
import random
import re
import struct

import pytest

from confc.models import ModelError, check_weights, read_model
from tests.harness import MODELS, samples

PDMODEL = (MODELS / "tiny-pdmodel/inference.pdmodel").read_bytes()
PIR = (MODELS / "tiny-pir4/inference.json").read_bytes()
WEIGHTS = (MODELS / "tiny-pdmodel/inference.pdiparams").read_bytes()
POINTER = b"version https://git-lfs.github.com/spec/v1\noid sha256:" + b"0" * 64 + b"\nsize 9\n"
GOOD = {
    "m.onnx": (MODELS / "tiny.onnx").read_bytes(),
    "m.pdmodel": PDMODEL,
    "m.json": PIR,
    "m.nb": (MODELS / "tiny-arm.nb").read_bytes(),
    "m.rknn": (MODELS / "matmul-rk3588.rknn").read_bytes(),
    "m.bmodel": samples.bmodel((1, 3), (2, 3)),
    "m.ort": (MODELS / "converted/tiny.ort").read_bytes().rstrip(b"\0"),
    "m.xml": (MODELS / "converted/twoout.xml").read_bytes().rstrip(),
    "m.pt": samples.torchscript(),
}
ROUNDS = int(os.environ.get("CONFC_FUZZ_ROUNDS", "300"))


def error_of(path, data=None, reader=read_model):
    if data is not None:
        path.write_bytes(data)
    with pytest.raises(ModelError) as caught:
        reader(path)
    error = caught.value
    assert error.help[0].islower()
    assert not error.message.endswith(".")
    return f"{error.message}; {error.help}"


@pytest.mark.parametrize(
    ("name", "data", "words"),
    [
        ("m.onnx", b"", "is empty"),
        ("m.onnx", POINTER, "git lfs pull"),
        ("m.bin", POINTER, "git lfs pull"),
        ("m.onnx", b"\n<!DOCTYPE html><html>", "a web page"),
        ("m.tar.gz", gzip.compress(PDMODEL), "unpack it"),
        ("m.zip", samples.archive({"inference.json": "{}"}), "unpack it"),
        ("m.pt", samples.archive({"data.pkl": ""}), "training checkpoint"),
        ("m.pdparams", pickle.dumps({"w": [1]}, 4), "training checkpoint"),
        ("m.pdiparams", WEIGHTS, "weights, not its program"),
        ("m.pdmodel", PIR, 'rename it to "m.json"'),
        ("m.JSON", PIR, 'rename it to "m.json"'),
        ("m.json", PDMODEL, 'rename it to "m.pdmodel"'),
        ("m.json", b'{"hidden_size": 768}', "not a Paddle program"),
        ("m.json", b'{"base_code": 1}', "not laid out as a Paddle program"),
        ("m.json", b'{"base_code":' + b"[" * 100_000, "is damaged"),
        ("m.json", PIR.replace(b"1.relu", b'1."relu'), "line 1, column"),
        ("m.xml", b'<?xml version="1.0"?>\n<net name="m">', "cut short"),
        ("m.xml", b'<net version="7"/>', "convert the original model again"),
        ("m.xml", b'<net version="11"><layers/></net>', "no output"),
        ("m.xml", b'<net version="11"></layers></net>', "XML is not valid"),
        ("m.onnx", GOOD["m.ort"], 'rename it to "m.ort"'),
        ("m.onnx", b"this is no model at all", "does not hold the onnx model"),
        ("m.txt", b"this is no model at all", "no model format that confc knows"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_the_cause_is_named(tmp_path, name, data, words):
    assert words in error_of(tmp_path / name, data)


@pytest.mark.parametrize("name", [name for name in GOOD if name not in ("m.json", "m.ort")])
def test_contents_count_and_not_the_suffix(tmp_path, name):
    for file in name, "download":
        (tmp_path / file).write_bytes(GOOD[name])
    assert read_model(tmp_path / "download") == read_model(tmp_path / name)


@pytest.mark.parametrize("name", GOOD)
def test_cut_short(tmp_path, name):
    data = GOOD[name]
    # An .ort file states no size, so a cut looks like any other damage.
    words = "cut short|points outside" if name == "m.ort" else "cut short"
    for length in [1, 5, *range(27, len(data), len(data) // 25), len(data) - 1]:
        assert re.search(words, error_of(tmp_path / name, data[:length])), length


def test_onnx_cut_just_after_its_graph(tmp_path):
    data = GOOD["m.onnx"]
    assert "opsets" in error_of(tmp_path / "m.onnx", data[: data.rindex(b"\x42\x04\x0a\x00")])


def test_what_is_no_file(tmp_path):
    os.mkfifo(tmp_path / "pipe.onnx")
    assert "not a file" in error_of(tmp_path / "pipe.onnx")
    assert "not a file" in error_of(tmp_path)
    assert "no such file" in error_of(tmp_path / "absent.onnx")
    assert "can't be read" in error_of(tmp_path / "a\0b.onnx")


def test_openvino_weights_are_no_horizon_model(tmp_path):
    (tmp_path / "m.xml").write_text("<net>")
    assert "OpenVINO" in error_of(tmp_path / "m.bin", b"any bytes")


def test_weights(tmp_path):
    path = tmp_path / "m.pdiparams"
    assert "no such file" in error_of(path, reader=check_weights)
    for data, words in (b"", "empty"), (POINTER, "LFS"), (WEIGHTS[:-1], "cut short"):
        assert words in error_of(path, data, check_weights)
    for data in WEIGHTS, WEIGHTS + b"a tokenizer's vocabulary follows", b"raw external data":
        path.write_bytes(data)
        check_weights(path)


def test_tables_that_share_their_children_do_not_multiply(tmp_path):
    def shared(count):  # a vector whose items all lead to what follows it and a 12-byte vtable
        return struct.pack(f"<{count + 1}I", count, *range(4 * count + 12, 12, -4))

    def table(slot):  # one field, which leads to what follows
        return struct.pack("<6HiI", 12, 8, *(4 * (slot == i) for i in range(4)), 12, 4)

    program = struct.pack("<I", 16) + table(0) + shared(999) + table(3) + shared(999) + table(1)
    data = GOOD["m.nb"][:18].replace(b"\2", b"\1", 1) + struct.pack("<Q", len(program)) + program
    assert "without end" in error_of(tmp_path / "m.nb", data)


def survives(path, data, reader=read_model):
    """Whether the file was read. Anything but a usable result or a `ModelError` fails the test."""
    path.write_bytes(data)
    try:
        info = reader(path)
    except ModelError:
        return False
    if reader is read_model:
        names = [*info.ops, *info.output_names, *(tensor.name for tensor in info.inputs)]
        json.dumps([info.version, names, vars(info.facts)], ensure_ascii=False).encode()
    return True


@pytest.mark.parametrize("name", [*GOOD, "m.pdiparams"])
def test_fuzzed_bytes(tmp_path, name):
    rng = random.Random(name)
    data, reader = (GOOD[name], read_model) if name in GOOD else (WEIGHTS, check_weights)
    outcomes = {
        survives(tmp_path / name, samples.mutated(data, rng), reader) for _ in range(ROUNDS)
    }
    assert outcomes == {True, False}


@pytest.mark.parametrize("name", ["m.json", "m.rknn"])
def test_fuzzed_json(tmp_path, name):
    """Changed bytes seldom leave valid JSON, so this changes values."""
    rng = random.Random(name)
    start = 0 if name == "m.json" else GOOD[name].index(b'{"connection"')
    outcomes = set()
    for _ in range(ROUNDS):
        document = node = json.loads(GOOD[name][start:])
        while True:
            key = rng.choice(list(node) if isinstance(node, dict) else range(len(node)))
            if rng.random() < 0.12 or not (node[key] and isinstance(node[key], dict | list)):
                break
            node = node[key]
        node[key] = rng.choice([None, [], {}, [[]], "", "\ud800", -1, 1e999, 10**30, True])
        text = json.dumps(document).encode()
        head = GOOD[name][: start - 8] + struct.pack("<Q", len(text)) if start else b""
        outcomes.add(survives(tmp_path / name, head + text))
    assert outcomes == {True, False}
