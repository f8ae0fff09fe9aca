"""The frozen description of a spec that every stage after lowering works on."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from fnmatch import translate
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from confc.diagnostics import BUILT_IN, Origin
from confc.models import ModelFacts, ModelInfo, Tensor
from confc.models.dims import free_axes, terms

if TYPE_CHECKING:
    from dataclasses import replace as replace

    from confc.models.contents import Contents
    from confc.spec.schema import SpecSchema
else:

    def replace(scope, **changes):
        """`dataclasses.replace`, which is what mypy sees, at a fifth of its cost."""
        copy = object.__new__(type(scope))
        vars(copy).update(vars(scope), **changes)
        if len(vars(copy)) != len(vars(scope)):
            raise TypeError(f"{type(scope).__name__} lacks one of the fields {list(changes)}")
        return copy


Version = tuple[int, ...]
LANGUAGES = {"python": "Python", "cpp": "C++", "c": "C"}


class Setting(NamedTuple):
    value: Any
    origin: Origin
    parts: tuple["Setting", ...] = ()  # of a list that layers add up to, or of shapes from dims


Settings = Mapping[str, Setting]
_Facts = TypeVar("_Facts", bound="Facts")
_NO_FACTS = ModelFacts()


class Dim(NamedTuple):
    """The value of `dims.NAME`. For one size, all three are the same."""

    min: int
    opt: int
    max: int

    def __str__(self) -> str:
        one = self.min == self.opt == self.max
        return str(self.min) if one else f"min {self.min}, opt {self.opt}, max {self.max}"

    @property
    def plain(self) -> int | dict[str, int]:
        """As a spec writes it."""
        return self.min if self.min == self.max else self._asdict()


class Shapes(NamedTuple):
    """The value of `inputs.NAME`. For a `shape`, all three are the same.

    Until a deployment is resolved, the name of a dimension may stand in the place of a size.
    """

    min: tuple[int, ...]
    opt: tuple[int, ...]
    max: tuple[int, ...]

    @property
    def fixed(self) -> bool:
        return self.min == self.max

    @property
    def ordered(self) -> bool:
        same_rank = len(self.min) == len(self.opt) == len(self.max)
        return same_rank and all(a <= b <= c for a, b, c in zip(*self, strict=True))

    @property
    def plain(self) -> dict[str, tuple[int, ...]]:
        """As a spec writes it."""
        return {"shape": self.min} if self.fixed else self._asdict()

    @property
    def names(self) -> list[str]:
        sizes: list[object] = [size for shape in self for size in shape]
        return list(dict.fromkeys(size for size in sizes if isinstance(size, str)))

    def within(self, other: "Shapes") -> "Shapes":
        low, high = tuple(map(max, self.min, other.min)), tuple(map(min, self.max, other.max))
        return Shapes(low, tuple(map(min, map(max, self.opt, low), high)), high)

    def along(self, axis: int) -> Dim:
        return Dim(*(shape[axis] for shape in self))

    def fits(self, declared: tuple[int, ...] | None) -> bool:
        """Whether these agree with a model's shape, in which -1 is a free dimension."""
        return declared is None or all(
            len(shape) == len(declared)
            and all(fixed in (-1, size) for fixed, size in zip(declared, shape, strict=True))
            for shape in self
        )


class Size(int):
    """A number of bytes."""


class Variable(NamedTuple):
    """An argument that is known only at start-up, such as `threads` or `model`."""

    name: str
    optional: bool = False  # it may have no value, and its call is then left out
    text: bool = False  # the runtime takes it as a string


class FilePath(NamedTuple):
    """A path from the spec, which start-up resolves against the root."""

    text: str


class Symbol(NamedTuple):
    """A member of one of the runtime's enums, and how each language spells it."""

    spellings: Mapping[str, str]


@dataclass(frozen=True, eq=False, repr=False)
class Call:
    """A setter and its arguments. A language that is absent from `spellings` can't say it."""

    name: str
    args: tuple[Any, ...]
    spellings: Mapping[str, str]
    subjects: tuple[str, ...]  # the settings that it is there for
    honours: tuple[str, ...]  # those, and the settings that its arguments carry


