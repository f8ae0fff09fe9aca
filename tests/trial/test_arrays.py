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


def test_outliers_are_a_share_of_floats_alone(tmp_path):
    path, right = str(tmp_path / "reference.npz"), np.zeros(2000)

    def error(wrong, dtype):
        arrays.save(path, [[right.astype(dtype)]])
        found = (np.arange(2000) < wrong).astype(dtype)
        return arrays.compare(path, [(0, [found])], outliers=0.001)["error"]

    assert [error(2, float), error(3, float), error(1, int)] == [0, 1, 1]


@pytest.mark.parametrize(
    ("found", "outcome"),
    [
        ([[np.ones(2), np.ones(3)], [{"b": 0.5, "a": 0.25}], None], 0),
        ([[np.ones(2), np.ones(3) / 2], [{"a": 0.25, "b": 0.5}], None], 0.5),
        ([[np.ones(2), np.ones(3)], [{"a": 0.5, "b": 0.25}], None], 0.25),
        ([[np.ones(2)], [{"a": 0.25, "b": 0.5}], None], "output 0 has 1 items"),
        ([[np.ones(2), np.ones(3)], [{"a": 0.25, "c": 0.5}], None], "output 1 has other keys"),
        ([[np.ones(2), np.ones(3)], [{"a": 0.25, "b": NAN}], None], "output 1 holds NaN"),
        ([[np.ones(2), np.ones(3)], [{"a": 0.25, "b": 0.5}], np.ones(1)], "output 2 has 1 items"),
    ],
)
def test_sequences_maps_and_absent_outputs(tmp_path, found, outcome):
    path = str(tmp_path / "reference.npz")
    arrays.save(path, [[[np.ones(2), np.ones(3)], [{"a": 0.25, "b": 0.5}], None]])
    result = arrays.compare(path, [(0, found)])
    assert outcome in result["flaw"] if isinstance(outcome, str) else result["error"] == outcome


def test_outputs_are_paired_by_name(tmp_path):
    path, outputs = str(tmp_path / "reference.npz"), [np.zeros(2), np.ones(2)]
    arrays.save(path, [outputs], names=["a", "b"])
    assert arrays.compare(path, [(0, outputs[::-1])], ["b", "a"])["error"] == 0
    assert arrays.compare(path, [(0, outputs[::-1])], ["c", "d"])["error"] == 1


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


def test_outputs_that_turn_to_nan_have_changed():
    assert arrays.alike([np.ones(2)], [np.ones(2)], 0)
    assert not arrays.alike([np.ones(2)], [np.full(2, NAN)], 0)
