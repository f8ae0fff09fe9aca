"""Fits probe's tables to the spec that they are to join."""

from collections.abc import Mapping
from pathlib import Path

from confc.diagnostics import Report
from confc.pipeline import analyse, joined_schema
from confc.resolve.files import ModelFiles
from confc.spec.layers import read_spec
from confc.trial.toml_text import plain
from confc.trial.unit import assignments
from confc.words import show_key

Tables = Mapping[str, Mapping[str, object]]


def table_text(name: str, settings: Mapping[str, object]) -> str:
    return "\n".join([f"[{show_key(('targets', name))}]", *assignments(settings)])


def fit(spec: Path, tables: Tables) -> tuple[Tables, dict[str, str]]:
    """The tables, some now for only a few models, and why each of the others would break it."""
    read = read_spec(spec, None, (), joined_schema(), Report())
    if read is None:
        return tables, dict.fromkeys(tables, "it has a mistake, which confc check shows")
    text, files = plain(spec.read_bytes()), ModelFiles(spec.parent)
    misfits = {name: "it has a target of this name" for name in tables if name in read.targets}
    if not read.models:
        return tables, misfits
    fitted = dict(tables)

    def errors(added: Tables, *names: str) -> list[str]:
        report = Report()
        whole = "\n".join([text, *(table_text(*table) for table in added.items())])
        analyse(spec, report, text=whole, targets=names, files=files)
        return [found.message for found in report.diagnostics() if found.severity == "error"]

    def problem(name: str, **more: object) -> str | None:
        # Beside the others, one of which may be what a setting of the spec is there for.
        added = {other: table for other, table in fitted.items() if other not in misfits}
        found = errors({**added, name: {**tables[name], **more}}, name)
        return next((message for message in found if message not in own), None)

    own = errors({})
    for name in (name for name in tables if name not in misfits):
        if why := problem(name):
            only = [model for model in read.models if not problem(name, only=[model])]
            if only and not problem(name, only=only):
                fitted[name] = {**tables[name], "only": only}
            else:
                misfits[name] = why
    # A table can also spoil another target, or the spec as a whole.
    kept = {name: table for name, table in fitted.items() if name not in misfits}
    while kept and (new := [message for message in errors(kept) if message not in own]):
        fewer = ({other: kept[other] for other in kept if other != name} for name in kept)
        rest = next((some for some in fewer if new[0] not in errors(some)), {})
        misfits |= dict.fromkeys(kept.keys() - rest.keys(), new[0])
        kept = rest
    return fitted, misfits
