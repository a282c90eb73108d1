"""From Samples to hot methods, loops and instructions."""

from types import SimpleNamespace

import msgspec
import pytest
from msgspec.structs import replace

from hsdisctl.analysis.decisions.places import FrameResolver
from hsdisctl.analysis.hot_methods import (
    hot_code,
    hot_loops,
    hot_methods,
    inlined_methods,
    other_code,
)
from hsdisctl.analysis.loops.verdicts import Loop
from hsdisctl.listing.hotspot.perfasm import RegionReader
from hsdisctl.model.annotations import Annotations
from hsdisctl.model.compilers import Compilation
from hsdisctl.model.java.bytecode import Bytecode
from hsdisctl.model.java.method import Method
from hsdisctl.model.recording import Jvm
from hsdisctl.model.samples import Activation, SampledStack, Samples
from hsdisctl.model.stack import Frame
from tests.profile.jmh.support import looping

A, B, C, D = (Method("App", name, "()V") for name in "abcd")

LOOP_REPORT = """
....[Hottest Region 1]..............................................................................
c2, level 4, App::sum, version 2, compile id 77

   1.00%  0x00007f0000000000:   xor    %eax,%eax   ; - App::sum@0 (line 2)
   4.00%  0x00007f0000000002:   add    %rdx,%rax
  60.00%  0x00007f0000000004:   inc    %edx
          0x00007f0000000006:   cmp    %esi,%edx   ; - App::sum@9 (line 3)
          0x00007f0000000008:   jl     0x00007f0000000002
          0x00007f000000000a:   ret
....................................................................................................
  65.00%  <total for region 1>
"""


@pytest.fixture
def of_perfasm():
    reader = RegionReader()
    reader.feed(LOOP_REPORT)
    return reader.finish()[0].samples


def compiled(id_, *methods, tier=4, osr=False):
    """`methods` are innermost first."""
    stack = tuple(Frame(each, 0) for each in methods)
    return Activation("compiled", Compilation(id_, methods[-1], "c2", tier, osr), stack)


def samples_of(*weighted):
    return Samples(tuple(SampledStack((each,), weight) for each, weight in weighted))


def test_recompilations_add_up_under_the_hottest_and_other_tiers_stay_apart():
    samples = samples_of(
        (compiled(1, A), 3),
        (compiled(2, A), 2),
        (compiled(2, B, A), 2),
        (compiled(3, A, osr=True), 1),
        (compiled(4, A, tier=3), 2),
        (compiled(5, B), 6),
        (Activation("jvm"), 50),
    )
    found = [(each.compilation.id, each.weight) for each in hot_methods(samples, Jvm(), 5)]
    assert found == [(2, 7), (5, 6), (4, 2), (3, 1)]


def test_an_inlined_method_has_its_callees_time_and_recursion_counts_once():
    samples = samples_of((compiled(1, C, B, B, A), 5), (compiled(2, B, D), 7), (compiled(1, A), 9))
    found = [(x.method, x.weight, x.own_weight, x.callers) for x in inlined_methods(samples)]
    assert found == [(B, 12, 7, (D, A)), (C, 5, 5, (A,))]


def test_other_code_is_grouped_by_library_and_its_callers_get_none_of_its_time():
    def native(function, weight, library="libc.so.6"):
        inner = Activation("native", library=library, function=function)
        return SampledStack((inner, compiled(1, B, A)), weight, is_whole=True)

    samples = Samples((native("z", 1, "libz.so"), native("a", 2), native("b", 3), native(None, 4)))
    assert [(each.library, each.weight, each.functions) for each in other_code(samples)] == [
        ("libc.so.6", 9, (("b", 3), ("a", 2))),
        ("libz.so", 1, (("z", 1),)),
    ]
    assert hot_methods(samples, Jvm(), 5) == inlined_methods(samples) == []


def test_perfasms_samples_lead_to_a_method_its_loop_and_its_instructions(of_perfasm):
    (method,) = hot_methods(of_perfasm, Jvm(), 1)
    assert (str(method.compilation.method), method.weight) == ("App::sum", 65)
    assert method.code.in_loops == {0x7F0000000002: 64}
    assert [each.weight for each in method.code.hottest] == [60, 4]
    assert hot_methods(of_perfasm, Jvm(), 0)[0].code is None


def test_an_instruction_needs_five_samples_and_a_position_that_the_jvm_recorded(of_perfasm):
    def sources(**told):
        (code,) = hot_code(replace(of_perfasm, are_counts=True, **told), Jvm())
        return [list(map(str, each.source)) for each in code.hottest]

    assert sources(has_all_positions=True) == [["App::sum@9 (line 3)"]]
    assert sources(has_all_positions=False) == [[]]


