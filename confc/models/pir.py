"""Paddle 3's JSON programs.

The short keys are those of paddle/fluid/pir/serialize_deserialize/include/schema.h: `#` is a
kind, `A` the attributes, `N` a name, `AT` a value, `O` the results, `TT` a type and `D` data.
"""

import json
from collections import Counter
from collections.abc import Iterator
from typing import Any

from confc.models import detect, paddle, patterns
from confc.models.info import ModelFacts, ModelInfo, Tensor, element_count, float_type
from confc.models.program import Node, Program
from confc.models.view import CutShort, Damaged, FileView

_DTYPES = detect.TABLES["types"]["pir"]


def read(view: FileView) -> ModelInfo:
    data = view.read(0, view.size)
    try:
        document = json.loads(data)
    except json.JSONDecodeError as error:
        at_end = error.msg.startswith("Unterminated") or len(error.doc.rstrip()) - error.pos < 6
        if at_end and error.msg != "Extra data":
            raise CutShort("its JSON stops half-way") from None
        raise Damaged(f"its JSON breaks at line {error.lineno}, column {error.colno}") from None
    except (ValueError, RecursionError):
        raise Damaged("it is not JSON that Paddle can parse") from None
    try:
        return _describe(document)
    except (LookupError, TypeError, AttributeError):
        # Any value of the document may be missing, or of another type than Paddle writes.
        raise Damaged("its JSON is not laid out as a Paddle program") from None


def _describe(document: Any) -> ModelInfo:
    version = _exactly(int, document["base_code"]["version"])
    program = document["program"]
    names, every = set(), []
    elements: Counter[str] = Counter()
    pending = [program]
    while pending:
        for op in _ops(pending.pop()):
            names.add(_name(op))
            every.append(op)
            if "regions" in op:
                pending.append(op)
            elif _name(op) == "parameter":
                weight = _result("", op)
                elements[weight.dtype] += element_count(weight.shape or ())

    main = list(_ops(program))
    feeds = (op for op in main if _name(op) in ("data", "feed"))
    fetches = [op for op in main if _name(op) == "fetch"]
    fetches.sort(key=lambda op: _attribute(op, "col"))
    sights = patterns.sights(_graph(every))
    return ModelInfo(
        format="pir",
        version=f"PIR version {version}",
        inputs=tuple(_result(_exactly(str, _attribute(op, "name")), op) for op in feeds),
        outputs=tuple(_result(_exactly(str, _attribute(op, "name")), op) for op in fetches),
        ops=frozenset(names),
        quantized=paddle.is_quantized(names),
        facts=ModelFacts(
            pir_version=version,
            has_weights=bool(elements),
            float_type=float_type(elements),
            patterns=tuple(sorted({sight.pattern for sight in sights})),
            sights=sights,
        ),
    )


def _graph(ops: list[Any]) -> Program:
    """Operands have only places here, so the first two get the names of a .pdmodel's slots."""
    nodes, types = [], {}
    weights: set[str] = set()
    for op in ops:
        results = op.get("O", [])
        made = {f"%{one['%']}": one for one in (results if type(results) is list else [results])}
        types.update(made)
        if _name(op) == "parameter":
            weights.update(made)
            continue
        sources = [f"%{one['%']}" for one in op.get("I", ())]
        values = {one["N"]: one["AT"].get("D") for one in op.get("A", ())}
        values.pop("struct_name", None)  # the layer that it came from
        inputs = {"X": sources[:1], "Y": sources[1:]}
        nodes.append(Node(_name(op), inputs, {"Out": list(made)}, values.get, repr(values)))

    def tensor(name: str) -> Tensor:
        return _result(name, {"O": types[name]}) if name in types else Tensor(name)

    return Program(nodes, tensor, weights)


def _ops(owner: Any) -> Iterator[Any]:
    for region in owner["regions"]:
        for block in region["blocks"]:
            yield from block["ops"]


def _name(node: Any) -> str:
    """`1.conv2d` without its dialect's number. Parameters are so many that they are just `p`."""
    name: str = _exactly(str, node["#"]).rpartition(".")[2]
    return "parameter" if name == "p" else name


def _attribute(op: Any, name: str) -> Any:
    return {attribute["N"]: attribute["AT"] for attribute in op["A"]}[name]["D"]


def _result(name: str, op: Any) -> Tensor:
    results = op["O"]
    kind = (results[0] if isinstance(results, list) else results)["TT"]
    if _name(kind) != "t_dtensor":
        return Tensor(name)
    dtype, dims = kind["D"][:2]
    shape = tuple(max(_exactly(int, dim), -1) for dim in dims)
    return Tensor(name, _DTYPES.get(_name(dtype), ""), shape)


def _exactly(kind: type, value: Any) -> Any:
    if type(value) is not kind:
        raise TypeError
    # JSON can spell half a surrogate pair, which no output could then encode.
    return value.encode(errors="replace").decode() if isinstance(value, str) else value
