"""The chip and the cores that an RKNN model runs on."""

from dataclasses import dataclass

from confc.ir import Deployment, Facts
from confc.runtimes.base import Backend

# The same NPU, so a model for one of them runs on the other.
_TWINS = {"rk3566": "rk3568"}


@dataclass(frozen=True)
class RknnFacts(Facts):
    wrong_chip: bool
    rknn_chip: str
    rknn_cores: str  # "auto", or a mask such as "0_1"


class Rknn(Backend):
    name = "rknpu2"

    def derive(self, deployment: Deployment) -> RknnFacts:
        chip, cores = deployment.get("rknpu.chip"), deployment.get("rknpu.cores") or "auto"
        made_for = [_TWINS.get(name, name) for name in deployment.model.facts.chips]
        return RknnFacts(
            wrong_chip=bool(chip and made_for) and _TWINS.get(chip, chip) not in made_for,
            rknn_chip=chip or ("rk3588" if "rk3588" in made_for else "rk3568"),
            rknn_cores=cores if cores == "auto" else "_".join(map(str, sorted(set(cores)))),
        )
