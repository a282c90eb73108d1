"""The tables beside a compiled method and the JVM's lists, each laid out by hand."""

import struct
from types import SimpleNamespace

import pytest

from hsdisctl.errors import HsdisctlError
from hsdisctl.model.code import Instruction
from hsdisctl.sources.live import comments, recording, stubs, threads
from hsdisctl.sources.live.addresses import referred_to, wide_constant
from hsdisctl.sources.live.debuginfo import DebugInfo, Position, Relocation, ScopeDesc
from hsdisctl.sources.live.heaps import CodeCache, Nmethod, Stub
from hsdisctl.sources.live.memory import MappedLibrary, MappedRange, TornError
from hsdisctl.sources.live.metadata import Metadata
from hsdisctl.sources.live.routines import Routine, Routines
from hsdisctl.sources.live.tables import Field, UnknownLayoutError
from hsdisctl.sources.live.vm import HotSpotVm
from tests.sources.live.made_up import (
    C_HEAP,
    CODE_HEAP,
    LIBC,
    LIBRARY,
    MadeUpJvm,
    MadeUpMemory,
    words,
)
from tests.sources.live.test_jit_data import Tables
from tests.support.made_up import method

CODE = 0x1000


class Fake:
    """Unlike a SimpleNamespace, it can be the key of a cache."""

    def __init__(self, **attributes):
        vars(self).update(attributes)


def by_hand(fields, constants=(), **facts):
    memory = MadeUpMemory()
    tables = Tables(memory, dict(fields), constants)
    tables.first = lambda *names: next(each for each in names if each in tables.fields)
    tables.get = lambda name, holder=0: memory.word(holder + tables.fields[name])
    return Fake(process=memory, tables=tables, **facts)


def ints(*values):
    return struct.pack(f"<{len(values)}i", *values)


POSITIONS = {
    "PcDesc": 12,
    "PcDesc::_pc_offset": 0,
    "PcDesc::_scope_decode_offset": 4,
    "PcDesc::_flags": 8,
}
OOP_KINDS = {
    "OopMapValue::type_bits": 2,
    "OopMapValue::oop_value": 0,
    "OopMapValue::narrowoop_value": 1,
    "OopMapValue::callee_saved_value": 2,
    "OopMapValue::derived_oop_value": 3,
    "ConcreteRegisterImpl::number_of_registers": 9,
}


def debug_info(vm=None, oop_maps=0, **tables):
    vm = vm or by_hand(POSITIONS)
    sections = SimpleNamespace(code=CODE, code_end=CODE + 32, constants=CODE, oop_maps=oop_maps)
    for name, content in tables.items():
        setattr(sections, name, start := vm.process.allocate(content))
        setattr(sections, f"{name}_end", start + len(content))
    sections.null_checks = getattr(sections, "dependencies_end", 0)
    vm.layout = SimpleNamespace(
        sections=lambda blob: sections,
        bias=0,
        relocation_type_bits=4,
        relocation_format_bits=2,
        relocation_unit=1,
    )
    return DebugInfo(vm, 0)


ROWS = ints(-1, 0, 0, 5, 1, 2, 9, 0, 0, 20, 4, 3, 99, 0, 0)
FIRST, SECOND = Position(CODE + 5, 1, 2), Position(CODE + 20, 4, 3)


def test_a_row_with_no_scope_is_no_position():
    info = debug_info(positions=ROWS)
    assert info.positions == [FIRST, SECOND]
    after = [info.position_after(CODE + each) for each in (0, 4, 5, 19, 20)]
    assert after == [FIRST, FIRST, SECOND, SECOND, None]


@pytest.mark.parametrize(("maps", "has_all"), [(None, True), (1, True), (2, False), (3, False)])
def test_all_positions_are_recorded_if_they_outnumber_the_safepoints(maps, has_all):
    vm = by_hand(POSITIONS | {"OopMapSet::_om_count": 0})
    first = vm.process.allocate(words(maps)) if maps else 0
    assert debug_info(vm, first, positions=ROWS).has_all_positions() is has_all


