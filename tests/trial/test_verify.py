import os
import signal
import subprocess
import sys

import numpy as np
import pytest

from confc.trial.scripts.host import cpu
from tests.harness import MODELS, ROOT, clean_env, confc, environment, ppocr, write_spec
from tests.trial.support import codes, eventually, linux, save_model, tampered, trial, working_in

runtime = pytest.mark.runtime

TARGET = '[targets.cpu]\nruntime = "onnxruntime@1.32"\n'
TINY = f"""
[models.net]
path = ['{MODELS / "tiny.onnx"}', '{MODELS / "tiny-pdmodel"}']
inputs.x = {{ min = [1, 3, 8, 8], opt = [2, 3, 16, 16], max = [4, 3, 32, 32] }}
{TARGET}"""
OWN = f'[models.net]\npath = "net.onnx"\n{TARGET}'


def ort():
    return environment("onnxruntime").python


def test_a_run_that_verified_nothing_fails(tmp_path):
    status, found = trial("verify", tmp_path, TINY)
    assert (status, codes(found)) == (1, [("error", "nothing-ran")])
    assert found["deployments"][0]["verdict"] == "skipped"
    assert "has no onnxruntime" in found["deployments"][0]["reason"]


@pytest.mark.parametrize("command", ["verify", "tune"])
def test_a_spec_with_an_error_is_not_run(tmp_path, command):
    status, found = trial(command, tmp_path, TINY + "threads = 0")
    assert (status, codes(found), found["deployments"]) == (1, [("error", "bad-value")], [])


@pytest.mark.parametrize(
    ("args", "words"),
    [
        (["--python", "cpuu=python"], 'did you mean "cpu"'),
        (["--python", "absent"], "not a program"),
        (["--python", "cpu=a", "--python", "cpu=b"], "two interpreters"),
        (["--inputs", "x.npz"], "names no model"),
        (["--inputs", "nett=x.npz"], 'did you mean "net"'),
        (["--inputs", "net=absent.npz"], "No such file"),
        (["--inputs", "net=x.npy"], "not an .npz file"),
        (["--inputs", "net=unnamed.npz"], 'holds "arr_0", but the model takes "x"'),
        (["--timeout", "0s"], "above zero"),
    ],
)
def test_a_wrong_call(tmp_path, monkeypatch, args, words):
    monkeypatch.chdir(tmp_path)
    np.save("x.npy", np.zeros(1))
    np.savez("unnamed.npz", np.zeros(1))
    done = confc("verify", write_spec(tmp_path, TINY), *args)
    assert (done.returncode, done.stdout) == (2, "")
    assert words in done.stderr


@runtime
def test_each_target_takes_the_interpreter_that_has_its_runtime(tmp_path):
    spec = (
        TINY
        + """
        [targets.older]
        runtime = "onnxruntime@1.24"
        [targets.intel]
        runtime = "openvino@2026.5"
    """
    )
    names = "openvino", "onnxruntime-openvino", "onnxruntime"
    args = [word for name in names for word in ("--python", environment(name).python)]
    status, found = trial("verify", tmp_path, spec, *args)
    assert status == 0
    # Another version than the spec's would give a warning.
    assert [(row["verdict"], row["warnings"]) for row in found["deployments"]] == [
        ("passed", [])
    ] * 3


@runtime
def test_an_absent_model_is_not_blamed_on_the_machine(tmp_path):
    status, found = trial("verify", tmp_path, OWN, "--python", ort())
    [error] = (one for one in found["diagnostics"] if one["severity"] == "error")
    assert status == 1 and "needs the model's files" in error["help"]


@runtime
def test_one_table_for_every_kind_of_target(tmp_path):
    spec = f"""{TINY}cache_dir = "cache"
        allow = ["no-effect"]
        profile = true
        [targets.native]
        runtime = "onnxruntime@1.31"
        emit = ["cpp"]
        [targets.gpu]
        runtime = "onnxruntime@1.32"
        device = "gpu"
        [targets.absent]
        runtime = "onnxruntime@1.32"
        [targets.windows]
        runtime = "onnxruntime@1.32"
        device = "directml"
    """
    status, found = trial(
        "verify", tmp_path, spec, "--python", ort(), "--python", f"absent={sys.executable}"
    )
    rows = {row["target"]: row for row in found["deployments"]}
    verdicts = [row["verdict"] for row in rows.values()]
    assert (status, verdicts) == (1, ["passed", "passed", "failed", "skipped", "skipped"])
    assert codes(found) == [("error", "verify-failed")]
    row = rows["cpu"]
    assert row["inputs"] == [f"seeded x [{n}, 3, {8 * n}, {8 * n}]" for n in (2, 1, 4)]
    assert 0 < row["median_ms"] <= row["p95_ms"]
    assert row["load_ms"] > 0 and row["peak_memory"] > 10 << 20 and row["error"] < 1e-5
    assert row["reference"] == "tiny.onnx on onnxruntime@1.32, optimize = false"
    assert "1.31" in rows["native"]["warnings"][0]
    assert "CUDA" in rows["gpu"]["reason"]
    assert "windows-x86_64" in rows["windows"]["reason"]
    assert os.listdir(tmp_path) == ["confc.toml"]


