"""Specs as people save them, and input that is far out of bounds."""

import codecs
import random
import shutil
import tracemalloc

import pytest
import tomli

import confc
from confc.spec import limits
from confc.spec.locate import locate
from tests.harness import MODELS, case_specs

SPEC = (
    '# 模型\n[models.net]\npath = "模型 1/tiny.onnx"\n[targets.t]\nruntime = "onnxruntime@1.32"\n'
)


def compile_bytes(folder, data):
    (folder / "confc.toml").write_bytes(data)
    return confc.compile_spec(folder / "confc.toml")


@pytest.mark.parametrize(
    "saved",
    [
        codecs.BOM_UTF8 + SPEC.encode(),
        codecs.BOM_UTF16_LE + SPEC.encode("utf-16-le"),
        codecs.BOM_UTF16_BE + SPEC.replace("\n", "\r\n").encode("utf-16-be"),
        SPEC.encode("utf-16-le"),
        SPEC.replace("\n", "\r\n").encode(),
        SPEC.replace("\n", "\r").encode(),
        SPEC.replace("\n", " \t\n\n").rstrip().encode(),
    ],
    ids=["BOM", "UTF-16", "UTF-16 BE with CRLF", "UTF-16 without a mark", "CRLF", "CR", "blanks"],
)
def test_the_way_of_saving_changes_nothing(tmp_path, saved):
    folder = tmp_path / "é x"
    (folder / "模型 1").mkdir(parents=True)
    shutil.copy(MODELS / "tiny.onnx", folder / "模型 1")
    plain = compile_bytes(folder, SPEC.encode())
    assert plain.files and not plain.diagnostics
    assert compile_bytes(folder, saved) == plain


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (SPEC.encode("gbk"), "GBK"),
        ("# café\n".encode("latin-1"), "code page"),
        ((MODELS / "tiny.onnx").read_bytes(), "binary"),
        (b"a = " + b"9" * 5000, "digits"),
        (b"name = 0x" + b"f" * 5000, "64 bits"),
    ],
    ids=range(5),
)
def test_the_cause_is_named(tmp_path, data, cause):
    assert any(cause in one.message for one in compile_bytes(tmp_path, data).diagnostics)


def grid(models, targets):
    return "".join(f"[models.m{i}]\n" for i in range(models)) + "".join(
        f"[targets.t{i}]\n" for i in range(targets)
    )


BEYOND = {
    "bytes": lambda: "#" * (limits.MAX_BYTES + 1),
    "key parts": lambda: "".join(f"k{i}" + ".a" * 900 + " = 1\n" for i in range(100)),
    "quoted key parts": lambda: '"a"' + ' . "b#"' * 40 + " = 1",
    "header parts": lambda: "[a" + ".a" * 32 + "]",
    "arrays": lambda: "a = " + "[" * 100_000,
    "balanced arrays": lambda: "a = " + "[[]," * 40 + "]" * 40,
    "inline tables": lambda: "a = " + "{a = " * 33 + "1" + "}" * 33,
    "a header and a key": lambda: "[a" + ".a" * 20 + "]\nb" + ".b" * 20 + " = 1",
    "deployments": lambda: grid(400, 400),
    "deployments, by extends": lambda: (
        grid(400, 1) + "".join(f'[targets.u{i}]\nextends = "t0"\n' for i in range(400))
    ),
}


@pytest.mark.parametrize("name", BEYOND)
def test_limits_are_refused_cheaply(tmp_path, name):
    data = BEYOND[name]().encode()
    tracemalloc.start()
    result = compile_bytes(tmp_path, data)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert [one.code for one in result.diagnostics] == ["limit"]
    assert peak < 50 << 20


def test_dots_and_brackets_in_text_are_not_nesting(tmp_path):
    noise = "." * 50 + "[" * 50
    text = f'{SPEC}env.A = \'{noise}\'  # {noise}\nenv.B = """\\\n{noise}"""\n'
    assert compile_bytes(tmp_path, text.encode()).ok


@pytest.mark.parametrize(("depth", "ok"), [(16, True), (17, False)])
def test_the_depth_of_includes(tmp_path, depth, ok):
    for level in range(1, depth):
        (tmp_path / f"{level}.toml").write_text(f'include = ["{level + 1}.toml"]')
    (tmp_path / f"{depth}.toml").write_text(SPEC, "utf-8")
    result = compile_bytes(tmp_path, b'include = ["1.toml"]')
    assert result.ok is ok
    assert ok or result.diagnostics[0].code == "limit"


TRICKY = '''
top = 1979-05-27 07:32:00Z # a date with a space
"a.b" . 'c' = """x\\"""y""""
'' = \'\'\'[not] # a comment\'\'\'\'
"\\u00e9" = [ [1, 2], # why
  { k = "]", l.m = [] , }, ]
[[rows]]
v = -inf
[rows.sub]
w = 0x1F
[[rows]]
[[rows.deep]]
z = { }
[ spaced . "head" ]
n=1_0#tight
'''
PIECES = ['"', "'", '"""', "[", "]", "[[", "{", "}", ",", ".", "=", "#", "\n", " ", "\\", "é", "1"]
WORDS = ["true", "nan", "[]", "{}", '""', "-1", "4.0", '["a"]', "{ a = 1 }", "2026-01-01", "[[1]]"]


def mutants(seed, count):
    """Specs with a few characters, or whole values or lines, changed at random."""
    rng = random.Random(seed)
    specs = case_specs()
    texts = [TRICKY] * (len(specs) // 3) + specs
    lines = [line for text in specs for line in text.splitlines(keepends=True)]
    for _ in range(count):
        text = rng.choice(texts)
        for _ in range(rng.randint(1, 3)):
            at = rng.randrange(len(text))
            end = text.find("\n", at) + 1 or len(text)
            equals = text.find("=", at, end)
            text = rng.choice(
                [
                    text[:at] + rng.choice(PIECES) + text[at + rng.randint(0, 2) :],
                    text[:end] + rng.choice(lines) + text[end:],
                    text[: equals + 1] + rng.choice(WORDS) + text[end - 1 :],
                ]
            )
        yield text


def leaves(value, path=()):
    if isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield (*path, key), item
            yield from leaves(item, (*path, key))


def test_the_locator_finds_every_value_that_tomli_does():
    accepted = 0
    for text in [TRICKY, *mutants(1, 4000)]:
        try:
            data = tomli.loads(text)
        except tomli.TOMLDecodeError:
            continue
        accepted += 1
        extents = locate(text)
        for path, value in leaves(data):
            if span := extents[path].value:
                assert repr(tomli.loads(f"v = {text[slice(*span)]}")["v"]) == repr(value), text
            else:
                assert isinstance(value, dict | list), text
    assert accepted > 500


def test_any_text_gives_a_result_or_a_diagnostic(case_folder):
    outcomes = set()
    for text in mutants(2, 2500):
        result = compile_bytes(case_folder, text.encode())
        assert result.ok != any(one.severity == "error" for one in result.diagnostics), text
        outcomes.update(one.code for one in result.diagnostics)
    assert len(outcomes) > 15
