"""Most tests run a fork that has every command loaded, which would hide a circle of imports."""

import subprocess
import sys

import pytest

from hsdisctl.cli.app import COMMANDS


@pytest.mark.lab
@pytest.mark.parametrize("name", COMMANDS)
def test_each_command_loads_in_an_interpreter_of_its_own(name):
    loading = f"from hsdisctl.cli.app import create_app; create_app([{name!r}])"
    ran = subprocess.run([sys.executable, "-c", loading], capture_output=True, check=False)
    assert (ran.returncode, ran.stderr) == (0, b"")
