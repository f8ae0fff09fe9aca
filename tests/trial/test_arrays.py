import numpy as np
import pytest

from confc.trial.scripts import arrays

INF, NAN = float("inf"), float("nan")


def compare(tmp_path, found, expected):
    path = str(tmp_path / "reference.npz")
    arrays.save(path, [[np.array(output) for output in expected]])
    return arrays.compare(path, [(0, [np.array(output) for output in found])])


@pytest.mark.parametrize(
    ("found", "expected", "error"),
    [
        ([[0.1, 0.75]], [[0.1, 0.5]], 0.25),
        ([[0.0, 101.0]], [[0.0, 100.0]], 0.01),
        ([[0, 101]], [[0, 100]], 1),  # labels are right or wrong
        ([np.uint8([0])], [np.uint8([1])], 1),
        ([[True]], [[False]], 1),
        ([[0.0], [0.5]], [[0.0], [0.0]], 0.5),
        ([[-INF, 0.5]], [[-INF, 0.25]], 0.25),
        ([[2.0]], [2.0], 0),
        ([[]], [[]], 0),
        ([np.array(["a"], object)], [np.array(["b"], object)], 1),
    ],
)
def test_error(tmp_path, found, expected, error):
    assert compare(tmp_path, found, expected)["error"] == pytest.approx(error)


@pytest.mark.parametrize(
    ("found", "expected", "flaw"),
    [
        ([[NAN]], [[0.0]], "NaN"),
        ([[NAN]], [[NAN]], "NaN"),
        ([[INF]], [[1.0]], "infinity"),
        ([[1.0]], [[INF]], "infinity"),
        ([[[1.0, 2.0]]], [[1.0, 2.0]], "shape [1, 2], and the reference [2]"),
        ([[1.0]], [[1.0], [2.0]], "1 outputs, and the reference has 2"),
        ([], [[1.0]], "no outputs"),
    ],
)
def test_flaws(tmp_path, found, expected, flaw):
    assert flaw in compare(tmp_path, found, expected)["flaw"]


def test_spread_is_the_error_of_the_best_constant(tmp_path):
    assert compare(tmp_path, [[0.5, 0.5]], [[0.5, 0.5]])["spread"] == 0
    assert compare(tmp_path, [[0.0, 1.0]], [[0.0, 1.0]])["spread"] == 0.5


@pytest.mark.parametrize("dtype", ["float32", "float16", "int64", "uint8", "bool"])
@pytest.mark.parametrize("shape", [[], [1], [2, 50]])
def test_seeded_inputs(dtype, shape):
    array = arrays.seeded("x", dtype, shape)
    assert (array.dtype, list(array.shape)) == (dtype, shape)
    assert array.any()
    assert array.size == 1 or len(np.unique(array)) > 1
