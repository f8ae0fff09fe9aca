"""Plays a scenario: changes files itself, sends the other steps to a driver, and judges."""

import os
import re
import select
import shlex
import shutil
import signal
import subprocess
from functools import partial
from hashlib import sha256
from pathlib import Path

import numpy as np

from tests.conformance import models
from tests.conformance.hosts import DEPLOYED, LANGUAGES, Host
from tests.harness import clean_env

_TENSOR = re.compile(r"(\w+)\[([\d,]*)\](?::(.*))?")
_POINTER = b"version https://git-lfs.github.com/spec/v1\noid sha256:%064d\nsize 4096\n" % 0
_DAMAGE = {
    "cut": lambda data: data[:-4],
    "halve": lambda data: data[: len(data) // 2],
    "zero": lambda data: data[: len(data) // 2].ljust(len(data), b"\0"),
    "blank": lambda data: bytes(len(data)),
    "pointer": lambda data: _POINTER,
    "retype": lambda data: data.replace(b"\x08\x05\x10", b"\x08\x02\x10", 1),  # float32 to int32
    "trim": lambda data: data[:-20],
    "empty": lambda data: b"",
}


class Driver:
    """A process that is started at its first command, and again after it has been stopped."""

    def __init__(self, command: list, variables: dict, log: Path, patience: float) -> None:
        self.command, self.variables, self.log, self.patience = command, variables, log, patience
        self.process: subprocess.Popen[bytes] | None = None

    def send(self, line: str) -> None:
        if self.process is None:
            # Through a pipe, since a limit on the size of files would stop a log too.
            with self.log.open("ab") as log:
                self.logger = subprocess.Popen(["cat"], stdin=subprocess.PIPE, stdout=log)
            self.process = subprocess.Popen(
                list(map(str, self.command)),
                cwd=self.log.parent,
                env=clean_env(self.variables),
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=self.logger.stdin,
                start_new_session=True,
            )
            self.logger.stdin.close()
        self.process.stdin.write(f"{line}\n".encode())
        self.process.stdin.flush()

    def reply(self) -> str:
        heard = b""
        while not (found := re.search(rb"\n@ (.*)\n", heard)):
            ready = select.select([self.process.stdout], [], [], self.patience)[0]
            if not (more := ready and os.read(self.process.stdout.fileno(), 1 << 20)):
                ending = f"ended with {self.process.wait()}" if ready else "hangs"
                raise AssertionError(f"the driver {ending}\n{self.tail()}")
            heard += more
        return found[1].decode(errors="replace").strip()

    def ask(self, line: str) -> str:
        self.send(line)
        return self.reply()

    def tail(self) -> str:
        return self.log.read_text("utf-8", "replace")[-3000:]

    def finish(self) -> None:
        """Its exit is judged too, which is when a sanitizer reports leaks."""
        if self.process:
            self.process.communicate(timeout=self.patience)
            status, self.process = self.process.returncode, None
            self.logger.wait()
            assert status == 0, f"the driver ended with {status}\n{self.tail()}"

    def kill(self) -> None:
        if self.process:
            if self.process.poll() is None:
                os.killpg(self.process.pid, signal.SIGKILL)
            self.process.communicate()
            self.process = None


class Player:
    def __init__(self, host: Host, driver: Driver, root: Path) -> None:
        self.host, self.driver, self.root = host, driver, root
        self.files = dict(zip(("program", "weights"), models.FILES[host.form], strict=True))
        self.holds: dict[str, str] = {}  # the model now in a folder, where it is another
        self.loaded: dict[str, str] = {}  # the model behind each handle
        self.answers: list[list[np.ndarray]] = []
        self.noted: dict[str, object] = {}
        self.random = np.random.default_rng(0)
        shutil.copytree(models.folder(host.form), root / "models")

    def play(self, steps: str) -> None:
        self.driver.ask(f"chdir {self.root}")
        for step in filter(None, (line.partition("#")[0].strip() for line in steps.splitlines())):
            command, _, expected = step.partition(" => ")
            verb, *words = command.split()
            if verb in _DAMAGE:
                for path in self._paths(*words):
                    self._replace(path, _DAMAGE[verb](path.read_bytes()))
            elif hasattr(self, f"do_{verb}"):
                getattr(self, f"do_{verb}")(*words)
            else:
                words = [self._filled(word) for word in words]
                reply = self.driver.ask(" ".join([verb, *words]))
                ended = reply.startswith("ok status ")  # which a parent says of its child
                assert ended == (verb == "exit"), f"{step}\ngave {reply}\n{self.driver.tail()}"
                options = map(shlex.split, (expected or "ok").split(" | "))
                held = any(self._holds(option, verb, words, reply) for option in options)
                assert held, f"{step}\ngave {reply[:1500]}"

    def _filled(self, word: str) -> str:
        """A tensor that is written without its values gets some that no other has."""
        text = word.partition("=")[2]
        if not (found := _TENSOR.fullmatch(text)) or found[3] is not None:
            return word
        size = int(np.prod([int(n) for n in found[2].split(",") if n]))
        values = self.random.permutation(max(size, 100))[:size]
        return f"{word}:" + ",".join(map(str, values / 64 if "float" in found[1] else values))

    def _holds(self, option: list[str], verb: str, words: list[str], reply: str) -> bool:
        kind, _, rest = reply.partition(" ")
        if kind == "ok" and verb in ("load", "clone"):
            folder = DEPLOYED[words[1]][0] if verb == "load" else None
            self.loaded[words[0]] = self.holds.get(folder, folder) or self.loaded[words[1]]
        if option == ["noted"]:
            return self.noted.setdefault(verb, reply) == reply
        if option != ["right"]:
            one_line = kind != "InputError" or "\\n" not in rest
            return kind == option[0] and one_line and all(part in rest for part in option[1:])
        if kind != "ok":
            return False
        if verb != "earlier":
            feed = {name: _value(text) for name, _, text in (w.partition("=") for w in words[1:])}
            self.answers.append(models.answer(self.loaded[words[0]], feed))
        wanted, got = self.answers[-2 if verb == "earlier" else -1], list(map(_value, rest.split()))
        same = partial(_same, tolerance=self.host.tolerance)
        return len(got) == len(wanted) and all(map(same, got, wanted))

    def _paths(self, model: str, part: str = "") -> list[Path]:
        if model == "cache":
            found = [path for path in self.root.glob("cache/*/**/[!.]*") if path.is_file()]
            assert found, "nothing is cached"
            return found
        return [self.root / "models" / model / self.files[part]]

    def _another(self, command: list, variables: dict) -> Driver:
        return Driver(command, variables, self.driver.log, self.driver.patience)

    def _replace(self, path: Path, data: bytes) -> None:
        path.unlink()
        path.write_bytes(data)

    def do_put(self, source: str, model: str, part: str) -> None:
        (path,) = self._paths(model, part)
        self._replace(path, (models.folder(self.host.form) / source / path.name).read_bytes())
        self.holds[model] = source

    def do_overwrite(self, source: str, model: str) -> None:
        (path,) = self._paths(model, "weights")
        with path.open("r+b") as file:
            file.write(self._paths(source, "weights")[0].read_bytes())

    def do_truncate(self, model: str) -> None:
        os.truncate(self._paths(model, "weights")[0], 0)

    def do_remove(self, model: str, part: str) -> None:
        self._paths(model, part)[0].unlink()

    def do_restart(self) -> None:
        self.driver.finish()
        self.driver.ask(f"chdir {self.root}")

    def do_move(self, name: str) -> None:
        (self.root / name).mkdir()
        (self.root / "models").rename(self.root / name / "models")

    def do_file(self, name: str) -> None:
        (self.root / name).write_text("a file")

    def do_entries(self, count: str) -> None:
        entries = list(self.root.glob("cache/*"))
        assert len(entries) == int(count), entries
        assert all(len(list(entry.iterdir())) > 2 for entry in entries), "one holds nothing"

    def do_unseal(self) -> None:
        for seal in self.root.glob("cache/*/.whole"):
            seal.write_text("end")

    def do_recorded(self, model: str, *shapes: str) -> None:
        folder = self.root / "samples" / model
        assert {path.name for path in folder.iterdir()} == {f"{n}.npz" for n in range(len(shapes))}
        saved = [dict(np.load(folder / f"{n}.npz"))["x"] for n in range(len(shapes))]
        assert [f"{x.dtype}{list(x.shape)}".replace(" ", "") for x in saved] == list(shapes)

    def do_python(self, model: str) -> None:
        """Python loads it too, and finds the entry sealed as it would seal it."""
        (seal,) = self.root.glob("cache/*/.whole")
        files = {str(path.relative_to(seal.parent)): path for path in self._paths("cache")}
        lines = [f"{sha256(files[n].read_bytes()).hexdigest()}  {n}" for n in sorted(files)]
        assert seal.read_text().split("\n") == [*lines, "end"]
        other = self._another(*LANGUAGES["python"].driver(self.host, self.root / "py"))
        try:
            assert (other.ask(f"chdir {self.root}"), other.ask(f"load m {model}")) == ("ok", "ok")
            other.finish()
        finally:
            other.kill()

    def do_race(self, model: str) -> None:
        other = self._another(self.driver.command, self.driver.variables)
        try:
            for driver in other, self.driver:
                assert (driver.ask(f"chdir {self.root}"), driver.ask("check")) == ("ok", "ok")
            for driver in other, self.driver:
                driver.send(f"load raced {model}")
            for driver in other, self.driver:
                assert self._holds(["ok"], "load", ["raced", model], driver.reply())
                words = ["raced", self._filled("x=float32[2,4]")]
                assert self._holds(["right"], "run", words, driver.ask(" ".join(["run", *words])))
            other.finish()
        finally:
            other.kill()


def _value(text: str) -> object:
    if text.startswith("py:"):
        return eval(text[3:], {"np": np})
    found = _TENSOR.fullmatch(text)
    assert found, f"no tensor: {text}"
    dtype, shape, values = found.groups()
    items = np.array(values.split(",") if values else [], object)
    if dtype != "text":
        items = np.array([(float if "float" in dtype else int)(item) for item in items], dtype)
    return items.reshape([int(size) for size in shape.split(",") if size])


def _same(got: np.ndarray, wanted: np.ndarray, tolerance: float) -> bool:
    if (got.dtype, got.shape) != (wanted.dtype, wanted.shape):
        return False
    if got.dtype.kind == "f":
        return np.allclose(got, wanted, atol=tolerance)
    return (got == wanted).all()
