"""What `confc explain` says of a deployment, and `confc matrix` of a runtime, as plain data."""

from typing import Any

from confc.diagnostics import UsageError
from confc.ir import LANGUAGES, Deployment, Dim, Shapes, Size, Target
from confc.outputs.layout import spell
from confc.pipeline import runtime_named
from confc.resolve.backends import Request, fitting
from confc.runtimes import runtimes
from confc.runtimes.versions import runtime_name, version_parts
from confc.spec.sizes import show_size
from confc.words import brief, show_version, suggest


def explain_all(target: Target) -> list[dict[str, Any]]:
    """Each deployment on each platform. Those of a first_of are its members', in their order."""
    found = []
    for place, member in enumerate(target.members or [target], 1):
        for part in member.parts:
            for deployment in part.deployments:
                fields = explain(part, deployment)
                if len(target.platforms) > 1:
                    fields["platform"] = part.platform
                if target.members:
                    why = (
                        f"member {member.name}: number {place} of {len(target.members)} in first_of"
                    )
                    reasons = [why, *fields["reasons"]]
                    fields |= {"target": target.name, "member": member.name, "reasons": reasons}
                found.append(fields)
    return found


def explain(target: Target, deployment: Deployment) -> dict[str, Any]:
    languages = [name for name in LANGUAGES if name in target.emit] or LANGUAGES
    return {
        "target": target.name,
        "model": deployment.name,
        "runtime": f"{target.runtime}@{show_version(target.version)}",
        "format": deployment.model.dialect,
        **{key: deployment[key] for key in ("device", "backend", "engine")},
        "path": deployment.model.path,
        "settings": _settings(target, deployment),
        "reasons": list(deployment.reasons),
        "details": runtime_named(target.runtime).explain(deployment),
        "calls": [
            {"name": call.name}
            | {name: spell(call, name) for name in languages if call.spellings.get(name)}
            for call in deployment.calls
        ],
    }


def _settings(target: Target, deployment: Deployment) -> dict[str, dict[str, Any]]:
    settings = {key: s for key, s in target.settings.items() if key.startswith("env.")}
    settings.update(deployment.settings)
    values = {k: v for k, v in deployment.values.items() if k not in settings and v is not None}
    values["emit"] = target.emit
    found = {name: {"value": _plain(value), "origin": "built-in"} for name, value in values.items()}
    for name, (value, origin, parts) in settings.items():
        origins = dict.fromkeys(str(part.origin) for part in parts) or [str(origin)]
        found[name] = {"value": _plain(value), "origin": ", ".join(origins)}
    return dict(sorted(found.items()))


def _plain(value: object) -> object:
    if isinstance(value, Dim | Shapes):
        return value.plain
    return show_size(value) if isinstance(value, Size) else value


def matrix(text: str) -> dict[str, Any]:
    """The joins of NAME or NAME@VERSION. Each list of backends is in the order `auto` tries."""
    written, _, wanted = text.partition("@")
    if (name := runtime_name(written)) not in runtimes():
        raise UsageError(f"unknown runtime {brief(written)}", suggest(name, runtimes()))
    about = runtimes()[name]
    parts = version_parts(wanted, name) if wanted else about.versions[-1]
    if parts is None:
        help = f"write one such as {name}@{show_version(about.versions[-1])}"
        raise UsageError(f"{brief(wanted)} is not a version of {name}", help)
    version = about.table_version(parts)
    runtime = runtime_named(name)
    joins = runtime.joins(version)
    rows = (row for row in runtime.own_rows.join if row.when.holds({"version": version}))
    return {
        "runtime": f"{name}@{show_version(version)}",
        "formats": joins.formats,
        "devices": joins.devices,
        "combinations": [
            {"format": dialect, "device": device, "backends": backends}
            for device in joins.devices
            for dialect in joins.formats
            if (backends := fitting(joins, Request(dialect, device, "auto", "none", None)))
        ],
        "through": {key: words for row in rows for key, words in row.through.items()},
        "engines": [
            {"engine": e.name, "backend": e.backend, "devices": e.devices, "formats": e.formats}
            for e in joins.engines
        ],
    }
