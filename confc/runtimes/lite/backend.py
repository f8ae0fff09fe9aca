"""Paddle Lite, whoever calls it: its hardware, and the ops and shapes that it aborts on."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from confc.diagnostics import Report
from confc.ir import Deployment, Facts, Model, Shapes, Target
from confc.models import ModelFacts, ModelInfo
from confc.models.info import Pattern
from confc.runtimes import runtimes
from confc.runtimes.base import Backend
from confc.runtimes.lite import kernels, registry
from confc.runtimes.lite.data import NNADAPTER, PLACES
from confc.runtimes.lite.hardware import Hardware
from confc.runtimes.lite.places import Place, readable
from confc.runtimes.ops import TO_PADDLE, Converter
from confc.words import brief, listing, show, suggest

DRIVER_FILES = ("lite.nnadapter.partition_file", "lite.nnadapter.mixed_precision_file")
_READER = Converter(
    Path(__file__).parent / "tables" / "paddle_ops.toml",
    "lite",
    "lite",
    (),
    TO_PADDLE,
    "Paddle Lite",
)
_SHAPES = "lite.nnadapter.shapes"
# What Lite keeps once for a process: on which hardware, the key, and the value that it gives Lite.
_PER_PROCESS: tuple[tuple[str, str, Callable[[Deployment], object]], ...] = (
    ("opencl", "precision", lambda deployment: deployment["precision"] == "fp16"),
    ("opencl", "lite.opencl.tune", lambda deployment: deployment["lite.opencl.tune"]),
    ("kunlunxin", "precision", lambda deployment: LiteFacts.of(deployment).xpu_in_fp32),
)


@dataclass(frozen=True)
class LiteFacts(Facts):
    hardware: Hardware
    original: Model | None  # the .pdmodel; for a .nb, the one that `path` lists beside it
    xpu_in_fp32: bool
    driver_shapes: Mapping[str, tuple[tuple[int, ...], ...]] | None
    # Ops of the original that Lite gets wrong.
    scalar_fills: bool
    empty_reductions: bool
    flat_arg_max: bool
    original_patterns: tuple[Pattern, ...]


class LiteBackend(Backend):
    name = "lite"

    def derive(self, deployment: Deployment) -> LiteFacts:
        model, hardware = deployment.model, self._hardware(deployment)
        # Only Lite's own runtime gets a script that converts the original.
        files = (model, *model.others) if self.own else (model,)
        original = next((file for file in files if file.dialect == "pdmodel"), None)
        # NNAdapter takes the faulty ops away before Lite meets them.
        found = original.facts if original and not hardware.drivers else ModelFacts()
        return LiteFacts(
            hardware=hardware,
            original=original,
            xpu_in_fp32=hardware.accelerator == "xpu"
            and deployment["precision"] in ("stored", "fp32")
            and not deployment.shared.quantized,
            driver_shapes=deployment.entries(_SHAPES) or None,
            scalar_fills=found.fills_scalar,
            empty_reductions=found.reduces_without_axes,
            flat_arg_max=found.arg_max_without_axis,
            original_patterns=found.patterns,
        )

    def _hardware(self, deployment: Deployment) -> Hardware:
        device, platform = deployment["device"], deployment["platform"]
        cpu: Literal["x86", "arm"] = "x86" if platform.endswith("x86_64") else "arm"
        implied = NNADAPTER.devices.get(device)
        if drivers := deployment["lite.nnadapter.devices"] or (implied and (implied,)):
            return Hardware(cpu, "nnadapter", tuple(drivers))
        if device == "gpu":
            named = readable(deployment["lite.places"] or deployment.model.facts.places).values()
            metal = self.own and platform.startswith(("macos", "ios"))
            opencl = not metal or any(place.target == "opencl" for place in named)
            return Hardware(cpu, "opencl" if opencl else "metal")
        return Hardware(cpu, "xpu" if device == "kunlunxin" else None)

    def check(self, deployment: Deployment, report: Report) -> None:
        if not self.own and deployment.model.dialect == "pdmodel":
            _check_any_release(deployment, report)
        facts = LiteFacts.of(deployment)
        if facts.original and facts.hardware.accelerator is None:
            _READER.check(facts.original, deployment, report)
        if deployment.model.info:
            _check_driver_shapes(deployment, report)

    def check_target(self, target: Target, report: Report) -> None:
        every = [d for d in target.deployments if self.name in d.backends]
        opencl = [d for d in every if LiteFacts.of(d).hardware.accelerator == "opencl"]
        xpu = [d for d in every if d["device"] == "kunlunxin"]
        users_of = {"opencl": opencl if self.own else [], "kunlunxin": xpu}  # no host sets OpenCL's
        for where, key, value_of in _PER_PROCESS:
            users = users_of[where]
            if other := next((d for d in users if value_of(d) != value_of(users[0])), None):
                differ = f"{users[0].name} and {other.name} differ in {key}"
                message = f"{differ}, but on {where} Lite keeps one for the whole process"
                at = (other if other.written(key) else users[0]).at(key)
                help = "give them the same, or deploy them as two targets, in two processes"
                report.error("conflict", message, help, at, target)
        if self.own:
            _check_ascend(target, every, report)

    def environment(self, target: Target) -> Mapping[str, str]:
        """Left alone, the XPU multiplies fp32 tensors as 16-bit integers."""
        every = (LiteFacts.of(d) for d in target.deployments if self.name in d.backends)
        return {"XPU_COMPUTE_PRECISION": "int31"} if any(f.xpu_in_fp32 for f in every) else {}

    def implied_by(self, info: ModelInfo) -> Mapping[str, str]:
        targets = {place.partition("/")[0] for place in info.facts.places}
        rows = (row for target, row in PLACES.implies.items() if target in targets)
        return {key: value for row in rows for key, value in row.items()}


def _check_ascend(target: Target, every: list[Deployment], report: Report) -> None:
    """The driver starts its compiler once, with the precision of the first model to need it."""
    users = [d for d in every if NNADAPTER.devices["ascend"] in LiteFacts.of(d).hardware.drivers]
    if other := next((d for d in users if d["precision"] != users[0]["precision"]), None):
        differ = f"{users[0].name} and {other.name} differ in precision"
        message = f"{differ}, but Ascend's driver compiles all of a process's models in the first's"
        at = (other if other.written("precision") else users[0]).at("precision")
        help = "give them the same, or deploy them as two targets, in two processes"
        report.warning("conflict", message, help, at, target)


def _check_any_release(deployment: Deployment, report: Report) -> None:
    """A hosted Lite is a snapshot between releases, so an op passes if any release can run it."""
    hardware, missing = LiteFacts.of(deployment).hardware, sorted(deployment.shared.ops or ())
    for lite in map(registry.load, runtimes()["lite"].versions):
        places = [place for place in lite.kernels if place.target in hardware.targets]
        available = kernels.ops_at(lite, [*places, Place(hardware.targets[0])], hardware.drivers)
        missing = kernels.coverage(missing, available, lite.pipeline).missing
    for op in missing:
        message = f"Paddle Lite has no kernel for {op} on {listing(hardware.targets, 'or')}"
        help = "export the model without it, or choose another backend"
        at = deployment.at("backend", "device")
        report.error(f"no-kernel/{op}", message, help, at, deployment)


def _check_driver_shapes(deployment: Deployment, report: Report) -> None:
    declared = deployment.model.declared
    for name, shapes in deployment.entries(_SHAPES).items():
        at = deployment.at(f"{_SHAPES}.{name}")
        if name not in declared:
            message = f"the model has no input {brief(name)}"
            report.error("bad-input", message, suggest(name, declared), at.key, deployment)
            continue
        for index, shape in enumerate(shapes):
            if not Shapes(shape, shape, shape).fits(declared[name].shape):
                message = f"{show(shape)} does not fit the model's {show(declared[name].shape)}"
                help = "only the dimensions that the model has as -1 are free"
                report.error("shape-mismatch", message, help, at.inner(index), deployment)
