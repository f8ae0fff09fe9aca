"""What generated code guards against for one deployment, in every language."""

import hashlib
from collections.abc import Mapping
from typing import NamedTuple

from confc.diagnostics import is_allowed
from confc.ir import Deployment, Variable
from confc.rules.rows import Traits
from confc.rules.vocabulary import answers
from confc.runtimes.base import Runtime
from confc.words import show

# Keys that have no bearing on what a cached engine or an optimised model holds.
_UNKEYED = {"path", "params", "cache_dir", "threads", "profile", "verbose", "allow", "tolerance"}
_UNKEYED |= {"emit", "extends", "only", "workers", "outputs", "warmup", "map_weights"}
_UNKEYED |= {"triton.backend", "triton.max_batch", "triton.queue_delay"}
_UNKEYED |= {"role", "characters"}
_WIDE = ("int64", "uint64", "uint32", "float64")


class _Needs(NamedTuple):
    warms_up: bool
    cache_key: str  # "" where it keeps nothing
    caches_late: bool
    reloads_after_fork: bool
    trusts_weights: bool
    text: bool  # it may have an input or an output of text
    external: bool  # it is ONNX, and may have files of weights
    whole_files: tuple[str, ...]  # of those, the ones that it shares with no other model
    # What the file said during the build, where the backend does not tell it rightly.
    output_types: Mapping[str, str]
    declared: tuple[str, ...]  # the inputs
    scalars: tuple[str, ...]


FIELDS = (*Traits._fields, *_Needs._fields)


def guards(deployment: Deployment, runtime: Runtime) -> dict[str, object]:
    """The value of each of FIELDS."""
    values, model, info = answers(deployment), deployment.model, deployment.model.info
    rows = (row for row in runtime.rows(deployment.shared.uses).trait if row.when.holds(values))
    traits = Traits(**{name: value for row in rows for name, value in row.set.items()})
    caches = any(
        isinstance(argument, Variable) and argument.name == "cache"
        for call in deployment.calls
        for argument in call.args
    )
    # The model may be replaced after the build, and a cache must notice that in any case.
    external = model.dialect == "onnx" and bool(caches or not info or model.facts.external_data)
    apart = model.dialect == "openvino" or bool(not info or model.facts.external_data)
    wide = (one for one in info.outputs if one.dtype in _WIDE) if info and traits.narrows else ()
    copied = {source for _, source, _ in info.graph.copies} if info and traits.renames else set()
    inputs = model.declared
    needs = _Needs(
        warms_up=deployment["warmup"],
        cache_key=_cache_key(deployment) if caches else "",
        caches_late=caches and traits.cache_use == "late",
        reloads_after_fork=traits.after_fork.startswith("reloads"),
        trusts_weights=is_allowed("suspect-weights", deployment),
        text=not info or any(one.dtype == "object" for one in (*info.inputs, *info.outputs)),
        external=external,
        whole_files=model.whole_files,
        output_types={one.name: one.dtype for one in wide},
        declared=() if copied.isdisjoint(inputs) else tuple(inputs),
        scalars=tuple(n for n in inputs if traits.hides_scalars and inputs[n].shape == ()),
    )
    maps = traits.maps and apart and model.dialect in ("onnx", "openvino")
    return traits._replace(maps=maps)._asdict() | needs._asdict()


def _cache_key(deployment: Deployment) -> str:
    """A digest of the settings. Start-up adds the model's bytes, and what the runtime tells."""
    settings = sorted(deployment.settings.items())
    lines = [f"{key}={show(setting.value)}" for key, setting in settings if key not in _UNKEYED]
    return hashlib.sha256("\n".join(lines).encode()).hexdigest()[:16]
