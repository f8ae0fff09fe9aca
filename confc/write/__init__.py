"""The one file writer: only what changed, only what is confc's own, and all of it or none."""

import errno
import os
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple

from confc.write import record
from confc.write.folder import Kind, Transaction, claim, kind_of, lock, read
from confc.write.record import Record

_INTERIM = record.NAME + ".interim"


class OutputFile(NamedTuple):
    path: str  # TARGET/FILE
    content: bytes
    executable: bool = False


class Conflict(NamedTuple):
    path: str
    reason: Literal["foreign", "edited"]


@dataclass(frozen=True)
class Outcome:
    written: tuple[str, ...] = ()
    removed: tuple[str, ...] = ()
    unchanged: tuple[str, ...] = ()
    conflicts: tuple[Conflict, ...] = ()


def write_files(
    folder: Path,
    files: Iterable[OutputFile],
    *,
    owner: str,
    targets: Collection[str] | None = None,
    force: bool = False,
    check: bool = False,
) -> Outcome:
    """Make `folder` hold `files`, and no longer what the spec `owner` wrote there before.

    `targets` limits removal to those folders. A conflict stops every change; with `force` there
    are none. `check` only says what would change. An exception leaves the folder as it was.
    """
    if check:
        with lock(folder, exclusive=False):
            plan = _Plan(folder, owner, force, None)
            plan.survey(files, targets)
    else:
        with claim(folder), Transaction(folder) as transaction:
            plan = _Plan(folder, owner, force, transaction)
            plan.survey(files, targets)
            if plan.conflicts:
                return Outcome((), (), tuple(plan.unchanged), tuple(plan.conflicts))
            _commit(plan, transaction)
    return Outcome(
        tuple(plan.written), tuple(plan.removed), tuple(plan.unchanged), tuple(plan.conflicts)
    )


class _Plan:
    """What a build has to change. With a transaction, new contents are staged as they come."""

    def __init__(
        self, folder: Path, owner: str, force: bool, transaction: Transaction | None
    ) -> None:
        self.root = os.path.join(folder, "")
        self.owner = owner
        self.force = force
        self.transaction = transaction
        self.record_kind = kind_of(self.root + record.NAME)
        self.record_bytes = read(self.root + record.NAME) if self.record_kind == "file" else b""
        self.others = self._parse_record()
        self.mine = self.others.pop(owner, {})
        self.folders: dict[str, Kind] = {}
        self.digests: dict[str, str] = {}
        self.written: dict[str, Kind] = {}  # each with what is there now
        self.stale: list[str] = []
        self.removed: list[str] = []
        self.unchanged: list[str] = []
        self.conflicts: list[Conflict] = []
        self._spellings = {path.casefold(): path for path in self.mine}
        self._respelt: set[str] = set()

    def survey(self, files: Iterable[OutputFile], targets: Collection[str] | None) -> None:
        for file in files:
            self._consider(file)
        chosen = None if targets is None else set(targets)
        for path in self.mine:
            if path not in self.digests and (chosen is None or _target(path) in chosen):
                self.stale.append(path)
                self._consider_stale(path)

    def _parse_record(self) -> Record:
        path = self.root + record.NAME
        if self.record_kind == "folder":
            raise OSError(errno.EISDIR, os.strerror(errno.EISDIR), path)
        try:
            return record.parse(self.record_bytes)
        except OSError as error:
            if self.force:
                return {}
            error.filename = path
            raise

    def _kind(self, path: str) -> Kind:
        """What is at `path`, never looking through a link in place of its folder."""
        target = _target(path)
        if target not in self.folders:
            self.folders[target] = kind_of(self.root + target)
        return kind_of(self.root + path) if self.folders[target] == "folder" else "missing"

    def _consider(self, file: OutputFile) -> None:
        path = file.path
        if not record.is_output_path(path) or path in self.digests:
            raise ValueError(f"not a unique TARGET/FILE path: {path!r}")
        digest = self.digests[path] = record.digest(file.content)
        kind = self._kind(path)
        if kind == "file":
            known = self._known_digests(path)
            present = read(self.root + path)
            runnable = not file.executable or os.access(self.root + path, os.X_OK)
            found = digest if present == file.content else record.digest(present)
            # A checkout with CRLF passes --check, but a build mends it, since CRLF breaks sh.
            same = present == file.content if self.transaction else found == digest
            if same and runnable:
                self.unchanged.append(path)
                return
            if found != digest and found not in known and self._refuse(path):
                return
        elif kind == "missing":
            target = _target(path)
            if self.folders[target] in ("file", "other") and self._refuse(target):
                return
        elif self._refuse(path):
            return
        elif kind == "folder":
            # --force is consent to lose a file, not a tree.
            raise OSError(errno.EISDIR, os.strerror(errno.EISDIR), self.root + path)
        self.written[path] = kind
        if self.transaction and not self.conflicts:
            self.transaction.stage(path, file.content, executable=file.executable)

    def _known_digests(self, path: str) -> list[str]:
        if path not in self.mine:
            # On a case-blind disk, a target respelt in another case still has its old files.
            old = self._spellings.get(path.casefold())
            if not old or self._kind(old) != "file":
                return []
            if not os.path.samefile(self.root + old, self.root + path):
                return []
            self._respelt.add(old)
            path = old
        return self.mine[path].split()

    def _consider_stale(self, path: str) -> None:
        kind = self._kind(path)
        shared = any(path in entries for entries in self.others.values())
        if shared or path in self._respelt or kind in ("missing", "folder"):
            return
        intact = kind == "file" and record.digest(read(self.root + path)) in self.mine[path].split()
        if intact or not self._refuse(path):
            self.removed.append(path)

    def _refuse(self, path: str) -> bool:
        conflict = Conflict(path, "edited" if path in self.mine else "foreign")
        if not self.force and conflict not in self.conflicts[-1:]:
            self.conflicts.append(conflict)
        return not self.force


