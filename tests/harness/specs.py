"""The text of a spec, for tests that are about something else."""

import json
from collections.abc import Mapping
from pathlib import Path

from tests.harness.models import MODELS

Paths = str | Path | list[str | Path] | None


def spec(
    runtime: str,
    targets: str | Mapping[str, str] = "",
    models: Paths | Mapping[str, tuple[Paths, str]] = "tiny-pdmodel",
    *,
    name: str = "app",
    defaults: str = "",
) -> str:
    """A spec whose targets all have this runtime. It ends with the last target's lines.

    `targets` is the lines of the one target `t`, or the lines of each target by its name.
    `models` is the path of the one model `net`, or a path and further lines for each by its name.
    A single path starts in MODELS, a list is written as it is, and None is left out.
    """
    if isinstance(targets, str):
        targets = {"t": targets}
    if not isinstance(models, Mapping):
        models = {"net": (models, "")}
    lines = [f'name = "{name}"']
    if defaults:
        lines += ["[defaults]", defaults]
    for model, (path, settings) in models.items():
        lines += [f"[models.{model}]", _path_line(path), settings]
    for target, settings in targets.items():
        lines += [f"[targets.{target}]", f'runtime = "{runtime}"', settings]
    return "".join(f"{line}\n" for line in lines if line)


def _path_line(path: Paths) -> str:
    if path is None:
        return ""
    value = list(map(str, path)) if isinstance(path, list) else str(MODELS / path)
    return f"path = {json.dumps(value, ensure_ascii=False)}"
