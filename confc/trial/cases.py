"""The inputs that a deployment is run on: the user's files, or else seeded ones."""

import zipfile
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from confc.diagnostics import UsageError
from confc.ir import Deployment
from confc.words import listing, show

# For a dynamic dimension other than the batch. Detectors need a multiple of 32.
_GUESS = 64


class Case(NamedTuple):
    """One run. The first of a deployment's cases is also the one that is timed."""

    title: str
    file: str | None
    tensors: tuple[tuple[str, str, tuple[int, ...]], ...]  # name, dtype and shape
    guessed: bool = False


def cases_for(deployment: Deployment, files: Sequence[Path]) -> tuple[Case, ...]:
    """Empty if neither the model nor the spec says what the inputs are."""
    if files:
        return tuple(_from_file(deployment, file) for file in files)
    declared, written = deployment.model.declared, deployment.inputs
    cases: dict[object, Case] = {}
    for size in ("opt", "min", "max"):
        tensors, guessed = [], False
        for name in declared or written:
            tensor = declared.get(name)
            if name in written:
                shape = tuple(getattr(written[name], size))
            elif tensor and tensor.shape is not None:
                shape = tensor.filled(1, _GUESS)
                guessed = guessed or shape != tensor.shape
            else:
                return ()
            tensors.append((name, (tensor and tensor.dtype) or "float32", shape))
        title = ", ".join(f"{name} {show(shape)}" for name, _, shape in tensors)
        if tensors:
            cases.setdefault(title, Case(f"seeded {title}", None, tuple(tensors), guessed))
    return tuple(cases.values())


def _from_file(deployment: Deployment, file: Path) -> Case:
    dtypes = {name: tensor.dtype for name, tensor in deployment.model.declared.items()}
    example = ", ".join(f"{name}=..." for name in dtypes or ["NAME"])
    help = f"write it with numpy.savez(FILE, {example})"
    try:
        with zipfile.ZipFile(file) as archive:
            names = [name.removesuffix(".npy") for name in archive.namelist()]
    except (zipfile.BadZipFile, NotImplementedError, ValueError):
        raise UsageError(f"--inputs: {file} is not an .npz file", help) from None
    if not names or (dtypes and set(names) != set(dtypes)):
        held = listing(map(show, names)) or "no array"
        wanted = listing(map(show, dtypes)) or "its inputs"
        raise UsageError(f"--inputs: {file} holds {held}, but the model takes {wanted}", help)
    tensors = tuple((name, dtypes.get(name, ""), ()) for name in names)
    return Case(str(file), str(file.resolve()), tensors)
