"""Follows types through an ONNX graph, to find each way in which it uses an op.

A line of onnx_ops.tsv has an op, the opset from which it holds, a rule for each result, and what to
note as the node's modes. The last rule serves any further results. Of the choices in a rule, which
`|` divides, the first that the node has is taken:

    in2         the type of that input       item0       what that input contains
    attribute   the type that it names       seq0        a sequence of that input
    bool        that very type               ?           unknown
"""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from confc.models import onnx_values as values
from confc.models.info import Node, OpUse
from confc.models.onnx_values import UNKNOWN, Attribute, Weight
from confc.models.protobuf import Message
from confc.models.tsv import rows_of
from confc.models.view import Damaged

OPS = Path(__file__).with_name("onnx_ops.tsv")

_GRAPH_NODE, _GRAPH_WEIGHT, _GRAPH_SPARSE_WEIGHT, _SPARSE_VALUES = 1, 5, 15, 1
GRAPH_INPUT, GRAPH_OUTPUT, _GRAPH_VALUE = 11, 12, 13
_NODE_INPUT, _NODE_OUTPUT, _NODE_NAME, _NODE_OP, _NODE_ATTRIBUTE = 1, 2, 3, 4, 5
_NODE_DOMAIN, _NODE_OVERLOAD = 7, 8
_FUNCTION_NAME, _FUNCTION_INPUT, _FUNCTION_OUTPUT, _FUNCTION_NODE = 1, 4, 5, 7
_FUNCTION_OPSET, _FUNCTION_DOMAIN, _FUNCTION_OVERLOAD = 9, 10, 13
_OPSET_DOMAIN, _OPSET_VERSION = 1, 2

_DEEPEST = 100  # protobuf's own limit on nesting, which is reached after 33 subgraphs
_NAMES_A_TYPE = ("to", "dtype", "output_dtype", "output_datatype")
_CONSTANTS = {"value_float": "float32", "value_int": "int64", "value_string": "object"}
_IDLE_WITH_ONE_INPUT = ("Identity", "Sum", "Max", "Min")

_Name = bytes | None  # of a tensor, as the file has it
_Types = dict[_Name, str]
_Attributes = Mapping[str, Attribute]
_Rule = list[tuple[str, int]]  # each choice, with the input that it names, or -1


class Body(NamedTuple):
    """What a graph or a function gives, and what it takes to compute that."""

    results: list[str]  # types
    uses: dict[OpUse, str]
    needs: set[_Name]


class _Scope(NamedTuple):
    types: _Types  # names are unique, so a graph and those inside it can share one table
    opsets: Mapping[str, int]
    fed: frozenset[_Name] = frozenset()  # the model's inputs
    depth: int = 0


class _Step(NamedTuple):
    reads: Iterable[_Name]
    writes: list[_Name]
    uses: Mapping[OpUse, str]


def opsets_of(entries: Iterable[Message]) -> dict[str, int]:
    found = {entry.string(_OPSET_DOMAIN): entry.integer(_OPSET_VERSION) for entry in entries}
    return {"" if domain == "ai.onnx" else domain: opset for domain, opset in found.items()}


