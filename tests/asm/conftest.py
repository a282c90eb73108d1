import json

import pytest

from tests.asm.support import compile_programs
from tests.lab import jvms


@pytest.fixture(scope="session")
def classes(machine_jdk, tmp_path_factory):
    return compile_programs(machine_jdk, tmp_path_factory.mktemp("classes"))


@pytest.fixture(scope="session")
def old_classes(tmp_path_factory):
    """For every JDK in the lab."""
    oldest = jvms.linux_jdk(jvms.LINUX_VERSIONS[0])
    return compile_programs(oldest, tmp_path_factory.mktemp("old-classes"))


@pytest.fixture(scope="session")
def asm(hsdisctl, machine_jdk):
    """`hsdisctl asm --json`, parsed."""

    def run(*arguments, jdk=machine_jdk, **options):
        return json.loads(hsdisctl("asm", "--json", "--jdk", jdk, *arguments, **options).stdout)

    return run
