"""The worker, on a module with the generated API that misbehaves on demand."""

import signal
import subprocess
import sys
import time

import pytest

from confc.trial.cases import Feed
from confc.trial.process import Failure, OutOfTime, Worker
from tests.harness import ROOT, environment
from tests.trial.support import eventually, linux, working_in

MODULE = """
import ctypes, os, subprocess, sys, time, warnings

class DeploymentError(RuntimeError):
    pass

def check():
    print("confc-reply not a reply")

class model:
    info = {{"threads": 1}}

    def load():
        {body}
        return model

    def run(feed):
        return [feed["x"] * 2]
"""
SPAWN = "subprocess.Popen([sys.executable, '-c', 'import time; time.sleep(600)'])"
# PyDLL keeps the interpreter's lock, as a runtime stuck in its own code may.
HANG = "open('hanging', 'w').close(); ctypes.PyDLL(None).sleep(600)"


def load(worker, folder, body, timeout=60):
    module = folder / "generated.py"
    module.write_text(MODULE.format(body=body))
    worker.ask("check", "checking", module=str(module))
    worker.timeout = timeout
    return worker.ask("load", "loading", model="model", options={})


def exercise(python, folder):
    with Worker(python, folder, 60) as worker:
        loaded = load(worker, folder, "warnings.warn('another version')")
        assert (loaded["info"], loaded["warnings"]) == ({"threads": 1}, ["another version"])
        case = {"file": None, "tensors": [Feed("x", "float32", (2, 2))]}
        assert worker.ask("run", "running", **case) is None
        worker.pause()
        assert len(worker.ask("time", "timing", seconds=0, least=3, most=9)) == 3
        assert len(worker.ask("serve", "serving", seconds=0, requests=[1])) == 1
        worker.ask("save", "saving", path="out.npz", names=[], random=False)
        how = {"names": [], "outliers": 0, "readings": [{"measure": "class", "score": 0}]}
        found = worker.ask("compare", "comparing", path="out.npz", **how)
        assert (found["error"], found["read"]["flaw"]) == (0, None)
        assert not worker.ask("ignores_inputs", "running", within=0)
        assert (
            worker.ask("installed", "listing", packages={"absent": ("absent", "", "absent")})[
                "runtimes"
            ]
            == {}
        )
        return worker.ask("values", "reading")[0]


SEEDED = pytest.approx([1.072819, 0.788217, 1.774654, 0.502307], abs=1e-6)


def test_every_step(tmp_path):
    assert exercise(sys.executable, tmp_path) == SEEDED


@pytest.mark.runtime
def test_every_step_on_the_oldest_python_with_the_same_seeded_input(tmp_path):
    assert exercise(str(environment("python-3.7").python), tmp_path) == SEEDED


@linux
@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("os.abort()", "crashed with SIGABRT while loading"),
        ("ctypes.string_at(0)", "crashed with SIGSEGV while loading"),
        ("os._exit(0)", "exited with status 0 while loading"),
        ("sys.exit(3)", "exited with status 3 while loading"),
        ("raise DeploymentError('no\\nGPU')", "no GPU (while loading)"),
        ("raise KeyError('x')", "KeyError: 'x' (while loading)"),
    ],
)
def test_an_ending_is_a_result(tmp_path, body, message):
    last_words = "os.write(1, b'\\x1b[31mlast \\xff words')"
    with Worker(sys.executable, tmp_path, 60) as worker, pytest.raises(Failure) as caught:
        load(worker, tmp_path, f"{SPAWN}; {last_words}; {body}")
    assert (caught.value.message, caught.value.hung) == (message, False)
    assert "last \ufffd words" in caught.value.log
    eventually(lambda: not working_in(tmp_path))


@linux
def test_a_hang_is_a_result_but_a_deadline_is_not(tmp_path):
    with Worker(sys.executable, tmp_path, 60) as worker, pytest.raises(Failure) as caught:
        load(worker, tmp_path, f"{SPAWN}; {HANG}", timeout=0.5)
    assert caught.value.hung and "hung while" in caught.value.message
    with Worker(sys.executable, tmp_path, 60) as worker, pytest.raises(OutOfTime):
        worker.deadline = time.monotonic() + 0.2
        load(worker, tmp_path, HANG)
    eventually(lambda: not working_in(tmp_path))


@linux
@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGHUP", "SIGKILL"])
def test_a_signal_leaves_no_process(tmp_path, name):
    script = """if True:
        import pathlib, signal, sys
        from confc.trial.process import Worker, workspace
        signal.signal(signal.SIGINT, signal.default_int_handler)
        signal.signal(signal.SIGHUP, signal.SIG_DFL)
        with workspace() as scratch, Worker(sys.executable, scratch, 60) as paused:
            paused.ask("memory", "measuring")
            paused.pause()
            with Worker(sys.executable, scratch, 60) as worker:
                worker.ask("check", "checking", module=sys.argv[1])
                worker.ask("load", "loading", model="model", options={})
    """
    temporary = tmp_path / "tmp"
    temporary.mkdir()
    (tmp_path / "generated.py").write_text(MODULE.format(body=HANG))
    command = [sys.executable, "-c", script, tmp_path / "generated.py"]
    env = {"TMPDIR": str(temporary)}
    with subprocess.Popen(command, cwd=ROOT, env=env, stderr=subprocess.DEVNULL) as parent:
        eventually(lambda: list(temporary.glob("*/hanging")))
        assert len(working_in(temporary)) == 2
        parent.send_signal(getattr(signal, name))
    eventually(lambda: not working_in(temporary))
    assert name == "SIGKILL" or not list(temporary.iterdir())
