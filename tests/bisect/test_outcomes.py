"""How a finished run is read, and when it counts as a trial."""

import re

import pytest

from hsdisctl.bisect.driver import EMBEDDED, JvmRecord
from hsdisctl.bisect.failures import Classifier, FailureCriteria, FinishedRun
from hsdisctl.bisect.hotspot.driver import HotSpot
from hsdisctl.bisect.hotspot.records import LogHead
from hsdisctl.bisect.model import Failure, Outcome, Setup
from hsdisctl.bisect.output import OutputReader
from hsdisctl.bisect.proof import TrialProof
from hsdisctl.errors import InputError
from hsdisctl.process.user import Ended

UNCHANGED, INTERPRETED, QUICK = Setup(), Setup(tiers="none"), Setup(tiers="quick")
FAILED, PASSED = Outcome(Failure("exit", "3")), Outcome(None)
UNCAUGHT = 'Exception in thread "main" a.Oops: 7\n\tat a.Foo.work(Foo.java:3)\n\tat a.Foo.main\n'
CRASH = (
    "# A fatal error has been detected by the Java Runtime Environment:\n#\n"
    "#  SIGBUS (0x7) at pc=0x00007f0000001000, pid=1, tid=2\n#\n# Problematic frame:\n"
    "# J 7 c2 a.Foo.work()V (9 bytes) @ 0x00007f0000001000 [0x00007f0000000fc0+0x40]\n"
)


@pytest.fixture
def finished(tmp_path):
    def run(status=0, printed="", setup=UNCHANGED, stopped_by=None, pattern=None):
        stdout, stderr = OutputReader(pattern, ["-Xint"]), OutputReader(pattern, ["-Xint"])
        stdout.add(printed.encode())
        stdout.close()
        return FinishedRun(setup, tmp_path, Ended(status, stopped_by), stdout, stderr, 2)

    return run


@pytest.fixture
def classifier(tmp_path):
    driver = HotSpot([])
    driver.collect(tmp_path)
    return lambda **criteria: Classifier(driver, FailureCriteria(**criteria))


@pytest.mark.parametrize(
    ("run", "expected"),
    [
        ({"status": 3}, ("exit", "3", "exits with status 3", True)),
        ({"status": -9}, ("exit", "-9", "is killed by signal 9", True)),
        ({"status": 1, "printed": UNCAUGHT}, ("exit", "1 a.Oops", "throws a.Oops", False)),
        ({"status": -9, "stopped_by": "time limit"}, ("hang", "", "still runs after 5 s", True)),
        (
            {"status": 134, "printed": CRASH},
            ("crash", "SIGSEGV", "crashes (SIGBUS) in the compiled code of a.Foo::work", False),
        ),
    ],
)
def test_the_kinds_of_failure(run, expected, finished, classifier):
    failure = classifier(timeout=5).outcome(finished(**run)).failure
    assert (failure.kind, failure.mark, failure.message, failure.is_vague) == expected


def test_a_match_comes_before_a_crash(finished, classifier):
    pattern = re.compile("SIGBUS")
    outcome = classifier(pattern=pattern).outcome(finished(134, CRASH, pattern=pattern))
    assert outcome.failure.kind == "match"


def test_only_a_run_that_passes_sets_the_time_limit(finished, classifier):
    reading = classifier()
    assert reading.outcome(finished(139)).lacks_crash_report
    assert reading.timeout is None
    assert reading.outcome(finished()).failure is None
    assert reading.timeout == 230


def test_last_words_ignore_numbers_but_not_the_place_of_an_exception(finished, classifier):
    def words(printed):
        return classifier().outcome(finished(1, printed)).last_words

    assert words("a\nfailed in 1.5 s") == words("b\nfailed in 20 s") != words("locked")
    assert words(UNCAUGHT + "bye") == words(UNCAUGHT) != words(UNCAUGHT.replace(":3", ":4"))


def test_output_and_status_are_compared_with_the_interpreters(finished, classifier):
    reading = classifier(compares_output=True)
    assert reading.outcome(finished(2, "42", INTERPRETED)).failure is None
    failures = [reading.outcome(finished(*it)).failure for it in [(2, "42"), (2, "41"), (0, "42")]]
    assert failures == [None, Failure("output"), Failure("output")]
    with pytest.raises(InputError, match="nothing to compare"):
        reading.outcome(finished(2, "41", INTERPRETED))


def jvms(*programs, overridden=None, may_have_compiled=True):
    return [JvmRecord(1, program, overridden, may_have_compiled) for program in programs]


@pytest.mark.parametrize(
    ("setup", "outcome", "records", "said"),
    [
        (QUICK, PASSED, jvms(None), "no JVM that it started ran a program"),
        (QUICK, PASSED, jvms("Build"), "passed without starting Test1"),
        (QUICK, PASSED, jvms("gradle-wrapper.jar"), "Gradle started no JVM"),
        (QUICK, FAILED, jvms("Build", "Test1", overridden="-Xfoo"), "-Xfoo was not in effect"),
        (INTERPRETED, FAILED, jvms("Build", "Test1"), "JIT stayed on"),
    ],
)
def test_a_run_without_proof_ends_the_search(setup, outcome, records, said, finished):
    proof = TrialProof(compares_output=False)
    proof.checked(finished(3), FAILED, jvms("Build", "Test1"))
    with pytest.raises(InputError, match=said):
        proof.checked(finished(setup=setup), outcome, records)


def test_a_run_counts_only_if_it_starts_what_the_failure_started(finished):
    proof, run = TrialProof(compares_output=False), finished(setup=QUICK)
    proof.checked(finished(3), FAILED, jvms("Build", "Test1", "sun.tools.jstack.JStack"))
    assert proof.checked(run, PASSED, jvms("Build", "Test2")) == PASSED
    assert proof.checked(run, FAILED, jvms("Build")).failure.message.endswith("starts Test1")


@pytest.mark.parametrize(
    ("text", "program", "may_have_compiled"),
    [
        ("<launcher>\nSUN_STANDARD\njava.vm.info=mixed mode", None, True),
        ("\njava.vm.info=interpreted mode", EMBEDDED, False),
        ("<command>\nC:\\x\\a.jar\njava.vm.info=interpreted mode\n<task_queued", "a.jar", True),
    ],
)
def test_what_a_log_shows_of_its_jvm(text, program, may_have_compiled):
    record = LogHead(f"<hotspot_log version='1' process='77'>{text}").record([])
    assert record == JvmRecord(77, program, None, may_have_compiled)
