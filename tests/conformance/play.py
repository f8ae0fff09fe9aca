"""Which scenarios a host has, and playing them all in one process."""

from collections.abc import Iterator, Mapping
from pathlib import Path

import tomli

from tests.conformance.hosts import HERE, LANGUAGES, Host, Language
from tests.conformance.player import Driver, Player

SCENARIOS = tomli.loads((HERE / "scenarios.toml").read_text("utf-8"))
EXIT = "the process exits cleanly"
_REFUSAL = """
check => DeploymentError {0}
load m affine => DeploymentError {0}
"""


def needs(name: str) -> set[str]:
    """All that a host or a language may lack, to be let off this scenario."""
    steps = [line.split() for line in SCENARIOS[name]["steps"].splitlines() if line]
    loads = {words[2] for words in steps if words[0] == "load"}
    return {name, *loads, *(words[0] for words in steps), *SCENARIOS[name].get("needs", ())}


def plays(name: str, host: Host, language: Language) -> bool:
    scenario = SCENARIOS[name]
    if host.form not in scenario.get("forms", [host.form]):
        return False
    if language.only not in scenario["steps"]:
        return False
    lacks = {*host.lacks, *language.lacks, *language.lacks_on.get(host.name, ()), *host.absent}
    return lacks.isdisjoint(needs(name))


def scenarios(host: Host, language: str) -> dict[str, str]:
    """The steps of each scenario that the host has."""
    if host.refuses:
        return {"it refuses to start": _REFUSAL.format(host.refuses)}
    names = (name for name in SCENARIOS if plays(name, host, LANGUAGES[language]))
    return {name: SCENARIOS[name]["steps"] for name in names}


def play(
    host: Host, language: str, chosen: Mapping[str, str], folder: Path
) -> Iterator[tuple[str, str]]:
    """Each scenario's name and what went wrong in it, if anything; then EXIT, if that did.

    One process plays them all, as a service lives through one thing after another.
    """
    folder /= host.computer.folder
    folder.mkdir()
    command, variables = LANGUAGES[language].driver(host, folder)
    driver = Driver(command, variables, folder / "log", host.computer.patience)
    try:
        for number, (name, steps) in enumerate(chosen.items()):
            try:
                Player(host, driver, folder / str(number)).play(steps)
            except AssertionError as failure:
                driver.kill()
                yield name, str(failure) or repr(failure)
            else:
                yield name, ""
        try:
            driver.finish()
        except AssertionError as failure:
            yield EXIT, str(failure)
    finally:
        driver.kill()
