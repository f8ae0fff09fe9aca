"""The chip and the cores that an RKNN model runs on."""

from collections.abc import Mapping
from dataclasses import dataclass

from confc.ir import Deployment, Facts
from confc.runtimes.base import Backend

# A model for one chip runs on another that has the same NPU.
_NPUS = {name: name for name in ("rk3562", "rk3568", "rk3576", "rk3588")} | {"rk3566": "rk3568"}


@dataclass(frozen=True)
class RknnFacts(Facts):
    wrong_chip: bool
    rknn_chip: str
    rknn_cores: str  # "auto", or a mask such as "0_1"
    rknn_npus: Mapping[str, str]  # by chip


class Rknn(Backend):
    name = "rknpu2"

    def derive(self, deployment: Deployment) -> RknnFacts:
        chip, cores = deployment.get("rknpu.chip"), deployment.get("rknpu.cores") or "auto"
        made_for = [_NPUS.get(name, name) for name in deployment.model.facts.chips]
        return RknnFacts(
            wrong_chip=bool(chip and made_for) and _NPUS.get(chip, chip) not in made_for,
            rknn_npus=_NPUS,
            rknn_chip=chip or ("rk3588" if "rk3588" in made_for else "rk3568"),
            rknn_cores=cores if cores == "auto" else "_".join(map(str, sorted(set(cores)))),
        )
