"""Graal's code, and that of Truffle's guests.

The logs are of Guards.java and Script.java under Graal 25.0.2, cut down to a few compilations.
"""

import json
import re
from pathlib import Path

import pytest

from hsdisctl.analysis.verdict import analyse
from hsdisctl.explain.problems import fix_for_failure
from hsdisctl.listing import read_blocks
from hsdisctl.model.annotations import stub_name
from hsdisctl.model.java.method import Method
from hsdisctl.model.java.names import parse, short_name
from hsdisctl.model.recording import Jvm
from hsdisctl.render.problems import ProblemReport
from hsdisctl.render.text import text_of
from hsdisctl.sources.logs.logs import open_recordings
from tests.analysis.loops.support import verdict_of
from tests.asm.support import ask_log, by_name, main_loops
from tests.explain.reports import ids_in

GRAAL = Path(__file__).with_name("logs") / "graal.log"
TRUFFLE = GRAAL.with_name("truffle.log")


@pytest.fixture(scope="module")
def guards():
    return by_name(ask_log(GRAAL, "Guards::*"))


def test_each_method_has_its_one_loop_and_no_other(guards):
    unrolled = ["pre", "main", "post"]
    assert {name: [x["role"] for x in each["loops"]] for name, each in guards.items()} == {
        "add": unrolled,
        "noEscape": unrolled,
        "gather": ["main"],
        "allocate": ["main"],
        "collatz": ["main"],
    }


def test_range_checks_are_counted(guards):
    counts = {name: main_loops(each)[0]["range_checks"] for name, each in guards.items()}
    assert counts == {"add": 0, "gather": 1, "allocate": 0, "noEscape": 0, "collatz": 0}


def test_checks_that_share_a_trap_are_each_read():
    (blob,) = (x for x in read_blocks(GRAAL) if x.origin.name == "Guards::gather")
    assert list(analyse(blob, Jvm("25")).checks.values()) == [*["range check"] * 3, "safepoint"]


@pytest.mark.parametrize(
    ("step", "role"), [("movq %r12, (%rax,%rcx) | addq $8, %rcx", "builtin"), ("incq %rcx", "main")]
)
def test_without_positions_only_a_known_snippet_is_graals_own(step, role):
    code = f"top: {step} | cmpq %rdx, %rcx | jl @top | retq"
    assert [each.role for each in verdict_of(code, compiler="jvmci").loops] == [role]


@pytest.mark.parametrize(
    ("stored", "count"), [("0xffffffe5", 1), ("0xfffffff5", 0), ("0xffffff07", None)]
)
def test_the_stored_request_tells_a_range_check(stored, count):
    trap = "callq 0x7f0000000200 ;{runtime_call DeoptimizationBlob}"
    code = (
        "top: cmpl %esi, %ebx | jae @fail | incl %ecx | cmpl %edx, %ecx | jl @top | retq | "
        f"shared: movl %eax, 0x560(%r15) | {trap} | fail: movl ${stored}, %eax | jmp @shared"
    )
    assert [each.range_checks for each in verdict_of(code, compiler="jvmci").loops] == [count]


def test_a_check_whose_exception_is_caught_is_counted():
    stub = "Stub<OutOfBoundsExceptionStub.createOutOfBoundsException>"
    code = (
        "top: cmpl %esi, %ebx | jae @fail | back: incl %ecx | cmpl %edx, %ecx | jl @top | retq | "
        f"fail: callq 0x7f0000000200 ;{{runtime_call {stub}}} | jmp @back"
    )
    (loop,) = verdict_of(code, compiler="jvmci").loops
    assert (loop.range_checks, loop.calls) == (1, ())


def test_barriers_and_allocations_are_no_calls(guards):
    (loop,) = guards["allocate"]["loops"]
    assert (loop["calls"], loop["allocations"]) == ((), 1)
    assert loop["barriers"] == ("SATB pre-write", "G1 post-write")
    assert {each["type"] for each in guards["allocate"]["allocations"]} <= {"Guards$Point", None}


def test_its_decisions_are_unknown(guards):
    found = guards["noEscape"]
    assert (found["call_sites"], found["allocations"], found["locks"]) == (None, None, None)
    with open_recordings(GRAAL) as (recording,):
        said = "\n".join("".join(map(text_of, x)) for x in ProblemReport(recording, None).lines())
    assert "is unknown" in said
    assert "Graal logs no decisions, so its 5 compilations went unjudged" in said
    assert "C2" not in said


def test_it_is_never_called_c2(hsdisctl):
    result = hsdisctl("asm", "Guards::allocate", "Guards::no", "--why", "--log", GRAAL, status=1)
    said = result.stdout + result.stderr
    assert "Graal (tier 4)" in said
    assert "no Graal code" in said
    assert not re.search("C2|JVMCI|: none", said)


@pytest.mark.parametrize(
    ("printed", "name"),
    [
        ("Stub<write_barrier_pre-stack-only(Object)void>", "write_barrier_pre"),
        ("Stub<IntrinsicStubsGen.vectorizedMismatch>", "vectorizedMismatch"),
    ],
)
def test_its_stubs_have_plain_names(printed, name):
    assert stub_name(printed) == name


def test_its_failure_is_not_put_down_to_the_methods_size():
    reason = "java.lang.RuntimeException: Forced crash after compiling Guards.add(int[], int[])"
    assert "exclude" in fix_for_failure(reason)
    assert "graal-failure" in ids_in("[[[Graal compilation failure]]]\n")


@pytest.mark.parametrize("name", ["checksum", "scramble"])
def test_a_guests_function_is_found_by_its_name(name):
    (found,) = ask_log(TRUFFLE, name)["compilations"]
    assert (found["method"], found["compiler"]) == (name, "jvmci")
    (loop,) = found["loops"]
    assert (loop["role"], loop["range_checks"], loop["why_scalar"]) == ("main", None, [])
    bound = {"checksum": 30000, "scramble": 10000}[name]
    assert f"${bound:#x}" in json.dumps(found["instructions"])


def test_a_function_with_no_code_is_not_said_not_to_exist():
    (missing,) = ask_log(TRUFFLE, "shuffle")["missing"]
    assert missing["cause"] == "not-printed"
    assert missing["next_step"].endswith("It has checksum and scramble.")


def test_the_java_method_behind_the_guests_is_only_itself():
    found = ask_log(TRUFFLE, "OptimizedCallTarget::profiledPERoot", every=True)
    assert "jvmci" not in {each["compiler"] for each in found["compilations"]}


@pytest.mark.parametrize("name", ["sum", ":anonymous", ":=>", "Array#[]", "f<OSR@1a>", "a b", "x$"])
def test_a_guests_name_is_accepted_as_it_is_printed(name):
    function = Method("", name)
    assert short_name(function) == str(function)
    assert parse(str(function)).matches(function)
    assert not parse(str(function)).matches(Method("", "other"))
