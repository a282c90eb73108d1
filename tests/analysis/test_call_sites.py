"""The log's calls are checked against the code."""

import pytest

from hsdisctl.analysis.decisions.call_sites import placed
from hsdisctl.model.compilers import Compilation
from hsdisctl.model.java.method import Method
from hsdisctl.model.task import CallSite, Task
from hsdisctl.sources.logs.compilelog.tasks import read_task
from tests.analysis.loops.support import CALL, RANGE_TRAP, verdict_of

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
