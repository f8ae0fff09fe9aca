"""Names that generated code, or a file system, could not carry."""

import keyword
import sys
from collections.abc import Iterable
from functools import lru_cache

from confc.diagnostics import Origin, Report
from confc.ir import Program, Scope
from confc.runtimes import runtimes
from confc.tables import NAMES
from confc.words import show

_TITLES = {"python": "Python", "cpp": "C++"}


def check_names(program: Program, report: Report) -> None:
    _check_collisions("target", program.targets, report)
    for target in program.targets:
        emit = program.schema.with_languages(program.schema.value_of(target.settings, "emit"))
        languages = tuple(language for language in _TITLES if language in emit)
        named = [("target", target.name, target.origin)]
        named += [("model", model.name, model.origin) for model in target.deployments]
        if isinstance(program.title.value, str):
            named.append(("module", program.title.value, program.title.origin))
        for kind, name, at in named:
            if problem := name_problem(kind, name.replace("-", "_"), languages, target.runtime):
                _report(kind, name, problem, at, report)
        _check_collisions("model", target.deployments, report)
        for language in languages:
            if (ours := target.free_name("InputError", language)) != "InputError":
                at = next(at for _, name, at in named if name == "InputError")
                message = f"InputError is taken, so {_TITLES[language]} calls that exception {ours}"
                report.add("note", "bad-name", message, "rename this to free the name", at, None)
        # A target's namespace is inline, so it stands beside those of its models.
        if "cpp" in languages and target.code_name in (d.code_name for d in target.deployments):
            name = f"{program.name}::{target.code_name}"
            problem = f"in C++, {name} would also be the model of that name"
            _report("target", target.name, problem, target.origin, report)


def _report(kind: str, name: str, problem: str, at: Origin, report: Report) -> None:
    message = f"{show(name)} can't be the name of a {kind}: {problem}"
    report.error("bad-name", message, f"rename it, for example to {name}_{kind}", at)


@lru_cache(maxsize=256)
def name_problem(kind: str, name: str, languages: tuple[str, ...], runtime: str) -> str | None:
    if kind != "model" and name.lower() in NAMES["devices"]["windows"]:
        return "Windows keeps that file name for a device"
    reserved = runtimes()[runtime].reserved if runtime else {}
    for language in languages:
        title = _TITLES[language]
        if name in (keyword.kwlist if language == "python" else NAMES["keywords"][language]):
            return f"it is a keyword in {title}"
        if name in NAMES["macros"].get(language, ()):
            return f"it is a macro in {title}"
        if kind == "module":
            if language == "python" and name in sys.stdlib_module_names:
                return "it would hide a module of Python's standard library"
            if name in NAMES["globals"][language] or name in reserved.get("module", ()):
                return f"a library that the generated {title} uses has that name"
        # In Python a target is a folder, which shares no namespace with the code.
        shares = kind == "model" or language == "cpp"
        used = name in NAMES["reserved"][language] or name in reserved.get(language, ())
        if shares and used:
            return f"the generated {title} uses that name itself"
    return None


def _check_collisions(kind: str, scopes: Iterable[Scope], report: Report) -> None:
    seen: dict[str, str] = {}
    for scope in scopes:
        other = seen.setdefault(scope.code_name.lower(), scope.name)
        if other != scope.name:
            problem = f'it collides with {show(other)} where "-" is "_" and letter case is ignored'
            _report(kind, scope.name, problem, scope.origin, report)
