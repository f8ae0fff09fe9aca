"""Paddle Inference's own API."""

from collections.abc import Mapping, Sequence

from confc.diagnostics import Report
from confc.ir import Deployment, Target
from confc.runtimes.base import Runtime
from confc.runtimes.onnxruntime.backend import OrtBackend
from confc.runtimes.openvino import backend as openvino
from confc.runtimes.ops import Converter
from confc.runtimes.paddle import cinn
from confc.runtimes.paddle.backend import PaddleBackend
from confc.runtimes.paddle.data import CINN
from confc.runtimes.paddle.facts import PaddleFacts, derive
from confc.runtimes.tensorrt.backend import TensorRt

# This engine converts the whole model, or nothing.
_OPENVINO = Converter(
    openvino.TABLES / "paddle_ops.toml",
    backend="openvino",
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
        "rules.toml",
    )  # fmt: skip
    facts = PaddleFacts

    def lists(self) -> Mapping[str, Sequence[str]]:
        return {"cinn_whitelist": CINN.whitelist}

    def derive(self, deployment: Deployment) -> PaddleFacts:
        return derive(deployment)

    def check(self, deployment: Deployment, report: Report) -> None:
        if deployment["engine"] == "openvino":
            _OPENVINO.check(deployment, report)
        cinn.check_whitelist(deployment, report)

    def check_target(self, target: Target, report: Report) -> None:
        cinn.check_process(target, report)

    def environment(self, target: Target) -> Mapping[str, str]:
        """CINN's flags hold for a whole process, so they are set only if every model wants them."""
        every = [PaddleFacts.of(deployment) for deployment in target.deployments]
        wanted = every and all(facts.cinn for facts in every)
        return dict.fromkeys(every[0].cinn_flags if wanted else (), "1")
