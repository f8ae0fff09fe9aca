"""When the record stands in for a model, and when it must not."""

import json
import shutil
from pathlib import Path

import pytest

from confc import __version__, compile_spec
from confc.models import ModelInfo, locate, read_model
from confc.models.detect import by_name
from confc.pipeline import joined_schema
from confc.recall.codec import _checksum, seal, unseal
from confc.recall.files import RecordedFiles
from confc.recall.memory import Memory
from tests.harness import MODELS, build, confc, parts, write_spec
from tests.recall.support import FAULTY, POINTER, RECORD, edit, said, tree

LOADER, WAY_ROUND = Path("generated/t/deployment.py"), "delete_pass"
ORT = '[models.net]\npath = "tiny.onnx"\n[targets.t]\nruntime = "onnxruntime@1.32"\n'


@pytest.fixture
def built(project):
    """What a build with the model wrote. The model is then moved away, to kept."""
    files = tree(build(project, FAULTY))
    assert WAY_ROUND in LOADER.read_text()
    Path("net").rename("kept")
    return files


def test_every_model_comes_back_as_it_was_read():
    files = [file for file in MODELS.rglob("*") if by_name(file.name) not in (None, "horizon")]
    assert len(files) > 30
    for info in map(read_model, files):
        back = unseal(json.loads(json.dumps(seal(info))), ModelInfo)
        assert back == info
        assert list(back.graph.uses) == list(info.graph.uses)


def test_so_does_all_that_a_side_file_says(project):
    side = {"min_subgraph_size": 7, "Preprocess": [{"type": "Pad", "size": [32, 64]}]}
    shapes = {"x": [[1, 3, 8, 8], [1, 3, 8, 8], [2, 3, 64, 64]]}
    paddle = {"trt_dynamic_shapes": shapes, "trt_dynamic_shape_input_data": {"x": [[1, 2]] * 3}}
    side |= {"Hpi": {"backend_configs": {"paddle_infer": paddle}}}
    side |= {"PostProcess": {"character_dict": ["a", "bc"]}}
    Path("net/inference.yml").write_text(json.dumps(side))

    def read(memory):
        files = RecordedFiles(memory, joined_schema())
        return files.contents.beside(files.locate("net", "")[0].path)

    live = read(first := Memory(project, {}))
    assert all(live), "give the file something for each field"
    shutil.rmtree("net")
    known = json.loads(json.dumps(first.answers))
    assert read(Memory(project, known)) == live._replace(positions={})


def test_a_folders_model_may_be_named_by_its_file_from_now_on(built):
    write_spec(Path(), FAULTY.replace('"net"', '"net/inference.json"'))
    assert said("build", "--check")[0] == said("build")[0] == said("build", "--check")[0] == 0


def test_every_command_that_runs_nothing_goes_by_the_record(built):
    for command in ["build", "--check"], ["check"], ["explain"], ["build", "--force"]:
        status, text = said(*command)
        assert status == 0 and "note[model-not-found]" in text and "known-fault" in text
    assert tree(Path("generated")) == built
    assert compile_spec().files["t/deployment.py"] == built["t/deployment.py"]
    assert said("pack", "-o", "packed")[0] == 1


def test_a_change_of_the_spec_gives_the_same_with_the_model_and_without(built):
    edit(Path("confc.toml"), "[targets.t]", '[targets.u]\nextends = "t"\nthreads = 2\n[targets.t]')
    assert said("build", "--check")[0] == 1
    assert said("build")[0] == 0
    assert WAY_ROUND in Path("generated/u/deployment.py").read_text()
    Path("kept").rename("net")
    without = tree(Path("generated"))
    shutil.rmtree("generated")
    confc("build")
    assert tree(Path("generated")) == without


@pytest.mark.parametrize("other", ["tiny-pir4", "tiny-pdmodel"])
def test_a_file_that_is_there_wins(built, other):
    shutil.copytree(MODELS / other, "net")
    assert said("build", "--check")[0] == 1
    assert said("build")[0] == 0
    assert locate(Path(), "net")[0].path in LOADER.read_text()
    replaced = tree(Path("generated"))
    shutil.rmtree("generated")
    confc("build")
    assert tree(Path("generated")) == replaced != built


def test_so_does_a_damaged_one(built):
    Path("kept").rename("net")
    Path("net/inference.pdiparams").write_bytes(b"")
    assert "error[missing-weights]" in said("build")[1]
    Path("net/inference.json").write_bytes(b"")
    assert "error[bad-model]" in said("build")[1]


def test_a_pointer_that_no_build_has_seen_is_an_error(project):
    build(project, ORT)
    Path("new.onnx").write_text(POINTER)
    assert "git lfs pull" in said("build", "--set", "models.net.path=new.onnx")[1]