class Model(NamedTuple):
    """The file that a deployment loads. Paths are as generated code will hold them."""

    path: str
    params: str | None
    dialect: str
    info: ModelInfo | None  # None where the file is not at hand
    weights_folder: bool = False
    others: tuple["Model", ...] = ()  # the entries of `path` that were not chosen
    scalar_weights: bool = False  # it is quantised, and a tensor of `params` has no dimensions
    whole_files: tuple[str, ...] = ()  # of its external data, those that hold nothing else
    resized: tuple[tuple[int, int], ...] = ()  # heights and widths that its side file resizes to

    @property
    def facts(self) -> ModelFacts:
        return self.info.facts if self.info else _NO_FACTS

    @property
    def declared(self) -> dict[str, Tensor]:
        """The inputs that the file declares, by name."""
        return {tensor.name: tensor for tensor in self.info.inputs} if self.info else {}

    @property
    def dim_names(self) -> list[str]:
        """Of its inputs, with each term of a name such as "past + new"."""
        names = (name for t in self.declared.values() for name in free_axes(t).values() if name)
        return [term for name in names for term in (name, *terms(name)[0])]


class Facts:
    """What confc derives of a deployment, for its rows, checks and templates."""

    equates_dims = False  # the library refuses ranges that differ in a dimension of one name

    @classmethod
    def of(cls: type[_Facts], deployment: "Deployment") -> _Facts:
        every = (deployment.facts, *deployment.backends.values())
        return next(facts for facts in every if isinstance(facts, cls))


