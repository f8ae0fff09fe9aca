"""Sophgo's `.bmodel`: a header, a FlatBuffers description, and the compiled networks.

The layout is that of bmodel.hpp and bmodel.fbs in sophgo/tpu-mlir, format version 2.2.
"""

from confc.models import detect, flatbuffer
from confc.models.flatbuffer import Table
from confc.models.info import ModelFacts, ModelInfo, Tensor
from confc.models.view import Damaged, FileView

_MODEL_VERSION, _MODEL_CHIP, _MODEL_NETS = 1, 3, 4
_NET_STAGES = 3
_STAGE_INPUTS, _STAGE_OUTPUTS, _STAGE_DYNAMIC = 0, 1, 5
_TENSOR_NAME, _TENSOR_DTYPE, _TENSOR_SHAPES, _SHAPE_DIMS = 0, 1, 5, 0
_DTYPES = detect.numbered_types("sophgo")


def read(view: FileView) -> ModelInfo:
    header, described, compiled = view.integers("4xIII", 0)
    view.require(header + described + compiled)
    model = flatbuffer.root(view, header, described)
    if not (nets := model.tables(_MODEL_NETS)):
        raise Damaged("it holds no network")
    # FastDeploy runs the first network. Each of its stages is compiled for one set of shapes.
    stages = nets[0].tables(_NET_STAGES)
    dynamic = any(stage.integer(_STAGE_DYNAMIC) for stage in stages)
    by_input = zip(*(stage.tables(_STAGE_INPUTS) for stage in stages), strict=False)
    inputs = tuple(_input(variants, dynamic) for variants in by_input)
    outputs = stages[0].tables(_STAGE_OUTPUTS) if stages else []
    chip = model.string(_MODEL_CHIP).lower()
    return ModelInfo(
        format="sophgo",
        version=f"bmodel {model.string(_MODEL_VERSION)}",
        inputs=inputs,
        outputs=tuple(Tensor(tensor.string(_TENSOR_NAME)) for tensor in outputs),
        # Only a lower bound: a quantised network may still take floats.
        quantized=any(tensor.dtype == "int8" for tensor in inputs),
        facts=ModelFacts(chips=(chip,) if chip else ()),
    )


def _input(variants: tuple[Table, ...], dynamic: bool) -> Tensor:
    name = variants[0].string(_TENSOR_NAME)
    dtype = _DTYPES.get(variants[0].integer(_TENSOR_DTYPE), "")
    tables = (shape for variant in variants for shape in variant.tables(_TENSOR_SHAPES))
    shapes = [shape.integers(_SHAPE_DIMS, "Q") for shape in tables]
    if len({len(shape) for shape in shapes}) != 1:
        return Tensor(name, dtype)
    sizes = map(set, zip(*shapes, strict=True))
    return Tensor(name, dtype, tuple(-1 if dynamic or len(s) > 1 else min(s) for s in sizes))
