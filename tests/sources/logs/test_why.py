"""Cause and cure: a method with a problem gets the answer, and its mended twin does not."""

import json
import shlex

import pytest

from tests.asm.support import PROGRAMS
from tests.lab import jvms
from tests.lab.cache import run
from tests.sources.logs.conftest import CAUSES, compile_causes, log_of

SOURCE = (PROGRAMS / "Causes.java").read_text().splitlines()


def line_marked(name):
    return next(number for number, text in enumerate(SOURCE, 1) if text.endswith(f"// {name}"))


def lines(entry):
    return [frame["line"] for frame in entry["source"]]


@pytest.fixture(
    scope="module",
    params=[None, *(pytest.param(each, marks=pytest.mark.lab) for each in (8, 17, 21, 25, 27))],
)
def answers(request, hsdisctl, machine_jdk, tmp_path_factory):
    """By method, its own compilation."""
    jdk = jvms.linux_jdk(request.param) if request.param else machine_jdk
    classes = compile_causes(jdk, tmp_path_factory.mktemp("causes"))
    said = hsdisctl("asm", "--json", "--jdk", jdk, "Causes::*", "--", "-cp", classes, *CAUSES)
    compilations = reversed(json.loads(said.stdout)["compilations"])
    return {each["method"].removeprefix("Causes::"): each for each in compilations}


def test_each_answer_comes_with_its_cause_and_goes_with_its_cure(answers):
    for check in (megamorphic, too_big, escapes, boxes, locks, traps):
        check(answers)


def megamorphic(answers):
    (call,) = answers["megamorphic"]["call_sites"]
    assert (call["callee"], call["inlined"], call["hot"]) == ("Causes$Shape::area", False, True)
    assert [round(each["share"], 1) for each in call["receivers"]] == [0.3, 0.3]
    assert lines(call) == [line_marked("megamorphic")]
    (call,) = answers["megamorphicMended"]["call_sites"]
    assert (call["callee"], call["inlined"]) == ("Causes$Square::area", True)


def too_big(answers):
    (call,) = answers["tooBig"]["call_sites"]
    assert (call["inlined"], call["reason"]) == (False, "hot method too big")
    assert "351 bytes, and FreqInlineSize is 325" in call["message"]
    assert [each["inlined"] for each in answers["tooBigMended"]["call_sites"]] == [True]


def escapes(answers):
    for name, is_gone in (("escapes", False), ("escapesMended", True)):
        (point,) = answers[name]["allocations"]
        assert (point["type"], point["eliminated"]) == ("Causes$Point", is_gone)
        assert lines(point) == [line_marked(name)]
        assert (point["kept_by"] or {}).get("callee") == (None if is_gone else "Causes::outOfLine")


def boxes(answers):
    for name, is_gone in (("boxes", False), ("boxesMended", True)):
        (box,) = answers[name]["allocations"]
        assert (box["kind"], box["type"], box["eliminated"]) == (
            "box",
            "java.lang.Integer",
            is_gone,
        )
        assert lines(box) == [line_marked(name)]


def locks(answers):
    (lock,) = answers["locks"]["locks"]
    assert (lock["eliminated"], lines(lock)) == (False, [line_marked("locks")])
    assert [each["eliminated"] for each in answers["locksMended"]["locks"]] == [True]


def traps(answers):
    (trap,) = answers["trapsOnce"]["deoptimizations"]
    assert (trap["reason"], trap["count"]) == ("unstable_if", 1)
    assert lines(trap) == [line_marked("trapsOnce")]
    assert len(answers["storm"]["deoptimizations"]) == 12
    assert [name for name, each in answers.items() if each["deoptimization_storm"]] == ["storm"]
    # Both have traps compiled in, which never fired.
    assert answers["trapsOnceMended"]["deoptimizations"] == []
    assert answers["stormMended"]["deoptimizations"] == []


def test_the_default_view_has_only_what_costs(hsdisctl, causes_log):
    def shown(*words):
        return hsdisctl("asm", *words, "--brief", "--log", causes_log).stdout

    assert "probably escapes into Causes::outOfLine" in shown("Causes::escapes")
    assert "eliminated" not in shown("Causes::escapesMended")
    assert "eliminated  new Causes$Point" in shown("Causes::escapesMended", "--why")


def problems_in(hsdisctl, log):
    found = json.loads(hsdisctl("explain", "--json", log).stdout)["jit_problems"]
    return [each for each in found if each["own_code"]]


