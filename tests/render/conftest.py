import pytest

from hsdisctl.model.java.sources import Sources
from tests.render.support import SOURCE


@pytest.fixture(scope="package")
def sources(tmp_path_factory):
    file = tmp_path_factory.mktemp("sources") / "com/acme/Shop.java"
    file.parent.mkdir(parents=True)
    file.write_text(SOURCE)
    return Sources([file.parents[2]], [], None)
