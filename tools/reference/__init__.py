"""The parts of docs/ that come from the schema and the tables.

Each stands between the lines `<!-- generated: NAME ARGUMENTS -->` and `<!-- end -->`.
`python -m tools.reference` rewrites them, and a test fails if one is out of date.
"""

import re
from collections.abc import Callable, Mapping

from tools.reference import keys, knowledge

_BLOCK = re.compile(r"(<!-- generated: (\w+)([^>]*) -->\n).*?(<!-- end -->)", re.DOTALL)
_PARTS: Mapping[str, Callable[..., str]] = {
    "top": keys.top,
    "keys": keys.group,
    "options": keys.options,
    "commands": knowledge.commands,
    "codes": knowledge.codes,
    "faults": knowledge.faults,
    "runtime": knowledge.runtime,
    "searched": knowledge.searched,
}


def refreshed(text: str) -> str:
    def block(found: re.Match[str]) -> str:
        return f"{found[1]}\n{_PARTS[found[2]](*found[3].split())}\n{found[4]}"

    return _BLOCK.sub(block, text)
