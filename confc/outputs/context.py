"""What confc's own templates are given."""

from collections.abc import Mapping
from typing import Any

from confc.ir import LANGUAGES, Deployment, Program, Shapes, Target
from confc.models.detect import TABLES, numbered_types
from confc.outputs.guards import FIELDS, guards
from confc.runtimes.base import Runtime
from confc.tables import ENV

# Each element type's member of C++'s DataType, and its type in C++ where there is one.
_ELEMENTS = {
    "float32": ("kFloat32", "float"),
    "float64": ("kFloat64", "double"),
    "float16": ("kFloat16", None),
    "bfloat16": ("kBFloat16", None),
    "bool": ("kBool", "bool"),
    "object": ("kString", "std::string"),
    **{f"int{bits}": (f"kInt{bits}", f"std::int{bits}_t") for bits in (8, 16, 32, 64)},
    **{f"uint{bits}": (f"kUInt{bits}", f"std::uint{bits}_t") for bits in (8, 16, 32, 64)},
}
_PADDLE_TYPES = numbered_types("paddle")
_IN_JSON = {name: word for word, name in TABLES["types"]["pir"].items()}
_PADDLE_ROWS = [(n, width, t, _IN_JSON.get(t, t)) for n, (t, width) in _PADDLE_TYPES.items()]


class _Fields(dict[str, object]):
    """Its keys are attributes too, since Jinja gets to `a.key` of a dict by an exception."""

    def __init__(self, values: Mapping[str, object]) -> None:
        super().__init__(values)
        vars(self).update(values)


def context(program: Program, target: Target, runtime: Runtime) -> dict[str, Any]:
    deployments, about = target.deployments, runtime.about
    types = runtime.own_rows.enum.get("cpp_type", {})
    indexed = (deployment for deployment in deployments if "device_id" in deployment.values)
    guarded = [guards(deployment, runtime) for deployment in deployments]
    each = zip(*(one.values() for one in guarded), strict=True)
    uses = dict(zip(FIELDS, map(any, each), strict=True)) if guarded else dict.fromkeys(FIELDS)
    return {
        "name": program.name,
        "target": target,
        "packed": program.moved is not None,
        "default_root": "the working directory" if program.moved is None else "this file's folder",
        "title": about.title,
        "system": target.platform.partition("-")[0],
        "version": about.table_version(target.version),
        "deployments": deployments,
        "devices": {deployment["device"] for deployment in deployments},
        "off_cpu": any(deployment["device"] != "cpu" for deployment in deployments),
        "backends": {deployment["backend"] for deployment in deployments},
        "engines": {deployment["engine"] for deployment in deployments},
        "chooses_outputs": any(deployment.get("outputs") for deployment in deployments),
        # By numpy's name: the member of DataType, the type in C++, and the runtime's word.
        "elements": {name: (*_ELEMENTS[name], theirs) for name, theirs in types.items()},
        "env": target.env,
        "read_on_import": target.variables_like(about.read_on_import),
        "read_at_launch": target.variables_like(ENV.read_at_launch),
        "workers": target.settings["workers"].value if "workers" in target.settings else 1,
        "auto_threads": any(deployment.get("threads") == "auto" for deployment in deployments),
        # On a device whose index the runtime does not let one choose.
        "fixed_device": any("device_id" not in d.honoured for d in indexed),
        "uses_cache_dir": any("cache_dir" in deployment.honoured for deployment in deployments),
        "guards": list(map(_Fields, guarded)),  # of each deployment
        "uses": _Fields(uses),  # whether any of them has each of those
        "cached": uses["cache_key"],
        "dialects": {deployment.model.dialect for deployment in deployments},
        "paddle_types": _PADDLE_TYPES,
        "paddle_type_rows": _PADDLE_ROWS,
        "pir_types": TABLES["types"]["pir"],
        "input_error": {
            language: target.free_name("InputError", language) for language in LANGUAGES
        },
    }


def input_table(deployment: Deployment) -> dict[str, dict[str, tuple[int, ...]]]:
    return shapes_table(deployment.inputs)


def shapes_table(inputs: Mapping[str, Shapes]) -> dict[str, dict[str, tuple[int, ...]]]:
    """Generated code's INPUTS: always min, opt and max, so that code can move between targets."""
    return {
        name: shapes._asdict() | ({"shape": shapes.min} if shapes.fixed else {})
        for name, shapes in inputs.items()
    }
