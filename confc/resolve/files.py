"""Chooses, from a model's `path`, the file that a deployment loads."""

import os
from collections.abc import Callable, Iterator
from enum import IntEnum
from functools import cache
from pathlib import Path
from typing import NamedTuple, TypeVar

from confc import models
from confc.diagnostics import Origin, Report, is_allowed
from confc.ir import Deployment, Model, Version
from confc.models import ModelError
from confc.models.contents import Contents
from confc.models.paths import CONVERTED, url_problem
from confc.resolve.backends import Request, fitting, title
from confc.rules.vocabulary import answers
from confc.runtimes.base import Runtime
from confc.tables import FORMATS
from confc.words import show, show_version

T = TypeVar("T")


def _once(read: Callable[..., T]) -> Callable[..., T | ModelError]:
    @cache
    def remembered(*arguments: str) -> T | ModelError:
        try:
            return read(*arguments)
        except ModelError as error:
            return error

    return remembered


class ModelFiles:
    """The models beside a spec. Each is read once, however many deployments load it.

    `RecordedFiles` answers for those that a checkout lacks, so every look at them belongs here.
    """

    moved: dict[str, str] | None = None  # see Program.moved

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.locate = _once(lambda path, format="": models.locate(folder, path, format))
        self.read = _once(lambda path: models.read_model(folder / path))
        self.sidecar = _once(lambda path: models.read_sidecar(folder / path))
        self._ranks = _once(lambda path: models.check_weights(folder / path))
        self.weights_problem = cache(self._weights_problem)
        self.contents = Contents(folder, self.sidecar)

    def place(self, deployment: Deployment) -> Deployment:
        """With the paths at which its files will lie. Only a pack moves them."""
        return deployment

    def size(self, path: str) -> int:
        return os.path.getsize(self.folder / path) if os.path.isfile(self.folder / path) else -1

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


# How far a file is from suiting.
_Fit = IntEnum(
    "_Fit",
    "SUITS OTHER_PRECISION TOO_NEW OTHER_BACKEND OTHER_DEVICE OTHER_RUNTIME NO_FORMAT OTHER_FORMAT",
)


