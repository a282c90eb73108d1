"""The glossary is consistent, and covers what real logs hold."""

import html
import re
from collections import Counter

import pytest

from hsdisctl.analysis import traps
from hsdisctl.explain import glossary, lines, lookup
from hsdisctl.explain.annotate import entry_for


def ids_in(line):
    return [entry.id for entry in lines.in_line(line)]


def test_every_entry_is_found_by_its_names_and_in_its_example():
    entries = glossary.entries()
    for entry in entries:
        assert bool(entry.match) == bool(entry.example), entry.id
        assert not entry.example or entry.id in ids_in(entry.example), entry.id
        for name in (entry.id, entry.title, *entry.words):
            assert lookup.entry(name) == entry or lookup.entry(name).title.lower() == name, name
        assert "\n" not in entry.summary
        assert len(entry.summary) <= 100, entry.id
        assert not {"<", "&"} & {*entry.title, *entry.summary}, "notes go into XML unescaped"
    names = Counter([*(entry.id for entry in entries), *lookup.page_ids()])
    assert [name for name, count in names.items() if count > 1] == []


def test_references_lead_somewhere():
    ids = {entry.id for entry in glossary.entries()}
    for entry in glossary.entries():
        assert set(entry.see) <= ids | set(lookup.page_ids()), entry.id
        assert set(entry.replaces) <= ids, entry.id


def test_every_trap_number_has_words():
    for numbering in traps.numbers().numberings:
        for number, reason in enumerate(numbering.reasons[1:], 1):
            for action_number, action in enumerate(traps.numbers().actions):
                entry = entry_for(traps.decode(number, action_number, numbering.jdks[0]))
                assert entry.title == f"Uncommon trap ({reason}, {action})"


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("byte[int:>=0]:exact *", "exact-type"),
        ("#r051", "frame-layout"),
        ("N559:", "block-header"),
        ("B1:", "block-header"),
        ("#        B1 <- BLOCK HEAD IS JUNK   Freq: 1", "block-head-is-junk frequency"),
        ("B36: #        B28 <- B35  Freq: 1.75827e-006", "block-header frequency"),
        ("P=0.000000 C=1471261.000000", "branch-probability"),
        ("precise klass a/Decoder: 0x03d4c448:Constant:exact *]", "exact-type"),
        (
            "wrapper for: uncommon_trap(reason='range_check' action='make_not_entrant')",
            "uncommon-trap reason-range-check action-make-not-entrant",
        ),
        ("a.Decoder::decode @ bci:58", "jvm-state"),
        ("L[0]=_ L[3]=esp + #48 STK[0]=EBP", "jvm-state"),
        ("OopMap{ebp=Oop [36]=Oop [40]=Oop off=492}", "oop-map"),
        ("INT3   ; ShouldNotReachHere", "should-not-reach-here"),
        ("# Block is sole successor of call", "call-successor"),
        ("Je,s", "opto-jump"),
        ("# Destroy frame", "frame-setup"),
        ("JMP    rethrow_stub", "rethrow"),
        ("Compiled (c2)  38   nmethod (2)", "compiled-method"),
        ("PcDesc(pc=0xc18650 offset=210):", "pc-desc"),
        ("  java.lang.String::charAt  @31  reexecute=false", "scope reexecute"),
        ("  backedge_counter:                    1", "counters"),
        ("16  bci: 9    BranchData   taken(0) displacement(48)", "profile-listing branch-profile"),
        ("The quick brown fox, at 12:30; then #2.", ""),
    ],
)
def test_what_people_ask_about(line, expected):
    assert ids_in(line) == expected.split()


# What a log holds besides annotations. Nothing here comes from the glossary's own patterns.
RULERS = r"[-=.\s#{}]*$|\]\]>|- - - \[|[\d.]+%$"
ABOUT_THE_JVM = r"[\w.]+=|-X|SUN_STANDARD|\d[\w.+-]+$|.* VM(?:$| \()|\[(?:Loaded|Opened) "
PROGRAMS = r"(?:com|org|thread|kyu8|bytecode)\.[\w.]+(?: |$)|Res =|\[(?:res|time)\]|\d+ \d+ "
JMH_HARNESS = r"""(?x)
    \#\ (?:\*|JMH|WARN|VM|Blackhole|Warmup|Measure|Time|Thread|Bench|Param|Run|Fork|Pr[eo])
    | WARNING:\ Using | Iteration | Result | Secondary | Benchmark | \(min | CI\ \( | \w+\ alignment
    | [\d.]+\ (?:±|.s/op) | .*\ (?:avgt|thrpt)\  | [\d.]+%\ .*[a-z]
    | REMEMBER | why\ the | experiments | the\ benchmark | Do\ not | NOTE | extra\ ca | works
    | different | modes
"""
NOT_ANNOTATIONS = (RULERS, ABOUT_THE_JVM, PROGRAMS, JMH_HARNESS)
MARGIN = re.compile(r"^(?:[\s\u2190-\u21ff\u2500-\u257f]|\d+\.\d+%)*(?=0x\w+:|;)")


def annotations(log):
    """Each comment on an instruction, and each line that is no instruction."""
    text = log.read_text(errors="replace").partition("C1 Runtime statistics:")
    for line in (text[0] + text[1]).splitlines():
        if re.match(r"\s*<(?!no assembly)[a-z/?!]", line):  # XML
            continue
        line = MARGIN.sub("", html.unescape(line))
        if re.match(r"0x\w+:\s+(?!0x)|;(?!;)", line):
            code, *comments = f" {line}".split(" ;")
            yield from re.findall(r"#\s*0x\w+", code)
            yield from (f";{comment}" for comment in comments)
        elif log.parent.name == "opto" and re.match(r"[0-9a-f]{3}\s+(?![BN]\d+:)|\t", line):
            yield from re.findall(r"[#!] [^#!]+(?:#\d[^#!]*)*|P=.*|\w+,\w+ +wrapper.*", line)
        elif not any(re.match(other, line.strip()) for other in NOT_ANNOTATIONS):
            yield line


def test_every_annotation_in_the_corpus_has_an_entry(corpus):
    kinds, unexplained = set(), {}
    for folder in ("printassembly", "opto", "perfasm"):
        for log in sorted((corpus / folder).iterdir()):
            for annotation in set(annotations(log)):
                kind = " ".join(re.findall(r"[A-Za-z_]{2,}", re.sub(r"0x\w+", "", annotation))[:2])
                kinds.add(kind)
                if not ids_in(annotation):
                    unexplained[kind] = annotation[:120]
    assert unexplained == {}
    assert len(kinds) > 300


def test_only_fillers_get_the_general_entry_for_relocations(corpus):
    text = "".join(log.read_text(errors="replace") for log in corpus.glob("printassembly/*"))
    comments = set(re.findall(r";   (\{(?:optimized )?\w+.)", text))
    assert len(comments) > 10
    assert {each for each in comments if "relocation" in ids_in(each)} == {"{no_reloc}", "{other}"}


def test_offsets_are_not_taken_for_hex():
    assert "machcode" not in ids_in("ImmutableOopMap{}pc offsets: 1228 1268")


def test_an_entry_that_is_read_alone_is_the_one_in_its_topic():
    assert [glossary.entry(each.id) for each in glossary.entries()] == glossary.entries()
