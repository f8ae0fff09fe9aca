"""What Paddle's three dialects share: type codes, quantisation ops and the weights file."""

import re
from collections.abc import Iterable, Iterator

from confc.models.info import element_count
from confc.models.protobuf import Message
from confc.models.view import FileView

# VarType.Type in paddle/phi/core/framework/framework.proto: numpy's name, and bytes an element.
_TYPES = {
    0: ("bool", 1), 1: ("int16", 2), 2: ("int32", 4), 3: ("int64", 8), 4: ("float16", 2),
    5: ("float32", 4), 6: ("float64", 8), 20: ("uint8", 1), 21: ("int8", 1), 22: ("bfloat16", 2),
    23: ("complex64", 8), 24: ("complex128", 16), 36: ("uint16", 2), 37: ("uint32", 4),
    38: ("uint64", 8),
}  # fmt: skip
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
