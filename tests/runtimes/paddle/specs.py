"""Specs that between them reach every branch of Paddle's templates."""

from tests.harness import spec
from tests.runtimes.paddle.support import ALL_LANGUAGES, RANGE, TENSORRT

SHAPES_OF_TARGET = [
    ("2.6", "tiny-pdmodel", ""),
    ("2.6", "tiny-pdmodel", 'engine = "lite"\nthreads = 1'),
    ("3.1", "tiny-pdmodel", 'engine = "ort"\nverbose = true'),
    ("3.0", "tiny-pdmodel", 'precision = "bf16"\npaddle.from_memory = true\nworkers = 2'),
    ("3.3", "tiny-pir4", 'platform = "windows-x86_64"\nenv.A = "b"\ndevice = "gpu"'),
    ("3.3", "tiny-pir4", 'platform = "macos-arm64"'),
    ("3.3", "tiny-pir4", 'paddle.compiler = "cinn"'),
    ("3.3", "tiny-pdmodel", 'device = "ascend"'),
    ("3.3", "tiny-pdmodel", 'device = "kunlunxin"'),
    ("2.6", "tiny-pdmodel", TENSORRT + RANGE + 'tensorrt.shape_file = "s"'),
    ("3.0", "tiny-pdmodel", TENSORRT + RANGE + 'platform = "windows-x86_64"\nwarmup = true'),
    ("3.3", "tiny-pdmodel", TENSORRT + RANGE + "tensorrt.samples.x = [[1], [2, 3], [0.5]]"),
]
CONVERTED = {
    "a": ("tiny-pir4", TENSORRT + RANGE),
    "b": ("tiny-pdmodel", 'engine = "openvino"'),
    "c": ("tiny-pir4", 'paddle.compiler = "auto"\narchitecture = "TiDE"'),
}


def in_every_language(version, model, lines):
    return spec(f"paddle@{version}", ALL_LANGUAGES + lines, model)


def rare_models(version, language):
    """Models that between them reach the rows and template branches that no other test runs."""
    half = 'device = "gpu"\nprecision = "fp16"\n'
    trt = TENSORRT + RANGE
    lines = [
        'precision = "int8"\nallow = ["precision"]\npaddle.ir_debug = true',
        'device = "kunlunxin"\nkunlunxin.l3_size = "1MiB"',
        trt + 'precision = "int8"\ntensorrt.calibrate = true',
        TENSORRT + 'tensorrt = { shape_file = "s", rebuild = false }',
    ]
    if version < "3.2":
        lines.append('precision = "bf16"\nonednn.bf16_ops = ["conv2d", "fc"]')
    if language != "python":
        lines.append('paddle.fc_padding = false\ndevice = "gpu"\ngpu.cudnn = true')
    if language != "c":
        lines += [
            'precision = "int8"\nallow = ["precision"]\nonednn.int8_ops = ["conv2d"]',
            half + 'gpu = { fp32_ops = ["relu"], low_precision_io = true, cutlass = true }',
            'device = "gpu"\nprecision = "bf16"',
            'device = "ipu"\nprecision = "fp16"\nipu.memory_share = 0.3',
            'device = "custom:mlu"\nprecision = "fp16"',
            TENSORRT + "inputs.x.shape = [1, 3, 8, 8]\n"
            "tensorrt = { cuda_graph = true, inspector = true, optimization_level = 5 }",
        ]
    return {f"m{index:02}": ("tiny-pdmodel", text) for index, text in enumerate(lines)}
