"""C and C++, line by line, under the preprocessor's conditions."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import reduce

from confc.outputs.merge.tree import Piece, add, chains, test_for
from confc.tables import PLATFORM_TESTS

# A line, with those that a comment or a backslash carries it on to.
_LINE = re.compile(
    r"""(?://[^\n]*|/\*.*?\*/|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])+'|\\\n|[^\n])*\n""", re.DOTALL
)
_DIRECTIVE = re.compile(r"\s*#\s*(if|el|endif)")


def merged(texts: Mapping[str, str]) -> str:
    every = list(texts)
    pieces = reduce(add, (_parsed(text, platform) for platform, text in texts.items()))
    lines = list(_printed(pieces, set(every), every))
    start = lines.index("\n") + 1  # after the comment that says what the file is
    prelude = [f"/* A machine that is none of these is taken for {every[0]}. */\n"]
    for name in every[1:]:
        system, processor, *_ = PLATFORM_TESTS[name]
        alone = [PLATFORM_TESTS[other].system for other in every].count(system) == 1
        test = system if alone else f"{system} && {processor}"
        prelude += [f"#if {test}\n", f"#define {_macro(name)}\n", "#endif\n"]
    return "".join([*lines[:start], *prelude, "\n", *lines[start:]])


def _macro(platform: str) -> str:
    return f"CONFC_ON_{platform.upper().replace('-', '_')}"


def _parsed(text: str, platform: str) -> list[Piece]:
    stack = [Piece((), {platform}, [[]])]
    for line in _LINE.findall(text):
        kind = found[1] if (found := _DIRECTIVE.match(line)) else ""
        if kind in ("", "if"):
            piece = Piece(((line,),), {platform})
            stack[-1].bodies[-1].append(piece)
            stack += [piece] if kind else []
        else:
            stack[-1].heads += ((line,),)
        if kind:
            stack[-1].bodies.append([])
        if kind == "endif":
            stack.pop()
    return stack[0].bodies[0]


def _printed(pieces: Sequence[Piece], around: set[str], every: Sequence[str]) -> Iterator[str]:
    for chain in chains(pieces, around):
        left, tested = set(around), chain[0][0].platforms != around
        for run in chain:
            platforms = run[0].platforms
            if tested:
                negated, names = test_for(platforms, every)
                tests = (f"{'!' * negated}defined({_macro(name)})" for name in names)
                test = (" && " if negated else " || ").join(tests)
                opening = "#if" if run is chain[0] else "#elif"
                yield "#else\n" if platforms == left else f"{opening} {test}\n"
            left -= platforms
            for piece in run:
                for index, head in enumerate(piece.heads):
                    yield from head
                    yield from (
                        _printed(piece.bodies[index], platforms, every) if piece.bodies else ()
                    )
        if tested:
            yield "#endif\n"
