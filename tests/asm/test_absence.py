"""Never, none and no problem are said only where the source proves them."""

import re
from pathlib import Path
from random import Random

import pytest

from hsdisctl.asm.answer import answer, keep
from hsdisctl.asm.question import Question, Subject
from hsdisctl.errors import InputError
from hsdisctl.listing import source
from hsdisctl.model.java.names import parse
from hsdisctl.render.problems import ProblemReport, reports_on
from hsdisctl.sources.logs.compilelog.log import CompileLog
from hsdisctl.sources.logs.scan import scan
from tests.asm.support import OWN_PROGRAMS, ask, ask_log, own
from tests.lab import jvms
from tests.lab.cache import run
from tests.sources.logs.conftest import LOGGING

UNKNOWN = {"not-printed", "not-compiled", "cut-short"}
PRINTING = ("-Xbatch", "-XX:CompileCommand=print,*Codec::s*")
UNWANTED = (
    *(b"<nmethod", b"<task", b"<task_queued", b"level='3'", b"compiler='c2'", b"osr"),
    *(b"Codec size", b"Codec small", b"lukewarm"),
)
QUESTIONS = [
    ("Codec::neverCalled", {}),
    ("Codec::lukewarm", {}),
    ("Codec::size", {}),
    ("Codec::size", {"tier": 3}),
    ("Codec::small", {}),
    ("Codec::small", {"osr": True}),
    ("Codec::sumSmall", {}),
    ("Codec::sumSmall", {"tier": 3}),
    ("Codec::calledOnce", {"osr": True}),
    ("Codec::decode(byte[], int)", {}),
    ("Codec::decod", {}),
    ("Math::sqrt", {}),
]


@pytest.fixture(scope="module")
def log_of(machine_jdk, classes, tmp_path_factory):
    def logged(*arguments, logging=LOGGING):
        log = tmp_path_factory.mktemp("log") / "jit.log"
        run(machine_jdk / "bin/java", *logging, f"-XX:LogFile={log}", "-cp", classes, *arguments)
        return log

    return logged


@pytest.fixture(scope="module")
def log(log_of):
    return log_of(*PRINTING, "com.acme.Codec")


def cause(found):
    return found["missing"][0]["cause"] if found["missing"] else None


def answers(path):
    subject = Subject("log", "it", [CompileLog(path)])
    return [ask(subject, name, **options) for name, options in QUESTIONS]


@pytest.fixture(scope="module")
def whole(log):
    return answers(log)


def report(path):
    return str(list(ProblemReport(CompileLog(path), path).lines()))


def test_a_whole_log_proves_its_causes(whole):
    assert [cause(each) for each in whole] == [
        *("never-hot", "never-hot", "trivial", "other-tier", None, "inlined"),
        *(None, None, None, None, "no-such-method", "intrinsic"),
    ]


def shortened(lines, seed):
    """As people shorten a log: with `grep -v`, `head` or `tail`, or by cutting out a stretch."""
    if seed < len(UNWANTED):
        return [line for line in lines if UNWANTED[seed] not in line]
    start, end = sorted(Random(seed).sample(range(len(lines)), 2))
    return [lines[:start], lines[start:], lines[:start] + lines[end:]][seed % 3]


def decisions(compilation):
    return [(each["callee"], each["kind"]) for each in compilation["call_sites"]]


def assert_no_other_claim(part, truth):
    has_only_copies = truth["compilations"] and not own(truth)
    assert cause(part) in {cause(truth), *UNKNOWN, *(["inlined"] if has_only_copies else [])}
    known = {each["compile_id"]: each for each in own(truth)}
    for each in own(part):
        if not (same := known.get(each["compile_id"])):
            continue  # an earlier compilation, which is all that is left
        for key in ("intrinsic", "superseded"):
            assert each[key] in (None, same[key]), key
        assert each["call_sites"] is None or decisions(each) == decisions(same)
        for key in ("inlined_into", "deoptimizations"):
            assert each[key] != [] or same[key] == [], key


@pytest.mark.parametrize(
    "seed", [*range(21), *(pytest.param(x, marks=pytest.mark.lab) for x in range(21, 90))]
)
def test_a_part_of_a_log_makes_no_other_claim_than_the_whole(log, whole, tmp_path, seed):
    lines = log.read_bytes().splitlines(keepends=True)
    (tmp_path / "part").write_bytes(b"".join(shortened(lines, seed)))
    for part, truth in zip(answers(tmp_path / "part"), whole, strict=True):
        assert_no_other_claim(part, truth)


@pytest.mark.parametrize(
    ("name", "tier"), [("Codec::s*", None), ("Codec::small", None), ("Codec::sumSmall", 3)]
)
def test_a_saved_recording_makes_no_other_claim_than_its_log(log, whole, tmp_path, name, tier):
    question = Question((parse(name),), tier, needs_code=True)
    keep(answer(question, Subject("log", "it", [CompileLog(log)])), question, tmp_path)
    for (asked, options), truth in zip(QUESTIONS, whole, strict=True):
        found = ask_log(tmp_path, asked, **options)
        assert cause(found) in (None, "not-printed")
        assert_no_other_claim(found, truth)


