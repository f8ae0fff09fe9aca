"""CMake: the start that all share, and then each platform's rest in a branch."""

import re
from collections.abc import Mapping, Sequence

from confc.tables import PLATFORM_TESTS


def merged(texts: Mapping[str, str]) -> str:
    every, first = list(texts), next(iter(texts.values()))
    starts = (first[: blank.end()] for blank in re.finditer("\n\n", first))
    shared = (start for start in starts if all(text.startswith(start) for text in texts.values()))
    start = max(filter(_is_closed, shared), key=len, default="")
    others: dict[str, list[str]] = {}
    for name in (name for name in every if texts[name] != first):
        others.setdefault(texts[name].removeprefix(start), []).append(_test(name, every))
    branches = (f"if({_either(tests)})\n{rest}else" for rest, tests in others.items())
    return f"{start}{''.join(branches)}()\n{first.removeprefix(start)}endif()\n"


def _is_closed(text: str) -> bool:
    ends = re.findall(r"^ *(end)?(?:if|foreach|while|function|macro)\(", text, re.MULTILINE)
    return ends.count("end") == ends.count("")


def _test(platform: str, every: Sequence[str]) -> str:
    system, processor = PLATFORM_TESTS[platform].cmake
    alone = [PLATFORM_TESTS[name].cmake[0] for name in every].count(system) == 1
    test = f'CMAKE_SYSTEM_NAME STREQUAL "{system}"'
    return test if alone else f'{test} AND CMAKE_SYSTEM_PROCESSOR MATCHES "{processor}"'


def _either(tests: Sequence[str]) -> str:
    """CMake's AND binds no tighter than its OR."""
    return "\n    OR ".join(f"({test})" for test in tests) if len(tests) > 1 else tests[0]
