"""The examples build, and run as their comments say."""

import json
import os
import shutil
import sys

import pytest

from tests.harness import (
    ROOT,
    TINY_OUTPUT,
    confc,
    environment,
    onnxruntime_options,
    ppocr,
    program,
    run,
    tiny_input,
)
from tests.harness.pipelines import LINES, lay_out
from tests.harness.triton import serve
from tests.outputs.readers import kubectl_manifest

NAMES = sorted(spec.parent.name for spec in ROOT.glob("examples/*/confc.toml"))


def built(tmp_path, name, *options):
    ignored = shutil.ignore_patterns("generated", "build", "models")
    shutil.copytree(ROOT / "examples", tmp_path, ignore=ignored, dirs_exist_ok=True)
    done = confc("build", tmp_path / name / "confc.toml", "--json", *options)
    assert done.returncode == 0, done.stdout
    return tmp_path / name, json.loads(done.stdout)["diagnostics"]


def assert_prints(result, word):
    first, *numbers = result.stdout.split()
    assert (first, list(map(float, numbers))) == (word, pytest.approx(TINY_OUTPUT, abs=1e-4))


@pytest.mark.parametrize("name", NAMES)
def test_it_builds_without_a_word(tmp_path, name):
    _, diagnostics = built(tmp_path, name)
    expected = {"model-not-found"} if name in ("ocr", "paddleocr") else set()
    assert {one["code"] for one in diagnostics if one["severity"] != "note"} == expected


@pytest.mark.runtime
def test_ocr_fits_the_published_models(tmp_path):
    (tmp_path / "ocr/models").mkdir(parents=True)
    for name in "det", "rec":
        (tmp_path / "ocr/models" / name).symlink_to(ppocr()[name].paddle)
    built(tmp_path, "ocr", "--strict", "--target", "server", "--target", "t4")


@pytest.mark.runtime
@pytest.mark.parametrize(("target", "runtime"), [("ort", "onnxruntime"), ("openvino", "openvino")])
def test_one_application_on_two_runtimes(tmp_path, target, runtime):
    app, _ = built(tmp_path, "app")
    python = environment(runtime)
    assert_prints(python.run(app / "main.py", path=app / "generated" / target, cwd=app), target)

    sdk = [f"-DOpenVINO_DIR={python.site_packages}/openvino/cmake"]
    options = [f"-DDEPLOY={target}", *(onnxruntime_options() if target == "ort" else sdk)]
    path = {"PATH": os.pathsep.join([os.path.dirname(sys.executable), os.environ["PATH"]])}
    run([program("cmake"), "-B", "build", *options], cwd=app, env=path)
    run([program("cmake"), "--build", "build"], cwd=app, env=path)
    assert_prints(run([app / "build/app"], cwd=app), target)


@pytest.mark.runtime
def test_paddleocr_reads_a_page(tmp_path):
    lay_out(tmp_path / "paddleocr/models")
    folder, _ = built(tmp_path, "paddleocr", "--strict")
    where = {"path": folder / "generated/cpu", "cwd": folder}
    result = environment("pipelines").run(folder / "main.py", "models/page.png", **where)
    assert result.stdout.replace(" ", "").split() == [line.replace(" ", "") for line in LINES]


@pytest.mark.runtime
def test_the_fallback_says_why_it_left_the_gpu(tmp_path):
    folder, _ = built(tmp_path, "fallback")
    result = environment("onnxruntime").run(folder / "main.py", cwd=folder)
    assert_prints(result, "cpu")
    assert "desktop runs on cpu. [gpu] gpu/net: " in result.stderr


@pytest.mark.runtime
def test_the_dockerfile_copies_all_that_the_service_needs(tmp_path):
    folder, _ = built(tmp_path / "examples", "service")
    (tmp_path / "image").mkdir()
    for line in (folder / "generated/cpu/Dockerfile").read_text().splitlines():
        if line.startswith("COPY "):
            *sources, destination = json.loads(line[5:])
            for source in sources:
                shutil.copy(folder / source, tmp_path / "image" / destination)
    result = environment("onnxruntime").run(tmp_path / "image/main.py", cwd=tmp_path / "image")
    assert "'threads': 2" in result.stdout


@pytest.mark.runtime
def test_the_cluster_example_serves_and_kubectl_takes_its_manifests(tmp_path):
    example = ROOT / "examples/cluster"
    assert confc("pack", example / "confc.toml", "-o", tmp_path / "pack").returncode == 0
    lines = (example / "Dockerfile").read_text().splitlines()
    copied = dict(line.split()[:0:-1] for line in lines if line.startswith("COPY "))
    assert all((tmp_path / "pack" / source).exists() for source in copied.values())
    _, repository, *options = json.loads(lines[-1].removeprefix("CMD "))

    kinds = {}
    for text in (example / "kubernetes.yaml").read_text().split("---\n"):
        (tmp_path / "one.yaml").write_text(text)
        found = kubectl_manifest(tmp_path / "one.yaml")
        kinds[found["kind"]] = found["spec"]
    pod = kinds["Deployment"]["template"]
    assert kinds["Service"]["selector"] == pod["metadata"]["labels"]
    (container,) = pod["spec"]["containers"]

    with serve(tmp_path / "pack" / copied[repository.partition("=")[2]], *options) as server:
        for probe in "startupProbe", "readinessProbe", "livenessProbe":
            assert server.ask(container[probe]["httpGet"]["path"]) == {}
        (answer,) = server.infer("net", {"x": tiny_input()}).values()
    assert list(answer[0]) == pytest.approx(TINY_OUTPUT, abs=1e-4)
