"""How a finished run is read, and when it counts as a trial."""

import re

import pytest
from msgspec.structs import replace

from hsdisctl.bisect.driver import EMBEDDED, JvmRecord
from hsdisctl.bisect.failures import Classifier, FailureCriteria, FinishedRun
from hsdisctl.bisect.hotspot.driver import HotSpot
from hsdisctl.bisect.hotspot.records import LogHead
from hsdisctl.bisect.model import Failure, Outcome, Setup
from hsdisctl.bisect.output import OutputReader, last_lines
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
    assert (outcome.failure.kind, outcome.failure.is_vague) == ("match", True)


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


def test_only_a_first_run_that_java_refuses_is_bad_input(finished, classifier, tmp_path):
    refusal = "Error: Could not find or load main class Main\n"
    (tmp_path / "output.txt").write_text(refusal)
    with pytest.raises(InputError, match="could not start"):
        classifier().outcome(finished(1, refusal))
    reading = classifier()
    assert reading.outcome(finished(2, refusal)).failure.kind == "exit"
    assert reading.outcome(finished(1, refusal)).failure.kind == "refused"


def test_a_time_limit_that_was_given_stays(finished, classifier):
    (reading := classifier(timeout=5)).outcome(finished())
    assert reading.timeout == 5


@pytest.mark.parametrize(
    ("status", "printed", "lacks"), [(-11, "", True), (139, CRASH, False), (134, "", False)]
)
def test_a_segmentation_fault_without_a_report(status, printed, lacks, finished, classifier):
    assert classifier().outcome(finished(status, printed)).lacks_crash_report == lacks


def test_the_same_output_with_another_status_is_a_failure_by_its_status(finished, classifier):
    reading = classifier(compares_output=True)
    reading.outcome(finished(0, "42", INTERPRETED))
    assert reading.outcome(finished(3, "42")).failure == Failure("exit", "3")
    with pytest.raises(InputError, match="Two runs with -Xint differ"):
        reading.outcome(finished(3, "42", INTERPRETED))
    with pytest.raises(InputError, match="With -Xint the program still runs after"):
        reading.outcome(finished(-9, "42", INTERPRETED, "time limit"))


@pytest.mark.parametrize(
    ("first", "printed", "counts"),
    [(UNCHANGED, "full", True), (UNCHANGED, "", False), (QUICK, "full", False)],
)
def test_a_match_in_the_vms_log_counts_once_an_unchanged_run_has_printed_it(
    first, printed, counts, finished, tmp_path
):
    (tmp_path / "jit-1.log").write_text("<tty>\nCodeCache is full\n</tty>\n</hotspot_log>\n")
    (driver := HotSpot([])).collect(tmp_path)
    reading = Classifier(driver, FailureCriteria(pattern := re.compile("full")))
    assert bool(reading.outcome(finished(0, printed, first, pattern=pattern)).failure) == bool(
        printed
    )
    assert bool(reading.outcome(finished(setup=QUICK)).failure) == counts
    (tmp_path / "jit-1.log").write_text("<tty>\n</tty>\n</hotspot_log>\n")
    assert reading.outcome(finished(setup=QUICK)).failure is None


def test_our_flags_and_the_vms_mode_are_not_output():
    def read(text):
        reader = OutputReader(re.compile("Error"), ["-XX:Error", "-XX:ErrorFile=Error.log"])
        reader.add(text.encode())
        reader.close()
        return reader

    noisy = read("Picked up _JAVA_OPTIONS: x\r\n(mixed mode)\r\n42\r\n[-XX:ErrorFile=Error.log]\n")
    assert (noisy.digest, noisy.last_line, noisy.has_match) == (
        read("()\n42\n").digest,
        "42",
        False,
    )
    assert read("an Error").has_match


def test_a_long_output_is_read_in_whole_lines_and_only_its_end_is_kept():
    reader = OutputReader(re.compile("broken"), ["-Xint"])
    reader.add(b"x" * 2**20 + b"\nbro")
    assert reader.tail == "x" * (2**20 - 1) + "\n"
    reader.add(b"ken")
    reader.close()
    assert (reader.has_match, len(reader.tail)) == (True, 2**20)


