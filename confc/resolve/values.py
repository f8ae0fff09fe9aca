"""Works out the value of each setting that concerns a deployment, and the facts about it."""

import json
from collections.abc import Callable, Mapping
from functools import cache, lru_cache
from typing import Any

from confc.diagnostics import Origin
from confc.ir import Deployment, Model, Setting, Settings
from confc.spec.schema import all_keys, freeze, key_of
from confc.tables import load_table
from confc.tables.conditions import Condition
from confc.tables.runtime import RuntimeTable

Derive = Callable[[Deployment], Mapping[str, Any]]

# What a condition may ask about beside the settings, `model.FACT` and a runtime's `derived`.
FACTS = ("version", "dialect", "uses", "ops", "quantized", "weights_folder", "written")


@cache
def _defaults() -> dict[str, Any]:
    return {name: key.default for name, key in all_keys().items()}


@cache
def _groups() -> list[tuple[list[Condition], list[str]]]:
    """The keys, gathered by the conditions under which they concern a deployment."""
    groups: dict[str, tuple[list[Condition], list[str]]] = {}
    for key in all_keys().values():
        if (name := json.dumps(key.concerns)) not in groups:
            groups[name] = [Condition(source) for source in key.concerns], []
        groups[name][1].append(key.name)
    return list(groups.values())


@cache
def _asked() -> list[str]:
    named = {key for conditions, _ in _groups() for one in conditions for key in one.keys}
    return sorted({*named, "version", "written"})


@lru_cache(maxsize=256)
def _concerning(*answers: object) -> list[str]:
    """The keys that concern a deployment with these values for `_asked()`; few of them differ."""
    values = dict(zip(_asked(), answers, strict=True))
    return [
        key
        for conditions, keys in _groups()
        if all(condition.holds(values) for condition in conditions)
        for key in keys
    ]


def value_of(settings: Settings, key: str) -> Any:
    return settings[key].value if key in settings else _defaults()[key]


def as_setting(key: str, value: Any, why: str) -> Setting:
    """A value from a table's row."""
    return Setting(freeze(value, key_of(key).schema), Origin(note=why))


def model_facts(model: Model) -> dict[str, Any]:
    facts: dict[str, Any] = {"dialect": model.dialect, "weights_folder": model.weights_folder}
    facts["model.scalar_weights"] = model.scalar_weights
    if model.info:
        facts.update({f"model.{name}": fact for name, fact in model.info.facts.items()})
        facts.update(ops=model.info.ops, quantized=model.info.quantized)
    return facts


def settle(
    deployment: Deployment, table: RuntimeTable, facts: Mapping[str, Any], derive: Derive
) -> Deployment:
    """Fills in the defaults, and drops the settings that do not concern the deployment."""
    settings = dict(deployment.settings)
    everything = _defaults() | {key: setting.value for key, setting in settings.items()}
    known = {
        **facts,
        **model_facts(deployment.model),
        "format": load_table("formats.toml")["dialects"][deployment.model.dialect]["format"],
        "uses": (everything["backend"], everything["engine"]),
        "written": frozenset(key for key, setting in settings.items() if setting.origin.written),
    }
    everything.update(known)
    for row in table.defaults:
        if row.when.holds(everything):
            for key, value in row.set.items():
                if key in table.derived:
                    everything[key] = known.setdefault(key, value)
                elif key not in settings:
                    settings[key] = as_setting(key, value, row.why)
                    everything[key] = settings[key].value

    values = {key: everything[key] for key in _concerning(*map(everything.get, _asked()))}
    for key in [key for key in settings if key not in values]:
        if key_of(key).name in values:  # an entry of an open table
            values[key] = everything[key]
        else:
            del settings[key]
    values.update(known, written=known["written"] & settings.keys())
    deployment = deployment.but(settings=settings, values=values)
    values.update(derive(deployment))
    return deployment
