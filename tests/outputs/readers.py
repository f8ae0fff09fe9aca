"""The real readers of each env dialect. Each takes files, and returns the variables of each."""

import json
import sys
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

from tests.harness import conda, program, run, unavailable

# Run with -I, so that nothing that a file sets can change how Python starts.
_PRINT_ENVIRONMENT = "import json, os; print(json.dumps(dict(os.environ)))"


def shell(name: str, files: list[Path], export_all: bool = False) -> list[dict[str, str]]:
    """dash or bash, sourcing each file in a subshell."""
    script = 'python=$1 code=$2; shift 2; for f; do (. "$f" && "$python" -IS -c "$code"); done'
    flags = "-eac" if export_all else "-ec"
    command = [program(name), flags, script, name, sys.executable, _PRINT_ENVIRONMENT, *files]
    return _lines(run(command, env={"LC_ALL": "C.UTF-8"}))


def bash_variables() -> list[str]:
    return run([program("env"), "-i", program("bash"), "-c", "compgen -v"]).stdout.split()


def dotenv(files: list[Path]) -> list[dict[str, str]]:
    from dotenv import dotenv_values

    return [dict(dotenv_values(file)) for file in files]


def powershell(files: list[Path]) -> list[dict[str, str]]:
    """Each file is dot-sourced, and a child process says what it inherited."""
    script = """
        $ErrorActionPreference = 'Stop'
        $python, $code, $files = [Console]::In.ReadToEnd() | ConvertFrom-Json
        foreach ($file in $files) { . ([string]$file); & $python -IS -c $code }
    """
    command = [
        conda("powershell") / "bin/pwsh",
        "-NoProfile",
        "-NonInteractive",
        "-Command",
        script,
    ]
    arguments = [sys.executable, _PRINT_ENVIRONMENT, *map(str, files)]
    root = {"DOTNET_ROOT": conda("powershell") / "lib/dotnet", "DOTNET_EnableDiagnostics": "0"}
    return _lines(run(command, input=json.dumps(arguments), env=root))


def systemd(files: list[Path]) -> list[dict[str, str]]:
    """The two functions that the service manager calls for `EnvironmentFile=`."""
    patterns = "lib*/systemd/libsystemd-shared-*.so", "lib/*/systemd/libsystemd-shared-*.so"
    libraries = [found for pattern in patterns for found in Path("/usr").glob(pattern)]
    if not libraries:
        unavailable("systemd's shared library is not installed")
    script = """if True:
        import ctypes, itertools, json, os, sys
        systemd = ctypes.CDLL(sys.argv[1])
        for file in sys.argv[2:]:
            lines = ctypes.POINTER(ctypes.c_char_p)()
            assert systemd.load_env_file(None, os.fsencode(file), ctypes.byref(lines)) >= 0
            systemd.strv_env_clean_with_callback(lines, None, None)
            found = itertools.takewhile(bool, lines) if lines else []
            print(json.dumps(dict(line.decode().split("=", 1) for line in found)))
    """
    return _lines(run([sys.executable, "-c", script, libraries[0], *files]))


def kubectl_env_file(files: list[Path]) -> list[dict[str, str]]:
    """kubectl reads these files by the same rules as `docker --env-file`."""
    maps = (_kubectl("configmap", "x", f"--from-env-file={file}") for file in files)
    return [found.get("data", {}) for found in maps]


def kubectl_manifest(file: Path) -> dict:
    return _kubectl("-f", file)


def _kubectl(*arguments) -> dict:
    with _cluster() as address:
        options = ["--dry-run=client", "--validate=false", "-o", "json", "--server", address]
        command = [conda("kubernetes-client") / "bin/kubectl", "create", *arguments, *options]
        return json.loads(run(command, env={"KUBECONFIG": "/dev/null"}).stdout)


class _Discovery(BaseHTTPRequestHandler):
    """Even a client-side dry run asks a server which kinds of object there are."""

    def do_GET(self):
        def kinds(*names):
            common = {"namespaced": True, "verbs": ["create"]}
            return [{"name": f"{name.lower()}s", "kind": name, **common} for name in names]

        apps = {"groupVersion": "apps/v1", "version": "v1"}
        answers = {
            "/api": {"versions": ["v1"]},
            "/api/v1": {"groupVersion": "v1", "resources": kinds("ConfigMap", "Service")},
            "/apis": {"groups": [{"name": "apps", "versions": [apps], "preferredVersion": apps}]},
            "/apis/apps/v1": {"groupVersion": "apps/v1", "resources": kinds("Deployment")},
        }
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(answers.get(self.path.partition("?")[0], {})).encode())

    def log_message(self, *arguments):
        pass


@contextmanager
def _cluster():
    with HTTPServer(("127.0.0.1", 0), _Discovery) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def _lines(result) -> list[dict[str, str]]:
    return [json.loads(line) for line in result.stdout.splitlines()]
