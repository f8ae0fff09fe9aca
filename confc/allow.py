"""Reads `allow`, which may name only what a table alone forbids."""

from confc.diagnostics import Report
from confc.ir import Settings
from confc.rules.vocabulary import codes as all_codes
from confc.words import brief, suggest


def allowed_codes(settings: Settings, report: Report) -> frozenset[str]:
    if "allow" not in settings:
        return frozenset()
    codes = all_codes()
    allowed = set()
    for part in settings["allow"].parts or (settings["allow"],):
        for index, code in enumerate(part.value):
            family, at = code.partition("/")[0], part.origin.inner(index)
            if family not in codes:
                help = suggest(family, (name for name in codes if codes[name].allow))
                report.error("unknown-name", f"there is no code {brief(family)}", help, at)
            elif not codes[family].allow:
                message = f"{family} can't be allowed: no code could be generated past it"
                report.error("bad-value", message, "correct the mistake itself", at)
            elif code != family and not codes[family].detail:
                message = f"there is no code {brief(code)}: {family} has no parts"
                report.error("unknown-name", message, f'write "{family}"', at)
            else:
                allowed.add(code)
    return frozenset(allowed)
