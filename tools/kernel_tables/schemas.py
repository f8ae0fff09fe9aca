"""The schemas of ops, and the smallest model that has one op."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
import onnx
from onnx import TensorProto, helper

from confc.models.detect import numbered_types
from confc.runtimes import runtimes
from confc.words import show_version
from tools.kernel_tables.wheels import ask

ENDLESS = 999
CODES = {name: code for code, name in numbered_types("onnx").items()}
_NAMES = {TensorProto.DataType.Name(code).lower(): name for name, code in CODES.items()}
_USUAL = ("float32", "int64", "int32", "uint8", "bool")
_ATTRIBUTES = {"INT": 1, "FLOAT": 1.0, "STRING": "x", "INTS": [1, 1], "FLOATS": [1.0]}
_ATTRIBUTES |= {"STRINGS": ["x"], "TENSOR": onnx.numpy_helper.from_array(np.ones(1, "float32"))}


class Schema(NamedTuple):
    domain: str
    op: str
    since: int
    inputs: Sequence[Sequence[str]] = (("T", "single"),)  # a type's name; whether it is optional
    outputs: Sequence[Sequence[str]] = (("T", "single"),)
    types: Mapping[str, Sequence[str]] = {"T": ["tensor(float)"]}
    required: Mapping[str, str] = {}  # attributes, with their kinds

    @property
    def name(self) -> str:
        return f"{self.domain}:{self.op}" if self.domain else self.op

    def allowed(self, parameter: str) -> set[str]:
        return set(map(type_name, self.types.get(parameter, [parameter])))

    def place(self, parameter: str) -> str | None:
        """The first input that has this type, or else the first output."""
        for side, formals in ("in", self.inputs), ("out", self.outputs):
            for index, (name, _) in enumerate(formals):
                if name == parameter:
                    return f"{side}{index}"
        return None


def type_name(text: str) -> str:
    """float32 for "tensor(float)". What a container holds makes no difference to the tables."""
    kind, _, inner = text.partition("(")
    return _NAMES.get(inner[:-1], inner[:-1]) if kind == "tensor" else kind


@cache
def standard() -> list[Schema]:
    def formals(parameters: Iterable[onnx.defs.OpSchema.FormalParameter]) -> list[list[str]]:
        return [[p.type_str, p.option.name.lower()] for p in parameters]

    return [
        Schema(
            s.domain,
            s.name,
            s.since_version,
            formals(s.inputs),
            formals(s.outputs),
            {t.type_param_str: t.allowed_type_strs for t in s.type_constraints},
            {name: a.type.name for name, a in s.attributes.items() if a.required},
        )
        for s in onnx.defs.get_all_schemas_with_history()
    ]


@cache
def functions() -> dict[tuple[str, int], str]:
    """The versions of ops that a runtime may replace by a body of others, and its kind."""
    every = onnx.defs.get_all_schemas_with_history()
    made = (s for s in every if s.has_function or s.has_context_dependent_function)
    kinds = {True: "made for each node", False: "fixed"}
    return {
        (s.name, s.since_version): kinds[s.has_context_dependent_function]
        for s in made
        if not s.domain
    }


def all_known() -> list[Schema]:
    """ONNX's own, and those that the newest ONNX Runtime adds."""
    newest = show_version(runtimes()["onnxruntime"].versions[-1])
    theirs = (Schema(**fields) for fields in ask("onnxruntime", newest, "registry")["schemas"])
    names = {schema.name for schema in standard()}
    public = (s for s in theirs if s.name not in names and s.domain != "com.ms.internal.nhwc")
    return [*standard(), *public]


def spans(schemas: Iterable[Schema]) -> Iterator[tuple[Schema, int]]:
    """Each schema with the last opset that it holds for."""
    by_name = defaultdict(dict)
    for schema in schemas:
        by_name[schema.name][schema.since] = schema
    for _, versions in sorted(by_name.items()):
        starts = sorted(versions)
        for start, end in zip(starts, [*starts[1:], ENDLESS + 1], strict=True):
            yield versions[start], end - 1


def model_of(graph: onnx.GraphProto, domain: str, opset: int) -> onnx.ModelProto:
    opsets = [helper.make_opsetid(*entry) for entry in {"": 13, domain: opset}.items()]
    return helper.make_model(graph, opset_imports=opsets, ir_version=8)


def bare_model(
    schema: Schema, opset: int, types: Mapping[str, str] = {}, shape: Sequence[int] | None = None
) -> onnx.ModelProto:
    """The op with its required inputs and attributes alone, whose values may make no sense."""
    needed = [name for name, option in schema.inputs if option != "optional"]
    inputs = []
    for index, parameter in enumerate(needed):
        allowed = schema.allowed(parameter)
        name = types.get(parameter) or next((t for t in _USUAL if t in allowed), min(allowed))
        code = CODES.get(name, TensorProto.FLOAT)
        inputs.append(helper.make_tensor_value_info(f"x{index}", code, shape))
    count = max(1, sum(option == "single" for _, option in schema.outputs))
    outputs = [onnx.ValueInfoProto(name=f"y{index}") for index in range(count)]
    attributes = {
        n: _ATTRIBUTES[kind] for n, kind in schema.required.items() if kind in _ATTRIBUTES
    }
    names = ([value.name for value in values] for values in (inputs, outputs))
    node = helper.make_node(schema.op, *names, domain=schema.domain, **attributes)
    return model_of(helper.make_graph([node], "g", inputs, outputs), schema.domain, opset)
