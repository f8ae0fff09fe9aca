"""Hundreds of cases would pass in silence if their runner let a wrong mark through."""

import pytest

from tests.harness import spec
from tests.harness.cases import assert_marks


def marked(lines):
    return spec("onnxruntime@1.32", lines, "tiny.onnx")


def test_every_part_of_a_mark(tmp_path):
    mark = 'error[unsupported-combination] `"rknpu"` help: "cpu" on: t/net'
    assert_marks(tmp_path, marked(f'device = "rknpu"  #~ {mark}'))


@pytest.mark.parametrize(
    "mark",
    [
        "",
        "#~ clean",
        "#~ error",
        "#~ warning[bad-value]",
        "#~ error[bad]",
        "\n#~ error[bad-value]",
        "#~ error[bad-value] DEVICE",
        "#~ error[bad-value] `mean you`",
        '#~ error[bad-value] help: "gup"',
        "#~ error[bad-value] on: t/other",
        "#~ error[bad-value]  #~ error[bad-value]",
        "#~ error[bad-value]\nthreads = 0",
    ],
)
def test_a_wrong_mark_fails(tmp_path, mark):
    with pytest.raises((AssertionError, pytest.fail.Exception)):
        assert_marks(tmp_path, marked(f'device = "gup"  {mark}'))
