import re
from pathlib import Path
from types import SimpleNamespace

import pytest

from hsdisctl.explain import glossary
from hsdisctl.explain.terms import term_in
from hsdisctl.listing import Options, read_blocks
from hsdisctl.listing.hotspot.perfasm import RegionReader
from hsdisctl.model.recording import Jvm
from hsdisctl.privacy.code import without_output
from hsdisctl.privacy.output import (
    jvm_lines,
    last_words,
    quote,
    register_meaning,
    setting_of,
    stop_message,
)
from hsdisctl.sources.launched import jmh
from hsdisctl.sources.launched.jmh_report import JmhReport
from tests.listing import logs

TESTS = Path(__file__).parents[1]
COMPILED = "    210   41 %     3       a.B::f @ 2 (28 bytes)\n"


def test_only_the_jvms_lines_are_shown():
    text = f"secret\n\n秘密\n{COMPILED}{COMPILED[:-1]}secret\n"
    note = "[2 lines hidden, which --constants shows]\n"
    assert jvm_lines(text) == f"{note}{COMPILED}{COMPILED[:-1]}<hidden>\n"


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


def test_the_line_that_announces_a_crash_report_is_shown():
    lines = "# An error report file with more information is saved as:\n# /a/hs_err_pid1.log\n"
    assert jvm_lines(lines) == lines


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


def test_a_fork_is_labelled_with_no_text_but_the_sources(tmp_path):
    (tmp_path / "META-INF").mkdir()
    (tmp_path / "META-INF/BenchmarkList").write_text("JMH M 1 4 kind 1 16 mBQYAMHA0BA===== E")
    report = JmhReport()
    report.read(b"# Benchmark mode: Throughput, ops/time\n")
    report.read(b"# Benchmark: a.B.f\n# Parameters: (key = secret, kind = fast, n = 8)\n# Fork: 1")
    fork = SimpleNamespace(
        jvm=Jvm(command="org.openjdk.jmh.runner.ForkedMain", class_path=(tmp_path,))
    )
    jmh.label([fork], report)
    assert fork.jvm.label == "B.f (key = #1, kind = fast, n = 8)"


@pytest.mark.parametrize(
    "start",
    [
        "",
        "OpenJDK 64-Bit Server VM warning: ",
        "CompileCommand: print a/B.f ",
        "[0.031s][info][gc] ",
        "      @ 3   a.B::f (5 bytes)   inline ",
        ";; ",
        "# Benchmark: ",
        "# Fork: 1 of 2",
        "# Problematic frame:",
        "# JRE version: OpenJDK (21.0.1) ",
        "# C  [libc.so.6+0x1259] ",
        "Host: ",
        "Time: ",
        "Memory: 4k page, ",
        "Event: 0.5 Thread 0x00007f01 DEOPT PACKING ",
        "CPU: total 4 (initial active 4) family 6, sse2, ",
        "flags\t\t: fpu vme ",
        "model name\t: Intel(R) Xeon(R) ",
        "200   ",
        "01a     movl    RDX, RSI\t# spill ",
        "01a     movl    RDX, RSI\t# spill\n\t",
        "#r050 rsi   : parm 0: int ",
        "        # OopMap {off=100/0x64}",
        "        # a.B::f @ bci:4 (line 33) ",
        "{method}\n - max stack:  3\n - ",
    ],
)
@pytest.mark.parametrize("setting", ["console", "xml", "report"])
def test_no_line_ends_in_free_text(start, setting):
    assert not re.search("hunter|4111", jvm_lines(f"{start}hunter two 4111\n", setting))


def test_a_line_like_hotspots_is_shown_only_in_its_own_kind_of_file():
    for line in ("<login password='4111'/>\n", "<name>\n4111\n", "Total: 4111\n"):
        assert "4111" not in jvm_lines(line, setting_of(line, is_report=False))
    xml = "<task compile_id='1' stamp='0.5'>\n<type id='7' name='int'/>\n"
    assert jvm_lines(xml, setting_of(xml, is_report=False)) == xml


def test_a_reports_account_of_the_system_is_shown():
    report = """\
Heap address: 0x0000000080000000, size: 2048 MB, Compressed Oops mode: 32-bit
  0x00007f689412fd30 VMThread "VM Thread" [id=64]
V  [libjvm.so+0x10bb]  Threads::create_vm(JavaVMInitArgs*, bool*)+0x3b  (threads.cpp:5)
J 5 c2 java.lang.String.length()I java.base@21 (7 bytes) @ 0x00007f27 [0x00007f20+0x07]
# No core dump will be written. Core dumps have been disabled.
Eclipse OpenJ9 VM (build openj9-0.27.0, JRE 17 Linux amd64-64-Bit (JIT enabled, AOT enabled)
uname: Linux 6.8.0-45-generic x86_64
load average: 1.68 1.96 2.09
MemAvailable:    2973884 kB
memory_limit_in_bytes: 524288 k
CPU: total 12 (initial active 12) (6 cores per cpu, 2 threads per core) family 6, sse4.2, avx2
model name\t: 12th Gen Intel(R) Core(TM) i5-12450H
"""
    assert jvm_lines(report, "report") == report


