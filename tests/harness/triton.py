"""A real Triton Inference Server, on loopback only."""

import contextlib
import http.client
import json
import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from tests.harness.cache import unavailable
from tests.harness.environments import Environment, environment
from tests.harness.processes import Variables, clean_env

_TYPES = {"float32": "FP32", "int32": "INT32", "int64": "INT64", "object": "BYTES"}


class Refused(Exception):
    """The arguments are the HTTP status and Triton's text."""


class Server(NamedTuple):
    port: int
    log: Path

    def ask(self, path: str, body: Any = None) -> Any:
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", self.port, 120)) as link:
            link.request(*(("GET", path) if body is None else ("POST", path, json.dumps(body))))
            response = link.getresponse()
            answer = json.loads(response.read() or "{}")
        if response.status != 200:
            raise Refused(response.status, answer.get("error"))
        return answer

    def listens(self) -> bool:
        """The log says so a moment before it is true."""
        if b"Started HTTPService" in self.log.read_bytes():
            with contextlib.suppress(ConnectionRefusedError):
                return self.ask("/v2/health/live") == {}
        return False

    def infer(self, model: str, feed: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
        inputs = [
            {
                "name": n,
                "shape": a.shape,
                "datatype": _TYPES[a.dtype.name],
                "data": a.ravel().tolist(),
            }
            for n, a in feed.items()
        ]
        outputs = self.ask(f"/v2/models/{model}/infer", {"inputs": inputs})["outputs"]
        return {one["name"]: np.reshape(one["data"], one["shape"]) for one in outputs}

    def batches(self, model: str) -> dict[int, int]:
        """How often Triton has handed the model a batch of each size."""
        (stats,) = self.ask(f"/v2/models/{model}/stats")["model_stats"]
        return {one["batch_size"]: one["compute_infer"]["count"] for one in stats["batch_stats"]}


@contextlib.contextmanager
def serve(
    repository: Path, *options: str, python: Environment | None = None, env: Variables | None = None
) -> Iterator[Server]:
    """Models run in `python`, by default the server's own. One that fails to load stops nothing."""
    triton = environment("triton")
    python = python or triton
    if python.libpython is None:
        unavailable(f"Triton needs a shared libpython, which the Python of {python.name} lacks")
    home = triton.site_packages / "pytriton" / "tritonserver"
    with tempfile.TemporaryDirectory() as scratch, socket.socket() as probe:
        backend = shutil.copytree(home / "backends", Path(scratch, "backends")) / "python"
        version = python.site_packages.parent.name.removeprefix("python")
        shutil.copytree(home / "python_backend_stubs" / version, backend, dirs_exist_ok=True)
        (backend / "triton_python_backend_stub").chmod(0o755)
        probe.bind(("127.0.0.1", 0))
        server = Server(probe.getsockname()[1], Path(scratch, "log"))
        probe.close()
        variables = {
            "PATH": f"{python.python.parent}:{os.environ['PATH']}",
            "LD_LIBRARY_PATH": f"{python.libpython.parent}:{home.parents[1]}/nvidia_pytriton.libs",
            "AWS_EC2_METADATA_DISABLED": "true",  # or its S3 client would look for a cloud
            **(env or {}),
        }
        command = [home / "bin" / "tritonserver", f"--model-repository={repository}", *options]
        command += [f"--backend-directory={backend.parent}", "--exit-on-error=false"]
        command += ["--http-address=127.0.0.1", f"--http-port={server.port}"]
        command += ["--allow-grpc=false", "--allow-metrics=false"]
        with open(server.log, "wb") as log:
            streams = {"stdin": subprocess.DEVNULL, "stdout": log, "stderr": log}
            process = subprocess.Popen(
                command, cwd=scratch, env=clean_env(variables), start_new_session=True, **streams
            )
        try:
            deadline = time.monotonic() + 300
            while not server.listens():
                assert process.poll() is None and time.monotonic() < deadline, (
                    server.log.read_text()
                )
                time.sleep(0.1)
            yield server
        finally:
            process.terminate()  # which frees its shared memory
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.wait(60)
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()
