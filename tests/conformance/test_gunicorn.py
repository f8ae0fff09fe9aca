"""A model that is loaded before real gunicorn forks its workers."""

import json
import signal
import socket
import subprocess
import sys
import urllib.request
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.conformance.hosts import HOSTS
from tests.harness import build, clean_env, environment, ppocr, spec
from tests.harness.cache import cached
from tests.harness.environments import uv

SERVICE = """
import json, os
import numpy as np
import app

model, feed = app.net.load(threads=2), dict(np.load(os.environ["FEED"]))
model.run(feed)

def busy():
    stats = (open(f"/proc/self/task/{n}/schedstat").read() for n in os.listdir("/proc/self/task"))
    return {n: int(s.split()[0]) for n, s in zip(os.listdir("/proc/self/task"), stats)}

def serve(request, start):
    told, y = model.info["threads"], model.run(feed)[0]
    before = busy()
    for _ in range(30):
        model.run(feed)
    spent = [after - before.get(n, 0) for n, after in busy().items()]
    working = sum(one > max(spent) / 5 for one in spent)
    start("200 OK", [])
    return [json.dumps({"y": y.tolist(), "told": told, "working": working}).encode()]
"""


def gunicorn():
    def make(folder):
        uv("pip", "install", "--python", sys.executable, "--target", folder, "gunicorn==23.0.0")

    return cached("gunicorn", "23.0.0", make)


@pytest.mark.runtime
@pytest.mark.parametrize(
    "name", ["paddle-3.3", "onnxruntime", "openvino-onnx", "fastdeploy-openvino", "lite"]
)
def test_workers_answer_tell_their_threads_and_exit(tmp_path, name):
    host, sample = HOSTS[name], ppocr()["cls"]
    path = sample.onnx if host.form == "onnx" else sample.paddle
    out = build(tmp_path, spec(host.runtime, host.settings, [path])) / "t"
    (out / "service.py").write_text(SERVICE.replace("=2", "=1") if name == "lite" else SERVICE)
    variables = clean_env({"PYTHONPATH": f"{out}:{gunicorn()}", "FEED": sample.npz})
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with socket.create_server(("127.0.0.1", 0)) as listener, open(tmp_path / "log", "w+") as log:
        command = [environment(host.environment).python, "-m", "gunicorn", "service:serve"]
        command += ["--preload", "--workers=2", f"--bind=fd://{listener.fileno()}"]
        url = f"http://127.0.0.1:{listener.getsockname()[1]}/"
        options = {"cwd": tmp_path, "stdout": log, "stderr": log, "pass_fds": [listener.fileno()]}
        with subprocess.Popen(command, env=variables, **options) as server:
            try:
                with ThreadPoolExecutor(2) as pool:
                    replies = list(
                        pool.map(lambda _: json.load(opener.open(url, timeout=120)), range(6))
                    )
            finally:
                server.send_signal(signal.SIGTERM)
        log.seek(0)
        said = log.read()
    for reply in replies:
        assert reply["y"] == [pytest.approx(sample.reference[0], abs=1e-3)]
    told = {reply["told"] or 1 for reply in replies}
    assert told == ({2} if name in ("paddle-3.3", "fastdeploy-openvino") else {1})
    assert told.pop() == min(max(reply["working"] for reply in replies), 2)
    assert (server.returncode, said.count("Worker exiting"), "SIG" in said) == (0, 2, False), said
