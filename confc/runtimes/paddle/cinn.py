"""CINN where it is untried, or where the environment or a language can't carry it."""

from confc.diagnostics import Report
from confc.ir import Deployment, Target
from confc.runtimes.paddle.data import CINN
from confc.runtimes.paddle.facts import PaddleFacts
from confc.runtimes.paddle.flags import FALSE
from confc.words import brief, listing, nearest


def check_whitelist(deployment: Deployment, report: Report) -> None:
    facts = PaddleFacts.of(deployment)
    if not facts.cinn or facts.whitelisted or "architecture" in deployment.unknown:
        return
    architecture = deployment["architecture"]
    what = brief(architecture) if architecture else "a model without an architecture"
    help = 'compare the results with confc verify, and write allow = ["architecture"]'
    if architecture and (names := nearest(architecture, CINN.whitelist, most=5, cutoff=0.4)):
        help = f"the nearest names on it are {listing(names)}; {help}"
    message = f"{what} is not on PaddleX's whitelist for CINN"
    at = deployment.at("architecture", "paddle.compiler")
    report.warning("architecture", message, help, at, deployment)


def check_process(target: Target, report: Report) -> None:
    users = [deployment for deployment in target.deployments if PaddleFacts.of(deployment).cinn]
    for user in users:
        for name in PaddleFacts.of(user).cinn_flags:
            if target.env.get(name) in FALSE:
                message = f"{name} is off, but paddle.compiler takes CINN, which needs it"
                report.error("conflict", message, f"remove {name}", target.at(f"env.{name}"), user)
        at = user.at("paddle.compiler")
        if "c" in target.emit and len(users) < len(target.deployments):
            message = (
                "C reaches CINN only through the environment, so not for just some of the models"
            )
            help = (
                "give these models a target of their own, or keep emit to Python and C++, which can"
            )
            report.error("unsupported-language", message, help, at, user)
        elif "c" in target.emit:
            message = "C can't ask whether Paddle has CINN, and goes on silently on a build without"
            help = "check the build with confc probe; Python and C++ check it at start-up"
            report.warning("unsupported-setting/paddle.compiler", message, help, at, user)
