"""Whether a class file is the class that a running JVM has loaded.

It may have been redeployed since, an agent may have rewritten the class, or another class loader
may have another version.
"""

import struct
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property
from itertools import pairwise

from hsdisctl.model.java.bytecode import disassemble
from hsdisctl.model.java.classfile import ClassFile, Declared
from hsdisctl.sources.live.memory import WORD, TornError
from hsdisctl.sources.live.metadata import Metadata
from hsdisctl.sources.live.tables import UnknownLayoutError
from hsdisctl.sources.live.vm import HotSpotVm

_TEXT_TAG = 1
_NUMBER_FORMATS = {3: "<i", 4: "<f", 5: "<q", 6: "<d"}
"""By the constant's tag."""
_FIRST_PRIVATE_OPCODE = 202
"""From here on they are HotSpot's own, which its interpreter puts in place of Java's."""
_MOST_METHODS = 1 << 16
_MOST_CLASSES = 1_000_000


class LoadedClasses:
    def __init__(self, vm: HotSpotVm, metadata: Metadata) -> None:
        self._vm, self._metadata = vm, metadata

    def has_code_of(self, file: ClassFile) -> bool:
        """Whether each class of that name has its constants and code. False if none can be read."""
        try:
            classes = self._metadata.classes.get(file.name) or self._all[file.name]
            return bool(classes) and all(self._is_from(each, file) for each in tuple(classes))
        except (TornError, UnknownLayoutError):
            return False

    @cached_property
    def _all(self) -> dict[str, set[int]]:
        """The addresses of the loaded classes, by name.

        Each class is linked to its first subclass, and to the next that has its superclass.
        """
        tables, metadata = self._vm.tables, self._metadata
        links = tables.reader("Klass::_super", "Klass::_subklass", "Klass::_next_sibling")
        waiting = [each for known in metadata.classes.values() for each in known]
        seen = {0, *waiting}
        found: dict[str, set[int]] = defaultdict(set)
        while waiting and len(seen) < _MOST_CLASSES:
            klass = waiting.pop()
            found[metadata.class_name(klass).replace("/", ".")].add(klass)
            unseen = set(links(klass)) - seen
            seen |= unseen
            waiting += unseen
        return found

    def _is_from(self, klass: int, file: ClassFile) -> bool:
        tables, metadata = self._vm.tables, self._metadata
        if not self._has_constants(tables.get("InstanceKlass::_constants", klass), file):
            return False
        loaded = {}
        for address in self._methods(klass):
            method = metadata.method(address)
            loaded[method.name, method.signature] = address
        for declared in file.methods:
            found = loaded.pop((declared.method.name, declared.method.signature), None)
            if not (found and self._has_code(found, file, declared)):
                return False
        # The JVM adds methods of its own for interfaces, which have no lines.
        return not any(metadata.body(each).lines for each in loaded.values())

    def _methods(self, klass: int) -> Iterable[int]:
        tables = self._vm.tables
        array = tables.get("InstanceKlass::_methods", klass)
        count = min(tables.get("Array<int>::_length", array), _MOST_METHODS)
        return self._vm.process.words(array + tables.offset("Array<Method*>::_data"), count)

    def _has_constants(self, pool: int, file: ClassFile) -> bool:
        """Its texts and numbers. The other entries change as the JVM links them."""
        tables, process = self._vm.tables, self._vm.process
        length = tables.get("ConstantPool::_length", pool)
        if max(file.pool, default=0) >= length:
            return False
        first_tag = tables.get("ConstantPool::_tags", pool) + tables.offset("Array<u1>::_data")
        tags = process.read(first_tag, length)
        slots = process.read(pool + tables.size("ConstantPool"), length * WORD)
        for index, (tag, (value, *_)) in file.pool.items():
            if tag == _TEXT_TAG:
                if tags[index] != tag or self._metadata.pool_text(pool, index) != value:
                    return False
            elif tag in _NUMBER_FORMATS:
                number = struct.pack(_NUMBER_FORMATS[tag], value)
                if tags[index] != tag or not slots.startswith(number, index * WORD):
                    return False
        return True

    def _has_code(self, method: int, file: ClassFile, declared: Declared) -> bool:
        body, stored = self._metadata.body(method), declared.code
        # HotSpot leaves out a line entry of 0 at 0.
        if len(body.bytecodes) != len(stored) or {*body.lines} != {*declared.lines} - {(0, 0)}:
            return False
        code = disassemble(file, declared)
        bounds = pairwise([*(each.bci for each in code), len(stored)])
        for each, (start, end) in zip(code, bounds, strict=True):
            opcode, operands = body.bytecodes[start], body.bytecodes[start + 1 : end]
            is_rewritten = opcode >= _FIRST_PRIVATE_OPCODE
            if opcode != stored[start] and not is_rewritten:
                return False
            if each.member:  # its operand has become an index into the pool's cache
                is_field = not each.name.startswith("invoke")
                if self._metadata.member_name(method, start, is_field) != each.member:
                    return False
            elif operands != stored[start + 1 : end]:
                is_linked = each.name == "invokedynamic" or (is_rewritten and "ldc" in each.name)
                if not is_linked:
                    return False
        return bool(code) or not stored