def test_a_file_that_is_left_wins_over_its_deleted_neighbour(project):
    shutil.copytree(MODELS / "tiny-pir4", "both")
    shutil.copy(MODELS / "tiny-pdmodel/inference.pdmodel", "both")
    build(project, FAULTY.replace('"net"', '"both"'))
    assert "both/inference.json" in LOADER.read_text()
    Path("both/inference.json").unlink()
    confc("build")
    assert "both/inference.pdmodel" in LOADER.read_text()
    shutil.rmtree("both")
    assert said("build", "--check")[0] == 0


def test_a_side_file_is_recalled_only_with_its_model(project):
    parts.text_detector(project / "det")
    build(project, ORT.replace("tiny.onnx", "det"))
    Path("det").rename("kept")
    assert "PP-OCRv5_mobile_det" in confc("explain").stdout
    Path("kept").rename("det")
    Path("det/inference.yml").unlink()
    assert "PP-OCRv5_mobile_det" not in confc("explain").stdout


def test_a_side_file_among_several_models_stays_nobodys(project):
    parts.text_detector(project / "det")
    Path("det/inference.onnx").rename("det/a.onnx")
    shutil.copy("det/a.onnx", "det/b.onnx")
    build(project, ORT.replace("tiny.onnx", "det/a.onnx"))
    for model in Path("det").glob("*.onnx"):
        model.unlink()
    assert "PP-OCRv5_mobile_det" not in confc("explain").stdout


@pytest.mark.parametrize("stand_in", [None, POINTER])
def test_a_list_of_characters_near_the_model(project, stand_in):
    parts.text_recogniser(project / "rec")
    Path("rec/inference.yml").unlink()
    Path("rec/my_dict.txt").write_text('"""\\\n\u2028\n汉\n', "utf-8")
    Path("rec/other_dict.txt").write_text("unused\n")
    text = ORT.replace("tiny.onnx", "rec").replace(".net", ".rec") + 'emit = ["rapidocr"]'
    files = tree(build(project, text))
    assert b"unused" not in files[".confc-record.json"]
    for file in list(Path("rec").iterdir()):
        file.write_text(stand_in) if stand_in else file.unlink()
    assert said("build")[0] == 0
    assert tree(Path("generated")) == files


def test_characters_are_recorded_only_for_a_pipeline(project):
    parts.text_recogniser(project / "rec", "汉字表")
    build(project, ORT.replace("tiny.onnx", "rec"))
    assert "汉" not in Path(RECORD).read_text("utf-8")


@pytest.mark.parametrize("side_file", [True, False])
def test_a_pipeline_that_is_added_without_the_models_asks_for_them(project, side_file):
    parts.text_recogniser(project / "rec")
    if not side_file:
        Path("rec/inference.yml").unlink()
    text = ORT.replace("tiny.onnx", "rec").replace(".net", ".rec")
    build(project, text)
    shutil.rmtree("rec")
    write_spec(project, text + f'emit = ["{"paddlex" if side_file else "rapidocr"}"]')
    status, text = said("build")
    assert status == 1 and text.startswith("error[record]") and "\n" not in text


def test_a_file_that_no_target_chose_is_known_as_well_as_the_others(project):
    shutil.copy("tiny.onnx", "net/inference.onnx")
    Path("net/inference.yml").write_text("Global: {model_name: PP-OCRv4_mobile_det}")
    build(project, ORT.replace("tiny.onnx", "net"))
    Path("net").rename("kept")
    without = tree(build(project, FAULTY))
    assert "PP-OCRv4_mobile_det" in confc("explain").stdout
    Path("kept").rename("net")
    assert tree(build(project, FAULTY)) == without


def test_a_lost_record_is_not_mended_by_force_where_the_models_are_not(built):
    Path(RECORD).unlink()
    status, text = said("build")
    assert status == 1 and "restore .confc-record.json; or pass --force where the models" in text


def test_tritons_copy_of_a_model_is_left_as_the_checkout_has_it(project):
    build(project, ORT + 'emit = ["triton"]\ntriton.backend = "onnxruntime"\n')
    copy, record = Path("generated/t/triton/net/1/model.onnx"), Path(RECORD).read_bytes()
    Path("tiny.onnx").unlink()
    copy.write_text(POINTER)
    assert said("build")[0] == 0 and copy.read_text() == POINTER
    copy.unlink()
    assert said("build", "--check")[0] == said("build")[0] == 0
    assert Path(RECORD).read_bytes() == record
    assert list(compile_spec().files) == ["t/triton/net/config.pbtxt"]
    edit(Path("confc.toml"), "targets.t", "targets.u")
    status, text = said("build", "--force")
    assert status == 1 and "copy of a model's file that is not here" in text


@pytest.mark.parametrize("args", [["--model", "b"], ["--set", "models.net.path=b"]])
def test_a_build_of_something_else_forgets_nothing(project, args):
    shutil.copytree(MODELS / "tiny-pir4", "b")
    files = tree(build(project, FAULTY + '[models.b]\npath = "b"\n'))
    shutil.rmtree("net")
    assert said("build", *args)[0] == 0
    assert tree(Path("generated")) != files
    assert said("build")[0] == 0
    assert tree(Path("generated")) == files


