"""What the pipelines' outputs share."""

from collections.abc import Collection, Sequence

from confc.diagnostics import Report
from confc.ir import Deployment, Target, replace
from confc.models import ModelError
from confc.models.characters import Characters
from confc.outputs.base import Job, Output
from confc.outputs.pipelines.roles import check_roles, first_output, part, roles_of
from confc.tables import PIPELINES
from confc.words import show, show_key

DETECTOR, RECOGNISER = PIPELINES.short["det"], PIPELINES.short["rec"]


class Pipeline(Output):
    """A module beside the Python loader, which has the pipeline's own names."""

    imports: tuple[str, ...]  # packages that the loader's module must not hide
    wheels: tuple[str, ...]
    offers: str  # the name that most applications import

    def prepare(self, target: Target) -> Target:
        emit = target.settings["emit"]
        emit = emit._replace(value=tuple(dict.fromkeys((*emit.value, "python"))))
        return replace(target, settings={**target.settings, "emit": emit})

    def requirements(self, job: Job) -> Collection[str]:
        return self.wheels

    def check(self, job: Job, report: Report) -> None:
        if (name := job.program.name) in (*self.imports, "cv2", "PIL", "yaml"):
            message = f"{show(name)} can't be the name of a module: the pipeline imports its own"
            help = 'rename it, for example to "ocr"'
            report.error("bad-name", message, help, job.program.title.origin)
        sound = check_roles(job.target.deployments, report)
        for deployment in sound:
            _check_sizes(deployment, report)
            self.check_model(job, deployment, report)
        # A part is not missing if --model or a mistake has taken it out.
        whole = next(target for target in job.program.targets if target.name == job.target.name)
        if sound and len(sound) == len(whole.deployments):
            self.check_parts(job, sound, report)

    def check_model(self, job: Job, deployment: Deployment, report: Report) -> None: ...

    def check_parts(self, job: Job, deployments: Sequence[Deployment], report: Report) -> None: ...


def plays(deployment: Deployment, role: str) -> bool:
    return role in map(part, roles_of(deployment))


def _check_sizes(deployment: Deployment, report: Report) -> None:
    """Pages and lines come in any width."""
    if plays(deployment, DETECTOR) or plays(deployment, RECOGNISER):
        for name, tensor in deployment.model.declared.items():
            if tensor.shape and tensor.shape[-1] > 0:
                message = f"the pipeline gives {show_key([name])} any width, and the model takes "
                message += f"only {tensor.shape[-1]}"
                help = "export it with free sizes, or have the pipeline resize to this one"
                report.warning("shape-mismatch", message, help, deployment.at(), deployment)


def written_characters(job: Job, deployment: Deployment, report: Report) -> Characters | None:
    try:
        return job.contents.listed_in(job.program.original(deployment["characters"]))
    except ModelError as error:
        at = deployment.at("characters")
        report.error("characters", error.message, error.help, at, deployment)
        return None


def classes(deployment: Deployment) -> int | None:
    """How many a recogniser tells apart, if its file says."""
    output = first_output(deployment)
    return output.shape[-1] if output and output.shape and output.shape[-1] > 0 else None


def check_length(characters: Characters, deployment: Deployment, report: Report) -> None:
    # A model that was trained without the space has one class fewer.
    if (count := classes(deployment)) and characters.classes - count not in (0, 1):
        message = f"{show(characters.file.name)} lists {len(characters.listed):,} characters, "
        message += f"but {deployment.name} was made for {count - 2:,}"
        help = "use the list that the model was trained with"
        report.error("characters", message, help, deployment.at("characters"), deployment)
