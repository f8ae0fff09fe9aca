"""Keys of an open table, such as `ort.config`, that the runtime would not read."""

from confc.diagnostics import Report
from confc.ir import Deployment
from confc.tables.runtime import runtime_table
from confc.words import brief, suggest


def check_deployment(deployment: Deployment, report: Report) -> None:
    table = runtime_table(deployment["runtime"])
    for row in table.passthroughs:
        if not row.when.holds(deployment.values):
            continue
        for name in deployment.entries(row.table):
            at = deployment.at(f"{row.table}.{name}").key
            if name in row.owned:
                message = (
                    f"{brief(name)} in {row.table} would overrule the setting {row.owned[name]}"
                )
                help = f"set {row.owned[name]} instead, so that confc can check it"
                report.error("conflict", message, help, at, deployment)
            elif name not in row.keys:
                code = f"unknown-option/{name}"
                message = (
                    f"confc knows no key {brief(name)} in {row.table}; "
                    f"if {table.title} does not either, it {row.otherwise}"
                )
                help = suggest(name, row.keys, f"if it is real, add allow = [{brief(code)}]")
                report.warning(code, message, help, at, deployment)
