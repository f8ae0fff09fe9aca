"""Text in any string of a spec is a string in generated code, and never anything else."""

import ast
import json
import re
import shlex
import shutil
import sys

import onnx
import pytest

from confc import compile_spec
from confc.outputs.engine import QUOTING
from confc.pipeline import joined_schema
from confc.rules import vocabulary
from tests.harness import (
    MODELS,
    TINY_OUTPUT,
    build,
    compile_c,
    compile_cpp,
    confc,
    environment,
    onnxruntime_flags,
    program,
    run,
    write_spec,
)
from tests.harness.texts import CONTROLS, every_piece, texts, toml

MARK = "zqmarkqz"
NATIVE = (".hpp", ".h")
# Between them, these are concerned by every key that takes free text.
TARGETS = [
    ("onnxruntime@1.32", "m.onnx", {}),
    ("onnxruntime@1.32", "m.onnx", {"device": "gpu", "engine": "tensorrt"}),
    ("onnxruntime@1.32", "m.onnx", {"engine": "openvino"}),
    ("openvino@2026.5", "m.onnx", {}),
    ("paddle@2.6", "m.pdmodel", {"emit": ["python", "cpp", "c"]}),
    ("paddle@2.6", "m.pdmodel", {"engine": "lite"}),
    ("paddle@3.3", "m.json", {}),
    ("paddle@3.3", "m.pdmodel", {"device": "gpu", "precision": "fp16"}),
    ("paddle@3.3", "m.pdmodel", {"precision": "bf16"}),
    ("paddle@3.3", "m.pdmodel", {"precision": "int8"}),
    ("paddle@3.3", "m.pdmodel", {"device": "gpu", "engine": "tensorrt"}),
    ("paddle@3.3", "m.pdmodel", {"device": "gpu", "engine": "tensorrt", "emit": ["c"]}),
    ("paddle@3.3", "m.pdmodel", {"device": "kunlunxin"}),
    ("fastdeploy@1.0.7", "m.pdmodel", {"device": "gpu", "engine": "tensorrt"}),
    ("fastdeploy@1.0.7", "m.onnx", {"device": "gpu", "backend": "tensorrt"}),
    ("fastdeploy@1.0.7", "m.onnx", {"backend": "openvino"}),
    ("fastdeploy@1.0.7", "m.pdmodel", {"device": "kunlunxin"}),
    ("fastdeploy@1.0.7", "m.pdmodel", {"device": "timvx"}),
    ("fastdeploy@1.0.7", "m.onnx", {"backend": "openvino", "openvino.device": "HETERO:GPU,CPU"}),
    ("lite@2.13", "m.pdmodel", {}),
    ("lite@2.13", "m.pdmodel", {"device": "gpu", "platform": "macos-arm64"}),
    ("lite@2.13", "m.pdmodel", {"device": "gpu", "platform": "android-arm64"}),
    ("lite@2.13", "m.pdmodel", {"device": "ascend"}),
    ("lite@2.13", "m.pdmodel", {"device": "kunlunxin"}),
]  # fmt: skip


def value_with(schema, text):
    """TOML for a value that holds the text; None if the schema has no room for free text."""
    kinds = schema.get("type", ())
    if "string" in kinds and not {"enum", "pattern"} & set(schema):
        path = schema.get("x-kind") == "path"
        return toml(text.replace("{", "{{").replace("}", "}}") if path else text)
    if "required" in schema and "x-kind" not in schema:
        parts = {name: value_with(part, text) for name, part in schema["properties"].items()}
        pairs = ", ".join(f"{name} = {value or 0}" for name, value in parts.items())
        return f"{{ {pairs} }}" if any(parts.values()) else None
    inner = value_with(schema["items"], text) if "items" in schema else None
    return inner and f"[{inner}]"


def line_with(key, text):
    if key.table is None:
        value = value_with(key.schema, text)
        return value and f"{key.name} = {value}"
    if key.name == "inputs":
        return f"inputs.{toml(text)} = {{ shape = [1] }}"
    name = "NAME" if "pattern" in key.table.get("propertyNames", {}) else toml(text)
    value = value_with(key.schema, text)
    return value and f"{key.name}.{name} = {value}"


# These name something else in the spec, a runtime or a place, so that other text is an error.
REFERENCES = ("allow", "extends", "first_of", "only", "runtime", "lite.places")
FREE = [
    key
    for key in joined_schema().keys.values()
    if key.name not in REFERENCES and line_with(key, "a")
]


