"""Which of a record's specs is this one, now that it may have been renamed or moved."""

import os
from collections.abc import Collection
from pathlib import Path

from confc.diagnostics import Report
from confc.ir import Program
from confc.outputs import render
from confc.write.record import Entry, Record


def name_of(spec: Path, folder: Path) -> str:
    """Its path from the output folder. A spec that is a link stays one: its paths start there."""
    place = os.path.join(os.path.realpath(spec.parent), spec.name)
    try:
        path = Path(os.path.relpath(place, os.path.realpath(folder))).as_posix()
    except ValueError:  # another drive of Windows
        path = spec.name
    return path if "/" in path else f"./{path}"


def place_of(owner: str, spec: Path, folder: Path) -> str:
    """Where that spec was. One that is known by its file name alone is looked for beside ours."""
    base = os.path.realpath(folder if "/" in owner else spec.parent)
    return os.path.normpath(os.path.join(base, owner))


def unclaimed(record: Record, spec: Path, folder: Path) -> list[str]:
    """The record's other specs that this one may be: those that are gone, or have its name."""
    own = name_of(spec, folder)
    others = {name: place_of(name, spec, folder) for name in record.specs if name != own}
    return [
        name
        for name, place in others.items()
        # On a disk that is blind to case, another spelling leads to this very file.
        if not os.path.exists(place) or _is_same(place, spec)
    ]


def _is_same(place: str, spec: Path) -> bool:
    return os.path.lexists(spec) and os.path.samestat(os.lstat(place), os.lstat(spec))


def continued(names: Collection[str], record: Record, program: Program) -> list[str]:
    """Those of them that wrote a file which this spec writes.

    Being gone is no proof, since a checkout may hold only one of several services.
    """
    folders = {path.partition("/")[0] for name in names for path in record.specs[name].files}
    targets = tuple(target for target in program.targets if target.code_name in folders)
    paths = _paths(program._replace(targets=targets, templates=None))
    # Services may share their templates, so those count only where there is nothing else.
    paths = paths or _paths(program._replace(targets=targets))
    return [name for name in names if not paths.isdisjoint(record.specs[name].files)]


def _paths(program: Program) -> set[str]:
    return {file.path for file in render(program, Report())}


def remains(entry: Entry, folder: Path) -> list[str]:
    return [path for path in entry.files if os.path.lexists(folder / path)]
