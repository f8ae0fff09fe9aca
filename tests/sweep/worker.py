"""Runs in a runtime's own Python: `worker.py MODULE FOLDER...`, each folder with a deployment.py.

The runtime is imported once, and each spec gets a forked process, which may crash by itself.
The inputs are the folder's in.npz, or else those of the tiny model.
"""

import importlib
import json
import os
import signal
import sys

import numpy as np


def cause(error):
    while error.__cause__:
        error = error.__cause__
    return error


def attempt(folder):
    os.chdir(folder)
    sys.path.insert(0, folder)
    deployment = importlib.import_module("deployment")
    try:
        deployment.check()
    except deployment.DeploymentError as error:
        return {"lacks": str(error)}
    model = deployment.net.load()
    if os.path.exists("in.npz"):
        feed = dict(np.load("in.npz"))
        runs = [model.run(feed), model.run(feed)]
    else:
        feed = {"x": np.arange(192, dtype="float32").reshape(1, 3, 8, 8) / 192}
        runs = [model.run(feed), model.clone().run(feed), model.run(feed)]
        runs.append(deployment.net.load().run(feed))  # from the cache, if there is one
    return {"outputs": [[np.asarray(y, "float64").ravel().tolist() for y in run] for run in runs]}


def child(folder):
    log = os.open(os.path.join(folder, "log"), os.O_WRONLY | os.O_CREAT)
    os.dup2(log, 1)
    os.dup2(log, 2)
    signal.alarm(15 if os.path.exists(os.path.join(folder, "in.npz")) else 120)
    try:
        result = attempt(folder)
    except Exception as error:
        result = {"raised": "{}: {}".format(type(cause(error)).__name__, error)}  # noqa: UP032
    with open(os.path.join(folder, "result.json"), "w") as file:
        json.dump(result, file)
    os._exit(0)


if __name__ == "__main__":
    importlib.import_module(sys.argv[1])
    for one in sys.argv[2:]:
        if not os.fork():
            child(one)
        os.wait()
