"""On real JVMs, a loop with one blocker gets that reason, and its fixed twin is vectorised."""

import pytest

from tests.asm.support import main_loops
from tests.support.marks import heavy

pytestmark = pytest.mark.lab

FLAGS = ("-XX:CompileCommand=dontinline,*::outOfLine", "-XX:CompileCommand=exclude,*::main")
REASONS = {
    "gather": {"indirect-index", "range-check"},
    "scatter": {"indirect-index", "range-check"},
    "table": {"indirect-index", "range-check"},
    "column": {"indirect-index", "range-check"},
    "fields": {"indirect-index"},
    **{name: {"dependence"} for name in ("prefixSum", "runningTotal", "hash", "filter")},
    **{name: {"call"} for name in ("call", "stub")},
    **{name: {"branch"} for name in ("condition", "sentinel", "validate")},
    **{name: {"stride", "range-check"} for name in ("ring", "width")},
    **{name: {"stride"} for name in ("everyOther", "reverse")},
    **{name: {"operation"} for name in ("divide", "remainder")},
    **{name: {"barrier"} for name in ("publish", "lock")},
    "allocate": {"allocation"},
    "variableStep": {"not-counted", "stride", "range-check"},
    "movingLimit": {"not-counted"},
    "brief": {"few-iterations"},
    "total": {"reduction"},
}
UP_TO = {
    8: {"large": {"large-body"}, "longCounter": {"not-counted", "range-check"}},
    17: {"widen": {"operation"}},
    25: {"offsets": {"overlap"}, "shifted": {"overlap"}, "longCounter": {"range-check"}},
}
"""By the last JDK that has them."""


def reasons(compilation):
    return {each["id"] for loop in main_loops(compilation) for each in loop["why_scalar"]}


def uses(compilation):
    return {loop["vector_use"] for loop in main_loops(compilation)}


@pytest.mark.parametrize("version", [8, 21, 27, heavy(17), heavy(25)])
def test_each_blocker_and_its_fix(asm, version):
    code = asm("Obstacles", version, *FLAGS)
    expected = dict(REASONS)
    for last in sorted(UP_TO, reverse=True):
        expected |= UP_TO[last] if version <= last else {}
    assert {name: reasons(code[name]) for name in expected} == expected
    assert {name: uses(code[name]) for name in expected} == {name: {"none"} for name in expected}
    cured = {name: (uses(code[f"{name}Cured"]), reasons(code[f"{name}Cured"])) for name in expected}
    assert cured == {name: ({"packed"}, set()) for name in expected}


@pytest.mark.parametrize(
    ("version", "flag"), [(8, "-XX:-UseSuperWord"), (27, "-XX:MaxVectorSize=4")]
)
def test_a_flag_is_named(asm, version, flag):
    (loop,) = main_loops(asm("Obstacles", version, flag, *FLAGS, method="hashCured")["hashCured"])
    (reason,) = loop["why_scalar"]
    assert (loop["vector_use"], reason["id"], reason["inferred"]) == ("none", "flag", False)
    assert flag in reason["message"]
