import pytest

from tests.sources.live.support import compiled


@pytest.fixture(scope="session")
def classes(machine_jdk, tmp_path_factory):
    return compiled(machine_jdk, tmp_path_factory.getbasetemp() / "live-classes")
