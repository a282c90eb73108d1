"""What is repeated of a command line, a failed program's last words and a listing's comments."""

import pytest

from hsdisctl.listing import Instruction
from hsdisctl.privacy.arguments import masked, masked_parameters, program_of, repeated
from hsdisctl.privacy.code import shown_instruction, without_values
from hsdisctl.privacy.output import jvm_lines, last_words, setting_of


@pytest.mark.parametrize(
    ("typed", "shown"),
    [
        ("sh", "sh"),
        ("sh x", "sh <hidden>"),
        ("java -Dk=v @file", "java -Dk=<hidden> @file"),
        ("-Xmx1g @file -Xss1m", "-Xmx1g @file <hidden>"),
        ("java -cp lib --add-opens=a/b=c Main", "java -cp lib --add-opens=a/b=c Main"),
        (
            "java -javaagent:a=b -XX:OnError=c Main d",
            "java -javaagent:<hidden> -XX:OnError=<hidden> Main <hidden>",
        ),
    ],
)
def test_a_command_line(typed, shown):
    words = tuple(typed.split())
    assert " ".join(masked(words)) == shown
    assert repeated(words) == (words if typed == shown else ("JAVA_ARGS...",))


@pytest.mark.parametrize(
    ("command", "program"),
    [
        (r"C:\jdk\JAVAW.EXE -m a/b c", "a/b"),
        ("/opt/idea key", "idea"),
        ("java @file key", "@file"),
        ("java -version", "java"),
    ],
)
def test_the_program_of_a_process(command, program):
    assert program_of(command.split()) == program


def test_each_private_parameter_keeps_its_number():
    numbers = {}
    assert masked_parameters("(a = x, b = y, c = 1.5)", (), numbers) == "(a = #1, b = #2, c = 1.5)"
    assert masked_parameters("(a = y, b = z)", {"z"}, numbers) == "(a = #2, b = z)"


def test_last_words_keep_the_causes_and_the_launchers_complaints():
    lines = ["Caused by: a.BadError: key", "key", "Unrecognized VM option 'Foo'"]
    assert last_words(lines) == ("Caused by: a.BadError", lines[2])


@pytest.mark.parametrize(
    ("line", "shown"),
    [
        ("key", "[1 line hidden, which --constants shows]"),
        ("java_command: a.Main", "java_command: a.Main"),
        ("model name\t: Intel(R) Xeon(R) CPU E5-2680 v4 @ 2.40GHz",) * 2,
        ("model name\t: AMD EPYC 7B13 64-Core Processor",) * 2,
        ("flags\t\t: fpu avx512f hunter avx2", "flags\t\t: fpu avx512f <hidden>"),
    ],
)
def test_a_line_of_a_report(line, shown):
    assert jvm_lines(f"{line}\n", setting_of("", is_report=True)) == f"{shown}\n"


@pytest.mark.parametrize(
    ("comment", "kind"),
    [('{oop("a)} b"{0x10})}', "String"), ("{oop(a 'java/lang/Long'{0x10} = 4111)}", "Long")],
)
def test_a_value_becomes_its_type(comment, kind):
    assert without_values(f"{comment}\n; {{poll}}") == f"{{oop(a 'java/lang/{kind}')}}\n; {{poll}}"


def test_a_doubtful_row_that_output_broke_into_is_withheld_unless_we_decoded_it():
    def shown(code):
        row = Instruction(16, code, "jmp 0x20", 0x20, certain=False, comments=("key",))
        return shown_instruction(row)

    assert shown(b"") == Instruction(16, b"", "(bad)", certain=False, kind="unknown")
    assert shown(b"\xeb") == Instruction(16, b"\xeb", "jmp 0x20", 0x20, certain=False)
