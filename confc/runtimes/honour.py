"""A written setting that no row gave effect to would be ignored, and so is an error."""

from confc.diagnostics import Report
from confc.ir import Deployment
from confc.runtimes.calls import calls_of, keys_behind
from confc.spec.schema import choices, key_of
from confc.tables.runtime import RuntimeTable
from confc.words import brief, listing, show, show_version

# Settings that confc itself gives effect to, whatever the runtime.
_OWN = frozenset({"backend", "format", "inputs", "allow", "tolerance"})


def check_honoured(
    deployment: Deployment, honoured: frozenset[str], table: RuntimeTable, report: Report
) -> frozenset[str]:
    """Reports each such setting, and returns those that the user allows to be dropped."""
    dropped = set()
    for name in sorted(deployment["written"] - honoured):
        key, (value, origin, _) = key_of(name), deployment.settings[name]
        if key.group != "setting" or key.name in _OWN or key.name in honoured:
            continue
        if value in (key.default, ()) or report.blames(origin, deployment.label):
            continue
        # A refused value may be why no row applies.
        if deployment.unknown and not deployment.unknown.isdisjoint(keys_behind(key.name, table)):
            continue
        engine = f" with engine {deployment['engine']}" * (deployment["engine"] != "none")
        message = (
            f"{table.title} can't honour {assignment(name, deployment)} "
            f"(backend {deployment['backend']}{engine}, on {deployment['device']})"
        )
        help = _help(name, deployment, table)
        if name in ("device", "engine"):  # allow never buys a silent fallback
            report.error("unsupported-combination", message, help, origin)
        elif not report.error(f"unsupported-setting/{name}", message, help, origin, deployment):
            dropped.add(name)
    return frozenset(dropped)


def assignment(key: str, deployment: Deployment) -> str:
    value = deployment.get(key)
    plain = value is None or key_of(key).kind in ("size", "path")
    return key if plain else f"{key} = {brief(value)}"


def _help(name: str, deployment: Deployment, table: RuntimeTable) -> str:
    key, fixes = key_of(name), []
    if versions := versions_that_can(name, [], deployment, table):
        fixes.append(f"use {table.name} {versions}")
    others = [
        word
        for word in choices(key.schema)
        if (word == key.default or _can(name, {name: word}, [], deployment, table))
        and table.errors({**deployment.values, name: word}) <= table.errors(deployment.values)
    ]
    if set(others) - {key.default}:
        fixes.append(f"choose {listing(map(show, others), 'or')}")
    return ", or ".join([*fixes, "remove it here, and keep it to the targets that can"])


def versions_that_can(
    key: str, languages: list[str], deployment: Deployment, table: RuntimeTable
) -> str:
    versions = [
        show_version(version)
        for version in table.versions
        if _can(key, {"version": version}, languages, deployment, table)
    ]
    return " to ".join(dict.fromkeys(versions[:1] + versions[-1:]))


def _can(
    key: str,
    changes: dict[str, object],
    languages: list[str],
    deployment: Deployment,
    table: RuntimeTable,
) -> bool:
    """Whether the key would be honoured, in these languages, after the changes."""
    changed = deployment.but(values={**deployment.values, **changes})
    return any(
        key_of(key).name in call.honours and all(name in call.spellings for name in languages)
        for call in calls_of(changed, table)
    )
