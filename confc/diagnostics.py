"""What confc has to say about a spec, and where in the spec."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal, NamedTuple, Protocol, TypeAlias

if TYPE_CHECKING:
    from confc.ir import Deployment, Scope, Target

Severity = Literal["error", "warning", "note"]
KeyPath = tuple[str | int, ...]
_About: TypeAlias = "Target | Deployment | None"


class Span(NamedTuple):
    line: int
    column: int
    width: int = 1
    text: str = ""  # the whole line


class Document(Protocol):
    """A file that can say where each of its values stands."""

    name: str
    included: bool

    def span(self, path: KeyPath, on_key: bool) -> Span | None: ...


class Origin(NamedTuple):
    """Where a value came from. Lines are looked up only when somebody needs them."""

    document: Document | None = None
    path: KeyPath = ()
    note: str = ""  # why, for a value that the user did not write
    on_key: bool = False
    avoids_fault: bool = False  # the value is part of a way round a known fault

    @property
    def written(self) -> bool:
        return self.document is not None and not self.note

    @property
    def included(self) -> bool:
        """Whether it stands in a file that the spec includes."""
        return self.document is not None and self.document.included

    @property
    def key(self) -> "Origin":
        """The same place, with the key marked instead of its value."""
        return self._replace(on_key=True)

    def inner(self, *path: str | int) -> "Origin":
        return self._replace(path=self.path + path)

    def span(self) -> Span | None:
        return self.document.span(self.path, self.on_key) if self.document else None

    def __str__(self) -> str:
        if self.document is None:
            return self.note
        span = self.span()
        return f"{self.document.name}:{span.line}" if span else self.document.name


BUILT_IN = Origin(note="built-in")


class _FixedSpan:
    """A document with positions known beforehand, such as those of a syntax error."""

    included = False

    def __init__(self, name: str, at: Span | None) -> None:
        self.name, self.at = name, at

    def span(self, path: KeyPath, on_key: bool) -> Span | None:
        return self.at


def in_file(file: object, span: Span | None = None, note: str = "") -> Origin:
    return Origin(_FixedSpan(str(file), span), note=note)


@dataclass(frozen=True)
class Diagnostic:
    """One error, warning or note. `line` and `column` count from 1."""

    severity: Severity
    code: str
    message: str
    help: str
    file: str | None = None
    line: int | None = None
    column: int | None = None
    deployments: tuple[str, ...] = ()
    _span: Span | None = field(default=None, repr=False, compare=False)


class Problem(Exception):
    """A cause, and its fix."""

    def __init__(self, message: str, help: str) -> None:
        super().__init__(f"{message}; {help}")
        self.message, self.help = message, help


class Refusal(Problem):
    """A mistake after which a file can't be read any further."""

    def __init__(self, code: str, message: str, help: str, at: Origin) -> None:
        super().__init__(message, help)
        self.code, self.at = code, at


class UsageError(Problem, ValueError):
    """A wrong call, such as for a target that the spec does not have."""


def is_allowed(code: str, subject: "Scope") -> bool:
    return code in subject.allowed or code.partition("/")[0] in subject.allowed


class TooManyErrors(Exception):
    """A report has passed its `most_errors`."""


class Report:
    """Collects diagnostics. A mistake that touches many deployments is kept once."""

    def __init__(self) -> None:
        self._found: dict[tuple[Severity, str, str, Origin], tuple[str, dict[str, None]]] = {}
        self._blamed: set[tuple[Document | None, KeyPath, str]] = set()
        self._lifted: set[tuple[str, str]] = set()  # an entry of `allow`, and a deployment
        self.failed = False
        self.most_errors: int | None = None
        self._errors = 0

    def add(
        self, severity: Severity, code: str, message: str, help: str, at: Origin, on: _About
    ) -> bool:
        """Record a diagnostic, unless its subject allows the code. Says whether it stands."""
        if on is not None and self.lifts(code, on):
            return False
        labels = on.labels if on is not None else ()
        if severity == "error" and (severity, code, message, at) not in self._found:
            if self._errors == self.most_errors:
                raise TooManyErrors
            self._errors += 1
        _, touched = self._found.setdefault((severity, code, message, at), (help, {}))
        touched.update(dict.fromkeys(labels))
        if severity == "error":
            self.failed = True
            self._blamed.update((at.document, at.path, label) for label in labels)
        return True

    def error(self, code: str, message: str, help: str, at: Origin, on: _About = None) -> bool:
        return self.add("error", code, message, help, at, on)

    def warning(self, code: str, message: str, help: str, at: Origin, on: _About = None) -> bool:
        return self.add("warning", code, message, help, at, on)

    def note(self, code: str, message: str, help: str, at: Origin, on: _About = None) -> bool:
        return self.add("note", code, message, help, at, on)

    def refuse(self, refusal: Refusal) -> None:
        self.error(refusal.code, refusal.message, refusal.help, refusal.at)

    def lifts(self, code: str, on: "Target | Deployment") -> bool:
        """Whether `allow` lifts this code, which would otherwise be raised there."""
        if not is_allowed(code, on):
            return False
        entries = (code, code.partition("/")[0])
        self._lifted.update((entry, label) for entry in entries for label in on.labels)
        return True

    def has_lifted(self, entry: str, on: "Deployment") -> bool:
        return (entry, on.label) in self._lifted

    def blames(self, at: Origin, label: str) -> bool:
        """Whether an error about that deployment already points at that value."""
        return (at.document, at.path, label) in self._blamed

    def passes(self, strict: bool = False) -> bool:
        return not self.failed and not (strict and any(key[0] == "warning" for key in self._found))

    def diagnostics(self) -> tuple[Diagnostic, ...]:
        """All that was found, in the order of the files' lines."""
        found = []
        for (severity, code, message, at), (help, touched) in self._found.items():
            file, span = at.document.name if at.document else None, at.span()
            line, column = (span.line, span.column) if span else (None, None)
            where = (file, line, column)
            found.append(Diagnostic(severity, code, message, help, *where, tuple(touched), span))
        return tuple(sorted(found, key=lambda d: (d.file or "", d.line or 0, d.column or 0)))
