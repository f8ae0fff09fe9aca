"""Triton's own backend for ONNX Runtime. It loads whatever key it is given, so each is checked."""

from collections.abc import Iterator, Mapping
from functools import cache
from typing import Any, NamedTuple

from confc.diagnostics import Report
from confc.ir import Deployment, as_text
from confc.outputs.base import Job
from confc.resources import TABLES
from confc.rules.loader import read_table
from confc.rules.vocabulary import answers
from confc.tables import ENV
from confc.words import brief, show, show_key
from confc.write.record import is_output_path

_USE_PYTHON = 'set triton.backend = "python"'
_BACKEND = "Triton's onnxruntime backend"


class _Key(NamedTuple):
    place: str  # a field of Options
    name: str
    values: Mapping[str, str] = {}  # the only ones that it has, if it spells them in its own way


class _Table(NamedTuple):
    elsewhere: tuple[str, ...]
    tensorrt_options: tuple[str, ...]
    keys: Mapping[str, _Key]


class Options(NamedTuple):
    graph: dict[str, str]
    parameters: dict[str, str]
    tensorrt: dict[str, str]
    cuda: dict[str, str]


@cache
def _table() -> _Table:
    return read_table(TABLES / "triton.toml", _Table)


def _spelt(deployment: Deployment) -> Iterator[tuple[str, _Key | None, str]]:
    """Each setting that has a value, with the backend's key for it, if any, and its text."""
    table, tensorrt = _table(), deployment["engine"] == "tensorrt"
    for name, value in deployment.values.items():
        if value is None or f"{name}.".startswith(tuple(f"{one}." for one in table.elsewhere)):
            continue
        key, text, option = table.keys.get(name), as_text(value), name.removeprefix("ort.provider.")
        if option != name and tensorrt:
            key = _Key("tensorrt", option) if option in table.tensorrt_options else None
        elif option != name:
            key = key or _Key("cuda", option)
        if key and key.values:
            key, text = (key, key.values[text]) if text in key.values else (None, text)
        yield name, key, text


def options(deployment: Deployment) -> Options:
    found = Options({}, {}, {}, {})
    if (threads := deployment["threads"]) != "auto":
        found.parameters["intra_op_thread_count"] = str(threads)
        if deployment["ort.execution_mode"] == "parallel":
            found.parameters["inter_op_thread_count"] = str(threads)
    if deployment["device"] == "gpu" and deployment.shared.version >= (1, 18):
        found.cuda["use_tf32"] = "0"  # as in the loader
    if deployment["engine"] == "tensorrt":
        precision = deployment["precision"].replace("stored", "fp32").upper()
        found.tensorrt.update(answers(deployment)["trt_ranges"], precision_mode=precision)
        found.tensorrt["trt_engine_cache_enable"] = "1"
        if deployment["tensorrt.dla_core"] is not None:
            found.tensorrt["trt_dla_enable"] = "1"
    for _, key, text in _spelt(deployment):
        if key:
            getattr(found, key.place)[key.name] = text
    return found


def model_files(deployment: Deployment) -> dict[str, str]:
    """The names in the version's folder, and the path that each is a copy of."""
    path = deployment.model.path
    folder, external = path[: path.rfind("/") + 1], deployment.model.facts.external_data
    return {name.removeprefix("./"): folder + name for name in external} | {"model.onnx": path}


def check(job: Job, deployment: Deployment, report: Report) -> None:
    at, target = deployment.at("triton.backend"), job.target
    limits: list[tuple[str, Any, tuple[str, ...]]] = [
        ("runtime", job.runtime.name, ("onnxruntime",)),
        ("format", deployment.model.dialect, ("onnx",)),
        ("device", deployment["device"], ("cpu", "gpu")),
        # Its OpenVINO accelerator takes no options, and so would choose the precision itself.
        ("engine", deployment["engine"], ("none", "tensorrt")),
    ]
    for name, value, possible in limits:
        if value not in possible:
            message = f"{_BACKEND} can't serve {name} {show(value)}"
            report.error("conflict", message, _USE_PYTHON, at, deployment)
            return
    _check_settings(job, deployment, report)
    if deployment["threads"] == "auto" and deployment["workers"] > 1:
        message = f"{_BACKEND} can't divide the CPUs, so each instance would take them all"
        help = f"set threads to the server's CPUs divided by workers, or {_USE_PYTHON}"
        if "threads" not in deployment.unknown:
            report.error("missing-key", message, help, at, deployment)
    for name in (name.removeprefix("./") for name in deployment.model.facts.external_data):
        if name == "model.onnx" or not is_output_path(f"1/{name}"):
            message = f"the model's weights in {brief(name)} can't lie beside Triton's model.onnx"
            help = f"save them under a plain name, or {_USE_PYTHON}"
            report.error("unservable", message, help, deployment.at(), deployment)
    if answers(deployment)["needs_int8_flag"]:
        message = f"{_BACKEND} takes one precision, and TensorRT needs int8 too for this model"
        help = f'set precision = "int8", or {_USE_PYTHON}'
        report.error("precision", message, help, deployment.at("precision", "engine"), deployment)
    if answers(deployment)["may_saturate"]:
        message = f"{_BACKEND} has no key that keeps int8 sums from saturating on CPUs without VNNI"
        help = f'{_USE_PYTHON}; or if every server has VNNI, allow = ["known-fault/saturation"]'
        report.warning("known-fault/saturation", message, help, at, deployment)
    for name in target.env if ENV.limits.keys().isdisjoint(target.emit) else ():
        message = f"{_BACKEND} sets no variables, so the server will not have {name}"
        help = 'add an env file, such as "sh", to emit, and read it before you start Triton'
        report.warning("no-effect", message, help, target.at(f"env.{name}").key, target)


def _check_settings(job: Job, deployment: Deployment, report: Report) -> None:
    schema = job.program.schema
    for name in (name for name, key, _ in _spelt(deployment) if not key):
        key, origin, value = schema.key(name), deployment.origin_of(name), deployment[name]
        asked = origin.written or origin.avoids_fault
        if asked and key.group == "setting" and value not in (schema.defaults[key.name], ()):
            parts = (*key.name.split("."), name[len(key.name) + 1 :])
            message = f"{_BACKEND} has no key for {show_key(filter(None, parts))} = {brief(value)}"
            help = f"remove it, or {_USE_PYTHON}"
            if not origin.written:
                message, help = f"{message} (the way round {origin.note})", _USE_PYTHON
            at = deployment.at(name, "triton.backend")
            report.error(f"unsupported-setting/{name}", message, help, at, deployment)
