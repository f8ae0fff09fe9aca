"""Runs in a runtime's own Python: `worker.py MODULE FOLDER COUNT` loads through 0.py, 1.py...

One child goes through them all, and is replaced whenever a model kills it. Where N.json has
the type and shape of each input, the model is run too.
"""

import importlib
import json
import os
import runpy
import signal
import sys

import numpy


def load_from(first, folder, count, pipe):
    for stream in 1, 2:
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
    for number in range(first, count):
        signal.alarm(120)
        module = runpy.run_path(os.path.join(folder, f"{number}.py"))
        try:
            model = module["net"].load()
            if os.path.exists(path := os.path.join(folder, f"{number}.json")):
                with open(path) as file:
                    feed = json.load(file).items()
                model.run({name: numpy.ones(shape, dtype) for name, (dtype, shape) in feed})
            os.write(pipe, b"works\n")
        except module["DeploymentError"]:
            os.write(pipe, b"raises\n")
    os._exit(0)


def main(runtime, folder, count):
    importlib.import_module(runtime)
    endings = []
    while len(endings) < count:
        reading, writing = os.pipe()
        if not os.fork():
            load_from(len(endings), folder, count, writing)
        os.close(writing)
        with open(reading) as lines:
            endings += lines.read().split()
        if os.wait()[1]:
            endings.append("dies")
    print(json.dumps(endings))


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2], int(sys.argv[3]))
