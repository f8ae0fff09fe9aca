"""The table by which the reader follows types through a graph."""

from confc.models.onnx_graph import OPS
from tools.kernel_tables import modes
from tools.kernel_tables.schemas import Schema, all_known, spans

# The ops whose schemas leave the type of a result to their attributes or their prose.
_OTHERWISE = {
    "attribute": "BitCast Cast Constant",
    "attribute|in0": "Bernoulli EyeLike RandomNormalLike RandomUniformLike",
    "attribute|float32": "BlackmanWindow ConstantOfShape HammingWindow HannWindow MelWeightMatrix "
    "RandomNormal RandomUniform",
    "attribute|int32": "Multinomial",
    "attribute|in1": "DequantizeLinear com.microsoft:DequantizeLinear",
    "attribute|in2|uint8": "QuantizeLinear com.microsoft:QuantizeLinear",
    "item0": "ConcatFromSequence OptionalGetElement SequenceAt",
    "seq0": "SequenceConstruct SplitToSequence",
    "?": "If Loop Scan SequenceMap",
}
_SPECIAL = {op: rule for rule, ops in _OTHERWISE.items() for op in ops.split()}


def _rule(schema: Schema, parameter: str) -> str:
    types, place = schema.allowed(parameter), schema.place(parameter) or ""
    if len(types) == 1 and types.isdisjoint({"seq", "map", "optional"}):
        return min(types)
    return place if place.startswith("in") else "?"


def write() -> None:
    watched, rows = modes.watched(), []
    for schema, _ in spans(all_known()):
        rules = _SPECIAL.get(schema.name) or " ".join(_rule(schema, t) for t, _ in schema.outputs)
        notes = " ".join(sorted(watched.get(schema.name, ())))
        if not rows or (rows[-1][0], rows[-1][2]) != (schema.name, rules):
            rows.append((schema.name, str(schema.since), rules, notes))
    heading = "# From the schemas of ONNX and ONNX Runtime.\n# Made by tools/kernel_tables.\n"
    OPS.write_text(heading + "".join("\t".join(row).rstrip() + "\n" for row in rows), "utf-8")
