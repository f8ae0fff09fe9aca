"""Runs on the first member that works here. The logger "confc" says why the others lost."""

import numpy as np
from generated.desktop import demo

model = demo.net.load()
(y,) = model.run({"x": np.arange(192, dtype=np.float32).reshape(1, 3, 8, 8) / 192})
print(model.info["target"], *y.ravel())
