import json
import os

import pytest
import tomli

from confc.diagnostics import Report
from confc.pipeline import analyse
from confc.trial import space
from confc.trial.edit import write_winners
from confc.trial.machine import Host, examine
from confc.trial.measures import tolerance
from confc.trial.unit import units, vary
from tests.harness import MODELS, confc, write_spec
from tests.trial.support import codes, save_model, tampered, trial

ORT, PADDLE, FASTDEPLOY = "onnxruntime@1.32", "paddle@3.3", "fastdeploy@1.0.7"
SPINNING = "ort.config.session.intra_op.allow_spinning"
HOST = Host("linux-aarch64", "A CPU", (), 4, ())
FILES = ("tiny-pdmodel", "tiny-pir4", "tiny.onnx")
CONVERTED = ("tiny.onnx", "converted/tiny.ort", "converted/tiny.xml")


def spec(runtime, extra="", files=FILES):
    paths = ", ".join(f"'{MODELS / name}'" for name in files)
    return (
        f"[models.net]  # ours\npath = [{paths}]\ninputs.x.shape = [1, 3, 8, 8]\n\n"
        f'[targets.t]\nruntime = "{runtime}"\n{extra}\n'
    )


def first_unit(folder, text):
    report = Report()
    program = analyse(write_spec(folder, text), report)
    assert not report.failed, report.diagnostics()
    return units(program)[0]


@pytest.fixture
def search(tmp_path):
    def search(text, precisions=()):
        found = space.candidates(first_unit(tmp_path, text), [], precisions, 2)
        assert found[0][0] == {}
        assert len({unit.behaviour for _, unit in found}) == len(found)
        return [changes for changes, _ in found]

    return search


def keys(candidates):
    return {key for changes in candidates for key in changes}


@pytest.mark.parametrize(
    ("text", "some"),
    [
        (spec(ORT), [{"threads": 1}, {"engine": "openvino"}, {SPINNING: "0"}]),
        (spec(ORT, 'device = "gpu"'), [{"engine": "tensorrt"}, {"ort.cudnn_search": "heuristic"}]),
        (spec(PADDLE), [{"format": "pir"}, {"onednn.enabled": False}, {"paddle.new_ir": True}]),
        (spec(FASTDEPLOY), [{"backend": "ort"}, {"format": "onnx", "backend": "openvino"}]),
        (spec("openvino@2026.5"), [{"format": "onnx"}, {"openvino.hint": "throughput"}]),
        (spec(ORT, files=CONVERTED), [{"format": "ort"}]),
        (spec("openvino@2026.5", files=CONVERTED), [{"format": "openvino"}]),
    ],
    ids=["ort", "ort-gpu", "paddle", "fastdeploy", "openvino", "ort-format", "ir"],
)
def test_what_is_left_open_is_searched(search, text, some):
    found = search(text)
    assert [changes for changes in some if changes not in found] == []
    assert "precision" not in keys(found)


def test_what_the_user_wrote_is_not_searched(search):
    written = 'threads = "auto"\nengine = "none"\nort.optimization = "all"\nprecision = "fp32"'
    written += '\nort.config."session.intra_op.allow_spinning" = "1"'
    assert search(spec(ORT, written), ["fp16"]) == [{}]


@pytest.mark.parametrize("others", ["", f'[targets.other]\nruntime = "{PADDLE}"'])
def test_no_candidate_leaves_a_written_option_idle(search, others):
    text = "[defaults]\nonednn.cache_capacity = 5\n" + spec(FASTDEPLOY, "threads = 1")
    found = search(text + others)
    assert not {"backend", "format", "onednn.enabled"} & keys(found)


def test_candidates_compile_in_every_language_of_the_target(search):
    found = search(spec("paddle@2.6", 'emit = ["c"]\nthreads = 1'))
    assert len(found) > 1
    assert "onednn.enabled" not in keys(found)  # C has no call that turns it off


