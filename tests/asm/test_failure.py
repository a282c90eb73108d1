"""When a run that went wrong is the reason for a lack of code."""

import pytest
from msgspec.structs import replace

from hsdisctl.asm import failure
from hsdisctl.asm.failure import ProgramFailedError
from hsdisctl.model.java.names import parse
from hsdisctl.sources.launched.flags import COMMAND_FILE
from tests.asm.made_up import run_of
from tests.support.made_up import MadeUpRecording, compiled

ADD = [parse("Foo::add")]


def test_the_jvms_complaint_is_a_failure_though_the_program_ran():
    jvm = MadeUpRecording([compiled(1, "Foo::main")])
    jvm.messages = lambda: ["Error: Unrecognized option"]
    with pytest.raises(ProgramFailedError) as raised:
        failure.require_a_good_run(run_of(jvm, status=-6).run, ADD)
    assert raised.value.details == ("Error: Unrecognized option",)


def test_jmhs_own_code_does_not_show_that_the_benchmark_ran():
    jvm = MadeUpRecording([compiled(1, "org.openjdk.jmh.Main::main")])
    run = run_of(jvm, words="org.openjdk.jmh.Main", status=1).run
    with pytest.raises(ProgramFailedError):
        failure.require_a_good_run(run, ADD)
    assert failure.require_a_good_run(run, [*ADD, parse("Main::other")]) is None


@pytest.mark.parametrize(
    ("missing", "step"), [("Main", "No command Main is"), ("Mainz", "Correct")]
)
def test_only_the_first_word_may_have_been_meant_as_a_command(missing, step):
    run = run_of(words="Main x", last_output=("", f"Could not load main class {missing}")).run
    assert ProgramFailedError(run, ()).next_step.startswith(step)


def test_our_file_of_commands_is_known_by_its_path_up_to_a_space(tmp_path):
    (folder := tmp_path / "my folder").mkdir()
    (folder / COMMAND_FILE).touch()
    run = replace(run_of().run, folder=folder)
    assert failure.require_our_commands(run, str(tmp_path / "my")) is None
