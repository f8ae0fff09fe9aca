"""Small helpers for the wording of messages."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Mapping
from functools import lru_cache

_LONGEST = 80
_SHORTLIST, _MOST_LOOKED_AT = 12, 2000


def show(value: object) -> str:
    """A value as it would be written in TOML, on one line."""
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, str):
        return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(show, value))}]"
    if isinstance(value, Mapping):
        pairs = ", ".join(f"{show_key((key,))} = {show(item)}" for key, item in value.items())
        return f"{{ {pairs} }}" if pairs else "{}"
    return str(value)


def brief(value: object) -> str:
    """Like `show`, but cut to a length that fits a message."""
    text = show(value)
    return text if len(text) <= _LONGEST else text[: _LONGEST - 3] + "..."


def show_key(parts: Iterable[str | int]) -> str:
    """A dotted TOML key, with quotes where a part needs them. List indices are left out."""
    names = (part for part in parts if isinstance(part, str))
    return ".".join(name if re.fullmatch("[A-Za-z0-9_-]+", name) else show(name) for name in names)


def show_version(version: Iterable[int]) -> str:
    return ".".join(map(str, version))


def parse_version(text: str) -> tuple[int, ...]:
    return tuple(map(int, text.split(".")))


def listing(items: Iterable[str], last: str = "and", most: int = 12) -> str:
    """ "a, b and c"; a long list ends in "and 7 more"."""
    words = list(items)
    if len(words) > most:
        words[most - 1 :] = [f"{len(words) - most + 1} more"]
    if len(words) < 2:
        return "".join(words)
    return f"{', '.join(words[:-1])} {last} {words[-1]}"


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def nearest(word: str, choices: Iterable[str], most: int = 1, cutoff: float = 0.7) -> list[str]:
    """The choices that `word` may be a misspelling of, best first."""
    import difflib

    word, choices = word[:_LONGEST].lower(), tuple(choices)
    spelt = {choice.lower(): choice for choice in _shortlist(word, choices)}
    # difflib scores swapped letters badly in short words, such as "gup" for "gpu".
    swapped = [choice for choice in spelt if sorted(choice) == sorted(word)]
    close = difflib.get_close_matches(word, spelt, most, cutoff)
    return [spelt[choice] for choice in dict.fromkeys(swapped + close)][:most]


def _shortlist(word: str, choices: tuple[str, ...]) -> Iterable[str]:
    """Of many choices, those that share the most runs of letters with the word; difflib is slow."""
    if len(choices) <= _SHORTLIST * 4:
        return choices
    index, shared, left = _index(choices), Counter[str](), _MOST_LOOKED_AT
    for having in sorted(
        (index.get(run, []) for run in _runs(word)), key=len
    ):  # the rare ones say most
        shared.update(having[:left])
        left = max(left - len(having), 0)
    return [choice for choice, _ in shared.most_common(_SHORTLIST)]


@lru_cache(maxsize=8)
def _index(choices: tuple[str, ...]) -> dict[str, list[str]]:
    index: dict[str, list[str]] = {}
    for choice in choices:
        for run in _runs(choice[:_LONGEST].lower()):
            index.setdefault(run, []).append(choice)
    return index


def _runs(word: str) -> Iterable[str]:
    padded = f"  {word}  "
    return dict.fromkeys(padded[start : start + 3] for start in range(len(word) + 2))


def suggest(word: str, choices: Iterable[str], otherwise: str = "") -> str:
    """Help for an unknown word: the nearest choice, else `otherwise`, else all the choices."""
    choices = list(choices)
    if close := nearest(word, choices):
        return f"did you mean {show(close[0])}?"
    return otherwise or f"choose one of: {listing(choices, 'or', 24)}"
