"""An architecture on a backend or a device that FastDeploy's class for it does not list."""

import re
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Literal, NamedTuple

from confc.diagnostics import Report
from confc.ir import Deployment
from confc.rules.loader import read_only_key
from confc.words import listing, show

TABLES = Path(__file__).parent / "tables"


class _Family(NamedTuple):
    names: tuple[str, ...]
    backends: Mapping[str, Mapping[Literal["cpu", "gpu"], tuple[str, ...]]]
    devices: tuple[str, ...] = ()
    certain: bool = True  # that the name tells the class; else its refusal is only a warning


def check_model_class(deployment: Deployment, report: Report) -> None:
    name = _plain(deployment.get("architecture") or "")
    found = next((entry for entry in _families() if name.startswith(entry[0])), None)
    if found is None:
        return
    _, family, row = found
    device, backend = deployment["device"], deployment["backend"]
    if device not in ("cpu", "gpu"):
        if device not in row.devices:
            message = f"FastDeploy's class for {family} does not list device {show(device)}"
            help = 'it may be untested there; check the results, then add allow = ["architecture"]'
            report.warning("architecture", message, help, deployment.at("device"), deployment)
    # The classes' GPU lists are for CUDA, and say nothing of Paddle Lite's OpenCL.
    elif deployment.model.dialect in row.backends and (device, backend) != ("gpu", "lite"):
        listed = row.backends[deployment.model.dialect][device]
        if backend not in listed:
            refused = f"backend {show(backend)} on device {show(device)}"
            message = f"FastDeploy's class for {family} refuses {refused}"
            fix = f"set backend = {listing(map(show, listed), 'or')}" if listed else "use the GPU"
            help = f'{fix}, or try it anyway with allow = ["architecture"]'
            at = deployment.at("backend", "architecture")
            tell = report.error if row.certain else report.warning
            tell("architecture", message, help, at, deployment)


@cache
def _families() -> list[tuple[str, str, _Family]]:
    """Longest first, so that PP-YOLOE is not taken for PP-YOLO."""
    rows = read_only_key(TABLES / "model_classes.toml", "family", tuple[_Family, ...])
    families = [(_plain(name), name, row) for row in rows for name in row.names]
    return sorted(families, key=lambda family: -len(family[0]))


def _plain(name: str) -> str:
    return re.sub(r"[-_ ]", "", name).lower()
