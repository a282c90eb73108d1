"""The reader over a made-up memory, which has no process behind it, as a core file has none."""

from pathlib import Path

import pytest

from hsdisctl.errors import InputError
from hsdisctl.model.code import CodeBlob, Instruction, Origin
from hsdisctl.sources.live.heaps import CodeCache, Stub
from hsdisctl.sources.live.memory import LONGEST_READ, MappedLibrary, MappedRange, TornError
from hsdisctl.sources.live.recording import LiveRecording
from hsdisctl.sources.live.stubs import Stubs
from hsdisctl.sources.live.tables import Field, UnknownLayoutError
from hsdisctl.sources.live.vm import HotSpotVm
from tests.sources.live.made_up import (
    C_HEAP,
    CODE_HEAP,
    CODE_HEAP_SIZE,
    PAGE,
    MadeUpJvm,
    MadeUpMemory,
    code_of,
    words,
)


@pytest.fixture
def jvm():
    return MadeUpJvm()


@pytest.fixture
def code_cache(jvm):
    return CodeCache(HotSpotVm(jvm))


def test_a_read_is_whole_or_torn():
    memory = MadeUpMemory()
    memory.write(C_HEAP + PAGE - 3, b"ab\0")
    assert memory.string(C_HEAP + PAGE - 3) == "ab"
    assert memory.string(C_HEAP + PAGE - 3, longest=1) == "a"
    assert memory.read(0, 0) == b""
    for address, size in [(C_HEAP + PAGE - 3, 4), (0, 8), (C_HEAP, -1), (C_HEAP, LONGEST_READ + 1)]:
        with pytest.raises(TornError):
            memory.read(address, size)


def test_a_library_is_found_by_its_first_page():
    memory = MadeUpMemory()
    memory.ranges = [
        MappedRange(0x1000, 0x2000, 0, "/a.so"),
        MappedRange(0x5000, 0x6000, 0x2000, "/a.so"),
        MappedRange(0x8000, 0x9000, 0x2000, "/part-of.jar"),
    ]
    (library,) = memory.libraries()
    assert library == MappedLibrary("/a.so", 0x1000)
    assert memory.address_in(library, 0x2010) == 0x5010
    with pytest.raises(TornError):
        memory.address_in(library, 0x1000)


@pytest.mark.parametrize(
    ("path", "home"),
    [
        ("/jdk/lib/server/libjvm.so", "/jdk"),
        ("/jdk/jre/lib/amd64/server/libjvm.so", "/jdk"),
        (r"C:\jdk\bin\server\JVM.DLL", r"C:\jdk"),
    ],
)
def test_a_jvms_library_leads_to_its_jdk(path, home):
    library = MappedLibrary(path, 0)
    assert (library.is_jvm, library.home) == (True, home)


def test_a_jvm_tells_its_facts_and_no_string_flag(jvm):
    facts = HotSpotVm(jvm).facts()
    assert (facts.release, facts.cpu, facts.started) == ("17.0.9", "x86_64", 12500)
    assert facts.home == Path("/container/jdk")
    assert facts.flags == {"DebugNonSafepoints": "true", "UseAVX": "-2"}


@pytest.mark.parametrize(
    ("told", "wanted"),
    [
        ({}, ["."]),
        ({"command": "app.jar input.jar"}, ["app.jar"]),
        ({"counters": b"java.property.java.class.path\0\0a:b\0"}, ["a", "b"]),
        ({"counters": b"java.property.java.class.path\0a:" + b"cut" * 341}, ["a"]),
        ({"arguments": ["-Dx=y", "--module-path=m:n"]}, [".", "m", "n"]),
    ],
)
def test_the_class_path(told, wanted):
    class_path = HotSpotVm(MadeUpJvm(**told)).facts().class_path
    assert class_path == tuple(Path("/container", each) for each in wanted)


def test_a_jvm_with_no_interpreter_yet_is_still_starting(jvm):
    jvm.write(jvm.statics["AbstractInterpreter::_code"], words(0))
    with pytest.raises(TornError):
        HotSpotVm(jvm)


@pytest.mark.parametrize(("name", "said"), [("libj9vm29.so", "OpenJ9"), ("a.so", "not a HotSpot")])
def test_another_program_is_refused(name, said):
    memory = MadeUpMemory()
    memory.ranges = [MappedRange(PAGE, 2 * PAGE, 0, f"/lib/{name}")]
    with pytest.raises(InputError, match=said):
        HotSpotVm(memory)


