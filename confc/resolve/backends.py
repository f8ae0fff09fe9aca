"""Joins a format, a device, a backend and an engine, by the runtime's tables."""

from collections.abc import Sequence
from typing import NamedTuple

from confc.diagnostics import Report
from confc.ir import Deployment, Version
from confc.runtimes.base import Joins, Runtime
from confc.spec.schema import SpecSchema
from confc.tables import FORMATS
from confc.words import listing, show, show_version


class Request(NamedTuple):
    dialect: str
    device: str
    backend: str
    engine: str
    available: Sequence[str] | None

    @classmethod
    def of(cls, deployment: Deployment, dialect: str, schema: SpecSchema) -> "Request":
        return cls(dialect, *(schema.value_of(deployment.settings, key) for key in cls._fields[1:]))


def why_unfit(joins: Joins, request: Request, backend: str) -> str | None:
    """Why this backend can't serve the request; None if it can."""
    dialect, device, _, engine, available = request
    if backend not in joins.formats.get(dialect, ()):
        return f"does not load {title(dialect)}"
    if backend not in joins.on(device):
        return f"does not run on device {show(device)}"
    if device not in joins.only.get(dialect, [device]):
        return f"runs {title(dialect)} only on {listing(map(show, joins.only[dialect]))}"
    engines = (row for row in joins.engines if (row.name, row.backend) == (engine, backend))
    if engine != "none" and not any(device in e.devices and dialect in e.formats for e in engines):
        return f"has no engine {show(engine)} for {title(dialect)} on device {show(device)}"
    if available is not None and backend not in available:
        return "is not available in this build"
    return None


def fitting(joins: Joins, request: Request) -> list[str]:
    """The backends that can serve the request, in the order that `auto` tries them."""
    auto = request.backend == "auto"
    names = joins.formats.get(request.dialect, ()) if auto else [request.backend]
    return [name for name in names if not why_unfit(joins, request, name)]


def title(dialect: str) -> str:
    return FORMATS.dialects[dialect].title


def choose_backend(
    deployment: Deployment, dialect: str, runtime: Runtime, version: Version, report: Report
) -> tuple[str, list[str]] | None:
    """The backend, and why it was chosen. None after an error."""
    joins, request = runtime.joins(version), Request.of(deployment, dialect, runtime.schema)
    if found := fitting(joins, request):
        if request.backend != "auto":
            return found[0], [f"backend {found[0]}: the spec names it"]
        order = joins.formats[dialect]
        losers = order[: order.index(found[0])]
        reasons = [f"not backend {name}: it {why_unfit(joins, request, name)}" for name in losers]
        return found[0], [*reasons, f"backend {found[0]}: the first for {dialect} that fits"]

    if compiled_out := fitting(joins, request._replace(available=None)):
        code, at = "not-available", deployment.at("backend", "available", "platform")
        needed = listing(map(show, compiled_out), "or")
        where = "" if deployment.written("available") else " on this platform"
        message = f"backend {needed} is needed here, but is not available{where}"
        others = fitting(joins, request._replace(backend="auto"))
        help = "list it in available, if this build of the runtime has it"
        help += f"; or choose one of: {', '.join(others)}" if others else ""
    else:
        chosen = {"engine": request.engine != "none", "backend": request.backend != "auto"}
        code, at = "unsupported-combination", deployment.at(*filter(chosen.get, chosen), "device")
        message, help = _explain(runtime, version, request)
    stands = report.error(code, message, help, at, deployment)
    guesses = [request.backend] if request.backend != "auto" else compiled_out
    guess = (guesses or joins.on(request.device) or joins.backends)[0]
    if not stands and guess not in joins.backends:
        help = f"allow can't help: confc has no calls for it. {help}"
        stands = report.error(code, message, help, at)
    return None if stands else (guess, [f"backend {guess}: against the tables, by allow"])


def _explain(runtime: Runtime, version: Version, request: Request) -> tuple[str, str]:
    joins, subject = runtime.joins(version), f"{runtime.name}@{show_version(version)}"
    dialect, device, backend, engine, _ = request = request._replace(available=None)
    fixes = [joins.instead[device]] if device in joins.instead else []
    fixes += runtime.use_version(lambda other: bool(fitting(runtime.joins(other), request)))
    if devices := [d for d in joins.devices if fitting(joins, request._replace(device=d))]:
        named = ["custom:NAME" if name == "custom" else name for name in devices]
        fixes.append(f"set device = {listing(map(show, named), 'or')}")
    if backend != "auto" and any(row.name == backend for row in joins.engines):
        as_engine = request._replace(backend="auto", engine=backend)
        if backend not in joins.backends or fitting(joins, as_engine):
            fixes.append(f"write engine = {show(backend)} instead")
    if backend != "auto" and (others := fitting(joins, request._replace(backend="auto"))):
        fixes.append(f"choose one of: {', '.join(others)}")
    if engine != "none" and fitting(joins, request._replace(engine="none")):
        fixes.append("remove engine")
    if dialects := [d for d in joins.formats if fitting(joins, request._replace(dialect=d))]:
        recipes = FORMATS.convert.get(dialect, {})
        recipe = next((f" ({recipes[name]})" for name in dialects if name in recipes), "")
        fixes.append(f"give path {listing(map(title, dialects), 'or')}{recipe}")

    if dialect not in joins.formats:
        message = f"{subject} does not load {title(dialect)}"
    elif not joins.on(device):
        message = f"{subject} does not run on device {show(device)}"
    elif backend != "auto" and backend not in joins.backends:
        message = f"{subject} has no backend {show(backend)}"
    elif engine != "none" and all(row.name != engine for row in joins.engines):
        message = f"{subject} has no engine {show(engine)}"
    elif backend != "auto":
        message = f"backend {show(backend)} {why_unfit(joins, request, backend)}"
    elif fitting(joins, request._replace(engine="none")):
        message = f"engine {show(engine)} does not run {title(dialect)} on device {show(device)}"
    else:
        message = f"no backend of {subject} runs {title(dialect)} on device {show(device)}"
    return message, ", or ".join(fixes) or f"confc matrix {runtime.name} shows what goes together"
