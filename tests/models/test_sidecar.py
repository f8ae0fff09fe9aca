"""The files that PaddleX and PaddleDetection leave beside a model."""

import random
import sys
from itertools import count

import pytest

from confc.models import ModelError, read_sidecar
from tests.harness import ROOT, run
from tests.harness.samples import DETECTION, PADDLEX, mutated

RANGE = {"min": [1, 3, 48, 160], "opt": [1, 3, 48, 320], "max": [8, 3, 48, 3200]}


def read(folder, text, name="inference.yml", model="inference.json", encoding="utf-8"):
    (folder / name).write_text(text, encoding)
    return read_sidecar(folder / model)


def test_paddlex(tmp_path):
    sidecar = read(tmp_path, PADDLEX)
    assert sidecar.file == tmp_path / "inference.yml"
    assert sidecar.values == {"architecture": "PP-OCRv4_mobile_rec", "inputs.x": RANGE}
    assert sidecar.positions == {"architecture": (2, 15), "inputs.x": (7, 9)}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gbk"])
def test_paddledetection(tmp_path, encoding):
    sidecar = read(tmp_path, DETECTION, "infer_cfg.yml", "model.pdmodel", encoding)
    assert sidecar.values == {"architecture": "RCNN", "tensorrt.min_subgraph": 40}


def test_the_zoo_name_beats_the_family(tmp_path):
    assert read(tmp_path, DETECTION + PADDLEX).values["architecture"] == "PP-OCRv4_mobile_rec"


def test_onnx_takes_the_ranges_meant_for_tensorrt_itself(tmp_path):
    text = PADDLEX.replace("*id001", "{image: [[1], [2], [3]]}")
    assert "inputs.image" in read(tmp_path, text, model="inference.onnx").values
    assert "inputs.image" not in read(tmp_path, text).values


@pytest.mark.parametrize(
    "text", ["a\xa0: 1", "Hpi: none", "Global: null\nHpi: {backend_configs: []}\narch:\n"]
)
def test_nothing_of_interest(tmp_path, text):
    assert read(tmp_path, text).values == {}


@pytest.mark.parametrize(
    ("table", "name"),
    [("<<: *a", "A"), ("<<: [*b, *a]", "B"), ("model_name: C, <<: *a", "C"), ("<<: [*g, *a]", "A")],
)
def test_merge_keys(tmp_path, table, name):
    text = f"a: &a {{model_name: A}}\nb: &b {{model_name: B}}\nGlobal: &g {{{table}}}"
    assert read(tmp_path, text).values == {"architecture": name}


def test_a_file_among_several_models_belongs_to_none(tmp_path):
    (tmp_path / "rec.onnx").touch()
    assert read(tmp_path, PADDLEX, model="rec.onnx")
    (tmp_path / "det.onnx").touch()
    assert read(tmp_path, PADDLEX, model="rec.onnx") is None


def test_yaml_is_not_imported_without_such_a_file(tmp_path):
    script = """if True:
        import pathlib, sys
        from confc.models import read_sidecar
        print(read_sidecar(pathlib.Path(sys.argv[1])), "yaml" in sys.modules)
    """
    result = run([sys.executable, "-c", script, tmp_path / "inference.json"], cwd=ROOT)
    assert result.stdout == "None False\n"


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("a: 1\n b: [", "not valid YAML at line 2"),
        ("a: \x01", "not valid YAML"),
        ("version https://git-lfs.github.com/spec/v1\n", "a table of settings"),
        ("a: " + "[" * 40, "nested more than"),
        ("a: " + "[" * 100_000, "nest"),
        ("arch: [YOLO]", "a name at line 1"),
        ("min_subgraph_size: many", "a whole number at line 1"),
        (PADDLEX.replace("        - [1, 3, 48, 320]\n", ""), "three shapes"),
        (PADDLEX.replace("160", "-1"), "a whole number at line 11"),
        ("", "is empty"),
        ("Preprocess: &steps [*steps]", "limit of 200,000"),
        ("d:\n" + "- a\n" * 200_000, "limit of 200,000"),
        ("Global:\n  model_name\xa0: a", "invisible character, U.00A0, in a key at line 2"),
        ("Global:\n\xa0\xa0model_name: a", "invisible character"),
        ("Global:\n  model_name:\xa0a", "plain space .* line 2"),
        ("mode:\xa0paddle\narch: YOLO", "line 1 has a no-break"),
        ("Global:\n\tmodel_name: a", "line 2 is indented with a tab"),
        ("Global:\n  model_name\uff1a: a", 'not quite "model_name" at line 2'),
        ("a: 1\n<<<<<<< HEAD\narch: A\n=======\narch: B\n>>>>>>> b", "line 2 marks a merge"),
        (f"```yaml\n{PADDLEX}```", "line 1 is a Markdown fence"),
        ("arch: A\n---\n", "line 2: expected a single document.*, but found another"),
    ],
    ids=count(),
)
def test_broken(tmp_path, text, words):
    with pytest.raises(ModelError, match=words):
        read(tmp_path, text)


def test_tags_are_not_run_and_aliases_are_not_expanded(tmp_path):
    laughs = "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(99))
    text = f"a0: &a0 !!python/object/apply:os.mkdir [{tmp_path}/made]\n{laughs}arch: YOLO"
    assert read(tmp_path, text).values == {"architecture": "YOLO"}
    assert not (tmp_path / "made").exists()


def test_fuzzed(tmp_path):
    rng = random.Random(0)
    outcomes = set()
    for _ in range(500):
        (tmp_path / "inference.yml").write_bytes(mutated((PADDLEX + DETECTION).encode(), rng))
        try:
            outcomes.add(type(read_sidecar(tmp_path / "inference.json")).__name__)
        except ModelError:
            outcomes.add("error")
    assert outcomes == {"Sidecar", "error"}
