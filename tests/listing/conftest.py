import pytest

from tests.listing import logs


@pytest.fixture(scope="session")
def hex_log(machine_jdk):
    log = logs.printed_code((machine_jdk / "bin/java",))
    assert "[MachCode]" in log, "the machine's JDK must be 13 or later, with no plugin"
    return log


@pytest.fixture(scope="session")
def short_hex_log(hex_log):
    return hex_log[: hex_log.index("[/MachCode]\n", 20_000)] + "[/MachCode]\n"


@pytest.fixture(scope="session")
def short_printed_log(machine_jdk, host_plugin):
    log = logs.printed_code((machine_jdk / "bin/java",), plugin_folder=host_plugin.parent)
    return log[: log.index("[/Disassembly]\n", 20_000)] + "[/Disassembly]\n"


@pytest.fixture(scope="session")
def hs_err(machine_jdk, tmp_path_factory):
    return logs.crash_report([machine_jdk / "bin/java"], tmp_path_factory.mktemp("crash"))
