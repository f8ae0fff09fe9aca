"""What ONNX Runtime settles once for a process, so that a target's models must agree on it."""

from collections.abc import Callable, Iterable, Iterator
from operator import methodcaller

from confc.diagnostics import Origin, Report
from confc.ir import Deployment, Target, as_text
from confc.runtimes.onnxruntime.providers import is_on, providers_of
from confc.words import brief

_DENORMALS = "ort.config.session.set_denormal_as_zero"
_CANN_KEYS = (
    "precision",
    "ort.provider.op_select_impl_mode",
    "ort.provider.optypelist_for_implmode",
)
_WEBGPU_KEYS = tuple(
    f"ort.provider.{option}"
    for option in ("powerPreference", "dawnBackendType", "validationMode", "enableRobustness")
)
_APART = "set it for the whole target, or give these models a target of their own"


def check_process(target: Target, report: Report) -> None:
    _check_denormals(target.deployments, report)
    _check_cann([d for d in target.deployments if _compiles_for_cann(d)], report)
    _check_webgpu([d for d in target.deployments if d["device"] == "webgpu"], report)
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


def _disagreements(
    deployments: list[Deployment], keys: Iterable[str]
) -> Iterator[tuple[str, Deployment, Origin]]:
    """The start of a message for each key, with whom to blame and where."""
    for key in keys:
        if pair := _differing(deployments, methodcaller("get", key)):
            other, blamed = sorted(pair, key=methodcaller("written", key))
            yield f"{other.name} and {blamed.name} differ in {key}", blamed, blamed.at(key)


def _check_cann(deployments: list[Deployment], report: Report) -> None:
    for differ, blamed, at in _disagreements(deployments, _CANN_KEYS):
        message = f"{differ}, but CANN takes one for the whole process, "
        report.warning("precision", f"{message}so the second load there raises", _APART, at, blamed)


def _check_webgpu(deployments: list[Deployment], report: Report) -> None:
    for differ, blamed, at in _disagreements(deployments, _WEBGPU_KEYS):
        message = f"{differ}, but a process has one WebGPU device, which its first model sets up"
        report.warning("no-effect", message, _APART, at, blamed)


def _check_plugins(deployments: list[Deployment], report: Report) -> None:
    for name in dict.fromkeys(providers_of(d)[0].name for d in deployments):
        sharing = (d for d in deployments if providers_of(d)[0].name == name)
        if pair := _differing(sharing, lambda deployment: deployment["ort.plugin"]):
            paths = [brief(deployment["ort.plugin"]) for deployment in pair]
            message = f"a process holds one plug-in for {name}, but {pair[0].name} names "
            message += f"{paths[0]} and {pair[1].name} names {paths[1]}"
            report.error("conflict", message, _APART, pair[1].at("ort.plugin"), pair[1])
