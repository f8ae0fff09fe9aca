"""What a model file says about itself, read without its runtime and without its weights."""

from confc.models.info import Dialect, ModelError, ModelFacts, ModelInfo, Tensor
from confc.models.paths import Located, locate
from confc.models.read import check_weights, read_model
from confc.models.sidecar import Sidecar, read_sidecar
