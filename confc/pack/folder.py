"""Writes a pack beside its place, and renames it into that place when it is whole."""

import errno
import hashlib
import json
import os
import shutil
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from confc.write import Conflict, OutputFile
from confc.write.folder import kind_of, make_and_lock

RECORD = ".confc-pack.json"  # a stored format: {"version": 1, "sha256": {PATH: DIGEST}}
_CACHES = ("__pycache__", ".confc-cache")  # what running a pack leaves in it

Contents = Mapping[str, OutputFile | Path]
Progress = Callable[[int, int], None]


class Taken(Exception):
    """The folder holds something that is not a pack's."""

    def __init__(self, conflicts: list[Conflict]) -> None:
        self.conflicts = conflicts


def write_pack(folder: Path, contents: Contents, progress: Progress) -> dict[str, int]:
    folder = Path(os.path.realpath(folder))
    if kind_of(str(folder)) not in ("missing", "folder"):
        raise OSError(errno.ENOTDIR, os.strerror(errno.ENOTDIR), str(folder))
    if folder.exists() and (os.path.ismount(folder) or folder.samefile(".")):
        reason = "a pack takes the place of its folder, and this one is in use; name one inside it"
        raise NotADirectoryError(errno.EBUSY, reason, str(folder))
    staging = folder.with_name(f".{folder.name}.confc-partial")
    new, old = staging / "new", staging / "old"
    with make_and_lock(staging):
        try:
            _remove(new, old)  # what a killed run left
            seen = _check(folder, {})
            sizes = _write(new, contents, progress)
            _check(folder, seen)  # copying may have taken minutes
            with suppress(FileNotFoundError):
                folder.rename(old)
            new.rename(folder)
        finally:
            if old.exists() and not folder.exists():
                old.rename(folder)
            _remove(new, old)
            with suppress(OSError):
                staging.rmdir()
    return sizes


def _remove(*folders: Path) -> None:
    for folder in filter(Path.exists, folders):
        (folder / RECORD).unlink(missing_ok=True)  # first, so that the rest never looks whole
        shutil.rmtree(folder)


def _pieces(file: Path) -> Iterator[bytes]:
    with file.open("rb") as opened:
        yield from iter(lambda: opened.read(1 << 20), b"")


def _write(folder: Path, contents: Contents, progress: Progress) -> dict[str, int]:
    sizes = {
        name: source.stat().st_size if isinstance(source, Path) else len(source.content)
        for name, source in sorted(contents.items())
    }
    done, total, digests = 0, sum(sizes.values()), {}
    for name in sizes:
        source, file, digest = contents[name], folder / name, hashlib.sha256()
        file.parent.mkdir(parents=True, exist_ok=True)
        with file.open("xb") as written:
            for piece in _pieces(source) if isinstance(source, Path) else [source.content]:
                written.write(piece)
                digest.update(piece)
                progress(done := done + len(piece), total)
            if written.tell() != sizes[name]:
                raise OSError(errno.EIO, "it changed while it was packed", str(source))
        if isinstance(source, OutputFile) and source.executable:
            mode = file.stat().st_mode
            file.chmod(mode | (mode & 0o444) >> 2)
        digests[name] = digest.hexdigest()
    record = json.dumps({"version": 1, "sha256": digests}, indent=1) + "\n"
    (folder / RECORD).write_bytes(record.encode())
    return sizes


def _check(folder: Path, seen: Mapping[str, object]) -> dict[str, object]:
    """Raises Taken. Gives a stamp of each file, with which a second call need not read it."""
    recorded, conflicts = _recorded(folder), []
    stamps: dict[str, object] = {}
    for name in _files(folder, "") if folder.exists() else ():
        status = (folder / name).lstat()
        stamps[name] = status.st_ino, status.st_size, status.st_mtime_ns
        if name == RECORD and recorded:
            continue
        if name not in recorded or kind_of(str(folder / name)) != "file":
            conflicts.append(Conflict(name, "foreign"))
        elif seen.get(name) != stamps[name] and _digest(_pieces(folder / name)) != recorded[name]:
            conflicts.append(Conflict(name, "edited"))
        if len(conflicts) == 5:  # it may be a home folder
            break
    if conflicts:
        raise Taken(conflicts)
    return stamps


def _recorded(folder: Path) -> dict[str, str]:
    with suppress(OSError, ValueError, TypeError, KeyError, RecursionError):
        record = json.loads((folder / RECORD).read_bytes())
        if record["version"] == 1:
            return dict(record["sha256"])
    return {}


def _files(folder: Path, prefix: str) -> Iterator[str]:
    """All but folders and a pack's caches. Links are not followed."""
    for name in sorted(os.listdir(folder / prefix)):
        if kind_of(str(folder / prefix / name)) != "folder":
            yield prefix + name
        elif name not in _CACHES or not (folder / RECORD).exists():
            yield from _files(folder, f"{prefix}{name}/")


def _digest(pieces: Iterable[bytes]) -> str:
    digest = hashlib.sha256()
    for piece in pieces:
        digest.update(piece)
    return digest.hexdigest()
