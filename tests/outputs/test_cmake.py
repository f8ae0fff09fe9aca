"""The generated CMake file, on real CMake."""

import os
import shutil
import sys
from pathlib import Path

import pytest

from tests.harness import (
    MODELS,
    build,
    check,
    compile_cpp,
    confc,
    program,
    run,
)

CONFC = Path(sys.executable).with_name("confc")


def touch(root, *files):
    for file in files:
        (root / file).parent.mkdir(parents=True, exist_ok=True)
        (root / file).touch()


def project(folder, includes, target="confc::app"):
    """A project that compiles nothing, and writes down what the target hands to its users."""
    properties = ("INCLUDE_DIRECTORIES", "LINK_LIBRARIES", "LINK_DIRECTORIES")
    lines = [
        "cmake_minimum_required(VERSION 3.16)",
        "project(app CXX)",
        *(f"include(generated/{name}/app.cmake)" for name in includes),
        *(f"get_target_property(v{i} {target} INTERFACE_{p})" for i, p in enumerate(properties)),
        'file(WRITE "${CMAKE_BINARY_DIR}/usage" "${v0};${v1};${v2}")',
    ]
    (folder / "CMakeLists.txt").write_text("\n".join(lines))


def cmake(folder, *arguments, check=True):
    return run([program("cmake"), *arguments], cwd=folder, check=check)


def usage(folder):
    return {os.path.normpath(item) for item in (folder / "build/usage").read_text().split(";")}


SDKS = {
    "onnxruntime": (
        'runtime = "onnxruntime@1.32"\npath = "m.onnx"\nemit = ["cpp", "cmake"]',
        "ONNXRUNTIME_ROOT",
        ["include/onnxruntime_cxx_api.h", "lib/libonnxruntime.so"],
        ["include", "lib/libonnxruntime.so"],
    ),
    "onnxruntime-nuget": (
        'runtime = "onnxruntime@1.32"\npath = "m.onnx"\nemit = ["cpp", "cmake"]',
        "ONNXRUNTIME_ROOT",
        [
            "build/native/include/onnxruntime_cxx_api.h",
            "runtimes/linux-arm64/native/libonnxruntime.so",
            "runtimes/linux-x64/native/libonnxruntime.so",
        ],
        ["build/native/include", "runtimes/linux-x64/native/libonnxruntime.so"],
    ),
    "paddle": (
        'runtime = "paddle@3.3"\npath = "m.json"\nemit = ["cpp", "cmake"]',
        "PADDLE_ROOT",
        [
            "paddle/include/paddle_inference_api.h",
            "paddle/lib/libpaddle_inference.so",
            "third_party/install/onednn/lib/a",
        ],
        ["paddle/include", "paddle/lib/libpaddle_inference.so", "third_party/install/onednn/lib"],
    ),
    "paddle-c": (
        'runtime = "paddle@2.6"\npath = "m.pdmodel"\nemit = ["c", "cmake"]',
        "PADDLE_C_ROOT",
        ["paddle/include/pd_inference_api.h", "paddle/lib/libpaddle_inference_c.so"],
        ["paddle/include", "paddle/lib/libpaddle_inference_c.so"],
    ),
    "lite": (
        'runtime = "lite@2.13"\npath = "m.pdmodel"\nemit = ["cpp", "cmake"]',
        "LITE_ROOT",
        [
            "cxx/include/paddle_api.h",
            "cxx/lib/libpaddle_light_api_shared.so",
            "cxx/lib/libpaddle_full_api_shared.so",
        ],
        ["cxx/include", "cxx/lib/libpaddle_full_api_shared.so"],
    ),
    "lite-nb": (
        'runtime = "lite@2.13"\npath = "m.nb"\nemit = ["cpp", "cmake"]',
        "LITE_ROOT",
        ["cxx/include/paddle_api.h", "cxx/lib/libpaddle_light_api_shared.so"],
        ["cxx/include", "cxx/lib/libpaddle_light_api_shared.so"],
    ),
    "fastdeploy": (
        'runtime = "fastdeploy@1.0.7"\npath = "m.onnx"\nemit = ["cpp", "cmake"]',
        "FASTDEPLOY_INSTALL_DIR",
        ["include/a", "lib/libfastdeploy.so"],
        ["include", "lib/libfastdeploy.so"],
    ),
}
FASTDEPLOY_CMAKE = """
set(FASTDEPLOY_INCS ${CMAKE_CURRENT_LIST_DIR}/include)
set(FASTDEPLOY_LIBS ${CMAKE_CURRENT_LIST_DIR}/lib/libfastdeploy.so)
"""


