"""The inputs that a deployment is run on, and reading them from the user's files."""

import re
import zipfile
import zlib
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import NamedTuple

from confc.diagnostics import UsageError
from confc.ir import Deployment
from confc.trial.signature import inputs_of
from confc.trial.table import in_numpy
from confc.trial.unit import Unit
from confc.words import listing, show


class Feed(NamedTuple):
    """One input of a run. scripts/arrays.py makes it from these fields, in this order."""

    name: str
    dtype: str
    shape: tuple[int, ...] = ()
    fill: str = "noise"  # or "values", "below", "positions" or "absent"
    values: tuple[float, ...] = ()
    container: str = ""  # "sequence", or "map" and the type of its keys


class Case(NamedTuple):
    """One run."""

    title: str
    file: str | None
    tensors: tuple[Feed, ...]
    guessed: bool = False  # some size is


Cases = tuple[Case, ...]


def files_for(model: str | None, path: Path, models: Collection[str]) -> dict[str, list[Path]]:
    """The files of one --inputs, by model. `load(record=DIR)` writes DIR/MODEL/N.npz."""
    record = "load(record=FOLDER) in the generated Python fills one"
    if model is None and not path.is_dir():
        help = f"write --inputs MODEL=FILE.npz, or name a folder: {record}"
        raise UsageError(f"--inputs {path} names no model, and is no folder", help)
    if model is None:
        found = {name: files for name in models if (files := _archives(path / name))}
        if not found:
            message = f"--inputs: {path} has no folder {listing(models, 'or')} with .npz files"
            raise UsageError(message, f"{record}; for one model's, write --inputs MODEL={path}")
        return found
    files = _archives(path) or _archives(path / model) if path.is_dir() else [path]
    if not files:
        raise UsageError(f"--inputs: the folder {path} has no .npz file", record)
    return {model: files}


def _archives(folder: Path) -> list[Path]:
    """With 2.npz before 10.npz."""
    files = (file for file in folder.glob("*.npz") if not file.name.startswith("."))
    return sorted(files, key=lambda file: (len(file.name), file.name))


def from_file(unit: Unit, file: Path) -> Case:
    inputs = inputs_of(unit)
    takes = {tensor.name: tensor for tensor, _ in inputs}
    containers = {tensor.name: container for tensor, container in inputs}
    needed = [name for name, tensor in takes.items() if not tensor.optional]
    example = ", ".join(f"{name}=..." for name in needed or takes or ["NAME"])
    help = f"write it with numpy.savez(FILE, {example})"
    heads = _heads(file, help)
    names = [name.removesuffix(".npy") for name in heads]
    if not (set(needed) <= set(names) <= set(takes) if takes else names):
        held = listing(map(show, names)) or "no array"
        words = (show(name) + ("" if name in needed else " (optional)") for name in takes)
        wanted = listing(words) or "its inputs"
        raise UsageError(f"--inputs: {file} holds {held}, but the model takes {wanted}", help)
    feeds = []
    for name, head in zip(names, heads.values(), strict=True):
        if re.search(rb"'descr': '\|O'", head[:128]):
            message = f"--inputs: {show(name)} in {file} is pickled, which is not safe to read"
            raise UsageError(message, "save text as numpy.array(TEXTS, dtype=str)")
        if not (sizes := re.match(rb"\x93NUMPY.*?'shape': \(([\d, ]*)\)", head, re.DOTALL)):
            raise UsageError(f"--inputs: {show(name)} in {file} is not an array", help)
        shape = tuple(map(int, re.findall(rb"\d+", sizes[1])))
        dtype = takes[name].dtype if takes and in_numpy(takes[name].dtype) else ""
        feeds.append(Feed(name, dtype, shape, container=containers.get(name, "")))
    feeds += (Feed(name, "", fill="absent") for name in takes if name not in names)
    return Case(str(file), str(file.resolve()), tuple(feeds))


def _heads(file: Path, help: str) -> dict[str, bytes]:
    """The start of each array. All of it is read, since its checksum is tested only at its end."""
    heads = {}
    with open(file, "rb") as stream:
        try:
            with zipfile.ZipFile(stream) as archive:
                for name in archive.namelist():
                    with archive.open(name) as member:
                        heads[name] = member.read(4096)
                        while member.read(1 << 20):
                            pass
        except (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError):
            raise UsageError(f"--inputs: {file} is not an .npz file, or is damaged", help) from None
    return heads


def outside_range(deployment: Deployment, case: Case) -> Iterator[Feed]:
    """The inputs of a file that have a size which the spec's own words rule out."""
    for feed in case.tensors:
        shapes = deployment.inputs.get(feed.name)
        if shapes and not feed.container and len(feed.shape) == len(shapes.min):
            axes = written_axes(deployment, feed.name)
            if any(not shapes.min[n] <= feed.shape[n] <= shapes.max[n] for n in axes):
                yield feed


def written_axes(deployment: Deployment, name: str) -> list[int]:
    """Those whose sizes come from the spec, and not from a file beside the model."""
    setting = deployment.settings[f"inputs.{name}"]
    whole = all(part.origin.written for part in setting.parts or (setting,))
    axes = range(len(deployment.inputs[name].max))
    return [axis for axis in axes if whole or (name, axis) in deployment.axes]
