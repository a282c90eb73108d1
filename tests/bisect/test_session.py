"""A whole bisection, in which a function stands in for the process of each run."""

import os
import re
import shutil
import tempfile
from contextlib import nullcontext
from types import SimpleNamespace

import pytest

from hsdisctl.bisect import runner, session
from hsdisctl.bisect.driver import JvmRecord, ReportFile
from hsdisctl.bisect.failures import FailureCriteria
from hsdisctl.bisect.model import Inlining, Setup, Switch
from hsdisctl.bisect.proof import NotRunError
from hsdisctl.bisect.trials import TrialListener
from hsdisctl.errors import HsdisctlError, InputError
from hsdisctl.model.compilers import C1, C2
from hsdisctl.process.user import Ended
from tests.bisect.simulated import Simulated, method
from tests.support.paper_jdk import paper_jdk

JAVA, FIX = "/jdk/bin/java", Switch("-XX:-Fix")
PRIVATE = ("-Dkey=secret", "Main", "secret")


class Machine(Simulated):
    """Both the driver and the process that it starts."""

    variable_limit, home, program, printed_by_a_pass = 1000, None, "Main", b"right\n"

    def unattended(self, command, environment, stdin, on_stdout, on_stderr, timeout):
        self.launches.append((command, environment))
        fails = self.can_fail(self.setups[-1])
        on_stdout(b"wrong: secret\n" if fails else self.printed_by_a_pass)
        on_stderr(b"bye")
        return Ended(3 * fails, None)

    def flags(self, setup, folder, with_log=False):
        self.setups.append(setup)
        limit = [] if setup.only is None else [f"-XX:Only={len(setup.only)}"]
        return [
            *limit,
            *(each.flag for each in setup.switches),
            *["-XX:+Exclude"] * len(setup.excluded),
        ]

    def own_options(self, setup, options):
        return [each for each in options if setup.form == "any" or each != "-XX:+Mine"]

    def trial_flags(self, setup, folder):
        return ["-XX:+Trial"]

    def records(self, folder, flags):
        assert folder in self.collected
        return [JvmRecord(1, self.program, None, self.setups[-1].tiers != "none")]

    def collect(self, folder):
        self.collected.append(folder)

    def learn(self, logged):
        self.learned = True

    def switches(self, compiler, fault, inlining):
        return [self.fixes]

    def inlining(self, logged, compiler, methods):
        return Inlining()

    def report_files(self, failed, logged):
        yield ReportFile("hs_err.log", b"secret", "The crash report.")

    def optimisation(self, logged, settings):
        return "unrolling"

    def code(self, logged, compiler, methods):
        return ["the code"]

    def crash(self, *_):
        return None

    false_pass = crash


@pytest.fixture
def machine(monkeypatch, tmp_path):
    made = Machine(size=3, faults=((method(1),),), fixes=(FIX,))
    made.launches, made.collected = [], []
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    monkeypatch.setattr(session, "HotSpot", lambda *arguments: made)
    monkeypatch.setattr(session, "Replay", lambda: nullcontext(SimpleNamespace(stdin=nullcontext)))
    monkeypatch.setattr(runner, "unattended", made.unattended)
    return made


def bisect(*words, compares_output=False, **request):
    criteria = FailureCriteria(compares_output=compares_output)
    return session.bisect(
        session.BisectRequest(words, criteria, **request), paper_jdk(), TrialListener()
    )


ASM = ("hsdisctl", "asm", "Program::method1", "--jdk", "/jdk")


def test_by_default_a_result_holds_none_of_the_programs_values(machine, tmp_path):
    result = bisect("-XX:+Mine", *PRIVATE)
    assert machine.launches[0][0] == [
        JAVA,
        "-XX:+Mine",
        "-Dkey=secret",
        "-XX:+Trial",
        "Main",
        "secret",
    ]
    assert result.words == ("-XX:+Mine", "-Dkey=<hidden>", "Main", "<hidden>")
    assert result.command.words == (JAVA, "-Dkey=<hidden>", "-XX:Only=1", "Main", "<hidden>")
    assert result.asm_command == (*ASM, "--vs-flag=-XX:-Fix", "--", "JAVA_ARGS...")
    assert (result.report_files, result.withheld) == ((), ("output.txt", "hs_err.log"))
    assert (list(tmp_path.iterdir()), result.report.stat().st_mode & 0o777) == (
        [result.report],
        0o700,
    )
    assert [(x.flags, x.variables, x.runs) for x in result.workarounds] == [
        (("-XX:+Exclude",), {}, 3),
        (("-XX:-Fix",), {}, 4),
    ]
    assert (result.is_command, result.optimisation, result.code) == (
        False,
        "unrolling",
        ("the code",),
    )
    assert (result.found.compiler, result.without_jit, machine.learned) == (C2, None, True)
    assert [each.name for each in machine.collected] == [f"run-{x.number}" for x in result.history]