@pytest.mark.runtime
@pytest.mark.parametrize("name", SDKS)
def test_the_sdk_is_found(tmp_path, name):
    """Empty files stand where each SDK has its own; the example application links real ones."""
    target, variable, files, expected = SDKS[name]
    sdk = tmp_path / "the sdk"
    touch(sdk, *files)
    (sdk / "FastDeploy.cmake").write_text(FASTDEPLOY_CMAKE)
    build(tmp_path, f'name = "app"\n[models.net]\n[targets.t]\n{target}')
    project(tmp_path, ["t"])
    nowhere_else = ["-DCONFC_REBUILD=OFF", "-DCMAKE_FIND_USE_CMAKE_SYSTEM_PATH=OFF"]
    assert variable in cmake(tmp_path, "-B", "build", *nowhere_else, check=False).stderr
    cmake(tmp_path, "-B", "build", f"-D{variable}={sdk}")
    assert usage(tmp_path) >= {str(tmp_path / "generated/t"), *(str(sdk / x) for x in expected)}


SPEC = """
name = "app"
include = "shared.toml"
models.net.path = "tiny.onnx"
[targets.a]
[targets.b-2]
"""
SHARED = '[defaults]\nruntime = "onnxruntime@1.32"\nemit = ["cpp", "cmake"]\n'


def configured(folder, spec_name, *options):
    folder.mkdir(exist_ok=True)
    shutil.copy(MODELS / "tiny.onnx", folder)
    (folder / spec_name).write_text(SPEC)
    (folder / "shared.toml").write_text(SHARED)
    assert confc("build", folder / spec_name, *options).returncode == 0
    touch(folder, *SDKS["onnxruntime"][2])
    project(folder, ["a", "b_2", "a"], "app::b_2")
    cmake(folder, "-B", "build", f"-DONNXRUNTIME_ROOT={folder}", f"-DCONFC_EXECUTABLE={CONFC}")


@pytest.mark.runtime
def test_a_change_runs_confc_again(tmp_path):
    folder = tmp_path / "a project"
    value = 'a;b "${c}" \\'
    configured(folder, "my spec.toml", "--set", f"defaults.env.V={value}")
    assert str(folder / "generated/b_2") in usage(folder)
    header = folder / "generated/b_2/app.hpp"
    before = header.stat().st_mtime_ns
    assert "Configuring" not in cmake(folder, "--build", "build").stdout
    assert header.stat().st_mtime_ns == before

    # An include that the first build did not know of is watched from then on.
    (folder / "more.toml").write_text("defaults.threads = 3")
    (folder / "shared.toml").write_text('include = "more.toml"\n' + SHARED)
    cmake(folder, "--build", "build")
    assert "threads = 3;" in header.read_text()
    (folder / "more.toml").write_text("defaults.threads = 5")
    cmake(folder, "--build", "build")
    assert "threads = 5;" in header.read_text()
    assert r'"a;b \"${c}\" \\"' in header.read_text()

    (folder / "tiny.onnx").write_text("")
    failed = cmake(folder, "--build", "build", check=False)
    assert failed.returncode != 0
    assert "error[bad-model]" in failed.stderr


@pytest.mark.runtime
def test_an_odd_name_for_the_spec_and_a_folder_without_one(tmp_path):
    name = "${a} \"'#)@b@;[\n模.toml"
    configured(tmp_path, name)
    (tmp_path / name).write_text(SPEC + "threads = 3")
    cmake(tmp_path, "build")
    assert "threads = 3;" in (tmp_path / "generated/b_2/app.hpp").read_text()
    cmake(tmp_path, "--build", "build")
    (tmp_path / name).unlink()
    assert "used as it is" in cmake(tmp_path, "build").stdout


