"""Which code each sampled address is counted for, in a made-up JVM."""

import time

import pytest

from hsdisctl.model.code import CodeBlob, Instruction, Origin
from hsdisctl.profile.attribution import Attribution
from hsdisctl.profile.sampler import Sample
from hsdisctl.sources.live.debuginfo import DebugInfo
from hsdisctl.sources.live.memory import MappedRange
from hsdisctl.sources.live.reader import Reader
from hsdisctl.sources.live.tables import Field
from hsdisctl.sources.live.vm import HotSpotVm
from tests.sources.live.made_up import C_HEAP, LIBC, LIBRARY, PAGE, MadeUpJvm, code_of, words

THREAD = 1


@pytest.fixture
def jvm():
    return MadeUpJvm()


def attribution_in(jvm):
    def one_instruction(nmethod, *_):
        jvm.read(nmethod.address, 1)
        code = (Instruction(code_of(nmethod.address), b"\x90", "nop"),)
        return CodeBlob(Origin(compile_id=nmethod.id), "x86_64", code)

    reader = Reader(HotSpotVm(jvm))
    reader.block = one_instruction
    return Attribution(reader, "att")


def at(nmethod, count=1, offset=0):
    return [Sample(THREAD, {"pc": code_of(nmethod) + offset})] * count


def counts(attribution):
    """By compile id, or by what stands for one outside compiled code."""
    samples = attribution.samples()
    assert samples.total == attribution.total
    return {
        each.compilation.id if each.compilation else each.activity: count
        for each, count in samples.innermost()
    }


def test_batches_add_up_by_method_and_by_instruction(jvm):
    hot, cold = jvm.nmethod(1, "App::hot"), jvm.nmethod(2, "App::cold")
    attribution = attribution_in(jvm)
    attribution.add(at(cold, 9) + at(hot, 4) + at(hot, 2, offset=5))
    attribution.add(at(hot, 4))
    assert counts(attribution) == {1: 10, 2: 9}
    (code,) = attribution.samples().code
    assert code.weights == {code_of(hot): 8, code_of(hot) + 5: 2}


@pytest.mark.parametrize(
    ("positions", "frames"), [(True, ["App::c@30", "App::b@20", "App::a@10"]), (False, [])]
)
def test_inlined_frames_are_claimed_only_if_the_jvm_records_them_all(positions, frames):
    jvm = MadeUpJvm(positions=positions)
    attribution = attribution_in(jvm)
    attribution.add(at(jvm.nmethod(1, "App::a", inlined=["App::b", "App::c"])))
    samples = attribution.samples()
    assert list(map(str, samples.stacks[0].activations[0].stack)) == frames
    assert samples.has_all_positions is positions


def test_time_outside_compiled_code_is_named_by_stub_library_and_thread(jvm):
    jvm.threads = {2: "GC Thread#0", 3: "C2 CompilerThre", 4: "My GC Thread", 5: "CMS export"}
    wanted = {
        (THREAD, jvm.stub("Interpreter")): ("interpreter", None, None),
        (THREAD, jvm.stub("vtable chunks")): ("stubs", None, "vtable chunks"),
        (THREAD, jvm.nmethod(1, "a.App::read", tier=0)): ("stubs", None, "wrapper of App::read"),
        (THREAD, LIBC + PAGE - 1): ("native", "libc.so.6", None),
        (THREAD, LIBC + PAGE): ("unknown", None, None),
        (THREAD, C_HEAP): ("unknown", None, None),
        (2, LIBRARY): ("collector", None, None),
        (3, LIBC): ("compiler", None, None),
        (5, LIBC): ("native", "libc.so.6", None),
        (4, LIBRARY): ("jvm", None, None),
    }
    for (thread, pc), name in wanted.items():
        attribution = attribution_in(jvm)
        attribution.add([Sample(thread, {"pc": pc})] * 2)
        found = attribution.samples().innermost()
        assert [((x.activity, x.library, x.function), n) for x, n in found] == [(name, 2)]


def test_a_library_is_known_as_soon_as_it_is_loaded(jvm, monkeypatch):
    now = 100
    monkeypatch.setattr(time, "monotonic", lambda: now)
    attribution, sample = attribution_in(jvm), Sample(THREAD, {"pc": C_HEAP})
    attribution.add([sample])
    now += 0.1
    jvm.ranges.insert(0, MappedRange(C_HEAP, C_HEAP + PAGE, 0, "/lib/libz.so.1"))
    attribution.add([sample] * 2)
    assert counts(attribution) == {"unknown": 1, "native": 2}


