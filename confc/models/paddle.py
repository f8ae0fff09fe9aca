"""What Paddle's three dialects share: type codes, quantisation ops and the weights file."""

import re
from collections.abc import Iterable, Iterator

from confc.models import detect
from confc.models.info import element_count
from confc.models.protobuf import Message
from confc.models.view import FileView

_TYPES: dict[int, tuple[str, int]] = detect.numbered_types("paddle")  # name, bytes an element
DESC_DTYPE, DESC_DIMS = 1, 2
_QUANTIZED_OP = re.compile(r"(^|_)(de|re)?quantize(_|$)|^weight_only_linear|^llm_int8_linear")


def dtype_name(code: int) -> str:
    return _TYPES[code][0] if code in _TYPES else ""


def is_quantized(ops: Iterable[str]) -> bool:
    return any(map(_QUANTIZED_OP.search, ops))


def weight_ranks(view: FileView) -> Iterator[int]:
    """Steps from tensor to tensor of a `.pdiparams`, and raises `CutShort` if one is unfinished.

    Stops without a verdict at anything but a plain tensor, such as a tokenizer's vocabulary.
    """
    position = 0
    while position < view.size:
        version, lod_levels, tensor_version, length = view.integers("IQII", position)
        if version or lod_levels or tensor_version or not 0 < length < 256:
            return
        position += 20 + length
        view.require(position)
        desc = Message(view, position - length, position)
        code = desc.integer(DESC_DTYPE)
        if code not in _TYPES:
            return
        dims = desc.integers(DESC_DIMS)
        position += element_count(dims) * _TYPES[code][1]
        view.require(position)
        yield len(dims)