@runtime
def test_the_text_report_and_awkward_paths(tmp_path, monkeypatch):
    folder = tmp_path / "a {model} '模型\""
    folder.mkdir()
    monkeypatch.chdir(folder)
    save_model(folder / "net.onnx", shape=("n", 4))
    write_spec(folder, OWN)
    np.savez("x.npz", x=np.arange(8.0).reshape(4, 2).T)  # float64, in Fortran's order
    done = confc("verify", "--python", ort().parents[1], "--inputs", "net=x.npz", "--strict")
    head, row = done.stdout.splitlines()[:2]
    assert head.split() == ["deployment", "load", "median", "p95", "memory", "error", "verdict"]
    assert (done.returncode, row.split()[0], row.split()[-2:]) == (0, "cpu/net", ["0", "passed"])


@runtime
@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        ("os.abort()", "crashed with SIGABRT while running seeded x [2, 3, 16, 16]"),
        ("if len(feed['x']) == 4: ctypes.string_at(0)", "SIGSEGV while running seeded x [4, 3,"),
        (
            "if len(feed['x']) == 1: outputs[0] += 0.1",
            "off by 0.1 (tolerance 0.002), for seeded x [1",
        ),
        ("if calls > 5: outputs[0] += 0.1", "off by 0.1"),
        ("outputs[0] = outputs[0][None]", "has shape [1, 2, 2], and the reference [2, 2]"),
        ("time.sleep(600)", "hung while running"),
    ],
)
def test_a_fault_is_a_verdict(tmp_path, fault, reason):
    python = tampered(tmp_path, f"if not plain:\n    {fault}")
    timeout = "4s" if "sleep" in fault else "5m"
    status, found = trial("verify", tmp_path, TINY, "--python", python, "--timeout", timeout)
    (row,) = found["deployments"]
    assert (status, row["verdict"], codes(found)) == (1, "failed", [("error", "verify-failed")])
    assert "hung" in row["reason"] if "sleep" in fault else reason in row["reason"]
    assert ("--timeout" in found["diagnostics"][0]["help"]) == ("sleep" in fault)


@runtime
def test_tolerance_overrides_the_default(tmp_path):
    python = tampered(tmp_path, "if not plain: outputs[0] += 0.01")
    status, found = trial("verify", tmp_path, TINY + "tolerance = 0.02", "--python", python)
    assert (status, found["deployments"][0]["error"]) == (0, pytest.approx(0.01, abs=1e-4))


@runtime
def test_nan_fails_even_where_the_reference_would_agree(tmp_path):
    save_model(tmp_path / "net.onnx", "Sqrt", -1.0)
    status, found = trial("verify", tmp_path, OWN, "--python", ort())
    assert (status, found["deployments"][0]["reason"][:18]) == (1, "output 0 holds NaN")


@runtime
def test_flat_outputs_and_a_guessed_shape_are_said(tmp_path):
    save_model(tmp_path / "net.onnx", "Relu", -1.0, shape=("n", "m"))
    status, found = trial("verify", tmp_path, OWN, "--python", ort())
    assert (status, found["deployments"][0]["flat"]) == (0, True)
    assert sorted(codes(found)) == [("note", "weak-proof"), ("warning", "weak-proof")]


@runtime
def test_without_a_reference_it_is_only_run(tmp_path):
    python = tampered(tmp_path, "if plain: os.abort()")
    status, found = trial("verify", tmp_path, TINY, "--python", python)
    (row,) = found["deployments"]
    assert (status, row["verdict"], row["error"]) == (0, "ran, not compared", None)
    assert "SIGABRT" in row["reason"]


@runtime
def test_another_entry_of_path_is_the_reference_where_the_file_is_not(tmp_path):
    python = tampered(tmp_path, "if plain: os.abort()")
    paddle = environment("paddle-2.6").python
    _, found = trial("verify", tmp_path, TINY, "--python", f"cpu={python}", "--python", paddle)
    (row,) = found["deployments"]
    assert row["verdict"] == "passed"
    assert row["reference"].startswith("inference.pdmodel on paddle@2.6, onednn.enabled = false")


