"""Takes the way round each known fault that a deployment would run into."""

from collections.abc import Callable

from confc.diagnostics import Origin, Report, is_allowed
from confc.ir import Deployment, Setting, replace
from confc.lower import merge
from confc.rules.rows import Fault, Way
from confc.rules.vocabulary import answers, fill
from confc.runtimes.base import Runtime
from confc.spec.schema import SpecSchema
from confc.words import listing


def avoid_faults(
    unsettled: Deployment, runtime: Runtime, settle: Callable[..., Deployment], report: Report
) -> Deployment:
    deployment = settle(unsettled)
    rows = runtime.rows(deployment.shared.uses)
    left = list(rows.fault)
    # Look afresh after each one, since a way round may lead into another fault.
    while left:
        values = answers(deployment)
        hit = (f for f in left if f.when.holds(values) and _is_open(f, deployment))
        if not (fault := next(hit, None)):
            break
        left.remove(fault)
        code, effect = f"known-fault/{fault.name}", fill(fault.effect, values)
        accept, keys = f'allow = ["{code}"]', fault.at or fault.when.keys
        blockers: dict[str, None] = {}
        for way in (way for way in fault.way if way.when.holds(values)):
            if undone := _undone(way, unsettled, runtime.schema):
                blockers |= dict.fromkeys(undone)
                continue
            origin = Origin(note=code, avoids_fault=True)
            layer = {key: Setting(value, origin) for key, value in way.set.items()}
            settings = merge([unsettled.settings, layer], runtime.schema)
            result = settle(changed := replace(unsettled, settings=settings))
            if rows.errors(answers(result)) <= rows.errors(values):
                message = "; ".join(filter(None, [f"{effect}, so confc {way.does}", way.cost]))
                help = f"{fault.help}; or skip this with {accept}"
                help = help if fault.help else f"{accept} skips this"
                tell = report.warning if way.cost else report.note
                tell(code, message, help, deployment.at(*keys), deployment)
                unsettled, deployment = changed, result
                break
        else:
            remove = blockers and f"remove {listing(blockers, 'or')}, and confc works round it"
            anyway = f"try it anyway with {accept}"
            help = "; or ".join(filter(None, [remove or "", fault.help, anyway]))
            report.error(code, effect, help, deployment.at(*blockers, *keys), deployment)
    return deployment


def _is_open(fault: Fault, deployment: Deployment) -> bool:
    """Whether nothing that it asks about was refused, and the user has not accepted it."""
    accepted = is_allowed(f"known-fault/{fault.name}", deployment)
    return not accepted and deployment.unknown.isdisjoint(fault.when.keys)


def _undone(way: Way, deployment: Deployment, schema: SpecSchema) -> list[str]:
    """The keys written by the user that this way round would go against."""
    replaced = (key for key in way.set if deployment.written(key) and not schema.key(key).adds)
    changed = [k for k in replaced if deployment.settings[k].value not in ("auto", way.set[k])]
    return [*filter(deployment.written, way.undoes), *changed]
