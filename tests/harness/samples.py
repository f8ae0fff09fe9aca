"""Files in the layouts whose converters and exporters the tests do not install."""

import io
import struct
import zipfile

# What PaddleX and PaddleDetection leave beside a model.
PADDLEX = """\
Global:
  model_name: PP-OCRv4_mobile_rec
Hpi:
  backend_configs:
    paddle_infer:
      trt_dynamic_shapes: &id001
        x:
        - - 1
          - 3
          - 48
          - 160
        - [1, 3, 48, 320]
        - [8, 3, 48, 3200]
    tensorrt:
      dynamic_shapes: *id001
PostProcess:
  name: CTCLabelDecode
  character_dict:
  - '='
  - 汉
"""
DETECTION = """\
mode: paddle
draw_threshold: 0.5
use_dynamic_shape: true
arch: RCNN
min_subgraph_size: 40
Preprocess:
- target_size: !!python/tuple [800, 1333]
  type: Resize
label_list:
- 行人
"""


def flatbuffer(root: dict) -> bytes:
    """A dict of slots is a table, a list a vector, and bytes a scalar as it is stored."""
    out = bytearray(4)

    def link(at, value):
        target = write(value)
        out[at : at + 4] = struct.pack("<I", target - at)

    def write(value):
        start = len(out)
        if isinstance(value, str):
            out.extend(struct.pack("<I", len(value)) + value.encode() + b"\0")
            return start
        if isinstance(value, dict):
            offsets, size = [0] * (max(value) + 1), 4
            for slot in value:
                offsets[slot], size = size, size + 4
            out.extend(struct.pack(f"<{len(offsets) + 2}H", 4 + 2 * len(offsets), size, *offsets))
            head, start, items = len(out) - start, len(out), list(value.values())
        else:
            head, items = len(value), value
        out.extend(struct.pack("<I", head))
        links = []
        for item in items:
            if not isinstance(item, bytes):
                links.append((len(out), item))
            out.extend(item if isinstance(item, bytes) else bytes(4))
        for at, item in links:
            link(at, item)
        return start

    link(0, root)
    return bytes(out)


def bmodel(*shapes: tuple[int, ...], dynamic: bool = False) -> bytes:
    """A network for a BM1684X with one stage for each shape of its int8 input."""

    def stage(shape):
        dims = [struct.pack("<Q", dim) for dim in shape]
        image = {0: "image", 1: struct.pack("<I", 2), 5: [{0: dims}]}
        return {0: [image], 1: [{0: "boxes"}], 5: struct.pack("<i", dynamic)}

    net = {0: "yolo", 3: [stage(shape) for shape in shapes]}
    described = flatbuffer({0: "B", 1: "2.2", 2: "today", 3: "BM1684X", 4: [net]})
    return struct.pack("<4I48x", 0xFF55AAEE, 64, len(described), 100) + described + bytes(100)


def archive(members: dict[str, str]) -> bytes:
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w") as opened:
        for name, text in members.items():
            opened.writestr(zipfile.ZipInfo(f"net/{name}"), text, zipfile.ZIP_DEFLATED)
    return out.getvalue()


def torchscript(body: str = "torch.relu(torch.linear(x, self.weight))") -> bytes:
    """Has the members that torch.jit.save of PyTorch 2.13 writes."""
    code = f"class Net(Module):\n  def forward(self: __torch__.Net, x: Tensor):\n    return {body}"
    members = {"data/0": "", "data.pkl": "", "code/__torch__.py": code, "constants.pkl": ""}
    return archive(members | {"version": "3\n"})


def mutated(data, rng):
    """The bytes, damaged in a few places."""
    data = bytearray(data)
    for _ in range(rng.choice([1, 1, 2, 8])):
        at = rng.randrange(rng.choice([64, len(data), len(data)]))
        patch = rng.choice(
            [b"\xff" * 4, b"\x80" * 11, bytes(4), rng.randbytes(1), rng.randbytes(4)]
        )
        data[at : at + rng.choice([len(patch)] * 6 + [0, 9])] = patch
    return data
