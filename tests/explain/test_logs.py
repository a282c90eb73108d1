"""What `explain` makes of the JVM's messages and logs, and why a log has no assembly."""

import json
import re
import shlex
import subprocess
from pathlib import Path

import pytest

from hsdisctl.cli.commands import explain
from hsdisctl.explain import glossary, lookup, no_assembly, terms
from hsdisctl.explain.lines import entries_in
from hsdisctl.explain.survey import survey
from tests.explain.reports import ids_in, surveyed
from tests.lab import jvms

CASES = Path(__file__).with_name("cases")


def case(name):
    return (CASES / name).read_text()


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("compilecommand-error.txt", "compile-command-rejected"),
        ("compiler-replay.log", "replay-file"),
        ("macos-load-refused.txt", "refused-by-policy loading-failed"),
        (
            "printcompilation.txt",
            "print-compilation on-stack-replacement compilation-flags made-not-entrant"
            " retired-for-better retired-by-trap compile-skipped",
        ),
        (
            "printinlining.txt",
            "print-compilation print-inlining callee-too-large inlined-hot hot-method-too-big"
            " not-inlined-virtual already-compiled-big",
        ),
        (
            "deoptimization-lines.txt",
            "deoptimization-line deopt-packing reason-unstable-if action-reinterpret",
        ),
    ],
)
def test_each_kind_of_log_gets_its_entries(name, expected):
    assert ids_in(case(name)) == expected.split()


def test_a_message_may_arrive_line_by_line():
    for name, words in (("compilecommand-error.txt", "Calc::f"), ("compiler-replay.log", "tier 4")):
        (term,) = survey(case(name).splitlines(keepends=True)).leading
        assert words in term.detail


def test_a_replay_file_gives_its_method_and_tier(hsdisctl):
    answer = json.loads(hsdisctl("explain", CASES / "compiler-replay.log", "--json").stdout)
    assert answer["entries"][0]["detail"] == "C2 was compiling demo.Cart::total at tier 4."


def test_the_jits_problems_come_before_the_words(hsdisctl):
    log = CASES / "printinlining.txt"
    in_order = r"(?s)Whether the JIT.* 3 hints.*hsdisctl profile.*\[?print-inlining"
    assert re.match(in_order, hsdisctl("explain", log).stdout)
    assert len(json.loads(hsdisctl("explain", log, "--json").stdout)["jit_problems"]) == 3


@pytest.mark.parametrize("crashed", [False, True])
def test_traps_without_compilations_get_no_report_beside_a_crash(crashed, capsys, tmp_path):
    crash = (CASES.parent / "crash/cases/verify-none.log").read_text() if crashed else ""
    log = tmp_path / "output.log"
    log.write_text(case("deoptimization-lines.txt") + crash)
    with log.open("rb") as stream:
        assert explain._explain(stream, as_json=True)
    answer = json.loads(capsys.readouterr().out)
    assert bool(answer["jit_problems"] or answer["jit_notes"]) != crashed


def test_a_programs_own_output_is_not_explained():
    output = """\
INFO ExternalSorter: Thread 61 will spill 512 MB to disk; the result is not precise
Features: sse2, avx, avx2, vzeroupper, clflush
We saw an OopMap in the talk, next to a runtime_call and a BBStart.
java.lang.UnsatisfiedLinkError: /tmp/librocksdbjni.so: undefined symbol: malloc_stats
java.lang.UnsatisfiedLinkError: C:\\app\\opencv.dll: Can't find dependent libraries
Picked up JAVA_TOOL_OPTIONS: -XX:ErrorFile=hs_err_pid1.log
"""
    assert ids_in(output) == []


NOT_A_MESSAGE = r"^(?:-|java |hsdisctl |Problematic|hsdis-|jne|b\.hs|was successful|interpreted)"
NOT_A_MESSAGE += r"|not loadable|hsdis library failed"


def quoted_messages():
    """What each troubleshooting page gives as a symptom, but for the two that every page has."""
    for page in lookup.page_ids():
        text = lookup.page_path(page).read_text("utf-8")
        symptoms = " ".join(text.partition("## Symptom")[2].partition("## ")[0].split())
        for _, quote in re.findall(r"(`+)(.+?)\1", symptoms):
            if " " in quote and not re.search(NOT_A_MESSAGE, quote):
                yield page, quote


def test_a_message_leads_to_the_page_that_quotes_it():
    messages = list(quoted_messages())
    assert len(messages) > 20
    astray = [
        (page, quote)
        for page, quote in messages
        if not any(page in glossary.entry(each).see for each in ids_in(quote))
    ]
    assert astray == []


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("print,demo.Calc.f", "print,demo.Calc::f"),
        ("print demo Calc f", "print,demo.Calc::f"),
        ("print,demo/Calc$In::<init>", "print,demo.Calc$In::<init>"),
        ("exclued,demo.Calc::f", "exclude,demo.Calc::f"),
        ("print,Calc#f", "print,Calc::f"),
        ("print,demo.Calc", "print,demo.Calc::*"),
        ("demo.Calc::f", "print,demo.Calc::f"),
        ("print demo/Ca*lc  f", "print,demo.Ca*::f"),
        ("Vectorize,demo.Calc::f,maybe", None),
        ("Calc  f", "print,Calc::f"),
        ("print,Calc::f(int,int)", "print,Calc::f"),
        ("dontinline", None),
        ("frobnicate,demo.Calc::f", None),
    ],
)
def test_the_right_spelling(line, expected):
    assert terms.corrected(line) == expected


