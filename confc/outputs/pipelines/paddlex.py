"""`NAME_paddlex.py`: PaddleOCR and PaddleX."""

from collections.abc import Iterator, Sequence

from confc.diagnostics import Report
from confc.ir import Deployment, Target, as_text, replace
from confc.models.characters import Characters
from confc.outputs.base import Job
from confc.outputs.pipelines import base
from confc.outputs.pipelines.roles import NONE, cast, part, roles_of, short
from confc.tables import PIPELINES
from confc.words import listing, show
from confc.write import OutputFile

_SIDE_FILE = "inference.yml"
# PaddleX takes any text in this one for true.
_ON_IF_SET = "env.PADDLE_PDX_DISABLE_MODEL_SOURCE_CHECK"


class PaddleX(base.Pipeline):
    imports = ("paddlex", "paddleocr")
    wheels = ("paddleocr>=3.5,<3.8", "paddlex>=3.5,<3.8")
    offers = "PaddleOCR"

    def prepare(self, target: Target) -> Target:
        flag = target.settings.get(_ON_IF_SET)
        if flag and as_text(flag.value).lower() in ("0", "false"):
            settings = {**target.settings, _ON_IF_SET: flag._replace(value="")}
            target = replace(target, settings=settings)
        return super().prepare(target)

    def check(self, job: Job, report: Report) -> None:
        super().check(job, report)
        for name in job.target.variables_like(PIPELINES.unread):
            message = f"{name} has no effect: only PaddleX's own engines read it"
            help = f"remove it, and use the spec's {PIPELINES.unread[name]}"
            report.warning("no-effect", message, help, job.target.at(f"env.{name}").key, job.target)

    def check_model(self, job: Job, deployment: Deployment, report: Report) -> None:
        if deployment.model.info is None:
            return
        at = deployment.at()
        sidecar = job.contents.beside(job.program.original(deployment.model.path))
        if not sidecar or "architecture" not in sidecar.values:
            if deployment.get("role") != NONE:
                message = f"PaddleX needs an {_SIDE_FILE} with Global.model_name in the folder of "
                message += f"{show(deployment.model.path)}, and no other model there"
                help = f'name the folder that PaddleX exported, or write role = "{NONE}"'
                report.error("missing-part", message, help, at, deployment)
        elif base.plays(deployment, base.RECOGNISER):
            if not sidecar.characters:
                message = f"the {_SIDE_FILE} of {deployment.name} lists no characters"
                help = "put them under PostProcess.character_dict, or export the model again"
                report.error("characters", message, help, at, deployment)
                return
            base.check_length(Characters(sidecar.file, sidecar.characters), deployment, report)
            own = deployment.get("characters") and base.written_characters(job, deployment, report)
            if own and own.listed != sidecar.characters:
                message = f"PaddleX reads the characters in {_SIDE_FILE}, and these differ"
                help = "remove characters, or put them under PostProcess.character_dict there"
                report.error("characters", message, help, deployment.at("characters"), deployment)

    def check_parts(self, job: Job, deployments: Sequence[Deployment], report: Report) -> None:
        played = set(map(part, cast(deployments)))
        played |= {base.DETECTOR} if "SealTextDetection" in played else set()
        for deployment in deployments:
            for role in map(part, roles_of(deployment)[:1]):
                if lacking := [r for r in PIPELINES.needs.get(role, ()) if r not in played]:
                    names = listing(show(short(name)) for name in lacking)
                    message = f"PaddleX can't use {deployment.name} as {show(short(role))} "
                    message += f"without a model for {names}"
                    help = f'add one; or, for create_model alone, write role = "{NONE}"'
                    report.error("missing-part", message, help, deployment.at("role"), deployment)

    def files(self, job: Job, report: Report) -> Iterator[OutputFile]:
        yield job.render(
            "pipelines/paddlex.py.j2",
            "{name}_paddlex.py",
            roles={role: model.name for role, model in cast(job.target.deployments).items()},
            settled=PIPELINES.settled["paddlex"],
            switches=PIPELINES.switches,
            variables=job.target.variables_like(["PADDLE_PDX_*"]),
        )
