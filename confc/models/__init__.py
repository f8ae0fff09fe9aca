"""What a model file says about itself, read without its runtime and without its weights."""

from confc.models.info import ModelError, ModelInfo, Tensor
from confc.models.paths import Candidate, locate
from confc.models.read import check_weights, read_model

__all__ = [
    "Candidate",
    "ModelError",
    "ModelInfo",
    "Tensor",
    "check_weights",
    "locate",
    "read_model",
]
