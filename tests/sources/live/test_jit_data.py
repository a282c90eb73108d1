"""The JIT's own data, laid out by hand as HotSpot's headers describe it."""

import struct
from types import SimpleNamespace

import pytest

from hsdisctl.errors import HsdisctlError
from hsdisctl.model.java import classfile
from hsdisctl.model.jit_state import BranchProfile, RecentTrap, TypeProfile
from hsdisctl.sources.live import running
from hsdisctl.sources.live.code_names import name_of_code
from hsdisctl.sources.live.loaded import LoadedClasses
from hsdisctl.sources.live.memory import ExitedError, MappedLibrary, TornError
from hsdisctl.sources.live.method_data import MethodDataReader
from hsdisctl.sources.live.trap_events import TrapEvents
from tests.sources.live.made_up import C_HEAP, LIBRARY, MadeUpMemory, words
from tests.support.class_files import ClassWriter
from tests.support.made_up import method


class Tables:
    """Every field is a word."""

    def __init__(self, memory, offsets, constants=()):
        self.memory, self.fields, self.constants = memory, offsets, dict(constants)

    def offset(self, *names):
        return next(self.fields[name] for name in names if name in self.fields)

    size = offset

    def constant(self, name):
        return self.constants[name]

    def get(self, name, holder):
        return self.memory.word(holder + self.fields[name])

    def reader(self, *names):
        return lambda holder: tuple(self.get(name, holder) for name in names)


PROFILE_FIELDS = {
    "Method::_method_data": 0,
    "Method::_access_flags": 8,
    "Method::_intrinsic_id": 16,
    "MethodData::_data_size": 0,
    "MethodData::_trap_hist._array[0]": 8,
    "MethodData::_data[0]": 16,
}
REASONS = {
    "none": 0,
    "null_check": 1,
    "range_check": 2,
    "RECORDED_LIMIT": 2,
    "tenured": 4,
    "LIMIT": 5,
}
NAMES = SimpleNamespace(
    method=lambda address: method("Foo::add"),
    body=lambda address: SimpleNamespace(bytecodes=bytes(7)),
    class_name={0xA0: "a/Circle", 0xB0: "[I"}.get,
)


def record(tag, bci, *cells):
    return words(tag | 0xFF00 | bci << 16 | 7 << 32, *cells)


def profiled(*records, version=17, flags=(), bars=(0, 0), fields=PROFILE_FIELDS, reasons=REASONS):
    memory, content = MadeUpMemory(), b"".join(records)
    data = (
        memory.allocate(words(len(content)) + bytes([9, 0, 3, 9, 5, 9, 0, 0]) + content)
        if records
        else 0
    )
    tables = Tables(
        memory, fields, {f"Deoptimization::Reason_{name}": n for name, n in reasons.items()}
    )
    vm = SimpleNamespace(process=memory, tables=tables, version=version, flags=dict(flags))
    return MethodDataReader(vm), memory.allocate(struct.pack("<QII", data, *bars))


def state(*records, **facts):
    reader, address = profiled(*records, **facts)
    return reader.state(address, NAMES)


BRANCH = record(7, 300, 5, 99, 2**32 + 6)
TYPE_TEST = record(4, 2, 8, 0xB0, 1, 0, 0)


def test_each_kind_of_record_has_its_length():
    others = (
        record(1, 0),
        record(2, 0, 4),
        record(3, 0, 4, 4),
        record(8, 0, 2, 4, 4),
        record(10, 0, 4, 1, 4),
    )
    calls = record(5, 9, 3, 0xB0, 1, 0xA0, 2), record(11, 12, 2**32 - 1, 0, 0, 0xA0, 4, 1, 4)
    found = state(*others, TYPE_TEST, *calls, BRANCH, record(6, 0), BRANCH)
    assert found.types == (
        TypeProfile(2, False, (("int[]", 1),), 0),
        TypeProfile(9, True, (("a.Circle", 2), ("int[]", 1)), 3),
        TypeProfile(12, True, (("a.Circle", 4),), 0),
    )
    assert (found.branches, found.code_size, found.has_profile) == (
        (BranchProfile(300, 5, 6),),
        7,
        True,
    )
    reader, address = profiled(*calls, TYPE_TEST, record(4, 3, 0, 0xC0, 1, 0, 0))
    assert reader.tested_classes(address) == {0xB0, 0xC0}