def test_on_request_it_holds_them_all(machine, tmp_path):
    result = bisect(*PRIVATE, constants=True, compares_output=True, report=tmp_path / "a/b")
    assert result.words == result.asm_command[-3:] == PRIVATE
    assert {each.name: each.content for each in result.report_files} == {
        "output.txt": b"wrong: secret\nbye",
        "expected.txt": b"right\nbye",
        "hs_err.log": b"secret",
    }
    assert (result.report, result.report.stat().st_mode & 0o777) == (tmp_path / "a/b", 0o700)


def test_a_file_that_the_shortest_command_reads_is_always_kept(machine, tmp_path):
    (tmp_path / "report").mkdir()
    (tmp_path / "report/directives.json").write_text("[]")
    assert [x.name for x in bisect("Main", report=tmp_path / "report").report_files] == [
        "directives.json"
    ]


def test_c1s_code_is_shown_only_with_all(machine):
    machine.compiler, machine.fixes = C1, ()
    assert bisect("Main").asm_command == (*ASM, "--all", "--", "Main")


def test_a_fault_of_no_small_set_of_methods_has_no_commands(machine):
    machine.faults = ((),)
    result = bisect("Main")
    assert (result.found.verdict, result.command, result.asm_command) == ("jit", None, None)


@pytest.mark.parametrize("constants", [False, True])
def test_a_plain_bug_gets_no_report_and_its_output_only_on_request(constants, machine):
    machine.can_fail = lambda setup: True
    result = bisect("Main", constants=constants)
    assert (result.report, result.without_jit.message) == (None, "exits with status 3")
    assert ("wrong: secret" in result.last_output) == constants


@pytest.mark.parametrize(("constants", "own"), [(False, "$_JAVA_OPTIONS"), (True, "-Xss1m")])
def test_our_flags_follow_the_users_in_the_variable_that_applies_last(
    constants, own, machine, monkeypatch
):
    monkeypatch.setenv("_JAVA_OPTIONS", "-Xss1m")
    result = bisect("Main", constants=constants)
    command, environment = machine.launches[0]
    assert (command, environment["_JAVA_OPTIONS"]) == ([JAVA, "Main"], "-Xss1m -XX:+Trial")
    assert (result.command.words, result.command.variables) == (
        (JAVA, "Main"),
        {"_JAVA_OPTIONS": f"{own} -XX:Only=1"},
    )
    assert result.is_command


def test_a_command_is_left_as_a_plain_run_leaves_it(machine):
    machine.can_fail = lambda setup: True
    *_, before, last = bisect(shutil.which("sh")).history
    assert (before.setup, last.setup) == (Setup(tiers="none"), Setup())
    assert last.stage == "Leaving the files as a plain run does"
    assert bisect("Main").history[-1].number == before.number


def test_a_commands_workaround_is_a_variable(machine):
    assert bisect(shutil.which("sh")).workarounds[-1].variables == {"_JAVA_OPTIONS": "-XX:-Fix"}


def test_flags_that_do_not_fit_in_the_variable_go_in_an_earlier_one(machine):
    machine.variable_limit = len("-XX:+Trial")
    bisect(shutil.which("sh"))
    given = {(x.get("JAVA_TOOL_OPTIONS"), x["_JAVA_OPTIONS"]) for _, x in machine.launches}
    assert {(None, "-XX:+Trial"), ("-XX:-Fix", "-XX:+Trial")} < given


def test_a_command_may_start_another_jdk(machine, machine_jdk):
    machine.home = machine_jdk
    assert bisect(shutil.which("sh")).jdk.home == machine_jdk
    assert bisect("Main").jdk == paper_jdk()


