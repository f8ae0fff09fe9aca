"""Ops of a model that a backend can't convert into its own. Start-up would fail or abort."""

from functools import cache
from pathlib import Path
from typing import NamedTuple

from confc.diagnostics import Report
from confc.ir import Deployment, Version
from confc.rules.loader import read_only_key
from confc.runtimes.base import Release
from confc.words import show, show_version

TO_ONNX = "convert the model with a current paddle2onnx, and give path the ONNX file"


class _Added(NamedTuple):
    backends: tuple[str, ...]
    since: Release
    ops: str


@cache
def first_versions(file: Path, backend: str) -> dict[str, Version]:
    """Each op that the backend converts, and since which version."""
    rows = read_only_key(file, "added", tuple[_Added, ...])
    return {op: row.since for row in rows if backend in row.backends for op in row.ops.split()}


class Converter(NamedTuple):
    """A reader of .pdmodel files, as it is in one version of a runtime."""

    table: Path
    backend: str
    runtime: str
    version: Version
    help: str = TO_ONNX  # for an op that no version converts
    subject: str = ""  # its name in messages, if it is not the deployment's backend

    def check(self, deployment: Deployment, report: Report) -> None:
        if deployment.model.dialect != "pdmodel":
            return
        known = first_versions(self.table, self.backend)
        own = f"backend {show(self.backend)} of {self.runtime}@{show_version(self.version)}"
        for op in sorted(deployment.shared.ops or ()) if known else ():
            if op in known and known[op] <= self.version:
                continue
            help = self.help
            if op in known:
                help = f"use {self.runtime}@{show_version(known[op])} or later; or {TO_ONNX}"
            message = f"{self.subject or own} can't convert the op {op}"
            at = deployment.at("engine", "backend")
            report.error(f"no-kernel/{op}", message, help, at, deployment)