def test_each_scope_gives_its_method_once():
    scopes = bytes([0, 0, 7, 1, 1, 8, 1, 4, 9, 1])
    info = debug_info(positions=ints(5, 7, 0, 6, 4, 0, 7, 0, 0), scopes=scopes)
    assert list(info.methods_in_frames()) == [9, 8, 7]


@pytest.mark.parametrize(
    ("table", "read"), [([1, 3, 1, 5, 2, 6, 1, 7], [3, 5]), ([1, 3], [3]), ([1], [0]), ([], [])]
)
def test_the_methods_that_were_read_lead_the_dependencies(table, read):
    assert list(debug_info(dependencies=bytes(table)).methods_read()) == read


@pytest.mark.parametrize("kind", range(1, 7))
def test_only_calls_of_java_methods_are_calls(kind):
    table = struct.pack("<2H", kind << 12 | 6, kind << 12 | 30)
    calls = debug_info(positions=ROWS, relocations=table).calls()
    assert list(calls) == ([SECOND] if 2 <= kind <= 4 else [])


def with_registers(fields, first_slot):
    vm = by_hand(fields, OOP_KINDS)
    names = words(*map(vm.process.c_string, ["rax", "rbx", "rcx"]))
    vm.tables.fields["VMRegImpl::regName[0]"] = vm.process.allocate(names)
    vm.tables.fields["VMRegImpl::stack0"] = vm.process.allocate(words(first_slot))
    return vm


# A value is its register or slot times 4, plus its kind. The last two kinds name a second place.
MAP = bytes([1 << 2, 16 << 2 | 1, 19 << 2 | 3, 1, 17 << 2 | 2, 2])
MAP_TEXT = "rbx=Oop [0]=NarrowOop [12]=Derived_oop_rbx [4]=Callers_rcx "


MAP_SET = {
    "ImmutableOopMapSet::_count": 0,
    "ImmutableOopMapSet::_size": 8,
    "ImmutableOopMapSet": 16,
    "ImmutableOopMap": 4,
}


@pytest.mark.parametrize(
    ("count", "content"),
    [(33, bytes(300)), (1, ints(5, 0, 40_000) + bytes(40_000))],
    ids=["more maps than bytes of code", "more references than a frame has slots"],
)
def test_damaged_oop_maps_are_not_worked_through(count, content):
    vm = with_registers(MAP_SET, 16)
    first = vm.process.allocate(words(count, len(content)) + content)
    with pytest.raises(TornError):
        list(debug_info(vm, first).oop_maps())


def test_a_table_larger_than_any_methods_is_damaged():
    with pytest.raises(TornError):
        next(debug_info(relocations=bytes(9 << 20)).relocations())


@pytest.mark.parametrize("first_slot", [16, LIBRARY])
def test_oop_maps_since_jdk_9(first_slot):
    vm = with_registers(MAP_SET, first_slot)
    content = ints(5, 5, 20, 0) + ints(1) + bytes([0]) + ints(4) + MAP
    first = vm.process.allocate(words(2, len(content)) + content)
    assert list(debug_info(vm, first).oop_maps()) == [(CODE + 5, MAP_TEXT), (CODE + 20, "rax=Oop ")]
    assert list(debug_info(vm).oop_maps()) == []


def test_oop_maps_of_jdk_8():
    names = ("_pc_offset", "_omv_count", "_omv_data", "_omv_data_size")
    fields = {f"OopMap::{name}": 8 * index for index, name in enumerate(names)}
    vm = with_registers(fields | {"OopMapSet::_om_count": 0, "OopMapSet::_om_data": 8}, 16)
    put = vm.process.allocate
    first = put(words(1, put(words(put(words(5, 4, put(MAP), len(MAP)))))))
    assert list(debug_info(vm, first).oop_maps()) == [(CODE + 5, MAP_TEXT)]


