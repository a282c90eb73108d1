"""A reason is about a path that runs, and names the true cause in full."""

import json
from functools import cache

import pytest

from tests.asm.support import OWN_PROGRAMS, by_name, main_loops
from tests.lab import jvms
from tests.lab.cache import run

pytestmark = pytest.mark.lab

FLAGS = (
    "-Xbatch",
    "-XX:CompileCommand=dontinline,*::outOfLine",
    "-XX:CompileCommand=exclude,*::main",
)


@pytest.fixture(scope="module")
def shown(hsdisctl, old_classes, tmp_path_factory):
    """By JDK: the text of `--why --explain`, and each method's JSON."""

    @cache
    def of(version):
        folder, methods = tmp_path_factory.mktemp("saved"), ("Reasons::*", "Reasons$Table::*")
        program = ("--jdk", jvms.linux_jdk(version), "--", *FLAGS, "-cp", old_classes, "Reasons")
        text = hsdisctl("asm", *methods, "--why", "--explain", "--save", folder, *program).stdout
        answer = hsdisctl("asm", *methods, "--json", "--log", folder).stdout
        return text, by_name(json.loads(answer))

    return of


def reasons(compilation):
    return [each["message"] for loop in main_loops(compilation) for each in loop["why_scalar"]]


def test_a_loop_that_could_be_vectorised_has_a_reason_and_others_have_none(shown):
    _, code = shown(25)
    assert "converts between byte" in reasons(code["unpack"])[0]
    assert "unrolled by hand" in reasons(code["byHand"])[0]
    for name in ("roles", "chain", "await"):
        assert main_loops(code[name])
        assert reasons(code[name]) == []


@pytest.mark.parametrize("version", [8, 17, 25])
def test_a_loop_with_no_exit_names_the_field_that_it_does_not_read(shown, version):
    text, code = shown(version)
    assert "The loop has no exit. `ready` is read once, before it." in text
    assert [name for name, x in code.items() for loop in x["loops"] if loop["no_exit"]] == ["await"]


@pytest.mark.parametrize("version", [8, 17])
def test_the_remainder_of_doubles_is_a_call(shown, version):
    text, code = shown(version)
    assert set(main_loops(code["wrap"])[0]["calls"]) == {"SharedRuntime::drem"}
    assert "% on floating-point numbers is a call" in reasons(code["wrap"])[0]
    assert "Calls: no Java method, but the JVM's SharedRuntime::drem" in text


def test_a_call_on_a_side_path_says_so_and_has_its_class(shown):
    text, code = shown(17)
    loop = main_loops(code["seldom"])[0]
    assert (set(loop["callees"]), loop["may_skip_calls"]) == ({"Reasons::outOfLine"}, True)
    assert "one side calls Reasons::outOfLine" in reasons(code["seldom"])[0]
    assert "on a branch: Reasons::outOfLine" in text


def test_jmhs_own_loop_gets_no_verdict(shown):
    text, code = shown(25)
    loops = code["work_avgt_jmhStub"]["loops"]
    assert {(x["role"], x["vector_use"], len(x["why_scalar"])) for x in loops} == {
        ("harness", None, 0)
    }
    assert "No loops but the one in which JMH measures. Calls: Reasons::outOfLine" in text


def test_a_search_for_an_interface_is_marked(shown):
    scans = [line for line in shown(17)[0].splitlines() if "repne scas" in line]
    assert scans
    assert all("earch for an interface" in line for line in scans)


def test_a_class_that_is_being_initialised_is_named_as_the_cause(shown):
    (call,) = shown(8)[1]["<clinit>"]["call_sites"]
    assert "still being initialised" in call["message"]
    assert "another class" in call["next_step"]


def test_an_overflow_is_named_as_the_cause_of_its_traps(shown):
    assert "does not handle. Math::addExact overflows there." in shown(17)[0]


@pytest.fixture(scope="module")
def recent(hsdisctl, tmp_path_factory):
    jdk, classes = jvms.linux_jdk(21), tmp_path_factory.mktemp("recent")
    run(jdk / "bin/javac", "-d", classes, OWN_PROGRAMS / "recent/Recent.java")
    program = ("--jdk", jdk, "--", *FLAGS, "-XX:-UseFMA", "-cp", classes, "Recent")
    names = (f"Recent::{name}" for name in ("widen", "notConstant", "fused", "pending"))
    done = hsdisctl("asm", *names, "--brief", *program, status=1)
    return done.stdout.split("Recent::")[1:], done.stderr


def test_a_handle_with_other_types_is_told_from_one_that_is_not_constant(recent):
    widen, variable = (next(x for x in recent[0] if x.startswith(name)) for name in ("wid", "not"))
    assert "types differ from the handle's" in widen
    assert "not a constant" not in widen
    assert "not a constant" in variable


def test_a_missing_intrinsic_hides_the_troubles_of_its_java_code(recent):
    fused = next(each for each in recent[0] if each.startswith("fused"))
    assert "Math::fma. It runs as Java code, since UseFMA is off." in fused
    assert "not inlined" not in fused


def test_a_loop_inside_an_expression_is_to_be_moved_out(recent):
    assert "The loop runs inside an expression." in recent[1]