def test_fields_are_read_with_their_sign_and_in_the_order_asked(jvm):
    tables = HotSpotVm(jvm).tables
    nmethod = jvm.nmethod(7, "App::run", state=-1)
    read = tables.reader("nmethod::_state", "nmethod::_compile_id", "nmethod::_entry_bci")
    assert read(nmethod) == (-1, 7, -1)
    assert tables.get("ConstMethod::_name_index", jvm.allocate(words(0, 0xFFFF))) == 0xFFFF
    assert tables.constant("InvocationEntryBci") == -1
    for ask in (tables.offset, tables.size, tables.constant):
        with pytest.raises(UnknownLayoutError, match="Absent"):
            ask("Absent")


def test_a_newer_layout_is_chosen_by_the_fields_that_the_jvm_has(jvm):
    vm = HotSpotVm(jvm)
    nmethod = jvm.nmethod(1, "App::run", data_offset=1000, metadata_offset=24)
    assert vm.layout.locator("code", "metadata")(nmethod) == [code_of(nmethod), nmethod + 24]
    vm.tables.fields["nmethod::_immutable_data_size"] = Field("int", 0)
    assert vm.layout.locator("code", "metadata")(nmethod) == [code_of(nmethod), nmethod + 1024]


def test_a_recording_has_the_installed_java_methods(jvm):
    jvm.nmethod(9, "a.App::loop", entry_bci=0)
    jvm.nmethod(3, "a.App::old", tier=3, state=2)
    jvm.nmethod(4, "a.App::native", tier=0)
    jvm.nmethod(5, "a.App::unfinished", state=-1)
    jvm.nmethod(6, "a.App::unloaded", method=0)
    jvm.free(jvm.nmethod(7, "a.App::freed"))
    jvm.stub("Interpreter")
    compilations = LiveRecording(HotSpotVm(jvm)).compilations
    assert [(x.id, str(x.method), x.compiler, x.osr, bool(x.discarded)) for x in compilations] == [
        (3, "a.App::old", "c1", False, True),
        (9, "a.App::loop", "c2", True, False),
    ]


def test_an_address_leads_to_the_blob_that_holds_it(jvm, code_cache):
    stub, nmethod = jvm.stub("adapters", size=1000), jvm.nmethod(1, "App::run")
    assert code_cache.blob_at(stub + 999) == Stub(stub, 1000, "adapters")
    assert code_cache.blob_at(stub + 1000) is None
    assert code_cache.blob_at(code_of(nmethod)).id == 1
    assert code_cache.blob_at(nmethod + 300 * 64) is None
    assert CODE_HEAP in code_cache
    assert CODE_HEAP + CODE_HEAP_SIZE not in code_cache


@pytest.mark.parametrize("header", [{"method": 0}, {"state": -1}])
def test_unloaded_or_unfinished_code_is_no_blob(header, jvm, code_cache):
    assert code_cache.blob_at(jvm.nmethod(1, "App::run", **header)) is None


@pytest.mark.parametrize(
    "change",
    [
        lambda jvm, address: jvm.free(address),
        lambda jvm, address: jvm.set(address, "nmethod", "_compile_id", 2),
        lambda jvm, address: jvm.set(address, "nmethod", "_method", 0),
        lambda jvm, address: jvm._pages.pop(address // PAGE),
    ],
    ids=["freed", "compiled again", "unloaded", "unmapped"],
)
def test_code_that_has_gone_is_no_longer_held(change, jvm, code_cache):
    nmethod = code_cache.blob_at(jvm.nmethod(1, "App::run"))
    jvm.set(nmethod.address, "nmethod", "_state", 2)  # not entrant, but threads may be inside
    assert code_cache.still_holds(nmethod)
    change(jvm, nmethod.address)
    assert not code_cache.still_holds(nmethod)


def test_the_jvms_own_code_has_names(jvm, code_cache):
    routines, handler = jvm.stub("StubRoutines (2)"), jvm.stub("ExceptionBlob")
    nmethod = jvm.nmethod(1, "App::run")
    starts = {"copy": routines + 160, "fill": routines + 180, "sha": routines + 220}
    jvm.list_routines(*((name, start, start + 20) for name, start in starts.items()))
    stubs = Stubs(HotSpotVm(jvm), code_cache)
    names = [stubs.name_at(routines + each) for each in (159, 160, 179, 180, 200)]
    whole = "StubRoutines (2)"
    assert names == [whole, "Stub::copy", "Stub::copy", "Stub::fill", whole]
    assert stubs.bytecodes == {96: "iadd", 207: "getfield"}

    code = (
        Instruction(1, b"", "call", target=handler),
        Instruction(2, b"", "call", target=nmethod),
        Instruction(3, b"\x49\xba" + words(starts["sha"]), "movabs"),
    )
    called = stubs.names_in(CodeBlob(Origin(), "x86_64", code))
    assert called == {handler: "ExceptionBlob", starts["sha"]: "Stub::sha"}
