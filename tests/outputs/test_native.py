"""What only generated C++ and C have. What they share with Python is in tests/conformance."""

import hashlib
import re

import numpy as np
import pytest

from confc.checks.names import name_problem
from tests.harness import MODELS, build, compile_c, compile_cpp, onnxruntime_flags, run, spec
from tests.runtimes.paddle import support

pytestmark = pytest.mark.runtime

STAND_INS = [support.series("3.3"), f"-I{support.NATIVE}"]
TENSORS = r"""
#include "app.hpp"

template <typename Action>
void Try(Action action) {
  try {
    action();
    std::cout << "ok\n";
  } catch (const app::InputError& error) {
    std::cout << error.what() << "\n";
  }
}

void Convert(const char* from, app::DataType type, std::int64_t count, app::DataType to) {
  app::Tensor tensor(type, {count});
  std::ifstream file(from, std::ios::binary);
  file.read(static_cast<char*>(tensor.bytes()), tensor.byte_size());
  const app::Tensor made = app::detail::Converted(tensor, to, {count});
  std::ofstream(from, std::ios::binary)
      .write(static_cast<const char*>(made.bytes()), made.byte_size());
}

int main(int, char** argv) {
  using app::DataType, app::Tensor;
  const auto give = [](Tensor tensor, DataType type) {
    Try([&] { app::detail::Checked({{"a\nb", tensor}}, {{"a\nb", type}}, false, false); });
  };
  const auto text = [](std::string one) { return Tensor({1}, std::vector<std::string>{one}); };
  Try([] { Tensor(DataType::kUInt8, {1LL << 32, 1LL << 32}); });
  Try([] { Tensor(DataType::kFloat64, {1LL << 61}); });
  give({{1}, std::vector<float>{70000}}, DataType::kFloat16);
  give({{2}, std::vector<float>{INFINITY, NAN}}, DataType::kFloat16);
  give({{2}, std::vector<std::int64_t>{-128, -129}}, DataType::kInt8);
  give({{1}, std::vector<std::int8_t>{1}}, DataType::kUInt8);
  give(text("\xF0\x9F\x99\x82"), DataType::kString);
  for (const char* bad : {"\xFF", "\xE4\xB8", "\xC0\x80", "\xED\xA0\x80"}) {
    give(text(bad), DataType::kString);
  }
  Convert("halves", DataType::kFloat16, 65536, DataType::kFloat64);
  Convert("doubles", DataType::kFloat64, std::stoi(argv[1]), DataType::kFloat16);
}
"""


def test_tensors_and_their_conversions(tmp_path):
    halves = np.arange(65536, dtype="uint16").view("float16")
    finite = np.sort(halves[np.isfinite(halves)].astype("float64"))
    ties = (finite[1:] + finite[:-1]) / 2
    doubles = np.concatenate([finite, ties, ties * 1.00001, [np.inf, -np.inf, np.nan, 1e-300]])
    halves.tofile(tmp_path / "halves")
    doubles.tofile(tmp_path / "doubles")
    out = build(tmp_path, spec("paddle@3.3")) / "t"
    options = {"include": [out], "sanitize": "address,undefined"}
    program = compile_cpp(TENSORS, tmp_path / "main", *STAND_INS, **options)
    said = run([program, str(doubles.size)], cwd=tmp_path).stdout
    assert said.replace(r"the input 'a\nb' ", "").splitlines() == [
        *["a tensor's shape is too large for memory."] * 2,
        "holds 70000, and must be float16.",
        "ok",
        "holds -129, and must be int8.",
        "is int8, and must be uint8.",
        "ok",
        *["holds characters that are not UTF-8, and must be text."] * 4,
    ]
    np.testing.assert_array_equal(np.fromfile(tmp_path / "halves", "float64"), halves)
    rounded = np.fromfile(tmp_path / "doubles", "float16")
    np.testing.assert_array_equal(rounded, doubles.astype("float16"))


