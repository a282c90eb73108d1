"""`bisect` with Windows Python and a Windows JDK, under wine."""

import pytest

from tests.bisect import programs
from tests.lab import jvms
from tests.lab.wine import windows_path
from tests.support.windows import hsdisctl_on_windows


@pytest.mark.heavy
def test_a_fault_that_is_inlined_into_a_lambda(tmp_path):
    classes = programs.compile_all(jvms.linux_jdk(21), tmp_path)
    settings = {"JAVA_HOME": windows_path(jvms.windows_jdk(21))}
    options = ["--json", "--report", windows_path(tmp_path / "the report")]
    words = ["-Xbatch", "-cp", windows_path(classes), "Faults", "first"]
    answer = hsdisctl_on_windows(
        "bisect", *options, "--", *words, settings=settings, cwd=tmp_path, status=1
    )
    assert (answer["methods"], answer["inlined"]) == (["Faults$$Lambda*::apply"], ["Faults::first"])
    assert answer["switches"] == ["-XX:-OmitStackTraceInFastThrow"]
    assert (tmp_path / "the report/listing.txt").is_file()
