"""OpenVINO's devices, shapes and properties, in the form that it takes them."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from confc.ir import Deployment, Facts
from confc.runtimes.base import Backend

TABLES = Path(__file__).parent / "tables"
OPENVINO_OPS = TABLES / "paddle_ops.toml"
KERNELS = (TABLES / "kernels.tsv",)


@dataclass(frozen=True)
class OpenVinoFacts(Facts):
    properties: Mapping[str, str]
    ov_devices: tuple[str, ...]  # those that "HETERO:GPU.1,CPU" names; a bare AUTO names none
    ov_kinds: tuple[str, ...]  # the same, without their numbers
    ov_shapes: Mapping[str, tuple[int, ...]] | None  # to compile for, if they are to be static
    unfixed_inputs: tuple[str, ...]  # those that then lack their one shape


class OpenVinoBackend(Backend):
    name = "openvino"

    def derive(self, deployment: Deployment) -> OpenVinoFacts:
        device, inputs = deployment["openvino.device"], deployment.inputs
        devices = () if device == "AUTO" else tuple(device.rpartition(":")[2].split(","))
        known = deployment.model.declared if deployment.model.info else inputs
        names = known if deployment.get("openvino.static_shapes") else ()
        shapes = {name: inputs[name].min for name in names if name in inputs and inputs[name].fixed}
        unfixed = tuple(name for name in names if name not in shapes)
        return OpenVinoFacts(
            properties={
                name: ("YES" if value else "NO") if isinstance(value, bool) else str(value)
                for name, value in deployment.entries("openvino.properties").items()
            },
            ov_devices=devices,
            ov_kinds=tuple(name.partition(".")[0] for name in devices),
            ov_shapes=shapes or None,
            unfixed_inputs=() if deployment.inputs_refused else unfixed,
        )
