"""ONNX Runtime's own API: its limits, and what its providers want in a syntax of their own."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

from confc.diagnostics import Report
from confc.ir import Deployment, Facts, Target
from confc.models.dims import free_axes
from confc.runtimes.base import Runtime
from confc.runtimes.kernels import Kernels
from confc.runtimes.onnxruntime.backend import OrtBackend, newest_model, ort_kernels
from confc.runtimes.onnxruntime.openvino import (
    load_config,
    one_thread_config,
    plugin_properties,
    text_ops,
)
from confc.runtimes.onnxruntime.process import check_process
from confc.runtimes.onnxruntime.profiles import check_profiles, profile_options, shapes_below_max
from confc.runtimes.onnxruntime.providers import (
    Provider,
    check_provider,
    has_own_cpp_call,
    is_on,
    options_of,
    providers_of,
)
from confc.runtimes.openvino.backend import OpenVinoBackend
from confc.runtimes.tensorrt.backend import TensorRt
from confc.words import show_version

_CAPTURE_OPTIONS = ("enable_cuda_graph", "enableGraphCapture")
_CAPTURES = (
    "tensorrt.cuda_graph",
    "ort.config.ep.dml.enable_graph_capture",
    *(f"ort.provider.{option}" for option in _CAPTURE_OPTIONS),
)
_CUDNN_OPS = frozenset({"Conv", "ConvTranspose", "FusedConv", "GRU", "LSTM", "RNN"})
Hardware = Literal["", "NPU", "GPU", "CPU"]


@dataclass(frozen=True)
class OrtFacts(Facts):
    newest_ir: int
    newest_opset: int
    newest_ml_opset: int
    providers: tuple[str, ...]
    first_provider: Provider | None
    provider_options: Mapping[str, str]
    probe_options: Mapping[str, str]  # with which check() starts the provider
    pluggable: bool  # the provider may be a plug-in
    own_cpp_call: bool  # a custom provider that C++ does not take by its name
    captures: bool  # a graph of launches, which every later run replays
    uses_cudnn: bool
    shapes_vary: bool
    fixed_dims: Mapping[str, int]  # the model's named dimensions that the spec gives one size
    unfixed_shapes: tuple[str, ...]  # the inputs that those leave with a free dimension
    qnn_hardware: Hardware
    trt_ranges: Mapping[str, str]
    shapes_below_max: tuple[str, ...]
    trt_excluded: str | None
    needs_int8_flag: bool  # in TensorRT, although that is not the precision
    openvino_config: str | None
    one_thread_config: str | None  # in its place, where `threads` comes to 1
    text_ops: tuple[str, ...]  # on which the plug-in aborts
    has_defaults: bool  # for some of its inputs
    plugin_properties: Mapping[str, str]  # OpenVINO's plug-in takes everything as a property
    may_saturate: bool  # on some CPUs, and generated code can prevent it


class OnnxRuntime(Runtime):
    backends = (OrtBackend(own=True), TensorRt(), OpenVinoBackend())
    tables = (*Runtime.tables, "provider_rules.toml", "passthrough.toml", "trial.toml")

    def derive(self, deployment: Deployment) -> OrtFacts:
        newest, providers = newest_model(deployment.shared.version), providers_of(deployment)
        first, options = next(iter(providers), None), options_of(deployment)
        probed = {name: text for name, text in options.items() if name not in _CAPTURE_OPTIONS}
        openvino, qnn = "openvino" in deployment.backends, deployment["device"] == "qnn"
        migraphx = deployment["device"] == "migraphx"  # whose cache is safe only for one shape
        fixed_dims, unfixed_shapes = _fixed_dims(deployment) if qnn or migraphx else ({}, ())
        cuda = (deployment["device"], deployment["engine"]) == ("gpu", "none")
        return OrtFacts(
            newest_ir=newest.ir,
            newest_opset=newest.opset,
            newest_ml_opset=newest.ml_opset,
            providers=tuple(provider.name for provider in providers),
            first_provider=first,
            provider_options=options,
            probe_options=probed if first and first.probed else {},
            pluggable="ort.plugin" in deployment.values,
            own_cpp_call=has_own_cpp_call(deployment),
            captures=any(is_on(deployment.get(key)) for key in _CAPTURES),
            uses_cudnn=cuda and not _CUDNN_OPS.isdisjoint(deployment.shared.ops or ()),
            shapes_vary=deployment["device"] == "gpu" and _shapes_vary(deployment),
            fixed_dims={} if migraphx and unfixed_shapes else fixed_dims,
            unfixed_shapes=unfixed_shapes,
            qnn_hardware=_qnn_hardware(options) if qnn else "",
            trt_ranges=profile_options(deployment) if "tensorrt" in deployment.backends else {},
            shapes_below_max=shapes_below_max(deployment),
            trt_excluded=",".join(deployment.get("tensorrt.disable_ops") or ()) or None,
            needs_int8_flag="tensorrt" in deployment.backends and _needs_int8_flag(deployment),
            openvino_config=load_config(deployment) if openvino else None,
            one_thread_config=one_thread_config(deployment) if openvino else None,
            text_ops=text_ops(deployment) if openvino else (),
            has_defaults=bool(deployment.model.info and deployment.model.info.defaulted),
            plugin_properties=plugin_properties(deployment) if openvino else {},
            may_saturate=_may_saturate(deployment),
        )

    def settled_by_facts(self, deployment: Deployment) -> Mapping[str, Any]:
        # docling 4167: the exhaustive search is made again for each new shape.
        searches = OrtFacts.of(deployment).shapes_vary and not deployment.written(
            "ort.cudnn_search"
        )
        return {"ort.cudnn_search": "heuristic"} if searches else {}

    def check(self, deployment: Deployment, report: Report) -> None:
        check_provider(deployment, report)
        if "tensorrt" in deployment.backends:
            check_profiles(deployment, report)

    def check_target(self, target: Target, report: Report) -> None:
        check_process(target, report)

    def kernels(self, deployment: Deployment) -> Kernels | None:
        version = deployment.shared.version
        return ort_kernels(deployment, version, f"ONNX Runtime {show_version(version)}")


def _may_saturate(deployment: Deployment) -> bool:
    return (
        bool(deployment.shared.quantized or deployment["precision"] == "int8")
        and deployment.model.dialect == "onnx"
        and (deployment["device"], deployment["engine"]) == ("cpu", "none")
        and deployment["platform"].endswith("x86_64")
        and deployment["ort.optimization"] not in ("none", "basic")
        and "session.x64quantprecision" not in deployment.entries("ort.config")
    )


def _needs_int8_flag(deployment: Deployment) -> bool:
    """TensorRT refuses QuantizeLinear without it, except in a strongly typed network.

    The provider makes one on TensorRT 10, which 1.19 always has, if no precision is asked for.
    But without a flag it also drops the DLA.
    """
    typed = deployment["precision"] == "stored" and deployment.shared.version >= (1, 19)
    typed = typed and deployment.get("tensorrt.dla_core") is None
    quantises = not {"QuantizeLinear", "DequantizeLinear"}.isdisjoint(deployment.shared.ops or ())
    return quantises and not typed and deployment["precision"] != "int8"


def _shapes_vary(deployment: Deployment) -> bool:
    inputs = deployment.inputs
    unsized = (n for n, one in deployment.model.declared.items() if not one.static)
    return any(name not in inputs for name in unsized) or not all(s.fixed for s in inputs.values())


def _fixed_dims(deployment: Deployment) -> tuple[dict[str, int], tuple[str, ...]]:
    """A session can be told the size of a dimension, but only by its name, and once."""
    sizes: dict[str, int] = {}
    unfixed: dict[str, None] = {}
    for name, tensor in deployment.model.declared.items():
        shapes = deployment.inputs.get(name)
        if tensor.shape is None or not (shapes and shapes.fixed):
            unfixed[name] = None
        elif shapes.fits(tensor.shape):
            for axis, dim in free_axes(tensor).items():
                if not dim or sizes.setdefault(dim, shapes.min[axis]) != shapes.min[axis]:
                    unfixed[name] = None
    return sizes, () if deployment.inputs_refused else tuple(unfixed)


def _qnn_hardware(options: Mapping[str, str]) -> Hardware:
    backend = options.get("backend_type") or options.get("backend_path", "").lower()
    name = backend.replace("\\", "/").rpartition("/")[2]
    return "GPU" if "gpu" in name else "CPU" if "cpu" in name else "NPU"
