"""Tries the models of modes.toml, to find the modes that a release fails on or gets wrong."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import onnx
import tomli
from onnx import helper, numpy_helper
from onnx.reference import ReferenceEvaluator

from tools.kernel_tables.schemas import Schema, model_of, spans, standard
from tools.kernel_tables.table import Fact
from tools.kernel_tables.wheels import Probe, try_all

ENTRIES = tomli.loads(Path(__file__).with_name("modes.toml").read_text("utf-8"))["op"]


class _Family(NamedTuple):
    """The plain model of an op at one opset, and its variants by their modes."""

    schema: Schema
    last: int
    plain: Probe
    variants: Mapping[str, Probe]


def watched() -> dict[str, set[str]]:
    """For each op, the attributes and inputs that the reader has to note."""
    found = defaultdict(set)
    for family in _families():
        found[family.schema.op].update(mode.partition("=")[0] for mode in family.variants)
    return found


def facts(runtime: str, release: str, newest_opset: int) -> set[Fact]:
    families = [family for family in _families() if family.schema.since <= newest_opset]
    probes = [probe for family in families for probe in (family.plain, *family.variants.values())]
    outcomes, found = iter(try_all(runtime, release, probes)), set()
    for schema, last, _, variants in families:
        plain, others = next(outcomes), {mode: next(outcomes) for mode in variants}
        if plain == "died":
            found.add(Fact(schema.name, schema.since, last, "fails"))
        for mode, outcome in others.items():
            if (plain == "right" != outcome) or (plain, outcome) == ("wrong", "died"):
                verdict = "wrong" if outcome == "wrong" else "fails"
                found.add(Fact(schema.name, schema.since, last, f"{verdict} {mode}"))
    return found


@cache
def _families() -> list[_Family]:
    found = []
    for entry in ENTRIES:
        for schema, last in spans(s for s in standard() if s.op in entry["names"]):
            inputs, attributes = entry["inputs"], entry.get("attributes", {})
            if schema.since >= entry.get("since", 7) and (
                plain := _probe(schema, inputs, attributes)
            ):
                variants = {mode: _probe(schema, *rest) for mode, *rest in _variants(entry)}
                valid = {mode: probe for mode, probe in variants.items() if probe}
                found.append(_Family(schema, last, plain, valid))
    return found


def _variants(entry: Mapping[str, Any]) -> Iterator[tuple[Any, ...]]:
    inputs, attributes = entry["inputs"], entry.get("attributes", {})
    for name, values in entry.get("vary", {}).items():
        for value in values:
            yield f"{name}={value}", inputs, {**attributes, name: value}
    for name, value in entry.get("any", {}).items():
        yield f"{name}=*", inputs, {**attributes, name: value}
    if entry.get("second_output"):
        yield "out1=given", inputs, attributes, -1, ("first", "y")
    for index in entry.get("fed", ()):
        yield f"in{index}=fed", inputs, attributes, index
    if more := entry.get("given"):
        yield f"in{len(inputs)}=given", [*inputs, *more], attributes
        yield f"in{len(inputs)}=fed", [*inputs, *more], attributes, len(inputs)


def _probe(
    schema: Schema,
    inputs: Sequence[Any],
    attributes: Mapping[str, Any],
    fed: int = -1,
    outputs: Sequence[str] = ("y",),
) -> Probe | None:
    """None if this version of the op has no such mode."""
    defined = onnx.defs.get_schema(schema.op, schema.since).attributes
    words = (value for value in attributes.values() if isinstance(value, str))
    text = " ".join(a.description for a in defined.values())
    if len(inputs) > len(schema.inputs) or not defined.keys() >= attributes.keys():
        return None
    if not all(word in text for word in words):
        return None
    random, feed, weights = np.random.default_rng(0), {}, []
    names = [f"x{index}" if given != "" else "" for index, given in enumerate(inputs)]
    for index, (name, given) in enumerate(zip(names, inputs, strict=True)):
        if not name:
            continue
        ((kind, values),) = given.items() if isinstance(given, dict) else [("random", given)]
        array = random.random(values, "float32") if kind == "random" else np.array(values, kind)
        if index == fed or isinstance(given, list):
            feed[name] = array
        else:
            weights.append(numpy_helper.from_array(array, name))
    declared = [
        helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(a.dtype), a.shape)
        for name, a in feed.items()
    ]
    # Some readers mistake an op that stands right at an input of the model.
    nodes = [helper.make_node("Abs", ["x0"], ["data"])]
    nodes.append(helper.make_node(schema.op, ["data", *names[1:]], outputs, **attributes))
    code = onnx.TensorProto.INT64 if schema.op == "Shape" else onnx.TensorProto.FLOAT
    results = [helper.make_tensor_value_info(name, code, None) for name in reversed(outputs)]
    model = model_of(helper.make_graph(nodes, "g", declared, results, weights), "", schema.since)
    try:
        expected = ReferenceEvaluator(model).run(None, feed)[0]
    except (RuntimeError, TypeError, ValueError):
        return None
    return Probe(model, {**feed, "expected": expected})
