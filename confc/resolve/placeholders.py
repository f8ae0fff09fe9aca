"""`{model}` and `{target}` in paths."""

import re

from confc.diagnostics import Origin, Report
from confc.ir import Deployment, Setting
from confc.spec.schema import SpecSchema
from confc.words import brief

_BRACES = re.compile(r"\{\{|\}\}|\{[^{}]*\}|[{}]")


def expand_paths(
    deployment: Deployment, schema: SpecSchema, report: Report
) -> dict[str, Setting] | None:
    """The settings with the names filled in; None if a path holds some other brace."""
    meanings = {"{{": "{", "}}": "}", "{model}": deployment.name, "{target}": deployment.target}
    failed = False

    def expand(text: str | tuple[str, ...], at: Origin) -> object:
        nonlocal failed
        if not isinstance(text, str):
            return tuple(expand(path, at.inner(index)) for index, path in enumerate(text))
        if strange := [found for found in _BRACES.findall(text) if found not in meanings]:
            help = "a path may hold {model} and {target}; write {{ and }} for the braces themselves"
            message = f"{brief(strange[0])} is not a placeholder"
            failed = report.error("bad-value", message, help, at, deployment)
            return text
        return _BRACES.sub(lambda match: meanings[match[0]], text)

    settings = dict(deployment.settings)
    for key, (value, origin, _) in deployment.settings.items():
        if schema.key(key).kind == "path":
            settings[key] = Setting(expand(value, origin), origin)
    return None if failed else settings
