"""Variables that no library of a target reads, or that its system would take for one."""

from collections.abc import Sequence

from confc.diagnostics import Origin, Report
from confc.ir import Target
from confc.runtimes import load_runtime, manifests, runtimes
from confc.spec.schema import SpecSchema


def check_readers(targets: Sequence[Target], schema: SpecSchema, report: Report) -> None:
    """A library's own variables that reach no target with that library in it."""
    read: set[Origin] = set()
    unread: list[tuple[str, Origin, Target]] = []
    for library in (manifest for manifest in manifests().values() if manifest.reads):
        for target in targets:
            for name in target.variables_like(library.reads):
                at, words = target.at(f"env.{name}"), library.spec.words["backend"]
                if not target.runtime or load_runtime(target.runtime, schema).used(words):
                    read.add(at)
                elif not target.switched_off:
                    unread.append((name, at, target))
    for name, at, target in unread:
        if at not in read and not at.included:
            code = f"unknown-flag/{name}"
            message = f"{name} is not read by {runtimes()[target.runtime].title}"
            help = f'remove it; if your own program reads it, allow = ["{code}"]'
            report.warning(code, message, help, at.key, target)


def check_letter_case(target: Target, report: Report) -> None:
    seen: dict[str, str] = {}
    for name in target.env if target.platform.startswith("windows") else ():
        if (other := seen.setdefault(name.upper(), name)) != name:
            message = f"{name} and {other} are one variable on Windows, which ignores letter case"
            at = target.at(f"env.{name}").key
            report.error("conflict", message, "remove one of the two", at, target)
