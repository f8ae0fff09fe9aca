"""The types, weights and attributes of an ONNX model. Field numbers are those of onnx.proto."""

import re
from typing import NamedTuple

from confc.models import detect
from confc.models.info import Tensor, element_count
from confc.models.protobuf import Message

_ATTRIBUTE_NAME, _ATTRIBUTE_INT, _ATTRIBUTE_TEXT, _ATTRIBUTE_REFERS = 1, 3, 4, 21
_ATTRIBUTE_INTS, _ATTRIBUTE_TENSORS, _ATTRIBUTE_GRAPHS = 8, (5, 10), (6, 11)
_TENSOR_DIMS, _TENSOR_DTYPE, _TENSOR_NAME, _TENSOR_EXTERNAL = 1, 2, 8, 13
_ENTRY_KEY, _ENTRY_VALUE = 1, 2
VALUE_NAME, VALUE_TYPE = 1, 2
_TYPE_TENSOR, _TYPE_SEQUENCE, _TYPE_MAP, _TYPE_OPTIONAL, _ELEMENT = 1, 4, 5, 9, 1
_TYPE_DTYPE, _TYPE_SHAPE, _SHAPE_DIM, _DIM_VALUE, _DIM_NAME = 1, 2, 1, 1, 2

DTYPES: dict[int, str] = detect.numbered_types("onnx")
UNKNOWN = "?"


class Weight(NamedTuple):
    name: str
    dtype: str
    elements: int
    file: str  # that holds it, if the model does not
    end: int  # where it ends in that file


class Attribute(NamedTuple):
    value: int | str | None  # a number, a word or "list"; None for a function's attribute
    weights: tuple[Weight, ...]
    graphs: tuple[Message, ...]


def weight(tensor: Message) -> Weight:
    name, dtype = "", ""
    dims: list[int] = []
    place: dict[str, str] = {}
    for number, value in tensor.fields(_TENSOR_DIMS, _TENSOR_DTYPE, _TENSOR_NAME, _TENSOR_EXTERNAL):
        if number == _TENSOR_DIMS:
            dims += [value] if isinstance(value, int) else value.unpacked()
        elif isinstance(value, int):
            if number == _TENSOR_DTYPE:
                dtype = DTYPES.get(value, "")
        elif number == _TENSOR_NAME:
            name = value.text()
        elif number == _TENSOR_EXTERNAL:
            place[value.string(_ENTRY_KEY)] = value.string(_ENTRY_VALUE)
    numbers = [place.get(key, "") for key in ("offset", "length")] if place else []
    end = sum(int(text) for text in numbers if re.fullmatch("[0-9]{1,19}", text))
    return Weight(name, dtype, element_count(dims), place.get("location", ""), end)


def attribute(message: Message) -> tuple[str, Attribute]:
    name, weights, graphs = "", [], []
    found: int | str | None = 0
    plain = _ATTRIBUTE_NAME, _ATTRIBUTE_INT, _ATTRIBUTE_TEXT, _ATTRIBUTE_INTS, _ATTRIBUTE_REFERS
    for number, value in message.fields(*plain, *_ATTRIBUTE_TENSORS, *_ATTRIBUTE_GRAPHS):
        if number == _ATTRIBUTE_INTS:
            found = "list"
        elif isinstance(value, int):
            found = value
        elif number == _ATTRIBUTE_NAME:
            name = value.text()
        elif number in _ATTRIBUTE_TENSORS:
            weights.append(weight(value))
        elif number in _ATTRIBUTE_GRAPHS:
            graphs.append(value)
        else:
            is_word = number == _ATTRIBUTE_TEXT and value.end - value.start < 64
            found = value.text() if is_word else None
    return name, Attribute(found, tuple(weights), tuple(graphs))


def type_name(kind: Message | None, depth: int = 0) -> str:
    """As in `OpUse`."""
    wanted = _TYPE_TENSOR, _TYPE_SEQUENCE, _TYPE_MAP, _TYPE_OPTIONAL
    for number, inner in kind.messages(*wanted) if kind and depth < 3 else ():
        if number == _TYPE_TENSOR:
            return DTYPES.get(inner.integer(_TYPE_DTYPE), UNKNOWN)
        if number == _TYPE_MAP:
            return "map"
        element = type_name(inner.child(_ELEMENT), depth + 1)
        return f"{'seq' if number == _TYPE_SEQUENCE else 'optional'}({element})"
    return UNKNOWN


def declared(value: Message) -> Tensor:
    """An input or an output."""
    kind = value.child(VALUE_TYPE)
    inner = kind and kind.child(_TYPE_OPTIONAL, _ELEMENT)
    found, kind = Tensor(value.string(VALUE_NAME), optional=bool(inner)), inner or kind
    if kind and kind.child(_TYPE_SEQUENCE):
        return found._replace(container="sequence")
    if kind and kind.child(_TYPE_MAP):
        return found._replace(container="map")
    if not (tensor := kind and kind.child(_TYPE_TENSOR)):
        return found
    found = found._replace(dtype=DTYPES.get(tensor.integer(_TYPE_DTYPE), ""))
    if (shape := tensor.child(_TYPE_SHAPE)) is None:
        return found
    dims = list(shape.children(_SHAPE_DIM))
    sizes = tuple(max(dim.integer(_DIM_VALUE, -1), -1) for dim in dims)
    names = tuple(dim.string(_DIM_NAME) or None for dim in dims)
    return found._replace(shape=sizes, dim_names=names if any(names) else ())
