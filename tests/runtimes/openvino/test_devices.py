"""Intel's GPU and NPU, with the CPU in their place."""

import pytest

from tests.harness import TINY_OUTPUT, build, spec
from tests.harness.targets import beside_targets
from tests.runtimes.openvino.specs import TARGETS

pytestmark = pytest.mark.runtime


def test_a_gpu_does_not_wait_for_a_batch_unless_the_spec_asks(tmp_path):
    hinted = 'openvino.hint = "throughput"\nopenvino.device = '
    targets = {
        "gpu": hinted + '"GPU.1"',
        "automatic": hinted + '"AUTO"',
        "multi": 'openvino.device = "MULTI:GPU,CPU"',
        "asked": hinted + '"GPU"\nopenvino.properties.ALLOW_AUTO_BATCHING = true',
        "cpu": hinted + '"CPU"',
    }
    build(tmp_path, spec("openvino@2026.5", targets))
    script = """
        target("automatic").net.load().run({"x": x})
        found = []
        for module in map(target, sys.argv[1:]):
            module._check_machine = lambda *_: None
            found.append(module.net.config().get("ALLOW_AUTO_BATCHING"))
        print(json.dumps(found))
    """
    assert beside_targets("openvino", tmp_path, script, *targets) == ["NO"] * 3 + ["YES", None]


def test_an_npu_starts_from_its_cache(tmp_path):
    """From 2026.1 on, a model that is imported has none of the compiler's options.

    The stand-in follows getConfigWithCompilerPropertiesDisabled and getProperty, in
    src/plugins/intel_npu/src/plugin/src/properties.cpp of OpenVINO's master of 2026.
    """
    build(tmp_path, spec("openvino@2026.5", {"npu": TARGETS["neural"]}))
    script = """
        import openvino as ov

        def get_property(name):
            if name != "EXECUTION_DEVICES":
                raise RuntimeError(f"Unsupported configuration key: {name}")
            return "NPU"

        class Core(ov.Core):
            def compile_model(self, model, device, config):
                assert config["INFERENCE_PRECISION_HINT"] == "f16"
                compiled = super().compile_model(model, "CPU", {"INFERENCE_PRECISION_HINT": "f32"})
                compiled.get_property = get_property
                return compiled

        ov.Core, module = Core, target("npu")
        module._check_machine = lambda *_: None
        print(json.dumps(module.net.load().run({"x": x})[0][0].tolist()))
    """
    assert beside_targets("openvino", tmp_path, script) == pytest.approx(TINY_OUTPUT, abs=1e-4)
