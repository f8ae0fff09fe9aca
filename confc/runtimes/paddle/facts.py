"""What the rows and templates of Paddle's own API need beside the settings."""

import re
import zlib
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal

from confc.ir import Deployment, Facts
from confc.runtimes.paddle.data import CINN
from confc.runtimes.tensorrt.backend import TensorRtFacts
from confc.words import show

ModelForm = Literal["files", "apart", "folder", "weightless", "memory", "converted"]
Clones = Literal["plain", "reloaded", "kept"]
InnerRanges = Literal["none", "file", "collected", "converted"]
Samples = Mapping[str, tuple[tuple[float, ...], ...]]

# Paddle reads the list for bf16 after its passes have renamed these.
_FUSED = {"conv2d": "fused_conv2d", "matmul": "fused_matmul", "matmul_v2": "fused_matmul"}
_INTERPOLATIONS = {"nearest_interp", "nearest_interp_v2", "bilinear_interp", "bilinear_interp_v2"}
_LAYER = re.compile(r"conv[23]d|gru|lstm|^(fc|mul)$")
_INTERPOLATING = ("PP-OCRv4_mobile_det", "PP-OCRv4_server_det")


@dataclass(frozen=True)
class PaddleFacts(Facts):
    model_form: ModelForm
    caches: bool
    plugin: str
    clones: Clones
    prints_summary: bool
    onednn_op_set: frozenset[str]
    bf16_op_set: frozenset[str]
    int8_op_set: frozenset[str]
    fp32_op_set: frozenset[str]
    # The ops that faults need. Where the model is not at hand, these are guesses.
    interpolates: bool
    may_multiply: bool
    may_attend: bool
    may_have_layers: bool  # convolutions, or linear or recurrent ones
    # CINN
    whitelisted: bool
    cinn: bool
    tries_cinn: bool  # and goes on without it
    cinn_flags: tuple[str, ...]
    # The engine TensorRT
    min_shapes: Mapping[str, tuple[int, ...]] | None = None
    opt_shapes: Mapping[str, tuple[int, ...]] | None = None
    max_shapes: Mapping[str, tuple[int, ...]] | None = None
    range_names: tuple[str, ...] = ()
    range_ranks: tuple[int, ...] = ()
    inner_ranges: InnerRanges = "none"  # where those of inner tensors come from
    samples: Samples | None = None  # what inputs hold while those are found, if not ones
    straight: bool = False  # the graph has no loop or branch
    bounded: bool = False  # a request must keep within the ranges of the inputs
    shapes_key: int = 0
    engine_precision: Literal["stored", "fp32", "fp16", "bf16", "int8"] = "stored"
    conversion: Mapping[str, Any] | None = None  # for paddle.tensorrt.export.TensorRTConfig


def derive(deployment: Deployment) -> PaddleFacts:
    device, ops, version = deployment["device"], deployment.shared.ops, deployment.shared.version
    compiler, architecture = deployment.get("paddle.compiler"), deployment["architecture"]
    listed = architecture in CINN.whitelist
    can_compile = version >= (3,) and deployment["optimize"] and deployment.get("paddle.new_ir")
    wanted = compiler == "cinn" or (compiler == "auto" and listed)
    cinn = bool(wanted and can_compile) and deployment["engine"] == "none"
    bf16_ops = deployment.get("onednn.bf16_ops") or ()
    facts = PaddleFacts(
        model_form=_model_form(deployment),
        caches=deployment.get("paddle.keep_optimized")
        or deployment["engine"] in ("tensorrt", "openvino"),
        plugin="npu" if device == "ascend" else device.partition(":")[2],
        clones=_clones(deployment),
        # A Summary holds the model's bytes where they come from memory.
        prints_summary=deployment["verbose"] and not deployment.get("paddle.from_memory"),
        onednn_op_set=frozenset(deployment.get("onednn.ops") or ()),
        bf16_op_set=frozenset((*bf16_ops, *(_FUSED[op] for op in bf16_ops if op in _FUSED))),
        int8_op_set=frozenset(deployment.get("onednn.int8_ops") or ()),
        fp32_op_set=frozenset(deployment.get("gpu.fp32_ops") or ()),
        interpolates=bool(ops & _INTERPOLATIONS) if ops else architecture in _INTERPOLATING,
        may_multiply=not ops or "elementwise_mul" in ops,
        may_attend=not ops or {"slice", "softmax", "transpose2"} <= ops,
        may_have_layers=not ops or _has_layers(ops),
        whitelisted=listed,
        cinn=cinn,
        tries_cinn=cinn and compiler == "auto",
        cinn_flags=CINN.flags + CINN.native_flags if version >= (3, 1) else CINN.flags,
    )
    return _with_tensorrt(facts, deployment) if "tensorrt" in deployment.backends else facts