def test_a_log_is_ranked_and_each_command_shows_its_problem(hsdisctl, causes_log):
    storm, *calls = problems_in(hsdisctl, causes_log)
    assert (storm["id"], storm["method"]) == ("deoptimization-storm", "Causes::storm")
    assert {(each["id"], each["method"]) for each in calls} == {
        ("megamorphic-call", "Causes::megamorphic"),
        ("not-inlined", "Causes::big"),
        ("not-inlined", "Causes::outOfLine"),
    }
    assert "lost its C2 code 12 times" in hsdisctl(*shlex.split(storm["command"])[1:]).stdout
    for each in calls:
        assert each["callee"] in hsdisctl(*shlex.split(each["command"])[1:]).stdout


FEW_NODES = "-XX:MaxNodeLimit=1000 -XX:NodeLimitFudgeFactor=400"
SMALL_CACHE = (
    "-XX:ReservedCodeCacheSize=1500k -XX:InitialCodeCacheSize=500k -XX:-UseCodeCacheFlushing -Xcomp"
)


@pytest.mark.parametrize(
    ("flags", "expected"), [(FEW_NODES, "failed-compilation"), (SMALL_CACHE, "code-cache-full")]
)
@pytest.mark.lab
def test_a_jit_that_gave_up_comes_first(hsdisctl, machine_jdk, causes, tmp_path, flags, expected):
    log = log_of(machine_jdk, causes, tmp_path / "jit.log", *flags.split())
    assert problems_in(hsdisctl, log)[0]["id"] == expected


@pytest.mark.lab
def test_a_method_too_huge_to_compile_is_found_through_its_caller(hsdisctl, machine_jdk, tmp_path):
    (tmp_path / "Causes.java").write_text(
        "public class Causes {"
        f" static int huge(int x) {{ if (x < 0) {{ {'x = x * 31 + 7;' * 1100} }} return x; }}"
        " static int caller(int x) { return huge(x); }"
        " public static void main(String[] a) { for (int i = 0; i < 50_000; i++) caller(i); } }"
    )
    run(machine_jdk / "bin/javac", tmp_path / "Causes.java")
    (problem,) = problems_in(hsdisctl, log_of(machine_jdk, tmp_path, tmp_path / "jit.log"))
    assert (problem["id"], problem["method"]) == ("huge-method", "Causes::huge")


def test_console_output_gives_what_it_can(hsdisctl, machine_jdk, causes, tmp_path):
    flags = ("-XX:+UnlockDiagnosticVMOptions", "-XX:+PrintCompilation", "-XX:+PrintInlining")
    (tmp_path / "out").write_text(run(machine_jdk / "bin/java", *flags, "-cp", causes, *CAUSES))
    assert {(each["id"], each["method"]) for each in problems_in(hsdisctl, tmp_path / "out")} == {
        ("deoptimization-storm", "Causes::storm"),
        ("megamorphic-call", "Causes$Shape::area"),
        ("not-inlined", "Causes::big"),
    }


def test_a_stub_follows_the_programs_flags_and_runs_no_program(hsdisctl):
    def code(*arguments):
        said = hsdisctl("asm", "--json", "--stub", "jint_disjoint_arraycopy", "--", *arguments)
        stubs = json.loads(said.stdout)["stubs"]
        assert all("jint_disjoint_arraycopy" in each["name"] for each in stubs)
        return [each["text"] for stub in stubs for each in stub["instructions"]]

    without_avx = code("-XX:UseAVX=0", "NoSuchClass")
    assert any(text.startswith("ret") for text in without_avx)
    assert not any("%ymm" in text for text in without_avx)
    assert any("%ymm" in text for text in code("-XX:UseAVX=2"))
    assert "nearly: " in hsdisctl("asm", "--stub", "jint_disjiont_arraycopy", status=2).stderr


def test_json_says_when_the_log_is_cut_off(hsdisctl, causes_log, tmp_path):
    (tmp_path / "cut.log").write_bytes(causes_log.read_bytes().partition(b"</tty>")[0])
    whole, cut = (hsdisctl("explain", "--json", x) for x in (causes_log, tmp_path / "cut.log"))
    assert json.loads(whole.stdout)["jit_notes"] == []
    assert "cut off" in json.loads(cut.stdout)["jit_notes"][0]
