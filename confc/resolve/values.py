"""Works out the value of each setting that concerns a deployment, and then the facts about it."""

import json
from collections.abc import Callable
from functools import cache, lru_cache

from confc.diagnostics import Origin
from confc.ir import Deployment, Setting, SharedFacts, Version, replace
from confc.rules.conditions import Condition, Values
from confc.rules.vocabulary import answers
from confc.runtimes.base import Runtime
from confc.spec.schema import SpecSchema
from confc.tables import FORMATS


@cache
def _concerns(schema: SpecSchema) -> Callable[[Values], list[str]]:
    """Finds the keys that concern a deployment, by their `x-concerns`."""
    groups: dict[str, tuple[list[Condition], list[str]]] = {}
    for key in schema.keys.values():
        if (name := json.dumps(key.concerns)) not in groups:
            groups[name] = [Condition(table) for table in key.concerns], []
        groups[name][1].append(key.name)
    asked = sorted({name for tests, _ in groups.values() for test in tests for name in test.reads})

    @lru_cache(maxsize=256)  # few deployments differ in what is asked
    def find(*given: object) -> list[str]:
        values = dict(zip(asked, given, strict=True))
        held = (keys for tests, keys in groups.values() if all(t.holds(values) for t in tests))
        return [key for keys in held for key in keys]

    return lambda values: find(*map(values.get, asked))


def settle(deployment: Deployment, runtime: Runtime, version: Version, fixed: Values) -> Deployment:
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

    values = {key: known[key] for key in _concerns(schema)(known)}
    for key in [key for key in settings if key not in values]:
        if schema.key(key).name in values:  # an entry of an open table
            values[key] = known[key]
        else:
            del settings[key]
    deployment = replace(deployment, settings=settings, values=values, shared=shared)
    deployment = replace(deployment, backends={b.name: b.derive(deployment) for b in backends})
    deployment = replace(deployment, facts=runtime.derive(deployment))
    late = runtime.settled_by_facts(deployment)
    return replace(deployment, values={**values, **late}) if late else deployment
