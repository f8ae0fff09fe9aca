"""The one file writer: only what changed, only what is confc's own, and all of it or none."""

import errno
import os
from collections.abc import Callable, Collection, Iterable
from dataclasses import replace
from pathlib import Path
from typing import Literal, NamedTuple

from confc.diagnostics import Origin, Refusal
from confc.write import merges, record
from confc.write.folder import Kind, Transaction, kind_of, lock, make_and_lock, read
from confc.write.record import Entry

_INTERIM = record.NAME + ".interim"


class OutputFile(NamedTuple):
    path: str  # TARGET/FILE, with any folders between the two
    content: bytes
    executable: bool = False
    known_as: str = ""  # the digest, in place of the content, of a copy whose original is not here


class Conflict(NamedTuple):
    path: str
    # "merged": edited, or the work of a merge. "away": its original is not here to copy.
    reason: Literal["foreign", "edited", "merged", "away"]


class Outcome(NamedTuple):
    written: tuple[str, ...] = ()
    removed: tuple[str, ...] = ()
    unchanged: tuple[str, ...] = ()
    conflicts: tuple[Conflict, ...] = ()
    misrecorded: tuple[str, ...] = ()  # up to date, but the record had another digest


# Is told a path, what it holds and what it should hold. None stands for no file.
Watcher = Callable[[str, bytes | None, bytes | None], None]


def write_files(
    folder: Path,
    files: Iterable[OutputFile],
    *,
    owner: str,
    formerly: Collection[str] = (),
    revise: Callable[[Entry], Entry] = lambda entry: entry,
    targets: Collection[str] | None = None,
    force: bool = False,
    check: bool = False,
    watcher: Watcher | None = None,
) -> Outcome:
    """Make `folder` hold `files`, and no longer what the spec `owner` wrote there before.

    The record may know that spec by the names in `formerly` too. When `files` is spent, `revise`
    brings the rest of its entry up to date. `targets` limits removal to those folders. A conflict
    stops every change; `force` gives up what is in the way. `check` only says what would change.
    An exception leaves the folder as it was.
    """
    if check:
        with lock(folder, exclusive=False):
            return _Plan(folder, owner, formerly, targets, force, watcher).compare(files, None)
    with make_and_lock(folder), Transaction(folder) as transaction:
        plan = _Plan(folder, owner, formerly, targets, force, watcher)
        outcome = plan.compare(files, transaction)
        if outcome.conflicts:
            return outcome._replace(written=(), removed=())
        plan.commit(transaction, revise(plan.entry))
    return outcome


