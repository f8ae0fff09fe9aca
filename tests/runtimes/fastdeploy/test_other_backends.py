"""Generated Python for the backends that no wheel has, as far as the real wheel takes it."""

import shutil
from pathlib import Path

import pytest

from tests.harness import (
    MODELS,
    build,
)
from tests.runtimes.fastdeploy import specs
from tests.runtimes.fastdeploy.scripts import python

pytestmark = pytest.mark.runtime


def test_every_option_reaches_the_real_runtime_option(everything, driver):
    """Only the checks are taken away, and the calls that would abort on this wheel."""
    script = """
        import fastdeploy as fd
        for name in "trt_backend", "paddle_lite_backend", "poros_backend", "sophgo":
            setattr(fd.RuntimeOption, f"use_{name}", lambda self: None)

        def fields(thing):
            values = {name: getattr(thing, name) for name in dir(thing) if name[0] != "_"}
            return {
                name: fields(value) if name.endswith("_option") else value
                for name, value in values.items()
                if not callable(value)
            }

        results = {}
        for name in sys.argv[1:]:
            module = target(name)
            module._check_machine = lambda *_: None
            option = module.net.config()._option
            if option.model_from_memory:
                option.model_file = option.params_file = "bytes"
            results[name] = fields(option)
        print(json.dumps(results, default=str))
    """
    names = [path.parent.name for path in everything.glob("generated/*/app.py")]
    names.remove("trt_windows")  # it asks for Windows's driver
    got = python(everything, script, *names, env=driver)

    def holds(name, table, **wanted):
        fields = got[name][table] if table else got[name]
        assert {key: fields[key] for key in wanted} == wanted, name

    holds("onednn", "", cpu_thread_num=3, model_from_memory=True)
    holds("onednn", "paddle_infer_option", mkldnn_cache_size=7, enable_log_info=True)
    holds("paddle_trt", "paddle_infer_option", enable_trt=True, collect_trt_shape=True)
    holds("paddle_trt", "paddle_infer_option", gpu_mem_init_size=1024, switch_ir_debug=True)
    holds("paddle_trt", "trt_option", enable_fp16=True, max_workspace_size=6 << 30)
    holds("paddle_trt", "trt_option", max_batch_size=4)
    holds("paddle_trt_static", "paddle_infer_option", collect_trt_shape=True)
    holds("trt", "trt_option", enable_fp16=True, max_batch_size=9)
    holds("ort_parallel", "ort_option", graph_optimization_level=1, inter_op_num_threads=2)
    holds("ort_gpu", "ort_option", enable_fp16=True, execution_mode=1, inter_op_num_threads=5)
    holds("ov_streams", "openvino_option", num_streams=-1, affinity="NO")
    holds("ov_hint", "openvino_option", hint="LATENCY")
    holds("arm", "paddle_lite_option", power_mode=1, enable_fp16=True)
    holds("nnadapter", "paddle_lite_option", nnadapter_context_properties="DEVICE=1;MODE=fast;")
    shapes = {"x": [[1, 3, 8, 8], [1, 3, 16, 16]]}
    holds("nnadapter", "paddle_lite_option", nnadapter_dynamic_shape_info=shapes)
    holds("xpu", "paddle_lite_option", device_id=2, kunlunxin_l3_workspace_size=8 << 20)
    holds("xpu", "paddle_lite_option", kunlunxin_locked=True, kunlunxin_precision="int31")
    holds("xpu", "paddle_lite_option", kunlunxin_gm_default_size=4 << 30)
    holds("rk3588", "", device="Device.RKNPU", backend="Backend.RKNPU2")
    holds("torch", "poros_option", is_dynamic=True, unconst_ops_thres=4, use_nvidia_tf32=True)
    holds("torch", "trt_option", enable_fp16=True, max_workspace_size=3 << 30)
    assert got["graphcore"]["paddle_infer_option"]["ipu_option"] == {
        "ipu_device_num": 2,
        "ipu_micro_batch_size": 3,
        "ipu_enable_pipelining": False,
        "ipu_batches_per_step": 4,
        "ipu_enable_fp16": True,
        "ipu_replica_num": 5,
        "ipu_available_memory_proportion": 0.5,
        "ipu_enable_half_partial": False,
    }
    staged = Path(got["paddle_trt"]["model_file"])
    assert staged.parent == Path(got["paddle_trt"]["trt_option"]["serialize_file"]).parent
    assert staged.read_bytes() == (MODELS / "tiny-pdmodel/inference.pdmodel").read_bytes()