def _has_layers(ops: frozenset[str]) -> bool:
    linear = "elementwise_add" in ops and not ops.isdisjoint({"matmul", "matmul_v2"})
    return linear or any(_LAYER.search(op) for op in ops)


def _model_form(deployment: Deployment) -> ModelForm:
    if deployment["engine"] == "tensorrt" and deployment.model.dialect == "pir":
        return "converted"
    if deployment.model.weights_folder:
        return "folder"
    if not deployment.model.params:
        return "weightless"
    if deployment.get("paddle.from_memory"):
        return "memory"
    return "apart" if deployment.written("params") else "files"


def _clones(deployment: Deployment) -> Clones:
    """How to get round what Paddle 3 does to the clones of a .pdmodel.

    On the new IR a clone lacks the weights, so it is "reloaded". On the old IR, freeing any one
    predictor frees the weights that it shares, so all are "kept" until the last one goes.
    """
    if deployment.shared.version < (3,) or deployment.model.dialect != "pdmodel":
        return "plain"
    return "reloaded" if deployment.get("paddle.new_ir") else "kept"


def _with_tensorrt(facts: PaddleFacts, deployment: Deployment) -> PaddleFacts:
    ranges, model = TensorRtFacts.of(deployment).ranges, deployment.model
    inner, samples = _inner_ranges(deployment), deployment.entries("tensorrt.samples")
    rebuilds = deployment.written("tensorrt.rebuild") and deployment.get("tensorrt.rebuild")
    written = sorted(item for item in ranges.items() if deployment.written(f"inputs.{item[0]}"))
    precision = deployment["precision"]
    if precision == "stored":
        half = model.facts.float_type == "fp16"
        precision = "int8" if deployment.shared.quantized else "fp16" if half else "fp32"
    ops = deployment["tensorrt.disable_ops"] or ()
    graph = deployment["tensorrt.cuda_graph"] and deployment.shared.version >= (3, 1)
    options = {
        "precision_mode": precision.upper(),
        "workspace_size": deployment["tensorrt.workspace"],
        "min_subgraph_size": deployment["tensorrt.min_subgraph"],
        "disable_ops": [op if "." in op else f"pd_op.{op}" for op in ops] or None,
        "optimization_level": deployment["tensorrt.optimization_level"],
        "use_cuda_graph": graph or None,
    }
    return replace(
        facts,
        min_shapes={name: shapes.min for name, shapes in ranges.items()},
        opt_shapes={name: shapes.opt for name, shapes in ranges.items()},
        max_shapes={name: shapes.max for name, shapes in ranges.items()},
        range_names=tuple(ranges),
        range_ranks=tuple(len(shapes.min) for shapes in ranges.values()),
        inner_ranges=inner,
        samples={name: samples[name] for name in ranges if name in samples and inner != "none"},
        straight=bool(model.info and model.info.ops.isdisjoint({"while", "conditional_block"})),
        bounded=inner in ("collected", "converted") and not rebuilds,
        shapes_key=zlib.crc32(show(written).encode()),
        engine_precision=precision,
        conversion={name: value for name, value in options.items() if value is not None},
    )


def _inner_ranges(deployment: Deployment) -> InnerRanges:
    if deployment.model.dialect == "pir":
        return "converted"
    if deployment["tensorrt.shape_file"]:
        return "file"
    facts = TensorRtFacts.of(deployment)
    # The CPU has few kernels in half precision, and varseqlen's packed inputs suit only TensorRT.
    runs = deployment.model.facts.float_type not in ("fp16", "bf16")
    runs = runs and not deployment["tensorrt.varseqlen"]
    # An earlier predictor would settle the allocator that gpu.multi_stream has to change.
    runs = runs and not deployment.get("gpu.multi_stream")
    wanted = deployment.get("tensorrt.collect") and facts.ranges and not facts.unranged
    return "collected" if wanted and runs else "none"
