"""The places of a spec or a .nb: unknown ones, and those that hardware or precision contradicts."""

from confc.diagnostics import Report
from confc.ir import Deployment
from confc.runtimes.lite import registry
from confc.runtimes.lite.backend import LiteFacts
from confc.runtimes.lite.data import NNADAPTER
from confc.runtimes.lite.facts import ConfigFacts
from confc.runtimes.lite.hardware import FP16_TARGETS, kinds
from confc.runtimes.lite.kernels import CPU_TARGETS
from confc.runtimes.lite.places import ANY, PlaceError, parse, readable
from confc.words import brief, listing, parse_version, show, show_version, suggest

KEY = "lite.places"
# What a spec says to have each accelerator.
REACHED_BY = {
    "opencl": 'device = "gpu"',
    "metal": 'device = "gpu" and platform = "macos-arm64"',
    "xpu": 'device = "kunlunxin"',
    "nnadapter": 'device = "timvx" or "ascend", or lite.nnadapter.devices',
    "arm": 'platform = "linux-aarch64", "android-arm64" or "macos-arm64"',
    "x86": 'platform = "linux-x86_64" or "windows-x86_64"',
}


def check_places(deployment: Deployment, report: Report) -> None:
    _check_drivers(deployment, report)
    if not deployment.written(KEY) or not ConfigFacts.of(deployment).has_original:
        return
    if not _check_targets(deployment, report) and not _check_accelerator(deployment, report):
        _check_precision(deployment, report)


def _check_targets(deployment: Deployment, report: Report) -> bool:
    """Lite registers other processors' kernels as stubs, so picking one gives garbage."""
    hardware = LiteFacts.of(deployment).hardware
    here, failed, outranked = hardware.label, False, False
    for text in deployment[KEY]:
        try:
            parse(text)
        except PlaceError as error:
            at = deployment.at_item(KEY, text)
            failed |= report.error("bad-value", str(error), error.help, at, deployment)
    for text, place in readable(deployment[KEY]).items():
        if place.target in (*hardware.targets, ANY):
            outranked = outranked or place.target != "host"
            continue
        at = deployment.at_item(KEY, text)
        if place.target not in REACHED_BY:
            message = f"Paddle Lite has no kernels for {place.target}, so {show(text)} is no place"
            help = "remove it; NPUs are reached through lite.nnadapter.devices"
            failed |= report.error("bad-value", message, help, at, deployment)
            continue
        message = f"place {show(text)} is for {place.target}, but this deployment runs on {here}"
        help = f"remove it, or set {REACHED_BY[place.target]}"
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
    if accelerator not in (None, "nnadapter") and targets[0] in CPU_TARGETS:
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


def check_nb(deployment: Deployment, report: Report) -> None:
    if deployment.model.dialect != "nb" or deployment.model.info is None:
        return
    facts, hardware = ConfigFacts.of(deployment), LiteFacts.of(deployment).hardware
    at, version = deployment.at(), show_version(deployment.shared.version)
    tool = f"Lite {version}'s paddle_lite_opt --valid_targets={','.join(hardware.words)}"
    again = f"convert it again with {'the generated script' if facts.has_original else tool}"
    converter = deployment.model.facts.converter
    if converter and parse_version(converter) != deployment.shared.version:
        message = f"the .nb was converted by Lite {converter}, but the runtime is Lite {version}"
        report.warning("model-version", message, again, at, deployment)
    found, failed = {place.target for place in facts.nb_places}, False
    if foreign := sorted(found - facts.nb_allowed):
        made = f"the .nb was made for {listing(foreign)}"
        message = f"{made}, but this deployment runs on {hardware.label}: Lite would return garbage"
        help = again + (f", or set {REACHED_BY[foreign[0]]}" if foreign[0] in REACHED_BY else "")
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
