"""Specs that carry their expected diagnostics, in the manner of rustc's tests.

    threads = 0  #~ error threads     an error on this line that mentions "threads"
    #~ warning x86 arm                a warning on any line that mentions both words
    #~ clean                          no error and no warning

Words are looked for in the code, the message and the help; `a|b` is either.
"""

import confc


def marks(text):
    for number, line in enumerate(text.splitlines(), 1):
        code, sign, mark = line.partition("#~")
        if sign:
            severity, *words = mark.split()
            yield (number if code.strip() else None), severity, words


def fits(found, line, severity, words):
    text = f"{found.code} {found.message} {found.help}".lower()
    said = all(any(choice in text for choice in word.lower().split("|")) for word in words)
    return said and found.severity == severity and line in (None, found.line)


def assert_marks(spec, exact=False):
    """Every mark is met and no error is unmarked. `exact` also wants one diagnostic a mark."""
    result = confc.compile_spec(spec)
    every = list(marks(spec.read_text("utf-8")))
    wanted = [mark for mark in every if mark[1] != "clean"]
    assert every, "the case has no mark"
    for mark in wanted:
        assert any(fits(one, *mark) for one in result.diagnostics), (mark, result.diagnostics)
    unwanted = {"error", "warning"} if exact or len(wanted) < len(every) else {"error"}
    serious = [one for one in result.diagnostics if one.severity in unwanted]
    assert [one for one in serious if not any(fits(one, *mark) for mark in wanted)] == []
    assert not exact or len(serious) == sum(mark[1] != "note" for mark in wanted), serious
    assert all(one.help and one.line for one in result.diagnostics)
    assert result.ok == all(mark[1] != "error" for mark in wanted)
    assert bool(result.files) == result.ok
