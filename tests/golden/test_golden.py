"""The files in generated/ exist only so that a change to a template shows in a diff.

They are no evidence that the code is right: the tests in runtimes/ run it.
"""

from confc import compile_spec
from tests.golden import GENERATED, SPEC


def test_the_golden_files_are_what_confc_generates():
    result = compile_spec(SPEC, strict=True)
    assert result.ok, result.diagnostics
    kept = {
        path.relative_to(GENERATED).as_posix(): path.read_bytes()
        for path in GENERATED.rglob("*")
        if path.is_file() and "__pycache__" not in path.parts
    }
    stale = sorted(
        name for name in {*kept, *result.files} if kept.get(name) != result.files.get(name)
    )
    assert not stale, "run `python -m tests.golden`, and read the diff"
