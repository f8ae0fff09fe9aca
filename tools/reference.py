"""Rewrite the tables in docs/ that come from the schema and the data: `python tools/reference.py`.

Each stands between the lines `<!-- generated: NAME -->` and `<!-- end -->`. A test fails if one
is out of date.
"""

import re
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(ROOT))

from confc.checks.effect import describe_condition  # noqa: E402
from confc.pipeline import joined_schema, runtime_named  # noqa: E402
from confc.rules import vocabulary  # noqa: E402
from confc.runtimes import runtimes  # noqa: E402
from confc.spec.describe import describe  # noqa: E402
from confc.spec.schema import Key, Schema  # noqa: E402
from confc.words import show  # noqa: E402

BLOCK = re.compile(r"(<!-- generated: (\w+) -->\n).*?(<!-- end -->)", re.DOTALL)


def table(head: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [head, ["---"] * len(head), *([cell.replace("|", "\\|") for cell in r] for r in rows)]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def code(text: str) -> str:
    return re.sub(r'"([^"]*)"', r"`\1`", text)


def key_row(name: str, schema: Schema, values: Schema | None = None) -> list[str]:
    default = f"`{show(schema['default'])}`" if "default" in schema else schema.get("x-default", "")
    meaning = schema["description"]
    if "x-concerns" in schema:
        meaning += f" Only where {code(describe_condition(schema['x-concerns']))}."
    return [f"`{name}`", code(describe(values or schema)), default.replace('"', ""), meaning]


def key_table(keys: Iterable[Key]) -> str:
    rows = (
        key_row(f"{key.name}.NAME", key.table, key.schema)
        if key.table
        else key_row(key.name, key.schema)
        for key in keys
    )
    return table(["key", "values", "default", "meaning"], rows)


def group(name: str) -> str:
    return key_table(
        key for key in joined_schema().keys.values() if key.group == name and "." not in key.name
    )


def top() -> str:
    rows = (key_row(name, schema) for name, schema in joined_schema().root["properties"].items())
    return table(["key", "values", "default", "meaning"], rows)


def options() -> str:
    sections = []
    for name, schema in joined_schema().root["properties"]["defaults"]["properties"].items():
        if "properties" in schema:
            where = code(describe_condition(schema["x-concerns"]))
            keys = key_table(
                k for k in joined_schema().keys.values() if k.name.startswith(f"{name}.")
            )
            about = f"{schema['description']} These concern deployments where {where}."
            sections.append(f"## `{name}`\n\n{about}\n\n{keys}")
    return "\n".join(sections)


def codes() -> str:
    rows = (
        [
            f"`{name}{'/' + row.detail if row.detail else ''}`",
            "yes" if row.allow else "",
            row.means,
        ]
        for name, row in vocabulary.CODES.items()
    )
    return table(["code", "can be allowed", "meaning"], rows)


def faults() -> str:
    def plain(text: str) -> str:
        return re.sub(r"\{([\w.]+)\}", lambda found: found[1].upper(), text)

    found: dict[tuple[str, str, str, str], list[str]] = {}
    for runtime in runtimes():
        known = runtime_named(runtime).all_rows()
        for fault in known.fault:
            ways = "; else ".join(dict.fromkeys(way.does for way in fault.way)) or "refuses"
            found.setdefault((fault.name, fault.effect, ways, fault.source), []).append(runtime)
        for rule in known.rule:
            family, _, name = rule.code.partition("/")
            if family == "known-fault":
                does = "refuses" if rule.severity == "error" else "warns"
                found.setdefault((name, rule.message, does, rule.source), []).append(runtime)
    rows = (
        [f"`{name}`", ", ".join(names), plain(effect), does, source]
        for (name, effect, does, source), names in found.items()
    )
    return table(["name", "runtime", "what happens", "confc", "source"], rows)


TABLES = {
    "top": top,
    "model": lambda: group("model"),
    "target": lambda: group("target"),
    "settings": lambda: group("setting"),
    "options": options,
    "codes": codes,
    "faults": faults,
}


def refreshed(text: str) -> str:
    return BLOCK.sub(lambda found: f"{found[1]}\n{TABLES[found[2]]()}\n{found[3]}", text)


if __name__ == "__main__":
    for page in (ROOT / "docs").glob("*.md"):
        if (new := refreshed(old := page.read_text("utf-8"))) != old:
            page.write_text(new, "utf-8")
            print(f"rewrote {page.relative_to(ROOT)}")
