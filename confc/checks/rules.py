"""Mistakes that a table can state: the `[[rule]]` rows."""

from confc.diagnostics import Report
from confc.ir import Deployment
from confc.tables.runtime import runtime_table
from confc.words import fill


def check_deployment(deployment: Deployment, report: Report) -> None:
    values = deployment.values
    for rule in runtime_table(values["runtime"]).rules:
        if rule.when.holds(values) and deployment.unknown.isdisjoint(rule.when.keys):
            at = deployment.at(*(rule.at or rule.when.keys))
            message, help = fill(rule.message, values), fill(rule.help, values)
            report.add(rule.severity, rule.code, message, help, at, deployment)
