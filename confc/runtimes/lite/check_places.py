"""Paddle Lite's places: unknown ones, and those that the hardware or the precision contradicts."""

from confc.diagnostics import Report
from confc.ir import Deployment
from confc.runtimes.lite import registry
from confc.runtimes.lite.backend import LiteFacts
from confc.runtimes.lite.data import NNADAPTER
from confc.runtimes.lite.facts import ConfigFacts
from confc.runtimes.lite.hardware import FP16_TARGETS, kinds, readable
from confc.runtimes.lite.kernels import CPU_TARGETS
from confc.runtimes.lite.places import ANY, PlaceError, parse
from confc.words import brief, show, suggest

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
    failed = _check_spelling(deployment, report) | _check_targets(deployment, report)
    if not failed and not _check_accelerator(deployment, report):
        _check_precision(deployment, report)


def _check_spelling(deployment: Deployment, report: Report) -> bool:
    failed = False
    for text in deployment[KEY]:
        try:
            parse(text)
        except PlaceError as error:
            at = deployment.at_item(KEY, text)
            failed |= report.error("bad-value", str(error), error.help, at, deployment)
    return failed


def _check_targets(deployment: Deployment, report: Report) -> bool:
    """Lite registers other processors' kernels as stubs, so picking one gives garbage."""
    hardware = LiteFacts.of(deployment).hardware
    failed = outranked = False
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
        here = " and ".join(hardware.targets[:-1])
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
