"""`explain` and `decode --explain`, as users run them."""

import gzip
import json
import re
import subprocess
from xml.etree import ElementTree

import pytest

from hsdisctl.explain.lookup import page_path
from hsdisctl.listing import read_blocks
from tests.explain.reports import FENCE_REPORT, ids_in, surveyed
from tests.lab import jvms
from tests.listing import logs

NOT_LOADABLE = "Could not load hsdis-amd64.so; library not loadable; PrintAssembly is disabled\n"
BANNER = """#
# A fatal error has been detected by the Java Runtime Environment:
#
#  SIGSEGV (0xb) at pc=0x00007f5ae46b9427, pid=12, tid=13
#
# Problematic frame:
# {frame}
"""


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (NOT_LOADABLE, "library-not-loadable"),
        ("Could not load hsdis-i386.dll", "library-not-loadable"),
        ("[0.036s][warning][os] Loading hsdis library failed", "loading-failed"),
        ("Try to load hsdis library failed", "loading-failed"),
        (
            "Could not load /j/hsdis-amd64.so; entry point is missing; PrintAssembly is disabled",
            "entry-point-is-missing",
        ),
        (
            NOT_LOADABLE + "PrintAssembly request changed to PrintOptoAssembly",
            "library-not-loadable changed-to-opto",
        ),
        ("PrintAssembly changed to PrintOptoAssembly", "changed-to-opto"),
        ("Can't find dependent libraries", "dependency-not-found"),
        ("libcapstone.so.4: cannot open shared object file", "dependency-not-found"),
        ("lib/amd64/hsdis-amd64.so: cannot open shared object file", "load-attempt"),
        ("  0x000000011aa0a2e0: 448b 5608", "machcode"),
        ("mov %eax,-0x14000(%rsp)", "stack-bang"),
        ("dmb ish", "fence"),
        ("0x00007f32d92772ea: lock addl $0x0,(%rsp)  ;*putfield count", "fence bytecode"),
        (NOT_LOADABLE + BANNER.format(frame="J 5 c2 Foo.bar()V"), "crash-side-effect"),
        (BANNER.format(frame="C  [hsdis-amd64.so+0x1c2f3]"), "crash-in-plugin"),
    ],
)
def test_pasted_text(text, expected):
    assert ids_in(text) == expected.split()


def test_a_finding_shows_its_page(hsdisctl):
    page = page_path("missing-dependency").read_text("utf-8")
    assert hsdisctl("explain", "missing-dependency").stdout == page
    answer = json.loads(hsdisctl("explain", "Missing_Dependency", "--json").stdout)
    assert answer["page"]["markdown"] == page


def test_a_word_or_unquoted_text_shows_its_entry(hsdisctl):
    assert hsdisctl("explain", "stack", "bang").stdout.startswith("Stack bang  [stack-bang]\n")
    assert "[scope]" in hsdisctl("explain", "- Foo::add@12 (line 7)").stdout
    assert "[j9-options]" in hsdisctl("explain", "-Xjit:count=0").stdout


def test_the_words_of_our_own_answers_have_entries(hsdisctl):
    assert "[fault-address]" in hsdisctl("explain", "SEGV_MAPERR").stdout
    assert "[inline-cache-check]" in hsdisctl("explain", "receiver", "check").stdout
    assert "[compiled-method]" in hsdisctl("explain", "top", "tier").stdout


def test_an_unknown_word_gets_near_names(hsdisctl):
    assert "  safepoint-poll\n" in hsdisctl("explain", "safpoint", status=2).stderr
    answer = json.loads(hsdisctl("explain", "wrong-arch", "--json", status=2).stdout)
    assert "wrong-architecture" in answer["error"]["details"]


def test_bad_input_is_named(hsdisctl, tmp_path):
    assert "Could not read" in hsdisctl("explain", "hs_err_pid1.log", status=2).stderr
    assert "No crash report was found" in hsdisctl("explain", tmp_path, status=2).stderr
    assert "nothing to explain in standard" in hsdisctl("explain", input="hi\n", status=2).stderr
    assert "no entry" in hsdisctl("explain", "x" * 5000, status=2).stderr


def test_the_list_has_findings_and_entries(hsdisctl):
    assert re.search(r"(?s)shadowed .* oop-map ", hsdisctl("explain", "--list").stdout)