def x86(text):
    return Instruction(CODE, bytes.fromhex(text), "")


def aarch64(*codes):
    return [Instruction(0x7000_1234, each.to_bytes(4, "little"), "") for each in codes]


@pytest.mark.parametrize(
    ("start", "is_wide"),
    [("48b8", True), ("49bf", True), ("4ab8", False), ("48b0", False), ("48b800", False)],
)
def test_only_movabs_has_a_wide_constant(start, is_wide):
    found = wide_constant(x86(start + "0102030405060708"))
    assert found == (0x0807060504030201 if is_wide else None)


MOVZ_X8, MOVK_X8_16, MOVK_X8_32, MOVK_X8_48 = 0xD2900028, 0xF2A00048, 0xF2CFFFE8, 0xF2E00088
ADD_X8 = 0x91200508  # add x8, x8, #0x801


@pytest.mark.parametrize(
    ("codes", "address"),
    [
        ((MOVZ_X8, MOVK_X8_16), 0x2_8001),
        ((MOVZ_X8, MOVK_X8_16, MOVK_X8_32, MOVK_X8_48, MOVK_X8_16), 0x4_7FFF_0002_8001),
        ((MOVZ_X8, MOVK_X8_16, ADD_X8, MOVK_X8_32), 0x2_8001),
        ((MOVZ_X8, MOVK_X8_16 + 1), None),
        ((MOVZ_X8, MOVK_X8_16 + 16), None),
        ((MOVZ_X8, ADD_X8), None),
        ((MOVZ_X8,), None),
        ((MOVK_X8_32, MOVK_X8_16), None),
        ((0xF0000028, ADD_X8), 0x7000_8801),  # adrp x8, 7 pages on
        ((0xF0FFFFE8, ADD_X8), 0x7000_0801),  # one page back
        ((0x90400008, ADD_X8), 0xF000_1801),  # 2 GB on
        ((0xF0000029, ADD_X8), None),
        ((0xF0000028, MOVK_X8_16), None),
        ((0xF0000028,), None),
    ],
)
def test_an_address_that_aarch64_builds(codes, address):
    assert referred_to(aarch64(ADD_X8, *codes), 1) == address


def test_a_longer_instruction_is_not_aarch64s():
    assert referred_to([x86("280090d200"), *aarch64(MOVK_X8_16)], 0) is None


def annotator(stack=(), klass="", mirrored=0, bytecodes=b"", slots=()):
    """Address 1 is a method's, and every other one is a class's."""
    fields = {"MethodData::_method": 0}
    vm = by_hand(fields, {"PcDesc::PCDESC_return_oop": 8})
    put = vm.process.allocate
    fields = vm.tables.fields
    fields["java_lang_Class::_klass_offset"] = put(words(8))
    table = put(words(0, *(slots or [put(words(0, mirrored))])))
    metadata = Fake(
        class_name=lambda address: "a/B" if address == mirrored else klass,
        is_method=lambda address: address == 1,
        method=lambda address: SimpleNamespace(holder="a.B/0x1", name="f", signature="()V"),
        body=lambda address: SimpleNamespace(bytecodes=bytecodes),
        member_name=lambda method, bci, is_field: "size" if is_field else "run",
        frame=lambda method, bci: f"m{method}@{bci}",
    )
    sections = SimpleNamespace(oops=table, metadata=table, verified_entry=0)
    info = Fake(sections=sections, stack=lambda position: stack)
    names = Fake(bytecodes={96: "iadd", 180: "getfield", 182: "invokevirtual"})
    return comments.Annotator(vm, names, metadata, info), info, vm


def annotated(made, positions=(), relocations=()):
    annotator, info, _ = made
    vars(info).update(
        null_checks=list, oop_maps=list, positions=positions, relocations=lambda: relocations
    )
    return annotator.annotated([x86("90")])[0]


