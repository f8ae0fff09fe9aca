"""Changing an output folder safely: one build at a time, by renames that can be taken back."""

import contextlib
import os
import shutil
import signal
import stat
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

STAGING = ".confc-staging"

Kind = Literal["missing", "file", "folder", "other"]

_CREATE = os.O_WRONLY | os.O_CREAT | os.O_EXCL | getattr(os, "O_BINARY", 0)
_WINDOWS_LINK = 0x20000000  # in the reparse tag of symbolic links and junctions


def kind_of(path: str) -> Kind:
    """A link is "other", wherever it leads."""
    try:
        status = os.lstat(path)
    except FileNotFoundError:
        return "missing"
    if getattr(status, "st_reparse_tag", 0) & _WINDOWS_LINK:
        return "other"
    if stat.S_ISREG(status.st_mode):
        return "file"
    return "folder" if stat.S_ISDIR(status.st_mode) else "other"


def read(path: str) -> bytes:
    with open(path, "rb", buffering=0) as file:
        return file.readall()


@contextlib.contextmanager
def make_and_lock(folder: Path) -> Iterator[None]:
    """Make and lock `folder`. The folders made for it go again if they stay empty."""
    made: list[Path] = []
    try:
        while True:
            made += [path for path in (folder, *folder.parents) if not os.path.lexists(path)]
            folder.mkdir(parents=True, exist_ok=True)
            with lock(folder, exclusive=True) as still_there:
                if still_there:
                    try:
                        yield
                    finally:
                        # Under the lock, or it could vanish under the next build.
                        _remove_empty(made)
                        made = []
                    return
    finally:
        _remove_empty(made)


def _remove_empty(folders: list[Path]) -> None:
    for path in folders:
        with contextlib.suppress(OSError):
            path.rmdir()


if sys.platform == "win32":
    import errno
    import time

    @contextlib.contextmanager
    def lock(folder: Path, *, exclusive: bool) -> Iterator[bool]:
        """Windows can't lock a folder, but deletes this file when its holder ends in any way."""
        if not exclusive:
            yield True
            return
        path = folder / ".confc-lock"
        started, denials = time.monotonic(), 0
        while True:
            try:
                descriptor = os.open(path, _CREATE | os.O_TEMPORARY)
                break
            except FileExistsError:
                if time.monotonic() - started > 120:
                    advice = "another build holds this lock; if none is running, delete it"
                    raise OSError(errno.EBUSY, advice, str(path)) from None
            except PermissionError:
                # Also what a file gives for the moment in which it is being deleted.
                denials += 1
                if denials > 100:
                    raise
            time.sleep(0.02)
        try:
            yield True
        finally:
            os.close(descriptor)

    _undisturbed = contextlib.nullcontext

    def _copy_access(old: os.stat_result, descriptor: int, executable: bool) -> None:
        """A file there has its folder's rights."""

else:
    import fcntl

    @contextlib.contextmanager
    def lock(folder: Path, *, exclusive: bool) -> Iterator[bool]:
        """Lock the folder itself, which leaves no file. Says whether it is still in its place."""
        try:
            descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
        except FileNotFoundError:
            yield False
            return
        try:
            # Some network file systems have no locks; a lone build must work there all the same.
            with contextlib.suppress(OSError):
                fcntl.flock(descriptor, fcntl.LOCK_EX if exclusive else fcntl.LOCK_SH)
            try:
                same = os.path.samestat(os.fstat(descriptor), os.stat(folder))
            except FileNotFoundError:
                same = False
            yield same
        finally:
            os.close(descriptor)

    @contextlib.contextmanager
    def _undisturbed() -> Iterator[None]:
        """A request to stop waits until this is over."""
        stops = signal.SIGINT, signal.SIGTERM, signal.SIGHUP
        before = signal.pthread_sigmask(signal.SIG_BLOCK, stops)
        try:
            yield
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, before)

    def _copy_access(old: os.stat_result, descriptor: int, executable: bool) -> None:
        """As far as this user may, and the file system can."""
        mode = old.st_mode & 0o777
        if executable and not mode & 0o100:
            mode |= (mode & 0o444) >> 2
        with contextlib.suppress(OSError):
            os.fchown(descriptor, -1, old.st_gid)
        with contextlib.suppress(OSError):
            os.fchmod(descriptor, mode)
        with contextlib.suppress(OSError):
            os.fchown(descriptor, old.st_uid, -1)


class Transaction:
    """Files staged inside a locked folder, then moved into place; an exception moves them back.

    Names are relative to the folder. Nothing is made on disk until it is needed.
    """

    def __init__(self, folder: Path) -> None:
        self._root = os.path.join(folder, "")
        self._staging = self._root + STAGING + os.sep
        self._made: set[str] = set()
        self._undo: list[tuple[str, str]] = []

    def __enter__(self) -> "Transaction":
        self._clear_staging()  # what a killed build left
        return self

    def __exit__(self, error_type: type[BaseException] | None, *_: object) -> None:
        with _undisturbed():
            if error_type is not None:
                # Stop at a failure: the record is restored last, and must cover what stays.
                with contextlib.suppress(OSError):
                    for source, destination in reversed(self._undo):
                        if os.path.lexists(source):
                            os.replace(source, destination)
            with contextlib.suppress(OSError):
                self._clear_staging()

    def stage(
        self, name: str, content: bytes, *, executable: bool = False, like: str | None = None
    ) -> None:
        """It gets the mode and the owners of the file `like`, before it has any content."""
        try:
            self._make(name.rpartition("/")[0])
            mode = 0o600 if like else 0o777 if executable else 0o666
            descriptor = os.open(self._staging + name, _CREATE, mode)
            try:
                if like:
                    _copy_access(os.stat(self._root + like), descriptor, executable)
                done = os.write(descriptor, content)
                while done < len(content):
                    done += os.write(descriptor, content[done:])
            finally:
                os.close(descriptor)
        except OSError as error:
            raise OSError(error.errno, error.strerror, self._root + name) from None

    def put(self, name: str, kind: Kind, *, staged: str | None = None) -> None:
        """Move a staged file, or a whole staged folder, to where a `kind` was found.

        A "file" is swapped in one step, so that a reader always finds the old or the new one.
        """
        source, destination = self._staging + (staged or name), self._root + name
        if kind == "file":
            backup = self._backup()
            try:
                os.link(destination, backup)
            except OSError:
                shutil.copy2(destination, backup)
            self._undo.append((backup, destination))
        else:
            if kind != "missing" and os.path.lexists(destination):
                self.remove(name)
            self._undo.append((destination, source))
        _move(source, destination, reported=destination)

    def remove(self, name: str) -> None:
        path, backup = self._root + name, self._backup()
        self._undo.append((backup, path))
        _move(path, backup, reported=path)

    def _backup(self) -> str:
        self._make("")
        return f"{self._staging}.old{len(self._undo)}"

    def _make(self, folder: str) -> None:
        if folder not in self._made:
            if folder:
                self._make(folder.rpartition("/")[0])
            os.mkdir(self._staging + folder)
            self._made.add(folder)

    def _clear_staging(self) -> None:
        path = self._root + STAGING
        kind = kind_of(path)
        if kind == "folder":
            try:
                os.rmdir(path)  # one system call, and after a first build it is empty
            except OSError:
                shutil.rmtree(path)
        elif kind != "missing":
            os.unlink(path)


def _move(source: str, destination: str, *, reported: str) -> None:
    try:
        os.replace(source, destination)
    except OSError as error:
        raise OSError(error.errno, error.strerror, reported) from None
