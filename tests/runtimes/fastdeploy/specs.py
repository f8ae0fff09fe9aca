"""FastDeploy's two tables, stated apart from confc's, and specs that cover what they join."""

import itertools
import json
import re

from tests.harness import MODELS, spec

# fastdeploy/runtime/enum_variables.h of 1.0.4 to 1.0.6, in its own spellings.
BY_FORMAT = {
    "PADDLE": ["PDINFER", "LITE", "ORT", "OPENVINO", "TRT"],
    "ONNX": ["ORT", "OPENVINO", "TRT"],
    "RKNN": ["RKNPU2"],
    "TORCHSCRIPT": ["POROS"],
    "SOPHGO": ["SOPHGOTPU"],
}
BY_DEVICE = {
    "CPU": ["LITE", "PDINFER", "ORT", "OPENVINO", "POROS"],
    "GPU": ["PDINFER", "ORT", "TRT", "POROS"],
    "RKNPU": ["RKNPU2"],
    "IPU": ["PDINFER"],
    "TIMVX": ["LITE"],
    "KUNLUNXIN": ["LITE"],
    "ASCEND": ["LITE"],
    "SOPHGOTPUD": ["SOPHGOTPU"],
    "DIRECTML": ["ORT"],
}
VERSIONS = ["1.0.4", "1.0.5", "1.0.6", "1.0.7"]
PATHS = {
    "PADDLE": MODELS / "tiny-pdmodel",
    "ONNX": MODELS / "tiny.onnx",
    "RKNN": "absent.rknn",
    "TORCHSCRIPT": "absent.pt",
    "SOPHGO": "absent.bmodel",
    "HORIZON": "absent.bin",
}
RANGE = "inputs.x = { min = [1, 3, 8, 8], opt = [1, 3, 32, 32], max = [4, 3, 64, 64] }"
SHAPE = "inputs.x = { shape = [1, 3, 8, 8] }"


def tables(version):
    if version != "1.0.7":
        return BY_FORMAT, BY_DEVICE
    added = {"SUNRISENPU": ["HORIZONNPU"], "GPU": ["LITE", *BY_DEVICE["GPU"]]}
    return BY_FORMAT | {"HORIZON": ["HORIZONNPU"]}, BY_DEVICE | added


def combinations(version):
    """Each (format, device, backend), and whether FastDeploy joins it."""
    formats, devices = tables(version)
    backends = sorted({name for names in formats.values() for name in names})
    return {
        (format, device, backend): backend in formats[format] and backend in devices[device]
        for format, device, backend in itertools.product(formats, devices, backends)
    }


def body(format, device, backend="auto"):
    path = json.dumps(str(PATHS[format]))
    return f'path = {path}\nformat = "{format}"\ndevice = "{device}"\nbackend = "{backend}"'


def with_targets(version, targets, inputs=RANGE):
    """Each target names its own file, which need not be there."""
    allow = 'allow = ["model-not-found"]'
    return spec(f"fastdeploy@{version}", targets, {"net": (None, inputs)}, defaults=allow)


def mixed(version):
    """One target that holds a model on each backend and device that Python reaches."""
    text = f'name = "app"\n[targets.mixed]\nruntime = "fastdeploy@{version}"\n'
    text += 'allow = ["model-not-found", "unsupported-platform"]\nplatform = "linux-x86_64"\n'
    for name, settings in every_combination(version).items():
        if not re.search("timvx|directml|horizon", name):
            text += f"[models.{name}]\n{settings}\n{RANGE}\n"
    return text


def every_combination(version):
    valid = [key for key, joined in combinations(version).items() if joined]
    return {"_".join(key).lower(): body(*key) for key in valid}


def every_option(version):
    """Targets that between them make every call of this version."""

    def since(first, text):
        return text if version >= first else ""

    targets = {
        "onednn": body("PADDLE", "CPU", "PDINFER")
        + """
        threads = 3
        verbose = true
        onednn.cache_capacity = 7
        paddle.from_memory = true
        paddle.passes.delete = ["fc_fuse_pass", "is_test_pass"]""",
        "paddle_trt": body("PADDLE", "GPU", "PDINFER")
        + f"""
        device_id = 1
        engine = "tensorrt"
        precision = "fp16"
        gpu.memory_pool = "1GiB"
        gpu.pinned_memory = true
        tensorrt.workspace = "6GiB"
        tensorrt.disable_ops = ["conv2d", "relu"]
        {since("1.0.6", "paddle.ir_debug = true")}""",
        "paddle_trt_static": body("PADDLE", "GPU", "PDINFER")
        + f'\nengine = "tensorrt"\nmodels.net.{SHAPE}',
        "trt": body("ONNX", "GPU", "TRT") + '\nprecision = "fp16"\ntensorrt.max_batch = 9',
        "trt_windows": body("ONNX", "GPU", "TRT") + '\nplatform = "windows-x86_64"',
        "ort_parallel": body("ONNX", "CPU", "ORT")
        + '\nort = { optimization = "basic", execution_mode = "parallel" }\nthreads = 2',
        "ort_gpu": body("ONNX", "GPU", "ORT")
        + f"""
        ort = {{ execution_mode = "parallel", inter_op_threads = 5 }}
        {since("1.0.6", 'precision = "fp16"')}""",
        "ov_streams": body("ONNX", "CPU", "OPENVINO") + '\nopenvino.streams = "auto"\nworkers = 2',
        "ov_hint": body("ONNX", "CPU", "OPENVINO") + since("1.0.5", '\nopenvino.hint = "latency"'),
        "ov_hetero": body("ONNX", "CPU", "OPENVINO")
        + f"""
        openvino = {{ device = "HETERO:GPU,CPU", cpu_ops = ["Relu", "Add"] }}
        models.net.{SHAPE}""",
        "arm": body("PADDLE", "CPU", "LITE")
        + '\nplatform = "android-arm64"\nprecision = "fp16"\nlite.power_mode = "low"',
        "nnadapter": body("PADDLE", "ASCEND")
        + """
        cache_dir = "cache"
        lite.nnadapter.properties = { DEVICE = 1, MODE = "fast" }
        lite.nnadapter.shapes.x = [[1, 3, 8, 8], [1, 3, 16, 16]]
        lite.nnadapter.partition_file = "confc.toml"
        lite.nnadapter.mixed_precision_file = 'confc.toml'""",
        "xpu": body("PADDLE", "KUNLUNXIN")
        + f"""
        device_id = 2
        kunlunxin.l3_size = "8MiB"
        kunlunxin.l3_locked = true
        kunlunxin.encoder_precision = "int31"
        kunlunxin.multi_stream = true
        {since("1.0.7", 'kunlunxin.workspace = "4GiB"')}""",
        "graphcore": body("PADDLE", "IPU")
        + """
        precision = "fp16"
        ipu.devices = 2
        ipu.micro_batch = 3
        ipu.batches_per_step = 4
        ipu.replicas = 5
        ipu.memory_share = 0.5""",
        "rk3588": body("RKNN", "RKNPU") + '\nrknpu = { chip = "rk3588", cores = [1, 0] }',
        "torch": body("TORCHSCRIPT", "GPU")
        + """
        precision = "fp16"
        poros = { input_types = ["int64"], min_subgraph = 4, workspace = "3GiB", tf32 = true }""",
    }
    if version == "1.0.7":
        targets["nb"] = f"path = {json.dumps(str(MODELS / 'tiny-x86.nb'))}"
    return targets