def test_an_instruction_has_one_oop_map_and_one_null_check():
    made, info, _ = annotator()
    at = x86("90").address
    faults, maps = [(at, at), (at, at + 64)], [(at + 1, "rax=Oop "), (at + 1, "")]
    vars(info).update(
        null_checks=lambda: faults, oop_maps=lambda: maps, positions=(), relocations=list
    )
    (nop,) = made.annotated([x86("90")])
    assert nop.comments == ("implicit exception: deoptimizes", "ImmutableOopMap {rax=Oop }")


NO_FLAGS = "{reexecute=0 rethrow=0 return_oop=0}"


@pytest.mark.parametrize(
    ("bci", "flags", "comment"),
    [
        (0, 0, f"*iadd {NO_FLAGS}"),
        (0, 1, "*iadd {reexecute=1 rethrow=0 return_oop=0}"),
        (0, 8, "*iadd {reexecute=0 rethrow=0 return_oop=1}"),
        (0, 16, "*iadd {reexecute=0 rethrow=1 return_oop=0}"),
        (1, 0, f"*getfield size {NO_FLAGS}"),
        (2, 0, f"*invokevirtual run {NO_FLAGS}"),
        (3, 0, f"*unknown {NO_FLAGS}"),
        (4, 0, f"*method is native {NO_FLAGS}"),
        (-1, 0, "*synchronization entry"),
        (-2, 0, "* method exit (unlocked if synchronized)"),
        (-3, 0, "* unwind (locked if synchronized)"),
        (-4, 0, "* unwind (unlocked if synchronized)"),
        (-5, 0, "* unknown"),
        (-6, 0, "* invalid frame state"),
    ],
)
def test_a_position_is_worded_as_hotspot_does(bci, flags, comment):
    made = annotator([ScopeDesc(1, bci), ScopeDesc(2, 9)], bytecodes=bytes([96, 180, 182, 1]))
    again = "(reexecute) " if flags == 1 else ""
    found = annotated(made, [Position(CODE + 1, 1, flags)])
    assert found.comments == (comment, f"- {again}m1@{bci}", "- m2@9")


@pytest.mark.parametrize(
    ("klass", "mirrored", "comment"),
    [
        ("java/lang/String", 0, "a 'java/lang/String'"),
        ("java/lang/String", 5, "a 'java/lang/String'"),
        ("java/lang/Class", 5, "a 'java/lang/Class' = 'a/B'"),
        ("java/lang/Class", 0, "a 'java/lang/Class'"),
        ("[I", 0, "[I"),
        ("AI", 0, "a 'AI'"),
        ("[[I", 0, "a {type array int}[]"),
        ("[[La/B;", 0, "a 'a/B'[][]"),
    ],
)
def test_an_object_is_named_by_its_type(klass, mirrored, comment, monkeypatch):
    monkeypatch.setattr(comments, "class_of", lambda *_: 7)
    made = annotator(klass=klass, mirrored=mirrored)
    found = annotated(made, relocations=[Relocation(CODE, 1, (2,))])
    assert found.comments == (f"{{oop({comment})}}",)


def test_metadata_is_a_method_its_profile_or_a_class():
    text = "{method} {0x0000000000000001} 'f' '()V' in 'a/B+0x1'"
    made = annotator(klass="a/C", slots=[1, C_HEAP, C_HEAP + 8])
    made[2].process.write(C_HEAP, words(1, 2))
    found = [annotated(made, relocations=[Relocation(CODE, 12, (x,))]) for x in range(5)]
    assert [each.comments[0] for each in found] == [
        "{metadata()}",
        "{metadata(nullptr)}",
        f"{{metadata({text})}}",
        f"{{metadata(method data for {text})}}",
        "{metadata('a/C')}",
    ]


