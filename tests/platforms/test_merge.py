"""On each platform of a list, the one set of files is just what that platform would have alone."""

import ast
import json
import re

import pytest

from confc.outputs.merge import MERGERS
from tests.harness import MODELS, build, confc, program, run, spec, write_spec

X86, ARM, WINDOWS, MAC = "linux-x86_64", "linux-aarch64", "windows-x86_64", "macos-arm64"
MACROS = {
    X86: ["__linux__", "__x86_64__"],
    ARM: ["__linux__", "__aarch64__"],
    "android-arm64": ["__linux__", "__ANDROID__", "__aarch64__"],
    MAC: ["__ENVIRONMENT_MAC_OS_X_VERSION_MIN_REQUIRED__", "__aarch64__"],
    "ios-arm64": ["__ENVIRONMENT_IPHONE_OS_VERSION_MIN_REQUIRED__", "__aarch64__"],
    WINDOWS: ["_WIN32", "_M_X64"],
    "windows-arm64": ["_WIN32", "_M_ARM64"],
}
LISTS = {
    "onnxruntime@1.32": (list(MACROS), 'env.MODE = "a"'),
    "paddle@3.3": ([WINDOWS, ARM, X86, MAC], 'emit = ["python", "cpp", "c"]'),
    "openvino@2026.5": ([ARM, WINDOWS, X86], 'cache_dir = "cache"'),
    "lite@2.13": ([X86, "android-arm64", "ios-arm64", WINDOWS], ""),
    "fastdeploy@1.0.7": ([X86, WINDOWS, ARM], ""),
}


class OnPlatform(ast.NodeTransformer):
    def __init__(self, platform):
        self.names = {"_PLATFORM": platform}

    def visit_If(self, node):
        self.generic_visit(node)
        if not (test := ast.unparse(node.test)).startswith("_PLATFORM "):
            return node
        return node.body if eval(test, self.names) else node.orelse


def statements(text, platform):
    return [ast.unparse(node) for node in OnPlatform(platform).visit(ast.parse(text)).body]


def preprocessed(text, platform):
    text = re.sub(r"#\s*include", "include", text).replace("#pragma once", "")
    macros = [f"-D{name}" for name in MACROS[platform]]
    return run([program("cpp"), "-undef", "-nostdinc", "-P", *macros], input=text).stdout.split()


@pytest.mark.runtime
@pytest.mark.parametrize("runtime", LISTS)
def test_each_platform_gets_its_own_code(tmp_path, runtime):
    platforms, more = LISTS[runtime]
    paths = [MODELS / "tiny-pdmodel", MODELS / "tiny.onnx"]

    def files(folder, platform):
        text = spec(runtime, f"platform = {json.dumps(platform)}\n{more}", paths)
        return build(tmp_path / folder, text) / "t"

    together = files("together", platforms)
    for platform in platforms:
        alone = files(platform, platform)
        for header in alone.glob("*.h*"):
            ours = (together / header.name).read_text()
            assert preprocessed(ours, platform) == preprocessed(header.read_text(), platform)
        theirs = statements((alone / "app.py").read_text(), platform)
        ours = statements((together / "app.py").read_text(), platform)
        assert [one for one in ours if one in theirs] == theirs
        spare = [one for one in ours if one not in theirs]
        assert all(one.startswith(("def ", "@", "import ", "_PLATFORM =")) for one in spare)


@pytest.mark.runtime
def test_cmake_takes_the_branch_of_its_system(tmp_path):
    start = "if(NOT X)\n\n  set(X 1)\nendif()\n\nif(X)\n\n"
    texts = {name: f'{start}  message("{name}")\nendif()\n' for name in (WINDOWS, ARM, X86, MAC)}
    texts["windows-arm64"] = texts[ARM]
    (tmp_path / "one.cmake").write_text(MERGERS[".cmake"](texts))
    for name, system, processor in [
        (WINDOWS, "Windows", "AMD64"),
        (ARM, "Linux", "aarch64"),
        (ARM, "Windows", "ARM64"),
        (X86, "Linux", "x86_64"),
        (MAC, "Darwin", "arm64"),
    ]:
        machine = f"-DCMAKE_SYSTEM_NAME={system}", f"-DCMAKE_SYSTEM_PROCESSOR={processor}"
        assert run([program("cmake"), *machine, "-P", tmp_path / "one.cmake"]).stderr == f"{name}\n"


def test_merged_python_keeps_strings_branches_and_signatures():
    template = '''"""Doc."""
import os
def f(x{0}):
    if x:
        return """a
 {1}"""
    elif x is None:
        return {2}
    try:
        return x[0]
    except TypeError:
        return {2} + 1
'''
    texts = {WINDOWS: template.format("", "b", 1), X86: template.format("", "c", 2)}
    texts[ARM] = template.format(", y=0", "c", 3)
    for platform, text in texts.items():
        merged = MERGERS[".py"](texts).replace("= _platform()", f"= {platform!r}")
        exec(merged, ours := {})
        exec(text, theirs := {})
        assert [ours["f"](x) for x in (1, None, 0)] == [theirs["f"](x) for x in (1, None, 0)]


@pytest.mark.parametrize(
    ("system", "machine", "taken"),
    [
        ("linux", "x86_64", X86),
        ("linux", "aarch64", ARM),
        ("darwin", "arm64", MAC),
        ("darwin", "x86_64", MAC),
        ("win32", "[MSC v.1943 64 bit (AMD64)]", WINDOWS),
        ("win32", "[MSC v.1943 64 bit (ARM64)]", "windows-arm64"),
        ("freebsd14", "amd64", ARM),
    ],
)
def test_python_knows_its_platform(monkeypatch, system, machine, taken):
    platforms = [ARM, X86, MAC, "windows-arm64", WINDOWS]
    merged = MERGERS[".py"]({name: f'"""Doc."""\nwhich = "{name}"\n' for name in platforms})
    with monkeypatch.context() as patch:
        patch.setattr("sys.platform", system)
        patch.setattr("sys.version", machine)
        patch.setattr("os.uname", lambda: type("Name", (), {"machine": machine}))
        if system == "win32":
            patch.delattr("os.uname")
        exec(merged, names := {})
    assert names["which"] == taken


def test_a_template_sees_one_platform_at_a_time(tmp_path):
    (tmp_path / "templates").mkdir()
    (tmp_path / "templates/one.py.j2").write_text("{{ target.platform.split('-')[0] }}")
    (tmp_path / "templates/all.j2").write_text("{{ target.platforms | join(' ') }}")
    text = spec("onnxruntime@1.32", f"platform = {[X86, ARM, WINDOWS]}", "tiny.onnx")
    out = build(tmp_path, f'templates = "templates"\n{text}') / "t"
    assert (out / "all").read_text() == f"{X86} {ARM} {WINDOWS}"
    found = {file.relative_to(out).as_posix(): file.read_text() for file in out.rglob("one.py")}
    assert found == {"one.py": "linux", f"{WINDOWS}/one.py": "windows"}


def test_explain_shows_each_platform(tmp_path):
    path = write_spec(tmp_path, spec("paddle@3.2", f"platform = {[X86, ARM]}"))
    found = json.loads(confc("explain", path, "--json").stdout)["deployments"]
    onednn = {one["platform"]: one["settings"]["onednn.enabled"]["value"] for one in found}
    assert onednn == {X86: True, ARM: False}
