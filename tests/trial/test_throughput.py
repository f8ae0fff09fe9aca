"""Runs sleep for as long as a test says, with gaps that no noise can close."""

import json

import numpy as np
import pytest
import tomli

from confc.trial import machine, space, throughput, timing
from confc.trial.pool import Point, requests_in
from confc.trial.scripts import arrays
from tests.harness import build, confc, write_spec
from tests.trial.support import codes, save_graph, tampered, trial

RELU = "(float[n, 4] x) => (float[n, 4] y) { y = Relu(x) }"
MIXING = """(float[n, 4] x) => (float[n, 4] y) {
    mean = ReduceMean <axes = [0]> (x)
    y = Add(x, mean)
}"""
# A batch of two is free. One of 32 serves the most, and takes long.
COST = 'time.sleep(0.04 if len(feed["x"]) <= 2 else 0.3)'
TRITON = 'emit = ["triton"]\n'


@pytest.fixture(autouse=True)
def _small_search(monkeypatch):
    monkeypatch.setattr(space, "_axes", lambda *_: ())
    host = machine.Host
    monkeypatch.setattr(machine, "Host", lambda **seen: host(**seen)._replace(usable_cpus=2))
    monkeypatch.setattr(throughput, "BATCHES", (2, 32))
    monkeypatch.setattr("confc.trial.race.FINAL_ROUNDS", 8)
    monkeypatch.setattr("confc.trial.race.HEAT_ROUNDS", 3)
    monkeypatch.setattr("confc.trial.pool._TURN", 0.05)


def spec(folder, target="", graph=RELU, models="a"):
    save_graph(folder / "net.onnx", graph, opset=13)
    tables = "".join(f'[models.{name}]\npath = "net.onnx"\n' for name in models)
    return f'{tables}[targets.t]\nruntime = "onnxruntime@1.32"\n{target}'


def tune(folder, text, *args, cost=COST):
    python = tampered(folder, cost)
    common = "--for", "throughput", "--python", python, "--budget", "5m", "--write"
    status, found = trial("tune", folder, text, *common, *args)
    return status, found, tomli.loads((folder / "confc.toml").read_text())["targets"]


@pytest.mark.runtime
def test_triton_gets_the_workers_and_the_batch_that_keep_to_the_limit(tmp_path):
    text = spec(tmp_path, TRITON + '[targets.u]\nextends = "t"\n')
    status, found, targets = tune(tmp_path, text, "--p95", "280ms", "--target", "t")
    assert (status, found["deployments"][0]["winner"]) == (0, {"workers": 2, "triton.max_batch": 2})
    most = found["deployments"][0]["candidates"][0]
    assert (most["batch"], most["unbeaten"], most["p95_ms"] >= 300) == (32, True, True)
    for name, workers, batch in ("t", 2, 2), ("u", 1, 0):
        cell = {"a": {"triton": {"max_batch": batch}}}
        assert (targets[name]["workers"], targets[name]["models"]) == (workers, cell)
    generated = build(tmp_path, (tmp_path / "confc.toml").read_text(), "--strict")
    config = (generated / "t/triton/a/config.pbtxt").read_text()
    assert "max_batch_size: 2" in config and "count: 2" in config


@pytest.mark.runtime
def test_without_a_server_batches_are_only_shown_and_models_share_the_workers(tmp_path):
    status, found, targets = tune(tmp_path, spec(tmp_path, models="ab"))
    assert (status, targets) == (0, {"t": {"runtime": "onnxruntime@1.32", "workers": 2}})
    for row in found["deployments"]:
        assert [(one["workers"], one["batch"]) for one in row["joined"]] == [(2, 2), (2, 32)]


@pytest.mark.runtime
def test_a_limit_that_nothing_meets_writes_nothing(tmp_path):
    path = write_spec(tmp_path, before := spec(tmp_path))
    args = "--for=throughput", "--p95=1ms", "--write", "--python", tampered(tmp_path, COST)
    done = confc("tune", path, *args)
    assert (done.returncode, path.read_text()) == (1, before)
    assert "nothing tried keeps to a p95 of 1 ms" in done.stderr
    assert done.stdout.count("(over)") == 2


@pytest.mark.runtime
def test_a_model_whose_rows_mix_is_searched_without_batches(tmp_path):
    status, found, _ = tune(tmp_path, spec(tmp_path, TRITON + "workers = 1", MIXING))
    assert (status, [one["settings"] for one in found["deployments"][0]["candidates"]]) == (0, [{}])
    assert any("can't be batched" in one["message"] for one in found["diagnostics"])


@pytest.mark.runtime
def test_it_is_an_error_if_the_spec_batches_such_a_model(tmp_path):
    text = spec(tmp_path, TRITON + "dims.n = { min = 1, opt = 1, max = 4 }", MIXING)
    status, found, _ = tune(tmp_path, text)
    assert (status, codes(found), found["written"]) == (1, [("error", "verify-failed")], False)


@pytest.mark.runtime
def test_a_batch_with_wrong_answers_does_not_win_and_a_busy_machine_writes_nothing(
    tmp_path, monkeypatch
):
    monkeypatch.setattr(timing.Load, "spoils", lambda *_: True)
    cost = 'time.sleep(0.02); outputs[0] += len(feed["x"]) > 2'
    _, found, _ = tune(tmp_path, spec(tmp_path, TRITON + "workers = 1"), cost=cost)
    (row,) = found["deployments"]
    assert (found["written"], row["busy"], row["winner"]) == (False, True, {})
    assert row["candidates"][-1]["settings"] == {"triton.max_batch": 32}
    assert "outputs are off" in row["candidates"][-1]["problem"]


@pytest.mark.parametrize("args", [["--p95=5ms"], ["--for=throughput", "--runtimes"]])
def test_options_that_dont_go_together(tmp_path, args):
    done = confc("tune", write_spec(tmp_path, spec(tmp_path)), "--json", *args)
    assert (done.returncode, codes(json.loads(done.stdout))) == (2, [("error", "usage")])


def test_requests_are_joined_by_their_rows():
    assert requests_in(8, [1, 3, 9, 0]) == [8, 2, 1, 1]
    feed = {"x": np.arange(6).reshape(2, 3), "n": np.array([3, 2])}
    assert [arrays.rows_of(one) for one in (feed, {**feed, "k": np.array(1)})] == [2, 0]
    batch = arrays.joined(feed, 3)
    assert arrays.last_share([batch["x"]], 3, 2)[0].tolist() == feed["x"].tolist()
    with pytest.raises(ValueError, match="a row for each row"):
        arrays.last_share([feed["x"]], 3, 2)


def test_a_point_is_beaten_only_on_both_counts():
    quick, many, best = (Point(1, 1, 1, [rate], [p95]) for rate, p95 in [(5, 2), (9, 3), (10, 1)])
    assert [one.beats(quick) for one in (quick, many, best)] == [False, False, True]