def test_the_last_twelve_lines_are_quoted_and_cut_short(tmp_path):
    (tmp_path / "out").write_text("early\n" + "x" * 201 + "\n" + " \n" * 10 + "end\n")
    assert last_lines(tmp_path / "out") == ("x" * 200, "end")


def test_another_failure_needs_no_proof(finished):
    proof, other = TrialProof(compares_output=False), Outcome(Failure("refused"))
    proof.checked(finished(3), FAILED, jvms("Main"))
    assert proof.checked(finished(1, setup=QUICK), other, []) == other


def test_what_a_run_must_start_is_what_the_shortest_failing_run_started(finished):
    proof, run = TrialProof(compares_output=False), finished(setup=QUICK)
    for programs in (["Javac", "Test"], ["Test"], ["Javac", "Test"]):
        proof.checked(finished(3), FAILED, jvms(*programs))
    assert proof.checked(run, PASSED, jvms("Test") + jvms(None, overridden="-Xfoo")) == PASSED
    assert proof.checked(run, PASSED, jvms("Renamed")) == PASSED


def test_a_task_that_the_failure_skipped_too_may_be_skipped(finished):
    proof, skipped = TrialProof(compares_output=False), "> Task :a:test UP-TO-DATE\n"
    proof.checked(finished(3, skipped), FAILED, jvms("gradle-wrapper.jar"))
    assert proof.checked(finished(0, skipped), PASSED, jvms("gradle-wrapper.jar")) == PASSED
    with pytest.raises(InputError, match="Gradle started no JVM"):
        TrialProof(False).checked(finished(), PASSED, jvms("gradle-wrapper.jar"))
    assert (
        TrialProof(False).checked(finished(), PASSED, jvms("gradle-wrapper.jar", "Test")) == PASSED
    )


COMMANDS = {
    1: ("/jdk/bin/java", "Main"),
    2: ("java", "Main"),
    3: ("java", "-version"),
    4: ("sh", "run.sh"),
}


def test_the_interpreter_must_have_reached_every_java_program(finished):
    def check(commands, outcome, compares_output=False, records=None):
        run = replace(finished(setup=INTERPRETED), ended=Ended(0, None, commands=commands))
        records = jvms("Main", may_have_compiled=False) + jvms(None) if records is None else records
        return TrialProof(compares_output).checked(run, outcome, records)

    stray = COMMANDS | {5: ("java", "Early"), 6: ("java", "Child")}
    assert (check(COMMANDS, FAILED), check(stray, PASSED)) == (FAILED, PASSED)
    for outcome, compares_output in ((FAILED, False), (PASSED, True)):
        with pytest.raises(InputError, match="The JVM of Child did not take"):
            check(stray, outcome, compares_output)
    with pytest.raises(InputError, match="The JVM of Child ran without them"):
        check(stray, FAILED, records=[])


@pytest.mark.parametrize(
    "line",
    [
        "Error: Could not create the Java Virtual Machine.",
        "Error: Could not open `options'",
        "Error: Unable to access jarfile a.jar",
        "Error: Invalid or corrupt jarfile a.jar",
        "Error: LinkageError occurred while loading main class Main",
        "Error: Main method not found in class Main",
        "Error occurred during initialization of VM",
        "no main manifest attribute, in a.jar",
        "error: compilation failed",
        "Usage: java [options] <mainclass>",
    ],
)
def test_a_refusal_counts_only_at_the_start_of_a_line(line, finished, classifier):
    reading = classifier()
    assert reading.outcome(finished(1, f"log: {line}")).failure.kind == "exit"
    assert reading.outcome(finished(1, f"log\n{line}")).failure.kind == "refused"


def test_a_crash_comes_before_a_hang(finished, classifier):
    outcome = classifier().outcome(finished(-9, CRASH, stopped_by="time limit"))
    assert (outcome.failure.kind, list(map(str, outcome.suspects))) == ("crash", ["a.Foo::work"])


def test_standard_error_can_match_and_has_last_words_but_is_not_compared(finished, classifier):
    pattern = re.compile("broken")
    run = finished(0, "a\nfine")
    run = replace(run, stderr=finished(0, "broken 12", pattern=pattern).stdout)
    outcome = classifier(pattern=pattern).outcome(run)
    assert outcome.failure.message == "prints a match for broken"
    assert (outcome.last_words, outcome.digest) == ("fine\nbroken #", run.stdout.digest)