def test_samples_where_code_was_just_replaced_get_no_name(jvm):
    address, attribution = jvm.nmethod(1, "App::old"), attribution_in(jvm)
    attribution.add(at(address))
    jvm.nmethod(2, "App::new", at=address)
    attribution.add(at(address, 2))
    attribution.add(at(address, 4))
    attribution.add(at(jvm.nmethod(3, "App::neighbour"), 8))
    assert counts(attribution) == {1: 1, "unknown": 2, 2: 4, 3: 8}


def test_code_that_is_freed_while_it_is_read_gets_no_name(jvm, monkeypatch):
    address, attribution = jvm.nmethod(1, "App::run"), attribution_in(jvm)
    read = DebugInfo.position_after
    monkeypatch.setattr(DebugInfo, "position_after", lambda *x: jvm.free(address) or read(*x))
    attribution.add(at(address, 3))
    attribution.add(at(address, 2))
    assert counts(attribution) == {"unknown": 5}


def test_the_hottest_code_is_copied_before_the_jvm_exits(jvm):
    warm, hot = jvm.nmethod(1, "App::warm"), jvm.nmethod(2, "App::hot")
    attribution = attribution_in(jvm)
    attribution.add(at(warm, 10) + at(hot, 20))
    jvm.has_exited = True
    assert [each.blob.origin.compile_id for each in attribution.samples().code] == [2]


def test_cold_code_is_forgotten_but_not_its_samples(jvm, monkeypatch):
    monkeypatch.setattr("hsdisctl.profile.attribution._MOST_TRACKED", 4)
    attribution = attribution_in(jvm)
    for id_ in range(1, 6):
        attribution.add(at(jvm.nmethod(id_, f"App::m{id_}"), 10 + id_))
    assert counts(attribution) == {id_: 10 + id_ for id_ in range(1, 6)}
    assert [each.blob.origin.compile_id for each in attribution.samples().code] == [5, 4, 3]


def test_only_so_many_addresses_are_counted(jvm, monkeypatch):
    monkeypatch.setattr("hsdisctl.profile.attribution._MOST_ADDRESSES", 40)
    attribution, kept = attribution_in(jvm), []
    for id_, count in enumerate((16, 14, 10, 11), 1):
        nmethod = jvm.nmethod(id_, f"App::m{id_}")
        attribution.add([x for offset in range(count) for x in at(nmethod, offset=offset)])
        kept.append([each.blob.origin.compile_id for each in attribution.samples().code])
    assert kept[2:] == [[1, 2, 3], [1, 2]]


def test_hotter_code_takes_the_room_of_colder_copies(jvm, monkeypatch):
    monkeypatch.setattr("hsdisctl.profile.attribution._MOST_COPIED", 128)
    attribution = attribution_in(jvm)
    for id_, count in enumerate((20, 30, 40, 10), 1):
        address = jvm.nmethod(id_, f"App::m{id_}")
        jvm.set(address, "nmethod", "_code_end", code_of(address) + 64)
        attribution.add(at(address, count))
    assert [id_ for id_, each in attribution._tracked.items() if each.blob] == [2, 3]
    assert [each.blob.origin.compile_id for each in attribution.samples().code] == [3, 2]


@pytest.mark.parametrize(("in_older", "has_all"), [(1, True), (2, False)])
def test_code_from_before_an_agent_set_the_flag_has_no_inlined_frames(in_older, has_all, jvm):
    one_map = jvm.allocate(words(1))
    older = jvm.nmethod(1, "App::a", inlined=["App::b"], oop_maps=one_map)
    newer = jvm.nmethod(2, "App::c", inlined=["App::d"])
    attribution = attribution_in(jvm)
    attribution._reader.vm.tables.fields["ImmutableOopMapSet::_count"] = Field("int", 0)
    attribution.add(at(older, in_older) + at(newer, 99))
    samples = attribution.samples()
    assert [len(each.stack) for each, _ in samples.innermost()] == [0, 2]
    assert samples.has_all_positions is has_all


def test_a_compiler_that_runs_a_stub_is_still_a_compiler(jvm):
    jvm.threads = {THREAD: "C1 CompilerThre"}
    attribution = attribution_in(jvm)
    attribution.add([Sample(THREAD, {"pc": x}) for x in (jvm.stub("flush_icache_stub"), LIBRARY)])
    assert {each.activity for each, _ in attribution.samples().innermost()} == {"compiler"}
