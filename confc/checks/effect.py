"""Settings that concern none of the deployments that they reach, or that win in none.

An included file serves other specs too, so nothing is said of its settings.
"""

from collections.abc import Iterable, Mapping
from typing import Any

from confc.diagnostics import Report
from confc.ir import Deployment, Setting, Settings, Target
from confc.models import Tensor
from confc.models.dims import free_axes
from confc.rules.conditions import Condition
from confc.spec.layers import is_override
from confc.spec.normalise import REFUSED
from confc.spec.schema import Key, SpecSchema
from confc.words import brief, listing, show, show_key, suggest

_REACHES_NONE = "it concerns none of the deployments that it reaches"
_FILE_KEYS = ("path", "format", "runtime")  # a --set of these may choose a file with other names
# These say what is deployed, and a later layer is meant to choose again.
_CHOOSING_KEYS = ("extends", "only", "first_of", "path", "params")
_TITLES = {"uses": "the backend or engine", "dialect": "the model's format"}


class Effects:
    """Follows each written setting through the deployments that its layer reaches."""

    def __init__(self, schema: SpecSchema) -> None:
        self._key = schema.key
        # By the identity of a layer: its settings that have concerned nothing so far.
        self._idle: dict[int, dict[str, Setting]] = {}
        self._reached: dict[int, list[Deployment]] = {}
        self._overrides = _Overrides(schema)

    @property
    def pending(self) -> bool:
        return any(self._idle[layer] for layer in self._reached) or self._overrides.pending

    def _can_miss(self, name: str) -> bool:
        return bool(self._key(name).concerns) or self._key(name).kind == "dim"

    def follow(self, lowered: Target, resolved: Target, selected: bool = True) -> None:
        settled = {deployment.name: deployment for deployment in resolved.deployments}
        for deployment in lowered.deployments:
            result = settled.get(deployment.name)
            self._overrides.follow(deployment, result, selected)
            for layer in deployment.layers:
                if (idle := self._idle.get(id(layer))) is None:
                    own = _own(layer).items()
                    idle = self._idle[id(layer)] = {k: s for k, s in own if self._can_miss(k)}
                for key in [key for key in idle if _may_concern(key, self._key(key), result)]:
                    del idle[key]
                if idle and result and selected:
                    self._reached.setdefault(id(layer), []).append(result)

    def report(self, report: Report) -> None:
        self._overrides.report(report)
        for layer, deployments in self._reached.items():
            for name, setting in self._idle[layer].items():
                if (key := self._key(name)).kind == "dim":
                    _report_dim(name.removeprefix("dims."), setting, deployments, report)
                    continue
                # Only a warning where nothing is lost: spare workers, or a --set turned it off.
                switched_off = any(_is_switched_off(key, setting, d) for d in deployments)
                severity = report.warning if name == "workers" or switched_off else report.error
                message = f"{name} has no effect: {_REACHES_NONE}"
                where = listing(dict.fromkeys(map(describe_condition, key.concerns)))
                help = f"it applies only where {where}; remove it, or move it to such a target"
                for deployment in deployments:
                    severity("no-effect", message, help, setting.origin.key, deployment)