class SharedFacts(NamedTuple):
    """The facts that every runtime has, and the only ones known while defaults are filled in."""

    version: Version = ()  # of the runtime's tables
    uses: tuple[str, ...] = ()  # the backend and the engine
    can_calibrate: bool = False  # one of them can make int8 of a model that is not quantised
    dialect: str = ""
    weights_folder: bool = False
    scalar_weights: bool = False
    model_read: bool = False  # if not, the next two are None
    ops: frozenset[str] | None = None
    quantized: bool | None = None


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Scope:
    """Settings under dotted keys, with their origins."""

    name: str
    origin: Origin
    settings: Settings  # all but the built-in defaults
    allowed: frozenset[str]
    unknown: frozenset[str]  # keys whose value was refused; nothing is concluded from them

    @property
    def code_name(self) -> str:
        return self.name.replace("-", "_")

    def written(self, key: str) -> bool:
        """Whether the user gave this key a value."""
        return key in self.settings and self.settings[key].origin.written

    def origin_of(self, key: str) -> Origin:
        return self.settings[key].origin if key in self.settings else BUILT_IN

    def at(self, *keys: str) -> Origin:
        """Where to point: the first of these keys that the user wrote, else the model's path."""
        written = (self.settings[key].origin for key in (*keys, "path") if self.written(key))
        return next(written, self.origin)

    def at_item(self, key: str, item: object) -> Origin:
        """Where an item of a list was written, whichever layer added it."""
        if setting := self.settings.get(key):
            for part in setting.parts or (setting,):
                if part.origin.written and item in part.value:
                    return part.origin.inner(part.value.index(item))
        return self.at(key)

    def entries(self, table: str) -> dict[str, Any]:
        """The values of an open table, such as `env` or `ort.config`, by name."""
        prefix, settings = table + ".", self.settings.items()
        return {key.removeprefix(prefix): s.value for key, s in settings if key.startswith(prefix)}


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Deployment(Scope):
    """One model on one target. `name` is the model's."""

    target: str
    layers: tuple[Settings, ...]  # every layer that reaches it, overridden or not
    values: Mapping[str, Any] = field(default_factory=dict)  # of the keys that concern it
    model: Model = Model("", None, "", None)  # noqa: RUF009 (immutable)
    shared: SharedFacts = SharedFacts()  # noqa: RUF009
    facts: Facts = Facts()  # noqa: RUF009 (the runtime's)
    backends: Mapping[str, Facts] = field(default_factory=dict)  # of those that it uses
    axes: Mapping[tuple[str, int], str] = field(default_factory=dict)  # that `dims` sized, by which
    reasons: tuple[str, ...] = ()  # why this file and this backend
    calls: tuple[Call, ...] = ()
    honoured: frozenset[str] = frozenset()
    dropped: frozenset[str] = frozenset()  # settings that can't be honoured, by the user's leave

    def __getitem__(self, key: str) -> Any:
        """A setting that concerns the deployment; None if it is unset."""
        return self.values[key]

    def get(self, key: str) -> Any:
        return self.values.get(key)

    @property
    def label(self) -> str:
        return f"{self.target}/{self.name}"

    @property
    def labels(self) -> tuple[str]:
        return (self.label,)

    @property
    def inputs(self) -> dict[str, Shapes]:
        return self.entries("inputs")

    @property
    def inputs_refused(self) -> bool:
        """Whether a mistake took out some entry of `inputs`, which then only seems to be absent."""
        return any(key.startswith(("inputs", "dims")) for key in self.unknown)

    @property
    def dim_names(self) -> list[str]:
        """The file's, and those in the spec's shapes, overridden or not."""
        values = (setting.value for layer in self.layers for setting in layer.values())
        written = (name for value in values if isinstance(value, Shapes) for name in value.names)
        return list(dict.fromkeys([*self.model.dim_names, *written]))

    def sized_by(self, name: str, axis: int) -> tuple[str, str]:
        """The table and the entry that give this dimension of an input its size."""
        return ("dims", self.axes[name, axis]) if (name, axis) in self.axes else ("inputs", name)


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Target(Scope):
    """One process on one kind of machine."""

    runtime: str
    version: Version  # as written
    deployments: tuple[Deployment, ...]
    platform: str = ""
    emit: tuple[str, ...] = ()
    variants: tuple["Target", ...] = ()  # the same, compiled for each of its further platforms
    members: tuple["Target", ...] = ()  # of a first_of, which has no runtime or deployments itself
    within: str = ""  # the first_of whose folder a member is rendered into
    switched_off: bool = False  # by only = []

    @property
    def code_name(self) -> str:
        return (f"{self.within}_{self.name}_" if self.within else self.name).replace("-", "_")

    @property
    def labels(self) -> list[str]:
        return [f"{self.name}/{d.name}" for d in (self.members or [self])[0].deployments]

    @property
    def parts(self) -> list["Target"]:
        """Itself, or each of its members, on each platform."""
        return [part for one in self.members or [self] for part in (one, *one.variants)]

    @property
    def platforms(self) -> list[str]:
        """With `platform` first."""
        return list(dict.fromkeys([self.platform, *(part.platform for part in self.parts)]))

    @property
    def shared_env(self) -> dict[str, str]:
        """The variables in which all its parts agree."""
        first, *others = (part.env for part in self.parts)
        return {k: v for k, v in first.items() if all(env.get(k) == v for env in others)}

    def shared_inputs(self, model: str) -> dict[str, Shapes]:
        """The shapes that all its parts take. Where there are none, they are out of order."""
        shared: dict[str, Shapes] = {}
        for deployment in (d for part in self.parts for d in part.deployments if d.name == model):
            for name, shapes in deployment.inputs.items():
                shared[name] = shared[name].within(shapes) if name in shared else shapes
        return shared

    @property
    def env(self) -> dict[str, str]:
        """The environment variables, as text."""
        return {k[4:]: as_text(s.value) for k, s in self.settings.items() if k[:4] == "env."}

    def free_name(self, name: str, language: str) -> str:
        """What generated code calls a thing of its own, whose name a model may have."""
        taken = [d.code_name for d in self.deployments] + [self.code_name] * (language == "cpp")
        while name in taken:
            name += "_"
        return name

    def variables_like(self, patterns: Iterable[str]) -> list[str]:
        """The names of those that match one of these patterns, such as "FLAGS_*"."""
        return [key[4:] for key in filter(_matcher(*patterns), self.settings)]


@cache
def _matcher(*patterns: str) -> Callable[[str], object]:
    return re.compile("|".join(translate(f"env.{name}") for name in patterns) or "(?!)").match


class Program(NamedTuple):
    """A whole spec."""

    title: Setting  # the `name` key
    spec: Path
    targets: tuple[Target, ...]
    templates: Setting | None
    schema: "SpecSchema"
    files: tuple[Path, ...] = ()  # the spec, and the files that it includes
    arguments: tuple[str, ...] = ()  # the --set and --model that it was compiled with
    moved: Mapping[str, str] | None = None  # in a pack, the spec's path for each path inside
    contents: "Contents | None" = None  # of its models' files, once it is analysed

    def original(self, path: str) -> str:
        """The spec's path for one that generated code holds."""
        return (self.moved or {}).get(path, path)

    def file(self, path: str) -> Path:
        """Where a path that generated code holds is, on this machine."""
        return self.spec.parent / self.original(path)

    @property
    def name(self) -> str:
        """The name of the generated module, namespace and files."""
        return str(self.title.value).replace("-", "_")


def as_text(value: object) -> str:
    """A value for a reader that takes only strings. Every runtime reads 1 and 0 as booleans."""
    return str(int(value)) if isinstance(value, bool) else str(value)
