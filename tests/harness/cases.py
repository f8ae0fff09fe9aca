"""Diagnostic cases: specs that carry what confc must say of them, in the manner of rustc's tests.

pytest collects every file named `*.cases` under tests/, and each case in it is one test:

    [models.net]                      what stands before the first case is the file's base
    path = "tiny.onnx"
    [targets.t]
    runtime = "onnxruntime@1.32"

    --- swapped letters               a case that continues the base
    device = "gup"  #~ error[bad-value] "gpu"

    === no model                      a case that is a whole spec
    ...

A mark stands on the line that its diagnostic points at, and a line may have several:

    #~ error[CODE]                    or warning or note, with the whole code
    #~ error[CODE] x86 `old IR`       the message or the help has each word and each `phrase`
    #~ error[CODE] x86 help: arm      what follows `help:` is in the help
    #~ error[CODE] on: t/a t/b        it is about just these deployments
    #~ clean                          on any line: there is no diagnostic at all

Letter case counts, and quotes are part of a word. Marks and diagnostics pair off one to one, notes
included. Every diagnostic must have a help, and there must be files unless there is an error.

Paths start in a copy of tests/data/models, to which `lay_out_models` adds some odd files, and
the entries of graphs.toml as graphs/NAME.onnx.
"""

import re
import shutil
from collections.abc import Iterator
from itertools import permutations
from pathlib import Path
from typing import NamedTuple

import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper

from tests.harness import graphs, samples
from tests.harness.compiler import write_spec
from tests.harness.models import MODELS, tiny_input
from tests.harness.processes import ROOT

_HEADER = re.compile(r"^(===|---) (.*)\n", re.MULTILINE)
_MARK = re.compile(r"(error|warning|note)\[(\S+)\](.*?)(?: help: (.*?))?(?: on: (.*))?")


class Case(NamedTuple):
    name: str
    line: int
    text: str


class Mark(NamedTuple):
    line: int
    severity: str
    code: str
    words: list[str]
    help: list[str]
    deployments: list[str]

    def fits(self, found) -> bool:
        return (
            (found.line, found.severity, found.code) == (self.line, self.severity, self.code)
            and all(word in found.message or word in found.help for word in self.words)
            and all(word in found.help for word in self.help)
            and (not self.deployments or list(found.deployments) == self.deployments)
        )


def read_cases(file: Path) -> Iterator[Case]:
    base, *parts = _HEADER.split(file.read_text("utf-8"))
    line = base.count("\n") + 1
    for kind, name, body in zip(parts[::3], parts[1::3], parts[2::3], strict=True):
        start = base.rstrip("\n") + "\n" if kind == "---" else ""
        yield Case(name, line, start + body.rstrip("\n") + "\n")
        line += body.count("\n") + 1


def case_specs() -> list[str]:
    """The spec of every case, good and bad, for tests that want many specs."""
    files = sorted((ROOT / "tests").rglob("*.cases"))
    return [case.text for file in files for case in read_cases(file)]


def _marks(text: str) -> list[Mark]:
    written = [
        (number, mark.strip())
        for number, line in enumerate(text.split("\n"), 1)
        for mark in line.split("#~")[1:]
    ]
    assert written, "the case has no mark"
    if [mark for _, mark in written] == ["clean"]:
        return []
    marks = []
    for number, mark in written:
        parts = _MARK.fullmatch(mark)
        assert parts, f"not a mark, or `clean` beside another: {mark}"
        severity, code, *lists = parts.groups("")
        marks.append(Mark(number, severity, code, *map(_words, lists)))
    return marks


def _words(text: str) -> list[str]:
    return [phrase or word for phrase, word in re.findall(r"`([^`]+)`|(\S+)", text)]


