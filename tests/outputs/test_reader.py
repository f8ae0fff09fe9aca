"""Generated Python, for those who check it in: its types, its order, and its names."""

import sys

import pytest

from tests.golden import GENERATED
from tests.harness import TINY_OUTPUT, build, check, environment, run, spec
from tests.harness.targets import beside_targets

RIGHT = """
from pathlib import Path
import numpy as np
from generated.{0} import app as {0}

def best_{0}(x: np.typing.NDArray[np.float32]) -> float:
    try:
        with {0}.net.load(threads=4, root=Path("."), record="samples") as model:
            outputs = model.clone().run({{model.input_names[0]: x}})
            threads: int = {0}.MODELS["net"].load().info["threads"]
            return float(outputs[0].max() + outputs["y"].sum() + len(outputs[1:]) + threads)
    except {0}.InputError:
        return 0.0
"""
WRONG = ['load(threads="four")', "load(thread=4)", "load().run([1])", "load().input_names + 1"]


def test_strict_mypy_passes_a_right_application_and_finds_mistakes(tmp_path):
    targets = sorted(path.parent.name for path in GENERATED.glob("*/app.py"))
    (tmp_path / "generated").symlink_to(GENERATED)
    (tmp_path / "right.py").write_text("".join(map(RIGHT.format, targets)))
    lines = [f"app.net.{call}" for call in WRONG]
    (tmp_path / "wrong.py").write_text("\n".join(["from generated.xeon import app", *lines]))
    command = [sys.executable, "-m", "mypy", "--strict", "--no-error-summary", "right.py"]
    said = run([*command, "wrong.py"], cwd=tmp_path, check=False).stdout
    places = {line.split(": ")[0] for line in said.splitlines() if ": error:" in line}
    assert len(targets) == 5
    assert places == {f"wrong.py:{number + 2}" for number in range(len(WRONG))}, said


@pytest.mark.runtime
def test_every_runtimes_module_imports_on_the_oldest_python():
    script = """
        import glob, runpy, sys
        loaded = sum("net" in runpy.run_path(file) for file in glob.glob("*/app.py"))
        print(loaded, "numpy" in sys.modules)
    """
    assert environment("python-3.7").run(script, cwd=GENERATED).stdout == "5 False\n"


def test_settings_come_first_and_idle_helpers_are_left_out(tmp_path):
    text = spec("onnxruntime@1.32", "threads = 2\nort.cpu_arena = false", "tiny.onnx")
    code = (build(tmp_path, text) / "t/app.py").read_text()
    assert code.index("enable_cpu_mem_arena") < code.index("\nclass ")
    for word in "cache_entry", "paddle", "_zeros", "_usable_cpus", "_mapped", "avx", "signal":
        assert word not in code


@pytest.mark.runtime
def test_a_model_keeps_a_name_that_generated_code_has_come_to_use(tmp_path):
    names = ["InputError", "InputError_", "annotations", "weakref", "zipfile", "slice", "typing"]
    text = spec("onnxruntime@1.32", "", dict.fromkeys(names, ("tiny.onnx", "")))
    notes = [(one["severity"], one["message"].split()[-1]) for one in check(tmp_path, text)]
    assert notes == [("note", "InputError__")] * 2
    build(tmp_path, text)
    script = """
        app, found = target("t"), []
        for name in sys.argv[1:]:
            model = getattr(app, name).load(record="samples")
            try:
                model.run({})
            except app.InputError__:
                found.append(model.run({"x": x})[:1][0][0].tolist())
        print(json.dumps(found))
    """
    found = beside_targets("onnxruntime", tmp_path, script, *names)
    assert found == [pytest.approx(TINY_OUTPUT, abs=1e-4)] * len(names)


@pytest.mark.runtime
def test_no_more_than_sixteen_requests_are_recorded(tmp_path):
    build(tmp_path, spec("onnxruntime@1.32", "", "tiny.onnx"))
    script = """
        for start in 1, 9:
            model = target("t").net.load(record="samples")
            for batch in range(start, start + 12):
                model.run({"x": x.repeat(batch, 0)})
        print(json.dumps([len(np.load(f"samples/net/{n}.npz")["x"]) for n in range(16)]))
    """
    assert beside_targets("onnxruntime", tmp_path, script) == list(range(1, 17))
    assert len(list(tmp_path.glob("samples/net/*"))) == 16
