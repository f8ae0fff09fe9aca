"""A first_of's module, on the real ONNX Runtime and OpenVINO."""

import json
import shutil
import sys
import textwrap

import pytest

from tests.harness import MODELS, TINY_OUTPUT, assert_ruff_passes, build, environment, program, run
from tests.harness.targets import PRELUDE, beside_targets
from tests.outputs.test_generated import globals_used

pytestmark = pytest.mark.runtime

LOGGED = """
import logging
logged = []
logging.getLogger("confc").addFilter(lambda record: logged.append(record.getMessage()))
"""
WAYS = {
    "a Python to start": "",
    "frozen": "sys.frozen, sys.executable = True, os.path.abspath('python-application')",
    "embedded": "sys.executable = ''",
}


def played(folder, script, way="", runtime="onnxruntime", **options):
    return beside_targets(runtime, folder, f"{LOGGED}\n{way}\n{textwrap.dedent(script)}", **options)


def test_the_gpu_loses_to_the_cpu_and_the_api_is_any_targets(folder, tmp_path):
    found = played(
        folder,
        """
        import pathlib, pickle
        app = target("desktop")
        before = dict(app.net.INPUTS)
        app.check()
        assert "onnxruntime" not in sys.modules and "WHO" not in os.environ
        seen = []
        keywords = dict(root=pathlib.Path.cwd(), threads=np.int64(1), record=sys.argv[1])
        with app.net.load(customize=seen.append, **keywords) as model:
            outputs = model.clone().run({"x": x})
            try:
                model.run({"y": x})
            except app.InputError as error:
                assert isinstance(pickle.loads(pickle.dumps(error)), app.DeploymentError)
            else:
                raise AssertionError
        assert isinstance(model, app.Model) and "closed" in refusal(model.run, {"x": x})
        assert [type(app.other.config())] == list(map(type, seen))
        print(json.dumps({
            "y": pickle.loads(pickle.dumps(outputs))[model.output_names[0]].ravel().tolist(),
            "info": [model.info["threads"], app.MODELS["other"].load().info["target"]],
            "env": [os.environ.get(name) for name in ("SHARED", "WHO", "ONLY_GPU")],
            "inputs": [before["x"]["max"], app.net.INPUTS],
            "logged": logged,
        }))
        """.replace("sys.argv[1]", repr(str(tmp_path))),
    )
    assert found["y"] == pytest.approx(TINY_OUTPUT, abs=1e-4)
    assert found["info"] == [1, "cpu"]
    assert found["env"] == ["all", "cpu", None]
    assert found["inputs"] == [[4, 3, 8, 8], {}]
    (line,) = found["logged"]
    assert line.startswith("desktop runs on cpu. [windows] it is for windows-x86_64. [gpu] ")
    assert "CUDAExecutionProvider" in line
    assert len(list(tmp_path.glob("net/*.npz"))) == 1


def test_the_env_files_have_what_all_members_share(folder):
    assert (folder / "generated/desktop/app.env").read_text().splitlines()[1:] == ["SHARED=all"]


def test_apply_env_sets_the_variables_of_the_likeliest_member(folder):
    script = """
        app = target("desktop")
        app.apply_env()
        print(json.dumps([os.environ["WHO"], "ONLY_GPU" in os.environ]))
    """
    assert played(folder, script) == ["cpu", False]


def test_without_another_process_a_losers_variables_are_taken_back(folder):
    script = """
        app = target("desktop")
        app._spawned = app._forked = lambda request: None
        warnings.simplefilter("error")
        chosen = app.net.load().info["target"]
        print(json.dumps([chosen, os.environ["WHO"], "ONLY_GPU" in os.environ]))
    """
    assert played(folder, script) == ["cpu", "cpu", False]


@pytest.mark.parametrize(("runtime", "winner"), [("openvino", "intel"), ("onnxruntime", "cpu")])
def test_across_runtimes(folder, runtime, winner):
    script = """
        model = target("mixed").net.load()
        print(json.dumps([model.info["target"], model.run({"x": x})[0].ravel().tolist(), logged]))
    """
    chosen, y, logged = played(folder, script, runtime=runtime)
    assert (chosen, y) == (winner, pytest.approx(TINY_OUTPUT, abs=1e-4))
    assert ["No module named 'openvino'" in line for line in logged] == [True] * (winner == "cpu")