def test_a_log_reads_alike_from_a_file_a_pipe_and_gzip(hsdisctl, tmp_path):
    plain, packed = tmp_path / "jmh.txt", tmp_path / "jmh.txt.gz"
    plain.write_text(FENCE_REPORT, "utf-16", newline="\r\n")
    packed.write_bytes(gzip.compress(FENCE_REPORT.encode()))
    expected = hsdisctl("explain", input=FENCE_REPORT).stdout
    assert "This is skid" in expected
    for subject in (plain, packed, FENCE_REPORT):
        assert hsdisctl("explain", subject).stdout == expected


def test_pasted_escapes_stay_text(hsdisctl):
    shown = hsdisctl("explain", "\x1b[2JLoading hsdis library failed").stdout
    assert "> ... Loading" in shown


def test_a_perfasm_report_as_json(hsdisctl):
    first, native = json.loads(hsdisctl("explain", "--json", input=FENCE_REPORT).stdout)["regions"]
    assert (first["benchmark"], first["samples"]) == ("lab.Maps.construct (size = 16)", 5000)
    assert (first["hottest"][0]["cause"], native["has_assembly"]) == ("fence", False)


def test_a_real_crash_comes_first(hsdisctl, machine_jdk, tmp_path):
    report = logs.crash_report([machine_jdk / "bin/java"], tmp_path)
    shown = hsdisctl("explain", input=NOT_LOADABLE + report).stdout
    assert shown.startswith(
        "Cause        The fault is in the code that C2 compiled for WildRead::peek"
    )
    assert "[crash-side-effect]" in shown
    assert "hsdisctl install" not in shown
    entries = json.loads(hsdisctl("explain", "--json", input=report).stdout)["entries"]
    assert "return-poll" in [entry["id"] for entry in entries]


@pytest.mark.lab
@pytest.mark.parametrize("version", jvms.LINUX_VERSIONS)
def test_what_each_jdk_prints_without_a_plugin(version):
    # Whether JDK 8's start-up calls hashCode depends on the JDK's path.
    flags = (flag.replace("hashCode", "*") for flag in jvms.PRINT_HASHCODE)
    java = [jvms.linux_jdk(version) / "bin/java", *flags, "-version"]
    found = ids_in(subprocess.run(java, capture_output=True, text=True, check=True).stdout)
    assert ("library-not-loadable" in found) == (version <= 11)
    assert ("machcode" in found) == (version >= 17)
    assert ("loading-failed" in found) == (version >= 21)


def without_notes(text):
    return re.sub(r"(?m)^ *; => .*\n", "", text)


def test_notes_are_added_to_hex_and_change_no_instruction(hsdisctl, machine_jdk):
    log = logs.printed_code((machine_jdk / "bin/java",), "java.lang.String::hashCode")
    plain, noted = (
        hsdisctl("decode", "-", *more, input=log).stdout for more in ([], ["--explain"])
    )
    assert re.search(r"-0x\w+\(%rsp\) +; => Stack bang: Touches|str.*; => Stack bang", noted)
    texts = [[each.text for block in read_blocks(text) for each in block.instructions]
             for text in (plain, noted)]  # fmt: skip
    assert texts[0] == texts[1] != []


def test_notes_leave_printed_code_as_it_was(hsdisctl):
    noted = hsdisctl("decode", "-", "--explain", input=FENCE_REPORT).stdout
    assert re.search(r"lock addl.*\n +; => Memory fence", noted)
    assert without_notes(noted) == FENCE_REPORT


def test_notes_explain_opto_assembly_and_keep_xml_well_formed(hsdisctl, corpus):
    log = corpus / "opto/jdk7_macos_x86_64_fastdebug_logcompilation.log"
    noted = hsdisctl("decode", log, "--explain").stdout
    assert re.search(r"reason=&apos;predicate.*\n.*Uncommon trap(.*\n)+?.*reason predicate", noted)
    assert without_notes(noted) == hsdisctl("decode", log).stdout
    ElementTree.fromstring(noted)


def test_the_jdk_that_a_log_names_settles_trap_reasons():
    code = """
  0x00007f2039472740:   mov    $0xffffff45,%esi
  0x00007f2039472745:   call   0x00007f2039459a80  ;   {runtime_call UncommonTrapBlob}
"""
    for head, reason in (
        ("# VM version: JDK 17.0.6", "unstable_if"),
        ("java.vm.specification.version=11", "unstable_fused_if"),
        ("# VM version: JDK 17.0.6\n# VM version: JDK 11.0.2", "reason 23"),
    ):
        assert surveyed(head + code).terms[0].title == f"Uncommon trap ({reason}, reinterpret)"
