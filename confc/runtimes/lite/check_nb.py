"""A .nb that was converted for other hardware, another precision or another version."""

from confc.diagnostics import Report
from confc.ir import Deployment
from confc.runtimes.lite.backend import LiteFacts
from confc.runtimes.lite.check_places import REACHED_BY
from confc.runtimes.lite.facts import ConfigFacts
from confc.runtimes.lite.hardware import kinds
from confc.words import listing, parse_version, show, show_version


def check_nb(deployment: Deployment, report: Report) -> None:
    info = deployment.model.info
    if deployment.model.dialect != "nb" or info is None:
        return
    again = _how_to_convert(deployment)
    converter, version = info.facts.converter, deployment.shared.version
    if converter and parse_version(converter) != version:
        message = f"the .nb was converted by Lite {converter}, but the runtime is Lite "
        report.warning(
            "model-version", message + show_version(version), again, deployment.at(), deployment
        )
    if ConfigFacts.of(deployment).nb_places and not _check_hardware(deployment, again, report):
        _check_precision(deployment, again, report)


def _how_to_convert(deployment: Deployment) -> str:
    if ConfigFacts.of(deployment).has_original:
        return "convert it again with the generated script"
    words = ",".join(LiteFacts.of(deployment).hardware.words)
    version = show_version(deployment.shared.version)
    return f"convert it again with Lite {version}'s paddle_lite_opt --valid_targets={words}"


def _check_hardware(deployment: Deployment, again: str, report: Report) -> bool:
    facts = ConfigFacts.of(deployment)
    found = {place.target for place in facts.nb_places}
    here = " and ".join(LiteFacts.of(deployment).hardware.targets[:-1])
    if foreign := sorted(found - facts.nb_allowed):
        message = (
            f"the .nb was made for {listing(foreign)}, but this deployment runs on {here}: "
            "Lite would return garbage"
        )
        help = again + (f", or set {REACHED_BY[foreign[0]]}" if foreign[0] in REACHED_BY else "")
        return report.error("wrong-hardware", message, help, deployment.at(), deployment)
    if (accelerator := facts.accelerator) and accelerator not in found:
        message = f"the .nb has no kernel on {accelerator}, so it would run on the CPU"
        return report.error("wrong-hardware", message, again, deployment.at(), deployment)
    return False


def _check_precision(deployment: Deployment, again: str, report: Report) -> None:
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