def test_samples_can_be_saved(of_perfasm):
    stack = SampledStack((Activation("stubs", function="copy"), compiled(1, B, A)), 3, True)
    samples = replace(of_perfasm, stacks=(*of_perfasm.stacks, stack))
    assert msgspec.json.decode(msgspec.json.encode(samples), type=Samples) == samples


def test_a_callee_has_the_class_that_the_callers_bytecode_names(monkeypatch):
    call = Bytecode(5, "invokestatic", "", 1, holder="java.lang.StringUTF16", member="charAt")
    monkeypatch.setattr(FrameResolver, "_disassemble", lambda self, method: [call])
    (code,) = looping((Frame(A, 5),), ("callq 0x9000", "cmpl %ecx, %edx")).code
    noted = Annotations((Frame(A, 5),), "invokestatic", "charAt", "static_call", has_oop_map=True)
    first, called, *rest = code.blob.instructions
    blob = replace(code.blob, instructions=(first, replace(called, known=noted), *rest))
    (hot,) = hot_code(Samples(code=(replace(code, blob=blob),)), Jvm("21"))
    assert hot.verdict.loops[0].callees == ("java.lang.StringUTF16::charAt",)


@pytest.mark.parametrize(
    ("places", "weights"),
    [
        ([Frame(A, 1, 7), Frame(A, 5, 7), Frame(A, 9, 8)], [4, 3]),
        ([Frame(A, 1), Frame(A, 1), Frame(A, 9)], [4, 3]),
        ([None] * 3, [4, 2, 1]),
        ([Frame(A, 1, 7), Frame(B, 1, 7), Frame(A, 2, 7)], [5, 2]),
    ],
)
def test_loops_add_up_only_if_they_are_known_to_be_copies(places, weights):
    def code(place, weight):
        loop = Loop(
            8,
            (place, Frame(C, weight, weight)) if place else (),
            "main",
            0,
            frozenset(),
            frozenset(),
        )
        return SimpleNamespace(verdict=SimpleNamespace(loops=[loop]), in_loops={8: weight})

    assert [n for _, n in hot_loops(map(code, places, (1, 2, 4)))] == weights


def test_an_instructions_own_position_holds_without_the_others():
    samples = replace(looping((Frame(A, 5, 7),)), has_all_positions=False)
    (code,) = hot_code(samples, Jvm())
    assert [each.source for each in code.hottest] == [("App::a@5 (line 7)",)]


def test_of_inlined_methods_with_one_weight_the_one_that_does_the_work_is_first():
    samples = samples_of((compiled(1, C, A), 1), (compiled(1, D, B, A), 2), (compiled(1, D, A), 3))
    assert [(x.method, x.weight) for x in inlined_methods(samples)] == [(D, 5), (B, 2), (C, 1)]
    tied = samples_of((compiled(1, C, B, A), 2), (compiled(1, D, A), 2))
    assert [each.method for each in inlined_methods(tied)] == [C, D, B]


def test_an_interpreted_method_counts_as_a_function_and_activities_stay_apart():
    samples = samples_of(
        (Activation("interpreter", stack=(Frame(A, 0), Frame(B, 0))), 1),
        (Activation("stubs", stack=(Frame(A, 0),), function="copy"), 2),
    )
    assert [(each.activity, each.functions) for each in other_code(samples)] == [
        ("stubs", (("copy", 2),)),
        ("interpreter", (("App::a", 1),)),
    ]


def test_five_samples_are_enough_for_an_instruction_and_all_count_for_its_code(of_perfasm):
    (sampled,) = of_perfasm.code
    sampled = replace(sampled, weights={0x7F0000000002: 4, 0x7F0000000004: 5})
    (code,) = hot_code(Samples(code=(sampled,)), Jvm())
    assert ([each.weight for each in code.hottest], code.weight) == ([5], 9)
    assert code.hottest[0].source == ("App::sum@9 (line 3)",)


def test_copies_of_a_loop_add_up_under_the_hottest_if_they_have_one_role_and_width():
    main = Loop(0, (Frame(A, 1, 7),), "main", 0, frozenset(), frozenset())
    loops = [
        main,
        replace(main, address=1),
        replace(main, address=2, role="post"),
        replace(main, address=3, vectors=replace(main.vectors, bits=256)),
        replace(main, address=4, role="strip"),
    ]
    weights = dict(enumerate((3, 4, 5, 1, 9)))
    code = SimpleNamespace(verdict=SimpleNamespace(loops=loops), in_loops=weights)
    assert [(loop.address, n) for loop, n in hot_loops([code])] == [(1, 7), (2, 5), (3, 1)]
