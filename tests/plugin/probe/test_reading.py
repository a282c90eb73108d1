"""How the output of the probe's JVM is read."""

import pytest

from hsdisctl.plugin.probe.observation import TracedAttempt, read_observation
from hsdisctl.process import Finished


@pytest.mark.parametrize(
    ("finished", "ending", "reason"),
    [
        (Finished(0, "", False), "finished", ""),
        (Finished(-9, "", True), "hung", "the JVM did not finish in 20 s"),
        (Finished(1, "", False), "crashed", "the JVM exited with status 1"),
        (Finished(1, "a\n b \n", False), "crashed", "the JVM exited with status 1: b"),
        (Finished(6, "Problematic frame:\n# C  [x]", False), "crashed", "the JVM crashed in C [x]"),
    ],
)
def test_how_it_ended(finished, ending, reason):
    seen = read_observation(finished)
    assert (seen.ending, seen.reason, seen.prints_assembly) == (ending, reason, False)


def test_each_attempt_is_listed():
    log = (
        "shared library load of /a/hsdis-amd64.so failed, no such file\n"
        "shared library load of /a/libjava.so was successful\n"
        "shared library load of hsdis-amd64.so was successful\n"
    )
    seen = read_observation(Finished(0, log, False))
    failed = TracedAttempt("/a/hsdis-amd64.so", "no such file")
    assert seen.attempts == (failed, TracedAttempt("hsdis-amd64.so", None))
    assert seen.loaded == "hsdis-amd64.so"


@pytest.mark.parametrize(
    "line", ["Loaded disassembler from /x.so", "Could not load /x.so; entry point is missing"]
)
def test_jdk_8_names_the_file_that_loaded(line):
    assert read_observation(Finished(0, line, False)).loaded == "/x.so"
    assert read_observation(Finished(0, "Could not load /x.so; not loadable", False)).loaded is None


def test_the_first_file_that_loaded_counts():
    log = "shared library load of /a/hsdis-amd64.so was successful\nLoaded disassembler from /b.so"
    assert read_observation(Finished(0, log, False)).loaded == "/a/hsdis-amd64.so"


@pytest.mark.parametrize(("status", "counts"), [(0, True), (1, False)])
def test_assembly_counts_only_from_a_jvm_that_finished(status, counts):
    log = "Compiled method\n main code [0x100,0x101]\n 0x100: nop\n"
    seen = read_observation(Finished(status, log, False))
    assert (seen.printed.instructions, seen.prints_assembly) == (1, counts)
