"""The kinds of row. They keep the order of their files: common ones, backends', the runtime's."""

import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple

from confc.diagnostics import Severity
from confc.ir import LANGUAGES, Symbol
from confc.models import Dialect
from confc.rules.conditions import ALWAYS, Condition, Values
from confc.rules.loader import Mistake, convert, one_of, read_table, under
from confc.rules.vocabulary import Vocabulary

When = Annotated[Condition, Vocabulary.condition]
Key = Annotated[str, Vocabulary.key]
Message = Annotated[str, Vocabulary.message]
Assignments = Annotated[Mapping[str, Any], Vocabulary.settings]
BackendName = Annotated[str, lambda vocabulary, word: vocabulary.value("backend", word)]
Backends = tuple[BackendName, ...]


def _device(vocabulary: Vocabulary, word: Any) -> Any:
    return word if word == "custom" else vocabulary.value("device", word)


Device = Annotated[str, _device]


class Default(NamedTuple):
    """Fills in settings that have no value yet, so the first row wins."""

    set: Assignments
    when: When = ALWAYS
    why: str = "built-in"

    def check(self, vocabulary: Vocabulary) -> None:
        for name in set(self.when.keys).intersection(vocabulary.derived):
            raise Mistake(f"{name} is derived after the defaults", "ask about settings", "when")


class Argument(NamedTuple):
    """Of a call. A bare text is its `key`, and any other bare value a constant.

    The key is a setting or a fact, and a path is joined to the root at start-up. "path", "params",
    "threads" and "device_id" are what `load` settles, "$cache" is its folder under `cache_dir`,
    and "item", "name" and "item.min" belong to the current entry of `each`.
    """

    key: str = ""
    value: Any = None  # a constant, in place of a key
    unit: Literal["B", "KiB", "MiB", "GiB"] | None = None  # of a size, which is rounded up
    enum: str = ""  # the [enum.NAME] whose member stands for the value
    text: bool = False


def _argument(vocabulary: Vocabulary, written: Any) -> Any:
    if not isinstance(written, dict):
        written = {"key": written} if isinstance(written, str) else {"value": written}
    return convert(Argument, written, vocabulary)


class CallRow(NamedTuple):
    """One setter. It applies if `when` holds and each argument has a value.

    It honours the settings in `honours`, `each` and `args`. A language's entry is a format string
    over `args`, in which {0:count} is a list's length; an empty one says that no call is needed.

    If an emitted language has no entry, the outcome depends on what the row honours. For `device`,
    `backend` or `format`, the default `emit` leaves that language out. For a built-in default, all
    languages drop the call, so that they stay alike. Anything else is `unsupported-language`.
    """

    when: When = ALWAYS
    name: str = ""
    honours: tuple[Key, ...] = ()
    each: Annotated[str, Vocabulary.name] = ""
    args: tuple[Annotated[Argument, _argument], ...] = ()
    python: str | None = None
    cpp: str | None = None
    c: str | None = None

    @property
    def spellings(self) -> dict[str, str]:
        """Empty for a setting that takes effect without a call."""
        return {name: text for name in LANGUAGES if (text := getattr(self, name)) is not None}

    def check(self, vocabulary: Vocabulary) -> None:
        for arg in self.args:
            local = self.each and arg.key.partition(".")[0] in ("item", "name")
            if arg.key and arg.key != "$cache" and not local:
                under("args", vocabulary.name, arg.key)
            if arg.enum:
                under("args", _check_enum, arg, vocabulary)
        known = [f"{n}{form}" for n in range(len(self.args)) for form in ("", ":count")]
        for language, text in self.spellings.items():
            for field in re.findall(r"\{([^{}]*)\}", text.replace("{{", "")):
                under(language, one_of, known, field, "argument")
            if not self.name:
                raise Mistake("name is missing", "a row that makes a call has one")


def _check_enum(arg: Argument, vocabulary: Vocabulary) -> None:
    for member in vocabulary.enums[one_of(vocabulary.enums, arg.enum, "enum")]:
        try:
            vocabulary.value(arg.key, {"true": True, "false": False}.get(member, member))
        except Mistake as mistake:
            raise Mistake(f"in [enum.{arg.enum}], {mistake.message}", mistake.help) from None


def _member(_: Vocabulary, member: Any) -> Any:
    spelt = isinstance(member, dict)
    return (
        Symbol(convert(Mapping[Literal["python", "cpp", "c"], str], member, _)) if spelt else member
    )


class Rule(NamedTuple):
    """A diagnostic, at the first written key of `at` or else of `when`."""

    when: When
    code: Annotated[str, Vocabulary.code]
    message: Message
    help: Message
    severity: Severity = "error"
    at: tuple[Key, ...] = ()
    too_new: bool = False  # then the next entry of `path` is taken, if one suits
    source: str = ""


class Way(NamedTuple):
    """A way round a known fault. A `cost` makes it a warning.

    It is taken if it changes no written value, no key of `undoes` is written, and no rule fails.
    """

    set: Assignments
    does: str
    when: When = ALWAYS
    cost: str = ""
    undoes: tuple[Key, ...] = ()


class Fault(NamedTuple):
    when: When
    name: str
    effect: Message
    source: str
    way: tuple[Way, ...] = ()
    help: Message = ""
    at: tuple[Key, ...] = ()


