"""Mistakes that a table can state: the rows `[[rule]]` and `[[passthrough]]`."""

from confc.diagnostics import Report
from confc.ir import Deployment
from confc.rules.conditions import Values
from confc.rules.rows import Rows
from confc.rules.vocabulary import fill
from confc.words import brief, suggest


def check_rules(deployment: Deployment, rows: Rows, values: Values, report: Report) -> None:
    for rule in rows.rule:
        if rule.when.holds(values) and deployment.unknown.isdisjoint(rule.when.keys):
            at = deployment.at(*(rule.at or rule.when.keys))
            message, help = fill(rule.message, values), fill(rule.help, values)
            report.add(rule.severity, rule.code, message, help, at, deployment)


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
                message = (
                    f"confc knows no key {brief(name)} in {row.table}; "
                    f"if {title} does not either, it {row.otherwise}"
                )
                help = suggest(name, row.keys, f"if it is real, add allow = [{brief(code)}]")
                report.warning(code, message, help, at, deployment)
