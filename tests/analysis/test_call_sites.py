"""The log's calls are checked against the code."""

import pytest
from msgspec.structs import replace

from hsdisctl.analysis.decisions.call_sites import placed
from hsdisctl.model.compilers import Compilation
from hsdisctl.model.java.method import Method
from hsdisctl.model.task import CallSite, Task
from hsdisctl.sources.logs.compilelog.tasks import read_task
from tests.analysis.loops.support import CALL, RANGE_TRAP, verdict_of
from tests.support import listed
from tests.support.made_up import compiled

MADE = f"{CALL} ; - Foo::bar@7 (line 3)"
VECTOR_TASK = """<task compile_id='1' method='Foo bar ()V' bytes='9' iicount='10'>
<type id='1' name='void'/>
<klass id='2' name='Foo'/>
<klass id='3' name='jdk.internal.vm.vector.VectorSupport'/>
<method id='4' holder='2' name='bar' return='1'/>
<method id='5' holder='3' name='load' return='1'/>
<parse method='4'>
<bc code='184' bci='7'/>
<call method='5' count='10' inline='1'/>
<inline_id id='99'/>
<direct_call bci='7'/>
<parse_done/>
</parse>
{}<task_done success='1'/>
</task>"""
LATE = "<late_inline method='5'>\n<jvms bci='7' method='4'/>\n</late_inline>\n"


@pytest.mark.parametrize(
    ("listing", "expected"),
    [
        (f"{MADE} | retq", (True, True)),
        (f"jae @cold | retq | cold: {MADE} | {RANGE_TRAP}", (True, False)),
        ("incl %eax | retq", (False, False)),
        (f"{CALL} | retq", (True, True)),  # a call without a place may be this one
    ],
)
def test_a_call_costs_only_if_the_usual_path_makes_it(listing, expected):
    call = CallSite(7, Method("Foo", "work"), "direct", count=10)
    task = Task(Compilation(1, Method("Foo", "bar"), "c2", 4), calls=[call])
    (site,) = placed(task, verdict_of(listing), {})
    assert (site.is_made, site.is_hot) == expected


@pytest.mark.parametrize(
    ("later", "outcome"),
    [
        ("", "intrinsic"),
        (LATE + "<intrinsic id='_VectorLoadOp'/>\n", "intrinsic"),
        (LATE, "direct"),
    ],
)
def test_a_vector_intrinsic_is_no_failed_inlining_unless_it_fails(later, outcome):
    (call,) = read_task(VECTOR_TASK.format(later).encode(), 4, {}).calls
    assert call.outcome == outcome


HANDLE = "java.lang.invoke.MethodHandle"


def found(*calls, verdict=None, flags=()):
    return list(placed(Task(compiled(1, "Foo::bar"), calls=[*calls]), verdict, dict(flags)))


@pytest.mark.parametrize(
    ("facts", "finding"),
    [({}, "removed"), ({"is_followed": False}, None), ({"is_decoded": False}, None)],
)
def test_only_code_that_was_read_whole_proves_a_call_removed(facts, finding):
    verdict = replace(verdict_of("nop | retq"), **facts)
    assert found(listed.site(7, "Foo::work"), verdict=verdict)[0].finding == finding


def test_an_inlined_call_needs_no_code_and_is_hot_by_its_count():
    calls = [listed.site(7, "Foo::work", "inlined", count=count) for count in (0, 9)]
    assert [
        (x.finding, x.is_made, x.is_hot) for x in found(*calls, verdict=verdict_of("nop | retq"))
    ] == [
        (None, False, False),
        (None, False, True),
    ]


@pytest.mark.parametrize("stub", ["", " ; - Foo::bar@7 (line 3)"])
def test_a_call_of_a_stub_stands_for_no_java_call(stub):
    verdict = verdict_of(f"callq *%r10{stub} ;{{runtime_call dsin}} | retq")
    assert found(listed.site(7, "Foo::work"), verdict=verdict)[0].finding == "removed"


def test_one_usual_copy_of_a_call_makes_it_hot():
    verdict = verdict_of(f"jae @cold | {MADE} | retq | cold: {MADE} | {RANGE_TRAP}")
    assert found(listed.site(7, "Foo::work"), verdict=verdict)[0].is_hot


@pytest.mark.parametrize(
    ("outcome", "flags", "finding"),
    [
        ("inlined", {"UseFMA": "false"}, "missing-intrinsic"),
        ("intrinsic", {"UseFMA": "false"}, None),
        ("inlined", {"UseFMA": "true"}, None),
        ("inlined", {"UseAESIntrinsics": "false"}, None),
    ],
)
def test_an_intrinsic_is_missing_if_its_own_flag_is_off(outcome, flags, finding):
    assert found(listed.site(7, "java.lang.Math::fma", outcome), flags=flags)[0].finding == finding


@pytest.mark.parametrize(
    ("bci", "outcome", "finding"),
    [(7, "direct", "handle-type-mismatch"), (7, "inlined", None), (8, "direct", None)],
)
def test_a_handle_has_the_wrong_type_where_the_same_call_adapts_it(bci, outcome, finding):
    adapt = listed.site(1, f"{HANDLE}::asTypeCached")
    invoke = listed.site(2, f"{HANDLE}::invokeBasic", outcome)

    def within(bci, inner):
        guard = listed.site(bci, "java.lang.invoke.Invokers::guard", "inlined", inner)
        return listed.site(3, "Foo::step", "inlined", guard)

    findings = [each.finding for each in found(within(7, adapt), within(bci, invoke))]
    assert findings == [None] * 5 + [finding]
