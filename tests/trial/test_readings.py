"""Below fp32, a pipeline's part is judged by what the pipeline reads from it."""

import json

import numpy as np
import pytest
import tomli

from confc.trial import machine, space
from confc.trial.cases import Case
from confc.trial.measures import readings as rows_for
from confc.trial.scripts import arrays, host, readings
from confc.trial.table import TABLE
from confc.trial.unit import compile_units
from tests.harness import confc, environment, lettering, ppocr, write_spec
from tests.trial.support import save_graph, save_model, tampered, trial

ROWS = {(row.pipeline, row.measure): row._asdict() for row in TABLE.reading}
bf16 = pytest.mark.skipif(not {"avx512_bf16", "amx_bf16"} & {*host.cpu()[1]}, reason="needs bf16")
LINE, OTHER = (20, 32, 10, 200), (60, 72, 10, 120)  # top, bottom, left and right


def judged(folder, measure, found, expected, pipeline="rapidocr"):
    path = str(folder / "reference.npz")
    arrays.save(path, [[expected]])
    return readings.compare(path, [(0, [found])], [ROWS[pipeline, measure]])


def page(*regions, chance=0.9):
    chances = np.zeros((1, 1, 96, 256), "f")
    for top, bottom, left, right in regions:
        chances[..., top:bottom, left:right] = chance
    return chances


def line(*characters, chance=0.9):
    return np.eye(5, dtype="f")[None, list(characters)] * chance


@pytest.mark.parametrize(
    ("found", "passes"),
    [
        (page(LINE, OTHER, chance=0.7), True),
        (page((20, 32, 10, 201), OTHER), True),
        (page(LINE, OTHER, (90, 91, 5, 6)), True),
        (page(LINE), False),
        (page(LINE, OTHER, (80, 90, 150, 200)), False),
        (page((20, 32, 10, 100), (20, 32, 104, 200), OTHER), False),
        (page(LINE, OTHER, (32, 60, 10, 120)), False),
        (page((20, 32, 10, 192), OTHER), False),
        (page(LINE, (78, 90, 10, 120)), False),
        (page(LINE) + page(OTHER, chance=0.4), False),
    ],
    ids=["paler", "edge", "speck", "lost", "added", "split", "joined", "cut", "moved", "unsure"],
)
def test_regions(tmp_path, found, passes):
    result = judged(tmp_path, "regions", found, page(LINE, OTHER))
    assert (not result["flaw"] and result["error"] <= TABLE.shift) == passes


def test_each_pipeline_has_its_own_scores(tmp_path):
    pair = page((20, 60, 10, 200), chance=0.57), page((20, 60, 10, 200))
    assert not judged(tmp_path, "regions", *pair)["flaw"]
    assert "is 0, and the reference's 1" in judged(tmp_path, "regions", *pair, "paddlex")["flaw"]
    pair = np.array([[0.15, 0.85]]), np.array([[0.05, 0.95]])
    assert "line 1 gets class 0" in judged(tmp_path, "class", *pair)["flaw"]
    assert not judged(tmp_path, "class", *pair, "paddlex")["flaw"]


@pytest.mark.parametrize(
    ("found", "place"),
    [
        (line(0, 1, 0, 1, 2, 2, chance=0.6), None),
        (line(1, 1, 1, 1, 2, 0), 2),
        (line(1, 1, 0, 1, 3, 0), 3),
        (line(1, 1, 0, 1, 2, 4), 4),
        (line(1, 1, 0, 1, 2, 0, chance=0.4), 1),
    ],
    ids=["later", "one for two", "another", "one more", "unsure"],
)
def test_text(tmp_path, found, place):
    flaw = judged(tmp_path, "text", found, line(1, 1, 0, 1, 2, 0))["flaw"]
    assert (flaw and int(flaw.split()[-1])) == place


@pytest.mark.parametrize(
    ("measure", "output", "blank"),
    [
        ("regions", page(), True),
        ("regions", page(LINE), False),
        ("text", line(0, 0), True),
        ("text", line(0, 1), False),
        ("class", np.eye(2)[[0, 0]], True),
        ("class", np.eye(2), False),
    ],
)
def test_nothing_to_tell_apart_is_no_proof(tmp_path, measure, output, blank):
    assert judged(tmp_path, measure, output, output)["blank"] == blank


@pytest.mark.runtime
def test_the_boxes_are_those_that_rapidocr_cuts_out(tmp_path):
    y, x = np.indices((256, 384))
    chances = np.zeros((1, 1, 256, 384), "f")
    for row, (slope, chance) in enumerate([(0, 0.9), (0.1, 0.7), (0.03, 0.45), (-0.05, 0.99)]):
        chances[0, 0][(abs(y - 30 - 60 * row - slope * x) < 7) & (abs(x - 190) < 150)] = chance
    np.save(tmp_path / "map.npy", chances)
    script = """
        import json, sys, numpy as np, rapidocr, yaml
        from rapidocr.ch_ppocr_det.utils import DBPostProcess
        det = yaml.safe_load(open(rapidocr.__path__[0] + "/config.yaml"))["Det"]
        keys = "thresh", "box_thresh", "unclip_ratio", "use_dilation"
        cut = DBPostProcess(**{key: det[key] for key in keys})
        boxes, _ = cut(np.load(sys.argv[1]), (256, 384))
        print(json.dumps(boxes.tolist()))
    """
    theirs = np.array(environment("pipelines").json(script, tmp_path / "map.npy"))
    [ours] = readings.boxes(chances, ROWS["rapidocr", "regions"])
    error, flaw = readings.other_boxes(ours, theirs, 0)
    assert (len(ours), flaw, error < 0.08) == (3, None, True)


