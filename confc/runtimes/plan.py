"""Plans a target's calls, and sees that they say all that the spec says, in every language."""

from collections.abc import Iterable

from confc.diagnostics import Origin, Report
from confc.ir import Call, Deployment, Setting, Target
from confc.runtimes import hook
from confc.runtimes.calls import calls_of
from confc.runtimes.honour import assignment, check_honoured, versions_that_can
from confc.spec.schema import key_of
from confc.tables.runtime import LANGUAGES, RuntimeTable, runtime_table
from confc.words import listing, show, show_version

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
        dropped = check_honoured(deployment, honoured, table, report)
        printed = tuple(call for call in calls if call.spellings)
        deployments.append(deployment.but(calls=printed, honoured=honoured, dropped=dropped))
    target = target.but(deployments=tuple(deployments), emit=emit)
    if added := hook(target.runtime, "environment")(target):
        origin = Origin(note="built-in")
        variables = {f"env.{name}": Setting(text, origin) for name, text in added.items()}
        target = target.but(settings={**variables, **target.settings})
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
    what = assignment(asked[0], deployment) if asked else call.name
    fixes = [f"keep emit to {_titles(call.spellings)}, which can"]
    if asked and (versions := versions_that_can(asked[0], lacking, deployment, table)):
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
