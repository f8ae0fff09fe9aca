"""The facts of a record, and those that one build finds."""

import os
import posixpath
import re
from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, Literal

from confc.models import detect
from confc.recall.codec import seal, unseal
from confc.write.record import digest

# "pointer" is Git LFS's stand-in for a file.
Presence = Literal["here", "pointer", "absent"]

WITH_MODELS = "build where the models are, and commit the record"

_ABSOLUTE = re.compile(r"[/\\]|[A-Za-z]:")
_LARGEST_POINTER = 1024


def key_of(question: str, path: str) -> str:
    """A fact's name. The record is for every machine, so it holds no absolute path."""
    plain = posixpath.normpath(path)
    if _ABSOLUTE.match(plain):
        plain = "#" + digest(plain.encode(errors="backslashreplace"))[:16]
    return f"{question}: {plain}"


def moved(facts: Mapping[str, object], old: str, new: str) -> dict[str, object]:
    """The facts of a spec in the folder `old`, for one in `new` that names the same files."""
    pairs = ((key.partition(": "), fact) for key, fact in facts.items())
    return {
        key_of(question, os.path.relpath(os.path.join(old, path), new).replace(os.sep, "/")): fact
        for (question, _, path), fact in pairs
    }


class Memory:
    """Each fact answers a question about a path of the spec."""

    def __init__(self, folder: Path, known: Mapping[str, object]) -> None:
        self.folder, self.known = folder, known
        self.answers: dict[str, object] = {}  # of this build; None where there is none to keep
        self.recalled: set[str] = set()  # the paths for which the record stood in
        self.lost: set[str] = set()  # those for which it should have
        self.presence = cache(self._presence)

    def away(self, path: str) -> bool:
        return self.presence(path) != "here"

    def knows(self, question: str, path: str) -> bool:
        return key_of(question, path) in self.known

    def keep(self, question: str, path: str, answer: object) -> None:
        self.answers[key_of(question, path)] = None if answer is None else seal(answer)

    def peek(self, question: str, path: str, kind: object) -> Any:
        """The recorded answer, or None."""
        with suppress(ValueError):
            return unseal(self.known.get(key_of(question, path)), kind)
        return None

    def recall(self, question: str, path: str, kind: object) -> Any:
        """Like `peek`, for an answer that the build then relies on."""
        answer, key = self.peek(question, path, kind), key_of(question, path)
        if answer is not None:
            self.answers[key] = self.known[key]  # as it is, with what only a later confc reads
            self.recalled.add(path)
        elif key in self.known:
            self.lost.add(path)
        return answer

    def instead(self, question: str, path: str, kind: object) -> Any:
        """The recorded answer about a file that is not here; else None."""
        return self.recall(question, path, kind) if self.away(path) else None

    def outdated(self) -> list[str]:
        """The paths that now give another answer. What a folder holds varies by checkout."""
        return sorted(
            {
                key.partition(": ")[2]
                for key, answer in self.answers.items()
                if answer and self.known.get(key, answer) != answer and not key.startswith("found")
            }
        )

    def unasked(self, question: str) -> list[str]:
        keys = (key.partition(": ") for key in self.known if key not in self.answers)
        return [path for asked, _, path in keys if asked == question]

    def _presence(self, path: str) -> Presence:
        file = os.path.join(self.folder, path)
        if not os.path.exists(file):
            return "absent"
        with suppress(OSError):
            if os.path.isfile(file) and os.path.getsize(file) < _LARGEST_POINTER:
                with open(file, "rb") as opened:
                    return "pointer" if detect.identify(opened.read(), "") == "lfs" else "here"
        return "here"
