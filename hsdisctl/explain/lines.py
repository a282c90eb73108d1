"""The glossary entries in text that is not a code blob."""

import re
from collections.abc import Iterator
from functools import lru_cache

from hsdisctl.explain import glossary
from hsdisctl.explain.annotate import annotate
from hsdisctl.explain.glossary import Entry
from hsdisctl.listing import CodeBlob, Instruction, Origin, cpus
from hsdisctl.model.isa.cpus import CPUS
from hsdisctl.patterns import regex

LONGEST_LINE = 500
LONGEST_PASTE = 4096

_CPUS_WITH_VERDICTS = [
    name for name, cpu in CPUS.items() if cpu.instruction_set and cpu.instruction_set.has_verdicts
]
_ROW = regex(r"\n *0x[0-9a-f]+: +(?:([0-9a-f]{4} [0-9a-f]{4}\b).*|[a-z][^;#:\n]*(?=[;\n])|(?=;))")
_VARYING = regex(r"(?=[\da-f])(?:(?<=0x)[0-9a-f]{5,}|(?<![\w.])\d{5,}|(?<=\bn)\d+(?=n ))")
_POSITION = r"\S+@-?\d+(?: \(line \d+\))?"
_PARTICULARS = (
    (regex(r"^ +;"), ";"),
    (regex(rf"; - {_POSITION}"), "; - a::b@0"),
    (regex(rf"\(reexecute\) {_POSITION}"), "(reexecute) a::b@0"),
    (regex(r";\*(?:invoke|get|put)\w+ [^\s{]+"), ";*invoke"),
    (regex(r"\{oop\(.*\)\}"), "{oop()}"),
    (regex(r"\{metadata\((?!method data).*\)\}"), "{metadata()}"),
    (regex(r"\(method data for .*\)\}"), "(method data)}"),
    (regex(r"\] = \d+$"), "] = 0"),
)
"""What tells one comment or size from another of its kind. A program's names may hold any word."""
_ATTRIBUTE = regex(r" (?!reason=|action=)\w+='[^'\n]*'")
_JDK_LABELS = [
    regex(rf"{label}(?:1\.)?(\d{{1,3}})")  # apart, each is a quick search for a literal
    for label in (
        r"JRE version: .{0,80}?\(",
        "VM version: JDK ",
        r"vm\.specification\.version=",
    )
]
_OF_A_LISTING = regex(
    r"""[\s\d.%\u2190-\u21ff\u2500-\u257f]*?(?:0x[0-9a-f]+:|;)  # a row, perhaps perfasm's
      | [0-9a-f]{3,8}\s\s|[0-9a-f]{3,8}\t | \s*\#(?:\s|r\d|\d+$) | \t\w+,\w+\s  # PrintOptoAssembly
      | <[a-z_]+\ reason= | \s*(?:\[\ ?0x[0-9a-f]+\]|n\d+n\s|\d+,\ JB)  # XML, and OpenJ9
      | -{9} | \s*\d+\ +bci: | .*\ reason='\w+'\ action='""",
    re.VERBOSE,
)
_TRAP_TAKEN = regex(
    r"(trap_bci=\d+ (?:osr_bci=\d+ )?|trap: )(?:reason=)?(\w+) (?:action=)?(\w+) pc="
)
_LIBRARY = regex(r"\w\.(?:so|dll|dylib|jnilib)\b")
_OF_THE_PLUGIN = regex(r"hsdis|capstone|LLVM|libopcodes|libbfd|fcml|libc\.musl|ld-linux")
_BARE_INSTRUCTION = regex(r"(?m)^(?:[^\n;]{0,80}?0x[0-9a-f]+:)?[ \t]*([a-z][^;\n]*)(?:;(.*))?")


@lru_cache(maxsize=16384)
def in_line(line: str, anywhere: bool = True) -> tuple[Entry, ...]:
    """Give `anywhere` for a line that the JVM is known to have printed, or that a user asks about.

    A program's own output may use any word, so otherwise the line must look like the JVM's.
    """
    return _found(_normalised(line), tuple(glossary.TOPICS), anywhere)


def entries_in(text: str, topics: tuple[str, ...], anywhere: bool = False) -> Iterator[Entry]:
    """Lines that differ only in addresses, counts and Java's names are looked up once."""
    without_code = _ROW.sub(lambda row: "\n0000 0000" if row[1] else "\n", f"\n{text}")
    distinct = dict.fromkeys(map(_normalised, dict.fromkeys(without_code.split("\n"))))
    return (entry for line in distinct for entry in _found(line, topics, anywhere))


def stated_jdks(text: str) -> set[int]:
    """The feature releases that crash reports, JMH or a compilation log name."""
    return {int(release) for label in _JDK_LABELS for release in label.findall(text)}


def only_jdk(releases: set[int]) -> int | None:
    return min(releases) if len(releases) == 1 else None


def pasted_idioms(text: str, jdk: int | None) -> list[Entry]:
    """Reads a few lines as instructions, though they may have no addresses."""
    if len(text) > LONGEST_PASTE:
        return []
    code = tuple(
        Instruction(index, b"", words.strip(), comments=(comment.strip(),) if comment else ())
        for index, (words, comment) in enumerate(_BARE_INSTRUCTION.findall(text))
    )
    cpus_tried = [cpu] if (cpu := cpus.cpu_of_text(text)) else _CPUS_WITH_VERDICTS
    blobs = [CodeBlob(Origin(), each, code) for each in cpus_tried if code]
    return [each for blob in blobs for notes in annotate(blob, jdk).values() for each in notes]


def _found(line: str, topics: tuple[str, ...], anywhere: bool) -> tuple[Entry, ...]:
    line = line[:LONGEST_LINE]
    entries = glossary.found_in(line, topics, anywhere or _OF_A_LISTING.match(line) is not None)
    if entries and _LIBRARY.search(line) and not _OF_THE_PLUGIN.search(line):
        return tuple(each for each in entries if not each.is_from_loader)
    return entries


def _normalised(line: str) -> str:
    """The line with placeholders for its addresses, counts and Java names."""
    line = line[: 2 * LONGEST_LINE]
    for particular, placeholder in _PARTICULARS:
        line = particular.sub(placeholder, line)
    if " pc=" in line:  # respell a trap as the XML log does, which the glossary matches
        line = _TRAP_TAKEN.sub(r"\1reason='\2' action='\3' pc=", line)
    return _VARYING.sub("00000000", _ATTRIBUTE.sub("", line) if line.startswith("<") else line)
