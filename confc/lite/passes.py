"""Which passes of the optimiser run, and why the others don't."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from confc.lite.data import table
from confc.lite.places import Place, parse
from confc.lite.registry import (
    Pass,
    Registry,
    kernel_registered,
    pass_matches_kernels,
    pass_matches_targets,
)
from confc.words import listing


class Step(NamedTuple):
    name: str
    why_not: str | None


def predict(
    registry: Registry, places: Sequence[Place], discard: Collection[str] = (), blocks: int = 1
) -> list[Step]:
    """The pipeline in order, repeats included, for places that `kernels.inner_places` gave."""
    optimizer = table("optimizer")
    listed = {place[:2] for place in places}
    appended = [name for at, name in optimizer["appended"].items() if parse(at)[:2] in listed]
    targets = {place.target for place in places}

    def why_not(name: str) -> str | None:
        mismatch = _mismatch(registry, registry.passes[name], targets)
        if mismatch:
            return mismatch
        if name in discard:
            return "discarded"
        if blocks > 1 and name in optimizer["single_block"]:
            return "the model has control flow"
        return None

    return [Step(name, why_not(name)) for name in (*registry.pipeline, *appended)]


def running(steps: Sequence[Step]) -> list[str]:
    return [step.name for step in steps if step.why_not is None]


def is_required(name: str) -> bool:
    return name in table("optimizer")["required"]


def is_optimisation(name: str) -> bool:
    return not is_required(name) and name not in table("optimizer")["preparing"]


def remover(op: str) -> str | None:
    """The pass that takes out every op of this type."""
    rows = table("optimizer")["absorbs"].items()
    return next((name for name, row in rows if row.get("always") and op in row["ops"]), None)


def _mismatch(registry: Registry, rule: Pass, targets: set[str]) -> str | None:
    if not pass_matches_targets(rule, targets):
        if not pass_matches_targets(Pass(rule.name, rule.targets), targets):
            wanted = listing(sorted(rule.targets), "or")
            return f"needs a place on {wanted}" if wanted else "bound to no target"
        return f"turned off by the place on {' and '.join(sorted(rule.excluded & targets))}"
    if not pass_matches_kernels(registry, rule):
        absent = [op for op, place in rule.kernels if not kernel_registered(registry, op, place)]
        return f"this release has no kernel for {', '.join(absent)}"
    return None
