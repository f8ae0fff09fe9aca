"""Paddle Lite's own API."""

from collections.abc import Mapping
from typing import Any

from confc.ir import Deployment, Target
from confc.runtimes.base import Runtime
from confc.runtimes.lite import passes, registry
from confc.runtimes.lite.backend import LiteBackend
from confc.runtimes.lite.checks import check
from confc.runtimes.lite.facts import ConfigFacts, derive
from confc.runtimes.lite.kernels import CPU_TARGETS, ENDS, off_accelerator
from confc.runtimes.lite.places import readable


class Lite(Runtime):
    backends = (LiteBackend(own=True),)
    derive = staticmethod(derive)
    check = staticmethod(check)

    def settled_by_facts(self, deployment: Deployment) -> Mapping[str, Any]:
        facts = ConfigFacts.of(deployment)
        unset = facts.has_original and not deployment["lite.places"]
        return {"lite.places": tuple(map(str, facts.places))} if unset else {}

    def environment(self, target: Target) -> Mapping[str, str]:
        verbose = any(deployment["verbose"] for deployment in target.deployments)
        return {"GLOG_v": "1"} if verbose else {}

    def explain(self, deployment: Deployment) -> Mapping[str, list[str]]:
        facts, sections = ConfigFacts.of(deployment), {}
        if facts.nb_places:
            sections["places in the .nb"] = [", ".join(map(str, facts.nb_places))]
        if facts.has_original:
            sections["places"] = [", ".join(map(str, facts.places))]
            if added := [str(place) for place in facts.inner_places if place not in facts.places]:
                sections["places"].append(f"Lite adds {', '.join(added)}")
        if facts.accelerator and deployment.model.info:
            heading = f"ops that leave {facts.accelerator} for the CPU"
            sections[heading] = _on_the_cpu(deployment, facts) or ["none"]
        if facts.has_original:
            skipped: dict[str, dict[str, None]] = {}
            for step in facts.steps:
                if step.why_not:
                    skipped.setdefault(step.why_not, {})[step.name] = None
            sections["passes that run"] = [", ".join(dict.fromkeys(passes.running(facts.steps)))]
            lines = [f"{why}: {', '.join(names)}" for why, names in skipped.items()]
            sections["passes that don't run"] = lines
        return sections


def _on_the_cpu(deployment: Deployment, facts: ConfigFacts) -> list[str]:
    if deployment.model.dialect == "nb":
        found_at = deployment.model.facts.kernels
        targets = {op: {p.target for p in readable(found_at[op]).values()} for op in found_at}
        ops = [op for op in targets if op not in ENDS and targets[op].intersection(CPU_TARGETS)]
        return [", ".join(ops)] if ops else []
    lite, running = registry.load(deployment.shared.version), passes.running(facts.steps)
    every, drivers = deployment.shared.ops or (), facts.drivers or ()
    found = off_accelerator(lite, every, facts.inner_places, running, drivers)
    lines = [f"{op}, except where {name} takes it out" for op, name in found.if_fused.items()]
    return [", ".join(found.missing), *lines] if found.missing else lines
