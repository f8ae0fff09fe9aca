"""A model repository for Triton Inference Server, with nothing left for Triton to complete."""

import re
from collections.abc import Collection, Iterator, Mapping
from decimal import Decimal
from posixpath import normpath
from typing import Any

from confc.diagnostics import Report
from confc.ir import Deployment, replace
from confc.outputs.base import Job, Output
from confc.outputs.code import Code
from confc.outputs.triton import onnxruntime
from confc.outputs.triton.signature import check_signature, max_batch, signature
from confc.words import show
from confc.write import OutputFile

_KEYS = frozenset({"triton.backend", "triton.max_batch", "triton.queue_delay"})
_MICROSECONDS = {"us": 1, "ms": 1000, "s": 1000_000}
_NOT_CUDA = frozenset({"lite", "openvino"})  # their "gpu" is one that Triton does not manage


class Triton(Output):
    schemas = ("triton",)
    embeds = "python"

    def honours(self, job: Job, deployment: Deployment) -> Collection[str]:
        """What Triton's own backend has no key for is an error of `check`."""
        return deployment.honoured | _KEYS | {"backend"}

    def packs(self, deployment: Deployment, files: Mapping[str, str]) -> Mapping[str, str]:
        if _is_native(deployment):
            names = onnxruntime.model_files(deployment).items()
            files = {
                name: files[inside] for name, path in names if (inside := normpath(path)) in files
            }
        return {f"triton/{deployment.name}/1/{name}": path for name, path in files.items()}

    def requirements(self, job: Job) -> Collection[str]:
        return () if all(map(_is_native, job.target.deployments)) else ("numpy<2",)

    def check(self, job: Job, report: Report) -> None:
        target = job.target
        if not target.platform.startswith("linux"):
            message = f"Triton's backends do not run on {target.platform}"
            help, at = 'take "triton" out of emit here', target.at_item("emit", "triton")
            report.error("unsupported-platform", message, help, at, target)
        for deployment in (d for d in target.deployments if "triton.backend" not in d.unknown):
            if _is_native(deployment):
                onnxruntime.check(job, deployment, report)
            else:
                Code(".py").check(job, report)
            if check_signature(deployment, report):
                _check_delay(deployment, report)

    def files(self, job: Job, report: Report) -> Iterator[OutputFile]:
        for deployment in job.target.deployments:
            folder, native = f"triton/{deployment.name}", _is_native(deployment)
            values: dict[str, Any] = {
                "model": deployment,
                "signature": signature(deployment),
                "delay": _delay(deployment),
                "cuda": deployment["device"] == "gpu"
                and _NOT_CUDA.isdisjoint(deployment.shared.uses),
                "options": onnxruntime.options(deployment) if native else None,
            }
            yield job.render("triton/config.pbtxt.j2", f"{folder}/config.pbtxt", **values)
            if not native:
                # Triton may copy a model's folder alone, so each has a loader of its own.
                alone = replace(job.target, deployments=(deployment,))
                own = Job(job.program, alone, job.runtime)
                yield own.render("triton/model.py.j2", f"{folder}/1/model.py", **values)
                yield own.render(f"{job.runtime.name}/loader.py.j2", f"{folder}/1/loader.py")
            elif job.program.moved is None:  # a pack copies them by itself, in pieces
                for name, path in onnxruntime.model_files(deployment).items():
                    place = f"{job.target.code_name}/{folder}/1/{name}"
                    content, digest = job.contents.copy(path)
                    yield OutputFile(place, content, known_as=digest)


def _is_native(deployment: Deployment) -> bool:
    return bool(deployment["triton.backend"] == "onnxruntime")


def _delay(deployment: Deployment) -> int:
    """In microseconds."""
    time = re.fullmatch(r"([0-9.]+) *(\w+)", deployment["triton.queue_delay"] or "0s")
    assert time, "the schema lets through only times of this form"
    return int(Decimal(time[1]) * _MICROSECONDS[time[2]])


def _check_delay(deployment: Deployment, report: Report) -> None:
    unsure = "triton.max_batch" in deployment.unknown or deployment.inputs_refused
    if _delay(deployment) and not max_batch(deployment) and not unsure:
        message = f"triton.queue_delay has no effect: {show(deployment.name)} is not batched"
        help = "give its first dimension a range in dims, or set triton.max_batch; "
        help += "if it can't be batched, keep the delay to the other models"
        at = deployment.at("triton.queue_delay").key
        if not at.included:
            report.error("no-effect", message, help, at, deployment)
