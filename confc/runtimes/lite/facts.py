"""A deployment's places and passes, for the rows, checks and templates of Lite's own API."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import chain
from typing import Literal

from confc.diagnostics import is_allowed
from confc.ir import Deployment, Facts, Symbol, as_text
from confc.models import ModelInfo
from confc.runtimes.lite import kernels, passes, registry
from confc.runtimes.lite.backend import DRIVER_FILES, LiteFacts
from confc.runtimes.lite.data import NNADAPTER, OPTIMIZER, PLACES
from confc.runtimes.lite.hardware import FP16_TARGETS, TARGETS, Accelerator, Hardware, kinds
from confc.runtimes.lite.passes import Step
from confc.runtimes.lite.places import ANY, Place, expand, readable, spelling
from confc.runtimes.lite.registry import Registry, converter_knows, converter_places

Fate = Literal["fusable", "stays"]


@dataclass(frozen=True)
class ConfigFacts(Facts):
    cpu: Literal["x86", "arm"]
    accelerator: Accelerator | None
    cpu_in_fp16: bool
    has_original: bool
    weights: Literal["file", "folder", "none"]
    null_device: str
    reads_files: bool
    # What the optimiser is told, and what it then does
    places: list[Place]
    inner_places: list[Place]
    place_symbols: tuple[Symbol, ...]
    steps: list[Step]
    discards: tuple[str, ...]  # Lite removes one occurrence for each call
    bare_flatten: Fate | None
    valid_targets: list[str] | None  # None if the converter's flags can't say all this
    # NNAdapter
    drivers: tuple[str, ...] | None
    id_properties: tuple[str, ...]
    precision_properties: tuple[str, ...]
    own_properties: tuple[str, ...]
    has_properties: bool
    # The .nb, and the kinds of kernel that it may hold and must, for the build and start-up alike
    nb_path: str
    nb_places: list[Place]
    nb_shapes: Mapping[str, tuple[int, ...]]  # once loaded it does not tell, and aborts on others
    nb_allowed: frozenset[str]
    nb_required: frozenset[str]
    nb_hardware: str
    target_numbers: Mapping[int, str]


def derive(deployment: Deployment) -> ConfigFacts:
    version, model, precision = deployment.shared.version, deployment.model, deployment["precision"]
    hardware, original = LiteFacts.of(deployment).hardware, LiteFacts.of(deployment).original
    lite, info = registry.load(version), original.info if original else None
    # Beside an accelerator the CPU stays in fp32.
    half = precision == "fp16" and deployment["device"] == "cpu" and not hardware.drivers
    usual = converter_places(hardware.words, version, half)
    places = _places(deployment, usual, lite)
    inner = kernels.inner_places(places, bool(info and info.quantized))
    discard = set(deployment["lite.passes.discard"] or ())
    if not deployment["optimize"]:
        needed = {*OPTIMIZER.required, *OPTIMIZER.preparing}
        discard |= set(passes.running(passes.predict(lite, inner))) - needed
    steps = passes.predict(lite, inner, discard, info.facts.blocks if info else 1)
    in_pipeline = [name for name in lite.pipeline if name in discard]
    has_files = any(map(deployment.get, DRIVER_FILES))
    plain = places == usual and all(converter_knows(word, version) for word in hardware.words)

    drivers = [NNADAPTER.drivers[name] for name in hardware.drivers if name in NNADAPTER.drivers]
    ids = [row.device_id for row in drivers if row.device_id and "device_id" in deployment.values]
    told = {row.precision: row.values[precision] for row in drivers if precision in row.values}
    own = deployment.entries("lite.nnadapter.properties")

    nb_places = list(readable(model.facts.places).values())
    allowed, required = _nb_kinds(deployment, nb_places)
    shaped = (model.info or info) if model.dialect == "nb" else None
    where, named = hardware.label, {*TARGETS, *allowed}
    return ConfigFacts(
        cpu=hardware.cpu,
        accelerator=hardware.accelerator,
        cpu_in_fp16=hardware.cpu == "arm"
        and (half or "arm/fp16" in kinds(places if original else nb_places)),
        has_original=original is not None,
        weights="folder" if model.weights_folder else "file" if model.params else "none",
        null_device="NUL" if deployment["platform"].startswith("windows") else "/dev/null",
        reads_files=hardware.accelerator == "metal" or (has_files and original is model),
        places=places,
        inner_places=inner,
        place_symbols=tuple(map(_symbol, places)),
        steps=steps,
        discards=(*in_pipeline, *sorted(discard.difference(in_pipeline))),
        bare_flatten=_bare_flatten(info, steps, hardware),
        valid_targets=hardware.words if plain and not (discard or has_files) else None,
        drivers=hardware.drivers or None,
        id_properties=tuple(f"{name}=" for name in ids),
        precision_properties=tuple(f"{name}={value};" for name, value in told.items()),
        own_properties=tuple(f"{name}={as_text(value)};" for name, value in own.items()),
        has_properties=bool(ids or told or own),
        nb_path=f"nb/{deployment.label}.nb" if original is model else model.path,
        nb_places=nb_places,
        nb_shapes={t.name: t.shape for t in shaped.inputs if t.shape} if shaped else {},
        nb_allowed=frozenset(allowed),
        nb_required=frozenset(required),
        nb_hardware=f"{where}, in {precision}" if precision in ("fp16", "fp32") else where,
        target_numbers={row.number: name for name, row in PLACES.target.items() if name in named},
    )


def _places(deployment: Deployment, usual: list[Place], lite: Registry) -> list[Place]:
    hardware = LiteFacts.of(deployment).hardware
    half = deployment["precision"] == "fp16"
    if not (written := readable(deployment["lite.places"] or ()).values()):
        # The converter has no word for the XPU's fp16.
        return [Place("xpu", "fp16"), *usual] if half and hardware.accelerator == "xpu" else usual
    usable = TARGETS if is_allowed("wrong-hardware", deployment) else hardware.targets
    listed = [place for place in written if place.target in (*usable, ANY)]
    # Lite adds the int8 places itself, where the model is quantised.
    unwanted = {(target, "int8") for target in OPTIMIZER.int8_targets}
    unwanted |= {(target, "fp16") for target in (*FP16_TARGETS, "x86")}
    sets = lite.sets._replace(target=hardware.targets)
    if half:
        unwanted.discard((hardware.targets[0], "fp16"))
        # Order is a weight, so behind fp32 it would never be picked.
        order = sorted(sets.precision, key=lambda name: name != "fp16")
        sets = sets._replace(precision=tuple(order))

    def spelt_out(place: Place) -> list[Place]:
        """What `any`, which is no wildcard to Lite, stands for: wanted places that have kernels."""
        found = [p for p in expand(place, sets) if place.precision != ANY or p[:2] not in unwanted]
        # Each place also finds the kernels that take any precision, so fp32 stays without others.
        return [p for p in found if p in lite.kernels or p == Place(p.target)]

    every = (spelt_out(place) if ANY in place else [place] for place in listed)
    return list(dict.fromkeys(chain.from_iterable(every)))


def _bare_flatten(info: ModelInfo | None, steps: list[Step], hardware: Hardware) -> Fate | None:
    """What becomes of a flatten op without an XShape output, if there is one."""
    if not info or hardware.drivers or "flatten_contiguous_range" not in info.facts.without_xshape:
        return None
    # The ops that can become an fc, which then takes in the flatten before it.
    dense = {"fc", "mul", "matmul"} | ({"matmul_v2"} if hardware.cpu == "arm" else set())
    fused = {"lite_fc_fuse_pass", "lite_flatten_fc_fuse_pass"}.issubset(passes.running(steps))
    return "fusable" if fused and not dense.isdisjoint(info.ops) else "stays"


def _symbol(place: Place) -> Symbol:
    forms = {
        "cpp": "Place{{TargetType::{}, PrecisionType::{}, DataLayoutType::{}}}",
        "python": '_place(lite, "{}", "{}", "{}")',
    }
    return Symbol({name: form.format(*spelling(place, name)) for name, form in forms.items()})


def _nb_kinds(deployment: Deployment, found: list[Place]) -> tuple[set[str], set[str]]:
    hardware = LiteFacts.of(deployment).hardware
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
    return allowed, required
