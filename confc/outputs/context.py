"""What confc's own templates are given."""

import hashlib
from typing import Any

from confc.ir import Deployment, Program, Target, Variable
from confc.runtimes.base import Runtime
from confc.tables import ENV
from confc.words import show

# Keys that have no bearing on what a cached engine or an optimised model holds.
_UNKEYED = {"path", "params", "cache_dir", "threads", "profile", "verbose", "allow", "tolerance"}
_UNKEYED |= {"emit", "extends", "only", "workers", "outputs"}
# Each element type's member of C++'s DataType, and its type in C++ where there is one.
_ELEMENTS = {
    "float32": ("kFloat32", "float"),
    "float64": ("kFloat64", "double"),
    "float16": ("kFloat16", None),
    "bfloat16": ("kBFloat16", None),
    "bool": ("kBool", "bool"),
    **{f"int{bits}": (f"kInt{bits}", f"std::int{bits}_t") for bits in (8, 16, 32, 64)},
    **{f"uint{bits}": (f"kUInt{bits}", f"std::uint{bits}_t") for bits in (8, 16, 32, 64)},
}


def context(program: Program, target: Target, runtime: Runtime) -> dict[str, Any]:
    deployments, about = target.deployments, runtime.about
    types = runtime.own_rows.enum.get("cpp_type", {})
    indexed = (deployment for deployment in deployments if "device_id" in deployment.values)
    arguments = (arg for d in deployments for call in d.calls for arg in call.args)
    return {
        "name": program.name,
        "target": target,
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
        "uses_cache_folder": any(isinstance(a, Variable) and a.name == "cache" for a in arguments),
    }


def cache_key(deployment: Deployment) -> str:
    """A digest of the settings. Start-up adds the model's bytes, and what the runtime tells."""
    settings = sorted(deployment.settings.items())
    lines = [f"{key}={show(setting.value)}" for key, setting in settings if key not in _UNKEYED]
    return hashlib.sha256("\n".join(lines).encode()).hexdigest()[:16]


def input_table(deployment: Deployment) -> dict[str, dict[str, tuple[int, ...]]]:
    """Generated code's INPUTS: always min, opt and max, so that code can move between targets."""
    return {
        name: shapes._asdict() | ({"shape": shapes.min} if shapes.fixed else {})
        for name, shapes in deployment.inputs.items()
    }
