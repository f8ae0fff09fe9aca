"""Places, passes, ops and .nb files that Paddle Lite would abort on, ignore or get wrong."""

from confc.diagnostics import Report
from confc.ir import Deployment
from confc.runtimes.lite import kernels, passes, registry
from confc.runtimes.lite.backend import LiteFacts
from confc.runtimes.lite.data import NNADAPTER, OPTIMIZER, PLACES
from confc.runtimes.lite.facts import ConfigFacts
from confc.runtimes.lite.hardware import FP16_TARGETS, kinds
from confc.runtimes.lite.places import ANY, PlaceError, parse
from confc.runtimes.lite.registry import Registry
from confc.words import brief, listing, parse_version, show, show_version, suggest

KEY, DISCARD = "lite.places", "lite.passes.discard"


def check(deployment: Deployment, report: Report) -> None:
    _check_drivers(deployment, report)
    if original := LiteFacts.of(deployment).original:
        usable = deployment.written(KEY) and not _check_targets(deployment, report)
        if usable and not _check_accelerator(deployment, report):
            _check_precision(deployment, report)
        lite = registry.load(deployment.shared.version)
        _check_discarded(deployment, lite, report)
        if original.info and not _places_are_in_doubt(deployment, report):
            _check_ops(original.info.ops, deployment, lite, report)
    if deployment.model.dialect == "nb" and deployment.model.info:
        _check_nb(deployment, report)


def _check_targets(deployment: Deployment, report: Report) -> bool:
    """Lite registers other processors' kernels as stubs, so picking one gives garbage."""
    hardware = LiteFacts.of(deployment).hardware
    here, failed, outranked = hardware.label, False, False
    for text in dict.fromkeys(deployment[KEY]):
        at = deployment.at_item(KEY, text)
        try:
            place = parse(text)
        except PlaceError as error:
            failed |= report.error("bad-value", error.message, error.help, at, deployment)
            continue
        if place.target in (*hardware.targets, ANY):
            outranked = outranked or place.target != "host"
            continue
        if place.target not in PLACES.reached_by:
            message = f"Paddle Lite has no kernels for {place.target}, so {show(text)} is no place"
            help = "remove it; NPUs are reached through lite.nnadapter.devices"
            failed |= report.error("bad-value", message, help, at, deployment)
            continue
        message = f"place {show(text)} is for {place.target}, but this deployment runs on {here}"
        help = f"remove it, or set {PLACES.reached_by[place.target]}"
        if outranked:
            message += ", so confc leaves it out"
            report.warning("wrong-hardware", message, help, at, deployment)
        else:
            message += ": Lite would pick kernels that do nothing, and return garbage"
            failed |= report.error("wrong-hardware", message, help, at, deployment)
    return failed


def _check_accelerator(deployment: Deployment, report: Report) -> bool:
    facts = ConfigFacts.of(deployment)
    accelerator, at = facts.accelerator, deployment.at(KEY)
    targets = [place.target for place in facts.places]
    if not targets:
        message = f"Lite has no kernel at any place that {KEY} stands for here"
        return report.error("bad-value", message, f"remove {KEY}, or widen it", at, deployment)
    if accelerator and accelerator not in targets:
        message = f"{KEY} has no place on {accelerator}, so the whole model would run on the CPU"
        help = f'put "{accelerator}/any/any" first, or remove {KEY}'
        return report.error("conflict", message, help, at, deployment)
    # NNAdapter takes its subgraphs before any kernel is picked, so its rank plays no part.
    if accelerator not in (None, "nnadapter") and targets[0] in kernels.CPU_TARGETS:
        message = f"{KEY} ranks {targets[0]} above {accelerator}, so most ops stay on the CPU"
        report.warning("wrong-hardware", message, f"list {accelerator} first", at, deployment)
    return False


def _check_precision(deployment: Deployment, report: Report) -> None:
    facts = ConfigFacts.of(deployment)
    precision, at = deployment["precision"], deployment.at(KEY)
    best = LiteFacts.of(deployment).hardware.targets[0]
    places = [place for place in facts.places if place.target == best]
    lowered = sorted(kind for kind in kinds(facts.places) if kind.endswith("/fp16"))
    if lowered and precision in ("stored", "fp32"):
        message = f"the place {lowered[0]} computes in fp16, but the precision is {show(precision)}"
        help = 'set precision = "fp16", or remove that place'
        report.error("precision", message, help, at, deployment)
    elif precision == "fp16" and best in FP16_TARGETS:
        floats = [place.precision for place in places if place.precision in ("fp16", "fp32")]
        if floats[:1] != ["fp16"]:
            message = f'precision is "fp16", but with these places {best} would compute in fp32'
            report.error("precision", message, f'list "{best}/fp16" first', at, deployment)


