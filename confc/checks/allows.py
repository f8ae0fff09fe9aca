"""Entries of `allow` that name nothing, or that lift nothing."""

from collections.abc import Collection, Iterable, Sequence
from functools import cache

from confc.diagnostics import Origin, Report
from confc.ir import Deployment, Target
from confc.rules.vocabulary import CODES
from confc.runtimes import load_runtime, runtimes
from confc.spec.layers import Spec
from confc.spec.normalise import REFUSED
from confc.spec.schema import SpecSchema
from confc.words import brief, suggest


def check_allows(
    spec: Spec,
    targets: Sequence[Target],
    rules: Collection[str] | None,
    whole: bool,
    report: Report,
) -> None:
    """`whole`: these are all of the spec's targets, with all their deployments."""
    lists: dict[Origin, tuple[Sequence[str], list[Deployment]]] = {}
    for deployment in (deployment for target in targets for deployment in target.deployments):
        for layer in deployment.layers:
            if (setting := layer.get("allow")) and setting.value is not REFUSED:
                lists.setdefault(setting.origin, (setting.value, []))[1].append(deployment)
    reach = {
        (code, origin.inner(index)): deployments
        for origin, (codes, deployments) in lists.items()
        for index, code in enumerate(codes)
    }
    # After an error or a --set, some checks have not seen what the spec says.
    conclusive = whole and not spec.overrides and not report.failed
    for (code, at), deployments in reach.items():
        if any(report.has_lifted(code, deployment) for deployment in deployments):
            continue
        family, _, part = code.partition("/")
        if family == "rule" and code != family and rules is not None and part not in rules:
            _report_unknown("rule", code, rules, at, report)
        elif family == "known-fault" and code != family and not _is_fault(part, spec.schema):
            _report_unknown("known fault", code, _faults(spec.schema), at, report)
        elif conclusive and not at.included and _would_show(family, deployments):
            message = f"allow names {brief(code)}, which nothing here raises"
            report.note("unused-allow", message, "remove it, so that it can hide nothing later", at)


def _would_show(family: str, deployments: Iterable[Deployment]) -> bool:
    """Whether a build here would have met the code, if the spec needed it anywhere."""
    seen = all(deployment.model.info for deployment in deployments)
    return seen and family in CODES and not CODES[family].elsewhere


def _report_unknown(kind: str, code: str, known: Iterable[str], at: Origin, report: Report) -> None:
    part = code.partition("/")[2]
    message = f"allow names {brief(code)}, but there is no {kind} {brief(part)}"
    report.warning("unknown-name", message, suggest(part, known, "correct it, or remove it"), at)


def _is_fault(name: str, schema: SpecSchema) -> bool:
    stems = tuple(part[:-1] for part in CODES["known-fault"].parts if part.endswith("*"))
    return name.startswith(stems) or name in _faults(schema)


@cache
def _faults(schema: SpecSchema) -> list[str]:
    """Of every runtime, since a shared layer may serve any of them."""
    names = [part for part in CODES["known-fault"].parts if not part.endswith("*")]
    for rows in (load_runtime(name, schema).all_rows() for name in runtimes()):
        names += [fault.name for fault in rows.fault]
        codes = (rule.code.partition("/") for rule in rows.rule)
        names += [part for family, _, part in codes if family == "known-fault"]
    return list(dict.fromkeys(names))
