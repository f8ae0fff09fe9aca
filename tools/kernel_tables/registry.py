"""ONNX Runtime's kernels: the CPU's from each wheel, and the GPUs' from the published lists."""

import re
import subprocess
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from confc.runtimes import FOLDER, runtimes
from confc.runtimes.onnxruntime.backend import newest_model
from confc.words import parse_version, show_version
from tools.kernel_tables import modes
from tools.kernel_tables.schemas import (
    CODES,
    ENDLESS,
    Schema,
    bare_model,
    functions,
    spans,
    standard,
)
from tools.kernel_tables.schemas import type_name as name_of
from tools.kernel_tables.table import Fact, write_table
from tools.kernel_tables.wheels import Probe, ask, try_all

Kernel = Sequence[Any]  # domain, op, first and last version, and the types of each parameter
_FIRST_WITH_REGISTRY = "1.16"
# Constants become weights, and the optimiser takes out Dropout, and a Shape that it knows.
_NEED_NONE = {Fact(op, 1, ENDLESS, "runs") for op in ("Constant", "Dropout", "Shape")}


def write(source: Path) -> None:
    tables: dict[str, dict[str, set[Fact]]] = defaultdict(dict)
    for version in [(1, 12), *runtimes()["onnxruntime"].versions]:  # FastDeploy holds 1.12
        release, lists = show_version(version), _published(source, version)
        found = ask(
            "onnxruntime", max(release, _FIRST_WITH_REGISTRY, key=parse_version), "registry"
        )
        newest = newest_model(version)
        limits = defaultdict(lambda: 1, {"": newest.opset, "ai.onnx.ml": newest.ml_opset})
        every = (Schema(**fields) for fields in found["schemas"])
        schemas = [schema for schema in every if schema.since <= limits[schema.domain]]
        own = version >= parse_version(_FIRST_WITH_REGISTRY)
        # The lists leave out each kernel that constrains no type.
        cpu = set(_facts(schemas, (k for k in found["kernels"] if own or not k[-1])))
        cpu |= set() if own else set(_facts(schemas, lists["CPU"]))
        cpu |= {*_NEED_NONE, *_inlined(release, schemas, limits, cpu)}
        tables["cpu"][release] = _simplified(cpu) | modes.facts(
            "onnxruntime", release, newest.opset
        )
        # A GPU may run the ops that a function is made of, whatever the CPU lacks.
        made = [(s, last) for s, last in spans(schemas) if (s.name, s.since) in functions()]
        inlined = {Fact(schema.name, schema.since, last, "runs") for schema, last in made}
        for provider, name in ("CUDA", "cuda"), ("Dml", "directml"):
            if kernels := lists.get(provider):
                tables[name][release] = _simplified({*_facts(schemas, kernels), *inlined})
    sources = {
        "cpu": f"The registry of each wheel, and before {_FIRST_WITH_REGISTRY} its list of kernels",
        "cuda": "docs/OperatorKernels.md of each release",
        "directml": "docs/OperatorKernels.md of each release",
    }
    for name, table in tables.items():
        write_table(FOLDER / f"onnxruntime/tables/kernels_{name}.tsv", sources[name], table)


def _facts(schemas: Iterable[Schema], kernels: Iterable[Kernel]) -> Iterator[Fact]:
    by_op = defaultdict(list)
    for domain, op, *rest in kernels:
        by_op[domain, op].append(rest)
    for schema, end in spans(schemas):
        options = []
        for first, last, types in by_op[schema.domain, schema.op]:
            # A kernel without a last version serves only the schema that it starts at.
            if first == schema.since or first < schema.since <= last < ENDLESS:
                options.append({name: set(map(name_of, some)) for name, some in types.items()})
        for option in _merged(options):
            yield Fact(schema.name, schema.since, end, _says(schema, option))


def _merged(options: list[dict[str, set[str]]]) -> list[dict[str, set[str]]]:
    """Kernels that differ in one parameter become one."""
    for name in sorted({name for option in options for name in option}):
        joined: dict[str, dict[str, set[str]]] = {}
        for option in options:
            rest = sorted((key, sorted(types)) for key, types in option.items() if key != name)
            same = joined.setdefault(repr([name in option, rest]), dict(option))
            if name in option:
                same[name] = same[name] | option[name]
        options = list(joined.values())
    return options


def _says(schema: Schema, option: Mapping[str, set[str]]) -> str:
    """Only the parameters of which the kernel lacks some type."""
    narrow = (p for p in option if schema.place(p) and not option[p] >= schema.allowed(p))
    needs = sorted(f"{schema.place(p)}={','.join(sorted(option[p]))}" for p in narrow)
    return " ".join(["runs", *needs])


