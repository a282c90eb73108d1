"""The glossary entries in text that is not a block of code."""

import re
from collections.abc import Iterator

from hsdisctl.explain import glossary
from hsdisctl.explain.annotate import annotate
from hsdisctl.explain.glossary import Entry
from hsdisctl.listing import Block, Instruction, Origin, cpus

LONGEST_LINE = 500
LONGEST_PASTE = 4096

_ROW = re.compile(
    r"\n *0x[0-9a-f]+: +(?:([0-9a-f]{4} [0-9a-f]{4}\b).*|[a-z][^;#:\n]*(?=[;\n])|(?=;))"
)
_VARYING = re.compile(r"(?<=0x)[0-9a-f]{5,}|(?<![\w.])\d{5,}")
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
_BARE_INSTRUCTION = re.compile(r"(?m)^(?:[^\n;]{0,80}?0x[0-9a-f]+:)?[ \t]*([a-z][^;\n]*)(?:;(.*))?")


def in_line(line: str) -> tuple[Entry, ...]:
    return glossary.found_in(_alike(line)[:LONGEST_LINE])


def entries_in(text: str, topics: tuple[str, ...]) -> Iterator[Entry]:
    """Lines that differ only in addresses, counts and Java's names are looked up once."""
    without_code = _ROW.sub(lambda row: "\n0000 0000" if row[1] else "\n", f"\n{text}")
    distinct = dict.fromkeys(without_code.split("\n"))
    for line in dict.fromkeys(map(_alike, distinct)):
        yield from glossary.found_in(line[:LONGEST_LINE], topics)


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
    cpus_tried = [cpu] if (cpu := cpus.cpu_of_text(text)) else ["x86_64", "aarch64"]
    blocks = [Block(Origin(), each, code) for each in cpus_tried if code]
    return [each for block in blocks for notes in annotate(block, jdk).values() for each in notes]


def _alike(line: str) -> str:
    line = _JAVA_NAMES.sub("a::b@0", line[: 2 * LONGEST_LINE])
    return _VARYING.sub("00000000", _ATTRIBUTE.sub("", line) if line.startswith("<") else line)