@pytest.mark.parametrize(
    ("printed", "words"),
    [
        ("\tat a.Logged.earlier\n" + UNCAUGHT, "\tat a.Foo.work(Foo.java:3)"),
        ('Exception in thread "main" a.Oops', 'Exception in thread "main" a.Oops\n'),
        ("3 actionable tasks: up-to-date", "#actionable task#\n"),
        ("a" + "b" * 200, "b" * 200 + "\n"),
    ],
    ids=["a trace before", "no trace", "Gradle's count", "a long line"],
)
def test_the_last_words_of_a_run(printed, words, finished, classifier):
    assert classifier().outcome(finished(1, printed)).last_words == words


def test_a_pass_that_the_driver_doubts_is_a_failure_but_hides_none(
    finished, classifier, monkeypatch
):
    monkeypatch.setattr(HotSpot, "false_pass", lambda *_: Failure("refused", "idle"))
    marks = [classifier().outcome(finished(status)).failure.mark for status in (0, 3)]
    assert marks == ["idle", "3"]


@pytest.mark.parametrize(
    "noise",
    [
        "NOTE: Picked up JDK_JAVA_OPTIONS: -Xss1m\n",
        "OpenJDK 64-Bit Server VM warning: Options are deprecated\n",
        "Java HotSpot(TM) 64-Bit Server VM warning: CodeCache is full\n",
        "interpreted mode",
        "compiled mode, emulated-client",
    ],
)
def test_how_the_jvm_was_started_is_not_compared(noise, finished):
    assert finished(0, f"a\n{noise}b").stdout.digest == finished(0, "a\nb").stdout.digest


def test_a_pattern_does_not_match_the_end_of_no_output(finished):
    assert not finished(pattern=re.compile("^")).stdout.has_match


def test_a_megabyte_without_a_line_break_is_read_at_once():
    reader = OutputReader(None, ["-Xint"])
    reader.add(b"x" * (2**20 - 1))
    assert reader.tail == ""
    reader.add(b"x")
    assert len(reader.tail) == 2**20


def test_the_last_program_that_a_run_lacks_is_named_whatever_its_number(finished):
    proof, run = TrialProof(compares_output=False), finished(setup=QUICK)
    proof.checked(finished(3), FAILED, jvms("First", "Second", "booter1.jar"))
    early = proof.checked(run, FAILED, jvms("booter22.jar")).failure
    assert (early, early.message) == (Failure("exit", "early"), "fails before it starts Second")
    with pytest.raises(InputError, match="without starting Second,"):
        proof.checked(run, PASSED, jvms("booter22.jar"))


def test_the_first_task_that_gradle_skipped_is_named_from_either_stream(finished):
    skipping = finished(0, "> Task :b:test UP-TO-DATE\n> Task :a:test FROM-CACHE\n")
    for run in (skipping, replace(finished(), stderr=skipping.stdout)):
        with pytest.raises(InputError, match="took :a:test for up to date"):
            TrialProof(False).checked(run, PASSED, jvms("Main"))


def test_a_run_of_a_diagnostic_tool_alone_is_not_taken_for_gradles(finished):
    assert TrialProof(False).checked(finished(), PASSED, jvms("sun.tools.jps.Jps")) == PASSED


def test_gradles_daemon_is_gradle_itself(finished):
    with pytest.raises(InputError, match="Gradle started no JVM"):
        TrialProof(False).checked(finished(), PASSED, jvms("org.gradle.launcher.daemon.Main"))


def test_the_last_jvm_that_compiled_under_xint_is_named(finished):
    with pytest.raises(InputError, match="stayed on in the JVM of Second,"):
        TrialProof(False).checked(finished(setup=INTERPRETED), FAILED, jvms("First", "Second"))


def test_flags_that_add_up_are_never_overridden_and_a_path_counts_up_to_a_space():
    head = LogHead("<args>\n-XX:CompileCommand=b -XX:DisableIntrinsic=_b -XX:File=/a ?</args>")
    ours = ["-Xint", "-XX:CompileCommand=a", "-XX:DisableIntrinsic=_a", "-XX:File=/a b"]
    assert head.record(ours).overridden is None
    assert head.record([*ours, "-XX:+First", "-XX:+Second"]).overridden == "-XX:+First"
