"""ONNX models that are written in ONNX's text syntax, and one that is too large for that."""

import io
from functools import cache
from pathlib import Path

import onnx
import onnx.parser
import tomli
from onnx import TensorProto

from tests.harness.models import MODELS


def parse(text: str, opset: int = 13, ir: int = 8) -> onnx.ModelProto:
    """`text` starts at the graph's inputs, and may end with functions of the domain `my`."""
    domains = f'"": {opset}, "com.microsoft": 1, "my": 1'
    return onnx.parser.parse_model(f"<ir_version: {ir}, opset_import: [{domains}]> g {text}")


@cache
def entries() -> dict[str, dict]:
    return tomli.loads(Path(__file__).with_name("graphs.toml").read_text("utf-8"))


def save(name: str, folder: Path) -> Path:
    """The entry of graphs.toml, as NAME.onnx."""
    onnx.save(parse(**entries()[name]), path := folder / f"{name}.onnx")
    return path


def save_all(folder: Path) -> None:
    folder.mkdir(exist_ok=True)
    for name in entries():
        save(name, folder)


def field(number: int, length: int) -> bytes:
    """The key and length of a protobuf field."""
    out = bytearray([number << 3 | 2])
    while length > 127:
        out.append(length & 127 | 128)
        length >>= 7
    return bytes([*out, length])


def write_two_gigabytes(path: Path) -> None:
    """tiny.onnx, with 200 further weights of float16."""
    each, count = 10_000_000, 200
    model = onnx.load(MODELS / "tiny.onnx")
    rest = model.graph.SerializeToString()
    model.ClearField("graph")
    tensor = TensorProto(name="w", dims=[each // 2], data_type=TensorProto.FLOAT16)
    head = tensor.SerializeToString() + field(9, each)
    head = field(5, len(head) + each) + head
    with path.open("wb") as file:
        file.write(model.SerializeToString() + field(7, count * (len(head) + each) + len(rest)))
        for _ in range(count):
            file.write(head)
            file.seek(each, io.SEEK_CUR)  # a hole, which takes no disk
        file.write(rest)
