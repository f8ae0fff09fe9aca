"""Settings of one model that Paddle's process-wide state would overrule."""

from confc.checks.flags import FALSE, TRUE, known_flags
from confc.diagnostics import Report
from confc.ir import Target
from confc.words import show_version


def check_target(target: Target, report: Report) -> None:
    for name in ("FLAGS_use_mkldnn", "FLAGS_use_onednn"):
        if name in target.env:
            _check_onednn_flag(name, target, report)

    on_gpu = [one for one in target.deployments if "gpu.multi_stream" in one.values]
    if not all(one["gpu.multi_stream"] for one in on_gpu):
        for one in (one for one in on_gpu if one["gpu.multi_stream"]):
            message = (
                "gpu.multi_stream changes the allocator of the process, so all models must agree"
            )
            report.error(
                "conflict", message, "set it on the target", one.at("gpu.multi_stream"), one
            )

    if not all(one["verbose"] for one in target.deployments):
        for one in (one for one in target.deployments if one["verbose"]):
            message = (
                "Paddle has one log, which falls silent once a model without verbose is loaded"
            )
            help = "set verbose on the target, or load this model first"
            report.note("no-effect", message, help, one.at("verbose"), one)


def _check_onednn_flag(name: str, target: Target, report: Report) -> None:
    text, at = target.env[name], target.at(f"env.{name}")
    for one in target.deployments:
        if target.runtime == "paddle" and show_version(one["version"]) not in known_flags()[name]:
            continue
        if text in TRUE and one.get("onednn.enabled") is False:
            message = f"{name} turns oneDNN back on, although onednn.enabled is false"
            report.error("conflict", message, f"remove {name}", at, one)
        elif text in FALSE and one.get("onednn.enabled"):
            message = f"{name} = false does not turn oneDNN off"
            report.warning(
                f"bad-flag/{name}", message, "set onednn.enabled = false instead", at, one
            )
