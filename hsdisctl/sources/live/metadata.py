"""Methods and classes: their names, bytecodes and line tables."""

import struct
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from operator import itemgetter

from msgspec import Struct

from hsdisctl.model.java.classfile import STATIC, decode_utf8, line_at
from hsdisctl.model.java.method import Method
from hsdisctl.model.stack import Frame
from hsdisctl.patterns import regex
from hsdisctl.sources.live.memory import WORD, TornError
from hsdisctl.sources.live.packed import Packed
from hsdisctl.sources.live.vm import HotSpotVm

_HAS_LINES = 1
_LONG_STEP = 0xFF
_LOADER_DATA = ("Klass::_class_loader_data", "InstanceKlass::_class_loader_data")
"""The JVM's record of a class loader, which unlike the loader's object never moves."""
_HIDDEN_CLASS = regex(r"\+(?=0x[0-9a-f]+$)")
_CONST_METHOD = ("_constants", "_name_index", "_signature_index", "_constMethod_size", "_code_size")


class _Header(Struct, frozen=True, gc=False):
    """The fields of a Method, and then those of its ConstMethod."""

    vtable: int
    """Its C++ class's table of virtual functions."""
    const_method: int
    pool: int
    name: int
    signature: int
    words: int
    code_size: int
    flags: int


class MethodBody(Struct, frozen=True):
    bytecodes: bytes
    """As the interpreter has rewritten them."""
    lines: list[tuple[int, int]]
    """Pairs of the first bytecode's index and the line, by index."""

    def line_at(self, bci: int) -> int | None:
        return line_at(self.lines, bci)


