"""Mistakes that a table can state: rules, the platforms of devices, and passed-through keys."""

from confc.diagnostics import Report
from confc.ir import Deployment
from confc.rules.conditions import Values
from confc.rules.rows import Rows
from confc.rules.vocabulary import fill
from confc.tables import PLATFORMS
from confc.words import brief, listing, show, suggest


def check_rules(deployment: Deployment, rows: Rows, values: Values, report: Report) -> None:
    for rule in rows.rule:
        if rule.when.holds(values) and deployment.unknown.isdisjoint(rule.when.keys):
            keys = rule.at or rule.when.keys
            if rule.severity == "warning" and _is_advised(keys[0], rows, values):
                continue
            at = deployment.at(*keys)
            message, help = fill(rule.message, values), fill(rule.help, values)
            report.add(rule.severity, rule.code, message, help, at, deployment)


def _is_advised(key: str, rows: Rows, values: Values) -> bool:
    """Whether this list is the very one that the help of some fault says to write."""
    lists = (way.set.get(key) for fault in rows.fault for way in fault.way if way.cost)
    return isinstance(values.get(key), tuple) and values[key] in lists


def check_platform(deployment: Deployment, report: Report) -> None:
    device, platform = deployment["device"], deployment["platform"]
    if (platforms := PLATFORMS.get(device)) and platform not in platforms:
        message = f"device {show(device)} does not exist on {platform}"
        help = f"set platform = {listing(map(show, platforms), 'or')}, or choose another device"
        at = deployment.at("platform", "device")
        report.error("unsupported-platform", message, help, at, deployment)


def check_passthroughs(
    deployment: Deployment, rows: Rows, values: Values, title: str, report: Report
) -> None:
    """Keys of an open table that the runtime would not read."""
    for row in rows.passthrough:
        for name in deployment.entries(row.table) if row.when.holds(values) else ():
            at = deployment.at(f"{row.table}.{name}").key
            if owner := row.owned.get(name):
                message = f"{brief(name)} in {row.table} would overrule the setting {owner}"
                help = f"set {owner} instead, so that confc can check it"
                report.error("conflict", message, help, at, deployment)
            elif name not in row.keys:
                code = f"unknown-option/{name}"
                unknown = f"confc knows no key {brief(name)} in {row.table}"
                message = f"{unknown}; if {title} does not either, it {row.otherwise}"
                help = suggest(name, row.keys, f"if it is real, add allow = [{brief(code)}]")
                report.warning(code, message, help, at, deployment)