def _target(path: str) -> str:
    return path.partition("/")[0]


def _commit(plan: _Plan, transaction: Transaction) -> None:
    """Everything that needs space is staged before the first rename."""
    interim, final = _records(plan)
    state = plan.record_kind
    # Where the two agree, as in a first build, the one record is written first.
    first = record.serialise(interim) if plan.written else None
    last = first if first and interim == final else record.serialise(final)
    if first:
        transaction.stage(_INTERIM, first)
    keep = any(final.values())
    rewrite = keep and last != (first or plan.record_bytes.replace(b"\r\n", b"\n"))
    if rewrite:
        transaction.stage(record.NAME, last)

    if first:
        _put(transaction, record.NAME, state, staged=_INTERIM)
        state = "file"
    moved = set()
    for path, kind in plan.written.items():
        target = _target(path)
        if plan.folders[target] == "folder":
            _put(transaction, path, kind)
        elif target not in moved:
            moved.add(target)
            if plan.folders[target] != "missing":
                transaction.remove(target)
            transaction.add(target)
    for path in plan.removed:
        transaction.remove(path)
    for target in dict.fromkeys(map(_target, plan.stale)):
        if plan.folders[target] == "folder" and _is_spent(plan.root + target):
            transaction.remove(target)
    if rewrite:
        _put(transaction, record.NAME, state)
    elif not keep and state != "missing":
        transaction.remove(record.NAME)


def _records(plan: _Plan) -> tuple[Record, Record]:
    """The record that is true at every moment of the change, and the one for after it."""
    during = {**plan.mine, **plan.digests}
    for path, kind in plan.written.items():
        if kind == "file" and path in plan.mine:
            during[path] = " ".join(sorted({*plan.mine[path].split(), plan.digests[path]}))
    after = {**plan.mine, **plan.digests}
    for path in plan.stale:
        del after[path]
    others = {
        owner: {
            path: digests
            for path, digests in entries.items()
            if path not in plan.written or plan.digests[path] in digests.split()
        }
        for owner, entries in plan.others.items()
    }
    return {**plan.others, plan.owner: during}, {**others, plan.owner: after}


def _put(transaction: Transaction, name: str, kind: Kind, *, staged: str | None = None) -> None:
    if kind == "file":
        transaction.replace(name, staged=staged)
        return
    if kind != "missing":
        transaction.remove(name)
    transaction.add(name, staged=staged)


def _is_spent(folder: str) -> bool:
    """Does it hold nothing but Python's bytecode?"""
    names = os.listdir(folder)
    cache = os.path.join(folder, "__pycache__")
    if names == ["__pycache__"] and kind_of(cache) == "folder":
        return all(name.endswith(".pyc") for name in os.listdir(cache))
    return not names