@runtime
@pytest.mark.parametrize(
    ("name", "version"),
    [("paddle-3.3", "paddle@3.3"), ("fastdeploy", "fastdeploy@1.0.7"), ("lite", "lite@2.13")],
)
def test_each_runtime_with_rendered_text(tmp_path, name, version):
    cls = ppocr()["cls"]
    spec = f"[models.cls]\npath = '{cls.paddle}'\n[targets.t]\nruntime = '{version}'"
    args = "--python", environment(name).python, "--inputs", f"cls={cls.npz}"
    status, found = trial("verify", tmp_path, spec, *args)
    (row,) = found["deployments"]
    assert (status, row["verdict"], row["flat"]) == (0, "passed", False)


def detector(precision, version):
    return f"""
        [models.det]
        path = '{ppocr()["det"].onnx}'
        [targets.t]
        runtime = "{version}"
        precision = "{precision}"
    """


@runtime
@pytest.mark.parametrize("precision", ["fp32", "bf16"])
def test_the_detector_on_openvino_passes_in_fp32_and_fails_in_bf16(tmp_path, precision):
    args = "--python", f"t={environment('openvino').python}", "--python", ort()
    spec = detector(precision, "openvino@2026.5")
    status, found = trial("verify", tmp_path, spec, *args, "--inputs", f"det={ppocr()['det'].npz}")
    (row,) = found["deployments"]
    if precision == "fp32":
        assert (status, row["verdict"], row["flat"]) == (0, "passed", False)
        assert "onnxruntime" in row["reference"]
        return
    assert (status, row["verdict"]) == (1, "failed")
    if row["error"] is None:
        # OpenVINO quietly stays in fp32 on a CPU without bf16, which generated code refuses.
        assert "bf16" in row["reason"]
        assert not {"avx512_bf16", "amx_bf16"} & set(cpu()[1])
    else:
        assert row["error"] > 0.1


@runtime
def test_the_detector_fails_with_its_activations_rounded_to_bf16(tmp_path):
    """The verdict on bf16's real arithmetic error, on any CPU: the graph does the rounding."""
    import onnx

    det = ppocr()["det"]
    model = onnx.load(det.onnx)
    model.opset_import[0].version = 13  # the first whose Cast has bf16
    nodes = []
    for node in model.graph.node:
        nodes.append(node)
        if node.op_type == "Conv":
            name, node.output[0] = node.output[0], node.output[0] + ".exact"
            for source, result, to in (".exact", ".bf16", "BFLOAT16"), (".bf16", "", "FLOAT"):
                kind = getattr(onnx.TensorProto, to)
                nodes.append(
                    onnx.helper.make_node("Cast", [name + source], [name + result], to=kind)
                )
    graph = model.graph
    rounded = onnx.helper.make_graph(nodes, "det", graph.input, graph.output, graph.initializer)
    model.graph.CopyFrom(rounded)
    onnx.save(model, tmp_path / "rounded.onnx")
    swap = f"""
        if not plain:
            if calls == 1:
                self.rounded = ort.InferenceSession({str(tmp_path / "rounded.onnx")!r})
            outputs = real(self.rounded, names, feed)
    """
    args = "--python", tampered(tmp_path, swap), "--inputs", f"det={det.npz}"
    spec = detector("fp32", "onnxruntime@1.32") + "tolerance = 0.05"  # that of bf16
    status, found = trial("verify", tmp_path, spec, *args)
    (row,) = found["deployments"]
    assert (status, row["verdict"]) == (1, "failed")
    assert row["error"] > 0.1


@linux
@runtime
@pytest.mark.parametrize("command", [["verify"], ["tune", "--write"]])
def test_an_interrupt_leaves_nothing_behind(tmp_path, command):
    python = tampered(tmp_path, "if calls == 9: open('busy', 'w').close(); time.sleep(600)")
    spec, temporary = write_spec(tmp_path / "project", TINY), tmp_path / "tmp"
    temporary.mkdir()
    words = [sys.executable, "-m", "confc", *command, spec, "--python", python]
    env = clean_env({"TMPDIR": temporary})
    with subprocess.Popen(words, cwd=ROOT, env=env, stderr=subprocess.PIPE, text=True) as process:
        try:
            eventually(lambda: list(temporary.glob("*/*/busy")))
        finally:
            process.send_signal(signal.SIGTERM)
        assert "Traceback" not in process.communicate()[1]
    assert process.returncode == 130
    assert (working_in(temporary), list(temporary.glob("confc-*"))) == ([], [])
    assert (os.listdir(spec.parent), spec.read_text()) == (["confc.toml"], TINY)