@pytest.mark.parametrize(
    "row", ["nopsecret", "secret", "retq   secret", "mov    %rax,secret", "ldr x0, [x1]secret"]
)
def test_a_word_in_an_instruction_is_left_out(row):
    (block,) = map(without_output, read_blocks(logs.rows({0: "nop", 1: row, 4: "retq"})))
    assert "secret" not in repr(block)
    assert [each.text for each in block.instructions[::2]] == ["nop", "retq"]


def hidden_instructions(log):
    blocks = (block for block in read_blocks(log) if not block.origin.stage)
    pairs = (zip(x.instructions, without_output(x).instructions, strict=True) for x in blocks)
    return {old.text for pair in pairs for old, new in pair if old.certain and old.text != new.text}


@pytest.mark.parametrize(
    "log", sorted(TESTS.glob("analysis/loops/logs/*plugin*")), ids=lambda x: x.name
)
def test_no_real_instruction_is_left_out(log):
    assert hidden_instructions(log) == set()


def test_no_instruction_of_other_plugins_is_left_out(corpus):
    for log in (*corpus.glob("printassembly/*"), *corpus.glob("perfasm/*")):
        assert hidden_instructions(log) == set()


def test_an_openj9_trace_is_read_without_its_strings():
    trace = '<jitlog>\nn3n       aload  <string "a"> # secret">[#9  Static]\n'
    assert "secret" in repr(list(read_blocks(trace)))
    (trees,) = read_blocks(trace, options=Options(constants=False))
    assert trees.instructions[0].text.endswith("aload <string>[#9 Static]")


def test_a_message_is_quoted_without_the_rest_of_its_line():
    line = "user=secret /jdk/hsdis-amd64.so: invalid ELF header for secret"
    term = term_in(f"{line}\n", glossary.entry("not-a-binary"))
    assert term.line == "... /jdk/hsdis-amd64.so invalid ELF header ..."


def test_perfasm_shows_only_plain_parameters():
    reader = RegionReader()
    reader.feed("# Benchmark: a.B.f\n# Parameters: (key = secret, n = 8)\n[Hottest Region 1]\n")
    assert reader.finish()[0].run.benchmark == "a.B.f (key = #1, n = 8)"


def test_a_deeply_indented_line_is_hidden_without_trying_every_share_of_its_indent():
    assert jvm_lines(" " * 5000 + "secret\n", "report") == jvm_lines("secret\n")


def test_each_run_of_hidden_lines_has_a_note_of_its_own():
    one, two = (f"[{count} hidden, which --constants shows]\n" for count in ("1 line", "2 lines"))
    assert jvm_lines(f"\nsecret\n{COMPILED}secret\nsecret") == f"\n{one}{COMPILED}{two}"


@pytest.mark.parametrize(
    ("line", "setting", "shown"),
    [
        (";; 12ms 0x1f secret", "console", ";; 12ms 0x1f <hidden>"),
        (";; 12 secret", "xml", ";; 12 &lt;hidden&gt;"),
        (";; secret", "console", "[1 line hidden, which --constants shows]"),
        ("0x10 VMThread [id=1]", "console", "0x10 VMThread [id=1]"),
    ],
)
def test_a_line_is_cut_at_its_first_unknown_word_unless_no_word_is_left(line, setting, shown):
    assert jvm_lines(f"{line}\n", setting) == f"{shown}\n"


def test_a_line_of_the_jvms_is_quoted_whole_and_of_any_other_each_gap_is_one():
    assert quote(COMPILED[:-1], "a.B") == COMPILED.strip()
    assert quote("my own a.so failed for my b.dll", "failed") == "... a.so failed ... b.dll"


def test_last_words_keep_the_jvms_lines_and_the_start_of_its_warnings():
    warning = "OpenJDK 64-Bit Server VM warning: "
    assert last_words([COMPILED[:-1], f"{warning}secret"]) == (COMPILED[:-1], f"{warning}<hidden>")


def test_only_what_hotspot_saw_ends_in_aborting():
    assert stop_message("fatal: a.BadError: secret") == "fatal: a.BadError: <hidden>"
    assert register_meaning('is an oop: "secret"') == "is an oop:"
