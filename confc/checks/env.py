"""Environment values that a file in `emit` could not carry."""

from confc.diagnostics import Report
from confc.ir import Target


def check_target(target: Target, report: Report) -> None:
    for name, value in target.env.items():
        if "env" in target.emit and ("\n" in value or "\r" in value):
            report.error(
                "env-value",
                f"the value of {name} holds a line break, which the env file can't carry",
                'remove the line break, or take "env" out of emit',
                target.at(f"env.{name}"),
                target,
            )
