"""The provider that a deployment leads to, and its options in that provider's spelling."""

import re
from collections.abc import Mapping
from functools import cache
from typing import NamedTuple

from confc.diagnostics import Report
from confc.ir import Deployment, as_text
from confc.rules.loader import read_only_key, read_table
from confc.runtimes.base import Release
from confc.runtimes.onnxruntime.backend import TABLES
from confc.words import brief, listing, show, show_key, show_version

CUSTOM = "custom:"
_SWITCH = {"1": True, "true": True, "0": False, "false": False}


class Provider(NamedTuple):
    name: str
    install: str
    plugin: str = ""
    words: bool = False
    probed: bool = False
    switches: tuple[str, ...] = ()
    counts: tuple[str, ...] = ()
    choices: Mapping[str, tuple[str, ...]] = {}
    since: Mapping[str, Release] = {}

    def spelt(self, option: str, value: object) -> str:
        if isinstance(value, bool) or option in self.switches:
            value = _SWITCH.get(as_text(value).lower(), value)
        return str(value).lower() if self.words and isinstance(value, bool) else as_text(value)


@cache
def providers() -> Mapping[str, Provider]:
    return read_table(TABLES / "providers.toml", dict[str, Provider])


def providers_of(deployment: Deployment) -> list[Provider]:
    """In the order in which they are offered the graph. The CPU's is implied."""
    known, device = providers(), deployment["device"]
    found = [known[word] for word in (deployment["engine"], device) if word in known]
    if device.startswith(CUSTOM):
        name = device.removeprefix(CUSTOM)
        other = Provider(name, "its maker's package, or name its library in ort.plugin")
        found.append(known.get(_word_for(name), other)._replace(probed=True))
    return found


def has_own_cpp_call(deployment: Deployment) -> bool:
    custom = deployment["device"].startswith(CUSTOM) and not deployment.get("ort.plugin")
    return custom and deployment["device"].removeprefix(CUSTOM) in _not_by_name()


@cache
def _not_by_name() -> tuple[str, ...]:
    return read_only_key(TABLES / "cpp_names.toml", "not_by_name", tuple[str, ...])


def _word_for(name: str) -> str:
    return next((word for word, provider in providers().items() if provider.name == name), "")


def options_of(deployment: Deployment) -> dict[str, str]:
    """The entries of `ort.provider`, as the first provider reads them."""
    entries = deployment.entries("ort.provider").items()
    first = providers_of(deployment)[:1]
    return {name: provider.spelt(name, value) for provider in first for name, value in entries}


def is_on(value: object) -> bool:
    return _SWITCH.get(as_text(value).lower(), False)


def check_provider(deployment: Deployment, report: Report) -> None:
    for provider in providers_of(deployment)[:1]:
        for option, text in options_of(deployment).items():
            _check_release(provider, option, deployment, report)
            _check_value(provider, option, text, deployment, report)
        if deployment["device"].startswith(CUSTOM):
            _check_custom(provider, deployment, report)


def _check_release(provider: Provider, option: str, deployment: Deployment, report: Report) -> None:
    version = deployment.shared.version
    if (first := provider.since.get(option, version)) > version:
        message = f"{provider.name} has no {option} in ONNX Runtime {show_version(version)}, "
        message += "so the load fails"
        help = f"remove it, or use onnxruntime@{show_version(first)}"
        at = deployment.at(f"ort.provider.{option}").key
        report.warning(f"unknown-option/{option}", message, help, at, deployment)


def _check_value(
    provider: Provider, option: str, text: str, deployment: Deployment, report: Report
) -> None:
    choices = provider.choices.get(option)
    if option in provider.switches and text not in _SWITCH:
        help = "write true or false"
    elif option in provider.counts and not re.fullmatch("-?[0-9]+", text):
        help = "write a whole number, without a unit"
    elif choices and text not in choices:
        help = f"write {listing(map(show, choices), 'or')}"
    else:
        return
    key = f"ort.provider.{option}"
    message = f"{provider.name} does not take {brief(deployment[key])} for {option}"
    report.error(f"unknown-option/{option}", message, help, deployment.at(key), deployment)


def _check_custom(provider: Provider, deployment: Deployment, report: Report) -> None:
    name, at = provider.name, deployment.at("device")
    if word := _word_for(name):
        line = f"{'engine' if word in ('tensorrt', 'openvino') else 'device'} = {show(word)}"
        message = f"as a custom provider, {name} gets its own defaults, precision included"
        report.note("precision", message, f"confc sets and checks them with {line}", at, deployment)
        return
    if not name.endswith("ExecutionProvider") and not deployment.get("ort.plugin"):
        message = f"{brief(name)} is not how ONNX Runtime spells a provider"
        help = 'copy it from get_available_providers(), such as "custom:XnnpackExecutionProvider"'
        report.warning(f"unknown-option/{name}", message, help, at, deployment)
    for option, value in deployment.entries("ort.provider").items():
        if isinstance(value, bool):
            key = show_key(("ort", "provider", option))
            message = f"{key} is passed as {show(as_text(value))}, which {name} may not read"
            help = 'write the text that it documents, such as "1" or "true"'
            at = deployment.at(f"ort.provider.{option}")
            report.warning(f"unknown-option/{option}", message, help, at, deployment)
