"""Ops of a .pdmodel that a backend can't convert into its own, or converts wrongly."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

from confc.diagnostics import Report
from confc.ir import Deployment, Model, Version
from confc.models.info import Pattern, Sight
from confc.rules.loader import read_table
from confc.runtimes.base import Release
from confc.words import brief, show, show_version

TO_ONNX = "convert the model with a current paddle2onnx, and give path the ONNX file"
TO_PADDLE = "use the runtime paddle"


class _Added(NamedTuple):
    backends: tuple[str, ...]
    since: Release
    ops: str


class _Lack(NamedTuple):
    """A form of an op that the backend otherwise has."""

    backends: tuple[str, ...]
    ops: str
    pattern: Pattern
    says: str  # follows the op's name in a message
    wrong: bool = False  # it runs, and gives wrong numbers
    help: str = ""


class _Table(NamedTuple):
    added: tuple[_Added, ...] = ()
    lack: tuple[_Lack, ...] = ()


@cache
def _table(file: Path) -> _Table:
    return read_table(file, _Table)


@cache
def first_versions(file: Path, backend: str) -> dict[str, Version]:
    """Each op that the backend converts, and since which version."""
    rows = (row for row in _table(file).added if backend in row.backends)
    return {op: row.since for row in rows for op in row.ops.split()}


class Converter(NamedTuple):
    """A reader of .pdmodel files, as it is in one version of a runtime."""

    table: Path
    backend: str
    runtime: str
    version: Version
    help: str = f"{TO_PADDLE}; or {TO_ONNX}"  # for what no version converts
    subject: str = ""  # its name in messages, if it is not the deployment's backend

    def check(self, model: Model, deployment: Deployment, report: Report) -> None:
        if model.dialect != "pdmodel":
            return
        own = f"backend {show(self.backend)} of {self.runtime}@{show_version(self.version)}"
        at, told = deployment.at("engine", "backend"), set()
        for sight, says, wrong, help in self._lacks(model.facts.sights):
            code = f"known-fault/wrong-{sight.op}" if wrong else f"no-kernel/{sight.op}"
            if code not in told:
                told.add(code)
                verb = "miscomputes" if wrong else "can't convert"
                node = ", ".join(filter(None, [sight.dtype, f"node {brief(sight.node)}"]))
                what = " ".join(filter(None, ["the op", sight.op, says, f"({node})"]))
                report.error(code, f"{self.subject or own} {verb} {what}", help, at, deployment)

    def _lacks(self, sights: tuple[Sight, ...]) -> Iterator[tuple[Sight, str, bool, str]]:
        known = first_versions(self.table, self.backend)
        rows = [row for row in _table(self.table).lack if self.backend in row.backends]
        for sight in sorted(sights):
            if known and sight.op not in known:
                yield sight, "", False, self.help
            elif known and known[sight.op] > self.version:
                newer = f"use {self.runtime}@{show_version(known[sight.op])} or later"
                yield sight, "", False, f"{newer}; or {TO_ONNX}"
            for row in rows:
                if row.pattern == sight.pattern and sight.op in row.ops.split():
                    help = "; or ".join(filter(None, [row.help, self.help]))
                    yield sight, row.says, row.wrong, help
