"""The layer just above the built-in defaults: what the model, and the files beside it, say."""

from confc.diagnostics import Origin, Report, Span, in_file
from confc.ir import Deployment, Model, Setting, Settings, Shapes
from confc.models import ModelError
from confc.resolve.files import ModelFiles
from confc.spec.schema import SpecSchema, freeze


def sidecar_layer(
    deployment: Deployment, model: Model, files: ModelFiles, schema: SpecSchema, report: Report
) -> Settings:
    if model.info is None:
        return {}
    declared = {f"inputs.{tensor.name}": tensor.shape for tensor in model.info.inputs}
    layer = {
        key: Setting(Shapes(shape, shape, shape), Origin(note="the model"))
        for key, shape in declared.items()
        if shape is not None and -1 not in shape
    }
    sidecar = files.sidecar(model.path)
    if isinstance(sidecar, ModelError):
        report.warning("sidecar", sidecar.message, sidecar.help, deployment.at("path"), deployment)
    elif sidecar:
        for key, raw in sidecar.values.items():
            value = freeze(raw, schema.key(key).schema)
            # The user did not write these, so one that does not fit the model just gives way.
            if isinstance(value, Shapes):
                fits = key in declared and value.ordered and value.fits(declared[key])
                if not fits or 0 in value.min:
                    continue
            span = Span(*sidecar.positions[key]) if key in sidecar.positions else None
            layer[key] = Setting(value, in_file(sidecar.file, span, "beside the model"))
    return layer
