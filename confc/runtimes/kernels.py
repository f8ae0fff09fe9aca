"""Which of ONNX's ops a backend can run, by its table.

A line of such a table has an op, a range of opsets, a range of releases, and one of these:

    runs                                   it has a kernel for every type
    runs in0=float32,int64 out0=bool       it has one for these types; other lines may add others
    fails                                  it kills the process
    fails mode=wrap                        it fails in this mode; `in1=fed` is an input of the model
    wrong in1=given                        it gives wrong numbers in this mode
    wrong start=*                          it does so for any value of the attribute but 0

For the op `*`, `fails` names a type that the backend takes nowhere.
"""

from collections.abc import Iterator
from functools import cache, lru_cache
from pathlib import Path
from typing import Literal, NamedTuple

from confc.ir import Version
from confc.models.info import Graph, OpUse
from confc.models.tsv import rows_of
from confc.words import listing, parse_version, show


class Lack(NamedTuple):
    # "type" is one that it takes nowhere, and "types" those that this op lacks.
    kind: Literal["op", "opset", "type", "types", "mode", "wrong"]
    detail: str = ""  # follows the op's name in a message


class Kernels(NamedTuple):
    """One release of a backend, on one device."""

    title: str
    release: Version
    files: tuple[Path, ...]  # a node may run by any of them
    libraries: str = ""  # the key that names libraries of further ops
    widens: bool = False  # an op that has no kernel for float16 gets float32's
    partial: bool = False  # something that has no table may take nodes too
    prunes: bool = True  # it may drop a node that no output needs
    inlines: bool = False  # the model's own functions; or else it takes a call for an op
    related: tuple[Path, ...] = ()  # the library's tables for other devices, or in other hosts

    @property
    def current(self) -> bool:
        """Whether each table reaches this release."""
        return all(self.release <= _releases(file)[-1] for file in self.files)

    def lists(self, use: OpUse) -> bool:
        """Whether any release has the op."""
        return any(rows_of(file, use.name) for file in (*self.files, *self.related))

    def nodes(self, graph: Graph) -> dict[OpUse, str]:
        """The uses that it needs a kernel for."""
        dead, calls = {} if self.prunes else graph.dead, {} if self.inlines else graph.calls
        return {**calls, **graph.uses, **dead}

    def lack(self, use: OpUse) -> Lack | None:
        lacks = [_lack(file, self.release, use) for file in self.files]
        if all(lacks) and self.widens and "float16" in (*use.inputs, *use.outputs):
            wide = use._replace(inputs=_widened(use.inputs), outputs=_widened(use.outputs))
            lacks += [_lack(file, self.release, wide) for file in self.files]
        return lacks[0] if all(lacks) else None


def _widened(types: tuple[str, ...]) -> tuple[str, ...]:
    return tuple("float32" if name == "float16" else name for name in types)


@cache
def _releases(file: Path) -> list[Version]:
    return list(map(parse_version, rows_of(file, "releases")[0][0].split()))


@lru_cache(maxsize=1024)
def _rows(file: Path, release: Version, op: str) -> list[tuple[range, str, list[str]]]:
    """The opsets, the first word and the other words of each line that holds for the release."""
    found, release = [], max(release, _releases(file)[0])
    for opsets, releases, says in rows_of(file, op) if op != "releases" else ():
        (first, last), (since, until) = opsets.split("-"), releases.split("-")
        if parse_version(since) <= release and (not until or release <= parse_version(until)):
            verb, *words = says.split()
            found.append((range(int(first), int(last or 1 << 62) + 1), verb, words))
    return found


def _lack(file: Path, release: Version, use: OpUse) -> Lack | None:
    for _, _, (name,) in _rows(file, release, "*"):
        if name in use.inputs or name in use.outputs:
            return Lack("type", f" on {_spoken(name)}")
    every = _rows(file, release, use.name)
    rows = [(verb, words) for opsets, verb, words in every if use.opset in opsets]
    unmet = [list(_unmet(words, use)) for verb, words in rows if verb == "runs"]
    if not unmet or ("fails", []) in rows:
        at = f" at opset {use.opset}" if every and not rows else ""
        first = next((name for name in (*use.inputs, *use.outputs) if name not in ("", "?")), "")
        return Lack("opset" if at else "op", f"{at} on {_spoken(first)}" if first else at)
    if all(unmet):
        fewest = min(unmet, key=len)
        return Lack("types", f" on {listing(map(_spoken, dict.fromkeys(fewest)))}")
    for verdict in "fails", "wrong":
        for name, value in use.modes:
            for told in (value,) if value == "0" else (value, "*"):
                if (verdict, [f"{name}={told}"]) in rows:
                    return Lack("mode" if verdict == "fails" else "wrong", _with_mode(name, told))
    return None


def _unmet(needs: list[str], use: OpUse) -> Iterator[str]:
    """The types of the use that a kernel lacks. One that is unknown or left out suits any."""
    for need in needs:
        place, _, allowed = need.partition("=")
        types = use.inputs if place.startswith("in") else use.outputs
        for name in types[int(place.lstrip("inout")) :][:1]:
            if name not in ("", "?") and name.partition("(")[0] not in allowed.split(","):
                yield name


def _spoken(type_name: str) -> str:
    return type_name.replace("object", "string")


def _with_mode(name: str, value: str) -> str:
    if value == "*":
        return f" with the attribute {name}"
    if name.startswith("out"):
        return f" that is asked for its output {name[3:]}"
    if value == "fed":
        return f" whose input {name[2:]} is not a constant"
    if value == "given":
        return f" that is given its input {name[2:]}"
    return f" with {name} = {value if value.isdigit() else show(value)}"
