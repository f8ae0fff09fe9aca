"""Lowers a `first_of` target: its members, as its own files will need them."""

from collections.abc import Mapping, Sequence
from itertools import islice

from confc.diagnostics import BUILT_IN, Report
from confc.ir import LANGUAGES, Setting, Target, replace
from confc.spec.layers import Section
from confc.spec.normalise import REFUSED
from confc.spec.schema import SpecSchema
from confc.words import brief, listing, show, show_key, suggest

# All else is for the members to say. Of these, [defaults] can't give the last.
KEYS = ("first_of", "extends", "only", "emit", "allow", "platform")
_MOST_WAYS = 16  # a longer cycle is still refused, as one first_of inside another
_NO_CHOICE = {
    "c": ("confc generates no C for a first_of target", 'use "cpp", or choose in your program'),
    "triton": (
        "Triton's config.pbtxt fixes the device, so it can't serve a first_of target",
        'put "triton" in the emit of each member, and serve the one that suits the machine',
    ),
}


def check_keys(chain: Sequence[Section], report: Report) -> bool:
    """Whether the target, and those that it extends, hold only what a first_of can."""
    layers = [{k: s for layer in part.layers for k, s in layer.items()} for part in chain]
    start = next(index for index, layer in enumerate(layers) if "first_of" in layer)
    stray = [{k: s for k, s in layer.items() if k not in KEYS} for layer in layers]
    cells = [{f"models.{name}": cell for name, cell in part.cells.items()} for part in chain]
    if inherited := [key for index in range(start) for key in (*stray[index], *cells[index])]:
        base = layers[start]["extends"]
        what = "a runtime" if "runtime" in inherited else listing(dict.fromkeys(inherited))
        message = f"a first_of target can't extend {show(base.value)}, which has {what}"
        report.error("conflict", message, "remove extends; its members can have it", base.origin)
        return False
    for own, own_cells in zip(stray[start:], cells[start:], strict=True):
        if "runtime" in own:
            message = "first_of stands in place of runtime, and this target has both"
            help = "keep one: each member of a first_of has a runtime of its own"
            report.error("conflict", message, help, own["runtime"].origin.key)
            return False
        places = {key: s.origin.key for key, s in own.items() if s.value is not REFUSED}
        for key, at in (places | {key: cell.origin for key, cell in own_cells.items()}).items():
            message = f"{key} has no effect on a first_of target: each member keeps its own"
            help = "move it to the members" + ("' cells" if key in own_cells else "")
            report.error("conflict", message, help, at)
    return True


def with_members(
    target: Target,
    own: Sequence[str],
    targets: Mapping[str, Target],
    schema: SpecSchema,
    report: Report,
) -> Target:
    """`own` are the models of its `only`. After a mistake it has no members."""
    setting = target.settings["first_of"]
    sound = [_is_member(target, index, targets, report) for index in range(len(setting.value))]
    if not all(sound):
        return target
    members = [targets[name] for name in setting.value]
    if all(member.switched_off for member in members):
        return replace(target, switched_off=True)
    models = _models(target, own, members, report)
    emit = _emit(target, members, schema, report)
    if not models or not emit:
        return target
    copies = []
    for member in members:
        named = {deployment.name: deployment for deployment in member.deployments}
        deployments = tuple(
            replace(d, settings={**d.settings, "emit": emit}, allowed=d.allowed | target.allowed)
            for d in map(named.__getitem__, models)
        )
        settings, allowed = {**member.settings, "emit": emit}, member.allowed | target.allowed
        copies.append(replace(member, settings=settings, deployments=deployments, allowed=allowed))
    return replace(target, settings={**target.settings, "emit": emit}, members=tuple(copies))


def _names(target: Target) -> Sequence[str]:
    return tuple(target.settings["first_of"].value) if "first_of" in target.settings else ()


def _is_member(target: Target, index: int, targets: Mapping[str, Target], report: Report) -> bool:
    name, at = _names(target)[index], target.settings["first_of"].origin.inner(index)
    if name not in targets:
        plain = [other for other in targets if not _names(targets[other])]
        help = suggest(name, plain, f"define it as [targets.{show_key([name])}]")
        report.error("unknown-name", f"there is no target {brief(name)}", help, at)
    elif loop := _way_back(target.name, name, targets):
        if target.name == min(loop):  # said once, whichever target it is found from
            message = f"target {show(target.name)} is its own member, in the cycle "
            message += " -> ".join([target.name, *loop])
            report.error("cycle", message, "list only targets that have a runtime", at)
    elif inner := _names(targets[name]):
        message = f"{show(name)} is a first_of target, and so can't be a member of another"
        report.error("bad-value", message, f"list its members here: {show(inner)[1:-1]}", at)
    else:
        member = targets[name]
        only = member.settings["only"].value if "only" in member.settings else ()
        misspelt = "only" in member.unknown or len(only) > len(member.deployments)
        return member.switched_off or (bool(member.runtime) and not misspelt)
    return False


def _way_back(home: str, start: str, targets: Mapping[str, Target]) -> list[str]:
    """The members that lead from `start` to `home`, with both; none if no short way does."""
    ways, seen = [[start]], {start}
    for way in islice(ways, _MOST_WAYS):
        if way[-1] == home:
            return way
        for name in _names(targets[way[-1]]):
            if name in targets and name not in seen:
                seen.add(name)
                ways.append([*way, name])
    return []


def _models(
    target: Target, own: Sequence[str], members: Sequence[Target], report: Report
) -> list[str]:
    """Its own `only` chooses among the members' models. Without one, they have the same."""
    deployed = [[] if m.switched_off else [d.name for d in m.deployments] for m in members]
    wanted = own if "only" in target.settings else [name for names in deployed for name in names]
    for index, (member, names) in enumerate(zip(members, deployed, strict=True)):
        if lacking := [name for name in dict.fromkeys(wanted) if name not in names]:
            message = "the members of a first_of deploy the same models, "
            message += f"but {show(member.name)} lacks {listing(map(show, lacking))}"
            help = f"add {'it' if len(lacking) == 1 else 'them'} to the only of {member.name}, "
            help += "or give this target an only with the models that all have"
            if member.switched_off:
                help = f"only = [] switches {member.name} off, so take it out of first_of"
                if target.settings["first_of"].origin.included:
                    where = f"[targets.{show_key([target.name])}]"
                    help += f"; a list under {where} in the spec leaves the shared file as it is"
            report.error("conflict", message, help, target.settings["first_of"].origin.inner(index))
            return []
    return list(dict.fromkeys(wanted))


def _emit(
    target: Target, members: Sequence[Target], schema: SpecSchema, report: Report
) -> Setting | None:
    """By default, without a language that a member's own `emit` does without."""
    if emit := target.settings.get("emit"):
        for word in (word for word in emit.value if word in _NO_CHOICE):
            message, help = _NO_CHOICE[word]
            if emit.origin.path[0] == "defaults":
                help = f"give the target {target.name} an emit of its own"
            report.error("unsupported-language", message, help, target.at_item("emit", word))
            return None
        return emit
    theirs = [schema.value_of(member.settings, "emit") for member in members]
    words = schema.defaults["emit"]
    shared = [word for word in words if word in LANGUAGES and all(word in e for e in theirs)]
    kept = (word for word in words if word not in LANGUAGES or word in (shared or ["python"]))
    return Setting(tuple(kept), BUILT_IN)