def _simplified(facts: set[Fact]) -> set[Fact]:
    """Without the kernels whose types another has too."""

    def needs(fact: Fact) -> dict[str, set[str]]:
        pairs = (word.split("=") for word in fact.says.split()[1:])
        return {place: set(types.split(",")) for place, types in pairs}

    def covers(wide: Fact, narrow: Fact) -> bool:
        if wide[0] != narrow[0] or not wide[1] <= narrow[1] <= narrow[2] <= wide[2]:
            return False
        if wide == narrow:
            return False
        some = needs(narrow)
        return all(place in some and some[place] <= types for place, types in needs(wide).items())

    return {fact for fact in facts if not any(covers(other, fact) for other in facts)}


def _inlined(
    release: str, schemas: Sequence[Schema], limits: Mapping[str, int], known: set[Fact]
) -> Iterator[Fact]:
    """The types for which an op has no kernel, and loads as the ops that it is made of."""
    cases, onnxs = [], {(schema.name, schema.since) for schema in standard()}
    for schema, last in spans(s for s in schemas if s.domain in ("", "com.microsoft")):
        key, newest = (schema.name, schema.since), min(last, limits[schema.domain])
        complete = Fact(schema.name, schema.since, last, "runs") in known
        if (key in functions() or key not in onnxs) and not complete:
            names = dict.fromkeys(name for name, option in schema.inputs if option != "optional")
            pairs = [(p, t) for p in names for t in sorted(schema.allowed(p) & CODES.keys())]
            # A fixed body serves only some opsets, such as the one that it was written in.
            each = [(n, n, last if n == newest else n) for n in range(schema.since, newest + 1)]
            ends = [(opset, schema.since, last) for opset in {schema.since, newest}]
            opsets = each if functions().get(key) == "fixed" else ends
            cases += [(schema, *pair, *opset) for pair in pairs for opset in opsets]
    probes = [Probe(bare_model(schema, opset, {p: t})) for schema, p, t, opset, *_ in cases]
    found: dict[tuple[str, int, int], tuple[Schema, dict[str, set[str]]]] = {}
    outcomes = try_all("onnxruntime", release, probes)
    for (schema, parameter, dtype, _, first, last), outcome in zip(cases, outcomes, strict=True):
        key = schema.name, schema.since
        option = found.setdefault((schema.name, first, last), (schema, {}))[1]
        # Any other error may be the fault of the bare model, such as its lack of shapes.
        lacks = re.search(r"(?:implementation|kernel) for (?:the node |\S+\.)?(\w+)\(", outcome)
        unmade = lacks and lacks[1] == schema.op and functions().get(key) != "fixed"
        excused = key in onnxs and (not lacks or unmade)
        option.setdefault(parameter, set()).update([dtype] if outcome == "right" or excused else [])
    facts: list[Fact] = []
    for (_, first, last), (schema, option) in sorted(found.items()):
        if all(option.values()):
            for name in option:
                option[name] |= schema.allowed(name) - CODES.keys()
            says = _says(schema, option)
            if facts and facts[-1] == Fact(schema.name, facts[-1][1], first - 1, says):
                first = facts.pop()[1]
            facts.append(Fact(schema.name, first, last, says))
    yield from facts


def _published(source: Path, version: tuple[int, ...]) -> dict[str, list[Kernel]]:
    """Each provider's kernels, as listed when the next version was begun. Empty if it was not."""

    def git(*words: str) -> str:
        return subprocess.check_output(["git", "-C", source, *words], text=True)

    for commit in git("log", "--format=%H", "--", "VERSION_NUMBER").split():
        if parse_version(git("show", f"{commit}^:VERSION_NUMBER").strip())[:2] == version:
            return _parse_list(git("show", f"{commit}^:docs/OperatorKernels.md"))
        if parse_version(git("show", f"{commit}:VERSION_NUMBER").strip())[:2] <= version:
            break
    return {}


def _parse_list(text: str) -> dict[str, list[Kernel]]:
    found, provider, domain, op = defaultdict(list), "", "", ""
    for line in text.splitlines():
        if match := re.match(r"## Operators implemented by (\w+)ExecutionProvider", line):
            provider = match[1]
        elif match := re.match(r"\|\*\*Operator Domain:\*\* \*(.*?)\*", line):
            domain = "" if match[1] == "ai.onnx" else match[1]
        elif match := re.match(r"\|(\w*)\|[^|]*\|\[?(\d+)(\+|, \d+|)\]?\|(.*)\|", line):
            op, first = match[1] or op, int(match[2])
            last = ENDLESS if match[3] == "+" else int(match[3][2:] or first)
            types = defaultdict(list)
            for name, listed in re.findall(r"\*\*(\w+)\*\* = ([^<]*)", match[4]):
                types[name] += listed.strip().split(", ")
            found[provider].append([domain, op, first, last, types])
    return found
