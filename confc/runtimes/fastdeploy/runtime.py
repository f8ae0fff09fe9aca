"""FastDeploy's API, over the backends that it hosts, and Poros, which only it does."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from confc.diagnostics import Report
from confc.ir import Deployment, Facts, as_text
from confc.runtimes.base import Backend, Runtime
from confc.runtimes.fastdeploy.ends import BACKENDS, check_ends
from confc.runtimes.fastdeploy.model_classes import TABLES, check_model_class
from confc.runtimes.kernels import Kernels
from confc.runtimes.lite.backend import DRIVER_FILES, LiteBackend
from confc.runtimes.lite.data import NNADAPTER
from confc.runtimes.onnxruntime.backend import OrtBackend, ort_kernels
from confc.runtimes.openvino.backend import KERNELS, OPENVINO_OPS, OpenVinoBackend, OpenVinoFacts
from confc.runtimes.ops import TO_ONNX, Converter
from confc.runtimes.paddle.backend import PaddleBackend
from confc.runtimes.rknn.backend import Rknn
from confc.runtimes.tensorrt.backend import TensorRt, TensorRtFacts
from confc.words import show_version


@dataclass(frozen=True)
class PorosFacts(Facts):
    # The type and the shapes of each sample input: the largest, the smallest, then the usual.
    poros_samples: Mapping[str, tuple[str, tuple[object, ...]]]
    poros_dynamic: bool
    poros_unshaped: bool
    poros_mismatch: bool


class Poros(Backend):
    name = "poros"
    tables = ("poros.toml",)

    def derive(self, deployment: Deployment) -> PorosFacts:
        inputs, refused = deployment.inputs, deployment.inputs_refused
        dynamic = not all(shapes.fixed for shapes in inputs.values())
        samples: dict[str, tuple[object, ...]] = {
            name: (s.max, s.min, s.opt) if dynamic else (s.opt,) for name, s in inputs.items()
        } or {"x": ()}  # generated code then takes its first run for the sample
        types = deployment["poros.input_types"] or ("float32",) * len(samples)
        return PorosFacts(
            poros_samples={n: (kind, samples[n]) for n, kind in zip(samples, types, strict=False)},
            poros_dynamic=dynamic,
            poros_unshaped=not (inputs or refused),
            poros_mismatch=not refused and len(types) != len(samples),
        )


_OPENVINO_KERNELS = (TABLES / "kernels_openvino.tsv",)
_DRIVER_PRECISIONS = {driver.precision for driver in NNADAPTER.drivers.values()}


@dataclass(frozen=True)
class FastDeployFacts(Facts):
    has_params: bool
    input_types: tuple[str, ...]  # that the backend takes
    other_types: tuple[str, ...]  # that the model has beside those
    collects: bool  # the ranges of inner tensors, for the engine TensorRT
    trt_ranges: Mapping[str, tuple[tuple[int, ...], ...]]  # the least and the largest shapes
    intel_gpu: bool
    needed_files: tuple[str, ...]
    nnadapter_devices: str
    nnadapter_properties: str | None
    driver_has_precision: bool  # among those properties
    rknn_runtime: str
    rknn_too_new: bool
    wrong_tpu: bool


class FastDeploy(Runtime):
    backends = (
        PaddleBackend(), OrtBackend(), OpenVinoBackend(), TensorRt(), LiteBackend(), Rknn(),
        Poros(),
    )  # fmt: skip
    tables = (
        "runtime.toml", "defaults.toml", "calls.toml", "calls_lite.toml", "calls_openvino.toml",
        "calls_ort.toml", "calls_paddle.toml", "calls_tensorrt.toml", "faults.toml", "rules.toml",
    )  # fmt: skip

    def derive(self, deployment: Deployment) -> FastDeployFacts:
        backend, model = deployment["backend"], deployment.model
        takes = BACKENDS.input_types.get(backend, BACKENDS.usual_input_types)
        types = {tensor.dtype for tensor in model.declared.values() if tensor.dtype}
        # Where a range is missing, by allow, FastDeploy builds and rebuilds its engine in the runs.
        ranged = backend == "tensorrt" and not TensorRtFacts.of(deployment).unranged
        properties = deployment.entries("lite.nnadapter.properties").items()
        librknnrt = BACKENDS.librknnrt[show_version(deployment.shared.version)]
        tpu, made_for = deployment.get("sophgo.chip"), model.facts.chips
        return FastDeployFacts(
            has_params=model.params is not None,
            input_types=takes,
            other_types=tuple(sorted(types.difference(takes))),
            collects=deployment["engine"] == "tensorrt" and _can_collect(deployment, types),
            trt_ranges={n: (s.min, s.max) for n, s in deployment.inputs.items()} if ranged else {},
            intel_gpu=backend == "openvino" and "GPU" in OpenVinoFacts.of(deployment).ov_kinds,
            needed_files=tuple(filter(None, map(deployment.get, DRIVER_FILES))),
            nnadapter_devices=",".join(deployment.get("lite.nnadapter.devices") or ()),
            nnadapter_properties="".join(f"{k}={as_text(v)};" for k, v in properties) or None,
            driver_has_precision=any(name in _DRIVER_PRECISIONS for name, _ in properties),
            wrong_tpu=bool(tpu and made_for and tpu.lower() not in made_for),
            rknn_runtime=librknnrt,
            rknn_too_new=backend == "rknpu2" and _minor(model.facts.converter) > _minor(librknnrt),
        )

    def settled_by_facts(self, deployment: Deployment) -> Mapping[str, Any]:
        """With a hint, or off the CPU, OpenVINO is given no count, so `info` must claim none."""
        if deployment["backend"] != "openvino":
            return {}
        drops = deployment["openvino.hint"] or deployment["openvino.device"] != "CPU"
        return {"threads": None} if drops else {}

    def kernels(self, deployment: Deployment) -> Kernels | None:
        if deployment["backend"] == "openvino":
            title, version = "FastDeploy's OpenVINO", deployment.shared.version
            return Kernels(title, version, _OPENVINO_KERNELS, related=KERNELS)
        if deployment["backend"] != "ort":
            return None
        kernels = ort_kernels(deployment, (1, 12), "FastDeploy's ONNX Runtime 1.12")
        return kernels and kernels._replace(libraries="")

    def check(self, deployment: Deployment, report: Report) -> None:
        backend, version = deployment["backend"], deployment.shared.version
        table, help = TABLES / "paddle_ops.toml", f'set backend = "paddle"; or {TO_ONNX}'
        Converter(table, backend, self.name, version, help).check(
            deployment.model, deployment, report
        )
        if backend == "openvino":  # what OpenVINO has never had, this older one lacks too
            title = "FastDeploy's OpenVINO"
            forms = Converter(OPENVINO_OPS, "any", self.name, version, help, title)
            forms.check(deployment.model, deployment, report)
        check_ends(deployment, report)
        check_model_class(deployment, report)


def _can_collect(deployment: Deployment, types: set[str]) -> bool:
    """FastDeploy aborts on an input that has no range, or a type that it can't fill."""
    facts = TensorRtFacts.of(deployment)
    return bool(facts.ranges) and not facts.unranged and types <= {"float32", "int32", "int64"}


def _minor(version: str) -> list[int]:
    return [int(part) for part in re.findall(r"[0-9]{1,9}", version)[:2]]
