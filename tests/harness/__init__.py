"""What tests share: real runtimes, real models, compilers, and confc itself."""

from tests.harness.cache import unavailable
from tests.harness.compiler import CASES, build, check, confc, write_spec
from tests.harness.environments import PADDLES, Environment, conda, environment, find_python
from tests.harness.models import MODELS, TINY_OUTPUT, Sample, ppocr, tiny_input
from tests.harness.native import (
    compile_c,
    compile_cpp,
    onnxruntime_flags,
    onnxruntime_options,
    program,
)
from tests.harness.processes import ROOT, clean_env, run

__all__ = [
    "CASES",
    "MODELS",
    "PADDLES",
    "ROOT",
    "TINY_OUTPUT",
    "Environment",
    "Sample",
    "build",
    "check",
    "clean_env",
    "compile_c",
    "compile_cpp",
    "conda",
    "confc",
    "environment",
    "find_python",
    "onnxruntime_flags",
    "onnxruntime_options",
    "ppocr",
    "program",
    "run",
    "tiny_input",
    "unavailable",
    "write_spec",
]
