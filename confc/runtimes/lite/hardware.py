"""From a deployment's hardware, and the places that its spec lists, to the places Lite is given."""

from collections.abc import Collection, Iterable, Sequence
from typing import Literal, NamedTuple

from confc.runtimes.lite.places import ANY, Place, PlaceError, expand, parse
from confc.runtimes.lite.registry import Registry

# The targets that have kernels; the others are left over from before NNAdapter.
TARGETS = ("host", "x86", "arm", "opencl", "xpu", "metal", "nnadapter")
# The targets whose fp16 place lowers the precision. A GPU's is set apart from its places.
FP16_TARGETS = ("arm", "xpu")
Accelerator = Literal["opencl", "metal", "xpu", "nnadapter"]


class Hardware(NamedTuple):
    cpu: Literal["x86", "arm"]
    accelerator: Accelerator | None = None
    drivers: tuple[str, ...] = ()  # NNAdapter's

    @property
    def targets(self) -> tuple[str, ...]:
        """Those whose kernels are real here, best first. Any other's are empty stubs."""
        return (*filter(None, [self.accelerator]), self.cpu, "host")

    @property
    def words(self) -> list[str]:
        """The converter's --valid_targets."""
        match self.accelerator, self.cpu:
            case None, cpu:
                return [cpu]
            case "opencl", "x86":
                return ["x86_opencl"]
            case "metal", _:
                return ["arm_metal", "arm"]
            case "nnadapter", cpu:
                return [*self.drivers, cpu]
        return list(self.targets[:2])


def readable(texts: Iterable[str]) -> dict[str, Place]:
    """The places among these texts; a check reports the others."""
    places = {}
    for text in texts:
        try:
            places[text] = parse(text)
        except PlaceError:
            continue
    return places


def kinds(places: Collection[Place]) -> set[str]:
    """What these need of a machine: their targets, and such as "arm/fp16"."""
    lowered = (p for p in places if p.target in FP16_TARGETS and p.precision == "fp16")
    return {place.target for place in places} | {f"{place.target}/fp16" for place in lowered}


def expand_listed(
    listed: Iterable[Place],
    registry: Registry,
    targets: Sequence[str],
    unwanted: Collection[tuple[str, str]],
) -> list[Place]:
    """Spell out `any`, which Lite's own list of places would not take as a wildcard.

    It never brings in another processor, an `unwanted` target and precision, or a place without
    kernels.
    """
    sets = registry.sets._replace(target=targets)
    places = []
    for place in listed:
        if ANY not in place:
            places.append(place)
            continue
        places += [
            one
            for one in expand(place, sets)
            if (place.precision != ANY or one[:2] not in unwanted) and _has_kernels(registry, one)
        ]
    return list(dict.fromkeys(places))


def _has_kernels(registry: Registry, place: Place) -> bool:
    # Each place also finds the kernels that take any precision, so one that has no others stays.
    return place in registry.kernels or (place.precision, place.layout) == ("fp32", "nchw")