class Join(NamedTuple):
    """The backends of each dialect, in the order of "auto", and of each device. Later rows win."""

    when: When = ALWAYS
    formats: Mapping[Dialect, Backends] = {}
    devices: Mapping[Device, Backends] = {}
    only: Mapping[Dialect, tuple[Device, ...]] = {}  # keeps a dialect to these devices
    instead: Mapping[Device, str] = {}  # the fix for a device that is reached in another way
    through: Mapping[Key, tuple[str, ...]] = {}  # hardware that a setting reaches, not `device`

    def check(self, vocabulary: Vocabulary) -> None:
        for key, words in self.through.items():
            for word in words:
                under("through", vocabulary.value, key, word)


class Engine(NamedTuple):
    name: Annotated[str, lambda vocabulary, word: vocabulary.value("engine", word)]
    backend: BackendName
    devices: tuple[Device, ...]
    formats: tuple[Dialect, ...]
    when: When = ALWAYS


class Passthrough(NamedTuple):
    """The keys that a runtime reads from an open table."""

    table: Key
    keys: tuple[str, ...]
    when: When = ALWAYS
    owned: Mapping[str, Key] = {}  # keys that a setting of the spec already writes
    otherwise: str = "ignores it"


class FileRow(NamedTuple):
    """A file that a runtime adds to a target, whatever `emit` says."""

    template: str
    file: str
    honours: tuple[Key, ...]
    when: When = ALWAYS
    executable: bool = False


class Wheel(NamedTuple):
    """What pip installs. The first `name` that suits a deployment is the target's."""

    name: str = ""
    needs: tuple[str, ...] = ()  # requirements that the wheel does not declare
    note: str = ""
    when: When = ALWAYS


class Search(NamedTuple):
    """What `tune` tries. A key comes after those that decide whether it concerns a deployment."""

    key: Key
    values: tuple[Any, ...]
    depends_on_load: bool = False  # other work on the machine changes which value is best
    depends_on_machine: bool = False
    when: When = ALWAYS
    unset: Any = None  # for an entry of an open table, the value that is the same as none

    def check(self, vocabulary: Vocabulary) -> None:
        for value in self.values:
            under("values", vocabulary.value, self.key, value)


class PlainRun(NamedTuple):
    """A way to get the outputs that `verify` compares with. The lowest rank that runs is taken."""

    rank: int
    set: Assignments
    when: When = ALWAYS  # of the plain run itself
    also: Assignments = {}  # noqa: RUF012 (never changed); settings that a report leaves out
    doubt: str = ""  # a fault that such a run may share with a deployment


class Cure(NamedTuple):
    """A known cause of wrong outputs. `verify` names it if the deployment passes with `set`."""

    when: When
    set: Assignments
    cause: str


class Traits(NamedTuple):
    """How a backend behaves as it runs, which generated code allows for."""

    after_fork: Literal["keeps", "one_thread", "reloads", "reloads_on_one_thread", "raises"] = (
        "raises"
    )
    # A load in a forked child goes wrong if the parent has "freed", or has "loaded", such a model.
    child_fails_if: Literal["", "freed", "loaded"] = ""
    reentrant: bool = False  # threads may run one handle at once
    takes_empty: bool = False  # inputs of no elements, beside others
    spoils: bool = False  # a request that fails inside the graph breaks the later ones
    narrows: bool = False  # it computes 64-bit types in 32 bits
    maps: bool = False  # it reads weights from their file as it runs
    renames: bool = False  # an input takes the name of a tensor that is a copy of it
    hides_scalars: bool = False  # it reports one like a tensor of unknown rank
    takes_signal_stack: bool = False  # on Linux, a load replaces its thread's sigaltstack
    narrow_paths: bool = False  # on Windows, it opens only paths that are ASCII
    # Whether it can do without a cache folder, and whether it writes there in the first run.
    cache_use: Literal["optional", "needed", "late"] = "needed"


def _traits(vocabulary: Vocabulary, table: Any) -> Any:
    convert(Traits, table, vocabulary)
    return table


class TraitRow(NamedTuple):
    """A later row overrules an earlier one."""

    set: Annotated[Mapping[str, Any], _traits]
    when: When = ALWAYS


class Rows(NamedTuple):
    """One file of rows, or several joined."""

    enum: Mapping[str, Mapping[str, Annotated[Any, _member]]] = {}
    default: tuple[Default, ...] = ()
    call: tuple[CallRow, ...] = ()
    rule: tuple[Rule, ...] = ()
    fault: tuple[Fault, ...] = ()
    join: tuple[Join, ...] = ()
    engine: tuple[Engine, ...] = ()
    passthrough: tuple[Passthrough, ...] = ()
    output: tuple[FileRow, ...] = ()
    wheel: tuple[Wheel, ...] = ()
    search: tuple[Search, ...] = ()
    reference: tuple[PlainRun, ...] = ()
    cure: tuple[Cure, ...] = ()
    trait: tuple[TraitRow, ...] = ()

    def errors(self, values: Values) -> set[Rule]:
        """The rules that these values break."""
        return {rule for rule in self.rule if rule.severity == "error" and rule.when.holds(values)}


def load_rows(files: Iterable[Path], vocabulary: Vocabulary) -> Rows:
    return join_rows([read_table(file, Rows, vocabulary) for file in files])


def join_rows(parts: Sequence[Rows]) -> Rows:
    enums = {name: members for part in parts for name, members in part.enum.items()}
    kinds = {kind: sum((getattr(part, kind) for part in parts), ()) for kind in Rows._fields[1:]}
    return Rows(enums, **kinds)
