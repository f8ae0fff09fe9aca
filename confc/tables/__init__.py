"""What confc knows of the runtimes, as data files, and the code that loads them."""

from functools import cache
from typing import Any

import tomli

from confc.resources import resource_folder


@cache
def load_table(name: str) -> dict[str, Any]:
    """A TOML file of this folder, such as "devices.toml"."""
    return tomli.loads((resource_folder("tables") / name).read_text("utf-8"))


@cache
def runtime_names() -> list[str]:
    return sorted(path.parent.name for path in resource_folder("tables").glob("*/runtime.toml"))
