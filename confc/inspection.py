"""What `confc inspect` says of a model file, as plain data."""

import errno
import os
from pathlib import Path
from typing import Any

from confc.diagnostics import Report, in_file
from confc.models import ModelError, locate, read_model


def inspect_model(path: str, report: Report) -> dict[str, Any]:
    """Empty after an error. Raises OSError if the file can't be opened."""
    try:
        found = locate(Path(), path)[0]
        if not found.exists:
            raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), path)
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
        "inputs": [{"name": t.name, "dtype": t.dtype, "shape": t.shape} for t in info.inputs],
        "outputs": info.output_names,
        "ops": sorted(info.ops),
    }
