import pytest

pytest.register_assert_rewrite("tests.harness")

from tests.harness import cache, cases, parts  # noqa: E402


def pytest_collect_file(file_path, parent):
    if file_path.suffix == ".cases":
        return cases.CaseFile.from_parent(parent, path=file_path)
    return None


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item: pytest.Item) -> None:
    cache.installs_allowed = item.get_closest_marker("runtime") is not None


@pytest.fixture(scope="session")
def case_folder(tmp_path_factory):
    """Where the paths of diagnostic cases start."""
    folder = cases.lay_out_models(tmp_path_factory.mktemp("cases"))
    parts.lay_out(folder / "parts")
    return folder
