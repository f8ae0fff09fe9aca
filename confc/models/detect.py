"""Tells what a file is from its first bytes, and from its name where those say nothing."""

import re
from pathlib import PurePath

HEAD = 512

SUFFIXES = {
    ".json": "pir",
    ".pdmodel": "pdmodel",
    ".nb": "nb",
    ".onnx": "onnx",
    ".rknn": "rknn",
    ".bmodel": "sophgo",
    ".pt": "torchscript",
    ".pth": "torchscript",
    ".torchscript": "torchscript",
    ".hbm": "horizon",
    ".bin": "horizon",
}

# The first match wins, so those that look at the fewest bytes come last.
_SIGNATURES = (
    ("lfs", rb"(\xef\xbb\xbf)?version https://(git-lfs|hawser)\."),
    ("rknn", rb"RKNN|CYPTRKNN"),
    ("sophgo", rb"\xee\xaa\x55\xff"),
    ("torchscript", rb"PK\x03\x04"),
    ("pdmodel", rb"\x0a[\x80-\xff]{0,4}[\x00-\x7f]\x08\x00\x10"),  # a block whose index is 0
    ("nb", rb"[\x00-\x02]\x00(v?[0-9]+\.[0-9]|[0-9a-f]{7})"),
    ("weights", rb"\x00{16}[^\x00]\x00{3}\x08"),
    ("pir", rb'(\xef\xbb\xbf)?\s*\{.*"(base_code|regions)"\s*:'),
    ("page", rb"(?i)(\xef\xbb\xbf)?\s*<(!doctype html|html)"),
    ("openvino", rb"\s*(<\?xml[^>]*>\s*)?<net\b"),
    ("archive", rb"\x1f\x8b\x08|\xfd7zXZ|7z\xbc\xaf|Rar!|.{257}ustar"),
    ("tflite", rb".{4}TFL3"),
    ("ort", rb".{4}ORTM"),
    ("checkpoint", rb'\x80[\x02-\x05][\x8a\x95}c(\]]|.{4}\x00{4}\{"'),  # a pickle, or safetensors
    ("json", rb"(\xef\xbb\xbf)?\s*[{\[]\s*[\"{}\[\]]"),
    ("onnx", rb"\x08[\x01-\x7f][\x12\x1a\x22\x28\x32\x3a\x42]"),  # the IR version, then a field
)

_EXPORT = "export it for inference (paddle.jit.save, torch.jit.save or torch.onnx.export)"
# What people give in place of a model: what it is, and the fix.
OTHER_FILES = {
    "lfs": ("a Git LFS pointer, not the file itself", "run `git lfs pull` in its repository"),
    "weights": (
        "Paddle's weights, not its program",
        "name the .json or .pdmodel file beside it, or their folder",
    ),
    "page": ("a web page, not a model", "download it again, from the link to the raw file"),
    "archive": ("an archive, not a model", "unpack it, and name the model inside"),
    "checkpoint": ("a training checkpoint, which has weights but no graph", _EXPORT),
    "json": (
        "JSON, but not a Paddle program",
        "name the .json file that Paddle exported beside its .pdiparams",
    ),
    "openvino": (
        "part of a model in OpenVINO's own format, which confc does not deploy",
        "name the .onnx or .pdmodel file that it was converted from",
    ),
    "ort": (
        "in ONNX Runtime's own format, which confc does not deploy",
        "name the .onnx file that it was converted from",
    ),
    "tflite": ("a TensorFlow Lite model, which confc does not deploy", "convert it to ONNX"),
}

# What an absent file would be. Without this, its name would be taken for a Paddle folder's.
OTHER_SUFFIXES = {
    ".xml": "openvino",
    ".ort": "ort",
    ".tflite": "tflite",
    ".pdiparams": "weights",
    ".pdparams": "checkpoint",
    ".safetensors": "checkpoint",
    **dict.fromkeys((".tar", ".tgz", ".gz", ".zip"), "archive"),
}


def by_name(name: str) -> str | None:
    path = PurePath(name)
    return "pdmodel" if path.name == "__model__" else SUFFIXES.get(path.suffix.lower())


def identify(head: bytes, name: str) -> str | None:
    """A model format, a key of `OTHER_FILES`, or None."""
    kind = next((kind for kind, mark in _SIGNATURES if re.match(mark, head, re.DOTALL)), None)
    # Horizon publishes no signature, and its converter writes a protobuf that starts like ONNX.
    if kind in (None, "onnx") and by_name(name) == "horizon":
        return "horizon"
    return kind
