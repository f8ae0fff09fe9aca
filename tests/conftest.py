import pytest

pytest.register_assert_rewrite("tests.harness")

from tests.harness import cache  # noqa: E402


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item: pytest.Item) -> None:
    cache.installs_allowed = item.get_closest_marker("runtime") is not None
