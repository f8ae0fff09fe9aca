"""OpenCL's cache, with the x86 wheel's kernels and a stand-in for the part that it lacks."""

import pytest

from tests import harness
from tests.harness import spec, targets
from tests.runtimes.lite.specs import LITE, TINY

pytestmark = pytest.mark.runtime

# Follows CheckFromPrecompiledBinary and SaveProgram in lite/backends/opencl/cl_runtime.cc, and
# ~RuntimeProgram in lite/core/program.h, of Paddle Lite v2.13-rc. Each model has one program.
START = """
import app
from paddlelite import lite

class Global:
    path, programs, gotten, compiled = None, set(), False, []

def get_program(key):
    if key in Global.programs:
        return
    if not Global.programs and os.path.exists(Global.path):
        Global.programs = set(open(Global.path).read().split())
        Global.gotten = key in Global.programs
        if Global.gotten:
            return
        os.remove(Global.path)
        Global.programs = set()
    elif Global.programs and Global.gotten:
        Global.gotten = False
        os.remove(Global.path)  # Lite aborts if this fails
    Global.programs.add(key)
    Global.compiled.append(key)

class Predictor:
    def __init__(self, config):
        plain = lite.CxxConfig()
        plain.set_model_file(config.model_file())
        plain.set_param_file(config.param_file())
        plain.set_valid_places([lite.Place(lite.TargetType.X86, lite.PrecisionType.FP32)])
        self.real, self.key = create(plain), config.key

    def __getattr__(self, name):
        return getattr(self.real, name)

    def run(self):
        get_program(self.key)
        self.real.run()

    def __del__(self):
        if not os.path.exists(Global.path):
            with open(Global.path, "w") as file:
                file.write(" ".join(sorted(Global.programs)))

class Config(lite.CxxConfig):
    def set_opencl_binary_path_name(self, folder, name):
        Global.path = os.path.join(folder, name)

Config.__name__ = "CxxConfig"
create, lite.create_paddle_predictor = lite.create_paddle_predictor, Predictor
app._has_opencl = lambda *_: True
models = []
for name in sys.argv[1:]:
    plain, lite.CxxConfig = lite.CxxConfig, Config
    def named(config):
        config.key, lite.CxxConfig = name, plain
    models.append(app.MODELS[name].load(customize=named))
    models[-1].run({"x": x})
print(json.dumps(Global.compiled), flush=True)
os._exit(0)  # as an application on a phone ends
"""


def test_kernels_are_compiled_once_for_all_models_of_a_process(tmp_path):
    models = dict.fromkeys("abc", (TINY, ""))
    out = harness.build(tmp_path, spec(LITE, 'device = "gpu"\ncache_dir = "cache"', models)) / "t"

    def compiled(*names):
        script = targets.PRELUDE + START
        return harness.environment("lite").json(script, *names, path=out, cwd=tmp_path)

    assert compiled("a", "b") == ["a", "b"]
    assert compiled("a", "b") == []
    assert compiled("b", "c") == ["c"]
    assert compiled("c", "a", "b") == []


def test_a_model_does_not_run_in_the_precision_of_a_later_target(tmp_path):
    """set_opencl_precision writes to CLRuntime::Global(), in lite/api/paddle_api.cc of v2.13-rc."""
    bodies = {name: f'device = "gpu"\nprecision = "{name}"' for name in ("fp32", "fp16")}
    harness.build(tmp_path, spec(LITE, bodies))
    script = """
        from paddlelite import lite

        def on_the_cpu(config):
            config.set_valid_places([lite.Place(lite.TargetType.X86, lite.PrecisionType.FP32)])

        models, said = [], []
        for module in map(target, ("fp32", "fp16")):
            module._has_opencl = lambda *_: True
            models.append(module.net.load(customize=on_the_cpu))
            said += [refusal(lambda: model.run({"x": x})) for model in models]
        print(json.dumps(said))
    """
    alone, overruled, later = targets.beside_targets("lite", tmp_path, script)
    assert alone is later is None
    assert "a later load has changed OpenCL's precision" in overruled
