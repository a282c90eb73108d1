"""layouts.toml, applied to one JVM."""

from collections.abc import Callable, Iterable, Iterator
from functools import cache
from pathlib import Path

from msgspec import Struct, field

from hsdisctl import data
from hsdisctl.sources.live.tables import Field, UnknownLayoutError, VmStructs

_HEADER_CLASSES = ("nmethod", "CompiledMethod", "CodeBlob")


class Sections(Struct, frozen=True):
    """The addresses of a compiled method's parts."""

    constants: int
    code: int
    entry: int
    verified_entry: int
    stubs: int
    exception_handler: int
    deopt_handler: int
    code_end: int
    oops: int
    oop_maps: int
    relocations: int
    relocations_end: int
    metadata: int
    dependencies: int
    null_checks: int
    null_checks_end: int
    positions: int
    positions_end: int
    scopes: int
    scopes_end: int


class _Unlisted(data.Record, frozen=True):
    after: str
    bytes: int
    type: str


class _Encoding(data.Record, frozen=True):
    since: int
    bias: int | None = None
    type_bits: int | None = None
    format_bits: dict[str, int] = field(default_factory=dict)
    distance_unit: dict[str, int] = field(default_factory=dict)


class CpuLayout(data.Record, frozen=True):
    integers: tuple[str, ...] = ()
    integers_on_windows: tuple[str, ...] = ()
    floats: tuple[str, ...] = ()


class _Layouts(data.Record, frozen=True):
    sections: dict[str, tuple[str, ...]]
    unlisted: dict[str, _Unlisted]
    encodings: tuple[_Encoding, ...]
    cpus: dict[str, CpuLayout]


class Layout:
    def __init__(self, tables: VmStructs, version: int, cpu: str) -> None:
        self._tables = tables
        for name, place in _layouts().unlisted.items():
            if name not in tables.fields and place.after in tables.fields:
                tables.fields[name] = Field(place.type, tables.offset(place.after) + place.bytes)
        rows = [each for each in _layouts().encodings if each.since <= version]
        self.bias = _latest(each.bias for each in rows)
        self.relocation_type_bits = _latest(each.type_bits for each in rows)
        self.relocation_format_bits = _latest(each.format_bits.get(cpu) for each in rows)
        self.relocation_unit = _latest(each.distance_unit.get(cpu) for each in rows)
        self.cpu = _layouts().cpus.get(cpu, CpuLayout())

        self._locate_all = self.locator(*Sections.__struct_fields__)

    def header_field(self, name: str) -> str:
        """Releases move fields among the classes that make up a compiled method's header."""
        return self._tables.first(*_qualified(name))

    def sections(self, blob: int) -> Sections:
        return Sections(*self._locate_all(blob))

    def locator(self, *sections: str) -> Callable[[int], list[int]]:
        """Finds these parts of the compiled method whose header is at an address."""
        choices = [self._choose(section) for section in sections]
        fields = sorted({term for terms in choices for term in terms} - {"blob"})
        read_header = self._tables.reader(*map(self.header_field, fields))
        # Each is a sum of three terms, so that one quick loop adds them all up.
        places = [*fields, "blob", "zero"].index
        sums = [[*map(places, terms + ["zero"] * (3 - len(terms)))] for terms in choices]

        def locate(blob: int) -> list[int]:
            values = (*read_header(blob), blob, 0)
            return [values[first] + values[second] + values[third] for first, second, third in sums]

        return locate

    def _choose(self, section: str) -> list[str]:
        for choice in _layouts().sections[section]:
            terms, _, also = choice.partition(" if ")
            needed = {*terms.split(" + "), *also.split()} - {"blob"}
            if all(not self._tables.fields.keys().isdisjoint(_qualified(x)) for x in needed):
                return terms.split(" + ")
        raise UnknownLayoutError(f"the {section.replace('_', ' ')} of a compiled method")


def _latest(values: Iterable[int | None]) -> int:
    return [each for each in values if each is not None][-1]


def _qualified(name: str) -> Iterator[str]:
    return (f"{holder}::{name}" for holder in _HEADER_CLASSES)


@cache
def _layouts() -> _Layouts:
    return data.load(Path(__file__).with_name("layouts.toml"), _Layouts)
