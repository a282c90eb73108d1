"""Where in a log each compilation's code was printed."""

from collections.abc import Container, Iterable

from msgspec.structs import replace

from hsdisctl.listing import CodeBlob, Options, Origin, Syntax, read_blocks
from hsdisctl.model.compilers import Compilation
from hsdisctl.patterns import regex
from hsdisctl.sources.logs.spans import Span

_ID = regex(rb"Compiled method \(\S+\) *(?:\d+ +)?(\d+)(?! {7}\S{3}) ")
_ADDRESS = regex(rb"Decoding compiled method (0x[0-9a-f]+)")
_LONGEST_HEADER = 2000


class CodeIndex:
    def __init__(self) -> None:
        self.spans: list[Span] = []
        self._by_id: dict[int, Span] = {}
        self._by_address: dict[int, list[Span]] = {}
        self._has_header = False

    def begin(self, line: bytes, here: Span) -> None:
        """At `Compiled method`, or at `Decoding`, which may be all that JDK 8 prints."""
        last = self.spans[-1] if self.spans else None
        address = _ADDRESS.match(line)
        is_same = last and last.end is None and here.start - last.start < _LONGEST_HEADER
        if not (address and self._has_header and is_same):
            self.end(here.start)
            self.spans.append(here)
            if address:
                self._by_address.setdefault(int(address[1], 16), []).append(here)
            elif found := _ID.match(line):
                self._by_id.setdefault(int(found[1]), here)  # a crash prints the header again
        self._has_header = not address

    def end(self, offset: int) -> None:
        if self.spans and self.spans[-1].end is None:
            self.spans[-1].end = offset

    def match_addresses(self, compilations: Iterable[Compilation]) -> None:
        """JDK 8 prints only an address. Compilations that reused one are matched in order."""
        there: dict[int, list[int]] = {address: [] for address in self._by_address}
        for each in compilations:
            if each.address in there:
                there[each.address].append(each.id)
        for address, ids in there.items():
            if len(ids) == len(printed := self._by_address[address]):
                for id_, span in zip(ids, printed, strict=True):
                    self._by_id.setdefault(id_, span)

    def find(self, compilation: Compilation) -> Span | None:
        return self._by_id.get(compilation.id)

    def adopt_others(self, known: Container[int], cpu: str | None) -> list[Compilation]:
        """The printed compilations that the log does not announce, as their headers tell them."""
        taken = {span.start for id_, span in self._by_id.items() if id_ in known}
        found: dict[int, Compilation] = {}
        for number, span in enumerate(self.spans, 1):
            compilation = None if span.start in taken else compilation_in(span, number, cpu)
            if compilation and compilation.id not in known:
                self._by_id.setdefault(compilation.id, span)
                found.setdefault(compilation.id, compilation)
        return list(found.values())


def compilation_in(span: Span, number: int, cpu: str | None) -> Compilation | None:
    """None for a stub or a native method's wrapper. Without an id of its own, it gets `-number`."""
    origins: list[Origin] = []

    def note(origin: Origin) -> bool:
        origins.append(origin)
        return False

    next(read_blocks(span.text(), cpu, Options(wanted=note)), None)
    origin = next(iter(origins), None)
    if not (origin and origin.method) or (origin.compile_id and not origin.compiler):
        return None
    id_, tier = origin.compile_id or -number, origin.tier or origin.jit.tier
    return Compilation(id_, origin.method, origin.compiler or "unknown", tier, origin.osr)


def blob_in(
    text: str, compilation: Compilation, cpu: str | None, syntax: Syntax, constants: bool
) -> CodeBlob | None:
    blocks = read_blocks(text, cpu, Options(syntax, constants=constants))
    if not (blob := next(blocks, None)):
        return None
    return replace(blob, origin=Origin.of(compilation, blob.origin.osr_bci))