def compiled(folder, target, key, text):
    runtime, path, settings = target
    codes = [code for code, row in vocabulary.CODES.items() if row.allow]
    allowed = [code for code in codes if code not in ("no-effect", "unsupported-setting")]
    lines = ["[models.net]", f'path = "{path}"', "[targets.t]", f'runtime = "{runtime}"']
    lines += [f"{name} = {json.dumps(value)}" for name, value in settings.items()]
    lines.append(f"allow = {json.dumps(allowed)}")
    if key.group == "model":
        lines += ["[targets.t.models.net]", f'format = "{DIALECTS[path]}"']
        text += path[1:] * (key.name == "path")
    lines.append(line_with(key, text))
    return compile_spec(write_spec(folder, "\n".join(lines)))


DIALECTS = {"m.onnx": "onnx", "m.pdmodel": "pdmodel", "m.json": "pir"}
_C_TOKEN = re.compile(
    r"""("(?:[^"\\\n]|\\.)*")|//[^\n]*|/\*.*?\*/|('(?:[^'\\]|\\.)+'|\w+|\S)""", re.S
)


def skeleton_and_strings(path, content):
    """The code without its strings, and the strings. A C literal is left for the compiler."""
    content = re.sub(rb"\b\d{8,10}(?=U?\b)", b"0", content)  # a checksum of the spec's inputs
    if path.endswith(".py"):
        tree, strings = ast.parse(content), []
        for node in ast.walk(tree):
            if isinstance(node, ast.Constant) and isinstance(node.value, str):
                strings.append(node.value)
                node.value = ""
        return ast.dump(tree), strings
    if path.endswith(".sh"):
        parts = re.split(r"(?s)<<'END'\n(.*?)\nEND\n", content.decode())  # Python, at odd indices
        words = shlex.split("\n".join(parts[::2]), comments=True)
        code, strings = skeleton_and_strings(".py", "\n".join(parts[1::2]).encode())
        return (len(words), code), words + strings
    text = content.decode("ascii")
    assert not re.search(r"\?\?[=/'()!<>-]|//.*\\\s*\n", text), "a trigraph, or a joined comment"
    tokens = _C_TOKEN.findall(text)
    skeleton = ['""' if string else other for string, other in tokens if string or other]
    return skeleton, [string for string, _ in tokens if string]


def evaluated(folder, literals, compile=compile_c, *flags):
    """What the compiler makes of each literal."""
    body = "".join(f"  fwrite({literal}, 1, sizeof {literal}, file);\n" for literal in literals)
    source = f'#include <stdio.h>\nint main(void) {{\n  FILE* file = fopen("out", "wb");\n{body}'
    run([compile(source + "  return fclose(file);\n}\n", folder / "print", *flags)], cwd=folder)
    return (folder / "out").read_bytes().decode().split("\0")[:-1]


@pytest.mark.runtime
@pytest.mark.parametrize("key", FREE, ids=lambda key: key.name)
def test_every_string_of_a_spec(tmp_path, key):
    """With other text in place of a plain word, the strings change by just that, and no code."""
    pairs, accepted = [], 0
    for index, target in enumerate(TARGETS):
        plain = compiled(tmp_path, target, key, MARK)
        if not plain.ok:
            continue
        # The start keeps its place in a sorted list, and the end leaves a path a file name.
        odd = texts((key.name, index), 3, "" if key.kind == "text" else CONTROLS)
        text = "zq" + "".join(odd).rstrip("/")
        if any(b"trt_profile" in content for content in plain.files.values()):
            text = re.sub("[:,]", "", text)  # a name with these gets a warning, and no profile
        result = compiled(tmp_path, target, key, text)
        assert result.ok or any(one.severity == "error" and one.line for one in result.diagnostics)
        accepted += result.ok
        for path in (path for path in result.files if path.endswith((".py", ".sh", *NATIVE))):
            code, before = skeleton_and_strings(path, plain.files[path])
            changed, after = skeleton_and_strings(path, result.files[path])
            assert changed == code, (target, text)
            both = zip(before, after, strict=True)
            pairs += [(path, text, old, new) for old, new in both if old != new or MARK in old]
    assert accepted, "no target of TARGETS takes this key"
    literals = list({one for path, _, *pair in pairs if path.endswith(NATIVE) for one in pair})
    values = dict(zip(literals, evaluated(tmp_path, literals), strict=True))
    for path, text, before, after in pairs:
        if path.endswith(NATIVE):
            before, after = values[before], values[after]
        if MARK in before or not re.search("[0-9a-f]{16}", before):  # else a cache's key
            # Some runtimes take their options as JSON inside a string.
            spelt = json.dumps(text)[1:-1] if before.startswith('{"') else text
            assert after == before.replace(MARK, spelt), path


ALL = [*every_piece(), *texts("literals", 500)]


def test_python_literals():
    source = f"[{', '.join(map(QUOTING['python'], ALL))}]"
    assert ast.literal_eval(source.encode().decode()) == ALL