def test_a_first_of_is_told_of_its_members_models(project):
    members = FAULTY + 'only = []\n[targets.u]\nextends = "t"\n[targets.v]\nextends = "t"\n'
    files = tree(build(project, members + '[targets.any]\nfirst_of = ["u", "v"]\n'))
    shutil.rmtree("net")
    status, text = said("build", "--target", "any")
    assert status == 0 and "note[model-not-found]" in text
    assert tree(Path("generated")) == files


def test_a_model_that_the_spec_drops_is_forgotten(built):
    build(Path(), ORT)
    assert "net/" not in Path(RECORD).read_text()


def test_a_new_path_to_an_absent_model_is_warned_of_even_if_that_is_allowed(built):
    write_spec(Path(), FAULTY.replace('"net"', '"models/net"') + 'allow = ["model-not-found"]')
    status, text = said("build", "--strict")
    assert status == 1 and "warning[record]" in text and "net/inference.json" in text


def test_check_fails_while_the_record_describes_an_earlier_model(project):
    build(project, ORT + 'emit = ["env"]')
    shutil.copy(MODELS / "tiny-opset18.onnx", "tiny.onnx")
    status, text = said("build", "--check")
    assert status == 1 and 'describes an earlier "tiny.onnx"' in text
    assert said("build")[0] == said("build", "--check")[0] == 0


def test_an_absolute_path_is_recalled_and_not_recorded(project, tmp_path):
    build(project, FAULTY.replace('"net"', json.dumps(str(project / "net"))))
    assert tmp_path.name not in Path(RECORD).read_text()
    shutil.rmtree("net")
    assert said("build", "--check")[0] == 0


def test_the_record_is_the_same_from_any_folder(project, tmp_path, monkeypatch):
    record = (build(project, FAULTY) / Path(RECORD).name).read_bytes()
    (tmp_path / "link").symlink_to(project)
    monkeypatch.chdir(tmp_path)
    for spec in "project/confc.toml", "link/confc.toml", "project/net/../confc.toml":
        assert confc("build", spec).returncode == 0
        assert (project / RECORD).read_bytes() == record


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ('"x"', '"x\\"); import os #"'),
        ('"model: net/inference.json"', '"model: net/other.json"'),
        ('"inference.pdiparams"', '"../../secret"'),
        ('"found: net": [', '"found: net": '),
        ('"found: net": ', "found"),
        ('"sidecar: ', '"side: '),
        ('"weights: net/inference.pdiparams": [', '"weights: net/inference.pdiparams": [0,'),
    ],
)
def test_a_damaged_fact_stops_a_build_that_needs_it_and_no_other(built, old, new):
    edit(Path(RECORD), old, new)
    before = tree(Path("generated"))
    status, text = said("build", "--force")
    assert status == 1 and "error[record]" in text and "restore the record" in text
    assert tree(Path("generated")) == before
    Path("kept").rename("net")
    assert said("build")[0] == 0
    assert tree(Path("generated")) == built


def test_a_formatter_may_rewrite_the_record(built):
    Path(RECORD).write_text(
        json.dumps(json.loads(Path(RECORD).read_bytes()), indent=4, sort_keys=True)
    )
    assert said("build", "--check")[0] == said("build")[0] == 0
    assert tree(Path("generated")) == built


def as_if_from(version, change=lambda info: None):
    data = json.loads(Path(RECORD).read_bytes())
    entry = data["specs"]["../confc.toml"]
    assert entry["confc"] == __version__
    entry["confc"], info = version, entry["model: net/inference.json"][1]
    change(info)
    entry["model: net/inference.json"] = [_checksum(info), info]
    Path(RECORD).write_text(json.dumps(data))


def test_another_version_alone_fails_nothing_but_is_named_for_a_difference(built):
    as_if_from("9.1", lambda info: info[6].update(yet_unknown=[1]))
    status, text = said("build", "--check")
    assert status == 0 and "note[record] confc 9.1 read the models" in text
    assert said("build")[0] == 0
    assert "yet_unknown" in Path(RECORD).read_text() and "9.1" in Path(RECORD).read_text()
    Path("kept").rename("net")
    assert said("build", "--check")[0] == 0
    status, text = said("build", "--check", "--set", "defaults.threads=2")
    assert status == 1 and f"confc 9.1 built this folder, and this is confc {__version__}" in text
    assert said("build")[0] == 0
    assert tree(Path("generated")) == built


def test_a_fact_that_only_another_version_understands(built):
    as_if_from("9.1", lambda info: info[6].update(patterns=["yet_unknown"]))
    status, text = said("build")
    assert status == 1 and "is from confc 9.1" in text


def test_a_later_format(built):
    edit(Path(RECORD), '"version": 2', '"version": 3')
    assert "upgrade confc" in said("check")[1]
    Path("kept").rename("net")
    assert said("check")[0] == 0
    status, text = said("build")
    assert status == 2 and "upgrade confc" in text
    assert said("build", "--force")[0] == 0
