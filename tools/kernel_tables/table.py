"""Writes facts by release as rows, each of which covers a run of opsets and of releases."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from tools.kernel_tables.schemas import ENDLESS


class Fact(NamedTuple):
    op: str
    first: int  # opset
    last: int
    says: str  # see confc/runtimes/kernels.py


def _runs(ranges: Iterable[tuple[int, int]]) -> Iterator[tuple[int, int]]:
    (start, end), *rest = sorted(ranges)
    for first, last in rest:
        if first > end + 1:
            yield start, end
            start = first
        end = max(end, last)
    yield start, end


def write_table(file: Path, source: str, by_release: Mapping[str, Iterable[Fact]]) -> None:
    releases, holders = list(by_release), defaultdict(list)
    for number, facts in enumerate(by_release.values()):
        opsets = defaultdict(list)
        for fact in facts:
            opsets[fact.op, fact.says].append((fact.first, fact.last))
        for (op, says), ranges in opsets.items():
            for first, last in _runs(ranges):
                holders[op, first, last, says].append((number, number))
    lines = [f"# {source}", "# Made by tools/kernel_tables.", f"releases\t{' '.join(releases)}"]
    for (op, first, last, says), numbers in sorted(holders.items()):
        for start, end in _runs(numbers):
            until = releases[end] if end + 1 < len(releases) else ""
            opsets_text = f"{first}-{last if last < ENDLESS else ''}"
            lines.append("\t".join([op, opsets_text, f"{releases[start]}-{until}", says]))
    file.write_text("\n".join(lines) + "\n", encoding="utf-8")