def assert_marks(folder: Path, text: str) -> None:
    from confc import compile_spec

    __tracebackhide__ = True
    marks = _marks(text)
    result = compile_spec(write_spec(folder, text))
    found = result.diagnostics
    paired = len(marks) == len(found) and any(
        all(map(Mark.fits, marks, order)) for order in permutations(found)
    )
    if not paired:
        pytest.fail(_story(text, found), pytrace=False)
    assert all(one.help for one in found)
    assert result.ok == all(mark.severity != "error" for mark in marks)
    assert bool(result.files) == result.ok


def _story(text: str, found) -> str:
    lines = [f"{number:3} | {line}" for number, line in enumerate(text.splitlines(), 1)]
    lines.append("confc said:" if found else "confc said nothing")
    for one in found:
        lines.append(f"line {one.line}: {one.severity}[{one.code}] {one.message}")
        lines.append(f"    help: {one.help}\n    on: {' '.join(one.deployments)}")
    return "\n".join(lines)


def lay_out_models(folder: Path) -> Path:
    """Fill `folder` with the files that cases name."""
    shutil.copytree(MODELS, folder, dirs_exist_ok=True)
    graphs.save_all(folder / "graphs")
    (folder / "yolo.bmodel").write_bytes(samples.bmodel((1, 3, 8, 8)))
    (folder / "net.pt").write_bytes(samples.torchscript())

    _save_identity(folder / "mask.onnx", TensorProto.BOOL, [])
    weights = [numpy_helper.from_array(tiny_input(), "w")]
    apart = {"save_as_external_data": True, "size_threshold": 0}
    _save_identity(folder / "external.onnx", TensorProto.FLOAT, weights, **apart)

    # These names are as long as "relu", so the program's lengths stay right.
    for op in "lstm", "roll":
        copy = shutil.copytree(MODELS / "tiny-pdmodel", folder / f"with-{op}")
        program = copy / "inference.pdmodel"
        program.write_bytes(program.read_bytes().replace(b"\x1a\x04relu", f"\x1a\x04{op}".encode()))

    ort, ir = (MODELS / "converted" / name for name in ("tiny.ort", "twoout.xml"))
    (folder / "custom.ort").write_bytes(ort.read_bytes().replace(b"Relu\0", b"Warp\0"))
    for opset in "opset15", "extension":
        text = ir.read_text().replace(
            '"Negative" version="opset1"', f'"Negative" version="{opset}"'
        )
        (folder / f"{opset}.xml").write_text(text)
    graph = "g (float[4] x) => (uint8[4] y) <float s = {1}> { y = QuantizeLinear (x, s) }"
    quantised = onnx.parser.parse_model(f'<ir_version: 8, opset_import: ["": 13]> {graph}')
    onnx.save(quantised, folder / "quantised.onnx")

    misnamed = {
        "really-json.pdmodel": MODELS / "tiny-pir1/inference.json",
        "really-pdmodel.json": MODELS / "tiny-pdmodel/inference.pdmodel",
    }
    for name, source in misnamed.items():
        shutil.copy(source, folder / name)
        shutil.copy(source.with_suffix(".pdiparams"), (folder / name).with_suffix(".pdiparams"))
    return folder


def _save_identity(path: Path, kind: int, weights: list[TensorProto], **options) -> None:
    ends = [[helper.make_tensor_value_info(end, kind, [1])] for end in "xy"]
    graph = helper.make_graph([helper.make_node("Identity", "x", "y")], "g", *ends, weights)
    model = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 13)])
    onnx.save(model, path, **options)


class CaseFile(pytest.File):
    def collect(self) -> Iterator[pytest.Item]:
        cases = list(read_cases(self.path))
        if not cases or len({case.name for case in cases}) < len(cases):
            raise self.CollectError("the file needs cases, each with a name of its own")
        for case in cases:
            yield _CaseTest.from_parent(self, name=case.name, case=case)


class _CaseTest(pytest.Function):
    def __init__(self, *, case: Case, **options) -> None:
        def test(case_folder):
            assert_marks(case_folder, case.text)

        super().__init__(callobj=test, **options)
        self.case = case

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, self.case.line - 1, self.name
