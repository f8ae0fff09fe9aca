"""Reads the file of `init --from`: a pipeline of PaddleX's, or RapidOCR's config."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from confc.diagnostics import UsageError
from confc.init import carried
from confc.init.carried import Part, Source, leaves, table
from confc.init.choices import package_folders
from confc.init.text import DraftModel
from confc.models.paths import names_in
from confc.models.sidecar import yaml_slip
from confc.outputs.pipelines.roles import GROUPS, default_roles, short
from confc.tables import PIPELINES
from confc.text import decode

_LARGEST, _MOST_VALUES, _DEEPEST = 1 << 20, 20_000, 32
_ENGINE_KEYS = ("device", "engine", "engine_config", "use_hpip", "hpi_config")
_NAMES = ("pipeline_name", "module_name", "model_name", "model_dir")
_Inherited = dict[str, list[tuple[carried.Path, Any]]]  # by engine key, from the top down


def read_source(file: Path, given: Sequence[tuple[str, DraftModel]]) -> Source:
    """`given` are the models of the command line, which come before those that the file names."""
    config = _load(file)
    paths = {}
    for path, model in reversed(given):
        architecture = model.sidecar.values.get("architecture") if model.sidecar else None
        for role in default_roles(model.name, str(architecture or ""))[:1]:
            paths[role] = path
        paths[str(architecture)] = path
    if "pipeline_name" in config:
        return _PaddleX(file, paths).read(config)
    if {"Det", "Rec"} & config.keys():
        return _read_rapidocr(config, file, paths)
    help = "give a file with pipeline_name, or one with Det and Rec; a model goes without --from"
    raise UsageError(f"{file} is not a pipeline's file of PaddleX's or RapidOCR's", help)


def _load(file: Path) -> dict[str, Any]:
    import yaml

    with file.open("rb") as opened:
        data = opened.read(_LARGEST + 1)
    help = "give the YAML file that the pipeline reads"
    if len(data) > _LARGEST:
        raise UsageError(f"{file} is larger than the limit of {_LARGEST >> 20} MiB", help)
    text = decode(data, errors="replace")
    try:
        config = yaml.safe_load(text)
    except (yaml.YAMLError, RecursionError, ValueError) as error:
        mark = getattr(error, "problem_mark", None)
        where = f" at line {mark.line + 1}" if mark else ""
        if mark and (slip := yaml_slip(text, mark.line)):
            where, help = f": {slip}", "correct that line"
        raise UsageError(f"{file} is not plain YAML{where}", help) from None
    # Aliases can make a small file endless.
    level, count = [config], 0
    for _ in range(_DEEPEST):
        groups = (
            v.values() if isinstance(v, dict) else v for v in level if type(v) in (dict, list)
        )
        level = [item for _, item in zip(range(_MOST_VALUES), _each(groups), strict=False)]
        count += len(level)
    if level or count >= _MOST_VALUES:
        raise UsageError(f"{file} holds more values than any pipeline has", help)
    return table(config)


def _each(groups: Iterator[Any]) -> Iterator[Any]:
    return (item for group in groups for item in group)


def _place(text: Any, file: Path) -> str | None:
    """The pipelines start a path from the working directory, which may have been the file's."""
    if not isinstance(text, str) or not text:
        return None
    near = str(file.parent / text)
    return near if not os.path.exists(text) and os.path.exists(near) else text


