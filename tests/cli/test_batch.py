"""Which JDKs a command works on."""

from hsdisctl.cli.batch import chosen_jdks
from hsdisctl.progress import SILENT


def test_a_jdk_that_is_named_twice_is_worked_on_once(machine_jdk):
    typed = [str(machine_jdk), str(machine_jdk / "bin/java")]
    assert [each.home for each in chosen_jdks(typed, False, SILENT)] == [machine_jdk]