def test_the_file_is_the_same_wherever_the_project_is(tmp_path):
    spec = SPEC.replace('include = "shared.toml"', "") + SHARED
    files = [build(tmp_path / place, spec) / "a/app.cmake" for place in ("here", "far/away")]
    assert files[0].read_bytes() == files[1].read_bytes()


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such file names")
def test_a_spec_whose_name_is_not_utf8_is_not_built_again(tmp_path):
    spec = tmp_path / "\udcff.toml"
    spec.write_text(SPEC.replace('include = "shared.toml"', "") + SHARED)
    assert confc("build", spec).returncode == 0
    assert "execute_process" not in (tmp_path / "generated/a/app.cmake").read_text()


def test_cmake_needs_a_header(tmp_path):
    spec = SPEC.replace('include = "shared.toml"', "") + SHARED.replace("cpp", "python")
    (error,) = (one for one in check(tmp_path, spec) if one["severity"] == "error")
    assert 'add "cpp" or "c"' in error["help"]


@pytest.mark.runtime
def test_configuring_without_the_model_keeps_the_way_round_its_fault(tmp_path):
    shutil.copytree(MODELS / "upsample-pir4", tmp_path / "net")
    (tmp_path / "net/inference.yml").write_text("Global: {model_name: PP-OCRv4_mobile_det}")
    target = '[targets.t]\nruntime = "paddle@3.3"\nemit = ["cpp", "cmake"]\n'
    header = build(tmp_path, f'name = "app"\nmodels.net.path = "net"\n{target}') / "t/app.hpp"
    shutil.rmtree(tmp_path / "net")
    (tmp_path / "confc.toml").write_text((tmp_path / "confc.toml").read_text() + "threads = 3")
    project(tmp_path, ["t"])
    # It builds the spec before it looks for the SDK, which is not here.
    cmake(tmp_path, "-B", "build", f"-DCONFC_EXECUTABLE={CONFC}", check=False)
    assert "threads = 3;" in header.read_text() and "DeletePass" in header.read_text()


# As Paddle's builds for ARM do, it exports a part of std::filesystem that does not suit the caller.
OLD_FILESYSTEM = """
#include <cstdlib>
extern "C" void _ZNSt10filesystem7__cxx114path14_M_split_cmptsEv() { std::abort(); }
void Paddle() {}
"""


@pytest.mark.runtime
@pytest.mark.skipif(sys.platform != "linux", reason="it is about libstdc++")
def test_on_arm_the_standard_library_comes_before_paddle(tmp_path):
    touch(tmp_path, "sdk/include/paddle_inference_api.h", "sdk/lib/libpaddle_inference.so")
    compile_cpp(OLD_FILESYSTEM, tmp_path / "sdk/lib/libpaddle_inference.so", "-shared", "-fPIC")
    build(tmp_path, f'name = "app"\n[models.net]\n[targets.t]\n{SDKS["paddle"][0]}')
    main = 'int main() { Paddle(); std::filesystem::path("a/b"); }'
    (tmp_path / "main.cc").write_text(f"#include <filesystem>\nvoid Paddle();\n{main}")
    lines = [
        "cmake_minimum_required(VERSION 3.16)",
        "project(app CXX)",
        "set(CMAKE_SYSTEM_PROCESSOR aarch64)",
        "include(generated/t/app.cmake)",
        "add_executable(main main.cc)",
        "target_link_libraries(main PRIVATE confc::app)",
    ]
    (tmp_path / "CMakeLists.txt").write_text("\n".join(lines))
    cmake(tmp_path, "-B", "build", "-DCONFC_REBUILD=OFF", f"-DPADDLE_ROOT={tmp_path / 'sdk'}")
    cmake(tmp_path, "--build", "build")
    assert run([tmp_path / "build/main"], check=False).returncode == 0
