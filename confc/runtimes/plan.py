"""Plans a target's calls, and sees that they say all that the spec says, in every language."""

from collections.abc import Iterable
from dataclasses import replace

from confc.diagnostics import Origin, Report
from confc.ir import Call, Deployment, Setting, Target
from confc.runtimes import hook
from confc.runtimes.calls import calls_of
from confc.spec.schema import choices, key_of
from confc.tables.runtime import LANGUAGES, RuntimeTable, runtime_table
from confc.words import brief, listing, show, show_version

# Settings that confc itself gives effect to, whatever the runtime.
_OWN = frozenset({"backend", "format", "inputs", "allow", "tolerance"})
# A language that can't say one of these can't load the model at all.
_HARDWARE = frozenset({"device", "backend", "format"})
_TITLES = {"python": "Python", "cpp": "C++", "c": "C"}


def plan(target: Target, report: Report) -> Target:
    table = runtime_table(target.runtime)
    planned = [(one, list(calls_of(one, table))) for one in target.deployments]
    emit = _languages_kept(target, planned, table, report)
    languages = [name for name in emit if name in table.languages]
    deployments = []
    for deployment, calls in planned:
        calls = [call for call in calls if _is_said(call, languages, deployment, table, report)]
        honoured = frozenset(key for call in calls for key in call.honours)
        _check_honoured(deployment, honoured, table, report)
        printed = tuple(call for call in calls if call.spellings)
        deployments.append(replace(deployment, calls=printed, honoured=honoured))
    target = replace(target, deployments=tuple(deployments), emit=emit)
    if added := hook(target.runtime, "environment")(target):
        origin = Origin(note="built-in")
        variables = {f"env.{name}": Setting(text, origin) for name, text in added.items()}
        target = replace(target, settings={**variables, **target.settings})
    return target


def _titles(languages: Iterable[str], last: str = "and") -> str:
    return listing((_TITLES[name] for name in languages), last)


def _languages_kept(
    target: Target,
    planned: list[tuple[Deployment, list[Call]]],
    table: RuntimeTable,
    report: Report,
) -> tuple[str, ...]:
    """`emit`, less the languages that can't reach the target's hardware."""
    emit = dict.fromkeys(target.emit)
    for language in (name for name in LANGUAGES if name in target.emit):
        title, at = _TITLES[language], target.at_item("emit", language)
        if language not in table.languages:
            message = f"confc generates no {title} for {table.title}"
            help = f'remove "{language}" from emit; there is {_titles(table.languages)}'
            report.error("unsupported-language", message, help, at, target)
            continue
        for deployment, calls in planned:
            for call in calls:
                keys = [key for key in call.subjects if key in _HARDWARE]
                if not keys or not call.spellings or language in call.spellings:
                    continue
                emit.pop(language, None)
                lack = (
                    f"{table.title} has no {title} call for {keys[0]} {show(deployment[keys[0]])}"
                )
                others = _titles(call.spellings, "or")
                if target.written("emit"):
                    help = f'remove "{language}" from emit, and use {others}'
                    report.error("unsupported-language", lack, help, at, deployment)
                else:
                    message, help = f"{lack}, so no {title} is generated", f"use {others}"
                    report.note(
                        "unsupported-language", message, help, deployment.at(*keys), deployment
                    )
                break
    return tuple(emit)


def _is_said(
    call: Call, languages: list[str], deployment: Deployment, table: RuntimeTable, report: Report
) -> bool:
    """False for a built-in default that some language can't say: it gives way in all of them."""
    lacking = [name for name in languages if name not in call.spellings] if call.spellings else []
    if not lacking:
        return True
    asked = [key for key in call.subjects if _is_asked_for(key, deployment)]
    if call.subjects and not asked:
        return False
    what = _assignment(asked[0], deployment) if asked else call.name
    fixes = [f"keep emit to {_titles(call.spellings)}, which can"]
    if asked and (versions := _versions_that_can(asked[0], lacking, deployment, table)):
        fixes.append(f"use {table.name} {versions}")
    if asked and deployment.written(asked[0]):
        fixes.append(f"remove {asked[0]}")
    elif asked:
        what += f" (the way round {deployment.origin_of(asked[0]).note})"
    runtime = f"{table.name}@{show_version(deployment['version'])}"
    message = f"{_titles(lacking)} on {runtime} has no call for {what}"
    report.error(
        "unsupported-language",
        message,
        ", or ".join(fixes),
        deployment.at(*asked, "emit"),
        deployment,
    )
    return True


def _is_asked_for(key: str, deployment: Deployment) -> bool:
    origins = (s.origin for name, s in deployment.settings.items() if key_of(name).name == key)
    return any(origin.written or origin.note.startswith("known-fault") for origin in origins)


def _assignment(key: str, deployment: Deployment) -> str:
    value = deployment.get(key)
    plain = value is None or key_of(key).kind in ("size", "path")
    return key if plain else f"{key} = {brief(value)}"


def _check_honoured(
    deployment: Deployment, honoured: frozenset[str], table: RuntimeTable, report: Report
) -> None:
    """A written setting that no row gave effect to would be ignored, and so is an error."""
    for name in deployment["written"] - honoured:
        key, (value, origin, _) = key_of(name), deployment.settings[name]
        if key.group != "setting" or key.name in _OWN or key.name in honoured:
            continue
        if value in (key.default, ()) or report.blames(origin, deployment.label):
            continue
        if deployment.unknown:  # a refused value may be why no row applies
            continue
        engine = f" with engine {deployment['engine']}" * (deployment["engine"] != "none")
        message = (
            f"{table.name}@{show_version(deployment['version'])} can't honour "
            f"{_assignment(name, deployment)} (backend {deployment['backend']}{engine}, "
            f"on {deployment['device']})"
        )
        fixes = []
        if versions := _versions_that_can(name, [], deployment, table):
            fixes.append(f"use {table.name} {versions}")
        others = [
            word
            for word in choices(key.schema)
            if word == key.default or _can(name, {name: word}, [], deployment, table)
        ]
        if set(others) - {key.default}:
            fixes.append(f"choose {listing(map(show, others), 'or')}")
        help = ", or ".join([*fixes, "remove it here, and keep it to the targets that can"])
        # Dropping the device or the engine would be a silent fallback, which allow never buys.
        code = (
            "unsupported-combination"
            if name in ("device", "engine")
            else f"unsupported-setting/{name}"
        )
        on = None if name in ("device", "engine") else deployment
        report.error(code, message, help, origin, on)


def _versions_that_can(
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
    changed = replace(deployment, values={**deployment.values, **changes})
    return any(
        key_of(key).name in call.honours and all(name in call.spellings for name in languages)
        for call in calls_of(changed, table)
    )
