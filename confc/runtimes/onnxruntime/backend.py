"""ONNX Runtime, whoever calls it."""

from pathlib import Path
from typing import NamedTuple

from confc.ir import Deployment, Version
from confc.rules.loader import read_only_key
from confc.runtimes.base import Backend, Release
from confc.runtimes.kernels import Kernels

TABLES = Path(__file__).parent / "tables"


class Newest(NamedTuple):
    since: Release
    ir: int
    opset: int
    ml_opset: int


_LIMITS = read_only_key(TABLES / "limits.toml", "newest", tuple[Newest, ...])
_CPU = TABLES / "kernels_cpu.tsv"
_KERNELS = {
    "cpu": (_CPU,),
    "gpu": (_CPU, TABLES / "kernels_cuda.tsv"),
    "directml": (_CPU, TABLES / "kernels_directml.tsv"),
}


def newest_model(release: Version) -> Newest:
    return max(row for row in _LIMITS if row.since <= release)


def ort_kernels(deployment: Deployment, release: Version, title: str) -> Kernels | None:
    model, newest, device = deployment.model.facts, newest_model(release), deployment["device"]
    needs = model.ir_version, model.opset, model.ml_opset
    if any((needed or 0) > most for needed, most in zip(needs, newest[1:], strict=True)):
        return None
    # What another provider has no kernel for falls to the CPU's.
    files = _KERNELS.get(device, _KERNELS["cpu"])
    partial = deployment["engine"] != "none" or device not in _KERNELS
    related = tuple(tables[-1] for tables in _KERNELS.values())
    kernels = Kernels(title, release, files, "ort.custom_ops", widens=True, partial=partial)
    return kernels._replace(prunes=False, inlines=True, related=related)


class OrtBackend(Backend):
    name = "ort"