@pytest.mark.parametrize(
    ("version", "flags", "cells"),
    [
        (21, {"EnableJVMCI": "false"}, (0, 9, 0xA0, 1, 0, 0)),
        (22, {"EnableJVMCI": "false"}, (0, 0xA0, 1, 0, 0)),
        (21, {"TypeProfileWidth": "1"}, (0, 0xA0, 1)),
    ],
)
def test_the_receivers_place_depends_on_the_jvm(version, flags, cells):
    found = state(record(5, 1, *cells), BRANCH, version=version, flags=flags)
    assert (found.types[0].classes, len(found.branches)) == ((("a.Circle", 1),), 1)


@pytest.mark.parametrize("cut", [BRANCH[:-8], record(8, 0, 2, 4)])
def test_a_record_past_the_end_is_a_torn_read(cut):
    with pytest.raises(TornError):
        state(cut)


@pytest.mark.parametrize(
    ("version", "bars", "expected"),
    [
        (20, (1 << 25, 7 << 8), ("C2",)),
        (20, (3 << 26, 0), ("C1", "C2 OSR")),
        (21, (7 << 25, 3 << 8), ("C1", "C2")),
        (21, (0, 1 << 10), ("C2 OSR",)),
    ],
)
def test_the_bits_that_bar_a_compiler_moved_in_jdk_21(version, bars, expected):
    found = state(version=version, bars=bars)
    assert (found.barred, found.has_profile, found.traps) == (expected, False, {})


@pytest.mark.parametrize("width", ["-1", "true"])
def test_a_width_that_makes_no_sense_is_a_torn_read(width):
    with pytest.raises(TornError):
        state(BRANCH, flags={"TypeProfileWidth": width})


def test_traps_are_counted_by_their_reason():
    assert state(BRANCH).traps == {"range_check": 3}
    assert state(BRANCH, reasons={"range_check": 2, "last": 4, "beyond": 5, "LIMIT": 5}).traps == {
        "range_check": 3,
        "last": 5,
    }
    undescribed = {name: at for name, at in PROFILE_FIELDS.items() if "_data_size" not in name}
    assert not state(BRANCH, fields=undescribed).has_profile


@pytest.mark.parametrize(
    ("flag", "list_at", "text", "name"),
    [
        (1, C_HEAP, b"sum#2\0xy", "sum#2"),
        (3, C_HEAP, b"checksum\0" + b"\xff" * 7, "checksum"),
        (2, C_HEAP, b"sum#2\0xy", None),
        (1, 8, b"sum#2\0xy", None),
        (1, C_HEAP, b"\x01bad\0xyz", None),
    ],
)
def test_truffles_name_ends_the_compilations_data(flag, list_at, text, name):
    memory, data = MadeUpMemory(), words(0, flag, 0, list_at) + text
    end = memory.allocate(data, C_HEAP) + len(data)
    vm = SimpleNamespace(
        process=memory, layout=SimpleNamespace(locator=lambda *_: lambda blob: (0, end))
    )
    assert name_of_code(vm, 0) == name


@pytest.mark.parametrize(
    ("title", "is_polymorphic", "is_found"),
    [
        ("Deoptimization events", True, True),
        ("Deoptimization events!", True, False),
        ("Deoptimization events", False, False),
    ],
)
def test_the_ring_of_traps_is_found_by_its_title(title, is_polymorphic, is_found):
    memory = MadeUpMemory()
    event = b"Uncommon trap: reason=null_check action=none pc=0x1 method=a.Foo.add(I)V @ 12 c2"
    ring = memory.allocate(bytes(9 * 280) + event.ljust(280, b"\0") + event, C_HEAP)
    no_addresses = (1 << 16) - 8, 1 << 48, ring + 1, LIBRARY + 8
    log = words(
        memory.allocate(bytes(32)) if is_polymorphic else 8,
        C_HEAP + 4000,
        memory.c_string(title),
        *no_addresses,
        ring,
    )
    variables = memory.allocate(words(0, memory.allocate(log, C_HEAP), 0))
    tables = Tables(memory, {"AbstractInterpreter::_code": variables})
    library = MappedLibrary("/jdk/lib/server/libjvm.so", LIBRARY)
    vm = SimpleNamespace(process=memory, library=library, tables=tables)
    assert (
        TrapEvents(vm).recent() == [RecentTrap("a.Foo::add", 12, "null_check", "none")] * is_found
    )


CLASS_FIELDS = {
    "Klass::_super": 0,
    "Klass::_subklass": 8,
    "Klass::_next_sibling": 16,
    "InstanceKlass::_constants": 24,
    "InstanceKlass::_methods": 32,
    "Array<int>::_length": 0,
    "Array<Method*>::_data": 8,
    "Array<u1>::_data": 0,
    "ConstantPool::_length": 0,
    "ConstantPool::_tags": 8,
    "ConstantPool": 16,
}
NUMBER = 40
"""The index of an int in the constant pool."""


