"""A written setting that no row gave effect to would be ignored, and so is an error."""

from collections.abc import Set
from functools import partial

from confc.diagnostics import Report
from confc.ir import Deployment
from confc.plan.calls import Calls
from confc.rules.conditions import Values
from confc.rules.vocabulary import answers
from confc.runtimes.base import Runtime
from confc.spec.schema import choices
from confc.words import brief, listing, show

# Settings that confc itself gives effect to, whatever the runtime.
OWN = frozenset({"format", "inputs", "dims", "allow", "tolerance"})


def asked_for(deployment: Deployment, runtime: Runtime) -> list[str]:
    """The written settings that something has to honour: a default asks for nothing."""
    return [
        name
        for name, (value, origin, _) in sorted(deployment.settings.items())
        if origin.written
        and (key := runtime.schema.key(name)).group == "setting"
        and key.name not in OWN
        and value not in (runtime.schema.defaults[key.name], ())
    ]


def check_honoured(
    deployment: Deployment, honoured: frozenset[str], runtime: Runtime, report: Report
) -> frozenset[str]:
    """Reports each such setting, and returns those that the user allows to be dropped."""
    dropped = set()
    for name in asked_for(deployment, runtime):
        key, origin = runtime.schema.key(name).name, deployment.origin_of(name)
        if key in honoured or key == "backend" or report.blames(origin, deployment.label):
            continue
        # A refused value may be why no row applies.
        if deployment.unknown and deployment.unknown & Calls(runtime).keys_behind(key):
            continue
        backend, engine = deployment.shared.uses
        where = backend if engine == "none" else f"{backend} with engine {engine}"
        what, place = assignment(name, deployment, runtime), f"{where}, on {deployment['device']}"
        message = f"{runtime.about.title} can't honour {what} (backend {place})"
        help = _help(name, deployment, runtime)
        if name in ("device", "engine"):  # allow never buys a silent fallback
            report.error("unsupported-combination", message, help, origin)
        elif not report.error(f"unsupported-setting/{name}", message, help, origin, deployment):
            dropped.add(name)
    return frozenset(dropped)


def assignment(key: str, deployment: Deployment, runtime: Runtime) -> str:
    value = deployment.get(key)
    plain = value is None or runtime.schema.key(key).kind in ("size", "path")
    return key if plain else f"{key} = {brief(value)}"


def _help(name: str, deployment: Deployment, runtime: Runtime) -> str:
    key, works = runtime.schema.key(name), partial(would_honour, name, deployment, runtime)
    fixes = runtime.use_version(lambda version: works({"version": version}, set()))
    rows, values = runtime.rows(deployment.shared.uses), answers(deployment)
    possible = (w for w in choices(key.schema) if w == key.default or works({name: w}, set()))
    others = [w for w in possible if rows.errors(values | {name: w}) <= rows.errors(values)]
    if set(others) - {key.default}:
        fixes.append(f"choose {listing(map(show, others), 'or')}")
    return ", or ".join([*fixes, "remove it here, and keep it to the targets that can"])


def would_honour(
    name: str, deployment: Deployment, runtime: Runtime, changes: Values, languages: Set[str]
) -> bool:
    """Whether some call would honour the setting after the changes, in these languages."""
    calls = Calls(runtime).of(deployment, {**answers(deployment), **changes})
    key = runtime.schema.key(name).name
    return any(key in call.honours and call.spellings.keys() >= languages for call in calls)
