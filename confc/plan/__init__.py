"""Plans a target's calls, and sees that they say all that the spec says, in every language."""

from collections.abc import Collection, Iterable
from functools import partial

from confc.diagnostics import BUILT_IN, Report
from confc.ir import LANGUAGES, Call, Deployment, Setting, Target, replace
from confc.plan.calls import Calls
from confc.plan.honour import assignment, check_honoured, would_honour
from confc.rules.vocabulary import answers
from confc.runtimes.base import Runtime
from confc.words import listing, show, show_version

# A language that can't say one of these can't load the model at all.
_HARDWARE = frozenset({"device", "backend", "format"})
_CODE = "unsupported-language"
Planned = dict[Deployment, list[Call]]


def plan(target: Target, runtime: Runtime, others: Collection[str], report: Report) -> Target:
    """`others` are the settings that belong to outputs, and so need no call."""
    planned = {d: Calls(runtime).of(d, answers(d)) for d in target.deployments}
    wanted = (name for name in LANGUAGES if name in runtime.schema.with_languages(target.emit))
    lost = [n for n in wanted if not _reaches_hardware(n, planned, target, runtime, report)]
    emit = tuple(word for word in target.emit if word not in lost)
    words = dict.fromkeys([*emit, *sorted(runtime.schema.with_languages(emit))])
    languages: list[str] = [name for name in words if name in runtime.about.languages]
    deployments = []
    for deployment, calls in planned.items():
        calls = [call for call in calls if _keeps(call, languages, deployment, runtime, report)]
        honoured = frozenset(key for call in calls for key in call.honours)
        dropped = check_honoured(deployment, honoured.union(others), runtime, report)
        printed = tuple(call for call in calls if call.spellings)
        deployments.append(replace(deployment, calls=printed, honoured=honoured, dropped=dropped))
    added = {
        f"env.{name}": Setting(text, BUILT_IN)
        for library in (runtime, *runtime.backends)
        for name, text in library.environment(target).items()
    }
    settings = {**added, **target.settings}
    return replace(target, settings=settings, deployments=tuple(deployments), emit=emit)


def _titles(languages: Iterable[str], last: str = "and") -> str:
    return listing((LANGUAGES[name] for name in languages), last)


def _reaches_hardware(
    language: str, planned: Planned, target: Target, runtime: Runtime, report: Report
) -> bool:
    """A language that does not is left out of the default `emit`."""
    title, about, reaches = LANGUAGES[language], runtime.about, True
    remove = f'remove "{language}" from emit'
    if language not in about.languages:
        message = f"confc generates no {title} for {about.title}"
        help = f"{remove}; there is {_titles(about.languages)}"
        report.error(_CODE, message, help, target.at_item("emit", language), target)
        return True
    for deployment, calls in planned.items():
        lacking = (call for call in calls if call.spellings and language not in call.spellings)
        if call := next((call for call in lacking if _HARDWARE.intersection(call.subjects)), None):
            reaches, keys = False, [key for key in call.subjects if key in _HARDWARE]
            lack = f"{about.title} has no {title} call for {keys[0]} {show(deployment[keys[0]])}"
            use, at = f"use {_titles(call.spellings, 'or')}", target.at_item("emit", language)
            if target.written("emit"):
                report.error(_CODE, lack, f"{remove}, and {use}", at, deployment)
            else:
                message = f"{lack}, so no {title} is generated"
                report.note(_CODE, message, use, deployment.at(*keys), deployment)
    return reaches


def _keeps(
    call: Call, languages: list[str], deployment: Deployment, runtime: Runtime, report: Report
) -> bool:
    """Whether to keep a call. If a language lacks it, it is an error where somebody asked for it.

    Where it only carries a built-in default, every language drops it, so that they stay alike.
    """
    lacking = [name for name in languages if name not in call.spellings]
    if not lacking or not call.spellings:
        return True
    given = [k for k, s in deployment.settings.items() if s.origin.written or s.origin.avoids_fault]
    wanted = {runtime.schema.key(name).name for name in given}
    asked = [key for key in call.subjects if key in wanted]
    if call.subjects and not asked:
        return False
    what = assignment(asked[0], deployment, runtime) if asked else call.name
    fixes = [f"keep emit to {_titles(call.spellings)}, which can"]
    if asked:
        works = partial(would_honour, asked[0], deployment, runtime, languages=set(lacking))
        fixes += runtime.use_version(lambda version: works({"version": version}))
    if asked and deployment.written(asked[0]):
        fixes.append(f"remove {asked[0]}")
    elif asked:
        what += f" (the way round {deployment.origin_of(asked[0]).note})"
    subject = f"{runtime.name}@{show_version(deployment.shared.version)}"
    message = f"{_titles(lacking)} on {subject} has no call for {what}"
    report.error(_CODE, message, ", or ".join(fixes), deployment.at(*asked, "emit"), deployment)
    return True