def is_loaded(**changes):
    """Whether Foo's file is the class in a JVM that differs from it by `changes`."""
    writer = ClassWriter("Foo")
    field = writer.member("Foo", "count", "I", 9).to_bytes(2)
    code = b"\x10\x05\xb4" + field + b"\x12\x01\xb1"  # bipush, getfield, ldc, return
    file = classfile.read(writer.method("add", code=code, lines=[(0, 0), (2, 7)]).content())
    file.pool[NUMBER] = 3, (77,)
    texts = {index: entry[0] for index, (tag, entry) in file.pool.items() if tag == 1}
    seen = SimpleNamespace(
        **{
            "name": "Foo",
            "length": NUMBER + 1,
            "number": 77,
            "number_tag": 3,
            "text_tag": 1,
            "texts": texts,
            "member": "count",
            "code": b"\x10\x05\xcf\0\0\xe6\x09\xb1",
            "lines": [(2, 7)],
            "methods": {1: "add"},
            "added_lines": [],
        }
        | changes
    )
    memory = MadeUpMemory()
    tags = memory.allocate(bytes([seen.text_tag] * NUMBER + [seen.number_tag]))
    pool = memory.allocate(words(seen.length, tags, *[0] * NUMBER, seen.number))
    foo = memory.allocate(
        words(0, 0, 0, pool, memory.allocate(words(len(seen.methods), *seen.methods)))
    )
    root = memory.allocate(words(0, memory.allocate(words(0, 0, foo)), 0))
    metadata = SimpleNamespace(
        classes={"Root": {root}},
        class_name=lambda klass: seen.name if klass == foo else "Other",
        method=lambda address: method(f"Foo::{seen.methods[address]}"),
        body=lambda at: SimpleNamespace(
            bytecodes=seen.code, lines=seen.lines if at == 1 else seen.added_lines
        ),
        pool_text=lambda pool, index: seen.texts.get(index),
        member_name=lambda address, bci, is_field: (
            seen.member if (bci, is_field) == (2, True) else None
        ),
    )
    vm = SimpleNamespace(process=memory, tables=Tables(memory, CLASS_FIELDS))
    return LoadedClasses(vm, metadata).has_code_of(file)


@pytest.mark.parametrize(
    "changes",
    [{}, {"methods": {1: "add", 2: "overpass"}}, {"code": b"\x10\x05\xca\0\0\x12\x01\xb1"}],
)
def test_what_the_jvm_rewrites_is_still_the_same_class(changes):
    assert is_loaded(**changes)


@pytest.mark.parametrize(
    "changes",
    [
        {"name": "Bar"},
        {"length": NUMBER},
        {"length": 2**40},
        {"number": 78},
        {"number_tag": 4},
        {"text_tag": 7},
        {"texts": {}},
        {"member": "other"},
        {"lines": [(2, 8)]},
        {"methods": {1: "other"}},
        {"methods": {1: "add", 2: "more"}, "added_lines": [(0, 1)]},
        {"code": b"\x10\x05\xcf\0\0\xe6\x09\xb1\0"},
        {"code": b"\x10\x06\xcf\0\0\xe6\x09\xb1"},
        {"code": b"\xe6\x06\xcf\0\0\xe6\x09\xb1"},
        {"code": b"\x10\x05\xc9\0\0\xe6\x09\xb1"},
        {"code": b"\x10\x05\xcf\0\0\x12\x09\xb1"},
    ],
    ids=str,
)
def test_any_other_change_makes_it_another(changes):
    assert not is_loaded(**changes)


@pytest.mark.parametrize(
    ("error", "is_java", "age", "tries"),
    [
        (TornError(), False, 99, 3),
        (ExitedError(1), True, 4, 3),
        (ExitedError(1), True, 4.1, 1),
        (ExitedError(1), False, 0, 1),
    ],
)
def test_only_a_young_jvm_is_waited_for(error, is_java, age, tries, monkeypatch):
    slept = []

    def open_vm(pid):
        raise error

    clock = SimpleNamespace(monotonic=lambda: 2 * len(slept), time=lambda: age, sleep=slept.append)
    for name, value in {
        "open_vm": open_vm,
        "is_java": lambda pid: is_java,
        "start_time": lambda pid: 0,
        "time": clock,
    }.items():
        monkeypatch.setattr(running, name, value)
    with pytest.raises(HsdisctlError, match="not finished starting" if tries > 1 else "exited"):
        running.wait_for_vm(1)
    assert len(slept) == (tries if tries > 1 else 0)
