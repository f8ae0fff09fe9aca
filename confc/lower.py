"""Merges the layers of a spec into targets and their deployments."""

from collections.abc import Iterable, Mapping, Sequence

from confc.diagnostics import Origin, Refusal, Report
from confc.first_of import KEYS, check_keys, with_members
from confc.ir import Deployment, Program, Setting, Settings, Target, replace
from confc.rules.vocabulary import CODES
from confc.runtimes import runtimes
from confc.runtimes.versions import parse_runtime
from confc.spec import limits
from confc.spec.layers import Section, Spec, is_override, too_many
from confc.spec.normalise import REFUSED
from confc.spec.schema import SpecSchema
from confc.words import brief, listing, nearest, show, suggest

_Runtime = tuple[str, tuple[int, ...]]  # its name and version
_Layers = list[Settings]
_TARGET_WINS = ("path", "params")


def lower(spec: Spec, report: Report) -> Program:
    """A target or deployment that a mistake has left meaningless has an `unknown` key."""
    name = spec.top.get("name", Setting("deployment", spec.origin))
    for kind, sections, example in (
        ("model", spec.models, '[models.det] with path = "det.onnx"'),
        ("target", spec.targets, '[targets.cpu] with runtime = "onnxruntime@1.32"'),
    ):
        if not sections and f"{kind}s" not in spec.top:
            empty = not (spec.models or spec.targets)
            message = "the spec is empty" if empty else f"the spec has no {kind}"
            report.error("missing-key", message, f"add a table such as {example}", spec.origin)
    lowering = _Lowering(spec, report)
    chains = {name: lowering.chain(name) for name in spec.targets}
    deployed = {name: lowering.deployed(name, chain) for name, chain in chains.items()}
    if (total := sum(len(models or ()) for models in deployed.values())) > limits.MAX_DEPLOYMENTS:
        raise too_many(total, spec.origin)
    plain = {name: lowering.target(name, chains[name], deployed[name]) for name in chains}
    if (total := sum(_work(target, plain) for target in plain.values())) > limits.MAX_DEPLOYMENTS:
        raise too_many(total, spec.origin)
    targets = tuple(lowering.with_members(target, plain) for target in plain.values())
    lowering.report_idle(targets)
    templates = spec.top.get("templates")
    return Program(name, spec.path, targets, templates, spec.schema, tuple(spec.files))


def _work(target: Target, targets: Mapping[str, Target]) -> int:
    """Each platform of a list, and each member of a first_of, is compiled anew."""
    names, platforms = (target.settings.get(key) for key in ("first_of", "platform"))
    parts = [targets[name] for name in names.value if name in targets] if names else [target]
    times = len(platforms.value) if platforms and isinstance(platforms.value, tuple) else 1
    return 0 if target.switched_off else times * sum(len(part.deployments) for part in parts)


def merge(layers: Iterable[Settings], schema: SpecSchema) -> dict[str, Setting]:
    """Later layers win, except in the lists that add up."""
    merged: dict[str, Setting] = {}
    for layer in layers:
        for key, setting in layer.items():
            below = merged.get(key)
            if below and isinstance(below.value, tuple) and schema.key(key).adds:
                setting = _add_up(below, setting)
            merged[key] = setting
    return merged


def _add_up(below: Setting, above: Setting) -> Setting:
    if above.value is REFUSED:
        return below
    items = tuple(dict.fromkeys((*below.value, *above.value)))
    origin = above.origin if above.origin.written else below.origin
    return Setting(items, origin, (*(below.parts or (below,)), *(above.parts or (above,))))


def _allowed_codes(settings: Settings, report: Report) -> frozenset[str]:
    """Reads `allow`, which may name only what a table alone forbids."""
    if "allow" not in settings:
        return frozenset()
    allowed = set()
    for part in settings["allow"].parts or (settings["allow"],):
        for index, code in enumerate(part.value):
            family, at = code.partition("/")[0], part.origin.inner(index)
            if family not in CODES:
                help = suggest(family, (name for name in CODES if CODES[name].allow))
                report.error("unknown-name", f"there is no code {brief(family)}", help, at)
            elif not CODES[family].allow:
                message = f"{family} can't be allowed: no code could be generated past it"
                report.error("bad-value", message, "correct the mistake itself", at)
            elif code != family and not CODES[family].detail:
                message = f"there is no code {brief(code)}: {family} has no parts"
                report.error("unknown-name", message, f'write "{family}"', at)
            else:
                allowed.add(code)
    return frozenset(allowed)


def _split(settings: dict[str, Setting]) -> frozenset[str]:
    """Takes the refused values out, and returns their keys."""
    unknown = frozenset(key for key, setting in settings.items() if setting.value is REFUSED)
    for key in unknown:
        del settings[key]
    return unknown


def _last(layers: Sequence[Settings], key: str) -> Setting | None:
    return next((layer[key] for layer in reversed(layers) if key in layer), None)


