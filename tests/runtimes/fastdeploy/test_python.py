"""Generated Python on the real fastdeploy-python 1.0.7."""

import re
import shutil

import pytest

from confc.diagnostics import Report
from confc.pipeline import analyse, runtime_named
from confc.runtimes.fastdeploy.model_classes import TABLES
from confc.runtimes.ops import first_versions
from confc.trial.scripts.host import cpu
from tests.harness import (
    MODELS,
    TINY_OUTPUT,
    build,
    environment,
    ppocr,
    write_spec,
)
from tests.runtimes.fastdeploy import specs
from tests.runtimes.fastdeploy.scripts import python

pytestmark = pytest.mark.runtime

BUILT_IN = ["paddle_cpu_pdinfer", "paddle_cpu_ort", "paddle_cpu_openvino"]
BUILT_IN += ["onnx_cpu_ort", "onnx_cpu_openvino"]


@pytest.mark.parametrize(
    ("backend", "format"),
    [("paddle", "paddle"), *((b, f) for b in ("ort", "openvino") for f in ("paddle", "onnx"))],
)
def test_ppocr_agrees_with_plain_paddle(tmp_path, backend, format):
    models = ppocr()
    text = f'name = "app"\n[targets.t]\nruntime = "fastdeploy@1.0.7"\nbackend = "{backend}"\n'
    for name, sample in models.items():
        text += f"[models.{name}]\npath = '{getattr(sample, format)}'\n"
    build(tmp_path, text)
    script = """
        for (name, loader), path in zip(target("t").MODELS.items(), sys.argv[1:]):
            model = loader.load()
            np.save(name, model.run({"x": np.load(path)})[0])
        print(json.dumps(model.info))
    """
    assert python(tmp_path, script, *(one.npy for one in models.values()))["backend"] == backend
    for name, sample in models.items():
        assert sample.error(tmp_path / f"{name}.npy") < 1e-3, name


def test_openvino_spoils_the_detector_without_the_way_round(tmp_path):
    if not {"avx512_bf16", "amx_bf16"} & set(cpu()[1]):
        pytest.skip("this CPU has no bf16")
    det = ppocr()["det"]
    text = f"""
        name = "app"
        models.det.path = '{det.onnx}'
        [targets.t]
        runtime = "fastdeploy@1.0.7"
        backend = "openvino"
        allow = ["known-fault/openvino-bf16"]
    """
    build(tmp_path, text)
    script = """
        np.save("det", target("t").det.load().run({"x": np.load(sys.argv[1])})[0])
        print("null")
    """
    python(tmp_path, script, det.npy)
    assert det.error(tmp_path / "det.npy") > 0.1


def test_arrays_that_fastdeploy_would_misread_or_abort_on(everything):
    script = """
        import pickle
        frozen = x.copy()
        frozen.flags.writeable = False
        good = [np.asfortranarray(x), pickle.loads(pickle.dumps(x)), frozen, x.astype(">f4")]
        bad = [x.astype("complex64"), x[0], x[:, :2], "text"]
        results = {}
        for name in sys.argv[1:]:
            target(name).apply_env()
        for name in sys.argv[1:]:
            model = target(name).net.load().clone().clone()
            refused = [refusal(lambda: model.run({"x": one})) for one in bad]
            refused += [refusal(lambda: model.run(one)) for one in ({}, {"y": x})]
            results[name] = refused, [model.run({"x": one})[0][0].tolist() for one in good]
        print(json.dumps(results))
    """
    names = [*BUILT_IN, "onednn", "ort_parallel", "ov_streams", "ov_hint"]
    for name, (refused, outputs) in python(everything, script, *names).items():
        assert all(refused), name
        assert "is complex64, and must be float32" in refused[0]
        assert outputs == [pytest.approx(TINY_OUTPUT, abs=1e-4)] * 4, name


def test_a_missing_backend_or_device_raises(everything):
    script = """
        def both(module):
            return [refusal(module.check), refusal(module.net.load)]
        print(json.dumps({name: both(target(name)) for name in sys.argv[1:]}))
    """
    names = [
        name
        for name in specs.every_combination("1.0.7")
        if name not in BUILT_IN and (everything / "generated" / name / "app.py").exists()
    ]
    assert len(names) == 14
    results = python(everything, script, *names, "ov_hetero")
    assert all("plug-in for Intel's GPU" in message for message in results.pop("ov_hetero"))
    for name, (checked, loaded) in results.items():
        built = name.endswith(("_pdinfer", "_ort"))
        assert checked == loaded
        assert ("would run on the CPU" if built else "has no backend") in loaded, name


def test_what_would_abort_or_mislead_at_start_up_raises(tmp_path):
    shutil.copytree(MODELS / "tiny-pdmodel", tmp_path / "net")
    targets = {"t": 'path = "net"', "ov": specs.body("ONNX", "CPU", "OPENVINO")}
    targets["fast"] = targets["ov"] + '\nallow = ["known-fault"]'
    build(tmp_path, specs.with_targets("1.0.7", targets))
    script = """
        load, path = target("t").net.load, "net/inference.pdmodel"
        found = [refusal(lambda: load(customize=lambda config: config.use_ort_backend()))]
        target("fast").net.load()
        found.append(refusal(target("ov").net.load))
        whole = open(path, "rb").read()
        for damaged in whole[:-1], whole[:100], b'{"a": 1}', b"version", b"\\xff" * 20:
            with open(path, "wb") as file:
                file.write(damaged)
            found.append(refusal(load))
        os.remove(path)
        print(json.dumps([*found, refusal(load)]))
    """
    moved, late, *damaged, missing = python(tmp_path, script)
    assert "Backend.ORT" in moved
    assert "ONEDNN_MAX_CPU_ISA can't take effect" in late
    assert all("cut short" in message for message in damaged)
    assert "can't read" in missing


def test_openvino_is_limited_and_leaves_the_callers_cpus_alone(everything):
    script = """
        import fastdeploy  # the variable is read at the first model, so this is not too late
        before = os.sched_getaffinity(0)
        target("onnx_cpu_openvino").net.load(threads=1).run({"x": x})
        print(json.dumps([os.environ["ONEDNN_MAX_CPU_ISA"], os.sched_getaffinity(0) == before]))
    """
    assert python(everything, script) == ["AVX512_CORE", True]


def test_the_specs_of_these_tests_make_every_call(tmp_path):
    targets = specs.every_combination("1.0.7") | specs.every_option("1.0.7")
    program = analyse(write_spec(tmp_path, specs.with_targets("1.0.7", targets)), Report())
    made = {call.name for t in program.targets for one in t.deployments for call in one.calls}
    assert made == {row.name for row in runtime_named("fastdeploy").own_rows.call if row.spellings}


def test_the_table_of_ops_for_onnx_is_the_converters():
    libraries = environment("fastdeploy").site_packages / "fastdeploy/libs/third_libs"
    library = (libraries / "paddle2onnx/lib/libpaddle2onnx.so").read_bytes()
    classes = re.findall(rb"N11paddle2onnx\d+([a-z]\w*)GeneratorE\0", library)
    ops = {name.decode() for name in classes} | {"feed", "fetch", "while"}
    assert first_versions(TABLES / "paddle_ops.toml", "ort").keys() == ops
