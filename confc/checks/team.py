"""Holds each deployment to the `[[rules]]` of the spec and its includes."""

from collections.abc import Iterator, Sequence
from typing import Any

from confc.diagnostics import BUILT_IN, Origin, Refusal, Report
from confc.ir import Deployment, Setting, Target
from confc.rules.loader import Mistake, convert
from confc.rules.team import BOUNDS, TeamRule, TeamVocabulary, comparable, runtime_words
from confc.runtimes import runtimes
from confc.runtimes.versions import parse_runtime, runtime_name
from confc.spec import limits
from confc.spec.layers import Spec
from confc.words import brief, listing, show_version, suggest


class TeamRules:
    def __init__(self, spec: Spec, report: Report) -> None:
        self._schema, self._report, self._origin = spec.schema, report, spec.origin
        self._rules: list[tuple[TeamRule, Origin]] = []
        self._helps: dict[tuple[str, Origin], str] = {}  # a report keeps the first at each place
        vocabulary, names = TeamVocabulary(spec.schema, _runtime), dict[str, Origin]()
        whole = "rules" not in spec.top  # which has it only where the key was misspelt
        for table, at in _tables(spec.rules, report):
            name = table.get("name") if isinstance(table, dict) else None
            whole &= isinstance(name, str)
            first = names.setdefault(name, at) if isinstance(name, str) else at
            if first is not at:
                message = f"there is already a rule {brief(name)}, at {first}"
                help = "rules add up across includes; rename this one, and allow can lift the other"
                report.error("conflict", message, help, at.inner("name"))
            elif isinstance(table, dict):
                try:
                    self._rules.append((convert(TeamRule, table, vocabulary), at))
                except Mistake as mistake:
                    place = at.inner(*mistake.path)._replace(on_key=mistake.code == "unknown-key")
                    report.error(mistake.code, mistake.message, mistake.help, place)
        # Also those of rules with a mistake. None if some name could not be read.
        self.names = names if whole else None
        self._keys = list(dict.fromkeys(key for rule, _ in self._rules for key in rule.when.keys))

    def check(self, targets: Sequence[Target], lowered: Sequence[Target]) -> None:
        """A first_of has no deployments, so each of its members answers for its list."""
        lists: dict[str, list[str]] = {}
        for names in ([member.name for member in target.members] for target in lowered):
            for name in names:
                lists.setdefault(name, []).extend(names)
        pairs = len(self._rules) * sum(len(target.deployments) for target in targets)
        if pairs > limits.MAX_RULE_CHECKS:
            message = f"the rules times the deployments make {pairs:,} checks; "
            message += f"the limit is {limits.MAX_RULE_CHECKS:,}"
            help = "join rules with lists of values, or split the spec"
            self._report.error("limit", message, help, self._origin)
            return
        for target in targets if self._rules else ():
            for deployment in target.deployments:
                self._check(target, deployment, lists.get(target.name, []))

    def _check(self, target: Target, deployment: Deployment, first_of: list[str]) -> None:
        version = (*target.version, 0, 0, 0)[:4]
        values: dict[str, Any] = dict(self._values(target, deployment), version=version)
        values["runtime"] = runtime_words(target.runtime, version)
        values.update(dict.fromkeys(BOUNDS), first_of=first_of)
        for rule, origin in self._rules:
            keys = rule.when.keys
            if rule.when.holds(values) and all(key in values for key in keys):
                at = self._place(keys, target, deployment)
                if not (help := self._helps.get((rule.name, at))):
                    help = self._helps[rule.name, at] = self._help(rule, origin, deployment)
                self._report.add(
                    rule.severity, f"rule/{rule.name}", rule.message, help, at, deployment
                )

    def _values(self, target: Target, deployment: Deployment) -> Iterator[tuple[str, Any]]:
        """Without the keys that don't concern it or were refused: no spec could mend those."""
        refused = deployment.unknown
        for name in self._keys:
            key = self._schema.key(name)
            if key.name not in deployment.values:
                continue
            if any(f"{name}.".startswith(f"{k}.") or k.startswith(f"{name}.") for k in refused):
                continue
            scope = target if key.name == "env" else deployment  # a process has one environment
            if key.table and key.name == name:
                yield name, tuple(scope.entries(name))
            elif key.table:
                setting = scope.settings.get(name)
                yield name, setting and comparable(key, setting.value)
            elif name == "format":
                yield name, (deployment[name], deployment.model.dialect)
            elif key.kind == "path" and isinstance(deployment[name], str):
                written = [layer[name].value for layer in deployment.layers if name in layer]
                yield name, (deployment[name], *written[-1:])  # with {model} filled in, or not
            else:
                yield name, comparable(key, deployment[name])

    def _place(self, keys: Sequence[str], target: Target, deployment: Deployment) -> Origin:
        """A written setting, before what only says which deployments the rule is for."""
        asked = [key for key in keys if key not in ("architecture", "runtime", *BOUNDS)]
        asked.sort(key=lambda key: self._schema.key(key).group != "setting")
        if not asked:
            asked = ["architecture" if list(keys) == ["architecture"] else "runtime"]
        written = (deployment.origin_of(key) for key in asked if deployment.written(key))
        return next(written, deployment.origin if asked == ["architecture"] else target.origin)

    def _help(self, rule: TeamRule, origin: Origin, deployment: Deployment) -> str:
        """The rule's own, its place, and the values that the spec does not show."""
        unwritten = [
            f"{key} is {brief(value)}"
            for key in rule.when.keys
            if key != "runtime"
            and not deployment.written(key)
            and isinstance(value := deployment.get(key), str | int)
            and not self._schema.key(key).kind
        ]
        where = f"the rule is at {origin}"
        where += f"; here {listing(unwritten)}, which the spec does not say" if unwritten else ""
        return f"{rule.help} ({where})" if rule.help else where


def _tables(lists: Sequence[Setting], report: Report) -> Iterator[tuple[Any, Origin]]:
    """What stands in the place of each rule."""
    help = "start each rule with the header [[rules]], in double brackets"
    total = 0
    for tables, at, _ in lists:
        if not isinstance(tables, list) or not all(isinstance(table, dict) for table in tables):
            report.error("bad-value", "rules must be a list of tables", help, at)
            yield None, at
        elif (total := total + len(tables)) > limits.MAX_RULES:
            message = f"the spec has more rules than the limit of {limits.MAX_RULES:,}"
            report.error("limit", message, "join rules with lists of values", at)
            yield None, at
            return
        else:
            yield from ((table, at.inner(index)) for index, table in enumerate(tables))


def _runtime(text: str) -> str:
    """NAME or NAME@VERSION, in its one spelling."""
    if "@" not in text:
        if (name := runtime_name(text)) not in runtimes():
            raise Mistake(f"unknown runtime {brief(text)}", suggest(name, runtimes()))
        return name
    try:
        name, version = parse_runtime(Setting(text, BUILT_IN))
    except Refusal as refusal:
        raise Mistake(refusal.message, refusal.help) from None
    return f"{name}@{show_version(version)}"
