"""Variables that a file in `emit` could not carry, or that a reader would get wrong."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from confc.diagnostics import Origin, Report
from confc.ir import Target
from confc.tables import load_table
from confc.tables.runtime import runtime_table
from confc.words import listing, show


def check_target(target: Target, report: Report) -> None:
    env = target.env
    if not env:
        return
    table = load_table("env.toml")
    dialects = [word for word in target.emit if word in table["limits"]]
    for name in [] if dialects else target.variables_like(table["read_at_launch"]):
        message = f"{name} is read as a process starts, so generated code sets it too late"
        help = 'add an env file, such as "sh", to emit, and read it before you start the program'
        report.warning("no-effect", message, help, target.at(f"env.{name}").key, target)
    for name, value in env.items():
        refused = {
            dialect: reason
            for dialect in dialects
            for reason in _refusals(table, dialect, name, value)
        }
        for reason in dict.fromkeys(refused.values()):
            files = listing(show(dialect) for dialect in refused if refused[dialect] == reason)
            message = f"{files} in emit can't carry {name}: {reason}"
            help = f"change the variable, or take {files} out of emit"
            report.error("env-value", message, help, target.at(f"env.{name}"), target)
        if "env" in dialects and not refused:
            _check_bare(table, name, value, target, report)
    for dialect in dialects:
        _check_total(dialect, table["limits"][dialect].get("total"), target, report)
    if target.platform.startswith("windows"):
        _check_windows(target, report)


def check_readers(targets: Sequence[Target], report: Report) -> None:
    """Paddle's flags that reach no target with Paddle in it."""
    read: set[Origin] = set()
    unread: list[tuple[str, Origin, Target]] = []
    for target in targets:
        for name in target.variables_like(["FLAGS_*"]):
            at = target.at(f"env.{name}")
            if not target.runtime or "flags" in runtime_table(target.runtime).checks:
                read.add(at)
            else:
                unread.append((name, at, target))
    for name, at, target in unread:
        if at not in read:
            code = f"unknown-flag/{name}"
            message = f"{name} is not read by {runtime_table(target.runtime).title}"
            help = f'remove it; if your own program reads it, allow = ["{code}"]'
            report.warning(code, message, help, at.key, target)


def _refusals(table: dict[str, Any], dialect: str, name: str, value: str) -> Iterator[str]:
    longest = table["limits"][dialect]["longest"]
    if _size(name, value) > longest:
        yield f"it is longer than {longest:,} bytes"
    for row in table["refused"]:
        if row["dialect"] == dialect:
            pattern, text = (row["name"], name) if "name" in row else (row["value"], value)
            if re.search(pattern, text):
                yield row["because"]


def _size(name: str, value: str) -> int:
    return len(f"{name}={value}".encode())


def _check_bare(
    table: dict[str, Any], name: str, value: str, target: Target, report: Report
) -> None:
    readers = [
        row["reader"]
        for row in table["misread"]
        if re.search(row["value"], value)
        or ("dialect" in row and any(_refusals(table, row["dialect"], name, value)))
    ]
    if readers:
        code = f"env-ambiguous/{name}"
        report.warning(
            code,
            f"{listing(readers)} would misread {name} in the bare .env file",
            f'docker and kubectl read it right; if only they read it, allow = ["{code}"]. '
            'Otherwise take "env" out of emit, and use the reader\'s own dialect',
            target.at(f"env.{name}"),
            target,
        )


def _check_total(dialect: str, limit: int | None, target: Target, report: Report) -> None:
    if limit and (total := sum(_size(*pair) for pair in target.env.items())) > limit:
        report.error(
            "env-value",
            f"{show(dialect)} in emit can't carry {total:,} bytes of variables, only {limit:,}",
            "move the long values into files",
            target.at_item("emit", dialect),
            target,
        )


def _check_windows(target: Target, report: Report) -> None:
    seen: dict[str, str] = {}
    for name, value in target.env.items():
        at = target.at(f"env.{name}")
        if (other := seen.setdefault(name.upper(), name)) != name:
            message = f"{name} and {other} are one variable on Windows, which ignores letter case"
            report.error("conflict", message, "remove one of the two", at.key, target)
        if not value and "powershell" in target.emit:
            code = f"env-ambiguous/{name}"
            message = f"PowerShell before 7.5 would remove {name} instead of making it empty"
            report.warning(code, message, f'give it a value, or allow = ["{code}"]', at, target)
