"""The glossary entries in text that is not a block of code."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache

from hsdisctl.explain import glossary, matching
from hsdisctl.explain.annotate import annotate
from hsdisctl.explain.glossary import Entry
from hsdisctl.listing import CodeBlob, Instruction, Origin, cpus
from hsdisctl.model.isa.cpus import CPUS

LONGEST_LINE = 500
LONGEST_PASTE = 4096

_CPUS_WITH_VERDICTS = [
    name for name, cpu in CPUS.items() if cpu.instruction_set and cpu.instruction_set.has_verdicts
]
_ROW = re.compile(
    r"\n *0x[0-9a-f]+: +(?:([0-9a-f]{4} [0-9a-f]{4}\b).*|[a-z][^;#:\n]*(?=[;\n])|(?=;))"
)
_VARYING = re.compile(r"(?<=0x)[0-9a-f]{5,}|(?<![\w.])\d{5,}|(?<=\bn)\d+(?=n )")
_JAVA_NAMES = re.compile(r"(?<=; - )\S+@-?\d+(?: \(line \d+\))?")
_ATTRIBUTE = re.compile(r" (?!reason=|action=)\w+='[^'\n]*'")
_JDK_LABELS = [
    re.compile(rf"{label}(?:1\.)?(\d{{1,3}})")  # apart, each is a quick search for a literal
    for label in (
        r"JRE version: [^\n(]{0,80}\(",
        "VM version: JDK ",
        r"vm\.specification\.version=",
    )
]
_OF_A_LISTING = re.compile(
    r"""[\s\d.%\u2190-\u21ff\u2500-\u257f]*?(?:0x[0-9a-f]+:|;)  # a row, perhaps perfasm's
      | [0-9a-f]{3,8}\s\s|[0-9a-f]{3,8}\t | \s*\#(?:\s|r\d|\d+$) | \t\w+,\w+\s  # PrintOptoAssembly
      | <[a-z_]+\ reason= | \s*(?:\[\ ?0x[0-9a-f]+\]|n\d+n\s|\d+,\ JB)  # XML, and OpenJ9
      | -{9} | \s*\d+\ +bci: | .*\ reason='\w+'\ action='""",
    re.VERBOSE,
)
_TRAP_TAKEN = re.compile(
    r"(trap_bci=\d+ (?:osr_bci=\d+ )?|trap: )(?:reason=)?(\w+) (?:action=)?(\w+) pc="
)
_LIBRARY = re.compile(r"\w\.(?:so|dll|dylib|jnilib)\b")
_OF_THE_PLUGIN = re.compile(r"hsdis|capstone|LLVM|libopcodes|libbfd|fcml|libc\.musl|ld-linux")
_BARE_INSTRUCTION = re.compile(r"(?m)^(?:[^\n;]{0,80}?0x[0-9a-f]+:)?[ \t]*([a-z][^;\n]*)(?:;(.*))?")

_MOST_KNOWN = 16384
_known: dict[tuple[tuple[str, ...], bool], dict[str, tuple[Entry, ...]]] = defaultdict(dict)
"""The pages of a log have most of their lines in common."""


@lru_cache(maxsize=16384)
def in_line(line: str, anywhere: bool = True) -> tuple[Entry, ...]:
    """`anywhere` is for a line that is known to be the JVM's, or a part that someone asks about.

    A program's own output may use any word, so other lines count only by what they are.
    """
    return _found(_alike(line), matching.for_topics(tuple(glossary.TOPICS)), anywhere)


def entries_in(text: str, topics: tuple[str, ...], anywhere: bool = False) -> Iterator[Entry]:
    """Lines that differ only in addresses, counts and Java's names are looked up once."""
    without_code = _ROW.sub(lambda row: "\n0000 0000" if row[1] else "\n", f"\n{text}")
    distinct = dict.fromkeys(map(_alike, dict.fromkeys(without_code.split("\n"))))
    known = _known[topics, anywhere]
    if len(known) > _MOST_KNOWN:
        known.clear()
    if new := [line for line in distinct if line not in known]:
        matcher = matching.for_text("\n".join(new), topics)
        known.update((line, _found(line, matcher, anywhere)) for line in new)
    return (entry for line in distinct for entry in known[line])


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
    blocks = [CodeBlob(Origin(), each, code) for each in cpus_tried if code]
    return [each for block in blocks for notes in annotate(block, jdk).values() for each in notes]


def _found(line: str, matcher: matching.Matcher, anywhere: bool) -> tuple[Entry, ...]:
    line = line[:LONGEST_LINE]
    entries = matcher.found_in(line, anywhere or _OF_A_LISTING.match(line) is not None)
    if entries and _LIBRARY.search(line) and not _OF_THE_PLUGIN.search(line):
        return tuple(each for each in entries if not each.is_from_loader)
    return entries


def _alike(line: str) -> str:
    line = _JAVA_NAMES.sub("a::b@0", line[: 2 * LONGEST_LINE])
    if " pc=" in line:  # as the glossary's patterns have a trap's reason and action
        line = _TRAP_TAKEN.sub(r"\1reason='\2' action='\3' pc=", line)
    return _VARYING.sub("00000000", _ATTRIBUTE.sub("", line) if line.startswith("<") else line)
