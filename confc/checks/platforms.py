"""A device on a platform that has no driver for it."""

from confc.diagnostics import Report
from confc.ir import Deployment
from confc.tables import load_table
from confc.words import listing, show


def check_deployment(deployment: Deployment, report: Report) -> None:
    device, platform = deployment["device"], deployment["platform"]
    platforms = load_table("devices.toml")["platforms"].get(device)
    if platforms and platform not in platforms:
        report.error(
            "unsupported-platform",
            f"device {show(device)} does not exist on {platform}",
            f"set platform = {listing(map(show, platforms), 'or')}, or choose another device",
            deployment.at("platform", "device"),
            deployment,
        )
