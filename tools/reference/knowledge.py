"""What confc's tables say: commands, codes, faults, and what each runtime can do."""

import json
import re
from importlib.resources import files

from confc.explain import matrix
from confc.pipeline import runtime_named
from confc.rules import vocabulary
from confc.runtimes import runtimes
from confc.words import show, show_version
from tools.reference.markdown import names, table


def commands() -> str:
    known = json.loads((files("confc.cli") / "commands.json").read_bytes())
    users: dict[str, list[str]] = {}
    rows = []
    for name, command in known["commands"].items():
        call = f"confc {name}"
        for key in command["arguments"]:
            argument = known["arguments"][key]
            if argument["names"][0].startswith("-"):
                users.setdefault(key, []).append(name)
            else:
                form = {"?": "[{}]", "*": "[{}...]", "+": "{}..."}.get(argument.get("nargs"), "{}")
                call += " " + form.format(argument["metavar"])
        rows.append([f"`{call}`", command["summary"]])
    flags = []
    for key, taken_by in users.items():
        argument = known["arguments"][key]
        value = argument.get("metavar") or "|".join(argument.get("choices", ()))
        flag = f"{argument['names'][0]} {value}".strip()
        flags.append([f"`{flag}`", ", ".join(taken_by), argument["help"].replace("%%", "%")])
    return table(["command", "does"], rows) + "\n" + table(["flag", "commands", "meaning"], flags)


def codes() -> str:
    rows = (
        [f"`{name}{'/' + row.detail if row.detail else ''}`", "yes" * row.allow, row.means]
        for name, row in vocabulary.CODES.items()
    )
    return table(["code", "can be allowed", "meaning"], rows)


def faults() -> str:
    def plain(text: str) -> str:
        return re.sub(r"\{([\w.]+)\}", lambda found: found[1].upper(), text)

    found: dict[tuple[str, str, str, str], list[str]] = {}
    for name in runtimes():
        known = runtime_named(name).all_rows()
        for fault in known.fault:
            ways = "; else ".join(dict.fromkeys(way.does for way in fault.way)) or "refuses"
            found.setdefault((fault.name, fault.effect, ways, fault.source), []).append(name)
        for rule in known.rule:
            family, _, detail = rule.code.partition("/")
            if family == "known-fault":
                does = {"error": "refuses", "warning": "warns", "note": "notes it"}[rule.severity]
                found.setdefault((detail, rule.message, does, rule.source), []).append(name)
    rows = (
        [f"`{name}`", ", ".join(dict.fromkeys(hosts)), plain(effect), does, source]
        for (name, effect, does, source), hosts in sorted(found.items())
    )
    return table(["name", "runtime", "what happens", "confc", "source"], rows)


def runtime(name: str) -> str:
    about, joined = runtimes()[name], matrix(name)
    first, last = (f"{name}@{show_version(about.versions[index])}" for index in (0, -1))
    text = f"The tables cover `{first}` to `{last}`. In the newest, these go together:\n\n"
    rows = []
    for device in joined["devices"]:
        formats: dict[str, list[str]] = {}
        for one in joined["combinations"]:
            if one["device"] == device:
                formats.setdefault(", ".join(one["backends"]), []).append(one["format"])
        several = len({backend for each in joined["formats"].values() for backend in each}) > 1
        loads = [names(each) + f" on {by}" * several for by, each in formats.items()]
        engines = [
            f"`{one['engine']}`"
            + f" in {one['backend']}" * several
            + f" for {names(one['formats'])}"
            for one in joined["engines"]
            if device in one["devices"]
        ]
        written = device.replace("custom", "custom:NAME")
        rows.append([f"`{written}`", "; ".join(loads), "; ".join(engines)])
    return text + table(["device", "formats", "engines"], rows)


def searched() -> str:
    values: dict[str, list[str]] = {}
    for name in runtimes():
        for row in runtime_named(name).all_rows().search:
            values.setdefault(row.key, []).extend(show(value).strip('"') for value in row.values)
    rows = ([f"`{key}`", names(tried)] for key, tried in values.items())
    return table(["setting", "tried where it applies, beside its default"], rows)
