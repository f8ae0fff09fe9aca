"""A target on several platforms is compiled once for each, and speaks as one."""

from collections.abc import Sequence
from typing import NamedTuple

from confc.diagnostics import Origin, Report, Severity
from confc.ir import Deployment, Setting, Target, replace
from confc.words import listing

_HERE = "\0"  # in the place of a platform's name; no spec can hold it


def named_platforms(target: Target) -> tuple[str, ...]:
    """Those that the spec writes for it."""
    value = target.settings["platform"].value if "platform" in target.settings else ()
    return (value,) if isinstance(value, str) else value


def on_platform(lowered: Target, platform: str, origin: Origin) -> Target:
    """As if the spec named only this one."""
    one = {"platform": Setting(platform, origin)}
    deployments = tuple(replace(d, settings={**d.settings, **one}) for d in lowered.deployments)
    return replace(lowered, settings={**lowered.settings, **one}, deployments=deployments)


def joined(variants: Sequence[Target]) -> Target:
    """One target. A language that some platform has lost is lost for all."""
    first, *others = variants
    emit = tuple(word for word in first.emit if all(word in other.emit for other in others))
    return replace(first, emit=emit, variants=tuple(others)) if others else first


class _Said(NamedTuple):
    severity: Severity
    code: str
    message: str
    help: str
    at: Origin


class PlatformReport(Report):
    """Keeps what is said of one platform, until `tell` joins it with the others'."""

    def __init__(self, platform: str, whole: Report) -> None:
        super().__init__()
        self.platform, self._whole, self.failed = platform, whole, whole.failed
        self.said: dict[_Said, list[Target | Deployment | None]] = {}

    @property
    def refuses(self) -> bool:
        return any(said.severity == "error" for said in self.said)

    def add(
        self,
        severity: Severity,
        code: str,
        message: str,
        help: str,
        at: Origin,
        on: Target | Deployment | None,
    ) -> bool:
        if stands := super().add(severity, code, message, help, at, on):
            said = _Said(severity, code, message.replace(self.platform, _HERE), help, at)
            self.said.setdefault(said, []).append(on)
        return stands

    def lifts(self, code: str, on: Target | Deployment) -> bool:
        return self._whole.lifts(code, on)

    def blames(self, at: Origin, label: str) -> bool:
        return super().blames(at, label) or self._whole.blames(at, label)


def tell(reports: Sequence[PlatformReport], whole: Report) -> None:
    """Each thing once, with the platforms that it holds for unless it holds for all."""
    heard: dict[_Said, list[PlatformReport]] = {}
    for report in reports:
        for said in report.said:
            heard.setdefault(said, []).append(report)
    blamed: dict[tuple[str, Origin], PlatformReport] = {}
    for said, where in heard.items():
        platforms = listing((report.platform for report in where), "or")
        message = said.message.replace(_HERE, platforms)
        if _HERE not in said.message:
            # The same mistake, in another platform's words.
            place = said.code, said.at
            if said.severity == "error" and blamed.setdefault(place, where[0]) not in where:
                continue
            named = (report.platform.partition("-")[0] in message.lower() for report in where)
            if len(where) < len(reports) and not all(named):
                message = f"on {platforms}, {message}"
        for on in (on for report in where for on in report.said[said]):
            whole.add(said.severity, said.code, message, said.help, said.at, on)
