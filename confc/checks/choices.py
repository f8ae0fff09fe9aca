"""What one set of files can't do for all of a target's platforms, or for all its members."""

from collections.abc import Sequence

from confc.diagnostics import Report
from confc.ir import LANGUAGES, Target, replace
from confc.runtimes import runtimes
from confc.tables import ENV
from confc.words import listing, show, show_key, show_version


def check_variables(target: Target, report: Report) -> None:
    """An env file is read before the choice is made, so it has only what all would set."""
    if ENV.limits.keys().isdisjoint(target.emit):
        return
    shared, by_code = target.shared_env, not LANGUAGES.keys().isdisjoint(target.emit)
    among = f"the members of {target.name}" if target.members else f"the platforms of {target.name}"
    seen = set(shared)
    for part in target.parts:
        for name in (name for name in part.env if name not in seen):
            seen.add(name)
            message = f"{among} differ in {name}, so its env files leave that out"
            key = f"env.{name}"
            at = part.at(key).key if part.written(key) else target.at("first_of", "platform")
            if name in part.variables_like(ENV.read_at_launch):
                help = "it is read as a process starts: give all of them one value for it"
                report.warning("no-effect", message, help, at, target)
            elif not by_code:
                help = 'add a language, such as "python", to emit: generated code sets it'
                report.warning("no-effect", message, help, at, target)


def check_members(target: Target, report: Report) -> Target:
    """The target, without C++ if that was only the default and the members can't share it."""
    _check_inputs(target, report)
    if "cpp" not in target.emit:
        return target
    if not (problem := _cpp_problem(target.parts)):
        _check_late_variables(target, report)
        return target
    if target.written("emit"):
        help = 'remove "cpp" from emit, or give C++ a first_of of its own'
        report.error("unsupported-language", problem, help, target.at_item("emit", "cpp"), target)
        return target
    message, at = f"{problem}, so no C++ is generated", target.at("first_of")
    report.note("unsupported-language", message, "use Python, which can choose", at, target)
    return replace(target, emit=tuple(word for word in target.emit if word != "cpp"))


def _cpp_problem(parts: Sequence[Target]) -> str:
    linked = dict.fromkeys(f"{part.runtime}@{show_version(part.version)}" for part in parts)
    if len(linked) > 1:
        return f"in C++ the members of a first_of share a runtime, but these have {listing(linked)}"
    about = runtimes()[parts[0].runtime]
    formats = {tuple(d.model.dialect for d in part.deployments) for part in parts}
    if about.config_follows_format and len(formats) > 1:
        return f"{about.title}'s C++ has a config for each format, and the members' formats differ"
    return ""


def _check_late_variables(target: Target, report: Report) -> None:
    patterns, shared = runtimes()[target.members[0].runtime].read_on_import, target.shared_env
    own = (name for part in target.parts for name in part.variables_like(patterns))
    if names := dict.fromkeys(name for name in own if name not in shared):
        message = f"the members differ in {listing(names)}, which the runtime reads only once, and "
        message += "C++ can try a member apart from the process only on Linux, before threads start"
        help = "for other programs, give all the members the same value"
        report.note("no-effect", message, help, target.at("first_of"), target)


def _check_inputs(target: Target, report: Report) -> None:
    for model in target.members[0].deployments:
        for name, shapes in target.shared_inputs(model.name).items():
            if not shapes.ordered:
                message = f"no shape of {show_key([name])} of {show(model.name)} suits every member"
                help = "an application can't know which will run, so give them ranges that overlap"
                report.warning("shape-mismatch", message, help, target.at("first_of"), target)
