"""Packs that run with the originals deleted."""

import json
import shutil

import numpy as np
import onnx
import pytest

from tests.harness import (
    MODELS,
    ROOT,
    TINY_OUTPUT,
    compile_cpp,
    confc,
    environment,
    find_python,
    onnxruntime_flags,
    pipelines,
    published,
    run,
    tiny_input,
    write_spec,
)
from tests.harness.environments import uv
from tests.harness.triton import serve

pytestmark = pytest.mark.runtime

RUN = """
import json, sys, numpy, app
x = numpy.load(sys.argv[1])
print(json.dumps([one.load().run({"x": x})[0][0].tolist() for one in app.MODELS.values()]))
"""
CLIENTS = """
import sys
from concurrent.futures import ThreadPoolExecutor
import numpy as np, onnxruntime, tritonclient.http as triton

def text(seed):
    rng = np.random.default_rng(seed)
    ids = np.array([[101, *rng.integers(1000, 30000, (5, 5, 5, 9, 17, 40)[seed % 6]), 102]])
    return {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}

def ask(feed):
    inputs = [triton.InferInput(name, list(a.shape), "INT64") for name, a in feed.items()]
    for one in inputs:
        one.set_data_from_numpy(feed[one.name()])
    with triton.InferenceServerClient("127.0.0.1:" + sys.argv[1]) as client:
        return client.infer("embed", inputs).as_numpy("last_hidden_state")

texts = [text(seed) for seed in range(96)]
with ThreadPoolExecutor(12) as pool:
    answers = list(pool.map(ask, texts))
direct = onnxruntime.InferenceSession(sys.argv[2])
for feed, answer in zip(texts, answers, strict=True):
    (right,) = direct.run(None, feed)
    assert answer.shape == right.shape and abs(answer - right).max() < 1e-4
"""


def pack_and_move(tmp_path, text):
    """Whatever the test put under `original` is gone afterwards."""
    spec = write_spec(tmp_path / "original/project", text)
    done = confc("pack", spec, "-o", tmp_path / "original/pack")
    assert done.returncode == 0, done.stderr
    moved = (tmp_path / "original/pack").rename(tmp_path / "moved here")
    shutil.rmtree(tmp_path / "original")
    assert not any(path.is_symlink() for path in moved.rglob("*"))
    np.save(tmp_path / "x.npy", tiny_input())
    return moved


def test_triton_serves_a_moved_pack_of_minilm(tmp_path):
    (tmp_path / "original").mkdir()
    (tmp_path / "original/minilm.onnx").symlink_to(published.minilm())
    spec = """
    [models.embed]
    path = "../minilm.onnx"
    dims.batch_size = { min = 1, opt = 2, max = 8 }
    dims.sequence_length = { min = 1, opt = 16, max = 128 }
    [targets.cpu]
    runtime = "onnxruntime@1.32"
    emit = ["triton"]
    workers = 2
    warmup = true
    triton.queue_delay = "50ms"
    """
    repository = (pack_and_move(tmp_path, spec) / "triton").rename(tmp_path / "alone")
    with serve(repository, env={"CONFC_ROOT": tmp_path / "elsewhere"}) as server:
        environment("triton").run(CLIENTS, str(server.port), published.minilm())
        batches, log = server.batches("embed"), server.log.read_text()
    # Each instance's warm-up counts too, as one run of two rows.
    assert sum(size * times for size, times in batches.items()) == 96 + 4
    assert sum(batches.values()) < 96 + 2
    cpus = environment("triton").json(
        "import loader; print(loader._usable_cpus())", path=repository / "embed/1"
    )
    for instance in "embed_0_0", "embed_0_1":
        (line,) = (line for line in log.splitlines() if f"{instance}: {{" in line)
        assert f"'threads': {max(cpus // 2, 1)}" in line


def test_python_and_cpp_need_only_the_requirements(tmp_path):
    (shared := tmp_path / "original/shared/weights").mkdir(parents=True)
    apart = {"save_as_external_data": True, "location": "weights/all", "size_threshold": 0}
    onnx.save(onnx.load(MODELS / "tiny.onnx"), shared.parent / "apart.onnx", **apart)
    (tmp_path / "original/link").symlink_to(shared.parent)
    spec = f"""
    name = "app"
    models.apart.path = "../link/apart.onnx"
    models.net.path = "{shutil.copy(MODELS / "converted/tiny.ort", shared)}"
    targets.t.runtime = "onnxruntime@1.32"
    """
    pack, python = pack_and_move(tmp_path, spec), tmp_path / "venv/bin/python"
    uv("venv", "--no-project", "--python", find_python("3.11", "3.12", "3.13"), tmp_path / "venv")
    uv("pip", "install", "--python", python, "-r", pack / "requirements.txt")
    done = run([python, "-c", RUN, tmp_path / "x.npy"], env={"PYTHONPATH": pack})
    np.testing.assert_allclose(json.loads(done.stdout), [TINY_OUTPUT] * 2, atol=1e-4)

    source = '#include "app.hpp"\nint main() { app::apart::Load(); }'
    run([compile_cpp(source, tmp_path / "main", *onnxruntime_flags(), include=[pack])], cwd=pack)


@pytest.mark.parametrize(
    ("runtime", "recipe", "paths"),
    [
        ("openvino@2026.5", "openvino", ["converted/tiny.xml", "tiny-pdmodel"]),
        ("paddle@3.3", "paddle-3.3", ["tiny-pir4", "tiny-pdmodel"]),
    ],
)
def test_other_formats_bring_their_weights(tmp_path, runtime, recipe, paths):
    shutil.copytree(MODELS, tmp_path / "original/models")
    lines = [f'models.m{n}.path = "../models/{path}"' for n, path in enumerate(paths)]
    pack = pack_and_move(
        tmp_path, "\n".join(['name = "app"', f'targets.t.runtime = "{runtime}"', *lines])
    )
    answers = environment(recipe).json(RUN, tmp_path / "x.npy", path=pack)
    np.testing.assert_allclose(answers, [TINY_OUTPUT] * 2, atol=1e-4)


def test_pipelines_read_a_page(tmp_path):
    page = shutil.copy(pipelines.lay_out(tmp_path / "original") / "page.png", tmp_path)
    spec = """
    name = "ocr"
    models = { det.path = "../det", rec.path = "../rec" }
    targets.t = { runtime = "onnxruntime@1.32", emit = ["paddlex", "rapidocr"] }
    """
    script = """
    import json, sys, offline, ocr_paddlex, ocr_rapidocr
    (result,) = ocr_paddlex.PaddleOCR().predict(sys.argv[1])
    print(json.dumps([result["rec_texts"], ocr_rapidocr.RapidOCR()(sys.argv[1]).txts]))
    """
    pack, python = pack_and_move(tmp_path, spec), environment("pipelines")
    for lines in python.json(script, page, path=[pack, ROOT / "tests/pipelines/scripts"]):
        assert "".join(lines).replace(" ", "") == "".join(pipelines.LINES).replace(" ", "")
    wanted = pack / "requirements.txt"
    assert all(f"\n{name}>=" in wanted.read_text() for name in ("paddleocr", "paddlex", "rapidocr"))
    # Without an index, this passes only if the environment that just ran meets the requirements.
    uv("pip", "install", "--dry-run", "--no-index", "--python", python.python, "-r", wanted)
