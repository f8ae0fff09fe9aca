"""No help leads into a fault. Each costly way round is tried on a spec made from its row."""

import dataclasses
import re
from functools import cache
from itertools import product

import pytest
import tomli

from confc.diagnostics import Report
from confc.pipeline import analyse, joined_schema, runtime_named
from confc.resolve.files import ModelFiles
from confc.rules.loader import parse
from confc.rules.vocabulary import CODES
from confc.runtimes import runtimes
from confc.spec.validate import is_valid
from confc.words import parse_version, show, show_version
from tests.harness import MODELS, ROOT, check, spec

SCHEMA = joined_schema()
FILES = {"pdmodel": "tiny-pdmodel", "pir": "tiny-pir1", "onnx": "tiny.onnx"}
# What brings about a derived fact, or a setting's default, that a row asks about.
CAUSES = {
    "interpolates": {"ops": "nearest_interp_v2"},
    "may_multiply": {"ops": "elementwise_mul"},
    "may_attend": {"ops": ["softmax", "matmul_v2", "transpose2", "slice", "reshape2"]},
    "cinn": {"paddle.compiler": "cinn", "cache_dir": "cache"},
    "paddle.keep_optimized": {"cache_dir": "cache"},
}
# What may have to be written besides, so that a default leads into the fault.
EXTRAS = [
    {},
    {"paddle.compiler": "auto", "architecture": "ResNet50"},
    {"paddle.compiler": "cinn"},
    {"paddle.new_ir": True},
    {"paddle.compiler": "auto", "architecture": "PatchTST_ad"},
    {"device": "gpu"},
]


def costly_ways():
    for name in runtimes():
        runtime = runtime_named(name)
        for file in (f for one in (*runtime.backends, runtime) for f in one.table_files()):
            for fault in parse(file).get("fault", ()):
                for number, way in enumerate(w for w in fault.get("way", ()) if "cost" in w):
                    yield pytest.param(name, fault, way, id=f"{name}-{fault['name']}-{number}")


class Altered(ModelFiles):
    """Each model, as if it had these facts too."""

    def __init__(self, facts):
        super().__init__(MODELS)
        self._facts, self._read, self.read = facts, self.read, cache(self._altered)

    def _altered(self, path):
        info, facts = self._read(path), self._facts
        own = {key[6:]: value for key, value in facts.items() if key.startswith("model.")}
        own = {k: (v,) if isinstance(getattr(info.facts, k), tuple) else v for k, v in own.items()}
        ops = facts.get("ops", ())
        return info._replace(
            ops=info.ops | ({ops} if isinstance(ops, str) else set(ops)),
            quantized=facts.get("quantized", False),
            facts=dataclasses.replace(info.facts, **own),
        )


def options(when):
    return when if isinstance(when, list) else [when]


def guesses(name, fault, way):
    """Versions, files, settings and facts that may meet this fault and take this way round."""
    for first, second in product(options(fault["when"]), options(way.get("when", {}))):
        asked = {}
        for key, wanted in (first | second).items():
            if isinstance(wanted, dict):
                examples = SCHEMA.key(key).schema.get("examples", [None])
                wanted = examples[0] if wanted.get("set") else None
            elif isinstance(wanted, list):
                wanted = wanted[0]
            if key in CAUSES:
                asked |= CAUSES[key] if wanted else {}
            elif wanted is not None:
                many = SCHEMA.key(key).schema.get("type") == "array"
                asked[key] = [wanted] if many and not isinstance(wanted, list) else wanted
        since, until = (
            parse_version(asked.get("since", "0")),
            parse_version(asked.get("until", "9999")),
        )
        versions = [v for v in reversed(runtimes()[name].versions) if since <= v <= until]
        files = [FILES[asked["dialect"]]] if "dialect" in asked else FILES.values()
        settings = {key: value for key, value in asked.items() if SCHEMA.key(key).schema}
        # What a way round changes must come from a default, if it can.
        open_ = {k for k in [*way["set"], *way.get("undoes", ())] if not SCHEMA.key(k).adds}
        least = {key: value for key, value in settings.items() if key not in open_}
        for version, file, written in product(versions[:5], files, EXTRAS):
            yield f"{name}@{show_version(version)}", file, written | least, Altered(asked)


