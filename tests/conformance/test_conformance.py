import os

import pytest

from confc.runtimes import runtimes
from tests.conformance.hosts import DEPLOYED, HOSTS, LANGUAGES
from tests.conformance.machines import MACHINES
from tests.conformance.play import SCENARIOS, needs, play, plays, scenarios
from tests.conformance.player import Driver, Player

CHOSEN = os.environ.get("CONFC_SCENARIO", "")  # part of a name, to play only some
PAIRS = [(h, name) for h in HOSTS for name, one in LANGUAGES.items() if one.runs_on(HOSTS[h])]
ELSEWHERE = [
    (machine, name, language)
    for machine, one in MACHINES.items()
    for name, host in one.hosts.items()
    for language in host.ci
]


def assert_they_hold(host, language, folder, names="all"):
    offered = scenarios(host, language)
    names = offered if names == "all" else names
    chosen = {name: offered[name] for name in names if CHOSEN in name}
    failures = [f"[{name}] {why}" for name, why in play(host, language, chosen, folder) if why]
    assert not failures, "\n\n".join(failures)


@pytest.mark.runtime
@pytest.mark.parametrize(("host", "language"), PAIRS)
def test_every_scenario_holds(tmp_path, host, language):
    assert_they_hold(HOSTS[host], language, tmp_path)


@pytest.mark.runtime
@pytest.mark.parametrize(("machine", "host", "language"), ELSEWHERE)
def test_on_another_machine(tmp_path, machine, host, language):
    host = MACHINES[machine].hosts[host]
    try:
        assert_they_hold(host, language, tmp_path, host.ci[language])
    finally:
        host.computer.close()


def test_the_list_reaches_every_runtime_and_has_no_idle_part():
    assert {host.runtime.partition("@")[0] for host in HOSTS.values()} == set(runtimes())
    known = set(DEPLOYED).union(*map(needs, SCENARIOS))
    others = [host for machine in MACHINES.values() for host in machine.hosts.values()]
    for one in (*HOSTS.values(), *others, *LANGUAGES.values()):
        assert one.lacks.keys() <= known
    for host in others:
        assert set(host.ci) <= set(host.languages) <= LANGUAGES.keys()
    for name in SCENARIOS:
        assert any(plays(name, HOSTS[h], LANGUAGES[language]) for h, language in PAIRS), name


@pytest.mark.runtime
def test_a_child_that_dies_fails_the_step_that_killed_it(tmp_path):
    """Its parent answers in its place, and says ok."""
    replies = "printf '\\n@ ok\\n'; read line; printf '\\n@ ok status 14\\n'; read line"
    driver = Driver(["sh", "-c", f"read line; {replies}"], {}, tmp_path / "log", 60)
    try:
        with pytest.raises(AssertionError, match="close m\ngave ok status 14"):
            Player(HOSTS["openvino-xml"], driver, tmp_path / "work").play("close m")
    finally:
        driver.kill()