@pytest.mark.parametrize(
    ("kind", "name"),
    [
        *enumerate(["virtual_call", "optimized virtual_call", "static_call", "static_stub"], 2),
        *enumerate(["external_word", "internal_word", "section_word", "poll", "poll_return"], 7),
        *enumerate(["trampoline_stub", "runtime_call"], 13),
        *enumerate(["post_call_nop", "entry_guard", "barrier", "other"], 16),
    ],
)
def test_the_relocation_types_of_hotspot(kind, name):
    listed = [Relocation(CODE - 1, 10, ()), Relocation(CODE, 0, ()), Relocation(CODE, kind, ())]
    assert annotated(annotator(), relocations=listed).comments == (f"{{{name}}}",)


@pytest.mark.parametrize(
    ("codelet", "bytecode"),
    [
        ("fast_aputfield", "putfield"),
        ("nofast_getfield", "getfield"),
        ("fast_iaccess_0", "aload_0"),
        ("nofast_aload_0", "aload_0"),
        ("fast_iload2", "iload"),
        ("fast_icaload", "iload"),
        ("invokehandle", "invokevirtual"),
        ("fast_binaryswitch", "lookupswitch"),
        ("fast_aldc_w", "ldc_w"),
        ("return_register_finalizer", "return"),
        ("iload_2", "iload_2"),
    ],
)
def test_the_interpreters_own_bytecodes_stand_for_javas(codelet, bytecode):
    names = stubs.Stubs(by_hand({"AbstractInterpreter::_code": 0}), None)
    names.codelets = [stubs.Codelet(range(1), codelet, each) for each in (-1, 0, 255, 256)]
    assert names.bytecodes == {0: bytecode, 255: bytecode}


def test_a_native_function_is_named_by_the_library_that_holds_it():
    vm = by_hand({"AbstractInterpreter::_code": 0})
    vm.process.ranges = [
        MappedRange(LIBC + at, LIBC + at + 16, 0, x) for at, x in [(0, "a"), (16, "b")]
    ]
    names = stubs.Stubs(vm, ())
    names.symbols = lambda library: Fake(name_at=lambda address: f"_ZN2os1{library.path}Ev")
    found = [names.name_at(LIBC + each) for each in (-1, 0, 15, 16, 31, 32)]
    assert [each and each[:5] for each in found] == [None, *["os::a"] * 2, *["os::b"] * 2, None]


def test_a_routine_is_named_from_its_start_up_to_its_end(monkeypatch):
    listed = [Routine(99, 104, "before"), Routine(120, 130, "b"), Routine(100, 110, "a")]
    monkeypatch.setattr(stubs, "Routines", lambda *_: [*listed, Routine(200, 210, "after")])
    names = stubs.Stubs(None, None)
    holder = Stub(100, 100, "StubRoutines (2)")
    found = [names.routine_at(each, holder) for each in (99, 100, 109, 110, 120, 130, 205)]
    assert found == [None, "a", "a", None, "b", None, None]
    assert names.routine_at(100, Stub(100, 100, "adapters")) is None


def test_the_code_around_a_call_is_not_named():
    names = stubs.Stubs(by_hand({"AbstractInterpreter::_code": 0}), None)
    names.name_at = lambda address: None if address == 50 else "far"
    targets = [9, 10, 15, 16, 50, None]
    code = [Instruction(at, b"\x90", "", target=x) for at, x in enumerate(targets, 10)]
    assert names.names_in(Fake(instructions=code)) == {9: "far", 16: "far"}


@pytest.mark.parametrize("version", [8, 17])
@pytest.mark.parametrize("fault", [None, "short", "name", "start", "end"])
def test_the_list_of_routines_is_known_by_three_good_entries(version, fault):
    library = MappedLibrary("libjvm.so", LIBRARY)
    vm = by_hand({"AbstractInterpreter::_code": LIBRARY + 4096}, version=version, library=library)
    name, entry = vm.process.c_string("copy"), 0
    for index in range(2 if fault == "short" else 3):
        fields = {"name": name, "start": CODE + index, "end": CODE + 2}
        if not index and fault in fields:
            fields[fault] = CODE - 1
        bounds = [fields["start"], fields["end"]]
        rest = [0, *bounds] if version == 8 else [*bounds, 0]
        entry = vm.process.allocate(words(entry, 0, fields["name"], *rest), C_HEAP)
    vm.process.allocate(words(entry))
    expected = [] if fault else [Routine(CODE + each, CODE + 2, "copy") for each in (2, 1, 0)]
    assert list(Routines(vm, range(CODE, CODE + 9))) == expected


