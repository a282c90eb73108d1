import pytest

from hsdisctl.privacy.arguments import (
    USERS_ARGUMENTS,
    masked,
    masked_line,
    masked_xjit,
    program_of,
    repeated,
)


@pytest.mark.parametrize(
    ("words", "shown"),
    [
        ("-jar -Dkey=secret app.jar secret", "-Dkey=<hidden> -jar app.jar <hidden>"),
        ("java -javaagent:a.jar=secret M", "java -javaagent:<hidden> M"),
        ("-XX:OnError=secret -secret M", "-XX:OnError=<hidden> <hidden> M"),
        ("-cp @file secret", "-cp @file <hidden>"),
        ("java -m app secret", "java -m app <hidden>"),
        ("sh -c secret", "sh <hidden>"),
    ],
)
def test_values_are_withheld(words, shown):
    assert " ".join(masked(words.split())) == shown
    assert repeated(words.split()) == (USERS_ARGUMENTS,)


@pytest.mark.parametrize("words", ["-Xmx1g -XX:UseAVX=2 -cp lib Main", "app.jar", "java @file"])
def test_a_command_without_values_is_repeated(words):
    assert repeated(words.split()) == tuple(words.split())


def test_a_logged_value_may_hold_spaces():
    assert masked_line("-Xint -Dkey=a b c") == "-Xint -Dkey=<hidden> <hidden>"


@pytest.mark.parametrize(
    ("command", "program"),
    [
        ("java -jar -Dkey=secret app.jar secret", "app.jar"),
        ("C:\\jdk\\javaw.exe --module=app/Main secret", "app/Main"),
        ("java -cp @file secret", "@file"),
        ("/usr/bin/python3 secret", "python3"),
    ],
)
def test_a_process_is_named_without_its_arguments(command, program):
    assert program_of(command.split()) == program


@pytest.mark.parametrize(
    ("flag", "shown"),
    [
        ("-Xjit:count=0,optLevel=hot,verbose={a,b},{a.f*}", None),
        ("-Xjit:vlog=/ours/a,log=/theirs", "-Xjit:vlog=/ours/a,log=<hidden>"),
        ("-Xjit:{a.f*}(count=1,log=a=b),/x=1", "-Xjit:{a.f*}(count=1,log=<hidden>),<hidden>"),
        ("-Xmx1g", None),
    ],
)
def test_xjit_shows_numbers_levels_methods_and_our_own_files(flag, shown):
    assert masked_xjit(flag, "/ours") == (shown or flag)


def test_nothing_after_the_first_argument_file_is_shown():
    assert masked(["-cp", "@a", "@b"]) == ("-cp", "@a", "<hidden>")
    assert program_of(["java", "-cp", "@a", "@b"]) == "@a"
