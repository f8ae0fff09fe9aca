"""Python, statement by statement, under tests of `_PLATFORM`."""

import ast
import io
import tokenize
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import reduce
from importlib import import_module

from confc.outputs.merge.tree import Lines, Piece, add, chains, test_for
from confc.words import show

_STEP = "    "
_IMPORTS = (ast.Import, ast.ImportFrom)


def merged(texts: Mapping[str, str]) -> str:
    every = list(texts)
    pieces = reduce(add, (_Source(text, platform).pieces() for platform, text in texts.items()))
    # The test is defined after the docstring and the imports.
    start = next(i for i, p in enumerate(pieces) if i and not p.defines.startswith("import "))
    engine = import_module("confc.outputs.engine")
    prelude = engine.render_template("platforms/which.py.j2", {"platforms": every})
    top, rest = (_printed(part, set(every), every, "") for part in (pieces[:start], pieces[start:]))
    return "".join([*top, prelude, *rest])


class _Source:
    def __init__(self, text: str, platform: str) -> None:
        self.tree, self.platform = ast.parse(text), platform
        self.lines = io.StringIO(text).readlines()
        # A string's further lines join its first, so that nothing indents them.
        for token in reversed(list(tokenize.generate_tokens(io.StringIO(text).readline))):
            for row in range(token.end[0] - 1, token.start[0] - 1, -1):
                self.lines[row - 1 : row + 1] = [self.lines[row - 1] + self.lines[row], ""]
        self.row = 0  # the lines before it are taken

    def pieces(self) -> list[Piece]:
        pieces = [self._piece(node) for node in self.tree.body]
        for node, piece in zip(self.tree.body, pieces, strict=True):
            if isinstance(node, _IMPORTS):
                piece.defines = f"import {piece.heads}"
        if rest := self._take(len(self.lines)):
            pieces[-1].heads = (*pieces[-1].heads, rest)
            pieces[-1].bodies += [[]] if pieces[-1].bodies else []
        return pieces

    def _take(self, end: int) -> Lines:
        start, self.row = self.row, max(end, self.row)
        return tuple(filter(None, self.lines[start:end]))

    def _piece(self, node: ast.stmt) -> Piece:
        piece = Piece((), {self.platform}, above=self._take(_first_row(node)))
        piece.defines = node.name if isinstance(node, ast.FunctionDef | ast.ClassDef) else ""
        blocks = self._blocks(node)
        if not blocks or not all(self._starts_its_line(block[0]) for block in blocks):
            piece.heads = (self._take(node.end_lineno or 0),)
            return piece
        for block in blocks:
            end = _first_row(block[0])
            while self.lines[end - 1].lstrip(" ")[:1] in ("#", "\n"):
                end -= 1
            piece.heads += (self._take(end),)
            piece.bodies.append([self._piece(inner) for inner in block])
        return piece

    def _blocks(self, node: ast.stmt) -> list[list[ast.stmt]]:
        otherwise = getattr(node, "orelse", [])
        is_elif = otherwise and self.lines[otherwise[0].lineno - 1].lstrip().startswith("elif ")
        blocks = [
            getattr(node, "body", []),
            *(handler.body for handler in getattr(node, "handlers", [])),
            *(self._blocks(otherwise[0]) if is_elif else [otherwise]),
            getattr(node, "finalbody", []),
        ]
        return list(filter(None, blocks))

    def _starts_its_line(self, node: ast.stmt) -> bool:
        return self.lines[node.lineno - 1].startswith(" " * node.col_offset)


def _first_row(node: ast.stmt) -> int:
    return min(part.lineno for part in (node, *getattr(node, "decorator_list", ()))) - 1


def _printed(
    pieces: Sequence[Piece], around: set[str], every: Sequence[str], indent: str
) -> Iterator[str]:
    definitions = Counter(piece.defines for piece in pieces)
    own = {id(piece): piece.platforms for piece in pieces}
    for piece in pieces:
        if piece.defines.startswith("import ") or (
            piece.defines and definitions[piece.defines] == 1
        ):
            piece.platforms = around
    for chain in chains(pieces, around):
        left, tested = set(around), chain[0][0].platforms != around
        inner = indent + _STEP * tested
        for run in chain:
            first = run[0]
            if tested:
                margin = first.heads[0][0].removesuffix(first.heads[0][0].lstrip(" "))
                yield from _indented(first.above if run is chain[0] else (), indent)
                yield f"{indent}{margin}{_opening(first.platforms, left, around, every)}:\n"
            left -= first.platforms
            for piece in run:
                yield from _indented(() if tested and piece is first else piece.above, inner)
                for index, head in enumerate(piece.heads):
                    yield from _indented(head, inner)
                    if piece.bodies:
                        yield from _printed(piece.bodies[index], own[id(piece)], every, inner)


def _opening(platforms: set[str], left: set[str], around: set[str], every: Sequence[str]) -> str:
    if platforms == left:
        return "else"
    negated, names = test_for(platforms, every)
    test = f"{'not in' if negated else 'in'} ({', '.join(map(show, names))})"
    if len(names) == 1:
        test = f"{'!=' if negated else '=='} {show(names[0])}"
    return f"{'if' if left == around else 'elif'} _PLATFORM {test}"


def _indented(lines: Lines, indent: str) -> Iterator[str]:
    return (indent + line if line.strip() else line for line in lines)
