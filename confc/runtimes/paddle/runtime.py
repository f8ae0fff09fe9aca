"""Paddle Inference's own API, and CINN where it is untried or can't be carried."""

from collections.abc import Mapping, Sequence

from confc.diagnostics import Report
from confc.ir import Deployment, Target
from confc.runtimes.base import Runtime
from confc.runtimes.onnxruntime.backend import OrtBackend
from confc.runtimes.openvino import backend as openvino
from confc.runtimes.ops import Converter
from confc.runtimes.paddle.backend import PaddleBackend
from confc.runtimes.paddle.data import CINN, LISTS
from confc.runtimes.paddle.facts import PaddleFacts, derive
from confc.runtimes.paddle.flags import FALSE
from confc.runtimes.tensorrt.backend import TensorRt
from confc.words import brief, listing, nearest, suggest

# This engine converts the whole model, or nothing.
_OPENVINO = Converter(
    openvino.OPENVINO_OPS,
    backend="engine",
    runtime="openvino",
    version=(2025, 0),
    help="remove engine",
    subject='engine "openvino", which is OpenVINO 2025.0,',
)


class Paddle(Runtime):
    # The engine "lite" takes only the ops that it can run, so none of Lite's limits hold here.
    backends = (
        PaddleBackend(own=True),
        TensorRt(host_calibrates=True),
        OrtBackend(),
        openvino.OpenVinoBackend(),
    )
    tables = (
        "runtime.toml", "defaults.toml", "calls.toml", "blocklists.toml", "faults.toml",
        "model_faults.toml", "machine_faults.toml", "rules.toml",
    )  # fmt: skip
    derive = staticmethod(derive)

    def lists(self) -> Mapping[str, Sequence[str]]:
        return {"cinn_whitelist": CINN.whitelist, "new_ir_blocklist": LISTS.new_ir_blocklist}

    def check(self, deployment: Deployment, report: Report) -> None:
        if deployment["engine"] == "openvino":
            _OPENVINO.check(deployment.model, deployment, report)
        _check_whitelist(deployment, report)
        _check_samples(deployment, report)

    def check_target(self, target: Target, report: Report) -> None:
        users = [d for d in target.deployments if PaddleFacts.of(d).cinn]
        for user in users:
            for name in PaddleFacts.of(user).cinn_flags:
                if target.env.get(name) in FALSE:
                    message = f"{name} is off, but paddle.compiler takes CINN, which needs it"
                    at = target.at(f"env.{name}")
                    report.error("conflict", message, f"remove {name}", at, user)
            at = user.at("paddle.compiler")
            if "c" in target.emit and len(users) < len(target.deployments):
                only = "C reaches CINN only through the environment"
                message = f"{only}, so not for just some of the models"
                apart = "give these models a target of their own"
                help = f"{apart}, or keep emit to Python and C++, which can"
                report.error("unsupported-language", message, help, at, user)
            elif "c" in target.emit:
                cannot = "C can't ask whether Paddle has CINN"
                message = f"{cannot}, and goes on silently on a build without"
                help = "check the build with confc probe; Python and C++ check it at start-up"
                report.warning("unsupported-setting/paddle.compiler", message, help, at, user)

    def environment(self, target: Target) -> Mapping[str, str]:
        """CINN's flags hold for a whole process, so they are set only if every model wants them."""
        every = [PaddleFacts.of(deployment) for deployment in target.deployments]
        wanted = every and all(facts.cinn for facts in every)
        return dict.fromkeys(every[0].cinn_flags if wanted else (), "1")


def _check_whitelist(deployment: Deployment, report: Report) -> None:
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


def _check_samples(deployment: Deployment, report: Report) -> None:
    """Those from beside the model just give way."""
    for name in deployment.entries("tensorrt.samples"):
        key, ranged = f"tensorrt.samples.{name}", deployment.inputs
        if deployment.written(key) and name not in ranged and not deployment.inputs_refused:
            message = f"tensorrt.samples names {brief(name)}, which is no input with a range"
            help = suggest(name, ranged, "give it a range under inputs, or remove it here")
            report.error("bad-input", message, help, deployment.at(key).key, deployment)
