"""CINN where it is untried, or where the environment or a language can't carry it."""

from confc.checks.flags import FALSE
from confc.diagnostics import Report
from confc.ir import Deployment, Target
from confc.tables import load_table
from confc.words import brief, listing, nearest


def whitelist() -> list[str]:
    return list(load_table("paddle/cinn.toml")["default"][0]["when"]["architecture"])


def check_deployment(deployment: Deployment, report: Report) -> None:
    if not deployment["cinn"] or deployment["whitelisted"] or "architecture" in deployment.unknown:
        return
    architecture = deployment.get("architecture")
    what = brief(architecture) if architecture else "a model without an architecture"
    names = nearest(architecture, whitelist(), most=5, cutoff=0.4) if architecture else []
    help = f"the nearest names on it are {listing(names)}; " * bool(names)
    help += 'compare the results with confc verify, and write allow = ["architecture"]'
    message = f"{what} is not on PaddleX's whitelist for CINN"
    at = deployment.at("architecture", "paddle.compiler")
    report.warning("architecture", message, help, at, deployment)


def check_target(target: Target, report: Report) -> None:
    users = [one for one in target.deployments if one["cinn"]]
    for one in users:
        for name in one["cinn_flags"]:
            if target.env.get(name) in FALSE:
                message = f"{name} is off, but paddle.compiler takes CINN, which needs it"
                report.error("conflict", message, f"remove {name}", target.at(f"env.{name}"), one)
        if "c" not in target.emit:
            continue
        at = one.at("paddle.compiler")
        if len(users) < len(target.deployments):
            message = (
                "C reaches CINN only through the environment, so not for just some of the models"
            )
            help = (
                "give these models a target of their own, or keep emit to Python and C++, which can"
            )
            report.error("unsupported-language", message, help, at, one)
        else:
            message = "C can't ask whether Paddle has CINN, and goes on silently on a build without"
            help = "check the build with confc probe; Python and C++ check it at start-up"
            report.warning("unsupported-setting/paddle.compiler", message, help, at, one)