@pytest.mark.parametrize("runtime", ["paddle@3.3", "onnxruntime@1.32"])
def test_a_model_may_have_any_name_that_the_header_uses_inside(tmp_path, runtime):
    on_paddle = runtime.startswith("paddle")
    model = "tiny-pdmodel" if on_paddle else "tiny.onnx"
    lines = 'emit = ["cpp"]\ndevice = "gpu"\nengine = "tensorrt"\nwarmup = true\nenv.A = "b"\n'
    lines += support.RANGE
    header = (build(tmp_path, spec(runtime, lines, model)) / "t/app.hpp").read_text()
    code = re.sub(r'(?s)"(?:\\.|[^"\\\n])*"|//[^\n]*|/\*.*?\*/|#[^\n]*', " ", header)
    # But for macros, and the global names of the runtime.
    words = set(re.findall(r"\b(?!Ort|ONNX|confc_|st_mtime\b)[A-Za-z]\w*[a-z]\b", code)) - {"app"}
    free = {w.lower(): w for w in sorted(words, reverse=True)}.values()
    free = [w for w in free if not name_problem("model", w, ("cpp",), runtime.partition("@")[0])]
    free = sorted({*free} - {"inputerror"} | {"InputError"})
    assert {"free", "InputError"} <= {*free}
    out = build(tmp_path, spec(runtime, lines, dict.fromkeys(free, (model, "")))) / "t"
    source = '#include "app.hpp"\napp::InputError_ error("a");\nauto load = app::InputError::Load;'
    flags = STAND_INS if on_paddle else onnxruntime_flags()[:2]
    compile_cpp(source, tmp_path / "main", "-fsyntax-only", *flags, include=[out])


READER = r"""
#include "app.h"

int main(int count, char** paths) {
  for (int i = 1; i < count; ++i) {
    char digits[65];
    app_files_ files = {paths[i], "weights", 0, ""};
    app_program_ program = {.count = 0};
    const int ok = app_check_paddle_(
        &files, ".", strstr(paths[i], ".json") ? app_read_pir_ : app_read_pdmodel_, &program);
    size_t size;
    char *bytes = app_read_(paths[i], &size), slowly[65];
    app_hash_ hash = app_new_hash_();
    hash.fast = 0;
    app_hash_bytes_(&hash, bytes, size);
    free(bytes);
    if (strcmp(app_finish_hash_(&hash, slowly), app_digest_(paths[i], digits)) != 0) return 1;
    printf("%s %s\n", digits, ok ? "ok" : "refused");
    app_free_program_(&program);
  }
  return 0;
}
"""


def test_the_reader_and_the_digest_take_any_bytes(tmp_path):
    models = {"old": ("tiny-pdmodel", 'cache_dir = "c"'), "new": ("tiny-pir4", "")}
    out = build(tmp_path, spec("paddle@3.3", 'emit = ["c"]', models)) / "t"
    options = {"include": [out], "sanitize": "address,undefined"}
    program = compile_c(READER, tmp_path / "main", *STAND_INS, **options)
    random = np.random.default_rng(0)
    for folder, suffix in ("tiny-pdmodel", ".pdmodel"), ("tiny-pir4", ".json"):
        whole = (MODELS / folder / f"inference{suffix}").read_bytes()
        (tmp_path / "weights").write_bytes((MODELS / folder / "inference.pdiparams").read_bytes())
        cut = [whole[:size] for size in (*range(130), *range(130, len(whole) - 30, 97))]
        changed = [bytearray(whole) for _ in range(300)]
        for one in changed:
            one[random.integers(len(one))] = random.choice(list(b'\0\x7f\xff"\\[]{},:9'))
        contents = {f"{n}{suffix}": data for n, data in enumerate([whole, *cut, *changed])}
        for name, data in contents.items():
            (tmp_path / name).write_bytes(data)
        lines = run([program, *contents], cwd=tmp_path).stdout.split()
        assert lines[::2] == [hashlib.sha256(data).hexdigest() for data in contents.values()]
        assert lines[1::2][: 1 + len(cut)] == ["ok"] + ["refused"] * len(cut)


LATE = r"""
#include "first/generated/t/app.h"
#include "second/generated/t/other.h"

int main(void) {
  char error[256] = "";
  const int before = app_check(error, sizeof error);
  printf("%d %d %d", before, app_apply_env(), other_apply_env());
  return other_net_load(NULL, error, sizeof error) ? 1 : !printf(" %s", error);
}
"""


def test_c_refuses_a_variable_that_comes_too_late(tmp_path):
    for folder, name, variable in ("first", "app", "v"), ("second", "other", "minloglevel"):
        text = spec("paddle@2.6", f'emit = ["c"]\nenv.GLOG_{variable} = 0')
        build(tmp_path / folder, text.replace('name = "app"', f'name = "{name}"'))
    said = support.run_native(support.link_c(LATE, tmp_path / "first", "2.6")).stdout
    assert said.startswith("1 1 0 t/net: GLOG_minloglevel can't take effect")
