"""Nodes of an ONNX model that the backend has no kernel for."""

from collections.abc import Iterator
from functools import lru_cache

from confc.diagnostics import Report, Severity
from confc.ir import Deployment, Version, replace
from confc.models.info import Graph, OpUse
from confc.models.onnx_graph import OPS
from confc.models.tsv import rows_of
from confc.runtimes import load_runtime, runtimes
from confc.runtimes.base import Runtime
from confc.runtimes.kernels import Kernels, Lack
from confc.words import brief, show, show_version

_EXPORT = {
    "opset": "export the model at another opset",
    "type": "export the model without that type",
    "types": "export the model with another type at that node",
}


def check_kernels(deployment: Deployment, runtime: Runtime, report: Report) -> None:
    info = deployment.model.info
    if not (info and info.graph.uses and (kernels := runtime.kernels(deployment))):
        return
    if kernels.libraries in deployment.unknown:
        return
    for use, node, lack in _lacks(info.graph, kernels):
        if not use.domain and use.opset < 7 and report.lifts("model-version", deployment):
            continue  # that code once stood for all that such an opset lacks
        name = use.name if use.name.isprintable() and len(use.name) < 80 else brief(use.name)
        what = f"{name}{lack.detail} (node {brief(node)})"
        code, message = f"no-kernel/{use.op}", f"{kernels.title} has no kernel for {what}"
        known = _is_standard(use) or kernels.lists(use)
        severity: Severity = "error" if known and kernels.current else "warning"
        export = _EXPORT.get(lack.kind, "export the model without it")
        fixes = [*_elsewhere(use, deployment, runtime), export]
        if lack.kind == "wrong":  # some uses come out right, such as a mean over every axis
            severity = "warning"
            code, message = f"known-fault/wrong-{use.op}", f"{kernels.title} may miscompute {what}"
        elif deployment.get(kernels.libraries):
            severity, message = "note", f"{message}, so it has to come from {kernels.libraries}"
            fixes = ["confc verify shows whether it does"]
        elif use in info.graph.calls:
            message += ", and does not read the model's own functions"
            fixes = ["inline them with onnx.inliner.inline_local_functions"]
        elif not known and kernels.libraries:
            fixes.insert(0, f"name the library that has it in {kernels.libraries}")
        elif not kernels.current:
            message += ", unless it has gained one since confc's table was made"
        at = deployment.at("engine", "backend")
        report.add(severity, code, message, ", or ".join(fixes), at, deployment)


@lru_cache(maxsize=64)
def _lacks(graph: Graph, kernels: Kernels) -> list[tuple[OpUse, str, Lack]]:
    """One for each op, and one for each type that no op can have. A warning hides no error."""
    found: dict[tuple[str, bool], tuple[OpUse, str, Lack]] = {}
    for use, node in kernels.nodes(graph).items():
        if not (kernels.partial and rows_of(OPS, use.name)) and (lack := kernels.lack(use)):
            key = lack.detail if lack.kind == "type" else use.name, lack.kind == "wrong"
            found.setdefault(key, (use, node, lack))
    return list(found.values())


def _is_standard(use: OpUse) -> bool:
    own = not use.domain or use.domain.startswith("ai.onnx.")
    return own and bool(rows_of(OPS, use.name))


def _elsewhere(use: OpUse, deployment: Deployment, runtime: Runtime) -> Iterator[str]:
    """The fixes that lead to a kernel: another version, backend, device or runtime."""

    def has(other: Runtime, version: Version, **settings: str) -> bool:
        shared, values = deployment.shared._replace(version=version), deployment.values
        kernels = other.kernels(replace(deployment, shared=shared, values={**values, **settings}))
        return bool(kernels and not kernels.partial and not kernels.lack(use))

    version, joins = deployment.shared.version, runtime.joins(deployment.shared.version)
    yield from runtime.use_version(lambda other: has(runtime, other))
    for backend in joins.formats["onnx"]:
        if backend in joins.on(deployment["device"]) and has(runtime, version, backend=backend):
            yield f"set backend = {show(backend)}"
    if deployment["backend"] in joins.on("gpu") and has(runtime, version, device="gpu"):
        yield 'set device = "gpu"'
    for name, about in sorted(runtimes().items(), key=lambda item: item[1].rank):
        other, newest = load_runtime(name, runtime.schema), about.versions[-1]
        backends = other.joins(newest).formats.get("onnx") if name != runtime.name else None
        if backends and has(other, newest, backend=backends[0], device="cpu", engine="none"):
            yield f"use {name}@{show_version(newest)}"
            return
