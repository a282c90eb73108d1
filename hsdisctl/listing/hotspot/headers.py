"""What the lines above a block say about it."""

import re

from msgspec import Struct
from msgspec.structs import replace

from hsdisctl.model import compilers
from hsdisctl.model.code import Origin
from hsdisctl.model.java.method import Method
from hsdisctl.patterns import regex

_COMPILED = regex(
    r"""Compiled\ method\ \((?P<compiler>[\w/]+)\) \ *+ (?:\d+\ +)?  # the time
        (?P<id>\d{1,9}) (?!\ {7}\S{3}) \ +  # seven spaces and the name follow only a tier
        (?P<flags>[%s!bn\ ]*?) (?:(?P<tier>[0-4])\ +)?
        (?P<holder>[^\s:]{1,1000}) :: (?P<name>\S+) (?:\ @\ (?P<bci>\d{1,9}))?""",
    re.VERBOSE,
)
_RANGE = regex(r"(total in heap|main code|stub code) +\[(0x[0-9a-f]+),(0x[0-9a-f]+)\]")
_DECODING = regex(r"Decoding compiled method (0x[0-9a-f]+):")
_RECORD = regex(r"<nmethod [^<>]*? address='(?P<address>0x[0-9a-f]+)'[^<>]*>")
_ATTRIBUTE = regex(r" (\w+)='([^']*)'")
_NUMBERED = ("compile_id", "level", "osr_bci")
_STUB = regex(r"(?m)^(?:Decoding )?(\S.{0,200}?) +(?:0x\w+ )?\[(0x[0-9a-f]+), (0x[0-9a-f]+)[\])]")
_METHOD = regex(r"# *\{method\} (?:\{0x\w+\} )?'([^'\n]+)' '([^'\s]+)' in '([^'\n]+)'")
_REGION_TITLE = regex(r"\[Hottest Region \d+\]\.*[ \t]*\n\s*+(.*)")
_REGION = regex(
    r"""(?: (?P<compiler>c[12]|jvmci),\ level\ (?P<tier>\d), | \[0x\w+:0x\w+\]\ in )
        \ (?!StubRoutines) (?P<holder>[^\s:]+) :: (?P<name>[^\s,\[]+)
        (?:.*compile\ id\ (?P<id>\d{1,9}))?""",
    re.VERBOSE | re.IGNORECASE,
)
_CONSTANT = regex(r"\n[ \t]*+(0x[0-9a-f]+)(?: \(offset: +\d+\))?: +0x[0-9a-f]{8} +(0x[0-9a-f]{16})")
_ENTITIES = (("&", "&amp;"), ("<", "&lt;"), (">", "&gt;"), ("'", "&apos;"), ('"', "&quot;"))
_LONGEST_STUB_HEADER = 1000
_LONGEST_METHOD = 2**24


class Header(Struct, frozen=True):
    offset: int
    """Where it begins in the text above the block."""
    origin: Origin
    starts: tuple[int, ...] = ()
    """Addresses at which it says that code begins."""
    code_start: int | None = None
    end: int | None = None
    """With `code_start`, the range in which every byte should be listed."""
    nmethod: int | None = None
    """The method's address in the code cache, where that is all that the header says."""
    is_resumed: bool = False
    """Whether it is carried over from the page before."""


def read(above: str, address: int) -> Header:
    """The header of the code at `address`. One that describes other addresses is not it."""
    header = _compiled(above, address) or _decoding(above, address) or _stub(above, address)
    return header or _region(above) or Header(len(above), Origin())


def with_record(header: Header, text: str) -> Header:
    """Adds what JDK 8's XML log says of a method, in the `<nmethod>` that follows its code."""
    for tag in _RECORD.finditer(text):
        facts = dict(_ATTRIBUTE.findall(tag[0]))
        if int(tag["address"], 16) == header.nmethod:
            compiler = facts.get("compiler", "").lower()
            compile_id, tier, bci = (_number(facts, key) for key in _NUMBERED)
            origin = replace(
                header.origin,
                compiler=compiler if compiler in compilers.KNOWN else None,
                compile_id=compile_id,
                tier=tier,
                osr=facts.get("compile_kind") == "osr",
                osr_bci=bci,
            )
            return replace(header, origin=origin)
    return header


