"""Which part of a pipeline each model is."""

import re
from collections.abc import Sequence

from confc.diagnostics import Report
from confc.ir import Deployment
from confc.models import Tensor
from confc.tables import PIPELINES
from confc.words import brief, show, suggest

NONE = "none"
GROUPS = ("SubPipelines", "SubModules")
_KINDS = {role: kind for kind, roles in PIPELINES.kinds.items() for role in roles}


def part(role: str) -> str:
    return role.rpartition(".")[2]


def short(role: str) -> str:
    """As a spec would most likely write it."""
    return next((word for word, name in PIPELINES.short.items() if name == role), role)


def _implied_by(architecture: str | None) -> tuple[str, ...]:
    rows = PIPELINES.architectures.items()
    return next((roles for pattern, roles in rows if re.search(pattern, architecture or "")), ())


def _named(name: str) -> tuple[str, ...]:
    words = re.split("[-_]", name.lower())
    whole = [role for role in _KINDS if role.lower() == "".join(words)]
    found = whole or [role for word, role in PIPELINES.short.items() if word in words]
    return tuple(found) if len(found) == 1 else ()


def default_roles(name: str, architecture: str | None) -> tuple[str, ...]:
    return _implied_by(architecture) or _named(name)


def roles_of(deployment: Deployment) -> tuple[str, ...]:
    """Its own role, and then those that it can stand in for. A path starts with a dot."""
    if not (written := deployment.get("role")):
        return default_roles(deployment.name, deployment.get("architecture"))
    *steps, last = written.split(".")
    path = "".join(f".{step}" for step in steps if step and step not in GROUPS)
    role = PIPELINES.short.get(last, last)
    return () if written == NONE else (f"{path}.{role}" if steps else role,)


def cast(deployments: Sequence[Deployment]) -> dict[str, Deployment]:
    """The model for each role."""
    roles = [(roles_of(deployment), deployment) for deployment in reversed(deployments)]
    stand_ins = {role: deployment for names, deployment in roles for role in names[1:]}
    own = {names[0]: deployment for names, deployment in roles if names}
    return dict(sorted((stand_ins | own).items()))


def first_output(deployment: Deployment) -> Tensor | None:
    outputs = deployment.model.info.outputs if deployment.model.info else ()
    chosen = deployment.get("outputs")
    return next((tensor for tensor in outputs if not chosen or tensor.name == chosen[0]), None)


def check_roles(deployments: Sequence[Deployment], report: Report) -> list[Deployment]:
    """Returns those whose roles are sound."""
    sound: list[Deployment] = []
    taken: dict[str, Deployment] = {}
    for deployment in (d for d in deployments if "role" not in d.unknown):
        at, roles = deployment.at("role", "architecture"), roles_of(deployment)
        problem = _problem(deployment, roles[0]) if roles else None
        if problem and report.error("bad-role", *problem, at, deployment):
            continue
        if roles and (other := taken.setdefault(roles[0], deployment)) is not deployment:
            message = f"{other.name} and {deployment.name} both have the role "
            message += show(short(roles[0]).lstrip("."))
            help = f'give one a dotted path as its role, or role = "{NONE}"; or use only'
            report.error("conflict", message, help, at, deployment)
            continue
        sound.append(deployment)
    return sound


def _problem(deployment: Deployment, path: str) -> tuple[str, str] | None:
    *steps, role = path.lstrip(".").split(".")
    for step in (step for step in steps if step not in PIPELINES.inner):
        return f"no pipeline has a sub-pipeline {brief(step)}", suggest(step, PIPELINES.inner)
    if role not in _KINDS:
        help = suggest(role, [*PIPELINES.short, NONE, *_KINDS])
        return f"no pipeline has a part {brief(role)}", help
    start = f"{deployment.name} can't have the role {show(short(role))}"
    architecture = deployment.get("architecture")
    if (own := _implied_by(architecture)) and _KINDS[own[0]] != _KINDS[role]:
        # Any classifier can be trained to tell which way up a line is.
        general = own[0] == "ImageClassification" and role == PIPELINES.short["cls"]
        if not general:
            help = f"write role = {show(short(own[0]))}, or name the right model in path"
            return f"{start}: {brief(architecture)} is {_KINDS[own[0]]}", help
    if role in PIPELINES.outputs and not _has_ends_of(role, deployment):
        fitting = (word for word, name in PIPELINES.short.items() if _has_ends_of(name, deployment))
        help = f'write role = "{next(fitting, NONE)}", or name the right model in path'
        why = f"{_KINDS[role]} takes one image and gives {show(PIPELINES.outputs[role])}"
        output, inputs = first_output(deployment), deployment.model.declared.values()
        takes = ", ".join(show(tensor.shape or "?") for tensor in inputs)
        gives = show((output and output.shape) or "?")
        return f"{start}: {why}, and this takes {takes} and gives {gives}", help
    return None


def _has_ends_of(role: str, deployment: Deployment) -> bool:
    """As far as the file tells."""
    inputs = [tensor for tensor in deployment.model.declared.values() if not tensor.optional]
    if len(inputs) > 1 or any(tensor.shape and len(tensor.shape) != 4 for tensor in inputs):
        return False
    output, wanted = first_output(deployment), PIPELINES.outputs[role]
    if output is None or not output.shape:
        return True
    sizes = zip(output.shape, wanted, strict=False)
    return len(output.shape) == len(wanted) and all(-1 in (a, b) or a == b for a, b in sizes)
