"""The `when` of a table's row, and the `x-concerns` of a key.

A condition is a table whose entries must all hold, or a list of such tables of which one must:

    device = "gpu"                   equal; for a set or list, such as `ops`, one of its members
    device = ["gpu", "custom:*"]     any of these; a final * matches by prefix
    engine = { not = "none" }
    cache_dir = { set = true }       has a value that is not empty
    threads = { written = true }     the user wrote it
    "model.opset" = { above = 17 }   also `below`; the bound may be another value's name
    architecture = { in = "NAME" }   any word of a list that the library names
    since = "3.0", until = "3.2"     versions of the runtime, both included
"""

from collections.abc import Callable, Mapping
from typing import Any

from confc.words import parse_version

Values = Mapping[str, Any]
Test = Callable[[Values], bool]
_MANY = frozenset({tuple, list, frozenset})


class Condition:
    """Takes its table on trust; `Vocabulary.condition` makes one from a table that it checks."""

    def __init__(self, table: Mapping[str, Any] | list[Mapping[str, Any]]) -> None:
        options = table if isinstance(table, list) else [table]
        self.keys = tuple(dict.fromkeys(key for option in options for key in option))
        # All that its outcome depends on, for callers that remember outcomes.
        self.reads = {"version", "written", *self.keys, *_bounds(options)}
        self._options = [[_test(*entry) for entry in option.items()] for option in options]

    def holds(self, values: Values) -> bool:
        # Plain loops: this is the innermost call of a large build.
        for tests in self._options:
            for test in tests:
                if not test(values):
                    break
            else:
                return True
        return False


def _bounds(tests: Any) -> list[str]:
    if isinstance(tests, dict):
        named = [tests[side] for side in ("above", "below") if isinstance(tests.get(side), str)]
        return named + _bounds(list(tests.values()))
    return [name for test in tests for name in _bounds(test)] if isinstance(tests, list) else []


ALWAYS = Condition({})


def _test(key: str, wanted: Any) -> Test:
    if key in ("since", "until"):
        bound = parse_version(wanted)
        if key == "since":
            return lambda values: bool(values["version"] >= bound)
        return lambda values: bool(values["version"][: len(bound)] <= bound)
    if not isinstance(wanted, dict):
        return _one_of(key, wanted if isinstance(wanted, list) else [wanted])
    tests = [_operator(key, *entry) for entry in wanted.items()]
    return tests[0] if len(tests) == 1 else lambda values: all(test(values) for test in tests)


def _operator(key: str, operator: str, operand: Any) -> Test:
    if operator == "not":
        test = _test(key, operand)
        return lambda values: not test(values)
    if operator == "set":
        return lambda values: (values.get(key) not in (None, "", (), [], {})) is operand
    if operator == "written":
        return lambda values: (key in values["written"]) is operand
    if operator == "in":
        return _one_of(key, operand)
    sign = {"above": 1, "below": -1}[operator]

    def beyond(values: Values) -> bool:
        value, bound = values.get(key), values.get(operand, operand)
        numbers = isinstance(value, (int, float)) and isinstance(bound, (int, float))
        return numbers and (value - bound) * sign > 0

    return beyond


def _one_of(key: str, wanted: list[Any]) -> Test:
    exact = frozenset(wanted)
    prefixes = tuple(word[:-1] for word in wanted if isinstance(word, str) and word.endswith("*"))

    def test(values: Values) -> bool:
        value: Any = values.get(key)
        items = value if type(value) in _MANY else (value,)
        if prefixes and any(type(item) is str and item.startswith(prefixes) for item in items):
            return True
        return not exact.isdisjoint(items)

    return test
