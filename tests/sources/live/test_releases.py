"""What differs between releases, and the bounds on what a JVM's memory may say."""

import pytest

from hsdisctl import code_page
from hsdisctl.sources.live import reader, recording
from hsdisctl.sources.live.heaps import CodeCache, Nmethod, Stub
from hsdisctl.sources.live.layout import Layout
from hsdisctl.sources.live.memory import LONGEST_READ, TornError
from hsdisctl.sources.live.metadata import Metadata
from hsdisctl.sources.live.tables import Field, UnknownLayoutError
from hsdisctl.sources.live.vm import HotSpotVm
from tests.sources.live.made_up import (
    CODE_HEAP,
    CODE_HEAP_SIZE,
    PAGE,
    SEGMENT,
    SEGMENT_MAP,
    MadeUpJvm,
    MadeUpMemory,
    packed,
    words,
)
from tests.sources.live.test_code_tables import Fake
from tests.support.made_up import method


@pytest.fixture
def jvm():
    return MadeUpJvm()


@pytest.fixture
def vm(jvm):
    return HotSpotVm(jvm)


def test_how_numbers_are_packed(vm):
    expected = {
        (8, "x86_64"): (0, 4, 2, 1),
        (8, "aarch64"): (0, 4, 2, 1),
        (9, "aarch64"): (0, 4, 1, 1),
        (16, "aarch64"): (0, 4, 1, 1),
        (17, "aarch64"): (0, 4, 1, 4),
        (18, "ppc64le"): (0, 4, 1, 4),
        (19, "riscv64"): (0, 5, 1, 1),
        (20, "x86_64"): (1, 5, 2, 1),
        (21, "x86_64"): (1, 5, 3, 1),
        (21, "aarch64"): (1, 5, 2, 4),
        (21, "ppc64le"): (1, 5, 2, 4),
        (21, "riscv64"): (1, 5, 2, 1),
    }
    layouts = (Layout(vm.tables, *each) for each in expected)
    assert [
        (x.bias, x.relocation_type_bits, x.relocation_format_bits, x.relocation_unit)
        for x in layouts
    ] == list(expected.values())


def test_a_field_that_is_not_listed_lies_after_one_that_is(vm):
    fields = vm.tables.fields
    fields |= {"CodeBlob::_data_end": Field("", 40), "Symbol::_length_and_refcount": Field("", 8)}
    Layout(vm.tables, 17, "x86_64")
    assert fields["CodeBlob::_relocation_end"] == Field("address", 56)
    assert fields.pop("Symbol::_length") == Field("u2", 0)
    Layout(vm.tables, 17, "x86_64")
    assert fields["Symbol::_length"] == Field("u2", 10)
    del fields["nmethod::_stub_offset"]
    with pytest.raises(UnknownLayoutError, match="the stubs of a compiled method"):
        Layout(vm.tables, 17, "x86_64")


@pytest.mark.parametrize(("version", "name"), [(15, "é"), (16, "Ã©")])
def test_the_encoding_of_the_class_path(version, name, monkeypatch):
    monkeypatch.setattr(code_page, "ENCODING", "latin-1")
    jvm = MadeUpJvm(counters="java.property.java.class.path\0é;a:b\0".encode())
    jvm.write(jvm.statics["Arguments::_java_command"], words(0))
    vm = HotSpotVm(jvm)
    vm.version, vm.is_windows = version, True
    facts = vm.facts()
    assert ([each.name for each in facts.class_path], facts.command) == ([name, "a:b"], "")


def test_the_bounds_of_a_read():
    memory = MadeUpMemory()
    memory._read = lambda address, size: range(size)
    assert [len(memory.read(*x)) for x in [(1, 1), (2**62 - 1, LONGEST_READ)]] == [1, LONGEST_READ]
    for each in [(0, 1), (2**62, 1), (1, LONGEST_READ + 1)]:
        with pytest.raises(TornError):
            memory.read(*each)


def test_the_bounds_of_a_types_size(vm):
    vm.tables._types |= {size: (size, False) for size in (0, 1, 65535, 65536)}
    assert [vm.tables.size(each) for each in (1, 65535)] == [1, 65535]
    for each in (0, 65536):
        with pytest.raises(UnknownLayoutError):
            vm.tables.size(each)


@pytest.mark.parametrize("stride", [0, 65537])
def test_tables_with_no_sensible_stride_are_not_ready(stride, jvm, vm):
    jvm.write(vm.tables._exports["gHotSpotVMIntConstantEntryArrayStride"], words(stride))
    read = jvm._read
    jvm._read = lambda address, size: read(address, size).ljust(size, b"\0")
    with pytest.raises(TornError):
        HotSpotVm(jvm)


def test_no_more_of_the_segment_map_is_read_than_the_heap_has_segments(jvm, vm):
    stub, count = jvm.stub("adapters"), CODE_HEAP_SIZE // SEGMENT
    jvm.write(SEGMENT_MAP + PAGE, b"\xff" * (count - PAGE))
    cache = CodeCache(vm)
    jvm.write(cache._heaps[0].address + 56, words(2 * SEGMENT_MAP))
    assert list(cache.blobs()) == [Stub(stub, 256, "adapters")]


def test_a_free_segment_leads_to_no_block(jvm, vm):
    jvm.set(jvm.stub("adapters"), "nmethod", "_size", CODE_HEAP_SIZE)
    assert CodeCache(vm).blob_at(CODE_HEAP + 255 * SEGMENT) is None


def test_a_small_stub_at_the_heaps_end(jvm, vm):
    jvm._next_segment = PAGE // SEGMENT - 1
    stub = jvm._block(32)
    jvm.write(stub, packed("nmethod", name=jvm.c_string("tiny"), size=32)[:32])
    assert CodeCache(vm).blob_at(stub) == Stub(stub, 32, "tiny")


def test_a_class_has_its_loader_unless_it_is_hidden(jvm, vm):
    plain, hidden = jvm.method("a.B::f"), jvm.method("a.B+0x12::f")
    assert Metadata(vm).method(plain).loader is None
    vm.tables.fields["Klass::_class_loader_data"] = Field("", 8)
    metadata = Metadata(vm)
    loader = metadata.method(plain).loader
    (klass,) = metadata.classes["a.B"]
    assert loader == jvm.read(klass + 8, 4)[::-1].hex()
    assert metadata.method(hidden).loader is None


@pytest.mark.parametrize(
    ("tier", "name", "is_guests"),
    [(4, "profiledPERoot", True), (3, "profiledPERoot", False), (4, "call", False)],
)
def test_only_truffles_root_at_the_top_tier_is_a_guests(tier, name, is_guests, vm, monkeypatch):
    monkeypatch.setattr(reader, "name_of_code", lambda *_: "sum")
    java = method(f"a.OptimizedCallTarget::{name}")
    found = reader.Reader(vm).compilation_of(Nmethod(0, 0, 1, 1, tier, -1, 0), java)
    assert (found.method.name == "sum", found.compiler[0] != "c") == (is_guests, is_guests)


def test_the_states_of_a_compilations_methods_while_it_lasts(jvm, vm, monkeypatch):
    profiles = Fake(state=lambda address, metadata: metadata.method(address).name)
    monkeypatch.setattr(recording, "MethodDataReader", lambda vm: profiles)
    address, stub = jvm.nmethod(1, "a.B::f", inlined=["a.B::g"]), jvm.stub("adapters")
    live = recording.LiveRecording(vm)
    assert (live.method_states(*live.compilations), live.stub_at(stub)) == (["f", "g"], "adapters")
    jvm.free(address)
    assert live.method_states(*live.compilations) == ()
