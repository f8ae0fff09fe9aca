"""Which files a deployment needs, and their places in a pack."""

import os
import posixpath
from collections.abc import Iterator
from fnmatch import fnmatchcase
from itertools import count
from pathlib import Path, PurePath

from confc.diagnostics import Origin, Report
from confc.ir import Deployment, Model, replace
from confc.models.paths import owns_folder
from confc.models.sidecar import NAMES as SIDECARS
from confc.recall.files import RecordedFiles
from confc.recall.memory import Memory
from confc.spec.schema import SpecSchema
from confc.words import brief

# What exporters leave in a model's own folder for the application.
_SIDE_FILES = (
    "config.json", "*_config.json", "config.min.json", "tokenizer.json", "special_tokens_map.json",
    "vocab.*", "merges.txt", "deploy.yaml", "inference_cls.yaml", "label*.txt", "*dict*.txt",
    "ppocr_keys*.txt",
)  # fmt: skip
_NOT_CARRIED = ("path", "params", "cache_dir")  # the first two go with the model


class PackedFiles(RecordedFiles):
    """Reads the originals, and gives each deployment the paths that a pack will have."""

    moved: dict[str, str]

    def __init__(self, memory: Memory, schema: SpecSchema, report: Report) -> None:
        super().__init__(memory, schema)
        self._schema, self._report = schema, report
        self.moved = {}
        # The part of `moved` for each deployment, by its label and platform.
        self.of: dict[tuple[str, str], dict[str, str]] = {}
        self._homes: dict[str, list[tuple[str, str | None]]] = {}  # each model's files so far

    def place(self, deployment: Deployment) -> Deployment:
        own = self.of.setdefault((deployment.label, deployment["platform"]), {})
        home = self._home(deployment)

        def carry(path: str, at: Origin, name: str = "") -> str:
            pointer = self._memory.presence(path) == "pointer"
            if pointer or not os.path.isfile(self.folder / path):
                message = f"there is no file {brief(path)} to pack"
                message += ", only a Git LFS pointer" if pointer else ""
                help = 'pack where it is; or if the target machine has it, allow = ["not-packed"]'
                self._report.error("not-packed", message, help, at, deployment)
                return path
            folders = (f"{home}/{number}" if number > 1 else home for number in count(1))
            places = (f"{folder}/{name or PurePath(path).name}" for folder in folders)
            place = next(place for place in places if self.moved.setdefault(place, path) == path)
            own[place] = path
            return place

        model, at = deployment.model, deployment.at()
        placed = model._replace(path=carry(model.path, at))
        if placed.path in own:
            beside = model.path[: model.path.rfind("/") + 1]
            for name in map(posixpath.normpath, model.facts.external_data):
                if name.startswith(("/", "../")):
                    message = f"the model's weights are outside its folder, in {brief(name)}"
                    help = "save the model again, with its external data beside it"
                    self._report.error("not-packed", message, help, at, deployment)
                else:
                    carry(beside + name, at, name)
            placed = placed._replace(params=model.params and carry(model.params, at))
            for name in self._side_files(model):
                if f"{home}/{name}" not in own:
                    carry(beside + name, at)
        settings = dict(deployment.settings)
        for key, setting in sorted(deployment.settings.items()):
            if self._schema.key(key).kind == "path" and key not in _NOT_CARRIED:
                one = isinstance(setting.value, str)
                paths = [
                    carry(p, setting.origin) for p in ([setting.value] if one else setting.value)
                ]
                settings[key] = setting._replace(value=paths[0] if one else tuple(paths))
        return replace(deployment, model=placed, settings=settings)

    def _home(self, deployment: Deployment) -> str:
        """Members and platforms share a folder only for the same files. No name has a dot."""
        known = self._homes.setdefault(deployment.name, [])
        if (files := (deployment.model.path, deployment.model.params)) not in known:
            known.append(files)
        number = known.index(files) + 1
        return f"models/{deployment.name}" + (f".{number}" if number > 1 else "")

    def _side_files(self, model: Model) -> Iterator[str]:
        file = self.folder / model.path
        owned = owns_folder(file)
        # Beside the spec, a config.json is more likely the application's than the model's.
        apart = owned and not file.parent.samefile(self.folder)
        # Such as Piper's NAME.onnx.json, and Paddle's NAME.pdiparams.info.
        named = [
            PurePath(path).name + end
            for path in (model.path, model.params)
            if path
            for end in (".json", ".info")
        ]
        for name in sorted(os.listdir(file.parent)):
            wanted = name in named or (owned and name in SIDECARS)
            wanted |= apart and any(fnmatchcase(name, pattern) for pattern in _SIDE_FILES)
            if os.path.isfile(file.parent / name) and (
                wanted or (model.weights_folder and _is_tensor(file.parent / name))
            ):
                yield name


def _is_tensor(file: Path) -> bool:
    """Paddle's files of one tensor start with a version of 0."""
    with file.open("rb") as opened:
        return opened.read(4) == bytes(4)