def test_threads_have_their_state_stack_and_last_java_call():
    jvm = MadeUpJvm()
    sp = jvm.allocate(words(0x77, 0), C_HEAP) + 8
    calls = [(0, 0, 0), (sp, 0, 5), (sp, 0x88, 6), *[(0, 1, 1)] * 3]
    for id_, (state, call) in enumerate(zip((8, 4, 5, 6, 9, 10), calls, strict=True)):
        jvm.java_thread(id_, state, range(100, 164), call)
    vm = HotSpotVm(jvm)
    found = list(threads.java_threads(vm))
    assert [(each.id, each.state) for each in found] == list(
        enumerate(["Java", "native", "native", "vm", "Java", "blocked"])
    )
    assert found[0].stack == range(100, 164)
    assert [threads.last_java_call(vm, each) for each in found[:4]] == [
        None,
        threads.JavaCall(0x77, sp, 5),
        threads.JavaCall(0x88, sp, 6),
        None,
    ]


@pytest.mark.parametrize("is_ring", [False, True])
def test_jdk_8s_threads_are_linked(is_ring):
    names = ("_next", "_osthread", "_thread_state", "_stack_base", "_stack_size")
    fields = {f"JavaThread::{name}": 8 * index for index, name in enumerate(names)}
    states = {"_thread_in_native": 4, "_thread_in_vm": 6, "_thread_in_Java": 8}
    vm = by_hand(fields | {"OSThread::_thread_id": 0}, states)
    put = vm.process.allocate
    last = put(words(0, put(words(12)), 8, 9, 1))
    ended = put(words(last, 0, 8, 9, 1))
    first = put(words(ended, put(words(11)), 8, 9, 1))
    vm.process.write(last, words(first if is_ring else 0))
    vm.tables.fields["Threads::_thread_list"] = put(words(first))
    assert [each.id for each in threads.java_threads(vm)] == [11, 12]


@pytest.mark.parametrize(("start", "top", "total"), [(1, 31, 130), (0, 30, 100), (40, 30, 100)])
def test_a_threads_allocations_include_its_buffer(start, top, total):
    buffer = {"ThreadLocalAllocBuffer::_start": 0, "ThreadLocalAllocBuffer::_top": 8}
    vm = by_hand(buffer | {"Thread::_allocated_bytes": 0, "Thread::_tlab": 8})
    thread = Fake(address=vm.process.allocate(words(100, start, top)))
    assert threads.allocated_bytes(vm, thread) == total


@pytest.mark.parametrize(
    ("in_frames", "read", "called", "inlined"),
    [
        ([1, 3, 2], [], [], ["a.B::f", "a.C::f"]),
        ([1, 4], [], [], []),
        ([3], [1, 2, 4], ["g"], ["a.B::f", "a.C::f"]),
        ([3], [2], ["f"], ["a.C::f"]),
        ([], [3], [], ["a.C::f"]),
    ],
)
@pytest.mark.parametrize("is_still_there", [True, False])
def test_an_inlined_method_is_in_a_frame_or_was_read_and_not_called(
    in_frames, read, called, inlined, is_still_there, monkeypatch
):
    methods = dict(enumerate(map(method, ["a.A::f", "a.B::f", "a.C::f", "a.B::g"]), 1))
    info = Fake(
        methods_in_frames=lambda: in_frames,
        methods_read=lambda: read,
        calls=lambda: called,
        stack=lambda name: [ScopeDesc(name, 0), ScopeDesc("outer", 0)],
        metadata=lambda index: index,
    )
    monkeypatch.setattr(recording, "DebugInfo", lambda *_: info)
    memory = MadeUpMemory()
    table = memory.allocate(words(1, 2, 3, 4, 5))
    layout = Fake(locator=lambda *_: lambda blob: (table, table + 40))
    reader = Fake(
        vm=Fake(process=memory, layout=layout),
        code_cache=Fake(still_holds=lambda nmethod: is_still_there),
    )
    metadata = Fake(
        is_method=methods.__contains__,
        method=methods.__getitem__,
        member_name=lambda name, bci, is_field: None if is_field else name,
    )
    search = recording._InliningSearch(reader, metadata, Fake(matches=lambda it: it.name == "f"))
    found = search.inlined_in(Nmethod(0, 0, 1, 1, 4, -1, 0))
    assert found == (list(map(method, inlined)) if is_still_there else [])


