"""Takes the way round each known fault that a deployment would run into."""

from collections.abc import Callable, Iterable

from confc.diagnostics import Origin, Report
from confc.ir import Deployment, Setting, replace
from confc.lower import merge
from confc.rules.conditions import Values
from confc.rules.rows import Fault, Rows, Way
from confc.rules.vocabulary import answers, fill
from confc.runtimes.base import Runtime
from confc.spec.schema import SpecSchema
from confc.words import listing, show


def avoid_faults(
    unsettled: Deployment,
    runtime: Runtime,
    settle: Callable[..., Deployment],
    others: Callable[[], Iterable[Deployment]],
    report: Report,
) -> Deployment:
    """`others` gives the deployment as it would be with each other file of its `path`."""
    deployment, schema = settle(unsettled), runtime.schema
    rows = runtime.rows(deployment.shared.uses)
    left = list(rows.fault)
    # Look afresh after each one, since a way round may lead into another fault.
    while left:
        values = answers(deployment)
        hit = (f for f in left if f.when.holds(values) and _is_open(f, deployment, report))
        if not (fault := next(hit, None)):
            break
        left.remove(fault)
        ways = [way for way in fault.way if way.when.holds(values)]
        code, effect = f"known-fault/{fault.name}", fill(fault.effect, values)
        origin = Origin(note=code, avoids_fault=True)
        if own := next((way for way in ways if _is_written(way, unsettled, schema)), None):
            # Its lists are still marked as a way round, so that no check advises against them.
            layer = {k: Setting(v, origin) for k, v in own.set.items() if schema.key(k).adds}
            unsettled = replace(unsettled, settings=merge([unsettled.settings, layer], schema))
            deployment = settle(unsettled)
            continue
        accept, keys = f'allow = ["{code}"]', fault.at or fault.when.keys
        blockers: dict[str, None] = {}
        for way in ways:
            if undone := _undone(way, unsettled, schema):
                blockers |= dict.fromkeys(undone)
                continue
            layer = {key: Setting(value, origin) for key, value in way.set.items()}
            settings = merge([unsettled.settings, layer], schema)
            result = settle(changed := replace(unsettled, settings=settings))
            if rows.errors(answers(result)) <= rows.errors(values):
                message = "; ".join(filter(None, [f"{effect}, so confc {way.does}", way.cost]))
                keep = _keep(way, unsettled, schema) if way.cost else "nothing needs doing"
                escape = _escape(fault, rows, values, others() if way.cost else ())
                risk = f"{accept} would drop the way round, and leave you with the fault"
                help = "; ".join(filter(None, [keep, escape, risk]))
                tell = report.warning if way.cost else report.note
                tell(code, message, help, deployment.at(*keys), deployment)
                unsettled, deployment = changed, result
                break
        else:
            remove = blockers and f"remove {listing(blockers)}, and confc works round it"
            fixes = "; or ".join(
                filter(None, [remove or "", _escape(fault, rows, values, others())])
            )
            risk = f"{accept} builds it as it is, and leaves you with the fault"
            help = "; ".join(filter(None, [fixes, risk]))
            report.error(code, effect, help, deployment.at(*blockers, *keys), deployment)
    return deployment


def _is_open(fault: Fault, deployment: Deployment, report: Report) -> bool:
    """Whether nothing that it asks about was refused, and the user has not accepted it."""
    accepted = report.lifts(f"known-fault/{fault.name}", deployment)
    return not accepted and deployment.unknown.isdisjoint(fault.when.keys)


def _undone(way: Way, deployment: Deployment, schema: SpecSchema) -> list[str]:
    """The keys written by the user that this way round would go against."""
    replaced = (key for key in way.set if deployment.written(key) and not schema.key(key).adds)
    changed = [k for k in replaced if deployment.settings[k].value not in ("auto", way.set[k])]
    return [*filter(deployment.written, way.undoes), *changed]


def _is_written(way: Way, deployment: Deployment, schema: SpecSchema) -> bool:
    """Whether the spec takes this way round itself."""

    def has(key: str, value: object) -> bool:
        if not deployment.written(key):
            return False
        setting = deployment.settings[key]
        if not isinstance(value, tuple) or not schema.key(key).adds:
            return bool(setting.value == value)
        parts = (part for part in setting.parts or (setting,) if part.origin.written)
        return set(value) <= {item for part in parts for item in part.value}

    return all(map(has, way.set, way.set.values())) and not _undone(way, deployment, schema)


def _keep(way: Way, deployment: Deployment, schema: SpecSchema) -> str:
    """The settings that take this way round, for the user to write."""
    lines = listing(f"{key} = {show(value)}" for key, value in way.set.items())
    for_all = any(schema.key(key).group == "target" for key in way.set)
    where = "the target" if for_all else "the model's cell"
    return f"to keep the way round without this warning, write {lines} in {where}"


def _escape(fault: Fault, rows: Rows, values: Values, others: Iterable[Deployment]) -> str:
    """How to avoid the fault altogether: best of all, by a file that is already at hand."""
    for other in others:
        known = answers(other)
        met = (f for f in rows.fault if f.when.holds(known))
        free = all(f is not fault and f.way and not any(w.cost for w in f.way) for f in met)
        if free and not rows.errors(known):
            lacks = f"path also has {show(other.model.path)}, which is free of this fault"
            return f"{lacks}: take it with format = {show(other.model.dialect)}"
    return fill(fault.help, values)
