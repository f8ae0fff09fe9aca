"""A deployment's hardware, and the places that it stands for."""

from collections.abc import Collection
from typing import Literal, NamedTuple

from confc.runtimes.lite.places import Place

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
    def label(self) -> str:
        return " and ".join(self.targets[:-1])

    @property
    def words(self) -> list[str]:
        """The converter's --valid_targets."""
        if self.accelerator == "nnadapter":
            return [*self.drivers, self.cpu]
        if self.accelerator == "metal":
            return ["arm_metal", "arm"]
        return ["x86_opencl"] if self.targets[:2] == ("opencl", "x86") else list(self.targets[:-1])


def kinds(places: Collection[Place]) -> set[str]:
    """What these need of a machine: their targets, and such as "arm/fp16"."""
    lowered = (p for p in places if p.target in FP16_TARGETS and p.precision == "fp16")
    return {place.target for place in places} | {f"{place.target}/fp16" for place in lowered}