@pytest.mark.parametrize("way", WAYS)
def test_a_load_that_kills_loses_and_so_does_a_member_that_fails_another_model(folder, way):
    script = """
        chosen = target("careful").net.load().info["target"]
        print(json.dumps([chosen, logged, "deadly.so" in open("/proc/self/maps").read()]))
    """
    chosen, (line,), opened = played(folder, script, WAYS[way])
    assert (chosen, opened) == ("cpu", False)
    assert "[deadly] it would kill the process (SIGABRT) while loading net." in line
    assert "[half] half/other: " in line


KILLERS = {
    "SIGILL": "os.kill(os.getpid(), 4)",
    "status 3": "os._exit(3)",
    "SystemExit": "sys.exit(1)",
    "SIGABRT": "assert 'onnxruntime' in sys.modules; os.abort()",  # a clash
}


@pytest.mark.parametrize("way", list(WAYS)[:2])
@pytest.mark.parametrize("end", KILLERS)
def test_an_import_that_kills_does_not_get_the_chance(folder, tmp_path, end, way):
    (tmp_path / "openvino.py").write_text(f"import os, sys\n{KILLERS[end]}")
    script = f"""
        import onnxruntime
        sys.path.insert(0, {str(tmp_path)!r})
        print(json.dumps([target("mixed").net.load().info["target"], logged]))
    """
    chosen, (line,) = played(folder, script, WAYS[way])
    assert chosen == "cpu" and end in line


def test_a_frozen_application_starts_itself_only_if_it_expects_that(folder, tmp_path):
    """Where there is no fork. multiprocessing's own Python stands in for the application."""
    script = """
        import multiprocessing, sys
        from generated.careful import app
        def main():
            app._forked, sys.frozen = lambda request: None, False
            app._spawned = app._forked
            print(app._try_apart("deadly", ["net"], {}).kind)
    """
    for call, kind in ("pass", "unknown"), ("multiprocessing.freeze_support()", "lost"):
        start = f"{call}\nif __name__ == '__main__':\n    main()"
        (tmp_path / "main.py").write_text(textwrap.dedent(script) + start)
        done = environment("onnxruntime").run(tmp_path / "main.py", path=folder, cwd=folder)
        assert done.stdout == f"{kind}\n"


def test_a_runtime_that_only_the_application_can_import_is_tried_in_a_fork(folder):
    script = """
        import importlib.machinery as machinery
        paths = [path for path in sys.path if "site-packages" in path]
        sys.path[:] = [path for path in sys.path if path not in paths]
        class Finder:
            def find_spec(name, path=None, target=None):
                return machinery.PathFinder.find_spec(name, path or paths)
        sys.meta_path.append(Finder)
        print(json.dumps(target("careful").net.load().info["target"]))
    """
    assert played(folder, script) == "cpu"


def test_an_import_that_hangs_loses(folder, tmp_path):
    (tmp_path / "openvino.py").write_text("import signal\nsignal.alarm(1)\nsignal.pause()")
    script = f"""
        sys.path.insert(0, {str(tmp_path)!r})
        print(json.dumps([target("mixed").net.load().info["target"], logged]))
    """
    assert played(folder, script) == [
        "cpu",
        ["mixed runs on cpu. [intel] it hangs while starting its runtime."],
    ]


def test_where_none_loads_every_model_or_none_works(folder):
    script = """
        partly, hopeless = target("partly"), target("hopeless")
        chosen = partly.net.load().info["target"]
        print(json.dumps([chosen, refusal(partly.other.load), refusal(hopeless.net.load), logged]))
    """
    chosen, later, none, (line,) = played(folder, script)
    assert chosen == "half" and later.startswith("half/other: ") and "[half] half/other" in line
    assert none.startswith("no member of hopeless works here. [gpu] ") and "[deadly] " in none


def test_a_damaged_model_or_a_bad_call_is_raised_and_chooses_nothing(folder):
    script = """
        app, desktop = target("damaged"), target("desktop")
        def spoil(config):
            config.optimized_model_filepath = "no/such/folder/model.onnx"
        print(json.dumps([
            refusal(app.net.load),
            refusal(app.net.load, root="cut"),
            refusal(desktop.net.load, threads=0),
            refusal(target("careful").net.load, customize=spoil)[:9],
            logged,
        ]))
    """
    absent, cut, threads, spoilt, logged = played(folder, script)
    assert absent.startswith("own/net: can't read") and cut.startswith("own/net: ")
    assert threads == "threads must be an int of 1 or more, not 0."
    assert (spoilt, logged) == ("cpu/net: ", [])


