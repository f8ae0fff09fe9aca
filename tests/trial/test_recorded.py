"""Recorded inputs, other runtimes and a busy machine."""

import json
import os

import numpy as np
import pytest
import tomli

from confc.diagnostics import UsageError
from confc.trial import machine, space, timing
from confc.trial.cases import files_for
from tests.harness import build, confc, environment, write_spec
from tests.trial.support import codes, linux, save_model, tampered, trial

SETTLED = 'engine = "none"\nort.config."session.intra_op.allow_spinning" = "0"\n'
SPOILS = timing.Load.spoils


def spec(folder, extra, models=("a",)):
    save_model(folder / "net.onnx", shape=("n", 4))
    tables = "".join(f'[models.{name}]\npath = "net.onnx"\n' for name in models)
    return f'{tables}[targets.t]\nruntime = "onnxruntime@1.32"\n{extra}'


def record(folder, model, rows):
    (folder / model).mkdir(parents=True)
    for number, size in enumerate(rows):
        np.savez(folder / model / f"{number}.npz", x=np.arange(size * 4.0).reshape(size, 4))
    return [folder / model / f"{number}.npz" for number in range(len(rows))]


@pytest.fixture(autouse=True)
def _short_final(monkeypatch):
    monkeypatch.setattr("confc.trial.race.FINAL_ROUNDS", 12)


def test_a_folder_gives_its_files_in_order(tmp_path):
    files = record(tmp_path, "a", range(1, 13))
    record(tmp_path, "stranger", [1])
    for model, path in (None, tmp_path), ("a", tmp_path), ("a", tmp_path / "a"):
        assert files_for(model, path, ["a", "b"]) == {"a": files}
    for model, path, why in [
        (None, files[0], "names no model"),
        (None, tmp_path / "a", "has no folder a or b"),
        ("b", tmp_path, r"has no \.npz file"),
    ]:
        with pytest.raises(UsageError, match=why):
            files_for(model, path, ["a", "b"])


@pytest.mark.runtime
def test_verify_takes_what_load_recorded_in_the_active_environment(tmp_path, monkeypatch):
    env, text = environment("onnxruntime"), spec(tmp_path, "", "ab")
    script = """
        import sys, deployment, numpy as np
        model = deployment.a.load(root=sys.argv[1], record=sys.argv[1] + "/seen")
        for rows in 1, 3, 1:
            model.run({"x": np.arange(rows * 4, dtype="f").reshape(rows, 4)})
        print(0)
    """
    env.json(script, tmp_path, path=build(tmp_path, text) / "t")
    monkeypatch.setenv("VIRTUAL_ENV", str(env.python.parents[1]))
    status, found = trial("verify", tmp_path, text, "--inputs", tmp_path / "seen")
    assert (status, [row["verdict"] for row in found["deployments"]]) == (0, ["passed"] * 2)
    assert found["deployments"][0]["inputs"] == [str(tmp_path / f"seen/a/{n}.npz") for n in (0, 1)]
    assert any("nothing was recorded for b" in one["message"] for one in found["diagnostics"])


@pytest.mark.runtime
def test_every_recorded_shape_is_weighed(tmp_path, monkeypatch):
    monkeypatch.setattr(space, "thread_counts", lambda _: [98, 99])
    # 98 is the best on the first shape, and the worst on both together.
    delays = "{98: (0, 0.4), 99: (0.01, 0)}.get(options.intra_op_num_threads, (0.01, 0.15))"
    python = tampered(tmp_path, f'time.sleep({delays}[len(feed["x"]) - 1])')
    record(tmp_path / "seen", "a", [1, 2])
    text = spec(tmp_path, SETTLED + 'ort.optimization = "all"')
    _, found = trial("tune", tmp_path, text, "--python", python, "--inputs", tmp_path / "seen")
    assert found["deployments"][0]["winner"] == {"threads": 99}


@pytest.mark.runtime
def test_a_target_moves_to_the_runtime_that_is_fastest_for_all_its_models(tmp_path, monkeypatch):
    monkeypatch.setattr(space, "_axes", lambda *_: ())
    slow, openvino = tampered(tmp_path, "time.sleep(0.1)"), environment("openvino")
    own = 'ort.optimization = "all"\n'
    path = write_spec(tmp_path, '[defaults]\nemit = ["cpp"]\n' + spec(tmp_path, own, "ab"))
    pythons = (f"--python={one}" for one in (slow, openvino.python, environment("lite").python))
    done = confc("tune", path, *pythons, "--runtimes", "--write", "--json")
    (choice,) = json.loads(done.stdout)["targets"]
    assert (choice["python"], choice["dropped"]) == (str(openvino.python), ["ort.optimization"])
    assert "does not load" in choice["candidates"][-1]["problem"]
    assert tomli.loads(path.read_text())["targets"] == {"t": {"runtime": "openvino@2026.5"}}
    script = """
        import sys, deployment
        print(deployment.b.load(root=sys.argv[1]).run({"x": [[-1.0, 0, 1, 2]]})[0].tolist())
    """
    generated = build(tmp_path, path.read_text(), "--strict", "--set=defaults.emit=['python']")
    assert openvino.json(script, tmp_path, path=generated / "t") == [[0, 0, 1, 2]]
    assert (
        confc("tune", path, "--python", openvino.python, "--runtimes", "--model=a").returncode == 2
    )


@pytest.mark.runtime
@pytest.mark.parametrize(
    ("cost", "winner"),
    [
        ("time.sleep(0.1)", {}),
        ("while time.process_time() < start + 0.08: pass", {"ort.optimization": "extended"}),
    ],
    ids=["waiting", "work"],
)
def test_on_a_busy_machine_only_less_work_wins(tmp_path, monkeypatch, cost, winner):
    monkeypatch.setattr(timing.Load, "spoils", lambda *_: True)
    monkeypatch.setattr(space, "thread_counts", lambda _: [9])
    behaviour = f"""
        start = time.process_time()
        while time.process_time() < start + 0.015: pass
        if options.intra_op_num_threads not in (1, 9): time.sleep(0.05)
        if level == "ORT_ENABLE_ALL":
            {cost}
    """
    args = "--python", tampered(tmp_path, behaviour), "--write"
    status, found = trial("tune", tmp_path, spec(tmp_path, SETTLED), *args)
    (row,) = found["deployments"]
    assert (status, row["busy"], row["winner"], found["written"]) == (0, True, winner, bool(winner))
    assert ("warning", "not-tuned") in codes(found)


@linux
@pytest.mark.parametrize(
    ("others", "threads", "busy"), [(0.2, 4, False), (1, 4, True), (2, 1, False), (3.5, 1, True)]
)
def test_a_machine_is_busy_when_it_cant_spare_the_threads(others, threads, busy):
    load = timing.Load()
    load.usable, load.cpus, load.seconds, load.taken = 4, 4, 10, 10 * others
    assert SPOILS(load, threads) == busy


@linux
def test_only_the_cpus_of_the_mask_count(tmp_path):
    (tmp_path / "proc").mkdir()
    lines = ["cpu  9 9 9 9 9 9 9 9", "cpu0 9 9 9 9 9 9 9 9", "cpu1 1 2 4 999 999 8 16 32 1 1"]
    (tmp_path / "proc/stat").write_text("\n".join(lines))
    assert machine.cpu_use([1], tmp_path) == (1, 63 / os.sysconf("SC_CLK_TCK"))
