import pytest

from tests.explain.crash import provoke
from tests.listing.conftest import hs_err

__all__ = ["hs_err"]


@pytest.fixture(scope="session")
def classes(machine_jdk, tmp_path_factory):
    return provoke.compile_classes(machine_jdk, tmp_path_factory.mktemp("classes"))
