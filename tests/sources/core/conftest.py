import pytest

from tests.sources.core.made_up import DyingJvm


@pytest.fixture
def jvm():
    return DyingJvm()


@pytest.fixture
def core(tmp_path):
    return tmp_path / "core"
