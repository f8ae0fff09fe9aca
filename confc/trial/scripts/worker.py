"""Loads and runs one model through generated code, a step at a time.

A request is a line of JSON on stdin, [step, arguments]; the reply is a marked line on stdout.
"""

from __future__ import annotations

import sys

# This folder must not shadow what a runtime imports. With PYTHONSAFEPATH it is not on the path.
if __name__ == "__main__" and not getattr(sys.flags, "safe_path", sys.flags.isolated):
    del sys.path[0]

import contextlib
import importlib.util
import json
import os
import platform
import queue
import re
import runpy
import signal
import threading
import time
import warnings
from collections.abc import Iterator
from functools import partial
from typing import Any, BinaryIO

MARK = b"confc-reply "
OF_INPUTS = "InputError", "BadFile"  # the errors that are no fault of the model
FOLDER = os.path.dirname(os.path.abspath(__file__))


def sibling(name: str) -> dict[str, Any]:
    return runpy.run_path(os.path.join(FOLDER, name + ".py"))


class BadFile(Exception):
    """A file of inputs that numpy can't read, or the loader can't convert."""


class Steps:
    def __init__(self) -> None:
        self.generated: Any = None
        self.warnings: set[str] = set()
        self.model: Any = None
        self.arrays: dict[str, Any] = {}
        self.feeds: list[dict[str, Any]] = []
        self.outputs: list[list[Any]] = []  # of each case
        self.latest: dict[int, list[Any]] = {}  # of the last timed run of each case

    def installed(self, packages: dict[str, list[str]]) -> dict[str, Any]:
        """The runtimes and their versions, without importing any; "" where no wheel says."""
        runtimes = {}
        for runtime, (module, marker, wheels) in packages.items():
            spec = importlib.util.find_spec(module)
            folder = os.path.dirname(spec.origin or "") if spec else ""
            if folder and os.path.exists(os.path.join(folder, marker)):
                pattern = re.compile(wheels + r"-(\d[^-]*)(?:-.*)?\.(?:dist|egg)-info", re.I)
                matches = map(pattern.fullmatch, sorted(os.listdir(os.path.dirname(folder))))
                runtimes[runtime] = next((match.group(1) for match in matches if match), "")
        host = sibling("host")["describe"]()
        return {"python": platform.python_version(), "runtimes": runtimes, "host": host}

    def claims(self, module: str, script: str) -> dict[str, Any]:
        """What a runtime says that it can do. None of it is believed until a model has run."""
        runtime = importlib.import_module(module)
        found = runpy.run_path(script)["claims"](runtime)
        return {"version": getattr(runtime, "__version__", ""), **found}

    def check(self, module: str) -> None:
        """This imports the runtime too, which is no part of a model's load time."""
        spec = importlib.util.spec_from_file_location("confc_generated", module)
        assert spec and spec.loader
        self.generated = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
        with self._noting_warnings():
            spec.loader.exec_module(self.generated)
            self.generated.check()

    def load(self, model: str, options: dict[str, Any]) -> dict[str, Any]:
        with self._noting_warnings():
            started = time.perf_counter()
            self.model = getattr(self.generated, model).load(**options)
            seconds = time.perf_counter() - started
        self.arrays = sibling("arrays")
        return {"seconds": seconds, "info": self.model.info, "warnings": sorted(self.warnings)}

    @contextlib.contextmanager
    def _noting_warnings(self) -> Iterator[None]:
        with warnings.catch_warnings(record=True) as caught:
            yield
        # Generated code blames itself or its caller; what the runtime warns of is noise here.
        own = (self.generated.__file__, __file__)
        self.warnings.update(str(found.message) for found in caught if found.filename in own)

    def run(self, file: str | None, tensors: list[Any]) -> str | None:
        """Run one more case, and say what is wrong with its outputs on their own."""
        feed = self._read(file, tensors) if file else self.arrays["made_up_feed"](tensors)
        self.feeds.append(feed)
        self.outputs.append(self.model.run(feed))
        flaw: str | None = self.arrays["flaw"](self.outputs[-1])
        return flaw

    def _read(self, file: str, tensors: list[Any]) -> Any:
        # By the loader's own rules, and once, so that no timed run pays for it.
        convert = self.generated._converted_input
        try:
            return self.arrays["stored_feed"](file, tensors, convert)
        except Exception as error:
            raise BadFile(error) from error

    def ignores_inputs(self, within: float) -> bool:
        """Whether every case has the same outputs when its values are quite other ones."""
        for case, feed in enumerate(self.feeds):
            others = self.arrays["other_feeds"](feed)
            is_same = partial(self.arrays["alike"], self.outputs[case], within=within)
            if not (others and all(is_same(self.model.run(one)) for one in others)):
                return False
        return True

    def takes(self, tensors: list[Any]) -> bool:
        """Whether the model runs on these made-up inputs."""
        try:
            return not self.arrays["flaw"](self.model.run(self.arrays["made_up_feed"](tensors)))
        except Exception:
            return False

    def time(self, seconds: float, least: int, most: int, cases: int = 1) -> list[float]:
        """The seconds that each of several passes through the first few cases takes."""
        run, feeds, clock = self.model.run, list(enumerate(self.feeds[:cases])), time.perf_counter
        times: list[float] = []
        end = clock() + seconds
        while len(times) < least or (len(times) < most and clock() < end):
            started = clock()
            for case, feed in feeds:
                self.latest[case] = run(feed)
            times.append(clock() - started)
        return times

    def rows(self, cases: int) -> list[int]:
        return [self.arrays["rows_of"](feed) for feed in self.feeds[:cases]]

    def serve(self, seconds: float, requests: list[int]) -> list[list[float]]:
        """The seconds of each run of several passes, with so many requests joined for each case."""
        feeds = [self.arrays["joined"](self.feeds[case], n) for case, n in enumerate(requests)]
        rows, clock = self.rows(len(requests)), time.perf_counter
        passes: list[list[float]] = []
        end = clock() + seconds
        while not passes or (len(passes) < 10_000 and clock() < end):
            passes.append([])
            for case, feed in enumerate(feeds):
                started = clock()
                outputs = self.model.run(feed)
                passes[-1].append(clock() - started)
                self.latest[case] = self.arrays["last_share"](outputs, requests[case], rows[case])
        return passes

    def cpu_time(self) -> float:
        return time.process_time()

    def memory(self) -> int | None:
        """The most bytes that this process has had resident."""
        # On Linux, getrusage would count the parent's peak too.
        with contextlib.suppress(OSError), open("/proc/self/status", "rb") as status:
            for line in status:
                if line.startswith(b"VmHWM:"):
                    return int(line.split()[1]) * 1024
        if sys.platform == "darwin":
            import resource

            return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        return None

    def save(self, path: str, names: list[str], random: bool) -> None:
        forms = [
            self.arrays["forms"](self.outputs[n], partial(self.model.run, feed) if random else None)
            for n, feed in enumerate(self.feeds)
        ]
        self.arrays["save"](path, self.outputs, forms, names)

    def compare(self, path: str, names: list[str], outliers: float, readings: list[Any]) -> Any:
        # Some faults show only in later runs, once the runtime's caches are filled.
        runs = [*enumerate(self.outputs), *self.latest.items()]
        found = self.arrays["compare"](path, runs, names, outliers)
        if readings and not found["flaw"] and found["compared"]:
            found["read"] = sibling("readings")["compare"](path, runs, readings)
        return found

    def values(self) -> list[list[float]]:
        return [output.ravel().tolist() for output in self.outputs[0]]


