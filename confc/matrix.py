"""What `confc matrix` says of a runtime, as plain data."""

from typing import Any

from confc.diagnostics import UsageError
from confc.pipeline import runtime_named
from confc.resolve.backends import Request, fitting
from confc.runtimes import runtimes
from confc.runtimes.versions import runtime_name, version_parts
from confc.words import brief, show_version, suggest


def matrix(text: str) -> dict[str, Any]:
    """The joins of NAME or NAME@VERSION. Each list of backends is in the order `auto` tries."""
    written, _, wanted = text.partition("@")
    if (name := runtime_name(written)) not in runtimes():
        raise UsageError(f"unknown runtime {brief(written)}", suggest(name, runtimes()))
    about = runtimes()[name]
    parts = version_parts(wanted, name) if wanted else about.versions[-1]
    if parts is None:
        help = f"write one such as {name}@{show_version(about.versions[-1])}"
        raise UsageError(f"{brief(wanted)} is not a version of {name}", help)
    version = about.table_version(parts)
    joins = runtime_named(name).joins(version)
    return {
        "runtime": f"{name}@{show_version(version)}",
        "formats": joins.formats,
        "devices": joins.devices,
        "combinations": [
            {"format": dialect, "device": device, "backends": backends}
            for device in joins.devices
            for dialect in joins.formats
            if (backends := fitting(joins, Request(dialect, device, "auto", "none", None)))
        ],
        "engines": [
            {"engine": e.name, "backend": e.backend, "devices": e.devices, "formats": e.formats}
            for e in joins.engines
        ],
    }
