import pytest

from tests.listing import logs


@pytest.fixture(scope="session")
def hex_log(machine_jdk):
    log = logs.printed_code((machine_jdk / "bin/java",))
    assert "[MachCode]" in log, "the machine's JDK must be 13 or later, with no plugin"
    return log


@pytest.fixture(scope="session")
def hs_err(machine_jdk, tmp_path_factory):
    return logs.crash_report([machine_jdk / "bin/java"], tmp_path_factory.mktemp("crash"))
