"""Paddle Lite: a deployment's hardware, places and passes, for its rows, checks and templates."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from confc.diagnostics import is_allowed
from confc.ir import Deployment, Symbol, Target, as_text
from confc.lite import converter, kernels, passes, registry
from confc.lite.data import table
from confc.lite.hardware import FP16_TARGETS, TARGETS, Hardware, expand_listed, kinds, readable
from confc.lite.passes import Step
from confc.lite.places import ANY, Place, spelling
from confc.models import ModelInfo
from confc.words import show_version

_NNADAPTER_FILES = ("partition", "mixed_precision")


def derive(deployment: Deployment) -> dict[str, Any]:
    version = show_version(deployment["version"])
    lite, model = registry.load(version), deployment.model
    # Of a .nb, the .pdmodel that `path` lists beside it is the source that the script converts.
    source = next((one for one in (model, *model.others) if one.dialect == "pdmodel"), None)
    texts: Any = model.info.facts.get("places", ()) if model.info else ()
    nb_places = list(readable(texts).values())
    listed = list(readable(deployment["lite.places"] or ()).values())
    hardware = _hardware(deployment, listed or nb_places)
    usual = _usual_places(deployment, hardware, version)
    places = _listed_places(deployment, listed, lite, hardware) if listed else usual
    info = source.info if source else None
    inner = kernels.inner_places(places, bool(info and info.quantized))
    blocks: Any = info.facts["blocks"] if info else 1
    discard = set(deployment["lite.passes.discard"] or ())
    if not deployment["optimize"]:
        everything = passes.running(passes.predict(lite, inner))
        discard.update(filter(passes.is_optimisation, everything))
    steps = passes.predict(lite, inner, discard, blocks)
    derived = {
        **_hosted_facts(deployment, hardware, info),
        "cpu": hardware.cpu,
        "accelerator": hardware.accelerator,
        "drivers": hardware.drivers or None,
        "cpu_in_fp16": hardware.cpu == "arm"
        and (_is_fp16(deployment) or "arm/fp16" in kinds(places if source else nb_places)),
        "source": source,
        "has_source": source is not None,
        "nb_path": f"nb/{deployment.label}.nb" if source is model else model.path,
        "nb_places": nb_places,
        "nb_shapes": _declared_shapes(model.info or info) if model.dialect == "nb" else {},
        "places": places,
        "inner_places": inner,
        "place_symbols": tuple(map(_symbol, places)),
        "steps": steps,
        # Lite removes one occurrence for each call.
        "discards": [name for name in lite.pipeline if name in discard]
        + sorted(discard.difference(lite.pipeline)),
        "weights": "folder" if model.weights_folder else "file" if model.params else "none",
        "null_device": "NUL" if deployment["platform"].startswith("windows") else "/dev/null",
        "bare_flatten": _bare_flatten(info, steps, hardware),
        **_nnadapter(deployment, hardware.drivers),
        **_nb_limits(deployment, hardware, nb_places),
    }
    files = [deployment.get(f"lite.nnadapter.{name}_file") for name in _NNADAPTER_FILES]
    derived["reads_files"] = hardware.accelerator == "metal" or (any(files) and source is model)
    plain = places == converter.places_of(hardware.words, version, _is_fp16(deployment))
    plain = plain and all(converter.knows(word, version) for word in hardware.words)
    derived["valid_targets"] = hardware.words if plain and not (discard or any(files)) else None
    if source and not deployment["lite.places"]:
        derived["lite.places"] = tuple(map(str, places))
    return derived


def _declared_shapes(info: ModelInfo | None) -> dict[str, tuple[int, ...]]:
    """A loaded .nb does not tell them, and on another shape Lite aborts or returns garbage."""
    return {one.name: one.shape for one in info.inputs if one.shape} if info else {}


def hosted(deployment: Deployment) -> dict[str, Any]:
    """What another runtime that hosts Lite needs for the rows and checks that the two share."""
    source = deployment.model.info if deployment["dialect"] == "pdmodel" else None
    return _hosted_facts(deployment, _hardware(deployment, [Place("opencl")]), source)


def _hosted_facts(
    deployment: Deployment, hardware: Hardware, source: ModelInfo | None
) -> dict[str, Any]:
    # NNAdapter takes the faulty ops away before they can strike.
    facts = source.facts if source and hardware.accelerator != "nnadapter" else {}
    return {
        "hardware": hardware,
        "xpu_in_fp32": hardware.accelerator == "xpu"
        and deployment["precision"] in ("stored", "fp32")
        and not deployment.get("quantized"),
        **{name: facts.get(name) for name in ("scalar_fills", "empty_reductions", "flat_arg_max")},
    }


def _bare_flatten(info: ModelInfo | None, steps: list[Step], hardware: Hardware) -> str | None:
    """Whether a flatten op without an XShape output is "fusable" or "stays", if there is one."""
    if info is None or hardware.accelerator == "nnadapter":
        return None
    bare: Any = info.facts["without_xshape"]
    if "flatten_contiguous_range" not in bare:
        return None
    # The ops that can become an fc, which then takes in the flatten before it.
    dense = {"fc", "mul", "matmul", *["matmul_v2"] * (hardware.cpu == "arm")}
    fused = {"lite_fc_fuse_pass", "lite_flatten_fc_fuse_pass"}.issubset(passes.running(steps))
    return "fusable" if fused and not dense.isdisjoint(info.ops) else "stays"


def _is_fp16(deployment: Deployment) -> bool:
    """Whether the CPU computes in fp16. Beside an accelerator it stays in fp32."""
    alone = deployment["device"] == "cpu" and not deployment["lite.nnadapter.devices"]
    return alone and deployment["precision"] == "fp16"


def _hardware(deployment: Deployment, hints: Sequence[Place]) -> Hardware:
    device, platform = deployment["device"], deployment["platform"]
    cpu = "x86" if platform.endswith("x86_64") else "arm"
    implied = table("nnadapter")["devices"].get(device)
    if drivers := deployment["lite.nnadapter.devices"] or (implied and (implied,)):
        return Hardware(cpu, "nnadapter", tuple(drivers))
    if device == "gpu":
        metal = platform.startswith("macos") and all(one.target != "opencl" for one in hints)
        return Hardware(cpu, "metal" if metal else "opencl")
    return Hardware(cpu, "xpu" if device == "kunlunxin" else None)


def _usual_places(deployment: Deployment, hardware: Hardware, version: str) -> list[Place]:
    places = converter.places_of(hardware.words, version, _is_fp16(deployment))
    if hardware.accelerator == "xpu" and deployment["precision"] == "fp16":
        return [Place("xpu", "fp16"), *places]  # which the converter has no word for
    return places


def _listed_places(
    deployment: Deployment, listed: list[Place], lite: registry.Registry, hardware: Hardware
) -> list[Place]:
    usable = TARGETS if is_allowed("wrong-hardware", deployment) else hardware.targets
    listed = [place for place in listed if place.target in (*usable, ANY)]
    # Lite adds the int8 places itself, where the model is quantised.
    unwanted = {(target, "int8") for target in table("optimizer")["int8_targets"]}
    unwanted |= {(target, "fp16") for target in (*FP16_TARGETS, "x86")}
    if deployment["precision"] == "fp16":
        unwanted.discard((hardware.targets[0], "fp16"))
        # Order is a weight, so behind fp32 it would never be picked.
        order = sorted(lite.sets.precision, key=lambda name: name != "fp16")
        lite = replace(lite, sets=lite.sets._replace(precision=order))
    return expand_listed(listed, lite, hardware.targets, unwanted)


def _symbol(place: Place) -> Symbol:
    cpp = "Place{{TargetType::{}, PrecisionType::{}, DataLayoutType::{}}}"
    python = '_place(lite, "{}", "{}", "{}")'
    return Symbol(
        str(place),
        {
            "cpp": cpp.format(*spelling(place, "cpp")),
            "python": python.format(*spelling(place, "python")),
        },
    )


def _nnadapter(deployment: Deployment, drivers: Sequence[str]) -> dict[str, Any]:
    rows = [table("nnadapter")["drivers"].get(driver, {}) for driver in drivers]
    precision = deployment["precision"]
    told = {
        row["precision"]: row["values"][precision]
        for row in rows
        if precision in row.get("values", ())
    }
    own = deployment.entries("lite.nnadapter.properties")
    indexed = [f"{row['device_id']}=" for row in rows if "device_id" in row]
    indexed = indexed if "device_id" in deployment.values else []
    return {
        "id_properties": indexed,
        "precision_properties": [f"{name}={value};" for name, value in told.items()],
        "own_properties": [f"{name}={as_text(value)};" for name, value in own.items()],
        "has_properties": bool(indexed or told or own),
        "driver_shapes": deployment.entries("lite.nnadapter.shapes") or None,
    }


def _nb_limits(deployment: Deployment, hardware: Hardware, found: list[Place]) -> dict[str, Any]:
    """The kinds of kernel that a .nb may hold, and must, for the build and for start-up alike."""
    best, precision = hardware.targets[0], deployment["precision"]
    allowed = set(hardware.targets)
    required = {best} if hardware.accelerator else set()
    if precision != "fp32" or is_allowed("precision", deployment):
        allowed.update(f"{name}/fp16" for name in FP16_TARGETS if name in hardware.targets)
    if precision == "fp16" and best in FP16_TARGETS and not is_allowed("precision", deployment):
        required.add(f"{best}/fp16")
    if is_allowed("wrong-hardware", deployment):
        allowed |= kinds(found)
        required.discard(best)
    numbers = {row["number"]: name for name, row in table("places")["target"].items()}
    return {
        "nb_allowed": frozenset(allowed),
        "nb_required": frozenset(required),
        "nb_hardware": " and ".join(hardware.targets[:-1])
        + (f", in {precision}" if precision in ("fp16", "fp32") else ""),
        "target_numbers": {n: name for n, name in numbers.items() if name in (*TARGETS, *allowed)},
    }


def environment(target: Target) -> dict[str, str]:
    verbose = any(deployment["verbose"] for deployment in target.deployments)
    return ({"GLOG_v": "1"} if verbose else {}) | xpu_environment(target)


def xpu_environment(target: Target) -> dict[str, str]:
    """Left alone, the XPU multiplies fp32 tensors as 16-bit integers."""
    needed = any(deployment.get("xpu_in_fp32") for deployment in target.deployments)
    return {"XPU_COMPUTE_PRECISION": "int31"} if needed else {}


def explain(deployment: Deployment) -> dict[str, list[str]]:
    sections = {}
    if deployment["nb_places"]:
        sections["places in the .nb"] = [", ".join(map(str, deployment["nb_places"]))]
    if deployment["has_source"]:
        added = [one for one in deployment["inner_places"] if one not in deployment["places"]]
        sections["places"] = [", ".join(map(str, deployment["places"]))]
        sections["places"] += [f"Lite adds {', '.join(map(str, added))}"] * bool(added)
    if deployment["accelerator"] and (lines := _on_the_cpu(deployment)):
        sections[f"ops that leave {deployment['accelerator']} for the CPU"] = lines
    if deployment["has_source"]:
        skipped: dict[str, dict[str, None]] = defaultdict(dict)
        for name, why_not in deployment["steps"]:
            if why_not:
                skipped[why_not][name] = None
        running = dict.fromkeys(passes.running(deployment["steps"]))
        sections["passes that run"] = [", ".join(running)]
        sections["passes that don't run"] = [
            f"{why}: {', '.join(names)}" for why, names in skipped.items()
        ]
    return sections


def _on_the_cpu(deployment: Deployment) -> list[str]:
    info = deployment.model.info
    if info is None:
        return []
    if deployment["dialect"] == "nb":
        by_op: Any = info.facts["kernels"]
        ops = [
            op
            for op, texts in by_op.items()
            if op not in kernels.ENDS
            and any(one.target in kernels.CPU_TARGETS for one in readable(texts).values())
        ]
        return [", ".join(ops) or "none"]
    found = kernels.off_accelerator(
        registry.load(show_version(deployment["version"])),
        info.ops,
        deployment["inner_places"],
        passes.running(deployment["steps"]),
        deployment["hardware"].drivers,
    )
    lines = [", ".join(found.missing)] if found.missing else []
    lines += [f"{op}, except where {name} takes it out" for op, name in found.if_fused.items()]
    return lines or ["none"]