def compiled(text, files):
    report = Report()
    program = analyse(MODELS / "confc.toml", report, text=text, files=files)
    return program, report.diagnostics()


def settled(program):
    [target] = program.targets
    return target.deployments[0]


def meet(name, fault, way):
    """The first guess on which confc takes this way round."""
    for runtime, file, settings, files in guesses(name, fault, way):
        lines = [
            f"{'models.net.' * (key == 'architecture')}{key} = {show(value)}"
            for key, value in settings.items()
        ]
        text = spec(runtime, "\n".join(lines), file)
        program, found = compiled(text, files)
        for one in found if all(one.severity != "error" for one in found) else ():
            offers = all(f"{key} = {show(value)}" in one.help for key, value in way["set"].items())
            if offers and one.code == f"known-fault/{fault['name']}":
                return text, files, program, found, one
    return None


@pytest.mark.parametrize(("name", "fault", "way"), list(costly_ways()))
def test_writing_a_costly_way_round_keeps_it_and_ends_the_warning(name, fault, way):
    met = meet(name, fault, way)
    assert met, "no guess meets this fault; say in CAUSES what brings it about"
    text, files, program, found, warning = met
    advice, _, risk = warning.help.partition("allow = ")
    assert "drop the way round" in risk
    settings, place = re.search("write (.*?) in (the target|the model's cell)", advice).groups()
    lines = re.split(r"(?:,| and) (?=[\w.]+ = )", settings)
    prefix = "" if place == "the target" else "models.net."
    followed, left = compiled(text + "".join(f"{prefix}{line}\n" for line in lines), files)
    before = {(one.code, one.message) for one in found if one is not warning}
    assert {(one.code, one.message) for one in left if one.severity != "note"} <= before
    ours, theirs = settled(program), settled(followed)
    for key in {*way["set"], *ours.values.keys() & theirs.values.keys()}:
        one, other = ours[key], theirs[key]
        assert set(one) == set(other) if SCHEMA.key(key).adds and one else one == other, key
    assert followed.targets[0].env == program.targets[0].env


def test_a_file_that_is_listed_is_offered_and_is_safe(tmp_path):
    files = [MODELS / "upsample-pir4", MODELS / "tiny-pdmodel"]
    [alone] = check(tmp_path, spec("paddle@3.3", "", files[:1]))
    assert "a .pdmodel" in alone["help"]
    [listed] = check(tmp_path, spec("paddle@3.3", "", files))
    assert "a .pdmodel" not in listed["help"] and "tiny-pdmodel/inference" in listed["help"]
    [advice] = re.findall('format = "[a-z]+"', listed["help"])
    assert check(tmp_path, spec("paddle@3.3", advice, files)) == []


@pytest.mark.parametrize("name", runtimes())
def test_what_a_rows_help_says_to_write_can_be_written(name):
    rows = runtime_named(name).all_rows()
    helps = [(row.code, row.help) for row in rows.rule]
    for code, help in [*helps, *((f"known-fault/{row.name}", row.help) for row in rows.fault)]:
        assert not re.match(r"(add |write )?allow\b", help), "the real fix comes first"
        for key, text in re.findall(r'([a-z][\w.]*) = ("[^"{]*"|\["[^]{]*\]|true|false|\d+)', help):
            value = tomli.loads(f"v = {text}")["v"]
            assert SCHEMA.key(key).schema and is_valid(value, SCHEMA.key(key).schema, SCHEMA), help
            assert key != "allow" or (value == [code] and CODES[code.partition("/")[0]].allow), help


def test_no_entry_of_allow_that_code_needs_is_called_unknown_or_unused():
    rows = [runtime_named(name).all_rows() for name in runtimes()]
    known = {fault.name for one in rows for fault in one.fault}
    known |= {rule.code.partition("/")[2] for one in rows for rule in one.rule}
    for path in (ROOT / "confc").rglob("*.py"):
        source = path.read_text("utf-8")
        for name, stem in re.findall(r"known-fault/([\w-]+)(\{?)", source):
            assert name + "*" * bool(stem) in {*known, *CODES["known-fault"].parts}, path
        # A report does not see these, as it does those that go through `Report.lifts`.
        for code in re.findall(r'is_allowed\(f?"([a-z-]+)', source):
            assert CODES[code].elsewhere, path