def detector(target, runtime="openvino@2026.5", path=None):
    models = f"[models.det]\npath = '{path or ppocr()['det'].onnx}'\n"
    return f'{models}[targets.t]\nruntime = "{runtime}"\n{target}\n'


RAPID, HALF = 'emit = ["rapidocr"]\n', 'precision = "bf16"\n'
MAP = """(float[n, 3, h, w] x) => (float[n, 1, h, w] y) { y = ReduceMax <axes = [1]> (x) }"""


@pytest.mark.parametrize(
    ("target", "file", "measures"),
    [
        (RAPID + HALF, "0.npz", ["regions"]),
        (RAPID + HALF, None, []),
        (RAPID, "0.npz", []),
        (HALF, "0.npz", []),
        (RAPID + HALF + "tolerance = 0.3", "0.npz", []),
    ],
    ids=["a part", "made-up inputs", "fp32", "no pipeline", "a tolerance"],
)
def test_where_a_reading_judges(tmp_path, target, file, measures):
    save_graph(tmp_path / "map.onnx", MAP, opset=13)
    [unit] = compile_units(write_spec(tmp_path, detector(target, path="map.onnx")))
    assert [row.measure for row in rows_for(unit, (Case("", file, ()),))] == measures


@pytest.mark.runtime
@pytest.mark.parametrize(("features", "notes"), [(["avx2"], 0), (["amx_bf16"], 1)])
def test_tune_says_where_bf16_would_pay(tmp_path, monkeypatch, features, notes):
    real = machine.Host
    monkeypatch.setattr(machine, "Host", lambda **seen: real(**seen)._replace(features=features))
    monkeypatch.setattr(space, "_axes", lambda *_: ())
    save_graph(tmp_path / "map.onnx", MAP, opset=13)
    text = detector(RAPID, "onnxruntime@1.32", "map.onnx")
    _, found = trial("tune", tmp_path, text, "--python", environment("onnxruntime").python)
    helps = [one["help"] for one in found["diagnostics"] if one["code"] == "not-tuned"]
    assert ["--runtimes --precisions bf16" in help for help in helps] == [True] * notes


def slow_in_fp32(folder, also="pass"):
    """The real OpenVINO, slowed in fp32 so that no noise can decide, with `also` run in bf16."""
    folder.mkdir()
    (folder / "sitecustomize.py").write_text(f"""
import time, openvino as ov
real = ov.InferRequest.get_output_tensor
def output(self, *place):
    tensor = real(self, *place)
    if self.get_compiled_model().get_property("INFERENCE_PRECISION_HINT") == ov.Type.f32:
        time.sleep(0.6)
    else:
        {also}
    return tensor
ov.InferRequest.get_output_tensor = output
""")
    python = folder / "python"
    real = environment("openvino").python
    python.write_text(f'#!/bin/sh\nPYTHONPATH="{folder}" exec "{real}" "$@"\n')
    python.chmod(0o755)
    return python


@pytest.mark.runtime
@bf16
def test_the_runtime_that_is_fastest_only_in_bf16_is_written_with_it(tmp_path, monkeypatch):
    axes = space._axes
    monkeypatch.setattr(space, "_axes", lambda *a: (r for r in axes(*a) if r.key == "precision"))
    monkeypatch.setattr("confc.trial.race.FINAL_ROUNDS", 3)
    lines = [("ONE SPEC", 20, 20, 5), ("FOR ALL", 20, 80, 5)]
    np.savez(tmp_path / "page.npz", x=lettering.render(128, 288, lines))
    ort = tampered(tmp_path, "if not plain: time.sleep(0.3)")
    path = write_spec(tmp_path, detector(RAPID, "onnxruntime@1.32"))
    common = path, "--inputs", f"det={tmp_path / 'page.npz'}", "--python", ort, "--python"
    openvino = slow_in_fp32(tmp_path / "right")
    done = confc("tune", *common, openvino, "--runtimes", "--precisions", "bf16", "--write")
    target = tomli.loads(path.read_text())["targets"]["t"]
    assert target["runtime"] == "openvino@2026.5"
    assert target["models"] == {"det": {"precision": "bf16"}}
    assert "judged by what the pipeline reads: the text regions" in done.stdout
    assert "passed (by regions)" in confc("verify", *common, openvino, "--strict").stdout

    loses = slow_in_fp32(tmp_path / "wrong", "tensor.data[..., 70:, :] = 0")
    [row] = json.loads(confc("verify", *common, loses, "--json").stdout)["deployments"]
    assert (row["verdict"], row["measure"]) == ("failed", "regions")
    assert "the count of text regions is" in row["reason"]


@pytest.mark.runtime
@bf16
def test_a_precision_that_is_not_tried_or_not_proved_is_said(tmp_path):
    save_model(tmp_path / "net.onnx", factor=0.04)  # which only fp32's tolerance can tell from 0
    text = detector('threads = 1\nopenvino.hint = "latency"', path="net.onnx")
    args = "--python", environment("openvino").python, "--precisions", "bf16,int8"
    _, found = trial("tune", tmp_path, text, *args)
    assert "too flat" in found["deployments"][0]["candidates"][-1]["problem"]
    assert any("int8 is not tried" in one["message"] for one in found["diagnostics"])