class _Lowering:
    def __init__(self, spec: Spec, report: Report) -> None:
        self.spec, self.report = spec, report
        self.reached: set[int] = set()  # the cells that some deployment uses
        self.cells_matter = True  # unless an `only` is wrong, or comes from a --set
        self._passed_on: dict[int, Settings] = {}  # later stages know a layer by its identity
        self._wanted: dict[str, Sequence[str]] = {}  # the models of each first_of target
        self.overrides = sorted(
            spec.overrides, key=lambda o: (o.target is not None) + (o.model is not None)
        )

    def chain(self, name: str) -> list[Section] | None:
        """A target and those that it extends, the furthest first. None if that is broken."""
        names, targets = {name: None}, self.spec.targets
        while base := _last(targets[name].layers, "extends"):
            if base.value is REFUSED:
                return None
            if base.value not in targets:
                close = [other for other in nearest(base.value, targets, 2) if other != name]
                help = suggest(base.value, close, "define it")
                message = f"there is no target {brief(base.value)} to extend"
                self.report.error("unknown-name", message, help, base.origin)
                return None
            if base.value in names:
                self._report_cycle(list(names)[list(names).index(base.value) :])
                return None
            if len(names) > limits.MAX_DEPTH:
                message = f"targets extend each other past the limit of {limits.MAX_DEPTH} levels"
                self.report.error("limit", message, "extend one shared target instead", base.origin)
                return None
            name = base.value
            names[name] = None
        return [targets[name] for name in reversed(names)]

    def _report_cycle(self, loop: list[str]) -> None:
        first = loop.index(min(loop))  # the same report from whichever member it is found
        loop = loop[first:] + loop[: first + 1]
        base = _last(self.spec.targets[loop[0]].layers, "extends")
        assert base
        message = f"target {show(loop[0])} extends itself, in the cycle {' -> '.join(loop)}"
        self.report.error("cycle", message, "remove one extends", base.origin)

    def _forced(self, target: str, model: str | None = None) -> _Layers:
        """The layers of the --set options that cover this target, or this cell of it."""
        covering = (o for o in self.overrides if o.target in (None, target))
        return [override.layer for override in covering if override.model in (None, model)]

    def _own(self, chain: Sequence[Section]) -> _Layers:
        """A target's layers, and those that it extends, which keep an `only = []` to themselves."""
        inherited = [layer for section in chain[:-1] for layer in section.layers]
        for index, layer in enumerate(inherited):
            if "only" in layer and layer["only"].value == ():
                rest = {key: setting for key, setting in layer.items() if key != "only"}
                inherited[index] = self._passed_on.setdefault(id(layer), rest)
        return [*inherited, *(layer for section in chain[-1:] for layer in section.layers)]

    def deployed(self, target: str, chain: list[Section] | None) -> Sequence[str] | None:
        """None if `only = []` switches it off."""
        models, own = self.spec.models, self._own(chain or ())
        only = _last([*self.spec.defaults.layers, *own, *self._forced(target)], "only")
        if only is None:
            return list(models)
        if only.value == ():
            self.cells_matter &= not is_override(only.origin)
            return None
        if only.value is REFUSED:
            self.cells_matter = False
            return []
        for index, name in enumerate(only.value):
            known = self._check_model_name(name, only.origin.inner(index))
            self.cells_matter &= known and not is_override(only.origin)
        return [name for name in only.value if name in models]

    def _check_model_name(self, name: str, at: Origin) -> bool:
        models = self.spec.models
        if models and name not in models:
            help = suggest(name, models, f"the spec's models are {listing(models)}")
            self.report.error("unknown-name", f"there is no model {brief(name)}", help, at)
        return name in models

    def target(
        self, name: str, chain: list[Section] | None, models: Sequence[str] | None
    ) -> Target:
        if models is None:
            return self._switched_off(name, chain)
        section = self.spec.targets[name]
        broken = chain is None or any(s.broken for s in (self.spec.defaults, *chain))
        chain = chain or [section]
        own = self._own(chain)
        if _last(own, "first_of"):
            return self._first_of(name, chain, own, models, broken)
        settings = merge([*self.spec.defaults.layers, *own, *self._forced(name)], self.spec.schema)
        unknown = _split(settings)
        deployments = tuple(self._deployment(name, chain, own, model) for model in models)
        sound = not broken and "runtime" not in unknown
        runtime = self._runtime(name, settings.get("runtime"), section.origin) if sound else None
        return Target(
            name=name,
            origin=section.origin,
            settings=settings,
            allowed=_allowed_codes(settings, self.report).union(*(d.allowed for d in deployments)),
            unknown=unknown if runtime else unknown | {"runtime"},
            runtime=runtime[0] if runtime else "",
            version=runtime[1] if runtime else (),
            deployments=deployments,
        )

    def _switched_off(self, name: str, chain: list[Section] | None) -> Target:
        """Unchecked, and with every model: a setting that would concern it is no mistake."""
        quiet = _Lowering(self.spec, Report())
        return replace(quiet.target(name, chain, list(self.spec.models)), switched_off=True)

    def _first_of(
        self, name: str, chain: list[Section], own: _Layers, models: Sequence[str], broken: bool
    ) -> Target:
        """Without its members, which may not be lowered yet."""
        shared = [*self.spec.defaults.layers, *own, *self._forced(name)]
        settings = merge(shared, self.spec.schema)
        settings = {key: settings[key] for key in KEYS if key in settings and key != "platform"}
        if platform := _last(own, "platform"):
            settings["platform"] = platform
        unknown = _split(settings)
        self.reached.update(id(cell) for part in chain for cell in part.cells.values())
        if not check_keys(chain, self.report) or broken:
            unknown |= {"first_of"}
        origin, allowed = self.spec.targets[name].origin, _allowed_codes(settings, self.report)
        self._wanted[name] = models
        return Target(
            name=name,
            origin=origin,
            settings=settings,
            allowed=allowed,
            unknown=unknown,
            runtime="",
            version=(),
            deployments=(),
        )

    def with_members(self, target: Target, targets: Mapping[str, Target]) -> Target:
        if target.name not in self._wanted or target.unknown:
            return target
        return with_members(
            target, self._wanted[target.name], targets, self.spec.schema, self.report
        )

    def _runtime(self, target: str, setting: Setting | None, at: Origin) -> _Runtime | None:
        if setting is None:
            help = f'add runtime = "NAME@VERSION", for one of {listing(runtimes(), "or")}'
            self.report.error("missing-key", f"target {show(target)} has no runtime", help, at)
            return None
        try:
            return parse_runtime(setting)
        except Refusal as refusal:
            self.report.refuse(refusal)
            return None

    def _deployment(self, target: str, chain: list[Section], own: _Layers, name: str) -> Deployment:
        model = self.spec.models[name]
        cells = [part.cells[name] for part in chain if name in part.cells]
        self.reached.update(map(id, cells))
        above = [layer for cell in cells for layer in cell.layers] + self._forced(target, name)
        layers = (*self.spec.defaults.layers, *model.layers, *own, *above)
        settings = merge(layers, self.spec.schema)
        conflicts = _conflicts(model.layers, own, above, self.spec.schema)
        for key in conflicts:
            settings[key] = Setting(REFUSED, settings[key].origin)
        unknown = _split(settings)
        if any(section.broken for section in (model, *cells)):
            unknown |= {"path"}
        deployment = Deployment(
            name=name,
            origin=model.origin,
            settings=settings,
            allowed=_allowed_codes(settings, self.report),
            unknown=unknown,
            target=target,
            layers=layers,
        )
        for key, (ours, theirs) in conflicts.items():
            one, other = (brief(getattr(s.value, "plain", s.value)) for s in (theirs, ours))
            message = f"{key} is {one} for the target, but {other} "
            message += f"for the model ({ours.origin})"
            help = f"settle it in their cell: write models.{name}.{key} = ... in the target"
            self.report.error("conflict", message, help, theirs.origin, deployment)
        return deployment

    def report_idle(self, targets: tuple[Target, ...]) -> None:
        """Cells and models that no deployment uses."""
        building = [target for target in targets if not target.switched_off]
        # The cells of a target that is off may be for models that only other specs have.
        bases = {id(part) for target in building for part in self.chain(target.name) or ()}
        for target in targets:
            section = self.spec.targets[target.name]
            for name, cell in section.cells.items():
                if target.switched_off and id(section) not in bases:
                    break
                if not cell.own:  # an include's cells may be for other specs' models too
                    continue
                known = self._check_model_name(name, cell.origin) and not target.switched_off
                if known and self.cells_matter and id(cell) not in self.reached:
                    message = f"this cell has no effect: only leaves {show(name)} out of the target"
                    help = "add the model to only, or remove the cell"
                    self.report.error("no-effect", message, help, cell.origin, target)
        if self.report.failed or not self.cells_matter:
            return
        deployed = {deployment.name for target in building for deployment in target.deployments}
        for name, model in self.spec.models.items():
            if name in deployed or not model.own:
                continue
            settings = merge([*self.spec.defaults.layers, *model.layers], self.spec.schema)
            if "unused-model" not in _allowed_codes(settings, self.report):
                help = "add it to some target's only, or remove it"
                message = f"no target deploys model {show(name)}"
                self.report.warning("unused-model", message, help, model.origin)


def _conflicts(
    model: _Layers, target: _Layers, above: _Layers, schema: SpecSchema
) -> dict[str, tuple[Setting, Setting]]:
    """The keys to which a model and a target give different values that no cell settles."""
    found = {}
    for key, ours in merge(model, schema).items():
        theirs = _last(target, key)
        if not theirs or REFUSED in (ours.value, theirs.value) or theirs.value == ours.value:
            continue
        if key not in _TARGET_WINS and not schema.key(key).adds and not _last(above, key):
            found[key] = ours, theirs
    return found