def _check_drivers(deployment: Deployment, report: Report) -> None:
    key, device = "lite.nnadapter.devices", deployment["device"]
    drivers = deployment[key] or ()
    known = registry.load(deployment.shared.version).nnadapter
    for driver in drivers:
        if driver not in known:
            code = f"unknown-option/{driver}"
            message = f"confc knows no NNAdapter driver {brief(driver)}, so it can't check its ops"
            help = suggest(driver, known, f"if it is real, add allow = [{brief(code)}]")
            report.warning(code, message, help, deployment.at_item(key, driver), deployment)
    implied = NNADAPTER.devices.get(device)
    if drivers and implied and implied not in drivers:
        message = f"device {show(device)} is the driver {show(implied)}, which {key} leaves out"
        help = "add it, or remove one of the two settings"
        report.error("conflict", message, help, deployment.at(key), deployment)


def _places_are_in_doubt(deployment: Deployment, report: Report) -> bool:
    if deployment.unknown & {KEY, "lite.nnadapter.devices"}:
        return True
    if not deployment.written(KEY):
        return False
    origins = [deployment.at(KEY), *(deployment.at_item(KEY, text) for text in deployment[KEY])]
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
    needed = [op for op in ops if not report.lifts(f"no-kernel/{op}", deployment)]
    found = kernels.coverage(needed, available, running)
    at = deployment.at(KEY)
    written = deployment.written(KEY)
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


def _check_nb(deployment: Deployment, report: Report) -> None:
    facts, hardware = ConfigFacts.of(deployment), LiteFacts.of(deployment).hardware
    at, version = deployment.at(), show_version(deployment.shared.version)
    tool = f"Lite {version}'s paddle_lite_opt --valid_targets={','.join(hardware.words)}"
    again = f"convert it again with {'the generated script' if facts.has_original else tool}"
    converter = deployment.model.facts.converter
    if converter and parse_version(converter) != deployment.shared.version:
        message = f"the .nb was converted by Lite {converter}, but the runtime is Lite {version}"
        report.warning("model-version", message, again, at, deployment)
    elif not converter and (info := deployment.model.info):
        made = f"the .nb was converted by {info.version}, a build that is no release"
        message = f"{made}, so Lite {version} may lack its kernels and abort"
        help = f'{again}, or if the runtime is that same build, add allow = ["model-version"]'
        report.warning("model-version", message, help, at, deployment)
    found, failed = {place.target for place in facts.nb_places}, False
    if foreign := sorted(found - facts.nb_allowed):
        made = f"the .nb was made for {listing(foreign)}"
        message = f"{made}, but this deployment runs on {hardware.label}: Lite would return garbage"
        setting = PLACES.reached_by.get(foreign[0])
        help = f"{again}, or set {setting}" if setting else again
        failed = report.error("wrong-hardware", message, help, at, deployment)
    elif found and facts.accelerator and facts.accelerator not in found:
        message = f"the .nb has no kernel on {facts.accelerator}, so it would run on the CPU"
        failed = report.error("wrong-hardware", message, again, at, deployment)
    if found and not failed:
        _check_nb_precision(deployment, again, report)


def _check_nb_precision(deployment: Deployment, again: str, report: Report) -> None:
    facts = ConfigFacts.of(deployment)
    found, at = kinds(facts.nb_places), deployment.at("precision")
    precision = show(deployment["precision"])
    if found - facts.nb_allowed:
        message = f"the .nb was converted to fp16, but the precision is {precision}"
        report.error("precision", message, f"{again}, or remove precision", at, deployment)
    elif facts.nb_required - found:
        message = f"the precision is {precision}, but the .nb has no fp16 kernel"
        flag = "" if facts.has_original else " --enable_fp16=true"
        if facts.accelerator == "xpu":
            again, flag = "list its .pdmodel in path, and run the generated script", " on an XPU"
        report.error("precision", message, again + flag, at, deployment)