@pytest.mark.parametrize(("error", "raised"), [(TornError, HsdisctlError), (KeyError, KeyError)])
def test_a_jvm_that_cannot_be_read_is_let_go(error, raised, monkeypatch):
    def facts():
        raise error

    closed = []
    vm = Fake(process=Fake(pid=7, close=lambda: closed.append(7)), facts=facts)
    monkeypatch.setattr(recording, "wait_for_vm", lambda pid: vm)
    with pytest.raises(raised):
        recording.attach(7)
    assert closed == [7]


@pytest.mark.parametrize(
    ("is_used", "has_code", "was_full"),
    [("false", True, True), ("true", True, False), ("false", False, False)],
)
def test_a_jvm_that_has_given_up_compiling_had_a_full_cache(is_used, has_code, was_full):
    jvm = MadeUpJvm()
    if has_code:
        jvm.nmethod(1, "a.B::f")
    vm = HotSpotVm(jvm)
    vm.flags["UseCompiler"] = is_used
    assert recording.LiveRecording(vm).cache_was_full is was_full


@pytest.mark.parametrize(("version", "count"), [(10, None), (11, 6)])
def test_how_often_the_cache_was_full_is_near_the_end_of_a_heap(version, count):
    jvm = MadeUpJvm()
    vm = HotSpotVm(jvm)
    cache, vm.version = CodeCache(vm), version
    vm.tables.size = lambda name: 72  # the made-up heap ends with its segments' size, 6
    assert cache.full_count() == count


def test_a_blob_ends_before_its_block_does():
    jvm = MadeUpJvm()
    stub = jvm.stub("adapters", 250)
    cache = CodeCache(HotSpotVm(jvm))
    assert [cache.blob_at(stub + each) for each in (249, 250)] == [
        Stub(stub, 250, "adapters"),
        None,
    ]
    assert cache.blob_at(CODE_HEAP - 1) is None


@pytest.mark.parametrize(
    ("release", "major", "is_8", "facts"),
    [
        ("25.402-b06", 25, True, (8, "1.8.0_402")),
        ("25.71-internal", 25, True, (8, "1.8.0")),
        ("9-ea+1", 0, False, (9, "9")),
        ("25.0.1+8", 25, False, (25, "25.0.1")),
    ],
)
def test_the_release(release, major, is_8, facts):
    jvm = MadeUpJvm()
    jvm.write(jvm.statics["Abstract_VM_Version::_s_vm_release"], words(jvm.c_string(release)))
    jvm.write(jvm.statics["Abstract_VM_Version::_vm_major_version"], words(major))
    if is_8:
        jvm.statics["CodeCache::_heap"] = LIBRARY
        jvm._export(jvm._tables())
    vm = HotSpotVm(jvm)
    assert (vm.version, vm.release, vm.is_windows) == (*facts, False)