def die_with_parent() -> None:
    """Even inside a call that never gives the interpreter back, and without a core file."""
    if sys.platform != "win32":
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    if sys.platform == "linux":
        with contextlib.suppress(ImportError, OSError, AttributeError):
            import ctypes

            set_parent_death_signal = 1
            ctypes.CDLL(None).prctl(set_parent_death_signal, int(signal.SIGKILL), 0, 0, 0)


def listen(stream: BinaryIO, requests: queue.Queue[bytes]) -> None:
    for line in stream:
        requests.put(line)
    # The pipe closes only when confc is gone.
    if sys.platform != "win32" and os.getpgrp() == os.getpid():
        os.killpg(0, signal.SIGKILL)
    os._exit(1)


def describe(error: BaseException) -> str:
    text = " ".join(str(error).split())
    if len(text) > 600:  # Paddle's run to pages, with the cause at either end
        text = text[:300] + " ... " + text[-300:]
    name = type(error).__name__
    return text if name.rstrip("_") in ("DeploymentError", *OF_INPUTS) else f"{name}: {text}"


def main() -> None:
    die_with_parent()
    # Runtimes print to stdout, so the conversation moves to descriptors of its own.
    incoming, outgoing = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    requests: queue.Queue[bytes] = queue.Queue()
    threading.Thread(target=listen, args=(incoming, requests), daemon=True).start()
    steps = Steps()
    while True:
        step, arguments = json.loads(requests.get())
        try:
            reply = {"result": getattr(steps, step)(**arguments)}
        except Exception as error:
            unfit = type(error).__name__.rstrip("_") in OF_INPUTS
            reply = {"error": describe(error), "unfit": unfit}
        sys.stdout.flush()
        outgoing.write(MARK + json.dumps(reply, default=str).encode() + b"\n")
        outgoing.flush()


if __name__ == "__main__":
    main()
