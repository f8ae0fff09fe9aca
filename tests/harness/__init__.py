"""What tests share: real runtimes, real models, compilers, and confc itself."""

from tests.harness.cache import unavailable
from tests.harness.cases import case_specs
from tests.harness.compiler import build, check, confc, write_spec
from tests.harness.environments import PADDLES, Environment, conda, environment, find_python
from tests.harness.lint import assert_ruff_passes
from tests.harness.models import MODELS, TINY_OUTPUT, Sample, ppocr, tiny_input
from tests.harness.native import (
    compile_c,
    compile_cpp,
    onnxruntime_flags,
    onnxruntime_options,
    program,
)
from tests.harness.processes import ROOT, clean_env, run
from tests.harness.specs import spec

__all__ = [
    "MODELS",
    "PADDLES",
    "ROOT",
    "TINY_OUTPUT",
    "Environment",
    "Sample",
    "assert_ruff_passes",
    "build",
    "case_specs",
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
    "spec",
    "tiny_input",
    "unavailable",
    "write_spec",
]