class Walk:
    """Gathers what it meets in the main graph, in the graphs nested in it, and in functions."""

    def __init__(self, functions: Iterable[Message]) -> None:
        self.ops: set[tuple[str, str]] = set()  # each with its domain first
        self.elements: Counter[str] = Counter()
        self.external: dict[str, int] = {}  # the least size of each file
        self.weights: set[str] = set()  # of the main graph
        self.read: set[_Name] = set()
        self.branches_read: set[_Name] = set()  # from outside their If
        self.dead: dict[OpUse, str] = {}
        self.calls: set[OpUse] = set()  # the uses that stand for a function
        self.copies: list[tuple[str, str, str]] = []
        self.nodes: list[Node] = []  # of the main graph
        names = _FUNCTION_DOMAIN, _FUNCTION_NAME, _FUNCTION_OVERLOAD
        self.functions = {tuple(map(body.string, names)): body for body in functions}
        self._bodies: dict[object, Body] = {}
        self._attributes: dict[object, _Attributes] = {}
        self._declared: dict[_Name, str] = {}

    def model(self, graph: Message, opsets: Mapping[str, int]) -> Body:
        body = self._graph(graph, _Scope({}, opsets), ())
        dead = dict(self.dead)
        for key in self.functions:  # for their ops and weights, even if nothing calls them
            self._call(key, (), _Scope({}, opsets))
        self.dead = dead
        return body

    def _graph(self, graph: Message, scope: _Scope, given: Sequence[str]) -> Body:
        """`given` has the types of its inputs, which a subgraph need not declare."""
        types, nodes, weights = scope.types, [], set()
        ends: dict[int, list[_Name]] = {GRAPH_INPUT: [], GRAPH_OUTPUT: [], _GRAPH_VALUE: []}
        for number, part in graph.messages(_GRAPH_NODE, _GRAPH_WEIGHT, _GRAPH_SPARSE_WEIGHT, *ends):
            if number == _GRAPH_NODE:
                nodes.append(part)
            elif number in ends:
                name, kind = self._declaration(part)
                ends[number].append(name)
                types[name] = types.get(name, UNKNOWN) if kind == UNKNOWN else kind
            elif tensor := part if number == _GRAPH_WEIGHT else part.child(_SPARSE_VALUES):
                self._count(found := values.weight(tensor))
                types[found.name.encode()] = found.dtype or UNKNOWN
                weights.add(found.name)
        for name, kind in zip(ends[GRAPH_INPUT], given, strict=False):
            types[name] = kind if types[name] == UNKNOWN else types[name]
        if not scope.depth:
            self.weights = weights
            fed = (name for name in ends[GRAPH_INPUT] if _text(name) not in weights)
            scope = scope._replace(fed=frozenset(fed))
        return self._body(nodes, ends[GRAPH_OUTPUT], scope)

    def _call(self, key: tuple[str, ...], given: tuple[str, ...], caller: _Scope) -> Body:
        if (key, given) not in self._bodies:
            self._bodies[key, given] = Body([], {}, set())  # for a function that calls itself
            function = self.functions[key]
            names = function.strings()
            inputs = [name for number, name in names if number == _FUNCTION_INPUT]
            outputs = [name for number, name in names if number == _FUNCTION_OUTPUT]
            types = dict.fromkeys(inputs, "") | dict(zip(inputs, given, strict=False))
            opsets = {**caller.opsets, **opsets_of(function.children(_FUNCTION_OPSET))}
            scope = _Scope(types, opsets, depth=caller.depth + 1)
            self._bodies[key, given] = self._body(function.children(_FUNCTION_NODE), outputs, scope)
        return self._bodies[key, given]

    def _body(self, nodes: Iterable[Message], outputs: list[_Name], scope: _Scope) -> Body:
        """The nodes that no output depends on are kept apart, since a runtime may drop them."""
        if scope.depth > _DEEPEST:
            raise Damaged(f"its graphs and functions are nested more than {_DEEPEST} deep")
        steps = [self._step(node, scope) for node in nodes]
        needs: set[_Name] = set(outputs)
        uses: dict[OpUse, str] = {}
        for reads, writes, used in reversed(steps):
            if needs.isdisjoint(writes):
                self.dead.update(used)
            else:
                needs.difference_update(writes)
                needs.update(reads)
                needs.discard(b"")
                uses.update(used)
        self.read.update(outputs)
        return Body([scope.types.get(name, UNKNOWN) for name in outputs], uses, needs)

    def _step(self, node: Message, scope: _Scope) -> _Step:
        lists: dict[int, list[_Name]] = {_NODE_INPUT: [], _NODE_OUTPUT: [], _NODE_ATTRIBUTE: []}
        words: dict[int, _Name] = {}
        for number, text in node.strings():
            if number in lists:
                lists[number].append(text)
            else:
                words[number] = text
        reads, writes, raw = lists.values()
        op, domain = _text(words.get(_NODE_OP)), _text(words.get(_NODE_DOMAIN))
        domain, types = "" if domain == "ai.onnx" else domain, scope.types
        self.ops.add((domain, op))
        self.read.update(reads)
        attributes = self._attributes_of(node, tuple(raw)) if raw else {}
        given = tuple([types.get(name, UNKNOWN) if name else "" for name in reads])
        opset, uses = scope.opsets.get(domain, 1), {}
        rules, watched = _rules(f"{domain}:{op}" if domain else op, opset)
        function = domain, op, _text(words.get(_NODE_OVERLOAD))
        if is_call := not rules and function in self.functions:
            results, inner, _ = self._call(function, given, scope)
            uses.update(inner)
        else:
            results = [_result(rule, given, attributes) for rule in rules]
            results += results[-1:] * (len(writes) - len(results))
        idle = op == "Dropout" or (op in _IDLE_WITH_ONE_INPUT and len(reads) == 1)
        if idle and reads and writes and not scope.depth:
            self.copies.append((op, _text(reads[0]), _text(writes[0])))
        ends = {"in": reads, "out": writes}
        modes = tuple(_modes(watched, attributes, ends, scope)) if watched else ()
        for attribute in attributes.values():
            for found in attribute.weights:  # Paddle2ONNX keeps every weight in a Constant
                self._count(found)
            for graph in attribute.graphs:
                inside = scope._replace(depth=scope.depth + 1)
                body = self._graph(graph, inside, _body_inputs(op, given))
                reads += body.needs
                self.branches_read.update(body.needs if op == "If" else ())
                uses.update(body.uses)
                if not domain and op in ("If", "Loop", "Scan"):
                    results = body.results[op == "Loop" :]  # a loop's first is its condition
        for name, kind in zip(writes, results, strict=False):
            if kind != UNKNOWN:
                types[name] = kind
        made = tuple([types.get(name, UNKNOWN) if name else "" for name in writes])
        use = OpUse(domain, op, opset, given, made, modes)
        uses[use] = _text(words.get(_NODE_NAME) or next(iter(writes), b""))
        if is_call:
            self.calls.add(use)
        if not scope.depth:
            self.nodes.append(Node(op, reads, writes))
        return _Step(reads, writes, uses)

    def _attributes_of(self, node: Message, raw: tuple[_Name, ...]) -> _Attributes:
        """Most nodes repeat those of another."""
        if None in raw or raw not in self._attributes:
            if len(self._attributes) > 2000:
                self._attributes.clear()
            self._attributes[raw] = dict(map(values.attribute, node.children(_NODE_ATTRIBUTE)))
        return self._attributes[raw]

    def _declaration(self, value: Message) -> tuple[_Name, str]:
        parts = dict(value.strings())
        if (raw := parts.get(values.VALUE_TYPE)) is None or raw not in self._declared:
            self._declared[raw] = values.type_name(value.child(values.VALUE_TYPE))
        return parts.get(values.VALUE_NAME), self._declared[raw]

    def _count(self, weight: Weight) -> None:
        self.elements[weight.dtype] += weight.elements
        if weight.file:
            self.external[weight.file] = max(self.external.get(weight.file, 0), weight.end)


