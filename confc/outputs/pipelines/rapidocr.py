"""`NAME_rapidocr.py`: RapidOCR."""

from collections.abc import Iterator, Sequence

from confc.diagnostics import Report
from confc.ir import Deployment
from confc.models.characters import Characters
from confc.outputs.base import Job
from confc.outputs.pipelines import base
from confc.outputs.pipelines.roles import NONE, cast, part, roles_of
from confc.tables import PIPELINES
from confc.words import listing, show
from confc.write import OutputFile

_WORDS = listing(map(show, PIPELINES.short), "or")


class RapidOcr(base.Pipeline):
    imports = ("rapidocr", "omegaconf")
    wheels = ("rapidocr>=3.4,<3.11",)
    offers = "RapidOCR"

    def check_model(self, job: Job, deployment: Deployment, report: Report) -> None:
        if deployment is not _parts(job.target.deployments).get("rec"):
            return
        if found := _characters(job, deployment, report):
            base.check_length(found, deployment, report)
        elif deployment.model.info and not deployment.get("characters"):
            message = f"{deployment.name} has no list of characters, in the model or beside it"
            help = "put its text file, such as ppocr_keys_v1.txt, there or name it in characters"
            report.error("characters", message, help, deployment.at(), deployment)

    def check_parts(self, job: Job, deployments: Sequence[Deployment], report: Report) -> None:
        parts, target = _parts(deployments), job.target
        if not parts:
            message = "no model of the target is a part of RapidOCR"
            at = target.at_item("emit", "rapidocr")
            report.error("missing-part", message, f"give each a role: {_WORDS}", at, target)
        elif not {"det", "rec"} <= parts.keys():
            for model in (d for d in deployments if not roles_of(d) and not d.get("role")):
                message = f"{model.name} has no role, so RapidOCR runs without it"
                help = f'give it one of {_WORDS}, or role = "{NONE}"'
                report.warning("missing-part", message, help, model.at(), model)

    def files(self, job: Job, report: Report) -> Iterator[OutputFile]:
        parts = _parts(job.target.deployments)
        found = _characters(job, parts["rec"], Report()) if "rec" in parts else None
        listed = found.listed if found else ()
        yield job.render(
            "pipelines/rapidocr.py.j2",
            "{name}_rapidocr.py",
            parts={word: model.name for word, model in parts.items()},
            settled=PIPELINES.settled["rapidocr"],
            characters=listed,
            right_to_left="rec" in parts and _is_arabic(job, parts["rec"]),
        )


def _parts(deployments: Sequence[Deployment]) -> dict[str, Deployment]:
    """RapidOCR is a pipeline without sub-pipelines, so a longer path does not lead into it."""
    roles = sorted(cast(deployments).items(), reverse=True)
    top = {part(role): model for role, model in roles if role.lstrip(".") == part(role)}
    return {word: top[role] for word, role in PIPELINES.short.items() if role in top}


def _is_arabic(job: Job, deployment: Deployment) -> bool:
    name = deployment.get("architecture") or job.program.original(deployment.model.path)
    return "arabic_" in name


def _characters(job: Job, deployment: Deployment, report: Report) -> Characters | None:
    """The spec's list; else that of any of the model's files; else the one near by that fits."""
    if deployment.get("characters"):
        return base.written_characters(job, deployment, report)
    models = (deployment.model, *deployment.model.others)
    paths = [job.program.original(model.path) for model in models]
    for model, path in zip(models, paths, strict=True):
        if model.dialect == "onnx" and (found := job.contents.listed_inside(path)):
            return found
        if (sidecar := job.contents.beside(path)) and sidecar.characters:
            return Characters(sidecar.file, sidecar.characters)
    return job.contents.listed_near(paths[0], base.classes(deployment))
