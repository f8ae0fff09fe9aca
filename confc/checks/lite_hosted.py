"""Ops that the Paddle Lite inside another runtime has no kernel for. It would abort.

That Lite is a snapshot between releases, so an op passes if any release can run it.
"""

from confc.diagnostics import Report
from confc.ir import Deployment
from confc.lite import kernels, registry
from confc.lite.places import Place
from confc.tables.runtime import runtime_table
from confc.words import listing, show_version


def check_deployment(deployment: Deployment, report: Report) -> None:
    if (deployment["backend"], deployment["dialect"]) != ("lite", "pdmodel"):
        return
    hardware, missing = deployment["hardware"], deployment.get("ops") or ()
    for version in runtime_table("lite").versions:
        lite = registry.load(show_version(version))
        places = [place for place in lite.kernels if place.target in hardware.targets]
        available = kernels.ops_at(lite, [*places, Place(hardware.targets[0])], hardware.drivers)
        missing = kernels.coverage(missing, available, lite.pipeline).missing
    for op in missing:
        message = f"Paddle Lite has no kernel for {op} on {listing(hardware.targets, 'or')}"
        help = "export the model without it, or choose another backend"
        at = deployment.at("backend", "device")
        report.error(f"no-kernel/{op}", message, help, at, deployment)
