"""Sizes to which the preprocessing of a side file brings a picture.

They are examples, and no bounds: each is a height and a width that an ordinary picture gets.
The steps follow deploy/python/preprocess.py of PaddleDetection 2.8, and PaddleX 3.7.
"""

from collections.abc import Iterator, Mapping
from typing import Any

Size = tuple[int, int]
_EXACT = {"Pad": "size", "LetterBoxResize": "target_size", "DetResizeForTest": "image_shape"}
_WIDTH_FIRST = {"CropImage": "size", "ResizeImage": "size", "TopDownEvalAffine": "trainsize"}
_HARMLESS = ("Normalize", "Permute", "Decode", "ToCHW", "KeepKeys", "ReadImage")


def resized(detection: Any, paddlex: Any) -> tuple[Size, ...]:
    """From the YAML nodes of the two kinds of list of steps; either may be None."""
    sizes: list[Size] = []
    for name, options in _steps(detection) if detection else _steps(paddlex):
        sizes = _after(name, options, sizes)
    return tuple(dict.fromkeys(sizes))


def _steps(listed: Any) -> Iterator[tuple[str, Mapping[str, Any]]]:
    for step in listed.value if listed is not None and listed.id == "sequence" else ():
        table = _table(step)
        if "type" in table:
            yield str(table["type"].value), table
        else:
            yield from ((name, _table(options)) for name, options in table.items())


def _table(node: Any) -> dict[str, Any]:
    pairs = node.value if node.id == "mapping" else ()
    return {key.value: value for key, value in pairs if key.id == "scalar"}


def _numbers(node: Any) -> list[int]:
    """One number stands for both sides. Nothing, unless all are whole and above zero."""
    items = [] if node is None else node.value if node.id == "sequence" else [node, node]
    texts = [item.value if item.id == "scalar" else "" for item in items]
    plain = all(text.isascii() and text.isdigit() and len(text) < 10 for text in texts)
    return [int(text) for text in texts] if plain and all(map(int, texts)) else []


def _after(name: str, options: Mapping[str, Any], sizes: list[Size]) -> list[Size]:
    """A step that is not known leaves no size that is."""
    match name, _numbers(options.get(_EXACT.get(name) or _WIDTH_FIRST.get(name, ""))):
        case _, [first, second]:
            return [(first, second) if name in _EXACT else (second, first)]
        case "Resize", _ if len(target := _numbers(options.get("target_size"))) == 2:
            keeps = (
                "keep_ratio" not in options or str(options["keep_ratio"].value).lower() == "true"
            )
            height, width = target
            return [(height, width), (width, height)] if keeps else [(height, width)]
        case "PadStride", _ if stride := _numbers(options.get("stride")):
            return [(_padded(h, stride[0]), _padded(w, stride[0])) for h, w in sizes]
        case "DetResizeForTest", _ if side := _numbers(options.get("resize_long")):
            return [(max(round(side[0] / 32), 1) * 32,) * 2]
        case "RecResizeImg", _ if len(shape := _numbers(options.get("image_shape"))) == 3:
            return [(shape[1], shape[2])]
    return sizes if name.startswith(_HARMLESS) or name.endswith("LabelEncode") else []


def _padded(size: int, stride: int) -> int:
    return -(-size // stride) * stride
