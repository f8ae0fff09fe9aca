"""Ops of a .pdmodel that Paddle Lite has no kernel for, and passes that can't be discarded."""

from confc.diagnostics import Report, is_allowed
from confc.ir import Deployment
from confc.runtimes.lite import kernels, passes, registry
from confc.runtimes.lite.backend import LiteFacts
from confc.runtimes.lite.data import OPTIMIZER
from confc.runtimes.lite.facts import ConfigFacts
from confc.runtimes.lite.registry import Registry
from confc.words import brief, listing, show_version, suggest

DISCARD = "lite.passes.discard"


def check_kernels(deployment: Deployment, report: Report) -> None:
    if original := LiteFacts.of(deployment).original:
        lite = registry.load(deployment.shared.version)
        _check_discarded(deployment, lite, report)
        if original.info and not _places_are_in_doubt(deployment, report):
            _check_ops(original.info.ops, deployment, lite, report)


def _places_are_in_doubt(deployment: Deployment, report: Report) -> bool:
    if deployment.unknown & {"lite.places", "lite.nnadapter.devices"}:
        return True
    if not deployment.written("lite.places"):
        return False
    origins = [deployment.at_item("lite.places", text) for text in deployment["lite.places"]]
    origins.append(deployment.at("lite.places"))
    return any(report.blames(origin, deployment.label) for origin in origins)


def _check_discarded(deployment: Deployment, lite: Registry, report: Report) -> None:
    steps = {step.name: step for step in ConfigFacts.of(deployment).steps}
    for name in deployment[DISCARD] or ():
        at = deployment.at_item(DISCARD, name)
        if name not in lite.passes:
            message = f"lite@{show_version(deployment.shared.version)} runs no pass {brief(name)}"
            help = suggest(name, lite.pipeline, "confc explain lists the passes")
            report.error(f"unknown-pass/{name}", message, help, at, deployment)
        elif name in OPTIMIZER.required:
            message = f"without {name}, Lite aborts or returns garbage"
            report.error(f"unsupported-setting/{DISCARD}", message, "keep it", at, deployment)
        elif not steps[name].discarded:
            why = steps[name].why_not
            message = f"discarding {name} has no effect: it would not run here ({why})"
            report.warning("no-effect", message, "remove it from the list", at, deployment)


def _check_ops(ops: frozenset[str], deployment: Deployment, lite: Registry, report: Report) -> None:
    facts = ConfigFacts.of(deployment)
    places, running = facts.inner_places, passes.running(facts.steps)
    available = kernels.ops_at(lite, places, LiteFacts.of(deployment).hardware.drivers)
    needed = [op for op in ops if not is_allowed(f"no-kernel/{op}", deployment)]
    found = kernels.coverage(needed, available, running)
    at = deployment.at("lite.places")
    written = deployment.written("lite.places")
    where = listing(dict.fromkeys(str(p) if written else p.target for p in facts.places))
    if found.missing:
        code = f"no-kernel/{found.missing[0]}" if len(found.missing) == 1 else "no-kernel"
        message = f"Paddle Lite has no kernel for {listing(found.missing, most=40)} on {where}"
        help = "; ".join(_elsewhere(deployment, lite, op) for op in found.missing[:40])
        report.error(code, message, help, at, deployment)
        return
    for op, name in found.if_fused.items():
        message = f"{op} has no kernel on {where}, so Lite aborts unless {name} takes out every one"
        report.warning(f"no-kernel/{op}", message, _elsewhere(deployment, lite, op), at, deployment)


def _elsewhere(deployment: Deployment, lite: Registry, op: str) -> str:
    """Where the op does run: in full where the target is listed, as then the rest is the matter."""
    listed = {place.target for place in ConfigFacts.of(deployment).inner_places}
    places = [place for place, ops in lite.kernels.items() if op in ops]
    homes = list(dict.fromkeys(str(p) if p.target in listed else p.target for p in places))
    homes += [driver for driver, ops in lite.nnadapter.items() if op in ops]
    if homes:
        return f"{op} runs on {listing(homes, most=8)}"
    for name, row in OPTIMIZER.absorbs.items():
        if row.always and op in row.ops:
            return f"{op} needs {name}, so don't discard that"
    return f"{op} runs on no target, so export the model without it"
