"""What `confc inspect` says of a model file, as plain data."""

import errno
import os
from pathlib import Path
from typing import Any

from confc.diagnostics import Report, in_file
from confc.models import ModelError, Tensor, locate, read_model
from confc.models.dims import free_axes
from confc.models.paths import url_problem


def inspect_model(path: str, report: Report) -> dict[str, Any]:
    """Empty after an error. Raises OSError if the file can't be opened."""
    try:
        found = locate(Path(), path)[0]
        if not found.exists:
            absent = FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), path)
            raise url_problem(path) or absent
        if not os.access(found.path, os.R_OK):
            raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), found.path)
        info = read_model(Path(found.path))
    except ModelError as error:
        report.error("bad-model", error.message, error.help, in_file(path))
        return {}
    return {
        "path": found.path,
        "params": found.params,
        "format": info.format,
        "version": info.version,
        "quantized": info.quantized,
        "float_type": info.floats,
        "inputs": [{"name": t.name, "dtype": t.dtype, "shape": t.shape} for t in info.inputs],
        "outputs": info.output_names,
        "signature": {
            "inputs": list(map(_described, (*info.inputs, *info.defaulted))),
            "outputs": list(map(_described, info.outputs)),
        },
        "ops": sorted(info.ops),
    }


def _described(tensor: Tensor) -> dict[str, Any]:
    free = free_axes(tensor)
    shape = [free.get(axis, size) for axis, size in enumerate(tensor.shape or ())]
    return {
        "name": tensor.name,
        "dtype": tensor.dtype or tensor.container or None,
        "shape": None if tensor.shape is None else shape,
        "optional": tensor.optional,
    }
