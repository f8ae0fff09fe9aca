"""A worker in another interpreter, whose abort, segfault or hang is a result like any other."""

import contextlib
import json
import math
import os
import queue
import re
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, TypeVar

from confc.runtimes import runtimes

SCRIPT = Path(__file__).parent / "scripts" / "worker.py"
MARK = b"confc-reply "

_NO_TELEMETRY = {k: v for about in runtimes().values() for k, v in about.no_telemetry.items()}
_LOG_TAIL = 4000
_Worker = TypeVar("_Worker", bound="Worker")


class Failure(Exception):
    """A step that raised, crashed or hung. `log` is the end of what the runtime printed."""

    def __init__(self, message: str, log: str = "", hung: bool = False) -> None:
        super().__init__(message)
        self.message, self.log, self.hung = message, log, hung
        self.unsupported = False  # this machine, or its runtime, runs no model with such settings
        self.refused = False  # the model loaded, and failed on its inputs
        self.unfit = False  # the loader would not take them
        self.file: str | None = None  # that they came from
        self.wrong = False  # it ran, and its outputs are at fault
        self.measure: str | None = None  # by which they are


class OutOfTime(Exception):
    """The caller's deadline passed, which is no fault of the worker."""


@contextlib.contextmanager
def workspace() -> Iterator[Path]:
    """A scratch folder. While it exists, a request to end unwinds the stack as Ctrl-C does."""

    def interrupt(*_: object) -> None:
        raise KeyboardInterrupt

    with contextlib.ExitStack() as stack:
        if threading.current_thread() is threading.main_thread():
            for name in ("SIGTERM", "SIGHUP"):
                number = getattr(signal, name, None)
                # An ignored signal stays so, which is how nohup works.
                if number and signal.getsignal(number) == signal.SIG_DFL:
                    signal.signal(number, interrupt)
                    stack.callback(signal.signal, number, signal.SIG_DFL)
        folder = tempfile.TemporaryDirectory(prefix="confc-", ignore_cleanup_errors=True)
        yield Path(stack.enter_context(folder))


class Worker:
    """Answers one request at a time. After a Failure or OutOfTime it is gone."""

    def __init__(
        self, python: str, cwd: Path, timeout: float, env: Mapping[str, str] | None = None
    ) -> None:
        self.timeout = timeout  # of each step
        self.deadline = math.inf  # on the clock of time.monotonic
        self._log = tempfile.TemporaryFile()  # noqa: SIM115 (closed in close)
        self._replies: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()
        try:
            self._process = subprocess.Popen(
                [python, str(SCRIPT)],
                cwd=cwd,
                env={**_NO_TELEMETRY, **(env or {}), **os.environ},
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=self._log,
                # A group of its own, so that whatever the runtime starts can be ended with it.
                start_new_session=True,
            )
        except OSError:
            self._log.close()
            raise
        threading.Thread(target=self._listen, daemon=True).start()

    def __enter__(self: _Worker) -> _Worker:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def ask(self, step: str, doing: str, /, **arguments: object) -> Any:
        """Have the worker take `step`. `doing` words it for a failure: "loading the model"."""
        assert self._process.stdin and not self._log.closed
        self._signal("SIGCONT")
        with contextlib.suppress(OSError):  # a dead worker is noticed below
            self._process.stdin.write(json.dumps([step, arguments]).encode() + b"\n")
            self._process.stdin.flush()
        give_up = time.monotonic() + self.timeout
        line = self._wait(min(give_up, self.deadline))
        if line is None and self._process.returncode is not None:
            raise self._fail(f"{_describe_exit(self._process.returncode)} while {doing}")
        if line is None and self.deadline < give_up:
            self.close()
            raise OutOfTime
        if line is None:
            raise self._fail(f"hung while {doing}: no answer in {self.timeout:.3g} s", hung=True)
        reply = json.loads(line)
        if "error" in reply:
            failure = self._fail(f"{reply['error']} (while {doing})")
            failure.unfit = reply["unfit"]
            raise failure
        return reply["result"]

    def pause(self) -> None:
        """Until the next request. Idle thread pools spin, which would slow whoever is timed."""
        self._signal("SIGSTOP")

    def close(self) -> None:
        if self._log.closed:
            return
        self._signal("SIGKILL")
        self._process.kill()
        self._process.wait()
        self._log.close()
        if self._process.stdin:
            with contextlib.suppress(OSError):
                self._process.stdin.close()

    def _wait(self, until: float) -> bytes | None:
        # In slices: a child of the runtime may hold the pipe open after the worker has died.
        while (left := until - time.monotonic()) > 0:
            dead = self._process.poll() is not None
            try:
                line = self._replies.get(timeout=min(left, 0.25))
            except queue.Empty:
                if dead:
                    break
            else:
                if line is None:
                    with contextlib.suppress(subprocess.TimeoutExpired):
                        self._process.wait(left)
                return line
        return None

    def _listen(self) -> None:
        assert self._process.stdout
        with self._process.stdout as stream:
            for line in stream:
                # A wrapper script or a sitecustomize may print before the worker takes over.
                _, mark, reply = line.partition(MARK)
                if mark and reply.endswith(b"\n"):
                    self._replies.put(reply)
        self._replies.put(None)

    def _signal(self, name: str) -> None:
        if sys.platform != "win32" and not self._log.closed:
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(self._process.pid, getattr(signal, name))

    def _fail(self, message: str, hung: bool = False) -> Failure:
        self._signal("SIGKILL")
        self._log.seek(max(0, self._log.seek(0, os.SEEK_END) - _LOG_TAIL))
        log = self._log.read().decode(errors="replace")
        self.close()
        return Failure(_printable(message), _printable(log).strip(), hung)


def _describe_exit(status: int) -> str:
    if status < 0:
        names = {number.value: number.name for number in signal.Signals}
        return f"crashed with {names.get(-status, f'signal {-status}')}"
    # Windows reports a crash as a status from 0xC0000000 up.
    return f"crashed with status {status:#x}" if status > 255 else f"exited with status {status}"


def _printable(text: str) -> str:
    return re.sub(r"\x1b\[[0-9;]*[A-Za-z]|[\x00-\x08\x0b-\x1f\x7f\ud800-\udfff]", "", text)
