from types import SimpleNamespace

import pytest

from hsdisctl.listing import read_blocks
from hsdisctl.model.recording import Jvm
from hsdisctl.privacy.code import without_output
from hsdisctl.privacy.output import jvm_lines, last_words, register_meaning, stop_message
from hsdisctl.sources.launched.jmh import JmhReport
from tests.listing import logs

COMPILED = "    210   41 %     3       a.B::f @ 2 (28 bytes)\n"


def test_only_the_jvms_lines_are_shown():
    text = f"secret\n\n秘密\n{COMPILED}{COMPILED[:-1]}secret\n"
    note = "[{} hidden, which --constants shows]\n"
    assert jvm_lines(text) == note.format("2 lines") + COMPILED + note.format("1 line")


@pytest.mark.parametrize(
    ("line", "shown"),
    [
        ("Command Line: -Xint -Dk=secret M", "Command Line: -Xint -Dk=<hidden> <hidden>"),
        ("java_command: a.Main secret", "java_command: a.Main <hidden>"),
        ("-Dk=secret </args>", "-Dk=&lt;hidden&gt; </args>"),
        ('=>0x10 JavaThread "secret" [id=1]', '=>0x10 JavaThread "<hidden>" [id=1]'),
    ],
)
def test_part_of_a_line_is_shown(line, shown):
    assert jvm_lines(f"{line}\n") == f"{shown}\n"


def test_output_in_code_is_left_out():
    log = logs.rows({0: "nop ;   {poll}secret", 1: "nop ;   {poll}\nkey=secret", 2: "retq"})
    (block,) = map(without_output, read_blocks(log))
    assert "secret" not in repr(block)
    assert [each.comments for each in block.instructions] == [(), ("{poll}",), ()]


def test_an_exception_is_shown_without_its_message():
    assert (
        stop_message("fatal error: Saw a.Oops: secret")
        == "fatal error: Saw a.Oops: <hidden>, aborting"
    )
    assert stop_message("guarantee(x) failed: bad oop") == "guarantee(x) failed: bad oop"
    trace = [
        'Exception in thread "secret" a.BadException: secret',
        "secret",
        "\tat a.B.f(B.java:3)",
    ]
    assert last_words(trace) == ("a.BadException", "\tat a.B.f(B.java:3)")


def test_a_register_is_shown_without_what_it_points_to():
    assert register_meaning("points into readable memory: 68 75") == "points into readable memory"


def test_a_fork_is_labelled_without_the_command_lines_text():
    report = JmhReport()
    report.read(b"# Benchmark: a.B.f\n# Parameters: (key = secret, kind = fast, n = 8)\n# Fork: 1")
    fork = SimpleNamespace(jvm=Jvm(command="org.openjdk.jmh.runner.ForkedMain"))
    report.label([fork], ["-p", "key=secret", "-p", "n=8"])
    assert fork.jvm.label == "B.f (key = #1, kind = fast, n = 8)"
