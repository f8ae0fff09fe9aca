"""What OpenVINO's reader of ONNX converts, found by giving it a model of each op and type."""

import re
from collections.abc import Iterator

import onnx
from onnx import TensorProto, helper

from confc.runtimes import FOLDER, runtimes
from confc.words import show_version
from tools.kernel_tables import modes
from tools.kernel_tables.schemas import (
    CODES,
    ENDLESS,
    Schema,
    all_known,
    bare_model,
    model_of,
    spans,
)
from tools.kernel_tables.table import Fact, write_table
from tools.kernel_tables.wheels import Probe, try_all

# Ops without a schema that some release may know. Each is tried in its domain and in ONNX's own.
_OTHERS = {
    "org.openvinotoolkit": """DeformableConv2D DetectionOutput ExperimentalDetectronDetectionOutput
        ExperimentalDetectronGenerateProposalsSingleImage ExperimentalDetectronGroupNorm
        ExperimentalDetectronPriorGridGenerator ExperimentalDetectronROIFeatureExtractor
        ExperimentalDetectronTopKROIs FakeQuantize GenerateProposals GroupNorm Normalize PriorBox
        PriorBoxClustered Swish""",
    "mmdeploy": "MMCVRoIAlignRotated NMSRotated",
    "org.pytorch.aten": "ATen adaptive_avg_pool2d",
}
_UNKNOWN_OP = r"(?:No conversion rule found for operations|following ONNX operations):\s*([\w.]+)"
_UNKNOWN_TYPE = re.compile("unsupported (element |data )?type", re.IGNORECASE)
_NEWEST = {"": onnx.defs.onnx_opset_version(), "ai.onnx.ml": onnx.defs.onnx_ml_opset_version()}


def write(runtime: str) -> None:
    named = [(domain, op) for domain, ops in _OTHERS.items() for op in ops.split()]
    others = [Schema(domain, op, 1) for own, op in named for domain in (own, "")]
    ops = list(spans([*others, *all_known()]))
    releases = [show_version(version) for version in runtimes()[runtime].versions]
    releases = releases[2:] if runtime == "fastdeploy" else releases  # the older have no wheels
    table = {}
    for release in releases:
        found = {*_ops(runtime, release, ops), *_types(runtime, release)}
        table[release] = found | modes.facts(runtime, release, ENDLESS)
    name = "kernels.tsv" if runtime == "openvino" else "kernels_openvino.tsv"
    write_table(FOLDER / runtime / "tables" / name, "Measured on each wheel", table)


def _ops(runtime: str, release: str, ops: list[tuple[Schema, int]]) -> Iterator[Fact]:
    """A reader that has a rule for an op fails on its bare model in some other way, if at all."""
    opsets = (min(last, _NEWEST.get(schema.domain, schema.since)) for schema, last in ops)
    models = [bare_model(s, n, shape=[1, 1, 2, 2]) for (s, _), n in zip(ops, opsets, strict=True)]
    outcomes = try_all(runtime, release, list(map(Probe, models)))
    for (schema, last), outcome in zip(ops, outcomes, strict=True):
        unknown = re.search(_UNKNOWN_OP, outcome)
        # Ops that are put together from several nodes have a name such as util::SequenceMark here.
        if not unknown or unknown[1].strip(".").rpartition(".")[2] in ("util", ""):
            yield Fact(schema.name, schema.since, last, "runs")


def _types(runtime: str, release: str) -> Iterator[Fact]:
    """The types that it takes neither as an input nor as a weight."""
    probes = []
    for code in CODES.values():
        size = 16 if code == TensorProto.STRING else 0
        weight = helper.make_tensor("x", code, [16], [b"0"] * size or [0] * 16)
        nodes = [helper.make_node("Shape", ["x"], ["y"])]
        result = [helper.make_tensor_value_info("y", TensorProto.INT64, [1])]
        given = [helper.make_tensor_value_info("x", code, [16])]
        for inputs, weights in (given, []), ([], [weight]):
            graph = helper.make_graph(nodes, "g", inputs, result, weights)
            probes.append(Probe(model_of(graph, "", 21)))
    outcomes = try_all(runtime, release, probes)
    for name, *pair in zip(CODES, outcomes[::2], outcomes[1::2], strict=True):
        if _UNKNOWN_TYPE.search(pair[0]) and pair[1] != "right":
            yield Fact("*", 1, ENDLESS, f"fails {name}")
