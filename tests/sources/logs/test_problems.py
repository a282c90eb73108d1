"""A report on a whole log calls nothing ordinary a problem, and says what it could not judge."""

import re

from hsdisctl.analysis.decisions.problems import Problem
from hsdisctl.explain import calls
from hsdisctl.explain import problems as words
from hsdisctl.model.java.method import Method
from hsdisctl.model.java.names import parse
from hsdisctl.model.stack import Frame
from hsdisctl.model.task import CallSite, MissedCall, Receiver
from hsdisctl.render.problems import ProblemReport
from hsdisctl.sources.logs.compilelog.log import CompileLog
from hsdisctl.sources.logs.console import ConsoleLog
from tests.lab.cache import run
from tests.sources.logs.conftest import log_of

METHOD = Method("Cart", "total", "()I")


def test_loops_that_each_end_once_are_no_storm(hsdisctl, machine_jdk, tmp_path):
    loops = "for (int i = 0; i < 200_000; i++) sum += i ^ sum;" * 12
    (tmp_path / "Causes.java").write_text(
        f"public class Causes {{ static int sum; static void loops() {{ {loops} }}"
        " public static void main(String[] a) { loops(); } }"
    )
    run(machine_jdk / "bin/javac", tmp_path / "Causes.java")
    log = log_of(machine_jdk, tmp_path, tmp_path / "jit.log")
    assert sum(x.tier == 4 and bool(x.discarded) for x in CompileLog(log).compilations) >= 8
    assert "No JIT problem" in hsdisctl("explain", log).stdout


def test_without_c2_no_task_is_taken_for_c2s(hsdisctl, machine_jdk, causes, tmp_path):
    path = log_of(machine_jdk, causes, tmp_path / "jit.log", "-XX:TieredStopAtLevel=1")
    log = CompileLog(path)
    assert {log.task(each).compilation.tier for each in log.compilations} == {1}
    assert not list(log.top_uses(parse("Causes::inLine")))
    assert "C2 compiled nothing" in hsdisctl("explain", path).stdout


def test_missing_decisions_are_owned_up_to(causes_log, tmp_path):
    def notes(content):
        (tmp_path / "log").write_bytes(content)
        return list(ProblemReport(CompileLog(tmp_path / "log"), None).notes())

    content = causes_log.read_bytes()
    damaged = re.sub(rb"(<task [^\n]*Causes tooBig [^\n]*\n)", rb"\1<<\n", content)
    assert notes(content) == []
    assert notes(damaged) == [
        "C2's decisions on 1 method are missing or damaged, and were not judged."
    ]
    cut, missing = notes(content.partition(b"</tty>")[0])
    assert ("cut off" in cut, "were not judged" in missing) == (True, True)


def test_a_tag_that_lacks_its_end_costs_no_other(causes_log, tmp_path):
    broken = b"\n<make_not_entrant thread='1\n<nmethod "
    (tmp_path / "log").write_bytes(causes_log.read_bytes().replace(b"\n<nmethod ", broken))
    assert CompileLog(tmp_path / "log").compilations == CompileLog(causes_log).compilations


def missed(count, bci=1, compiled=METHOD):
    call = CallSite(
        bci, Method("Item", "price"), "direct", "hot method too big", count, bytecodes=400
    )
    return MissedCall(call, Frame(METHOD, bci), compiled)


def test_a_site_that_is_in_many_compilations_counts_once():
    copies = [missed(900), missed(800, compiled=Method("Shop", "sell")), missed(50, bci=9)]
    assert Problem("not-inlined", METHOD, missed=copies).calls == 950


def test_the_command_for_a_hidden_class_is_one_that_asm_understands():
    glue = Method("Cart$$Lambda/0x00007f4ee014cfd8", "test", "(Ljava/lang/Object;)Z")
    log = ConsoleLog()
    log.missed_calls = [missed(9, compiled=glue)]
    (problem,) = ProblemReport(log, None).as_json()
    assert parse(re.split("['\"]", problem["command"])[1]).matches(glue)


def test_a_class_that_the_profile_saw_never_has_no_share():
    seen = (Receiver("java.lang.Long", 0.001), Receiver("java.lang.Byte", 0.4))
    call = CallSite(1, METHOD, "virtual", receivers=seen)
    assert calls.receivers(call) == "Long under 1%, Byte 40%, others 60%"


def test_only_a_method_that_failed_for_its_size_is_to_be_split():
    def cure(reason):
        return words.fix_for(Problem("failed-compilation", METHOD, reason=reason))

    assert "Split" in cure("out of nodes parsing method")
    assert cure("not compilable (unbalanced monitors)") is None