def _text(raw: _Name) -> str:
    return raw.decode(errors="replace") if raw else ""


@lru_cache(maxsize=1024)
def _rules(name: str, opset: int) -> tuple[list[_Rule], list[str]]:
    """Of the op's results, and what to note of it. Both are empty for an unknown op."""
    rows = [row for row in rows_of(OPS, name) if int(row[0]) <= opset]
    _, rules, *watched = rows[-1] if rows else ("", "")
    return [list(map(_choice, r.split("|"))) for r in rules.split()], "".join(watched).split()


def _choice(text: str) -> tuple[str, int]:
    match = re.fullmatch(r"(in|item|seq)([0-9]+)", text)
    return (match[1], int(match[2])) if match else (text, -1)


def _result(rule: _Rule, given: Sequence[str], attributes: _Attributes) -> str:
    for word, index in rule:
        if index < 0:
            found = _named_type(attributes) if word == "attribute" else word
        elif (found := given[index] if index < len(given) else "") and word != "in":
            found = f"seq({found})" if word == "seq" else found.partition("(")[2][:-1] or found
        if found:
            return found
    return UNKNOWN


def _named_type(attributes: _Attributes) -> str:
    for name, (value, weights, _) in attributes.items():
        if name in _NAMES_A_TYPE and value != 0:
            return values.DTYPES.get(value, UNKNOWN) if isinstance(value, int) else UNKNOWN
        if name == "value":
            return (weights and weights[0].dtype) or UNKNOWN
        if found := _CONSTANTS.get(name.removesuffix("s")):
            return found
    return ""


def _modes(
    watched: Iterable[str], attributes: _Attributes, ends: Mapping[str, list[_Name]], scope: _Scope
) -> Iterable[tuple[str, str]]:
    """`ends` has the node's inputs as "in", and its outputs as "out"."""
    for name in watched:
        if name in attributes and attributes[name].value is not None:
            yield name, str(attributes[name].value)
        elif name[:-1] in ends and (tensor := next(iter(ends[name[:-1]][int(name[-1]) :]), None)):
            yield name, "fed" if tensor in scope.fed else "given"


def _body_inputs(op: str, given: Sequence[str]) -> Sequence[str]:
    return {"Loop": ("int64", "bool", *given[2:]), "Scan": given}.get(op, ())
