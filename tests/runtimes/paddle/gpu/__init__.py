"""A GPU with TensorRT for the CPU wheels, in each language. Its files say what they follow."""

import json
from pathlib import Path

from tests.harness import compile_c, compile_cpp
from tests.runtimes.paddle.drivers import PYTHON_ERROR
from tests.runtimes.paddle.support import NATIVE, series, wheel

HERE = Path(__file__).parent
_START = """
import json, os, shutil, sys, warnings, numpy, paddle, app
from pathlib import Path

x = (numpy.arange(192).reshape(1, 3, 8, 8) / 192).astype("float32")

def answer(model, x=x):
    return model.run({"x": x})[0].ravel().tolist()

def events():
    '''Those since the last call.'''
    lines = Path("events").read_text().splitlines() if os.path.exists("events") else []
    Path("events").write_text("")
    return [json.loads(line)["event"] for line in lines]

def warned(action):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        result = action()
    return result, " ".join(str(one.message) for one in caught if one.category is UserWarning)
"""


def python(version: str, script: str, generated: Path, *, check=True, **env: object):
    """Runs a script, which may assert, in the spec's folder."""
    options = {"path": [generated, HERE], "cwd": generated.parents[1], "env": env, "check": check}
    return wheel(version).run(_START + PYTHON_ERROR + script, **options)


def events(folder: Path) -> list[dict]:
    return [json.loads(line) for line in (folder / "events").read_text().splitlines()]


def native(version: str, folder: Path) -> tuple[list[str], dict[str, str]]:
    """What to link a C or C++ program with, and the variables to run it with."""
    flags = "-c", "-fvisibility=hidden", series(version)
    compile_cpp(HERE / "gpu.cc", folder / "gpu.o", *flags, include=[NATIVE])
    compile_c(HERE.parents[1] / "fastdeploy/driver.c", folder / "libcuda.so.1", "-shared", "-fPIC")
    tensorrt = "int getInferLibVersion(void) { return 8601; }\n"
    compile_c(tensorrt, folder / "libnvinfer.so", "-shared", "-fPIC")
    search = f"{folder}:{wheel(version).site_packages / 'paddle/libs'}"
    return [str(folder / "gpu.o"), "-Wl,--wrap=stat"], {"LD_LIBRARY_PATH": search}
