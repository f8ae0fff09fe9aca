"""Runs the model on whichever target PYTHONPATH names."""

import demo
import numpy as np

model = demo.net.load()
shape = demo.net.INPUTS["x"]["opt"]
x = np.linspace(0, 1, np.prod(shape), endpoint=False, dtype=np.float32).reshape(shape)
(y,) = model.run({"x": x})
print(model.info["backend"], *y.ravel())