class _PaddleX:
    def __init__(self, file: Path, paths: dict[str, str]) -> None:
        self.file, self.paths, self.source = file, paths, Source("paddlex")

    def read(self, config: dict[str, Any]) -> Source:
        self._pipeline(config, (), {})
        found, self.source.parts = self.source.parts, []
        # The first model of each sub-module's name serves them all, unless another is named.
        first: dict[str, Part] = {}
        for part in found:
            name = part.role.rpartition(".")[2]
            if (other := first.setdefault(name, part)) is part:
                part.role = short(name)
            elif other.path == part.path:
                for key, setting in part.settings.items():
                    if other.settings.setdefault(key, setting).value != setting.value:
                        self.source.dropped[setting.source] = f"{other.name} has another {key}"
                continue
            self.source.parts.append(part)
        return self.source

    def _level(self, config: dict[str, Any], path: carried.Path, above: _Inherited) -> _Inherited:
        others = (key for key in config if key not in (*_ENGINE_KEYS, *_NAMES, *GROUPS))
        self.source.own += [".".join((*path, key)) for key in others]
        own = {
            key: list(leaves(config[key], (*path, key))) for key in _ENGINE_KEYS if key in config
        }
        return {key: [*above.get(key, ()), *own.get(key, ())] for key in _ENGINE_KEYS}

    def _pipeline(self, config: dict[str, Any], path: carried.Path, above: _Inherited) -> None:
        inherited = self._level(config, path, above)
        switches = PIPELINES.switches.get(str(config.get("pipeline_name")), {})
        for group, read in ("SubModules", self._module), ("SubPipelines", self._pipeline):
            for name, inner in table(config.get(group)).items():
                # A table's own OCR is off only until it is needed.
                if config.get(switches.get(name, "")) is False and name != "GeneralOCR":
                    self.source.idle.append(".".join((*path, group, name)))
                else:
                    read(table(inner), (*path, group, name), inherited)

    def _module(self, config: dict[str, Any], path: carried.Path, above: _Inherited) -> None:
        if "model_name" not in config or "api_type" in config:  # a service
            self.source.own.append(".".join(path))
            return
        inherited, architecture = self._level(config, path, above), str(config["model_name"])
        seal = config.get("module_name") == "seal_text_detection"
        name = "SealTextDetection" if seal else path[-1]
        home = os.environ.get("PADDLE_PDX_CACHE_HOME") or os.path.expanduser("~/.paddlex")
        fetched = os.path.join(home, "official_models", architecture)
        folder = self.paths.get(architecture) or self.paths.get(name)
        folder = folder or _place(config.get("model_dir"), self.file)
        if not (folder := folder or (fetched if os.path.isdir(fetched) else None)):
            why = f"it names no folder, and {architecture} is not on this machine"
            self.source.dropped[".".join(path)] = why
            return
        steps = [step for step in path[:-1] if step not in GROUPS] or ["SubModules"]
        title = re.sub("(?<=[a-z])(?=[A-Z])", "_", short(name))
        part = Part(title, name if seal else ".".join([*steps, name]), folder)
        self.source.parts.append(part)
        self._engine(part, inherited)

    def _engine(self, part: Part, inherited: _Inherited) -> None:
        engines = [(path, value) for path, value in inherited["engine"][-1:] if value]
        uses_hpi = [value for _, value in engines] == ["hpi"]
        uses_hpi |= not engines and any(value for _, value in inherited["use_hpip"][-1:])
        settings = inherited["engine_config"] + inherited["hpi_config"] * uses_hpi
        self.source.idle += [".".join(path) for path, _ in inherited["hpi_config"] * (not uses_hpi)]
        if uses_hpi:
            chosen = (engines or inherited["use_hpip"])[-1][0], "hpi"
            engines = [(path, value) for path, value in settings if path[-1] == "backend"] or [
                chosen
            ]
        elif not engines and settings:
            engines = [(("engine",), "paddle")]
        path, engine = engines[-1] if engines else ((), None)
        if engine:
            self.source.use_engine(engine, ".".join(path))
        runtimes = carried.TABLE.engines
        for path, value in [*settings, *inherited["device"]]:
            buckets = {runtimes[step] for step in path[:-1] if step in runtimes}
            if buckets - {runtimes.get(str(engine))}:
                self.source.idle.append(".".join(path))
            elif path[-1] != "backend":
                self.source.carry(part, path, value)


def _read_rapidocr(config: dict[str, Any], file: Path, paths: dict[str, str]) -> Source:
    source, general = Source("rapidocr"), table(config.get("Global"))
    engines, used = table(config.get("EngineConfig")), set()
    source.own += [f"Global.{key}" for key in general if key != "model_root_dir"]
    for word, role in PIPELINES.short.items():
        title = word.title()
        if not (section := table(config.get(title))) or general.get(f"use_{word}") is False:
            source.idle += [title] * bool(section)
            continue
        written = _place(section.get("model_path") or section.get("model_dir"), file)
        path = paths.get(role) or written or _bundled(word, section, general.get("model_root_dir"))
        if not path:
            source.dropped[title] = "it names no model, and RapidOCR's own is not on this machine"
            continue
        part = Part(word, word, path, _place(section.get("rec_keys_path"), file))
        source.parts.append(part)
        used.add(engine := str(section.get("engine_type") or "onnxruntime"))
        source.use_engine(engine, f"{title}.engine_type")
        own = table(engines.get(engine))
        for place, value in leaves(own, ("EngineConfig", engine)):
            provider = place[2].removesuffix("_ep_cfg")
            if provider != place[2] and own.get(f"use_{provider}", provider == "cpu") is not True:
                source.idle.append(".".join(place[:3]))
            else:
                source.carry(part, place, value)
        for key, value in section.items():
            if key not in PIPELINES.settled["rapidocr"]:
                source.own.append(f"{title}.{key}")
            elif PIPELINES.settled["rapidocr"][key] == "threads" or key == "engine_cfg":
                source.carry(part, (title, key), value)
    source.idle += [f"EngineConfig.{engine}" for engine in engines if engine not in used]
    return source


def _bundled(word: str, section: dict[str, Any], root: Any) -> str | None:
    """The file that RapidOCR would pick among those that it has brought or fetched."""
    version, size, language = (
        str(section.get(k)) for k in ("ocr_version", "model_type", "lang_type")
    )
    folders = [root] if isinstance(root, str) else []
    for folder in folders or [f"{place}/rapidocr/models" for place in package_folders()]:
        names = [name for name in names_in(folder) if name.endswith(".onnx") and f"_{word}" in name]
        # Its first classifier is older than any version that the config can name.
        old = word == "cls" and version == "PP-OCRv4"
        names = [name for name in names if ("ppocr_mobile_v2" if old else version) in name]
        names = [name for name in names if name.startswith((f"{language}_", "PP-OCR"))]
        unsized = [name for name in names if size == "mobile" and "server" not in name]
        if len(names := [name for name in names if size in name] or unsized) == 1:
            return os.path.join(folder, names[0])
    return None
