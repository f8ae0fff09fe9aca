"""A device on a platform that has no driver for it."""

from confc.diagnostics import Report
from confc.ir import Deployment
from confc.tables import PLATFORMS
from confc.words import listing, show


def check_platform(deployment: Deployment, report: Report) -> None:
    device, platform = deployment["device"], deployment["platform"]
    if (platforms := PLATFORMS.get(device)) and platform not in platforms:
        message = f"device {show(device)} does not exist on {platform}"
        help = f"set platform = {listing(map(show, platforms), 'or')}, or choose another device"
        at = deployment.at("platform", "device")
        report.error("unsupported-platform", message, help, at, deployment)