class _Plan:
    """What a build has to change in an output folder."""

    def __init__(
        self,
        folder: Path,
        owner: str,
        formerly: Collection[str],
        targets: Collection[str] | None,
        force: bool,
        watcher: Watcher | None,
    ) -> None:
        self.root, self.owner, self.force = os.path.join(folder, ""), owner, force
        self.watcher = watcher
        self.record_kind = kind_of(self.root + record.NAME)
        self.record_bytes = read(self.root + record.NAME) if self.record_kind == "file" else b""
        self.others = self._parse_record()
        self.entry = self.others.pop(owner, Entry())
        for name in formerly:
            self.entry.add_files(self.others.pop(name, Entry()).files.items())
        self.mine = self.entry.files
        self.spellings = {path.casefold(): path for path in self.mine}
        self.targets = None if targets is None else set(targets)
        self.folders: dict[str, Kind] = {}  # what is on disk where a path has a folder
        self.digests: dict[str, str] = {}  # of every file of this build
        self.written: set[str] = set()
        self.moves: dict[str, Kind] = {}  # each staged file or folder, with what it replaces
        self.found: dict[str, str] = {}  # the digest of each file that is replaced
        self.stale: list[str] = []
        self.respelt: set[str] = set()
        self.removed: list[str] = []
        self.conflicts: dict[str, Conflict] = {}

    def _parse_record(self) -> dict[str, Entry]:
        path = self.root + record.NAME
        if self.record_kind == "folder":
            raise OSError(errno.EISDIR, os.strerror(errno.EISDIR), path)
        found = record.parse(self.record_bytes)
        if found.state == "newer" and not self.force:
            help = "upgrade confc; --force writes over it, and loses what it knows of absent models"
            raise Refusal("record", f"{path} was written by a newer confc", help, Origin())
        return found.specs

    def compare(self, files: Iterable[OutputFile], transaction: Transaction | None) -> Outcome:
        """With a transaction, new contents are staged as they come."""
        unchanged = []
        needed: set[str] = set()
        for file in files:
            path, folders = file.path, _folders_of(file.path)
            taken = path in needed or not self.digests.keys().isdisjoint([*folders, path])
            if taken or not record.is_output_path(path):
                raise ValueError(f"not a unique TARGET/FILE path: {path!r}")
            needed.update(folders)
            self.digests[path] = file.known_as or record.digest(file.content)
            if file.known_as:
                # Whatever is there stays: the copy, a pointer to it, or nothing.
                if file.known_as in self.mine.get(path, "").split():
                    unchanged.append(path)
                else:
                    self.conflicts[path] = Conflict(path, "away")
            # A checkout with CRLF passes --check, but a build rewrites it, since CRLF breaks sh.
            elif self._compare_file(file, exact=transaction is not None):
                unchanged.append(path)
            elif transaction and not self.conflicts:
                like = path if path in self.found else None
                transaction.stage(path, file.content, executable=file.executable, like=like)
        self.stale = [p for p in self.mine if p not in self.digests and self._is_selected(p)]
        for path in self.stale:
            self._compare_stale(path)
        written = tuple(path for path in self.digests if path in self.written)
        behind = (p for p in unchanged if self.mine.get(p, self.digests[p]) != self.digests[p])
        conflicts = tuple(self.conflicts.values())
        return Outcome(written, tuple(self.removed), tuple(unchanged), conflicts, tuple(behind))

    def _compare_file(self, file: OutputFile, exact: bool) -> bool:
        """Says whether it is up to date. If not, notes its move or its conflict."""
        path, digest = file.path, self.digests[file.path]
        (name, kind), present = self._find(path), None
        if (name, kind) == (path, "file"):
            if (old := self._recorded_as(path)) and old != path:
                self.respelt.add(old)
            present = read(self.root + path)
            runnable = not file.executable or os.access(self.root + path, os.X_OK)
            found = digest if present == file.content else record.digest(present)
            if runnable and (present == file.content if exact else found == digest):
                return True
            self.found[path] = found
            replaceable = found == digest or (old and self._is_own(old, present, found, file))
        else:
            replaceable = kind == "missing" or name in self.moves or self._is_stale(name, kind)
        if self.watcher:
            self.watcher(path, present, file.content)
        if not replaceable and not self.force:
            mine = name == path and path in self.mine
            self.conflicts[name] = (
                self._edited(path, present) if mine else Conflict(name, "foreign")
            )
        elif not replaceable and kind == "folder":
            # --force is consent to lose a file, not a tree.
            raise OSError(errno.EISDIR, os.strerror(errno.EISDIR), self.root + path)
        else:
            self.written.add(path)
            # No rename swaps a file for a folder, so such a file is moved away as a link is.
            self.moves[name] = "other" if kind == "file" and name != path else kind
        return False

    def _compare_stale(self, path: str) -> None:
        name, kind = self._find(path)
        gone = name != path or kind in ("missing", "folder")
        if gone or path in self.respelt or self._is_shared(path):
            return
        present = read(self.root + path) if kind == "file" else None
        if self.watcher:
            self.watcher(path, present, None)
        if self.force or (
            present is not None and self._is_own(path, present, record.digest(present))
        ):
            self.removed.append(path)
        else:
            self.conflicts[path] = self._edited(path, present)

    def _is_own(self, path: str, present: bytes, found: str, new: OutputFile | None = None) -> bool:
        """Whether it is one build's file, or git's merge of two with nothing else in it."""
        built = self.mine[path].split()
        if found in built:
            return True
        known = [record.digest(side) in built for side in merges.sides(present)]
        if known and all(known):
            return True
        # Each side also holds what merged well of the other, and then has no digest in the record.
        both_rebuilt = bool(known) and len(built) > 1
        return both_rebuilt and (any(known) or bool(new and merges.settles(new.content, present)))

    def _edited(self, path: str, present: bytes | None) -> Conflict:
        merged = " " in self.mine[path] or merges.sides(present or b"")
        return Conflict(path, "merged" if merged else "edited")

    def _find(self, path: str) -> tuple[str, Kind]:
        """`path` and its kind, or the first of its folders that is absent, a file or a link."""
        for folder in _folders_of(path):
            if folder not in self.folders:
                self.folders[folder] = kind_of(self.root + folder)
            if self.folders[folder] != "folder":
                return folder, self.folders[folder]
        return path, self.folders.get(path) or kind_of(self.root + path)

    def _recorded_as(self, path: str) -> str | None:
        """The record's name for a file. On a case-blind disk, it may be in another case."""
        if path in self.mine:
            return path
        old = self.spellings.get(path.casefold())
        if not old or self._find(old) != (old, "file"):
            return None
        same = os.path.samestat(os.lstat(self.root + old), os.lstat(self.root + path))
        return old if same else None

    def _is_stale(self, name: str, kind: Kind) -> bool:
        """Is this obstacle only files of an earlier build? `_compare_stale` finds any edits."""
        if kind != "folder":
            old = self._recorded_as(name) if kind == "file" else None
            return old is not None and self._is_selected(old) and not self._is_shared(old)
        recorded = any(path.startswith(f"{name.casefold()}/") for path in self.spellings)
        return recorded and all(
            self._is_stale(*self._find(f"{name}/{child}")) for child in _contents(self.root + name)
        )

    def _is_selected(self, path: str) -> bool:
        return self.targets is None or path.partition("/")[0] in self.targets

    def _is_shared(self, path: str) -> bool:
        return any(path in entry.files for entry in self.others.values())

    def commit(self, transaction: Transaction, entry: Entry) -> None:
        """Everything that needs space is staged before the first rename."""
        interim, final = self._records(entry)
        # Where the two agree, as in a first build, the one record is written first.
        first = record.serialise(interim) if self.written else None
        last = first if first and interim == final else record.serialise(final)
        keep = any(entry.files for entry in final.values())
        like = record.NAME if self.record_kind == "file" else None
        rewrite = keep and last != (first or self.record_bytes.replace(b"\r\n", b"\n"))
        if rewrite:
            transaction.stage(record.NAME, last, like=like)
        if first:
            transaction.stage(_INTERIM, first, like=like)
            transaction.put(record.NAME, self.record_kind, staged=_INTERIM)
            self.record_kind = "file"

        for path in self.removed:
            transaction.remove(path)
        for name, kind in self.moves.items():
            transaction.put(name, kind)
        # The moves may have put a file in the place of any folder but a target's.
        self.folders = {name: kind for name, kind in self.folders.items() if "/" not in name}
        # In reverse order, a folder comes after those inside it.
        for folder in sorted({f for path in self.stale for f in _folders_of(path)}, reverse=True):
            if self._find(folder) == (folder, "folder") and not _contents(self.root + folder):
                transaction.remove(folder)
        if rewrite:
            transaction.put(record.NAME, self.record_kind)
        elif not keep and self.record_kind != "missing":
            transaction.remove(record.NAME)

    def _records(self, entry: Entry) -> tuple[dict[str, Entry], dict[str, Entry]]:
        """The record that is true at every moment of the change, and the one for after it."""
        during = {**self.mine, **self.digests}
        after = dict(during)
        for path in self.mine.keys() & self.found.keys():
            during[path] = " ".join(sorted({self.found[path], self.digests[path]}))
        for path in self.stale:
            del after[path]

        def still_true(other: Entry) -> Entry:
            files = {
                path: digests
                for path, digests in other.files.items()
                if path not in self.written or self.digests[path] in digests.split()
            }
            return replace(other, files=files)

        others = {owner: still_true(other) for owner, other in self.others.items()}
        interim = {**self.others, self.owner: replace(entry, files=during)}
        return interim, {**others, self.owner: replace(entry, files=after)}


def _folders_of(path: str) -> list[str]:
    """From the top down: a and a/b, for a/b/file."""
    folder = path.rpartition("/")[0]
    return [*_folders_of(folder), folder] if folder else []


def _contents(folder: str) -> list[str]:
    """The names in it, without Python's bytecode."""
    names, cache = os.listdir(folder), os.path.join(folder, "__pycache__")
    cached = "__pycache__" in names and kind_of(cache) == "folder"
    if cached and all(name.endswith(".pyc") for name in os.listdir(cache)):
        names.remove("__pycache__")
    return names
