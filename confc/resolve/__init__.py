"""Settles what the spec left open: the file, the backend, the defaults, the ways round faults."""

from collections.abc import Iterator
from functools import partial

from confc.diagnostics import Origin, Report
from confc.ir import Deployment, Model, Setting, Target, Version, replace
from confc.lower import merge
from confc.resolve.backends import Request, choose_backend, why_unfit
from confc.resolve.dims import apply_dims
from confc.resolve.faults import avoid_faults
from confc.resolve.files import FileChoice, ModelFiles
from confc.resolve.placeholders import expand_paths
from confc.resolve.sidecars import sidecar_layer
from confc.resolve.values import settle
from confc.runtimes.base import Runtime
from confc.tables import PLATFORMS
from confc.words import show_version

# Without these there is no telling what a deployment is, so nothing more is said of it.
_DECIDING = frozenset({"path", "format", "device", "backend", "engine", "platform", "available"})


def resolve(target: Target, runtime: Runtime, files: ModelFiles, report: Report) -> Target:
    """The target with those of its deployments that could be settled."""
    schema, version = runtime.schema, _version(target, runtime, report)
    platform, emit = platform_of(target), schema.value_of(target.settings, "emit")
    fixed = {"runtime": runtime.name, "platform": platform, "emit": emit}
    settled = partial(settle, runtime=runtime, version=version, fixed=fixed)

    def with_file(deployment: Deployment, model: Model, backend: str) -> Deployment:
        chosen = {**deployment.settings, "backend": Setting(backend, Origin())}
        return settled(apply_dims(replace(deployment, model=model, settings=chosen), Report()))

    def with_others(deployment: Deployment) -> Iterator[Deployment]:
        """With each other file that `format` alone would choose, on the same backend."""
        backend, seen = deployment.settings["backend"].value, {deployment.model.dialect}
        for model in deployment.model.others:
            request = Request.of(deployment, model.dialect, schema)
            fits = not why_unfit(runtime.joins(version), request, backend)
            if fits and model.info and model.dialect not in seen:
                yield with_file(deployment, model, backend)
            seen.add(model.dialect)

    deployments = []
    for lowered in (d for d in target.deployments if d.unknown.isdisjoint(_DECIDING)):
        if (settings := expand_paths(lowered, schema, report)) is None:
            continue
        if "available" not in settings and (backends := runtime.about.platforms.get(platform)):
            settings["available"] = Setting(backends, Origin(note=f"built-in for {platform}"))
        deployment = replace(lowered, settings=settings)
        file = FileChoice(deployment, runtime, version, files, with_file).choose(report)
        backend = file and choose_backend(deployment, file[0].dialect, runtime, version, report)
        if file and backend:
            beneath = sidecar_layer(deployment, file[0], files, schema, report)
            settings = _without_foreign_inputs(settings, file[0])
            settings, reasons = merge([beneath, settings], schema), (*file[1], *backend[1])
            if schema.value_of(settings, "backend") == "auto":
                settings["backend"] = Setting(backend[0], Origin(note="chosen automatically"))
            chosen = replace(deployment, settings=settings, model=file[0], reasons=reasons)
            others = partial(with_others, chosen)
            chosen = avoid_faults(apply_dims(chosen, report), runtime, settled, others, report)
            placed = files.place(chosen)
            deployments.append(chosen if placed is chosen else settled(placed))
    # A way round a fault may need a variable, and a process has only one environment.
    added = {k: s for d in deployments for k, s in d.settings.items() if k.startswith("env.")}
    target = replace(target, settings={**target.settings, **added, **target.settings})
    return replace(target, deployments=tuple(deployments), platform=platform, emit=emit)


def _without_foreign_inputs(settings: dict[str, Setting], model: Model) -> dict[str, Setting]:
    """Shapes that an include gives to all models may be for those of other specs."""

    def foreign(key: str, at: Origin) -> bool:
        shared = at.included and "models" not in at.path[:3:2]
        return shared and key.startswith("inputs.") and key.partition(".")[2] not in model.declared

    if not (model.info and model.info.inputs):
        return settings
    return {key: s for key, s in settings.items() if not foreign(key, s.origin)}


def _version(target: Target, runtime: Runtime, report: Report) -> Version:
    used, versions = runtime.about.table_version(target.version), runtime.about.versions
    if target.version[: len(used)] != used:
        oldest, newest = show_version(versions[0]), show_version(versions[-1])
        subject = f"{runtime.name}@{show_version(target.version)}"
        if target.version < used:
            message = f"{subject} is older than confc's tables, which start at {oldest}"
            help = f'upgrade it, or try the calls of {oldest}: allow = ["unknown-version"]'
        else:
            message = f"confc has no table for {subject}, and uses that of {show_version(used)}"
            help = f"the tables cover {oldest} to {newest}; confc verify tries the code on yours"
        tell = report.error if target.version < used else report.warning
        tell("unknown-version", message, help, target.at("runtime"), target)
    return used


def platform_of(target: Target) -> str:
    """Of a lowered target that has one."""
    if "platform" in target.settings:
        return str(target.settings["platform"].value)
    devices = (d.settings["device"].value for d in target.deployments if "device" in d.settings)
    options = [PLATFORMS[device] for device in devices if device in PLATFORMS]
    shared = (name for names in options for name in names if all(name in o for o in options))
    return next(shared, options[0][0] if options else "linux-x86_64")
