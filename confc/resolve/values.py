"""Works out the value of each setting that concerns a deployment, and then the facts about it."""

import json
from collections.abc import Mapping
from functools import cache, lru_cache
from typing import Any

from confc.diagnostics import Origin
from confc.ir import Deployment, Setting, SharedFacts, Version, replace
from confc.rules.conditions import Condition
from confc.rules.vocabulary import answers
from confc.runtimes.base import Runtime
from confc.spec.schema import SpecSchema
from confc.tables import FORMATS


@cache
class _Concerns:
    """Which keys concern a deployment, by their `x-concerns`."""

    def __init__(self, schema: SpecSchema) -> None:
        self._groups: dict[str, tuple[list[Condition], list[str]]] = {}
        for key in schema.keys.values():
            if (name := json.dumps(key.concerns)) not in self._groups:
                self._groups[name] = [Condition(table) for table in key.concerns], []
            self._groups[name][1].append(key.name)
        conditions = (condition for group, _ in self._groups.values() for condition in group)
        self._asked = sorted({name for condition in conditions for name in condition.reads})
        self._known = lru_cache(maxsize=256)(self._find)  # few deployments differ in what is asked

    def keys(self, values: Mapping[str, Any]) -> list[str]:
        return self._known(*map(values.get, self._asked))

    def _find(self, *given: object) -> list[str]:
        values = dict(zip(self._asked, given, strict=True))
        groups = (
            keys for tests, keys in self._groups.values() if all(t.holds(values) for t in tests)
        )
        return [key for keys in groups for key in keys]


def settle(
    deployment: Deployment, runtime: Runtime, version: Version, fixed: Mapping[str, Any]
) -> Deployment:
    """`fixed` has the target's keys as it resolved them. Drops what does not concern it."""
    schema, model, settings = runtime.schema, deployment.model, dict(deployment.settings)
    uses = schema.value_of(settings, "backend"), schema.value_of(settings, "engine")
    backends = runtime.used(uses)
    shared = SharedFacts(
        version=version,
        uses=uses,
        can_calibrate=any(backend.can_calibrate for backend in backends),
        dialect=model.dialect,
        weights_folder=model.weights_folder,
        scalar_weights=model.scalar_weights,
        model_read=model.info is not None,
        ops=model.info.ops if model.info else None,
        quantized=model.info.quantized if model.info else None,
    )
    known = answers(replace(deployment, values=schema.defaults, shared=shared))
    known.update({key: setting.value for key, setting in settings.items()}, **fixed)
    known["format"] = FORMATS.dialects[model.dialect].format
    for row in runtime.rows(uses).default:
        if row.when.holds(known):
            for key in (key for key in row.set if key not in settings):
                settings[key] = Setting(row.set[key], Origin(note=row.why))
                known[key] = row.set[key]

    values = {key: known[key] for key in _Concerns(schema).keys(known)}
    for key in [key for key in settings if key not in values]:
        if schema.key(key).name in values:  # an entry of an open table
            values[key] = known[key]
        else:
            del settings[key]
    deployment = replace(deployment, settings=settings, values=values, shared=shared)
    deployment = replace(deployment, backends={b.name: b.derive(deployment) for b in backends})
    deployment = replace(deployment, facts=runtime.derive(deployment))
    if late := runtime.settled_by_facts(deployment):
        return replace(deployment, values={**values, **late})
    return deployment