def of_region(title: str) -> Origin:
    """What the title of a hot region in JMH's perfasm says."""
    found = _REGION.match(title)
    if not found:
        return Origin(title)
    method = Method(found["holder"], found["name"])
    compile_id, tier = (int(number) if number else None for number in found.group("id", "tier"))
    compiler = found["compiler"] and found["compiler"].lower()
    return Origin(str(method), method, compiler, compile_id, tier)


def with_signature(origin: Origin, code: str) -> Origin:
    """Adds what a `# {method}` line in the code says, which before JDK 9 may be all there is."""
    found = _METHOD.search(code)
    if not found:
        return origin
    name, signature, holder = found.groups()
    method = Method(
        origin.method.holder if origin.method else holder.replace("/", "."), name, signature
    )
    return replace(origin, name=str(method), method=method)


def constants_in(header: str) -> dict[int, int]:
    """The words of the constant section, by address. HotSpot prints them from JDK 11."""
    return {int(address, 16): int(word, 16) for address, word in _CONSTANT.findall(header)}


def unescape(text: str) -> str:
    """Undoes what HotSpot does to text in its XML log."""
    for character, entity in reversed(_ENTITIES):
        text = text.replace(entity, character)
    return text


def escape(text: str) -> str:
    for character, entity in _ENTITIES:
        text = text.replace(character, entity)
    return text


def _compiled(above: str, address: int) -> Header | None:
    offset = above.rfind("Compiled method (")
    found = _COMPILED.match(above, offset) if offset >= 0 else None
    if not found:
        return None
    ranges = {name: _span(low, high) for name, low, high in _RANGE.findall(above, offset)}
    if address not in ranges.pop("total in heap", (address,)):
        return None

    method = Method(unescape(found["holder"]), unescape(found["name"]))
    compiler = found["compiler"].lower()
    origin = Origin(
        str(method),
        method,
        compiler if compiler in compilers.KNOWN else None,
        int(found["id"]),
        int(found["tier"]) if found["tier"] else None,
        osr="%" in found["flags"],
        osr_bci=int(found["bci"]) if found["bci"] else None,
    )
    line_start = above.rfind("\n", 0, offset) + 1
    starts = tuple(span.start for span in ranges.values())
    end = max((span.stop for span in ranges.values()), default=None)
    return Header(line_start, origin, starts, min(starts, default=None), end)


def _decoding(above: str, address: int) -> Header | None:
    offset = above.rfind("Decoding compiled method ")
    found = _DECODING.match(above, offset) if offset >= 0 else None
    if not found or not 0 < address - int(found[1], 16) < _LONGEST_METHOD:
        return None
    return Header(above.rfind("\n", 0, offset) + 1, Origin(), nmethod=int(found[1], 16))


def _stub(above: str, address: int) -> Header | None:
    for found in _STUB.finditer(above, max(len(above) - _LONGEST_STUB_HEADER, 0)):
        span = _span(found[2], found[3])
        if address in span:
            name = " ".join(unescape(found[1]).split())
            return Header(found.start(), Origin(name), (span.start,))
    return None


def _region(above: str) -> Header | None:
    offset = above.rfind("[Hottest Region ")
    found = _REGION_TITLE.match(above, offset) if offset >= 0 else None
    if not found or "<total for region" in above[offset:]:
        return None
    return Header(above.rfind("\n", 0, offset) + 1, of_region(unescape(found[1]).strip(" ,")))


def _number(facts: dict[str, str], key: str) -> int | None:
    return int(facts[key]) if re.fullmatch(r"[0-9]{1,9}", facts.get(key, "")) else None


def _span(low: str, high: str) -> range:
    return range(int(low, 16), int(high, 16))