def test_threads_and_forks_share_one_choice(folder):
    script = """
        import concurrent.futures, subprocess
        app, started, start = target("desktop"), [], subprocess.Popen
        subprocess.Popen = lambda *args, **options: started.append(1) or start(*args, **options)
        with concurrent.futures.ThreadPoolExecutor(6) as pool:
            models = list(pool.map(lambda loader: loader.load(), [app.net, app.other] * 3))
        if not os.fork():
            os._exit(app.other.load().info["target"] != "cpu" or len(started) != 2)
        chosen = {model.info["target"] for model in models}
        print(json.dumps([*chosen, len(started), len(logged), os.wait()[1]]))
    """
    assert played(folder, script) == ["cpu", 2, 1, 0]


def test_a_fork_during_the_choice_does_not_wait_for_it(folder):
    script = """
        import signal, threading
        app, inside, go = target("desktop"), threading.Event(), threading.Event()
        wait = lambda config: (inside.set(), go.wait())
        thread = threading.Thread(target=app.net.load, kwargs={"customize": wait})
        thread.start()
        inside.wait()
        if not os.fork():
            signal.alarm(100)
            os._exit(app.other.load().info["target"] != "cpu")
        go.set()
        print(os.wait()[1])
    """
    assert played(folder, script) == 0


IMPORTS = {
    "by its path": """
        import importlib.util
        spec = importlib.util.spec_from_file_location("any", "package/app.py")
        app = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(app)
    """,
    "from a zip": "sys.path.insert(0, 'all.zip')\nimport app",
    "from a package that loads": "from package import app",
}


@pytest.mark.parametrize("how", IMPORTS)
def test_however_it_is_imported(folder, tmp_path, how):
    shutil.copytree(folder / "generated/careful", tmp_path / "package")
    shutil.make_archive(tmp_path / "all", "zip", tmp_path / "package")
    (tmp_path / "package/__init__.py").write_text("from . import app\napp.net.load()")
    script = f"{textwrap.dedent(IMPORTS[how])}\nprint(json.dumps(app.net.load().info['target']))"
    assert played(tmp_path, script, env={"CONFC_ROOT": str(folder)}) == "cpu"


def test_paddle_on_a_cpu_without_avx(tmp_path):
    """Frozen, since a fork stays in the emulator and another Python would not."""
    text = f"""
        name = "app"
        [models.net]
        path = ["{MODELS}/tiny.onnx", "{MODELS}/tiny-pdmodel"]
        [targets.fast]
        runtime = "paddle@3.3"
        [targets.plain]
        runtime = "onnxruntime@1.32"
        [targets.any]
        first_of = ["fast", "plain"]
    """
    build(tmp_path, text)
    script = f"""{PRELUDE}\nsys.frozen = True\nmodel = target("any").net.load()
print(json.dumps([model.info["target"], "paddle" in sys.modules]))"""
    python = [program("qemu-x86_64"), "-cpu", "Nehalem", environment("pipelines").python]
    done = run([*python, "-c", script], cwd=tmp_path, env={"OPENBLAS_CORETYPE": None})
    assert json.loads(done.stdout) == ["plain", False]
    assert "[fast] " in done.stderr and "AVX" in done.stderr


def test_it_is_typed_clean_and_takes_no_name_from_a_model(folder, tmp_path):
    import symtable

    from confc.checks.names import name_problem

    assert_ruff_passes(folder / "generated/mixed")
    module = folder / "generated/mixed/app.py"
    used = globals_used(symtable.symtable(module.read_text(), "app.py", "exec"))
    free = {w for w in used if w[0] != "_" and not name_problem("model", w, ("python",), "")}
    assert free == {"net", "other", "annotations", "InputError"}
    environment("python-3.7").run("import app", path=module.parent)

    (tmp_path / "main.py").write_text(
        "import app\nwith app.net.load() as model:\n"
        "    print(model.run({})['y'].shape)\n    model.runs({})\napp.net.load(thread=1)\n"
    )
    mypy = [sys.executable, "-m", "mypy", "--strict", "main.py"]
    done = run(mypy, cwd=tmp_path, env={"MYPYPATH": str(module.parent)}, check=False)
    errors = [line.split(": ")[0] for line in done.stdout.splitlines() if ": error: " in line]
    assert errors == ["main.py:4", "main.py:5"]