class _Overrides:
    """Finds the settings that a later layer beats wherever they matter, and idle empty lists."""

    def __init__(self, schema: SpecSchema) -> None:
        self._key = schema.key
        # By the identity of a layer: its settings that have won nowhere so far.
        self._open: dict[int, dict[str, Setting]] = {}
        # By a layer and a key: what stands in its place, in each deployment.
        self._beaten: dict[tuple[int, str], list[tuple[Setting, Deployment]]] = {}

    @property
    def pending(self) -> bool:
        return any(name in self._open[layer] for layer, name in self._beaten)

    def _can_lose(self, name: str, setting: Setting) -> bool:
        adds_nothing = not self._key(name).adds or setting.value == ()
        return adds_nothing and name not in _CHOOSING_KEYS and not is_override(setting.origin)

    def follow(self, lowered: Deployment, result: Deployment | None, selected: bool) -> None:
        for layer in lowered.layers:
            if (left := self._open.get(id(layer))) is None:
                own = _own(layer).items()
                left = self._open[id(layer)] = {k: s for k, s in own if self._can_lose(k, s)}
            for name, setting in list(left.items()):
                if not _may_concern(name, self._key(name), result):
                    continue
                rival = self._rival(name, setting, lowered)
                if rival is None and self._key(name).adds:
                    continue
                if rival is None or result is None or name in lowered.unknown:
                    del left[name]
                elif selected:
                    self._beaten.setdefault((id(layer), name), []).append((rival, result))

    def _rival(self, name: str, setting: Setting, deployment: Deployment) -> Setting | None:
        """What the spec gives the deployment in its place. A --set is for one run only."""
        found = (layer[name] for layer in deployment.layers if name in layer)
        written = [other for other in found if not is_override(other.origin)]
        if self._key(name).adds:
            return next((other for other in written[: written.index(setting)] if other.value), None)
        return None if written[-1].value == setting.value else written[-1]

    def report(self, report: Report) -> None:
        for (layer, name), losses in self._beaten.items():
            if (setting := self._open[layer].get(name)) is None:
                continue
            places = listing(map(str, dict.fromkeys(rival.origin for rival, _ in losses)), most=4)
            message = f"{name} has no effect: it is overridden wherever it applies, at {places}"
            help = "remove it, or remove what overrides it if this is the value that you want"
            if self._key(name).adds:
                message = f"{name} = [] has no effect: layers add to this list, and none clears it"
                help = f"remove it, and move the entries at {places} to where they are needed"
            for _, deployment in losses:
                report.warning("no-effect", message, help, setting.origin.key, deployment)


def _own(layer: Settings) -> dict[str, Setting]:
    return {k: s for k, s in layer.items() if s.value is not REFUSED and not s.origin.included}


def _report_dim(name: str, setting: Setting, reached: list[Deployment], report: Report) -> None:
    known = dict.fromkeys(name for deployment in reached for name in deployment.dim_names)
    inputs = [tensor for deployment in reached for tensor in deployment.model.declared.values()]
    tensor = next((tensor for tensor in inputs if free_axes(tensor)), Tensor("NAME", shape=(-1,)))
    axis = min(free_axes(tensor))
    shape = [name if index == axis else size for index, size in enumerate(tensor.filled(1, 224))]
    use = f"use it in a shape, such as {show_key(('inputs', tensor.name))}.shape = {show(shape)}"
    severity, why = report.error, f"no input has a dimension {brief(name)}"
    help = f"the dimensions here are {listing(map(brief, known))}; or {use}" if known else use
    if any(deployment.model.info is None for deployment in reached):
        severity, why = report.warning, "without the model, confc can't tell which inputs have it"
    elif any(is_override(deployment.origin_of(k)) for deployment in reached for k in _FILE_KEYS):
        severity = report.error if is_override(setting.origin) else report.warning
    message, help = f"{show_key(('dims', name))} has no effect: {why}", suggest(name, known, help)
    for deployment in reached:
        severity("no-effect", message, help, setting.origin.key, deployment)


def _may_concern(name: str, key: Key, deployment: Deployment | None) -> bool:
    """After a mistake there is no telling, and the setting gets the benefit of the doubt."""
    if deployment and key.kind == "dim":
        return name in deployment.settings or deployment.inputs_refused
    if deployment is None or key.name in deployment.values:
        return True
    return bool(deployment.unknown) and not deployment.unknown.isdisjoint(_asked(key))


def _is_switched_off(key: Key, setting: Setting, deployment: Deployment) -> bool:
    asked = _asked(key) | ({"backend", "engine"} if "uses" in _asked(key) else set())
    forced = any(is_override(deployment.origin_of(name)) for name in asked)
    return forced and not is_override(setting.origin)


def _asked(key: Key) -> set[str]:
    return {name for table in key.concerns for name in Condition(table).keys}


def describe_condition(table: Any) -> str:
    options: Iterable[Mapping[str, Any]] = table if isinstance(table, list) else [table]
    return ", or ".join(
        " and ".join(f"{_TITLES.get(key, key)} {_wanted(wanted)}" for key, wanted in option.items())
        for option in options
    )


def _wanted(wanted: Any) -> str:
    if not isinstance(wanted, dict):
        return "is " + listing(map(show, wanted if isinstance(wanted, list) else [wanted]), "or")
    ((operator, operand), *_) = wanted.items()
    if operator == "not":
        return "is not" + _wanted(operand).removeprefix("is")
    if operator in ("set", "written"):
        return "is set" if operand else "is not set"
    return f"is {operator} {operand}"
