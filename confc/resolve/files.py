"""Chooses, from a model's `path`, the file that a deployment loads."""

import os
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from confc import models
from confc.diagnostics import Origin, Report
from confc.ir import Deployment, Model
from confc.models import Located, ModelError
from confc.resolve.backends import Request, fitting, title
from confc.resolve.values import model_facts, value_of
from confc.tables import load_table
from confc.tables.runtime import RuntimeTable, Version
from confc.words import show, show_version


class ModelFiles:
    """The models beside a spec. Each is read once, however many deployments load it."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.locate = cache(self._locate)
        self.read = cache(self._read)
        self.weights_problem = cache(self._weights_problem)
        self._ranks = cache(self._read_ranks)
        self.sidecar = cache(self._sidecar)

    def _locate(self, path: str) -> list[Located] | ModelError:
        try:
            return models.locate(self.folder, path)
        except ModelError as error:
            return error

    def _read(self, path: str) -> models.ModelInfo | ModelError:
        try:
            return models.read_model(self.folder / path)
        except ModelError as error:
            return error

    def _sidecar(self, path: str) -> models.Sidecar | ModelError | None:
        try:
            return models.read_sidecar(self.folder / path)
        except ModelError as error:
            return error

    def _read_ranks(self, path: str) -> set[int] | ModelError:
        try:
            return models.check_weights(self.folder / path)
        except ModelError as error:
            return error

    def has_scalars(self, path: str) -> bool:
        ranks = self._ranks(path)
        return not isinstance(ranks, ModelError) and 0 in ranks

    def _weights_problem(self, path: str, least: int) -> ModelError | None:
        if not os.path.exists(self.folder / path):
            help = "put it beside the model; Paddle's weights can also be named with params"
            return ModelError(f"the model's weights are missing: there is no {show(path)}", help)
        if isinstance(error := self._ranks(path), ModelError):
            return error
        if (size := os.path.getsize(self.folder / path)) < least:
            message = f"{show(path)} is cut short: it has {size:,} of its {least:,} bytes"
            return ModelError(message, "copy or export the model again")
        return None


class _Option(NamedTuple):
    model: Model
    at: Origin
    entry: str
    exists: bool
    error: ModelError | None = None
    guessed: bool = False  # nothing but the spec's other settings says what format it has


def choose_model(
    deployment: Deployment, table: RuntimeTable, version: Version, files: ModelFiles, report: Report
) -> tuple[Model, list[str]] | None:
    """The first file that suits, and why; else the one that says most about the mistake."""
    if "path" not in deployment.settings:
        message = f"model {show(deployment.name)} has no path"
        help = 'add a line such as path = "model.onnx" to the model, or to the target'
        report.error("missing-key", message, help, deployment.origin, deployment)
        return None
    options = list(_options(deployment, table, version, files))
    ranked = [(_objection(o, len(options) > 1, deployment, table, version), o) for o in options]
    best = min(ranked, key=lambda pair: (pair[0][0], pair[1].guessed))
    (rank, objection), option = best
    if rank == _OTHER_FORMAT:
        message = f"{show(option.model.path)} {objection}"
        help = "remove format, or add a file of that format to path"
        report.error("unsupported-combination", message, help, deployment.at("format"))
        return None
    others = (_with_params(o.model, deployment) for o in options if o is not option)
    model = _with_params(option.model, deployment)
    model = model._replace(others=tuple(other for other in others if other.dialect))
    if model.params and model.info and model.info.quantized:
        model = model._replace(scalar_weights=files.has_scalars(model.params))
    _report_state(option, model, deployment, files, report)
    if not model.dialect:
        if not report.blames(option.at, deployment.label):
            message = f"nothing says what format {show(option.entry)} has"
            report.error("missing-key", message, 'name it, such as format = "onnx"', option.at)
        return None
    passed = ranked[: ranked.index(best)]
    reasons = [f"not {other.model.path}: it {why}" for (_, why), other in passed if why]
    return model, [*reasons, f"file {model.path}: the first of path that suits"]


def _with_params(model: Model, deployment: Deployment) -> Model:
    if "params" in deployment.settings and model.dialect in ("pdmodel", "pir"):
        return model._replace(params=deployment.settings["params"].value, weights_folder=False)
    # Paddle writes no weights file for a model that has no weights.
    weightless = model.info and not model.info.facts.get("has_weights")
    return model._replace(params=None) if weightless else model


def _options(
    deployment: Deployment, table: RuntimeTable, version: Version, files: ModelFiles
) -> Iterator[_Option]:
    paths, origin, _ = deployment.settings["path"]
    for index, entry in enumerate([paths] if isinstance(paths, str) else paths):
        at = origin if isinstance(paths, str) else origin.inner(index)
        found = files.locate(entry)
        if isinstance(found, ModelError):
            yield _Option(Model(entry, None, "", None), at, entry, True, found)
            continue
        for one in found:
            read = files.read(one.path) if one.exists else None
            info, error = (None, read) if isinstance(read, ModelError) else (read, None)
            dialect = info.format if info else one.format
            if dialect:
                model = Model(one.path, one.params, dialect, info, one.weights_folder)
                yield _Option(model, at, entry, one.exists, error)
                continue
            # Only Paddle's models are folders, and this is the name that its exporters use.
            if not one.exists:
                for dialect, about in load_table("formats.toml")["dialects"].items():
                    if "suffix" in about:
                        stem = f"{entry.rstrip('/')}/inference"
                        model = Model(stem + about["suffix"], f"{stem}.pdiparams", dialect, None)
                        yield _Option(model, at, entry, False)
            if not os.path.isdir(files.folder / entry):
                model = Model(one.path, None, _only_dialect(deployment, table, version), None)
                yield _Option(model, at, entry, one.exists, error, guessed=True)


def _only_dialect(deployment: Deployment, table: RuntimeTable, version: Version) -> str:
    """The dialect of a file that does not show one, if the spec leaves a single choice."""
    dialects = [
        dialect
        for dialect in table.joins(version).formats
        if _has_format(dialect, deployment)
        and fitting(table.joins(version), Request.of(deployment, dialect))
    ]
    return dialects[0] if len(dialects) == 1 else ""


def _has_format(dialect: str, deployment: Deployment) -> bool:
    family = load_table("formats.toml")["dialects"][dialect]["format"]
    return value_of(deployment.settings, "format") in ("auto", dialect, family)


_SUITS, _TOO_NEW, _OTHER_BACKEND, _OTHER_DEVICE, _OTHER_RUNTIME, _NO_FORMAT, _OTHER_FORMAT = range(
    7
)


def _objection(
    option: _Option, has_choice: bool, deployment: Deployment, table: RuntimeTable, version: Version
) -> tuple[int, str]:
    """How far a file is from suiting, and why."""
    dialect, joins = option.model.dialect, table.joins(version)
    if not dialect:
        # A broken entry may be the very one that was meant, so it is not passed over.
        return (_SUITS if option.error else _NO_FORMAT), ""
    if not _has_format(dialect, deployment):
        wanted = show(value_of(deployment.settings, "format"))
        return _OTHER_FORMAT, f"is {title(dialect)}, but format is {wanted}"
    request = Request.of(deployment, dialect)
    if backends := fitting(joins, request):
        if has_choice and _is_too_new(option.model, backends[0], table, version):
            return _TOO_NEW, f"is too new for {table.name}@{show_version(version)}"
        return _SUITS, ""
    if dialect not in joins.formats:
        return _OTHER_RUNTIME, f"is {title(dialect)}, which {table.name} does not load"
    if fitting(joins, Request(dialect, request.device, "auto", "none", None)):
        return _OTHER_BACKEND, f"is {title(dialect)}, which this backend or engine does not load"
    return _OTHER_DEVICE, f"is {title(dialect)}, which does not run on {show(request.device)}"


def _is_too_new(model: Model, backend: str, table: RuntimeTable, version: Version) -> bool:
    values = {"version": version, "backend": backend, "written": (), **model_facts(model)}
    for row in table.defaults:
        if row.when.holds(values):
            values = {**row.set, **values}
    return any(rule.when.holds(values) for rule in table.rules if rule.code == "model-too-new")


def _report_state(
    option: _Option, model: Model, deployment: Deployment, files: ModelFiles, report: Report
) -> None:
    if option.error:
        report.error("bad-model", option.error.message, option.error.help, option.at, deployment)
    elif not option.exists and model.dialect:
        message = f"there is no model at {show(option.entry)}, so it is not checked"
        help = "paths start from the spec; if it exists only on the target, allow model-not-found"
        if model.path != option.entry:
            message += f"; confc takes it for a folder with {model.path.rpartition('/')[2]}"
            help += ", and name the file itself if that guess is wrong"
        elif option.guessed:
            message += f"; confc takes it for a file that holds {title(model.dialect)}"
        report.warning("model-not-found", message, help, option.at, deployment)
    elif model.info:
        external: Any = model.info.facts.get("external_sizes", {})
        folder = model.path[: model.path.rfind("/") + 1]
        needed = {folder + name: size for name, size in external.items()}
        for path, least in (needed | {model.params: 0} if model.params else needed).items():
            if error := files.weights_problem(path, least):
                at = deployment.at("params") if deployment.written("params") else option.at
                report.error("missing-weights", error.message, error.help, at, deployment)
