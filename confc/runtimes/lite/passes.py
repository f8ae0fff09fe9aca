"""Which passes of the optimiser run, and why the others don't."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from confc.runtimes.lite.data import OPTIMIZER
from confc.runtimes.lite.places import Place, parse
from confc.runtimes.lite.registry import Pass, Registry, kernel_registered, pass_matches_targets
from confc.words import listing


class Step(NamedTuple):
    name: str
    why_not: str | None
    discarded: bool = False  # it would run, if the spec did not discard it


def predict(
    registry: Registry, places: Sequence[Place], discard: Collection[str] = (), blocks: int = 1
) -> list[Step]:
    """The pipeline in order, repeats included, for places that `kernels.inner_places` gave."""
    listed = {place[:2] for place in places}
    appended = [name for at, name in OPTIMIZER.appended.items() if parse(at)[:2] in listed]
    targets = {place.target for place in places}

    def step(name: str) -> Step:
        if mismatch := _mismatch(registry, registry.passes[name], targets):
            return Step(name, mismatch)
        if name in discard:
            return Step(name, "discarded", discarded=True)
        skipped = blocks > 1 and name in OPTIMIZER.single_block
        return Step(name, "the model has control flow" if skipped else None)

    return [step(name) for name in (*registry.pipeline, *appended)]


def running(steps: Sequence[Step]) -> list[str]:
    return [step.name for step in steps if step.why_not is None]


def _mismatch(registry: Registry, rule: Pass, targets: set[str]) -> str | None:
    if not pass_matches_targets(rule, targets):
        if not pass_matches_targets(Pass(rule.targets), targets):
            wanted = listing(sorted(rule.targets), "or")
            return f"needs a place on {wanted}" if wanted else "bound to no target"
        return f"turned off by the place on {' and '.join(sorted(rule.excluded & targets))}"
    absent = [op for op, place in rule.kernels if not kernel_registered(registry, op, place)]
    return f"this release has no kernel for {', '.join(absent)}" if absent else None
