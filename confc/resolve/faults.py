"""Takes the way round each known fault that a deployment would run into."""

from collections.abc import Callable

from confc.diagnostics import Report, is_allowed
from confc.ir import Deployment
from confc.lower import merge
from confc.resolve.values import as_setting
from confc.tables.runtime import Fault, RuntimeTable, Way
from confc.words import fill, listing

Settle = Callable[[Deployment], Deployment]


def avoid_faults(
    unsettled: Deployment, table: RuntimeTable, settle: Settle, report: Report
) -> Deployment:
    deployment = settle(unsettled)
    met: set[str] = set()
    # Look afresh after each one, since a way round may lead into another fault.
    while fault := next((f for f in table.faults if _strikes(f, deployment, met)), None):
        met.add(fault.name)
        code, effect = f"known-fault/{fault.name}", fill(fault.effect, deployment.values)
        accept = f'allow = ["{code}"]'
        blockers: list[str] = []
        for way in fault.ways:
            if not way.when.holds(deployment.values):
                continue
            if undone := _undone(way, unsettled):
                blockers += undone
                continue
            layer = {key: as_setting(key, value, code) for key, value in way.set.items()}
            changed = unsettled.but(settings=merge([unsettled.settings, layer]))
            result = settle(changed)
            if table.errors(result.values) <= table.errors(deployment.values):
                report.add(
                    "warning" if way.cost else "note",
                    code,
                    f"{effect}, so confc {way.does}" + (f"; {way.cost}" if way.cost else ""),
                    f"{fault.help}; or skip this with {accept}"
                    if fault.help
                    else f"{accept} skips this",
                    deployment.at(*(fault.at or fault.when.keys)),
                    deployment,
                )
                unsettled, deployment = changed, result
                break
        else:
            blockers = list(dict.fromkeys(blockers))
            fixes = [f"remove {listing(blockers, 'or')}, and confc works round it"] * bool(blockers)
            help = "; or ".join(
                [*fixes, *filter(None, [fault.help]), f"try it anyway with {accept}"]
            )
            at = deployment.at(*blockers, *(fault.at or fault.when.keys))
            report.error(code, effect, help, at, deployment)
    return deployment


def _strikes(fault: Fault, deployment: Deployment, met: set[str]) -> bool:
    return (
        fault.when.holds(deployment.values)
        and fault.name not in met
        and deployment.unknown.isdisjoint(fault.when.keys)
        and not is_allowed(f"known-fault/{fault.name}", deployment)
    )


def _undone(way: Way, deployment: Deployment) -> list[str]:
    """The keys written by the user that this way round would go against."""
    undone = [key for key in way.undoes if deployment.written(key)]
    for key, value in way.set.items():
        if deployment.written(key):
            before, wanted = deployment.settings[key], as_setting(key, value, "")
            after = merge([{key: before}, {key: wanted}])[key]
            if not after.parts and before.value not in ("auto", after.value):
                undone.append(key)
    return undone
