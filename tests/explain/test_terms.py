"""What a log adds to a glossary entry, and how an entry is found."""

import pytest

from hsdisctl.explain import glossary, lines, lookup, no_assembly
from hsdisctl.explain.terms import corrected, rejection, term_in


@pytest.mark.parametrize(
    ("line", "command"),
    [
        ("prnt,a.B::f", "print,a.B::f"),
        ("a.B::f", "print,a.B::f"),
        ("exclude,a/B::f(I)V", "exclude,a.B::f"),
        ("print,a.B", "print,a.B::*"),
        ("print,a.B#F", "print,a.B::F"),
        ("print,a.B::ge*t", "print,a.B::ge*"),
        ("print a B f", "print,a.B::f"),
        ("prnt,a/B.f", "print,a.B::f"),
        ("PRINT a.B::f(I)V", "print,a.B::f"),
        ("print,b", "print,b::*"),
        ("print,a.b::F", "print,a.b::F"),
        ("print,a.B*c::f*g", "print,a.B*::f*"),
        ("prnt,a,B,f", "print,a.B::f"),
        ("quiet2,a/B::f", "quiet2,a.B::f"),
        ("quiet2,a.B.f", "quiet2,a.B::f"),
        ("print", None),
        ("option,a.B::f,Vectorize", None),
        ("blackhole,a.B::f", None),
        ("", None),
    ],
)
def test_a_rejected_command_is_corrected(line, command):
    assert corrected(line) == command


def test_a_rejection_gives_the_line_the_reason_and_the_cure():
    opening = "CompileCommand: An error occurred during parsing\n"
    assert rejection(f"{opening}Error: Unrecognized option 'prnt'.\nLine: 'prnt,B::f'\n") == (
        "It rejected `prnt,B::f`: Unrecognized option 'prnt'. Write -XX:CompileCommand=print,B::f"
    )
    assert rejection(f"{opening}Line: 'print'\n") == "It rejected `print`."
    assert rejection(f"{opening}something else\n") is None


@pytest.mark.parametrize(
    ("task", "detail"),
    [
        ("-1 4", "C2 was compiling a.B::f at tier 4."),
        ("7 3", "C1 was compiling a.B::f at tier 3, for the loop at bytecode 7."),
    ],
)
def test_a_replay_file_is_summed_up_and_never_quoted(task, detail):
    term = term_in(f"compile a/B f ()V {task} inline 1\n", glossary.entry("replay-file"))
    assert (term.line, term.detail) == (None, detail)


@pytest.mark.parametrize(
    ("log", "reason"),
    [
        ("<args>-Xint -XX:+PrintAssembly</args>", "interpreter-only"),
        ("<args>-XX:TieredStopAtLevel=0</args>", "interpreter-only"),
        ("<args>-Xint -Xmixed -XX:+PrintAssembly</args>", "nothing-printed"),
        ("CompileCommand: print a/B.f", "nothing-printed"),
        ("<args>-Xmx1g</args>", "assembly-not-requested"),
        ("<args>-XX:CompileCommandFile=f</args>", None),
        ("hello", None),
    ],
)
def test_what_the_flags_say_of_a_log_without_code(log, reason):
    entry = no_assembly.from_flags(log)
    assert (entry and entry.id) == reason


@pytest.mark.parametrize(
    ("text", "release"),
    [
        ("# JRE version: OpenJDK Runtime Environment (21.0.1+12)", 21),
        ("# VM version: JDK 1.8.0_472", 8),
        ("java.vm.specification.version=17", 17),
        ("# VM version: JDK 17\n# VM version: JDK 21", None),
        ("", None),
    ],
)
def test_the_one_jdk_that_a_log_names(text, release):
    assert lines.only_jdk(lines.stated_jdks(text)) == release


def test_the_loaders_complaint_counts_only_for_the_plugin():
    def is_blamed(library):
        line = f"{library}: cannot open shared object file"
        return any(each.is_from_loader for each in lines.in_line(line))

    assert (is_blamed("libcapstone.so.4"), is_blamed("libgame.so")) == (True, False)


def test_a_name_is_looked_up_however_it_is_typed():
    assert lookup.entry(" `Uncommon_Trap` ").id == "uncommon-trap"
    assert lookup.page("WRONG NAME").id == "wrong-name"
    assert lookup.page("README") is lookup.entry("unheard-of") is None
    assert lookup.near_names("uncomon-trap")[0] == "uncommon-trap"
    assert len(lookup.near_names("trap")) == 5
    assert lookup.near_names("e") == []


FULL = "OpenJDK 64-Bit Server VM warning: CodeCache is full. Compiler has been disabled."


@pytest.mark.parametrize("above", ["", "\n", "a.so\n"])
def test_a_message_is_quoted_with_its_own_line_alone(above):
    assert term_in(f"{above}{FULL}\nb.so\n", glossary.entry("code-cache-full")).line == FULL


@pytest.mark.parametrize(("gap", "is_near"), [(294, True), (298, False)])
def test_of_a_foreign_line_only_the_libraries_near_the_message_are_quoted(gap, is_near):
    message = "invalid ELF header"
    line = f"a.so {'x' * gap} {message} {'x' * gap} b.so"
    quoted = term_in(line, glossary.entry("not-a-binary")).line
    assert quoted == (f"a.so ... {message} ... b.so" if is_near else f"... {message} ...")


def test_what_is_no_event_is_not_quoted():
    entry = glossary.entry("print-compilation")
    assert term_in(entry.example, entry).line is None
    assert rejection("Line: 'print'\n") is None


def test_a_message_that_explains_the_lack_of_code_wins_over_a_log_of_compilations():
    compiled = glossary.entry("print-compilation").example
    error = no_assembly.why(f"{compiled}\n{FULL}\n")
    assert (error.next_step, error.details) == (
        glossary.entry("code-cache-full").next_step,
        (FULL,),
    )


def test_only_the_start_of_a_long_line_is_searched():
    message = "invalid ELF header"
    assert [len(lines.in_line(message.rjust(width))) for width in (500, 501)] == [1, 0]


@pytest.mark.parametrize(("size", "ids"), [(4096, ["fence"]), (4097, [])])
def test_only_a_short_paste_is_read_as_instructions(size, ids):
    paste = "lock addl $0x0,(%rsp)\n".ljust(size)
    assert [each.id for each in lines.pasted_idioms(paste, None)] == ids