class FileChoice(NamedTuple):
    deployment: Deployment
    runtime: Runtime
    version: Version
    files: ModelFiles
    with_file: Callable[[Deployment, Model, str], Deployment]  # as it would be, on this backend

    def choose(self, report: Report) -> tuple[Model, list[str]] | None:
        """The first file that suits, and why; else the one that says most about the mistake."""
        deployment = self.deployment
        if "path" not in deployment.settings:
            message = f"model {show(deployment.name)} has no path"
            help = 'add a line such as path = "model.onnx" to the model, or to the target'
            report.error("missing-key", message, help, deployment.origin, deployment)
            return None
        options = list(self._options())
        ranked = [(self._fit(option, len(options) > 1), option) for option in options]
        best = min(ranked, key=lambda pair: (pair[0][0], pair[1].guessed))
        (fit, why), option = best
        if fit == _Fit.OTHER_FORMAT:
            message = f"{show(option.model.path)} {why}"
            help = "remove format, or add a file of that format to path"
            report.error("unsupported-combination", message, help, deployment.at("format"))
            return None
        others = [other.model for other in options if other is not option and other.model.dialect]
        model = self._with_params(option.model)._replace(others=(*map(self._with_params, others),))
        if model.params and model.info and model.info.quantized:
            model = model._replace(scalar_weights=self.files.has_scalars(model.params))
        if external := model.facts.external_data:
            folder = model.path[: model.path.rfind("/") + 1]
            whole = (name for name in external if self.files.size(folder + name) == external[name])
            model = model._replace(whole_files=tuple(whole))
        if model.info and isinstance(sidecar := self.files.sidecar(model.path), models.Sidecar):
            model = model._replace(resized=sidecar.resized)
        _report_state(option, model, deployment, self.files, report)
        if not model.dialect:
            if not report.blames(option.at, deployment.label):
                message = f"nothing says what format {show(option.entry)} has"
                report.error("missing-key", message, 'name it, such as format = "onnx"', option.at)
            return None
        passed = ranked[: ranked.index(best)]
        reasons = [f"not {other.model.path}: it {why}" for (_, why), other in passed if why]
        return model, [*reasons, f"file {model.path}: the first of path that suits"]

    def _with_params(self, model: Model) -> Model:
        params = self.deployment.settings.get("params")
        if model.dialect == "openvino" and not model.info:
            return model._replace(params=None)  # it may have no weights, and is left to find them
        if params and model.dialect and FORMATS.dialects[model.dialect].exported_as:
            return model._replace(params=params.value, weights_folder=False)
        # An exporter writes no weights file for a model that has no weights.
        return model._replace(params=None) if model.info and not model.facts.has_weights else model

    def _options(self) -> Iterator[_Option]:
        paths, origin, _ = self.deployment.settings["path"]
        wanted = self.runtime.schema.value_of(self.deployment.settings, "format")
        for index, entry in enumerate([paths] if isinstance(paths, str) else paths):
            at = origin if isinstance(paths, str) else origin.inner(index)
            found = self.files.locate(entry, wanted)
            if isinstance(found, ModelError):
                yield _Option(Model(entry, None, "", None), at, entry, True, found)
                continue
            for file in found:
                read = self.files.read(file.path) if file.exists else None
                info, error = (None, read) if isinstance(read, ModelError) else (read, None)
                if dialect := info.format if info else file.format:
                    model = Model(file.path, file.params, dialect, info, file.weights_folder)
                    yield _Option(model, at, entry, file.exists, error)
                    continue
                for dialect, about in FORMATS.dialects.items():
                    if about.exported_as and not file.exists:
                        path, params = (f"{entry.rstrip('/')}/{name}" for name in about.exported_as)
                        yield _Option(Model(path, params, dialect, None), at, entry, False)
                if not os.path.isdir(self.files.folder / entry):
                    model = Model(file.path, None, self._only_dialect(), None)
                    yield _Option(model, at, entry, file.exists, error, guessed=True)

    def _only_dialect(self) -> str:
        """The dialect of a file that does not show one, if the spec leaves a single choice."""
        joins = self.runtime.joins(self.version)
        allowed = filter(self._allows, joins.formats)
        requests = (Request.of(self.deployment, name, self.runtime.schema) for name in allowed)
        dialects = [request.dialect for request in requests if fitting(joins, request)]
        dialects = [name for name in dialects if name not in CONVERTED] or dialects
        return dialects[0] if len(dialects) == 1 else ""

    def _allows(self, dialect: str) -> bool:
        wanted = self.deployment.settings.get("format")
        return not wanted or wanted.value in ("auto", dialect, FORMATS.dialects[dialect].format)

    def _fit(self, option: _Option, has_choice: bool) -> tuple[int, str]:
        dialect, name = option.model.dialect, self.runtime.name
        joins, schema = self.runtime.joins(self.version), self.runtime.schema
        if not dialect:
            # A broken entry may be the very one that was meant, so it is not passed over.
            return (_Fit.SUITS if option.error else _Fit.NO_FORMAT), ""
        what, request = f"is {title(dialect)}", Request.of(self.deployment, dialect, schema)
        if not self._allows(dialect):
            wanted = show(self.deployment.settings["format"].value)
            return _Fit.OTHER_FORMAT, f"{what}, but format is {wanted}"
        if backends := fitting(joins, request):
            return self._fit_contents(option.model, backends[0]) if has_choice else (_Fit.SUITS, "")
        if dialect not in joins.formats:
            return _Fit.OTHER_RUNTIME, f"{what}, which {name} does not load"
        if fitting(joins, Request(dialect, request.device, "auto", "none", None)):
            return _Fit.OTHER_BACKEND, f"{what}, which this backend or engine does not load"
        return _Fit.OTHER_DEVICE, f"{what}, which does not run on {show(request.device)}"

    def _fit_contents(self, model: Model, backend: str) -> tuple[int, str]:
        """A file is passed over only for what would otherwise be an error."""
        tried, runtime = self.with_file(self.deployment, model, backend), self.runtime
        errors = runtime.rows(tried.shared.uses).errors(values := answers(tried))
        if any(rule.too_new for rule in errors):
            return _Fit.TOO_NEW, f"is too new for {runtime.name}@{show_version(self.version)}"
        if model.info and tried["precision"] != "stored":
            calls = (row for row in runtime.own_rows.call if row.when.holds(values))
            keys = {key for row in calls for key in (*row.honours, *(a.key for a in row.args))}
            refused = {
                "precision": any(rule.code == "precision" for rule in errors),
                "unsupported-setting/precision": "precision" not in keys,
            }
            if any(refused[code] and not is_allowed(code, tried) for code in refused):
                return _Fit.OTHER_PRECISION, f"can't run in {tried['precision']} here"
        return _Fit.SUITS, ""


def _report_state(
    option: _Option, model: Model, deployment: Deployment, files: ModelFiles, report: Report
) -> None:
    if option.error:
        report.error("bad-model", option.error.message, option.error.help, option.at, deployment)
    elif not option.exists and (url := url_problem(option.entry)):
        tell = report.warning if model.dialect else report.error
        tell("model-not-found", url.message, url.help, option.at, deployment)
    elif not option.exists and model.dialect:
        message = f"there is no model at {show(option.entry)}, so it is not checked"
        help = "paths start from the spec; build where the model is, since without it confc can't "
        help += 'work round its known faults; allow = ["model-not-found"] accepts that'
        if model.path != option.entry:
            message += f"; confc takes it for a folder with {model.path.rpartition('/')[2]}"
            help = f"name the file itself if that guess is wrong; {help}"
        elif option.guessed:
            message += f"; confc takes it for a file that holds {title(model.dialect)}"
        report.warning("model-not-found", message, help, option.at, deployment)
    elif model.info:
        folder = model.path[: model.path.rfind("/") + 1]
        needed = {folder + name: size for name, size in model.facts.external_data.items()}
        for path, least in ({model.params: 0} | needed if model.params else needed).items():
            if error := files.weights_problem(path, least):
                at = deployment.at("params") if deployment.written("params") else option.at
                report.error("missing-weights", error.message, error.help, at, deployment)
