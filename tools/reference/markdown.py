"""Tables and lists in Markdown."""

import re
from collections.abc import Iterable, Sequence

from confc.words import listing


def table(head: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [head, ["---"] * len(head), *([cell.replace("|", "\\|") for cell in r] for r in rows)]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def code(text: str) -> str:
    """Quoted words become code."""
    return re.sub(r'"([^"]*)"', r"`\1`", text)


def names(words: Iterable[str], last: str = "and") -> str:
    quoted = [f"`{word}`" for word in dict.fromkeys(words)]
    return listing(quoted, last, len(quoted))
