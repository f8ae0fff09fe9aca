import os

import pytest
import tomli

from confc.runtimes import runtimes
from tests.conformance.hosts import DEPLOYED, HERE, HOSTS, LANGUAGES
from tests.conformance.player import Driver, Player

SCENARIOS = tomli.loads((HERE / "scenarios.toml").read_text("utf-8"))
CHOSEN = os.environ.get("CONFC_SCENARIO", "")  # part of a name, to play only some


def plays(scenario, host, language):
    if host.form not in scenario.get("forms", [host.form]):
        return False
    steps = [line.split() for line in scenario["steps"].splitlines()]
    loads = {words[2] for words in steps if words[:1] == ["load"]}
    lacks = host.lacks.keys() | language.lacks.keys() | set(language.lacks_on.get(host.name, ()))
    if language.only not in scenario["steps"]:
        return False
    return loads.issubset(host.deployed) and lacks.isdisjoint([*loads, *scenario.get("needs", ())])


PAIRS = [(h, name) for h in HOSTS for name, one in LANGUAGES.items() if one.runs_on(HOSTS[h])]


@pytest.mark.runtime
@pytest.mark.parametrize(("host", "language"), PAIRS)
def test_every_scenario_holds(tmp_path, host, language):
    """One process plays them all, as a service lives through one thing after another."""
    host, language = HOSTS[host], LANGUAGES[language]
    driver = Driver(*language.driver(host, tmp_path), tmp_path / "log")
    failures = []
    try:
        for number, (name, scenario) in enumerate(SCENARIOS.items()):
            if plays(scenario, host, language) and CHOSEN in name:
                try:
                    Player(host, driver, tmp_path / str(number)).play(scenario["steps"])
                except AssertionError as failure:
                    failures.append(f"[{name}] {failure}")
                    driver.kill()
        driver.finish()
    finally:
        driver.kill()
    assert not failures, "\n\n".join(failures)


def test_the_list_reaches_every_runtime_and_has_no_idle_part():
    assert {host.runtime.partition("@")[0] for host in HOSTS.values()} == set(runtimes())
    needs = {need for scenario in SCENARIOS.values() for need in scenario.get("needs", ())}
    for one in (*HOSTS.values(), *LANGUAGES.values()):
        assert one.lacks.keys() <= needs | DEPLOYED.keys()
    for name, scenario in SCENARIOS.items():
        assert any(plays(scenario, HOSTS[h], LANGUAGES[language]) for h, language in PAIRS), name