class Metadata:
    """Caches what it reads by address, and the JVM reuses addresses.

    So use it only for compiled methods that are older than it, and are still there afterwards.
    """

    def __init__(self, vm: HotSpotVm) -> None:
        self._vm = vm
        self._read = vm.process.read
        tables = vm.tables
        self._head_words = tables.offset("Method::_constMethod") // WORD + 1
        flags = tables.first("ConstMethod::_flags._flags", "ConstMethod::_flags")
        self._read_const_method = tables.reader(
            *(f"ConstMethod::{x}" for x in _CONST_METHOD), flags
        )
        self._const_method_size = tables.size("ConstMethod")
        self._slots = tables.size("ConstantPool")
        self._pool_holder = tables.offset("ConstantPool::_pool_holder")
        self._klass_name = tables.offset("Klass::_name")
        self._loader_data = next((tables.offset(x) for x in _LOADER_DATA if x in tables.fields), 0)
        self._symbol_length = tables.offset("Symbol::_length")
        self._symbol_body = tables.offset("Symbol::_body")
        self._is_methods: dict[int, bool] = {}
        self.classes: dict[str, set[int]] = defaultdict(set)
        """The addresses of the classes whose methods have been read, by name."""
        self.method = cache(self._method)
        self.body = cache(self._body)
        self._header = cache(self._read_header)
        self._word = cache(vm.process.word)
        self._symbol = cache(self._read_symbol)
        self._holder = cache(self._read_holder)

    def forget(self) -> None:
        """Makes it as good as a new one, in less time."""
        for each in (self.method, self.body, self._header, self._word, self._symbol, self._holder):
            each.cache_clear()
        self.classes.clear()

    def is_method(self, address: int) -> bool:
        """The other metadata that code refers to are classes and profiles."""
        vtable = self._word(address)
        if vtable not in self._is_methods:
            self._is_methods[vtable] = False  # until one of its kind has been read as a method
            with suppress(TornError):
                self.method(address)
        return self._is_methods[vtable]

    def frame(self, method: int, bci: int) -> Frame:
        return Frame(self.method(method), bci, self.body(method).line_at(bci))

    def bytecodes_at(self, method: int) -> range:
        """Their addresses."""
        header = self._header(method)
        start = header.const_method + self._const_method_size
        return range(start, start + header.code_size)

    def witnesses(self, method: int) -> tuple[tuple[int, bytes], ...]:
        """Addresses and their bytes, which change when another method takes this one's place.

        The next class's name may get the address that this one's had, so its text is one of them.
        """
        header = self._header(method)
        name = header.pool + self._slots + header.name * WORD
        class_name = self._word(header.pool + self._pool_holder) + self._klass_name
        pointers = (method + (self._head_words - 1) * WORD, name, class_name)
        length_at, text_at = (
            self._word(class_name) + x for x in (self._symbol_length, self._symbol_body)
        )
        length = self._read(length_at, 2)
        return (
            *((at, self._word(at).to_bytes(WORD, "little")) for at in pointers),
            (length_at, length),
            (text_at, self._read(text_at, int.from_bytes(length, "little"))),
        )

    def is_static(self, method: int) -> bool:
        flags = self._read(method + self._vm.tables.offset("Method::_access_flags"), 1)
        return bool(flags[0] & STATIC)

    def class_name(self, klass: int) -> str:
        """As the JVM writes it: `java/lang/String`, `[I`."""
        return self._symbol(self._word(klass + self._klass_name))

    def pool_text(self, pool: int, index: int) -> str:
        return self._symbol(self._slot(pool, index))

    def member_name(self, method: int, bci: int, is_field: bool) -> str:
        """The field or method that the bytecode at `bci` names."""
        tables = self._vm.tables
        pool = self._header(method).pool
        pool_cache = tables.get("ConstantPool::_cache", pool)
        index = int.from_bytes(self.body(method).bytecodes[bci + 1 : bci + 3], "little")
        kind = "Field" if is_field else "Method"
        entry = f"Resolved{kind}Entry"
        array = f"ConstantPoolCache::_resolved_{kind.lower()}_entries"
        if array in tables.fields:
            first = tables.get(array, pool_cache) + tables.offset(f"Array<{entry}>::_data")
            index = tables.get(f"{entry}::_cpool_index", first + index * tables.size(entry))
        else:
            entry, first = "ConstantPoolCacheEntry", pool_cache + tables.size("ConstantPoolCache")
            index = tables.get(f"{entry}::_indices", first + index * tables.size(entry)) & 0xFFFF
        name_and_type = self._slot(pool, index) >> 16 & 0xFFFF
        return self._symbol(self._slot(pool, self._slot(pool, name_and_type) & 0xFFFF))

    def _method(self, address: int) -> Method:
        header = self._header(address)
        holder, loader = self._holder(header.pool)
        descriptor = self.pool_text(header.pool, header.signature)
        if not descriptor.startswith("("):
            raise TornError
        self._is_methods[header.vtable] = True
        return Method(holder, self.pool_text(header.pool, header.name), descriptor, loader)

    def _read_header(self, method: int) -> _Header:
        head = self._vm.process.words(method, self._head_words)
        return _Header(head[0], head[-1], *self._read_const_method(head[-1]))

    def _slot(self, pool: int, index: int) -> int:
        return self._word(pool + self._slots + index * WORD)

    def _read_holder(self, pool: int) -> tuple[str, str | None]:
        """Its name and its loader."""
        klass = self._word(pool + self._pool_holder)
        # The JVM's own spelling of a hidden class is `Foo$$Lambda/0x0000...`.
        name, is_hidden = _HIDDEN_CLASS.subn("/", self.class_name(klass).replace("/", "."))
        self.classes[name].add(klass)
        if is_hidden or not self._loader_data:
            return name, None
        return name, f"{self._word(klass + self._loader_data) & 0xFFFFFFFF:08x}"

    def _read_symbol(self, address: int) -> str:
        (length,) = struct.unpack("<H", self._read(address + self._symbol_length, 2))
        content = self._read(address + self._symbol_body, length)
        try:
            return decode_utf8(content)
        except UnicodeDecodeError:
            raise TornError from None

    def _body(self, method: int) -> MethodBody:
        header = self._header(method)
        content = self._read(header.const_method, header.words * WORD)[self._const_method_size :]
        table = Packed(content, self._vm.layout.bias, header.code_size)
        lines = sorted(_lines(table), key=itemgetter(0)) if header.flags & _HAS_LINES else []
        return MethodBody(content[: header.code_size], lines)


def _lines(table: Packed) -> Iterator[tuple[int, int]]:
    bci = line = 0
    while step := table.byte():
        if step == _LONG_STEP:
            bci += table.signed()
            line += table.signed()
        else:
            bci, line = bci + (step >> 3), line + (step & 7)
        yield bci, line
