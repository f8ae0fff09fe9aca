"""A file in `emit` that is of no use without another."""

from confc.diagnostics import Report
from confc.ir import Target


def check_target(target: Target, report: Report) -> None:
    if "cmake" in target.emit and "cpp" not in target.emit and "c" not in target.emit:
        report.error(
            "conflict",
            'emit has "cmake", but no header for it to offer',
            'add "cpp" or "c" to emit',
            target.at_item("emit", "cmake"),
            target,
        )