def output_of(java, *flags):
    command = [java, "-XX:+UnlockDiagnosticVMOptions", *flags, "-version"]
    return subprocess.run(command, capture_output=True, text=True, check=False).stdout


@pytest.mark.lab
@pytest.mark.parametrize("version", [8, 11, 17, 27])
@pytest.mark.parametrize(
    "mistake", ["exclude,java.lang.String.hashCode", "exclued,java.lang.String::hashCode"]
)
def test_a_jvm_takes_the_spelling_that_is_offered(version, mistake):
    java = jvms.linux_jdk(version) / "bin/java"
    (term,) = surveyed(output_of(java, f"-XX:CompileCommand={mistake}")).leading
    (flag,) = shlex.split(term.detail.rpartition("Write ")[2])
    assert re.match(r"Compile\w+: exclude java/lang/String.hashCode\b", output_of(java, flag))


@pytest.mark.lab
@pytest.mark.parametrize("version", [8, 17, 27])
def test_every_line_of_a_jvms_own_logs_has_an_entry(version):
    flags = ["-XX:+UnlockDiagnosticVMOptions", "-XX:+PrintCompilation", "-XX:+PrintInlining"]
    flags += ["-Xbatch", "-XX:+DisplayVMOutputToStderr"]
    flags += ["-Xlog:deoptimization=debug:stderr"] if version > 17 else []
    javap = [jvms.linux_jdk(version) / "bin/javap", *(f"-J{flag}" for flag in flags)]
    log = subprocess.run([*javap, "-c", "java.lang.String"], capture_output=True, check=True).stderr
    lines = {line for line in log.decode().splitlines() if "::" in line or "cid=" in line}
    assert len(lines) > 100
    for line in lines:
        topics = {each.topic for each in entries_in(line, ("compilation", "inlining"))}
        has_reason = re.match(r"[ s!m]*@.*\)   \S", line)
        assert topics == {"compilation", *["inlining"] * bool(has_reason)}, line


LOG = "<hotspot_log>\n<args>\n{}\n</args>\n<tty>\n</tty>\n"


@pytest.mark.parametrize(
    ("log", "words"),
    [
        (case("logcompilation-no-plugin.log"), "Could not load hsdis.*hsdisctl doctor"),
        (case("logcompilation-no-printassembly.log"), r"no request.*-XX:\+PrintAssembly"),
        (case("printcompilation.txt"), "no request"),
        (case("compilecommand-error.txt"), "rejected.*print,demo.Calc::f"),
        (case("compiler-replay.log"), "replay file.*demo.Cart::total at tier 4"),
        (LOG.format("-XX:CompileCommand=print,Foo::ad"), "none of the code that was asked for"),
        ("CompileCommand: print Foo.ad bool print = true\n", "none of the code that was asked for"),
        (LOG.format("-Xint -XX:+PrintAssembly"), "turned off"),
    ],
)
def test_a_log_without_assembly_says_why(log, words):
    error = no_assembly.why(log)
    assert re.search(words, " ".join([error.message, *error.details, error.next_step]))


def test_no_reason_is_invented():
    assert no_assembly.why("Hello, world\n") is None
    assert no_assembly.why(LOG.format("-XX:CompileCommandFile=commands")) is None


def test_explain_says_why_too():
    assert surveyed(case("logcompilation-no-printassembly.log")).why_no_assembly.id == (
        "assembly-not-requested"
    )
    assert surveyed(case("logcompilation-no-plugin.log")).why_no_assembly is None


def test_decode_gives_the_reason_in_place_of_its_refusal(hsdisctl):
    log = CASES / "logcompilation-no-printassembly.log"
    assert "no request for assembly" in hsdisctl("decode", log, status=2).stderr
    answer = json.loads(hsdisctl("decode", log, "--json", status=2).stdout)
    assert "-XX:+PrintAssembly" in answer["error"]["next_step"]


def test_a_space_at_the_end_of_each_line_changes_nothing():
    log = case("printinlining.txt")
    assert ids_in(log.replace("\n", " \n")) == ids_in(log)


@pytest.mark.parametrize(("compiler", "is_found"), [("c1", False), ("c2", True)])
def test_only_c1s_later_methods_are_not_searched_for_idioms(compiler, is_found):
    def method(by, text):
        rows = f"  0x00007f0000001000:   {text}\n  0x00007f0000001004:   pop %rbp\n"
        return f"Compiled method ({by})  9  1  3  a.B::c (1 bytes)\n{rows}[/Disassembly]\n"

    pieces = [method("c1", "push %rbp") * 300, method(compiler, "lock xadd %eax,(%rsi)") * 50]
    assert ("atomic-update" in [each.id for each in survey(pieces).terms]) == is_found


def test_a_programs_names_and_strings_are_not_taken_for_the_jvms_words():
    text = """\
    ;   {oop("A fatal error has been detected"{0x00000007ffc01000})}
    ;*invokestatic uncommon_trap
    ; - (reexecute) a.NullCheck::f@3 (line 4)
"""
    found = {each.id for each in entries_in(text, tuple(glossary.TOPICS))}
    assert found == {"embedded-oop", "bytecode", "scope", "reexecute"}
