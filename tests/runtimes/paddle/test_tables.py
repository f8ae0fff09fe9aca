"""The tables against their sources, and every row against the real wheels."""

import ast
import json
import re
import sys

import pytest

from confc.pipeline import runtime_named
from confc.rules.conditions import Condition
from confc.rules.loader import parse
from confc.runtimes.paddle.data import CINN, LISTS, TABLES
from confc.runtimes.paddle.flags import known_flags
from confc.runtimes.paddle.passes import pipelines
from tests.harness import ROOT, build, compile_c, compile_cpp
from tests.harness.cache import cached
from tests.harness.environments import uv
from tests.runtimes.paddle.specs import SHAPES_OF_TARGET, in_every_language, rare_models
from tests.runtimes.paddle.support import (
    NATIVE,
    VERSIONS,
    generate,
    link_cpp,
    series,
    wheel,
)

# Each setter in Paddle 2.4's capi_exp/pd_config.cc, less the prefix PD_Config.
SETTERS = """
SetModel SetProgFile SetParamsFile SetOptimCacheDir SetModelDir DisableFCPadding EnableUseGpu
DisableGpu EnableONNXRuntime DisableONNXRuntime EnableORTOptimization EnableXpu EnableNpu
EnableCudnn SwitchIrOptim EnableTensorRtEngine SetTrtDynamicShapeInfo
EnableTunedTensorRtDynamicShape CollectShapeRangeInfo DisableTensorRtOPs EnableVarseqlen
EnableTensorRtDla EnableLiteEngine SwitchIrDebug EnableMKLDNN SetMkldnnCacheCapacity
SetCpuMathLibraryNumThreads SetMkldnnOp EnableMkldnnQuantizer EnableMkldnnBfloat16
SetBfloat16Op SetModelBuffer EnableMemoryOptim EnableProfile DisableGlogInfo SetInvalid
EnableGpuMultiStream PartiallyRelease DeletePass InsertPass AppendPass
"""
# Those that no row spells, and why.
UNCALLED = {
    "CollectShapeRangeInfo": "called by load() with collect_shapes",
    "DisableONNXRuntime": "a new Config has it off",
    "EnableMkldnnQuantizer": "refused by the rule on onednn.quantizer",
    "EnableNpu": "gone since 2.5; device ascend is EnableCustomDevice with npu",
    "PartiallyRelease": "internal to Paddle",
    "SetInvalid": "internal to Paddle",
}


@pytest.mark.parametrize("setter", SETTERS.split())
def test_each_setter_has_a_row(setter):
    spellings = [row.spellings.get("c", "") for row in runtime_named("paddle").own_rows.call]
    called = any(text.startswith(f"PD_Config{setter}(") for text in spellings)
    assert called != (setter in UNCALLED)


@pytest.mark.runtime
@pytest.mark.parametrize("version", VERSIONS)
def test_flags_and_passes_are_those_of_the_wheel(version):
    done = wheel(version).run(ROOT / "tools/paddle_tables.py", "--probe")
    real = json.loads(done.stdout.splitlines()[-1])
    for name, kind in real["flags"].items():
        assert kind in ("python", known_flags()[name][version].type)
    for pipeline in "cpu", "onednn", "int8":
        assert pipelines("legacy", version)[pipeline] == real["passes"][f"legacy\t{pipeline}"]
    assert pipelines("pir", version).get("onednn") == real["passes"].get("pir\tonednn")


@pytest.mark.runtime
def test_the_lists_are_those_of_paddlex():
    def make(folder):
        uv(
            "pip",
            "install",
            "--no-deps",
            "--python",
            sys.executable,
            "--target",
            folder,
            "paddlex==3.7.2",
        )

    folder = cached("paddlex-source", "3.7.2", make, witness="paddlex")
    lists = {
        node.targets[0].id: ast.literal_eval(node.value)
        for name in ("blocklists.py", "cinn_setting.py")
        for node in ast.parse(next(folder.rglob(name)).read_text("utf-8")).body
        if isinstance(node, ast.Assign)
    }
    assert set(CINN.whitelist) == set(lists["CINN_WHITELIST"])
    faults = {row["name"]: row for row in parse(TABLES / "blocklists.toml")["fault"]}
    assert set(LISTS.new_ir_blocklist) == set(lists["NEWIR_BLOCKLIST"])
    for fault, theirs in ("tensorrt", "TRT"), ("onednn", "MKLDNN"):
        ours, names = (
            faults[f"{fault}-blocklist"]["when"]["architecture"],
            lists[f"{theirs}_BLOCKLIST"],
        )
        assert all(
            Condition({"architecture": ours}).holds({"architecture": name}) for name in names
        )
        assert all(name in names for name in ours if not name.endswith("*") and name != "RCNN")


@pytest.mark.runtime
@pytest.mark.parametrize("version", VERSIONS)
def test_the_rare_calls_exist(tmp_path, version):
    """C++ must link, and Python's calls must get past the check of their names and arguments."""
    models = rare_models(version, "cpp")
    generated = generate(
        tmp_path / "cpp", version, models, 'emit = ["cpp"]\ngpu.multi_stream = true'
    )
    loads = "".join(f"app::{name}::Load();" for name in models)
    link_cpp(f'#include "app.hpp"\nint main() {{ {loads} }}', generated, version)

    generated = generate(tmp_path / "py", version, rare_models(version, "python"))
    script = """
        import json, paddle, app

        refused, Real = {}, paddle.inference.Config

        class Lenient:
            '''The real Config, but for what it raises for lack of the hardware.'''
            def __getattr__(self, name):
                def call(*args, **keywords):
                    try:
                        getattr(Real(), name)(*args, **keywords)
                    except Exception as error:
                        refused[name] = type(error).__name__
                return call

        paddle.inference.Config = Lenient
        app._check_machine = app._check_files = lambda *_: []
        app._cache_folder = app._shapes = lambda *_: "cache"
        for loader in app.MODELS.values():
            loader.config()
        print(json.dumps(refused))
    """
    refused = wheel(version).json(script, path=generated, cwd=tmp_path)
    assert "enable_tensorrt_engine" in refused
    assert not {"TypeError", "AttributeError"} & set(refused.values())


@pytest.mark.runtime
def test_generated_c_and_cpp_are_clean(tmp_path):
    targets = [
        (build(tmp_path / str(index), in_every_language(version, model, lines)) / "t", version)
        for index, (version, model, lines) in enumerate(SHAPES_OF_TARGET)
    ]
    only_c = 'emit = ["c"]\ngpu.multi_stream = true'
    rare = generate(tmp_path / "c", "3.0", rare_models("3.0", "c"), only_c)
    for generated, version in [*targets, (rare, "3.0")]:
        models = re.findall(r"PD_Predictor\* (app_\w+_load)\(", (generated / "app.h").read_text())
        loads = "".join(f"{load}(NULL, NULL, 0);" for load in models)
        source = f'#include "app.h"\nint main(void) {{ {loads} return app_check(NULL, 0); }}'
        compile_c(
            source, generated / "c.o", "-c", "-O2", series(version), include=[generated, NATIVE]
        )
    for generated, version in targets[1::2]:
        flags = "-fsyntax-only", series(version)
        compile_cpp('#include "app.hpp"', generated / "cpp", *flags, include=[generated, NATIVE])
