"""The backends that only FastDeploy hosts."""

from collections.abc import Mapping
from dataclasses import dataclass

from confc.ir import Deployment, Facts
from confc.runtimes.base import Backend


@dataclass(frozen=True)
class PorosFacts(Facts):
    # The type and the shapes of each sample input: the largest, the smallest, then the usual.
    poros_samples: Mapping[str, tuple[str, tuple[object, ...]]]
    poros_dynamic: bool
    poros_unshaped: bool
    poros_mismatch: bool


class Poros(Backend):
    name = "poros"
    tables = ("poros.toml",)
    facts = PorosFacts

    def derive(self, deployment: Deployment) -> PorosFacts:
        inputs, refused = deployment.inputs, deployment.inputs_refused
        dynamic = not all(shapes.fixed for shapes in inputs.values())
        samples: dict[str, tuple[object, ...]] = {
            name: (s.max, s.min, s.opt) if dynamic else (s.opt,) for name, s in inputs.items()
        } or {"x": ()}  # generated code then takes its first run for the sample
        types = deployment["poros.input_types"] or ("float32",) * len(samples)
        return PorosFacts(
            poros_samples={n: (kind, samples[n]) for n, kind in zip(samples, types, strict=False)},
            poros_dynamic=dynamic,
            poros_unshaped=not (inputs or refused),
            poros_mismatch=not refused and len(types) != len(samples),
        )


@dataclass(frozen=True)
class SophgoFacts(Facts):
    wrong_tpu: bool


class Sophgo(Backend):
    name = "sophgo"
    tables = ("sophgo.toml",)
    facts = SophgoFacts

    def derive(self, deployment: Deployment) -> SophgoFacts:
        chip, made_for = deployment.get("sophgo.chip"), deployment.model.facts.chips
        return SophgoFacts(wrong_tpu=bool(chip and made_for and chip.lower() not in made_for))
