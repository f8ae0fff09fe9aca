"""What ONNX Runtime settles once for a process, so that a target's models must agree on it."""

from collections.abc import Callable, Iterable

from confc.diagnostics import Report
from confc.ir import Deployment, Target, as_text
from confc.runtimes.onnxruntime.providers import is_on, providers_of
from confc.words import brief

_DENORMALS = "ort.config.session.set_denormal_as_zero"
_CANN_KEYS = (
    "precision",
    "ort.provider.op_select_impl_mode",
    "ort.provider.optypelist_for_implmode",
)
_APART = "set it for the whole target, or give these models a target of their own"


def check_process(target: Target, report: Report) -> None:
    _check_denormals(target.deployments, report)
    _check_cann([d for d in target.deployments if _compiles_for_cann(d)], report)
    _check_plugins([d for d in target.deployments if d.get("ort.plugin")], report)


def _differing(
    deployments: Iterable[Deployment], value: Callable[[Deployment], object]
) -> list[Deployment]:
    """The first with each of the first two values; nothing if all agree."""
    firsts: dict[object, Deployment] = {}
    for deployment in deployments:
        firsts.setdefault(value(deployment), deployment)
    return list(firsts.values())[:2] if len(firsts) > 1 else []


def _flushes(deployment: Deployment) -> bool:
    return as_text(deployment.get(_DENORMALS)) == "1"


def _check_denormals(deployments: Iterable[Deployment], report: Report) -> None:
    if pair := _differing(deployments, _flushes):
        exact, flushing = sorted(pair, key=_flushes)
        message = f"{flushing.name} flushes denormal numbers to zero and {exact.name} "
        message += "does not, but a process's first session decides that for the calling thread"
        report.warning("known-fault/denormals", message, _APART, flushing.at(_DENORMALS), flushing)


def _compiles_for_cann(deployment: Deployment) -> bool:
    graph = deployment.get("ort.provider.enable_cann_graph")
    return deployment["device"] == "ascend" and (graph is None or is_on(graph))


def _check_cann(deployments: list[Deployment], report: Report) -> None:
    for key in _CANN_KEYS:
        if pair := _differing(deployments, lambda deployment: deployment.get(key)):  # noqa: B023
            other, blamed = sorted(pair, key=lambda deployment: deployment.written(key))
            message = f"{other.name} and {blamed.name} differ in {key}, but CANN takes one for the "
            message += "whole process, so the second of them to be loaded there raises"
            report.warning("precision", message, _APART, blamed.at(key), blamed)


def _check_plugins(deployments: list[Deployment], report: Report) -> None:
    for name in dict.fromkeys(providers_of(d)[0].name for d in deployments):
        sharing = (d for d in deployments if providers_of(d)[0].name == name)
        if pair := _differing(sharing, lambda deployment: deployment["ort.plugin"]):
            paths = [brief(deployment["ort.plugin"]) for deployment in pair]
            message = f"a process holds one plug-in for {name}, but {pair[0].name} names "
            message += f"{paths[0]} and {pair[1].name} names {paths[1]}"
            report.error("conflict", message, _APART, pair[1].at("ort.plugin"), pair[1])