def test_a_log_of_the_jvms_output_alone_has_its_code(log_of):
    output_only = ("-XX:+UnlockDiagnosticVMOptions", "-XX:+LogVMOutput")
    log = log_of(*PRINTING, "com.acme.Codec", logging=output_only)
    (found,) = own(ask_log(log, "Codec::sumSmall"))
    assert (found["tier"], found["call_sites"], bool(found["loops"])) == (4, None, True)
    assert cause(ask_log(log, "Codec::decode")) == "not-printed"


def test_a_header_that_jdk_11_puts_after_other_text():
    (found,) = own(ask_log(Path(__file__).parent / "logs/jdk11-console.log", "Tally::plus"))
    assert (found["tier"], found["instructions"][0]["text"].split()[0]) == (4, "lea")


def test_a_method_that_still_waited_for_c2_did_get_hot(log, tmp_path):
    text = log.read_text()
    ids = re.findall(r"<nmethod compile_id='(\d+)' [^>]*compiler='c2'[^>]*Codec calledOnce", text)
    for id_ in ids:  # as if the JVM had ended first
        text = re.sub(rf"(?s)<task compile_id='{id_}'.*?</task>\n", "", text)
        text = re.sub(rf"<nmethod compile_id='{id_}'.*\n", "", text)
    (tmp_path / "log").write_text(text)
    assert "was queued" in ask_log(tmp_path / "log", "Codec::calledOnce")["missing"][0]["message"]


def test_a_full_code_cache_comes_before_a_cold_method(log, tmp_path):
    full = "<code_cache_full total_blobs='937' nmethods='550' stamp='5.040'/>\n</tty>"
    (tmp_path / "log").write_text(log.read_text().replace("</tty>", full))
    assert cause(ask_log(tmp_path / "log", "Codec::lukewarm")) == "code-cache-full"


@pytest.mark.lab
def test_a_program_that_fills_the_code_cache(asm, tmp_path):
    home = jvms.linux_jdk(17)
    run(home / "bin/javac", "-d", tmp_path, OWN_PROGRAMS / "absence/Crowded.java")
    small = ("-XX:ReservedCodeCacheSize=2500k", "-XX:-UseCodeCacheFlushing")
    program = ("-XX:TieredStopAtLevel=1", *small, "-cp", tmp_path, "Crowded")
    found = asm("Crowded::mix", "--tier", "1", "--", *program, jdk=home, status=1)
    assert cause(found) == "code-cache-full"


def test_the_flags_of_one_jvm_say_nothing_of_another(log_of, log, tmp_path):
    interpreted = log_of("-Xint", "-version")
    assert cause(ask_log(interpreted, "Foo::add")) == "jit-off"
    killed = log.read_bytes().partition(b"<nmethod ")[0]
    (tmp_path / "both").write_bytes(killed + interpreted.read_bytes())
    assert cause(ask_log(tmp_path / "both", "Foo::add")) == "cut-short"


def test_an_inherited_method_goes_by_the_class_that_declares_it(log):
    (missing,) = ask_log(log, "com.acme.Codec::toString")["missing"]
    assert missing["next_step"] == "Ask for java.lang.Object::toString."


def test_a_huge_method_that_leaves_no_trace_in_the_log(log_of, machine_jdk, tmp_path):
    (tmp_path / "Huge.java").write_text(
        f"class Huge {{ static int f(int x) {{ {'x = x * 31 + 12345;' * 1000} return x; }}"
        "public static void main(String[] a) { for (int i = 0; i < 400; i++) f(i); } }"
    )
    run(machine_jdk / "bin/javac", "-J-XX:TieredStopAtLevel=1", tmp_path / "Huge.java")
    log = log_of("-cp", tmp_path, "-Xshare:off", "Huge")
    assert "Huge::f is too large" in report(log)
    assert cause(ask_log(log, "Huge::f")) == "too-big"
    (tmp_path / "Huge.class").unlink()
    assert "No JIT problem" not in report(log)
    assert cause(ask_log(log, "Huge::f")) == "not-compiled"


def test_a_recording_with_a_merge_conflict_is_called_damaged(log, tmp_path):
    question = Question((parse("Codec::sumSmall"),))
    saved = keep(answer(question, Subject("log", "it", [CompileLog(log)])), question, tmp_path)
    (tmp_path / "copy.json").write_bytes(b"<<<<<<< HEAD\n" + saved.read_bytes())
    with pytest.raises(InputError, match="not a whole recording"):
        ask_log(tmp_path / "copy.json", "Codec::sumSmall")


def test_joined_logs_are_judged_apart(log, tmp_path):
    (both := tmp_path / "both").write_bytes(2 * log.read_bytes())
    with source.open_log(both) as stream, scan(source.read_text(stream), both) as (logs, _):
        reports = reports_on(logs, None)
        assert [each.as_json() for each in reports] == 2 * [
            ProblemReport(CompileLog(log), None).as_json()
        ]
        assert "JVM 2" in str(list(reports[1].lines()))


def test_no_problem_takes_a_whole_log(log_of, tmp_path):
    log = log_of("-Xbatch", "Foo")
    assert "No JIT problem shows" in report(log)
    lines = log.read_text().splitlines(keepends=True)
    without_foo = [line for line in lines if "Foo add" not in line]
    for part in (lines[50:], lines[:-50], without_foo):
        (tmp_path / "part").write_text("".join(part))
        assert "is unknown" in report(tmp_path / "part")
