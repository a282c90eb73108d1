"""The trace log of OpenJ9's JIT: each compilation's bytecodes, last trees and last instructions.

The log lists the trees again after every pass, and the instructions after every phase. What stands
between these listings is left out.
"""

import re
from collections.abc import Callable, Iterable, Iterator

from msgspec.structs import replace

from hsdisctl.errors import InputError
from hsdisctl.listing.openj9 import code as openj9_code
from hsdisctl.model.code import CodeBlob, Instruction, Origin, Stage
from hsdisctl.model.compilers import OPENJ9
from hsdisctl.model.java.method import Method
from hsdisctl.patterns import regex

LONGEST_COMPILATION = 40 * 1024 * 1024
"""Not counting its earlier trees, which are most of a full trace."""

_SIGNS = regex(
    r"""(?m)^[ \t]*(?: <jitlog> | <jitDump> | n\d+n\ .*\ bci=\[ | \d+,\ JB[a-z]
        | (?:\w{8,18}\ [0-9a-f]{8}\ )?\[(?:0x)?[0-9a-fA-F]{8,16}\][ \t].*\#\ )""",
    re.VERBOSE,
)
_LOOKED_AT = 16384
_BOUNDARY = regex(r"\n(<compile|</?trees)\b")
_SIGNATURE = regex(r'(?:method="|=======>)([^\s"(]+)\.([^\s".(]+)(\([^\s"]*)')
_HOTNESS = regex(r'hotness="([\w-]+)"')
_IN_LOOP = regex(r"<request> \{MethodInProgress\((?:DLT (\d+))?")
"""Dynamic loop transfer is OpenJ9's OSR. Only traceFull writes the request."""
_BYTECODE = regex(r"\n[ \t]*(\d+), (JB\w+)(.*)")
_NODE = regex(r"\n ?n(\d+)n( +)(?:\( *\d+\)( +))?(\S.*)")
_NODE_DETAILS = regex(r"\[ *(?:0x)?[0-9a-fA-F]{8,16}\] bci=\[(-?\d+),(\d+),(\d+|-)\].*")
_SYMBOL_FLAGS = regex(r" \[flags [^\]]*\]| \(\)")
_NODE_COLUMN = 10


def is_trace(text: str) -> bool:
    """Whether this is how a trace log, or a paste from one, begins."""
    return _SIGNS.search(text, 0, _LOOKED_AT) is not None


def compilations(pieces: Iterable[str]) -> Iterator[str]:
    """Regroups runs of whole lines into compilations, each with only its last trees."""
    pending, trees = ["\n"], slice(0, 0)
    for piece in pieces:
        first, *parts = _BOUNDARY.split(f"\n{piece}")
        pending.append(first[1:])
        for tag, rest in zip(parts[::2], parts[1::2], strict=True):
            if tag == "<compile":
                yield "".join([*pending, "\n"])
                pending, trees = [], slice(0, 0)
            elif tag == "<trees":
                del pending[trees]
                trees = slice(len(pending), len(pending))
            else:
                trees = slice(trees.start, len(pending))
            pending.append(f"\n{tag}{rest}")
        if sum(map(len, pending)) > LONGEST_COMPILATION:
            raise InputError(
                f"The trace of one compilation has more than {LONGEST_COMPILATION >> 20} MB.",
                "Trace it with traceCG in place of traceFull, which lists it after every pass.",
            )
    yield "".join(pending)


def read(text: str, wanted: Callable[[Origin], bool] | None) -> Iterator[str | CodeBlob]:
    origin = _origin(text)
    if not wanted or wanted(origin):
        for blob in _blocks(text, origin):
            yield from (blob, "\n")


def _blocks(text: str, origin: Origin) -> Iterator[CodeBlob]:
    yield from _listed(origin, "bytecodes", _bytecodes(text))
    yield from _listed(origin, "trees", _trees(_last_listing(text, "trees"), origin.method))
    code, cpu = openj9_code.encoded(text)
    if code:
        yield CodeBlob(origin, cpu, tuple(code), _title(origin, "machine code"))
    else:
        rows = openj9_code.unencoded(_last_listing(text, "instructions"))
        yield from _listed(origin, "instructions", rows)


def _origin(text: str) -> Origin:
    signature, hotness = _SIGNATURE.search(text), _HOTNESS.search(text)
    in_loop = _IN_LOOP.search(text, 0, _LOOKED_AT)
    origin = Origin(
        compiler=OPENJ9.name,
        osr=bool(in_loop),
        osr_bci=int(in_loop[1]) if in_loop and in_loop[1] else None,
        hotness=hotness[1] if hotness else None,
        is_profiling="isProfilingCompile=1" in text[:_LOOKED_AT],
    )
    if not signature:
        return origin
    method = Method(signature[1].replace("/", "."), signature[2], signature[3])
    return replace(origin, name=str(method), method=method)


def _title(origin: Origin, what: str) -> str:
    method = f" of {origin.name}{origin.method.signature}" if origin.method else ""
    parts = (f"OpenJ9 {what}{method}", origin.level, origin.osr and "entered in a loop (DLT)")
    return ", ".join(part for part in parts if part) + "\n"


def _listed(origin: Origin, stage: Stage, rows: list[Instruction]) -> Iterator[CodeBlob]:
    if rows:
        text = "".join(_line(row, numbered=stage == "bytecodes") for row in rows)
        header = _title(origin, stage)
        yield CodeBlob(replace(origin, stage=stage), None, tuple(rows), header, printed=text)


def _line(row: Instruction, numbered: bool) -> str:
    text = f"{row.address:6}, {row.text}" if numbered else f"  {row.text}"
    line = f"{text:70} ; {', '.join(row.comments)}" if row.comments else text
    return "".join(f"{each}\n" for each in (*row.heading, line))


def _last_listing(text: str, tag: str) -> str:
    """A paste has no tags, and is taken whole."""
    start = text.rfind(f"\n<{tag}")
    end = text.find(f"\n</{tag}>", max(start, 0))
    return text[max(start, 0) : end if end >= 0 else None]


def _bytecodes(text: str) -> list[Instruction]:
    """The first run of them. Later ones are of inlined methods, and count from 0 again."""
    rows: list[Instruction] = []
    for found in openj9_code.rows_in(text, _BYTECODE):
        if rows and int(found[1]) <= rows[-1].address:
            break
        rows.append(Instruction(int(found[1]), b"", " ".join([found[2], *found[3].split()])))
    return rows


def _trees(text: str, method: Method | None) -> list[Instruction]:
    rows = []
    above: tuple[str, ...] = ()
    for index, found in enumerate(openj9_code.rows_in(text, _NODE)):
        number, gap, after_count, rest = found.groups()
        depth = len(after_count) - 2 if after_count else len(number) + 2 + len(gap) - _NODE_COLUMN
        details = _NODE_DETAILS.search(rest)
        words = _SYMBOL_FLAGS.sub("", rest[: details.start()] if details else rest).split()
        node = f"{f'n{number}n':{_NODE_COLUMN - 2}} {' ' * depth}{' '.join(words)}"
        position = _position(details, method)
        rows.append(Instruction(index, b"", node, comments=() if position == above else position))
        above = position
    return rows


def _position(details: re.Match[str] | None, method: Method | None) -> tuple[str, ...]:
    if not details:
        return ()
    site, index, line = details.groups()
    where = f"inlined call {site}" if site != "-1" else str(method or "bytecode")
    return (f"- {where}@{index}" + ("" if line == "-" else f" (line {line})"),)