@pytest.mark.runtime
@pytest.mark.parametrize(("language", "compile"), [("c", compile_c), ("cpp", compile_cpp)])
def test_c_literals(tmp_path, language, compile):
    assert evaluated(tmp_path, list(map(QUOTING[language], ALL)), compile, "-trigraphs") == ALL


@pytest.mark.runtime
def test_cmake_literals(tmp_path):
    lines = [f"file(WRITE {n}.txt {QUOTING['cmake'](text)})\n" for n, text in enumerate(ALL)]
    (tmp_path / "write.cmake").write_bytes("".join(lines).encode())
    run([program("cmake"), "-P", "write.cmake"], cwd=tmp_path)
    assert [(tmp_path / f"{n}.txt").read_bytes().decode() for n in range(len(ALL))] == ALL


RUN_PYTHON = """
    import json, os, deployment, numpy as np
    (name,) = deployment.net.INPUTS
    x = np.arange(192, dtype=np.float32).reshape(1, 3, 8, 8) / 192
    (y,) = deployment.net.load().run({name: x})
    print(json.dumps([name, os.environ["V"], y.ravel().tolist()]))
"""
RUN_CPP = """
#include "deployment.hpp"
int main() {
  const std::string name = deployment::net::kInputs.begin()->first;
  deployment::net::Load().Run({{name, {deployment::DataType::kFloat32, {1, 3, 8, 8}}}});
  std::ofstream("out") << name << '\\0' << std::getenv("V");
}
"""


@pytest.mark.runtime
def test_a_model_with_odd_names_runs(tmp_path):
    file = "".join(texts("file", 12, CONTROLS + "/"))[:80] + ".onnx"
    name, value = "".join(texts("input", 40, CONTROLS)), "".join(texts("value", 40))
    model = onnx.load(MODELS / "tiny.onnx")
    model.graph.input[0].name = model.graph.node[0].input[0] = name
    onnx.save(model, tmp_path / file)
    generated = build(
        tmp_path,
        f"""
        [models.net]
        path = {toml(file.replace("{", "{{").replace("}", "}}"))}
        inputs.{toml(name)}.shape = [1, 3, 8, 8]
        [targets.t]
        runtime = "onnxruntime@1.32"
        emit = ["python", "cpp"]
        env.V = {toml(value)}
        """,
    )
    found = environment("onnxruntime").json(RUN_PYTHON, path=generated / "t", cwd=tmp_path)
    assert found == [name, value, pytest.approx(TINY_OUTPUT, abs=1e-4)]
    app = compile_cpp(RUN_CPP, tmp_path / "app", *onnxruntime_flags(), include=[generated / "t"])
    run([app], cwd=tmp_path)
    assert (tmp_path / "out").read_bytes().decode() == f"{name}\0{value}"


SPEC = """
    models.net.path = "tiny.onnx"
    [targets.t]
    runtime = "onnxruntime@1.32"
    emit = ["env", "sh", "python", "cpp", "systemd", "powershell", "configmap"]
"""


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such file names")
def test_the_name_of_the_spec_changes_no_file(tmp_path):
    shutil.copy(MODELS / "tiny.onnx", tmp_path)
    spec = write_spec(tmp_path, SPEC)
    expected = compile_spec(spec).files
    for index, text in enumerate([*texts("spec", 20, "/"), "\udcff"]):
        spec = spec.rename(tmp_path / f"{text}.toml")
        assert confc("build", spec, "-o", tmp_path / str(index)).returncode == 0
        assert {path: (tmp_path / str(index) / path).read_bytes() for path in expected} == expected
        assert confc("build", spec, "-o", tmp_path / str(index), "--check").returncode == 0


@pytest.mark.parametrize("place", ["name", "models", "targets"])
def test_no_name_leads_out_of_the_folder(tmp_path, place):
    escapes = [
        "..",
        "../a",
        "a/../../b",
        str(tmp_path / "a"),
        "a/b",
        "a\\b",
        "C:a",
        ".",
        "a\n",
        "a",
    ]
    statuses = set()
    for text in map(toml, [*escapes, *texts(place, 40)]):
        spec = {
            "name": f"name = {text}\n{SPEC}",
            "models": SPEC.replace("models.net", f"models.{text}"),
            "targets": SPEC.replace("targets.t", f"targets.{text}"),
        }[place]
        statuses.add(confc("build", write_spec(tmp_path / "in/here", spec)).returncode)
        for file in filter(lambda path: path.is_file(), tmp_path.rglob("*")):
            path = file.relative_to(tmp_path).as_posix()
            assert re.fullmatch(r"in/here/(confc.toml|generated/(\w+/[\w.]+|\.confc.*))", path)
    assert statuses == {0, 1}
