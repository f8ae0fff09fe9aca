"""What a deployment's outputs are held to: their values, or what its pipeline reads from them."""

from confc.ir import Deployment
from confc.outputs.pipelines.base import plays
from confc.trial.cases import Cases
from confc.trial.table import TABLE, Reading
from confc.trial.unit import Unit, storage


def lower_precision(deployment: Deployment) -> bool:
    return deployment["precision"] not in ("stored", "fp32") or storage(deployment.model) != "fp32"


def tolerance(deployment: Deployment) -> float:
    if (own := deployment.get("tolerance")) is not None:
        return float(own)
    # A file's own precision sets a floor, however it is run.
    floor = TABLE.tolerance[storage(deployment.model)]
    return max(TABLE.tolerance.get(deployment["precision"], 0), floor)


def readers(unit: Unit) -> list[Reading]:
    """How each pipeline of its target reads the model's one output."""
    deployment, info = unit.deployment, unit.deployment.model.info
    if len(deployment.get("outputs") or (info.output_names if info else ())) != 1:
        return []
    rows = (row for row in TABLE.reading if row.pipeline in unit.target.emit)
    return [row for row in rows if plays(deployment, row.role)]


def readings(unit: Unit, cases: Cases) -> list[Reading]:
    """Those that judge it in the place of its values.

    Noise holds no text to read, and a written tolerance is one of values.
    """
    deployment = unit.deployment
    judged = lower_precision(deployment) and deployment.get("tolerance") is None
    return readers(unit) if judged and cases[0].file else []