def test_precision_is_lowered_only_on_request(search):
    found = search(spec("openvino@2026.5", "threads = 1"), ["bf16", "int8"])
    assert {changes.get("precision") for changes in found} == {None, "bf16"}


def test_a_file_that_is_absent_is_no_candidate(search):
    assert "format" not in keys(search(spec("openvino@2026.5", files=["tiny.onnx", "no.pdmodel"])))


def test_threads_leave_other_workers_their_share(search):
    assert "threads" not in keys(search(spec(ORT, "workers = 2")))
    assert [space.thread_counts(n) for n in (1, 2, 6, 24)] == [[], [1], [3, 2, 1], [12, 8, 4, 2, 1]]


@pytest.mark.parametrize(
    ("extra", "limit"), [("", 2e-3), ('precision = "bf16"', 5e-2), ("tolerance = 1", 1)]
)
def test_tolerance(tmp_path, extra, limit):
    assert tolerance(first_unit(tmp_path, spec("openvino@2026.5", extra)).deployment) == limit


def write_winner(folder, text, changes, meanwhile=""):
    unit = first_unit(folder, text)
    path, report = unit.program.spec, Report()
    winners = [(changes, vary(unit, [], changes), HOST)]
    path.write_text(text + meanwhile)
    write_winners(path, text.encode(), [], winners, report)
    assert os.listdir(folder) == ["confc.toml"]
    return path.read_text(), [found.message for found in report.diagnostics()]


def test_targets_that_extend_a_tuned_one_stay_as_they_were(tmp_path):
    heirs = '[targets.u]\nextends = "t"\nthreads = 8\n[targets.v]\nextends = "t"\n'
    text, messages = write_winner(tmp_path, spec(ORT) + heirs, {"threads": 1})
    targets = tomli.loads(text)["targets"]
    threads = [targets[name]["models"]["net"]["threads"] for name in "tuv"]
    assert (messages, threads) == ([], [1, 8, "auto"])


def test_an_entry_of_an_open_table_is_written_whole_and_heirs_keep_its_absence(tmp_path):
    heir = '[targets.u]\nextends = "t"\n'
    text, messages = write_winner(tmp_path, spec(ORT) + heir, {SPINNING: "0"})
    targets = tomli.loads(text)["targets"]
    entries = [targets[name]["models"]["net"]["ort"]["config"] for name in "tu"]
    assert (messages, entries) == ([], [{"session.intra_op.allow_spinning": n} for n in "01"])


def test_one_thread_has_none_beside_it_to_spin(search):
    assert SPINNING not in keys(search(spec(ORT, "threads = 1")) + search(spec(ORT, "workers = 2")))


def test_an_heir_on_another_device_keeps_what_it_can_run(tmp_path):
    before = spec(ORT) + '[targets.u]\nextends = "t"\ndevice = "gpu"\n'
    text, messages = write_winner(tmp_path, before, {"engine": "openvino"})
    engines = [tomli.loads(text)["targets"][name]["models"]["net"]["engine"] for name in "tu"]
    assert (messages, engines) == ([], ["openvino", "none"])
    assert confc("check", tmp_path / "confc.toml", "--strict").returncode == 0


def test_a_cell_that_would_break_the_spec_is_not_written(tmp_path):
    before = spec(ORT) + '[targets.u]\nextends = "t"\nworkers = 2\n[[rules]]\nname = "mine"\n'
    before += f'message = "no"\nhelp = "x"\nwhen.workers = 2\nwhen."{SPINNING}".set = true'
    text, (message,) = write_winner(tmp_path, before, {SPINNING: "0"})
    assert text == before
    assert "would not compile in u/net" in message


def test_an_edit_made_during_the_search_is_not_lost(tmp_path):
    text, (message,) = write_winner(tmp_path, spec(ORT), {"threads": 1}, "# new\n")
    assert text.endswith("# new\n")
    assert "changed during the search" in message


