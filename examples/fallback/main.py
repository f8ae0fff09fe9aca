"""Loads the model on the first target that this machine can run."""

import sys

import numpy as np
from generated.cpu import demo as cpu
from generated.gpu import demo as gpu


def load(targets):
    # The targets share a runtime, which reads some variables only when it is imported.
    for target in targets:
        target.apply_env()
    for target in targets:
        try:
            return target.net.load()
        except target.DeploymentError as error:
            print(error, file=sys.stderr)
    sys.exit("No target runs on this machine.")


model = load([gpu, cpu])
(y,) = model.run({"x": np.arange(192, dtype=np.float32).reshape(1, 3, 8, 8) / 192})
print(model.info["target"], *y.ravel())
