"""OpenVINO's own API."""

import re
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Literal

from confc.diagnostics import Report
from confc.ir import Deployment, Facts
from confc.rules.loader import read_only_key
from confc.runtimes.base import Runtime
from confc.runtimes.kernels import Kernels
from confc.runtimes.openvino.backend import (
    KERNELS,
    OPENVINO_OPS,
    TABLES,
    OpenVinoBackend,
    OpenVinoFacts,
)
from confc.runtimes.ops import Converter
from confc.words import show_version

_REDUCES = re.compile("Reduce|Global|reduce_")  # ONNX's global pooling becomes a reduction
_REFUSED = read_only_key(TABLES / "properties.toml", "refused", dict[str, tuple[str, ...]])


@dataclass(frozen=True)
class CoreFacts(Facts):
    ov_type: Literal["f32", "f16", "bf16"]  # for int8, that of the layers that are not quantised
    foreign_properties: tuple[str, ...]
    may_reduce: bool
    rankless_inputs: tuple[str, ...]  # that no static shape makes up for
    made_sequences: tuple[str, ...]  # outputs, of a model that is given no sequence


class OpenVino(Runtime):
    backends = (OpenVinoBackend(own=True),)

    def derive(self, deployment: Deployment) -> CoreFacts:
        device, precision = deployment["openvino.device"], deployment["precision"]
        half = precision == "fp16" or set(OpenVinoFacts.of(deployment).ov_kinds) == {"NPU"}
        names = OpenVinoFacts.of(deployment).properties
        refused = _REFUSED.get(device.partition(".")[0], ())
        shaped = OpenVinoFacts.of(deployment).ov_shapes or ()
        rankless = (t for t in deployment.model.declared.values() if t.shape is None)
        info, given = deployment.model.info, deployment.model.declared.values()
        outputs = info.outputs if info and not any(t.container for t in given) else ()
        ops = deployment.shared.ops
        return CoreFacts(
            made_sequences=tuple(t.name for t in outputs if t.container == "sequence"),
            rankless_inputs=tuple(t.name for t in rankless if not (t.optional or t.name in shaped)),
            may_reduce=ops is None or any(map(_REDUCES.match, ops)),
            ov_type="f16" if half else "bf16" if precision == "bf16" else "f32",
            foreign_properties=tuple(n for n in names if any(fnmatchcase(n, p) for p in refused)),
        )

    def check(self, deployment: Deployment, report: Report) -> None:
        reader = Converter(OPENVINO_OPS, "openvino", self.name, deployment.shared.version)
        reader.check(deployment.model, deployment, report)

    def kernels(self, deployment: Deployment) -> Kernels:
        version = deployment.shared.version
        title = f"OpenVINO {show_version(version)}"
        return Kernels(title, version, KERNELS, "openvino.extensions")