@pytest.mark.parametrize(("name", "is_rerun"), [("gradlew", True), ("build", False)])
def test_gradle_is_made_to_forget_a_pass_under_our_flags(name, is_rerun, machine, tmp_path):
    (script := tmp_path / name).touch(0o755)
    usual = machine.unattended

    def skipping_after_a_pass(*arguments):
        if Setup(tiers="profiling") in machine.setups[:-1]:
            arguments[3](b"> Task :test UP-TO-DATE\n")
        return usual(*arguments)

    runner.unattended = skipping_after_a_pass  # the fixture puts the real one back
    with pytest.raises(NotRunError, match=re.escape("took :test for up to date")):
        bisect(os.fspath(script))
    assert (machine.launches[-1][0] == [str(script), "--rerun-tasks"]) == is_rerun


def test_a_run_needs_a_megabyte_of_space_beyond_its_output(machine, monkeypatch):
    free = SimpleNamespace(free=2**20 + len("wrong: secret\nbye"))
    monkeypatch.setattr(shutil, "disk_usage", lambda folder: free)
    assert bisect("Main").found.verdict == "jit"
    free.free -= 1
    with pytest.raises(HsdisctlError, match="is full"):
        bisect("Main")


def test_zero_has_no_jit_to_blame():
    with pytest.raises(InputError, match="no JIT to blame"):
        session.bisect(
            session.BisectRequest(("Main",), FailureCriteria()), paper_jdk(vm="Zero"), None
        )


def test_the_code_is_compared_under_the_first_switch_for_the_whole_program(machine):
    machine.fixes = (Switch("-XX:-First", per_method=True), FIX)
    usual = machine.flags
    machine.flags = lambda setup, *rest: usual(setup, *rest) + ["-XX:+Scoped"] * len(setup.scope)
    assert bisect("Main", switches=2).asm_command == (*ASM, "--vs-flag=-XX:-First", "--", "Main")


def test_the_report_has_the_output_of_the_first_run_that_failed(machine):
    usual = machine.can_fail
    machine.can_fail = lambda setup: len(machine.setups) > 1 and usual(setup)
    result = bisect("Main", constants=True)
    assert result.report_files[0].content == b"wrong: secret\nbye"


def test_a_command_whose_last_run_was_plain_is_not_run_again(machine):
    machine.faults = ()
    assert len(bisect(shutil.which("sh")).history) == 5


def test_an_interrupted_command_is_not_run_again(machine):
    def interrupt(*arguments):
        if len(machine.launches) == 3 and not interrupted:
            interrupted.append(True)
            raise KeyboardInterrupt
        return machine.unattended(*arguments)

    interrupted, runner.unattended = [], interrupt  # the fixture puts the real one back
    result = bisect(shutil.which("sh"))
    assert (result.found.obstacle, len(result.history)) == ("interrupted", 3)
    assert machine.collected[-1].name == "run-4"


def test_the_users_own_options_take_up_room_in_the_variable(machine, monkeypatch):
    monkeypatch.setenv("_JAVA_OPTIONS", "-Xss1m")
    machine.variable_limit = len("-XX:-Fix -XX:+Trial")
    bisect("Main")
    assert "-XX:-Fix" in {x.get("JAVA_TOOL_OPTIONS") for _, x in machine.launches}


def test_gradle_is_not_rerun_if_only_a_plain_run_has_passed(machine, tmp_path):
    (script := tmp_path / "gradlew").touch(0o755)
    machine.faults = ()

    def skipping_after_a_pass(*arguments):
        if machine.launches:
            arguments[3](b"> Task :test UP-TO-DATE\n")
        return machine.unattended(*arguments)

    runner.unattended = skipping_after_a_pass  # the fixture puts the real one back
    with pytest.raises(NotRunError):
        bisect(os.fspath(script))
    assert [command for command, _ in machine.launches] == [[str(script)]] * 2


def test_openj9_gets_its_own_driver(machine, monkeypatch):
    given = []
    monkeypatch.setattr(session, "OpenJ9", lambda options: given.append(options) or machine)
    request = session.BisectRequest(("-Xmx1g", "Main"), FailureCriteria())
    session.bisect(request, paper_jdk(vm="OpenJ9"), TrialListener())
    assert given == [("-Xmx1g",)]


def test_a_variable_that_is_full_leaves_all_flags_to_the_earlier_one(machine, monkeypatch):
    monkeypatch.setenv("_JAVA_OPTIONS", "-Xss1m")
    machine.variable_limit = 1
    bisect("Main")
    _, environment = machine.launches[0]
    assert (environment["JAVA_TOOL_OPTIONS"], environment["_JAVA_OPTIONS"]) == (
        "-XX:+Trial",
        "-Xss1m",
    )
