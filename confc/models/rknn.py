"""Rockchip's converted models: a header, the compiled network, and a description in JSON.

Rockchip does not publish the format. This is the layout that rknn-toolkit2 1.3 to 2.5 write.
"""

import json
import operator
from typing import Any

from confc.models import flatbuffer
from confc.models.info import ModelFacts, ModelInfo, Tensor
from confc.models.view import Damaged, FileView

_NETWORK_SHAPE_MODE = 16


def read(view: FileView) -> ModelInfo:
    if view.peek(0, 4) != b"RKNN":  # encrypted
        return ModelInfo("rknn")
    layout, length = view.integers("8xQQ", 0)
    start = 64 if layout > 1 else 24
    end = start + length
    (described,) = view.integers("Q", end)
    text = view.read(end + 8, described).rstrip(b"\0").decode(errors="replace")
    # A network for several shapes is described by only one of them.
    dynamic = view.peek(start + 4, 4) == b"RKNN" and (
        flatbuffer.root(view, start, length).string(_NETWORK_SHAPE_MODE) == "dynamic_shape"
    )
    try:
        return _describe(json.loads(text), dynamic)
    except (ValueError, RecursionError, LookupError, TypeError, AttributeError):
        raise Damaged("the description at its end can't be read") from None


def _describe(description: Any, dynamic: bool) -> ModelInfo:
    converter = _text(description.get("version", ""))
    chips = description.get("target_platform", [])
    chips = [_text(chip).lower() for chip in ([chips] if isinstance(chips, str) else chips)]
    tensors = {tensor["tensor_id"]: tensor for tensor in description.get("norm_tensor", [])}

    def side(name: str) -> list[Any]:
        links = [link for link in description.get("graph", []) if link["left"] == name]
        return [tensors[link["right_tensor_id"]] for link in links]

    def shape(tensor: Any) -> tuple[int, ...]:
        return tuple(-1 if dynamic else operator.index(dim) for dim in tensor["size"])

    return ModelInfo(
        format="rknn",
        version=f"rknn-toolkit {converter}" if converter else "",
        # The runtime converts whatever type it is fed, so an input has none.
        inputs=tuple(Tensor(_text(tensor["url"]), "", shape(tensor)) for tensor in side("input")),
        outputs=tuple(Tensor(_text(tensor["url"])) for tensor in side("output")),
        quantized=any(tensor.get("dtype", {}).get("qnt_method") for tensor in tensors.values()),
        facts=ModelFacts(chips=tuple(chips), converter=converter),
    )


def _text(value: str) -> str:
    return value.encode(errors="replace").decode()