def test_the_engine_is_keyed_by_the_model_the_settings_and_the_gpu(tmp_path, driver):
    shutil.copy(MODELS / "tiny.onnx", tmp_path)
    body = 'path = "tiny.onnx"\ndevice = "gpu"\nbackend = "tensorrt"\n'
    targets = {
        "a": body,
        "b": body + 'precision = "fp16"',
        "c": body + f"models.net.{specs.SHAPE}",
    }
    build(tmp_path, specs.with_targets("1.0.7", targets))
    script = """
        import fastdeploy as fd, shutil
        fd.RuntimeOption.use_trt_backend = lambda self: None
        fd.C.get_available_backends = lambda: [fd.Backend.TRT]
        fd.is_built_with_gpu = lambda: True

        def engine(name):
            return target(name).net.config().trt_option.serialize_file

        files = [engine("a"), engine("a"), engine("b"), engine("c")]
        os.environ["GPU_NAME"] = "A10"
        files.append(engine("a"))
        shutil.copy(sys.argv[1], "tiny.onnx")
        files.append(engine("a"))
        absent = refusal(lambda: target("a").net.config(device_id=2))
        os.environ["GPU_CAPABILITY"] = "61"
        print(json.dumps([files, absent, refusal(target("b").check)]))
    """
    files, absent, slow = python(tmp_path, script, MODELS / "tiny-opset18.onnx", env=driver)
    assert files[0] == files[1]
    assert len(set(files)) == 5
    assert all(Path(file).parent.parent == tmp_path / ".confc-cache" for file in files)
    assert "finds no GPU 2" in absent
    assert "no fast fp16" in slow


def test_the_guards_of_tensorrt_with_onnx_runtime_in_its_place(tmp_path, driver):
    build(tmp_path, specs.with_targets("1.0.7", {"t": specs.body("ONNX", "GPU", "TRT")}))
    script = """
        import fastdeploy as fd
        module, start = target("t"), fd.Runtime.__init__
        fd.RuntimeOption.use_trt_backend = fd.RuntimeOption.use_ort_backend
        module._check_machine = module._check_choice = lambda *_: None
        found = [refusal(module.net.load)]

        def start_and_write(self, option):
            start(self, option)
            open(option.trt_option.serialize_file, "a").close()

        fd.Runtime.__init__ = start_and_write
        model = module.net.load().clone()
        folder = os.path.dirname(module.net.config().trt_option.serialize_file)
        found += [refusal(lambda: model.run({"x": one})) for one in (x, x.repeat(5, 0), x[0])]
        print(json.dumps([*found, [name for name in os.listdir(folder) if name[0] != "."]]))
    """
    unbuilt, inside, large, flat, files = python(tmp_path, script, env=driver)
    assert "TensorRT built no engine" in unbuilt
    assert inside is None
    assert "outside its range" in large
    assert "must have [-1, 3, -1, -1]" in flat
    assert files == ["engine.trt"]


def test_backends_that_go_by_position_get_the_models_order(tmp_path):
    """No wheel has these backends, so a recorder stands in for the Runtime."""
    inputs = "inputs.z = { min = [1, 1], opt = [1, 2], max = [1, 3] }\ninputs.a = { shape = [2] }"
    text = f'name = "app"\n[models.net]\n{inputs}\n[defaults]\nruntime = "fastdeploy@1.0.7"\n'
    text += f"[targets.poros]\n{specs.body('TORCHSCRIPT', 'CPU')}\n"
    text += f"[targets.rknn]\n{specs.body('RKNN', 'RKNPU')}\n"
    text += f"[targets.late]\n{specs.body('TORCHSCRIPT', 'CPU')}\nonly = ['bare']\n"
    build(tmp_path, text.replace("[defaults]", "[models.bare]\n[defaults]\nonly = ['net']"))
    for name in "absent.pt", "absent.rknn":
        (tmp_path / name).write_text("never read")
    script = """
        import fastdeploy as fd
        from types import SimpleNamespace as Thing
        seen = []

        class Recorder:
            def __init__(self, option):
                self._runtime = Thing(option=option._option)
            def num_inputs(self):
                return 2
            def num_outputs(self):
                return 0
            get_output_info = None
            def get_input_info(self, i):
                return Thing(name="za"[i], shape=[[1, 3], [2]][i], dtype=fd.FDDataType.INT8)
            def compile(self, runs):
                seen.append([[one.shape for one in run] for run in runs])
            def infer(self, given):
                seen.append([given[name].shape for name in sorted(given)])
                return []

        fd.Runtime, fd.RuntimeOption.use_poros_backend = Recorder, lambda self: None
        late = target("late")
        late._check_machine = late._check_choice = lambda *_: None
        model = late.bare.load()
        for _ in range(2):
            model.run({"x": np.ones(5, "float32")})
        inputs = {"a": np.ones(2, "float32"), "z": np.ones((1, 3), "float32")}
        for module in target("poros"), target("rknn"):
            module._check_machine = module._check_choice = lambda *_: None
            model = module.net.load()
            model.run(inputs)
        larger = np.ones(3, "float32"), np.ones(2, "complex64")
        print(json.dumps([seen, [refusal(lambda: model.run({**inputs, "a": a})) for a in larger]]))
    """
    seen, refused = python(tmp_path, script)
    assert seen[:3] == [[[[5]]], [[5]], [[5]]]  # without shapes, the first run compiles
    samples, *runs = seen[3:]
    assert samples == [[[1, 3], [2]], [[1, 1], [2]], [[1, 2], [2]]]
    assert runs == [[[1, 3], [2]]] * 2
    assert "must have [2]" in refused[0]
    assert "must be float32" in refused[1]
