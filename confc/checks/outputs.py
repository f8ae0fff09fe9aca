"""Outputs that the model lacks, that change places between its files, or that no tensor holds."""

from collections.abc import Iterable, Iterator, Sequence

from confc.diagnostics import Report
from confc.ir import LANGUAGES, Deployment, Model, Target
from confc.models import Tensor
from confc.runtimes.base import Runtime
from confc.words import brief, listing, show, suggest


def check_outputs(deployment: Deployment, report: Report) -> None:
    """Where the file is not at hand, generated code checks this as it loads."""
    model = deployment.model
    known = model.info.output_names if model.info else ()
    for name in deployment.get("outputs") or ():
        if known and name not in known:
            help = f"its outputs are {listing(map(brief, dict.fromkeys(known)))}; where a model's "
            help = suggest(name, known, help + "files name them differently, set outputs in a cell")
        elif model.dialect == "torchscript":
            help = "TorchScript does not name its outputs; remove outputs, and go by position"
        else:
            continue
        message = f"{brief(model.path)} has no output {brief(name)}"
        report.error("bad-output", message, help, deployment.at_item("outputs", name), deployment)


def check_orders(targets: Iterable[Target], report: Report) -> None:
    """Only a name that two files share shows that an output has moved."""
    seen: dict[str, dict[tuple[str, ...], tuple[Model, bool]]] = {}
    for deployment in (d for target in targets for d in target.deployments):
        if "outputs" in deployment.unknown:
            continue
        orders, chosen = seen.setdefault(deployment.name, {}), deployment.get("outputs")
        for model in deployment.model, *deployment.model.others:
            names = chosen or (model.info.output_names if model.info else ())
            for others, (other, settled) in orders.items():
                if others == names:  # said already, but of another deployment
                    break
                if not (chosen and settled) and _moved(names, others):
                    message = f"the outputs come in another order from {brief(model.path)}, "
                    message += f"{brief(names)}, than from {brief(other.path)}, {brief(others)}"
                    shared = [name for name in dict.fromkeys(others) if name in names]
                    help = f"give the model one order on every target: outputs = {show(shared)}"
                    report.warning("outputs-differ", message, help, deployment.at(), deployment)
                    break
            orders.setdefault(names, (model, bool(chosen)))


def _moved(names: Sequence[str], others: Sequence[str]) -> bool:
    return any(names.index(name) != others.index(name) for name in set(names) & set(others))


def check_types(target: Target, runtime: Runtime, report: Report) -> None:
    """A runtime's enums `cpp_type` and `c_type` list the element types that each language has."""
    for language in (name for name in LANGUAGES if name in target.emit):
        carried, title = runtime.own_rows.enum.get(f"{language}_type"), LANGUAGES[language]
        if carried is None:
            continue
        for deployment in target.deployments:
            for side, tensor in _used(deployment):
                if not (kind := tensor.container or tensor.dtype) or kind in carried:
                    continue
                what = f"is a {kind}" if tensor.container else f"has the type {kind}"
                message = f"the {side} {brief(tensor.name)} {what}, "
                message += f"for which {title} on {runtime.about.title} has no tensor"
                cures = ["name the others in outputs"] if side == "output" else []
                cures += ["call the runtime itself through native()"] if language == "cpp" else []
                help = ", or ".join([*cures, f'leave "{language}" out of emit'])
                at = deployment.at_item("outputs", tensor.name) if side == "output" else None
                report.warning("unsupported-type", message, help, at or deployment.at(), deployment)


def _used(deployment: Deployment) -> Iterator[tuple[str, Tensor]]:
    if info := deployment.model.info:
        chosen = deployment.get("outputs")
        yield from (("input", tensor) for tensor in info.inputs)
        yield from (("output", one) for one in info.outputs if not chosen or one.name in chosen)
