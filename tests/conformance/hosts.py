"""The hosts of hosts.toml, the spec that each is given, and the driver of each language."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import tomli

from tests.conformance import models, native
from tests.conformance.computer import Computer
from tests.conformance.native import Command
from tests.harness import build, spec

HERE = Path(__file__).parent
# Each model of the spec: the folder that it loads, and its settings.
DEPLOYED = {
    **{name: (name, "") for name in ("affine", "picky", "ids", "top", "copy", "scalar", "past")},
    **{name: (name, "") for name in ("text", "optional", "preset")},
    "recurrent": ("recurrent", ""),
    "ranged": ("affine", "inputs.x = { min = [2, 4], opt = [2, 4], max = [3, 4] }"),
    "warm": ("affine", "warmup = true\ninputs.x = { shape = [3, 4] }"),
    "cold": ("picky", "warmup = true\ninputs.x = { shape = [1, 3, 4, 4] }"),
    "map_weights": ("affine", "map_weights = false"),
    "cache": ("affine", 'cache_dir = "cache"'),
    "trusted": ("affine", 'allow = ["suspect-weights"]'),
}
_PADDLE = ("affine", "picky", "ids", "top", "copy")
_ONNX = (*_PADDLE, "scalar", "past", "text", "optional", "preset")
_MODELS = {
    "pdmodel": _PADDLE,
    "pir": (*_PADDLE, "recurrent"),
    "nb": ("affine", "ids", "top"),
    "onnx": _ONNX,
    "onnx-inline": _ONNX,
    "openvino": ("affine", "picky", "ids"),
}


class Host(NamedTuple):
    name: str
    runtime: str
    environment: str
    form: str
    settings: str = ""
    # Why it is let off a model, one of `needs`, a command, or a scenario by its name.
    lacks: Mapping[str, str] = {}
    # The rest is for the hosts of machines/.
    computer: Computer = Computer()
    languages: Sequence[str] = ("python", "cpp")
    ci: Mapping[str, str | Sequence[str]] = {}
    variables: Mapping[str, str] = {}
    launcher: Sequence[str] = ()  # the words before a program
    python: str = ""  # an interpreter that is there already, in place of `environment`
    sanitize: bool = True
    tolerance: float = 1e-4
    refuses: str = ""  # it can't run at all, and says so in these words

    @property
    def absent(self) -> set[str]:
        return DEPLOYED.keys() - self.deployed

    def command(self, *words: object, **variables: object) -> Command:
        """What starts a program here, and with which variables."""
        variables |= {**self.computer.variables(self), **self.variables}
        return [*self.launcher, *self.computer.launcher(self), *words], variables

    @property
    def deployed(self) -> list[str]:
        there = _MODELS[self.form]
        return [
            name
            for name, (model, _) in DEPLOYED.items()
            if model in there and self.lacks.keys().isdisjoint([name, model])
        ]

    def build(self, folder: Path, language: str) -> Path:
        """The folder of the target `t`, whose paths start from a copy of the models."""
        folder.mkdir(exist_ok=True)
        (folder / "models").symlink_to(models.folder(self.form))
        program = models.FILES[self.form][0]
        chosen = {name: DEPLOYED[name] for name in self.deployed}
        paths = {name: ([f"models/{m}/{program}"], lines) for name, (m, lines) in chosen.items()}
        lines = f"{self.settings}\n{self.computer.settings(self)}\n"
        lines += f'emit = ["{language}"]\nenv.APP_MODE = "spec"\n'
        return build(folder, spec(self.runtime, lines, paths)) / "t"


class Language(NamedTuple):
    # Makes the driver of a host in an empty folder, and gives its command and its variables.
    driver: Callable[[Host, Path], Command]
    runs_on: Callable[[Host], bool] = lambda host: True
    lacks: Mapping[str, str] = {}
    lacks_on: Mapping[str, Mapping[str, str]] = {}  # by host
    only: str = ""  # it plays just the scenarios with this in their steps


def _python(host: Host, folder: Path) -> Command:
    python = host.python or host.computer.python(host)
    return host.command(python, HERE / "driver.py", PYTHONPATH=host.build(folder, "python"))


_TABLE = tomli.loads((HERE / "hosts.toml").read_text("utf-8"))
HOSTS = {name: Host(name, **fields) for name, fields in _TABLE.items()}
_NUMPY = {"numpy": "only Python has it"}
_RACED = ("paddle-3.3", "onnxruntime", "openvino-onnx", "fastdeploy-ort", "lite")
LANGUAGES = {
    "python": Language(_python),
    "cpp": Language(native.cpp, native.has_headers, _NUMPY),
    "cpp-threads": Language(
        native.cpp_threads,
        lambda host: host.name in _RACED and native.has_headers(host),
        _NUMPY,
        only="together",
    ),
    "c": Language(
        native.c,
        lambda host: host.runtime.startswith("paddle") and "engine" not in host.settings,
        _NUMPY | dict.fromkeys(["requests", "handles"], "the caller uses Paddle's own API"),
        {"paddle-2.6": {"cache": "its C API can't keep the optimised program"}},
    ),
}
