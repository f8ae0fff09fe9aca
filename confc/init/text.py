"""The text of a first spec."""

import errno
import os
import re
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from confc.checks.names import name_problem
from confc.init.carried import Carried
from confc.init.choices import Choice
from confc.init.dims import Draft, Limit, draft_dims, stated_limit
from confc.init.layout import titles
from confc.models import ModelError, ModelInfo, Sidecar, Tensor, locate, read_model, read_sidecar
from confc.models.dims import free_axes
from confc.models.paths import url_problem
from confc.outputs.engine import render_template
from confc.runtimes import runtimes
from confc.words import show, show_key


class DraftModel(NamedTuple):
    """One `[models.NAME]`."""

    name: str
    paths: tuple[str, ...]  # from the spec's folder
    infos: list[ModelInfo]  # a folder may hold the model in several formats
    sidecar: Sidecar | None
    limit: Limit | None
    title: str  # its name, if no other model had it
    keys: Mapping[str, str] = {}  # its role in a pipeline, and its characters
    settings: Mapping[str, Carried] = {}  # from the pipeline's file

    @property
    def path(self) -> str | tuple[str, ...]:
        return self.paths if self.paths[1:] else self.paths[0]

    def joined(self, other: "DraftModel") -> "DraftModel | None":
        """The two as one, if the other is this model in another format, as det.onnx is of det."""
        inputs = [{t.name: t.shape for t in model.infos[0].inputs} for model in (self, other)]
        formats = {info.format for info in self.infos} & {info.format for info in other.infos}
        if (
            self.title != other.title
            or self.keys
            or other.keys
            or inputs[0] != inputs[1]
            or formats
        ):
            return None
        return self._replace(paths=self.paths + other.paths, infos=self.infos + other.infos)

    @property
    def sizes(self) -> Draft:
        inputs = self.infos[0].inputs
        if any(info.inputs != inputs for info in self.infos):  # a target may take any of them
            inputs = tuple(tensor._replace(dim_names=()) for tensor in inputs)
        beside = self.sidecar.values if self.sidecar else ()
        return draft_dims(inputs, [key.removeprefix("inputs.") for key in beside], self.limit)

    @property
    def needs_shapes(self) -> bool:
        """Poros compiles from sample inputs, and TorchScript does not record their shapes."""
        return self.infos[0].format == "torchscript"


def draft_model(path: str, base: Path, taken: Collection[str], title: str = "") -> DraftModel:
    found = locate(Path(), path)
    if not found[0].exists and os.path.isdir(path):
        help = "name the model's own folder, or its file"
        raise ModelError("there is no model in this folder", help)
    if not found[0].exists:
        raise url_problem(path) or FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), path)
    infos = [read_model(Path(located.path)) for located in found]
    file, sidecar = Path(found[0].path), None
    with suppress(ModelError):  # the build will warn of it
        sidecar = read_sidecar(file)
    options = [title] if title else titles(file)
    stem = next((t for t in options if _free_name(t, "model", ()) not in taken), options[0])
    name = _free_name(stem, "model", taken)
    paths, title = (path_in_spec(base, path),), _free_name(options[0], "model", ())
    return DraftModel(name, paths, infos, sidecar, stated_limit(file), title)


def path_in_spec(base: Path, path: str) -> str:
    """The path as the spec spells it. One that is absolute and elsewhere stays absolute."""
    folder, name = os.path.split(path.rstrip("/") or path)
    place, start = Path(os.path.realpath(folder), name), os.path.realpath(base)
    # A relative one that needs no change keeps the links that the user chose to go through.
    as_given = not place.is_relative_to(start) if os.path.isabs(path) else base == Path()
    text = Path(path if as_given else os.path.relpath(place, start)).as_posix()
    if re.search("[\ud800-\udfff]", text):
        raise ModelError("the path is not UTF-8, so a spec can't hold it", "rename the model")
    return text.replace("{", "{{").replace("}", "}}")


def _free_name(stem: str, kind: str, taken: Collection[str]) -> str:
    """A name that every language can carry, and that no other has."""
    name = re.sub(r"[^a-z0-9]+", "_", stem.lower())[:48].strip("_").removesuffix("_infer")
    if not name[:1].isalpha():
        name = f"{kind}_{name}".rstrip("_")
    if any(name_problem(kind, name, ("python", "cpp"), runtime) for runtime in runtimes()):
        name += f"_{kind}"
    numbered = (name, *(f"{name}_{number}" for number in range(2, len(taken) + 2)))
    return next(option for option in numbered if option not in taken)


def spec_text(
    models: Sequence[DraftModel],
    targets: Mapping[Choice, Sequence[DraftModel]],
    emit: Sequence[str] = (),
) -> str:
    taken = [model.name for model in models]  # in C++, targets and models share a namespace
    named = []
    for choice, deployed in targets.items():
        stem = choice.device if len(targets) == 1 else f"{choice.runtime.name}_{choice.device}"
        taken.append(_free_name(stem, "target", taken))
        named.append((taken[-1], choice, [model.name for model in deployed], _settings(deployed)))
    helpers = {"show": show, "show_key": show_key, "pinnable": _pinnable, "declared": _declared}
    return render_template(
        "init/spec.toml.j2", {"models": models, "targets": named, "emit": emit, **helpers}
    )


def _settings(models: Sequence[DraftModel]) -> dict[str, Carried]:
    """A target's lines: the settings that its models share, and then their cells."""
    values = [{key: setting.value for key, setting in m.settings.items()} for m in models]
    first = models[0].settings.items()
    shared = {key: s for key, s in first if all(own.get(key) == s.value for own in values)}
    cells = {
        f"models.{model.name}.{key}": setting
        for model in models
        for key, setting in model.settings.items()
        if key not in shared
    }
    return shared | cells


def _declared(tensor: Tensor) -> str:
    if tensor.shape is None:
        return f"a {tensor.container}" if tensor.container else "of any shape"
    free = free_axes(tensor)
    return show([free.get(axis) or size for axis, size in enumerate(tensor.shape)])


def _pinnable(tensor: Tensor) -> bool:
    """Whether its shape is fixed, and a spec can hold it and its name."""
    shape = tensor.shape
    return bool(shape and min(shape) > 0 and max(shape) < 2**31 and tensor.name.isprintable())
