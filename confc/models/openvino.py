"""OpenVINO's IR: a graph in XML, whose constants point into the .bin beside it."""

import re
from collections import Counter
from pathlib import PurePath
from xml.etree.ElementTree import Element, ParseError, fromstring
from xml.parsers.expat import errors

from confc.models import detect
from confc.models.info import ModelFacts, ModelInfo, OtherFile, Tensor, element_count, float_type
from confc.models.view import CutShort, Damaged, FileView

_DTYPES: dict[str, str] = detect.TABLES["types"]["openvino"]
_OLDEST = 10
_NARROW = re.compile(r"u?int[1-8]|nf4|float[48].*")
_ENDS_EARLY = (
    errors.XML_ERROR_NO_ELEMENTS,
    errors.XML_ERROR_UNCLOSED_TOKEN,
    errors.XML_ERROR_PARTIAL_CHAR,
)


def read(view: FileView) -> ModelInfo:
    net = _parse(view)
    if (version := _number(net.get("version"))) < 0:
        raise Damaged("it states no IR version")
    if version < _OLDEST:
        raise OtherFile("old_openvino")
    top = net.findall("layers/layer")
    if not (results := [layer for layer in top if layer.get("type") == "Result"]):
        raise Damaged("it has no output")

    ops = {(layer.get("version", ""), layer.get("type", "")) for layer in net.iter("layer")}
    elements: Counter[str] = Counter()
    weights = 0
    for data in net.iterfind(".//layer[@type='Const']/data"):
        elements[_dtype(data.get("element_type"))] += element_count(_shape(data) or ())
        weights = max(weights, _number(data.get("offset")) + _number(data.get("size")))
    narrow = sum(count for dtype, count in elements.items() if _NARROW.fullmatch(dtype))
    floats = sum(elements[dtype] for dtype in ("float32", "float16", "bfloat16"))
    types = frozenset(op for _, op in ops)
    opset = max(_number(name.removeprefix("opset")) for name, _ in ops)
    inputs = tuple(_input(layer) for layer in top if layer.get("type") == "Parameter")
    layers = {layer.get("id"): layer for layer in top}
    edges = {edge.get("to-layer"): edge for edge in net.iterfind("edges/edge")}
    ranked = all(tensor.shape is not None for tensor in inputs)
    weights_file = PurePath(view.file.name).with_suffix(".bin").name
    return ModelInfo(
        format="openvino",
        version=f"IR {version}, opset {opset}",
        inputs=inputs,
        outputs=tuple(_output(r, edges.get(r.get("id")), layers, ranked) for r in results),
        ops=types,
        # Without such ops, the weights alone may be quantised.
        quantized=bool(types & {"FakeQuantize", "FakeConvert"}) or narrow > max(floats, 1024),
        facts=ModelFacts(
            ir_version=version,
            opset=opset,
            custom_ops=tuple(sorted(f"{name}:{op}" for name, op in ops if name == "extension")),
            has_weights=weights > 0,
            external_data={weights_file: weights} if weights > 0 else {},
            float_type=float_type(elements),
        ),
    )


def _parse(view: FileView) -> Element:
    """The file's signature leaves no room for a DOCTYPE, and so for no entities."""
    try:
        return fromstring(view.read(0, view.size))
    except ParseError as error:
        if errors.messages.get(error.code) in _ENDS_EARLY:
            raise CutShort("its XML breaks off") from None
        raise Damaged(f"its XML is not valid: {error}") from None
    except (LookupError, ValueError):
        raise Damaged("its XML names an encoding that can't be read") from None


def _number(text: str | None) -> int:
    """-1 for anything else, such as the "?" or "1..8" of a free dimension."""
    return int(text) if text and re.fullmatch(r"\s*[0-9]{1,18}\s*", text) else -1


def _dtype(name: str | None) -> str:
    """A layer spells it f32, and a port FP32."""
    return _DTYPES.get((name or "").lower().replace("fp", "f"), "")


def _shape(data: Element) -> tuple[int, ...] | None:
    if (text := data.get("shape", "...").strip("[] ")) == "...":
        return None
    return tuple(map(_number, text.split(","))) if text else ()


def _name(names: str | None, preferred: str) -> str:
    """A tensor may have gained further names, of which OpenVINO takes the first by the alphabet."""
    known = [name.replace("\\,", ",") for name in re.split(r"(?<!\\),", names or "") if name]
    return preferred if preferred in known else min(known, default="")


def _input(layer: Element) -> Tensor:
    data, port, own = layer.find("data"), layer.find("output/port"), layer.get("name", "")
    if data is None or port is None:
        raise Damaged("an input has no type")
    name = _name(port.get("names"), own) or own
    return Tensor(name, _dtype(data.get("element_type")), _shape(data))


def _output(
    result: Element, edge: Element | None, layers: dict[str | None, Element], ranked: bool
) -> Tensor:
    if edge is None or (source := layers.get(edge.get("from-layer"))) is None:
        raise Damaged("an output is connected to nothing")
    ports = source.findall("output/port")
    if (port := next((p for p in ports if p.get("id") == edge.get("from-port")), None)) is None:
        raise Damaged("an output is connected to nothing")
    own = result.get("name", "").partition("/sink_port")[0]
    unnamed = source.get("name", "") + (f".{ports.index(port)}" if ports[1:] else "")
    name = _name(result.get("output_names") or port.get("names"), own) or unnamed
    shape = tuple(_number(dim.text) for dim in port.iterfind("dim"))
    # A port of unknown rank looks like a scalar's.
    return Tensor(name, _dtype(port.get("precision")), shape if shape or ranked else None)