@pytest.mark.runtime
def test_the_fastest_right_candidate_wins_and_is_written(tmp_path, monkeypatch):
    monkeypatch.setattr(space, "thread_counts", lambda _: [97, 98, 99])
    monkeypatch.setattr("confc.trial.race.FINAL_ROUNDS", 14)
    # The gap is a hundredfold, so that no noise can decide.
    behaviour = """
        threads = options.intra_op_num_threads
        if threads == 97: os.abort()
        elif threads == 98: outputs[0] += 0.5
        elif threads != 99: time.sleep(0.1)
    """
    python = tampered(tmp_path, behaviour)
    before = spec(ORT, 'engine = "none"\nort.optimization = "all"  # as measured')
    before += 'ort.config."session.intra_op.allow_spinning" = "0"\n'
    path = write_spec(tmp_path, before)
    done = confc("tune", path, "--python", python, "--budget", "5m", "--write")
    cell = "[targets.t.models.net]\nthreads = 99\n"
    written = cell.replace("\n", f"\n# Tuned on {examine(str(python), tmp_path).host}\n", 1)
    assert (done.returncode, path.read_text()) == (0, f"{before}\n{written}")
    assert "3/3" in done.stderr
    ranking = done.stdout.splitlines()
    assert ranking[1].split()[0] == "*" and ranking[1].endswith("threads = 99")
    assert ranking[1].count("█") < ranking[2].count("█")
    assert "failed: threads = 97: crashed with SIGABRT" in done.stdout
    assert "failed: threads = 98: outputs are off by 0.5" in done.stdout
    assert cell in done.stdout

    again = json.loads(confc("tune", path, "--python", python, "--write", "--json").stdout)
    assert (again["written"], again["deployments"][0]["winner"]) == (False, {})


@pytest.mark.runtime
def test_settings_that_fail_as_they_are_get_no_tuning(tmp_path):
    python = tampered(tmp_path, "if not plain: outputs[0] += 1")
    status, found = trial("tune", tmp_path, spec(ORT), "--python", python, "--write")
    assert (status, codes(found), found["written"]) == (1, [("error", "verify-failed")], False)


@pytest.mark.runtime
def test_flat_outputs_lower_no_precision_and_a_spent_budget_tries_nothing(tmp_path):
    save_model(tmp_path / "net.onnx", "Relu", -1.0)
    text = f'[models.net]\npath = "net.onnx"\n[targets.t]\nruntime = "{ORT}"'
    args = "--python", tampered(tmp_path, "pass"), "--precisions", "fp16", "--budget", "1ms"
    status, found = trial("tune", tmp_path, text, *args)
    (row,) = found["deployments"]
    assert (status, row["winner"]) == (0, {})
    assert codes(found).count(("warning", "not-tuned")) == 2
    assert {one["status"] for one in row["candidates"] if one["settings"]} == {"untried"}


@pytest.mark.runtime
@pytest.mark.parametrize("goal", ["latency", "throughput"])
def test_a_spec_that_is_read_only_stays_and_the_result_is_printed(tmp_path, monkeypatch, goal):
    monkeypatch.setattr("confc.trial.race.FINAL_ROUNDS", 3)
    monkeypatch.setattr("confc.trial.throughput.BATCHES", (2,))
    python = tampered(tmp_path, "if level == 'ORT_ENABLE_ALL': time.sleep(0.2)")
    before = spec(ORT, 'engine = "none"\nthreads = 1\nworkers = 1\nallow = ["no-effect"]')
    path = write_spec(tmp_path, before)
    path.chmod(0o444)
    done = confc("tune", path, "--python", python, "--for", goal, "--write")
    assert (done.returncode, path.read_text()) == (1, before)
    assert 'ort.optimization = "extended"\n' in done.stdout and "is unchanged" in done.stdout
    assert "can't be written (Read-only file)" in done.stderr
