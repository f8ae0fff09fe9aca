"""A spec that has every kind of OpenVINO target, and how to link one."""

from tests.harness import environment, spec

TARGETS = {
    "plain": "",
    "tuned": """
        threads = 1
        profile = true
        verbose = true
        cache_dir = "cache"
        openvino.hint = "throughput"
        openvino.streams = 1
        openvino.pinning = true
        openvino.properties.ENABLE_HYPER_THREADING = false""",
    "fixed": "openvino.static_shapes = true\ninputs.x = { shape = [1, 3, 8, 8] }",
    "shared": 'workers = 2\nopenvino.streams = "auto"',
    "automatic": 'openvino.device = "AUTO:CPU"\nthreads = 1',
    "hetero": 'openvino.device = "HETERO:CPU"',
    "multi": 'openvino.device = "MULTI:CPU"',
    "greedy": "threads = 4096",
    "half": 'precision = "fp16"',
    "brain": 'precision = "bf16"',
    "graphics": 'openvino.device = "GPU.7"',
    "neural": 'openvino.device = "NPU.7"\nprecision = "fp16"\ninputs.x = { shape = [1, 3, 8, 8] }',
}
EVERY_KIND = spec("openvino@2026.5", TARGETS)


def openvino_flags():
    package = environment("openvino").site_packages / "openvino"
    (library,) = package.glob("libs/libopenvino.so.*")
    return ["-isystem", package / "include", library, f"-Wl,-rpath,{library.parent}"]