def test_what_the_tables_do_not_describe_is_named():
    tables = HotSpotVm(MadeUpJvm()).tables
    tables.fields |= {
        "A::odd": Field("Odd", 0),
        "A::wide": Field("", 0),
        "A::inside": Field("int", 7),
        "A::far": Field("int", 1 << 16),
    }
    asked = {
        "A::b": lambda: tables.first("A::b", "A::c"),
        "Odd,": lambda: tables.get("A::odd", LIBRARY),
        "Big": lambda: tables.size("Big"),
        "MAX": lambda: tables.constant("MAX"),
        "A::inside": lambda: tables.reader("A::wide", "A::inside"),
        "A::far": lambda: tables.reader("A::wide", "A::far"),
    }
    for name, ask in asked.items():
        with pytest.raises(UnknownLayoutError, match=f"do not describe {name}"):
            ask()


def test_an_offset_of_a_file_is_found_in_the_range_that_holds_it():
    memory, library = MadeUpMemory(), MappedLibrary("a", 100)
    memory.ranges = [
        MappedRange(10, 90, 0, "b"),
        MappedRange(100, 110, 0, "a"),
        MappedRange(200, 210, 20, "a"),
        MappedRange(300, 310, 5, "c"),
    ]
    assert [memory.address_in(library, each) for each in (0, 9, 20, 29)] == [100, 109, 200, 209]
    for offset in (10, 19, 30):
        with pytest.raises(TornError):
            memory.address_in(library, offset)
    assert memory.libraries() == [MappedLibrary("b", 10), library]


@pytest.mark.parametrize("since_22", [True, False])
@pytest.mark.parametrize("is_field", [True, False])
def test_a_rewritten_operand_leads_to_its_members_name(since_22, is_field):
    jvm = MadeUpJvm()
    address = jvm.method("a.B::f")
    vm = HotSpotVm(jvm)
    metadata, entry = Metadata(vm), f"Resolved{'Field' if is_field else 'Method'}Entry"
    # Slot 4 names a class and the pair in slot 3, and that names slots 2 and 1.
    pool = jvm.allocate(words(0, 0, 0, jvm._symbol("size"), 1 << 16 | 2, 3 << 16 | 9))
    entries = words(0, 0, 0, 4 if since_22 else 0xB6 << 16 | 4)
    if since_22:
        entries = words(jvm.allocate(entries))
        array = f"ConstantPoolCache::_resolved_{'field' if is_field else 'method'}_entries"
        fields = {array: 0, f"Array<{entry}>::_data": 8, entry: 8, f"{entry}::_cpool_index": 0}
    else:
        entry = "ConstantPoolCacheEntry"
        fields = {"ConstantPoolCache": 8, entry: 8, f"{entry}::_indices": 0}
    jvm.write(pool, words(jvm.allocate(entries)))
    jvm.set(jvm.word(address + 8), "ConstMethod", "_constants", pool)
    vm.tables = Tables(jvm, fields | {"ConstantPool::_cache": 0})
    metadata.body = lambda method: Fake(bytecodes=bytes([9, 0xB6, 2, 0, 9]))
    assert metadata.member_name(address, 1, is_field) == "size"


def test_a_methods_place_and_name():
    jvm = MadeUpJvm()
    address, hidden = jvm.method("a.B::f"), jvm.method("a.B$$Lambda+0x12ab::run")
    const_method = jvm.word(address + 8)
    jvm.set(const_method, "ConstMethod", "_code_size", 5)
    jvm.set(address, "Method", "_access_flags", 8)
    jvm.set(hidden, "Method", "_access_flags", 7)
    metadata = Metadata(HotSpotVm(jvm))
    assert metadata.bytecodes_at(address) == range(const_method + 20, const_method + 25)
    assert (metadata.is_static(address), metadata.is_static(hidden)) == (True, False)
    assert metadata.method(hidden).holder == "a.B$$Lambda/0x12ab"
    assert all(jvm.read(at, len(held)) == held for at, held in metadata.witnesses(address))
    assert not metadata.is_method(jvm.allocate(words(2, 0)))
    with pytest.raises(TornError):
        metadata.method(jvm.method("a.B::g", "V"))
    metadata.forget()
    assert not metadata.classes
