"""What the HotSpot driver reads from a run's folder. The logs and reports are written by hand."""

import json
import os
from types import SimpleNamespace

import pytest

from hsdisctl.bisect.hotspot import crashes
from hsdisctl.bisect.hotspot.driver import HotSpot
from hsdisctl.bisect.hotspot.flags import COMMAND, NO_VM_OUTPUT, QUIET
from hsdisctl.bisect.hotspot.logs import LOG_COMPILATION, Logs
from hsdisctl.bisect.hotspot.records import LogHead
from hsdisctl.bisect.model import Failure, Inlining, Outcome, Setup, Switch
from hsdisctl.model.compilers import C1, C2, JVMCI
from hsdisctl.model.java.method import Method
from hsdisctl.sources.logs.compilelog.log import CompileLog
from tests.bisect.test_hotspot import GRAAL, JDK_8, SERVER, log_of

A, B, C, D = (Method("a.Foo", name) for name in "abcd")
NAMES = "<type id='0' name='void'/><klass id='9' name='a/Foo'/>" + "".join(
    f"<method id='{number}' holder='9' name='{name}' return='0' bytes='5'/>"
    for number, name in enumerate("abcd", 1)
)
SWITCHED = Setup(switches=(Switch("-XX:-UseSuperWord"),))


def nmethod(number, name, compiler="c2", holder="a/Foo"):
    level = 3 if compiler == "c1" else 4
    made = f"compile_id='{number}' compiler='{compiler}' level='{level}'"
    return f"<nmethod {made} method='{holder} {name} ()V'/>"


def task(number, name, *calls):
    start = f"<task compile_id='{number}' method='a/Foo {name} ()V' bytes='5'>{NAMES}"
    return f"{start}{parsed(name, *calls)}<task_done success='1'/></task>"


def parsed(name, *calls):
    return f"<parse method='{' abcd'.index(name)}'>{''.join(calls)}<parse_done/></parse>"


def call(name, ending):
    return f"<bc bci='1'/><call method='{' abcd'.index(name)}' count='9'/>{ending}"


def inlined(name, *calls):
    return call(name, f"<inline_success reason='inline (hot)'/>{parsed(name, *calls)}")


def run_in(folder, *tags, changes=None, head=""):
    top, table = log_of(changes or {}, started=1).removesuffix("</hotspot_log>\n").split("\n", 1)
    body = "".join(tags).replace("><", ">\n<")
    folder.mkdir(exist_ok=True)
    text = f"{top}\n{head}{table}{body}\n</tty>\n</hotspot_log>\n"
    (folder / "jit-pid1.log").write_text(text)
    return Outcome(None, folder=folder)


def driver_after(run, options=()):
    driver = HotSpot(options)
    driver.collect(run.folder)
    driver.records(run.folder, [])
    driver.learn(run)
    return driver


@pytest.fixture
def busy(tmp_path):
    """C2 never finished c."""
    calls = inlined("b", inlined("c")), inlined("c"), call("d", "<intrinsic id='_max'/>")
    return run_in(
        tmp_path,
        *(nmethod(1, "b", "c1"), nmethod(2, "a"), nmethod(3, "b")),
        task(2, "a", *calls, call("a", "<inline_fail reason='too big'/>")),
        task(3, "b", inlined("d")),
        task(4, "c"),
    )


def test_each_compilers_methods_latest_first(busy):
    driver = driver_after(busy)
    assert (driver.compiled(busy, C2), driver.compiled(busy, C1)) == ((C, B, A), (B,))
    assert [Logs(busy.folder).has_code_by(each) for each in (C2, JVMCI)] == [True, False]


def test_callees_come_deepest_first_and_intrinsics_become_switches(busy):
    inlining = driver_after(busy).inlining(busy, C2, (A,))
    assert inlining.callees == (C, B)
    assert [(x.flag, x.per_method) for x in inlining.intrinsics] == [
        ("-XX:DisableIntrinsic=_max", True)
    ]
    assert Logs(busy.folder).inlined(C2) == {A: {B, C, D}, B: {C, D}}


def test_a_logged_run_prints_the_code_of_the_chosen_methods(tmp_path):
    logging = [*NO_VM_OUTPUT, LOG_COMPILATION, "-XX:+PrintFlagsFinal"]
    new, old = (driver_after(run_in(tmp_path, changes=each)) for each in ({}, JDK_8))
    assert new.flags(Setup(), tmp_path, with_log=True) == logging
    only = Setup(only=(A,), compiler=C2, form="pasted")
    printing = [QUIET, f"{COMMAND}print,a.Foo::a"]
    assert new.flags(only, tmp_path, True)[2:] == [
        *logging,
        "-XX:+DebugNonSafepoints",
        "-Xlog:os=off",
        *printing,
    ]
    assert old.flags(only, tmp_path, True)[2:] == [*logging, "-XX:+DebugNonSafepoints", *printing]
    assert new.flags(SWITCHED, tmp_path) == ["-XX:-UseSuperWord"]


def test_compilations_are_counted_in_the_first_run_and_wherever_there_must_be_none(tmp_path):
    usual = [
        "-XX:+UnlockDiagnosticVMOptions",
        "-XX:+LogVMOutput",
        f"-XX:LogFile={tmp_path}/jit-%p.log",
        f"-XX:ErrorFile={tmp_path}/hs_err_%p.log",
        f"-XX:ReplayDataFile={tmp_path}/replay_%p.log",
    ]
    first = [*usual[:3], LOG_COMPILATION, *usual[3:]]
    assert HotSpot([]).trial_flags(Setup(), tmp_path) == first
    assert HotSpot([], is_quiet=True).trial_flags(Setup(), tmp_path) == [*first, *NO_VM_OUTPUT]
    c2, graal = (driver_after(run_in(tmp_path, changes=each)) for each in ({}, GRAAL))
    assert c2.trial_flags(SWITCHED, tmp_path) == graal.trial_flags(Setup(), tmp_path) == usual
    assert (
        c2.trial_flags(Setup(tiers="none"), tmp_path)
        == graal.trial_flags(SWITCHED, tmp_path)
        == first
    )


def test_the_first_logged_run_says_where_the_jvm_is_and_how_it_is_set_up(tmp_path):
    run = run_in(tmp_path, changes={"TieredCompilation": "false"}, head="java.home=/opt/jdk\n")
    driver = driver_after(run, ["-Xmx1g", "-XX:+UseG1GC"])
    driver.collect(run_in(tmp_path).folder)
    driver.learn(run)
    assert (driver.home.as_posix(), driver.has_own_tuning) == ("/opt/jdk", True)
    assert driver.flags(Setup(tiers="quick"), tmp_path)[0] == "-XX:+TieredCompilation"
    assert not HotSpot(["-Xmx1g"]).has_own_tuning
    assert not HotSpot(None).has_own_tuning


def test_one_old_jvm_among_others_rules_out_the_newer_flags(tmp_path):
    (tmp_path / "jit-pid0.log").write_text(log_of(JDK_8, started=0))
    driver = HotSpot([])
    driver.collect(run_in(tmp_path).folder)
    driver.learn(Outcome(Failure("crash"), folder=tmp_path))
    assert not driver.limits_one_compiler
    assert "-XX:-CreateCoredumpOnCrash" not in driver.trial_flags(Setup(), tmp_path)


@pytest.mark.parametrize(
    ("later", "expected"), [("ab", True), ("abcd", True), ("a", False), ("bcd", False)]
)
def test_a_run_got_as_far_with_all_hot_methods_and_half_of_the_warm_ones(later, expected, tmp_path):
    warm = [nmethod(number, name, "c1") for number, name in enumerate("bcd", 2)]
    first = run_in(
        tmp_path / "1", nmethod(1, "a"), *warm, nmethod(5, "length", "c1", "java/lang/String")
    )
    second = run_in(tmp_path / "2", *(nmethod(*each, "c1") for each in enumerate(later, 1)))
    driver = driver_after(first)
    driver.collect(second.folder)
    assert driver.got_as_far(first, second) == expected
    assert not driver.got_as_far(second, second)


def test_graal_is_limited_by_excluding_what_its_own_log_shows(tmp_path):
    head = "<args>\n-XX:+UseJVMCICompiler\n</args>\njava.vm.specification.version=25\n"
    compiled = nmethod(1, "a", "jvmci"), nmethod(2, "b", "jvmci"), nmethod(3, "d", "c1")
    run = run_in(tmp_path, *compiled, changes=GRAAL | {"EagerJVMCI": "true"}, head=head)
    (log := tmp_path / "optimization-log").mkdir()
    invokes = [{"methodName": "a.Foo.c()"}, {"methodName": "java.lang.Object.<init>()"}]
    (log / "1").write_text(
        json.dumps({"inliningTree": {"methodName": "a.Foo.b()", "invokes": invokes}})
    )
    driver = driver_after(run)
    driver.flags(Setup(only=(A,), compiler=JVMCI), tmp_path)
    assert (tmp_path / "compile-commands.txt").read_text().split() == [
        "quiet",
        "exclude,a.Foo::b",
        "exclude,a.Foo::c",
    ]
    assert [
        driver.inlining(run, *x).callees[:1] for x in ((JVMCI, (B,)), (JVMCI, (A,)), (C1, (B,)))
    ] == [(C,), (), ()]
    assert "-Djdk.graal.OptimizationLog=Directory" in driver.flags(Setup(), tmp_path, with_log=True)
    of_graal, of_c1 = (driver.switches(x, Failure("exit"), Inlining())[0] for x in (JVMCI, C1))
    assert (of_graal[0].flag, of_c1) == ("-Djdk.graal.PartialEscapeAnalysis=false", ())
    assert driver.false_pass(SWITCHED, tmp_path) is None
    assert driver.stabilisers(flaky=True) == []


def test_what_the_vm_printed_leaves_out_what_we_asked_for(tmp_path):
    printed = (
        "### Excluding compile: a.Foo::a\n<print_nmethod compile_id='1'>\ncode\n</print_nmethod>\n"
        "Warning: SIGSEGV handler &lt;modified&gt;!\n<writer thread='1'/>\nlast"
    )
    run = run_in(tmp_path, printed, changes={"ImplicitNullChecks": "true"})
    driver = driver_after(run)
    assert driver.vm_output(tmp_path).strip() == "Warning: SIGSEGV handler <modified>!\nlast"
    assert driver.has_foreign_handler(run)
    assert driver.handler_check() == Setup(
        stabilisers=("-Xcheck:jni",), switches=(Switch("-XX:-ImplicitNullChecks"),)
    )
    plain = driver_after(run_in(tmp_path))
    assert (plain.has_foreign_handler(run), plain.handler_check().switches) == (False, ())


def test_a_logs_head_has_its_release_and_start():
    head = LogHead("<hotspot_log version='1' time_ms='17'>\njava.vm.specification.version=1.8\n")
    assert (head.release, head.started) == (8, 17)
    assert (LogHead("").release, LogHead("").started, LogHead("").record([]).pid) == (0, 0, 0)


BANNER = "# A fatal error has been detected by the Java Runtime Environment:\n#\n"
SIGNAL = "#  SIGSEGV (0xb) at pc=0x00007f0000001000, pid=1, tid=2\n#\n"
ASSERT = "#  Internal Error (loopnode.cpp:12), pid=1, tid=2\n#  guarantee(x) failed: bad\n#\n"
IN_VM = "# Problematic frame:\n# V  [libjvm.so+0x123]  Node::uncast()+0x4\n#\n"
THREAD = "\n---------------  T H R E A D  ---------------\n\n"
COMPILING = "Current CompileTask:\nC2:    100    7       4       a.Foo::a (9 bytes)\n\n"
FRAMES = "Java frames: (J=compiled Java code, j=interpreted, Vv=VM code)\n"
AT = "bytes) @ 0x00007f0000001000 [0x00007f0000000fc0+0x40]\n"
CALLERS = f"{FRAMES}J 6  a.Foo.c()V (0 {AT}j  a.Foo.d()V+1\nJ 7 c2 a.Foo.b()V (9 {AT}"


@pytest.mark.parametrize(
    ("report", "failure", "suspects"),
    [
        (
            SIGNAL + IN_VM + THREAD + COMPILING,
            (
                "compiler-crash",
                "SIGSEGV Node::uncast()",
                "crashes C2 (SIGSEGV) as it compiles a.Foo::a",
            ),
            (A,),
        ),
        (
            SIGNAL + THREAD + COMPILING,
            ("compiler-crash", "SIGSEGV ", "crashes C2 (SIGSEGV) as it compiles a.Foo::a"),
            (A,),
        ),
        (SIGNAL + IN_VM + THREAD + CALLERS, ("crash", "SIGSEGV", "crashes (SIGSEGV)"), (B,)),
        (SIGNAL + IN_VM, ("crash", "SIGSEGV", "crashes (SIGSEGV)"), ()),
        (
            ASSERT,
            (
                "crash",
                "check failure at loopnode.cpp:12",
                "crashes (check failure at loopnode.cpp:12)",
            ),
            (),
        ),
    ],
)
def test_a_crash_report_gives_the_fault_and_a_suspect(report, failure, suspects, tmp_path):
    (tmp_path / "hs_err_1.log").write_text(BANNER + report)
    found, named = crashes.read(tmp_path, "")
    assert ((found.kind, found.mark, found.message), named) == (failure, suspects)


def test_the_files_of_the_first_crash_go_in_the_report(tmp_path):
    for name, time in (("hs_err_1.log", 20), ("hs_err_2.log", 10)):
        (tmp_path / name).write_text(name)
        os.utime(tmp_path / name, (time, time))
    files = [(x.name, x.content) for x in crashes.report_files(tmp_path)]
    assert files == [("hs_err.log", b"hs_err_2.log")]


def test_a_callee_counts_at_its_deepest_place(tmp_path):
    calls = inlined("d"), inlined("b", inlined("c")), inlined("c")
    run = run_in(tmp_path, nmethod(1, "a"), task(1, "a", *calls))
    assert Logs(run.folder).inlining(C2, (A,)).callees == (C, D, B)


def test_a_method_that_was_compiled_twice_counts_at_its_latest(tmp_path):
    run = run_in(tmp_path, nmethod(3, "a"), nmethod(1, "a"), nmethod(2, "b"))
    assert Logs(run.folder).compiled(C2) == (A, B)


def test_an_intrinsic_without_an_id_is_no_switch(tmp_path):
    run = run_in(tmp_path, nmethod(1, "a"), task(1, "a", call("d", "<intrinsic id='odd'/>")))
    assert Logs(run.folder).inlining(C2, (A,)) == Inlining()


def test_the_culprits_intrinsics_are_among_the_likely_switches(busy):
    driver = driver_after(busy)
    likely, *_ = driver.switches(C2, Failure("exit"), driver.inlining(busy, C2, (A,)))
    assert [x.flag for x in likely] == ["-XX:-UseSuperWord", "-XX:DisableIntrinsic=_max"]


def test_without_directives_the_logged_run_says_what_to_let_in_and_keep_out(tmp_path):
    compiled = nmethod(1, "a"), nmethod(2, "d", "c1"), task(1, "a", inlined("b"))
    driver = driver_after(run_in(tmp_path, *compiled, changes=JDK_8))
    driver.flags(Setup(only=(A,), compiler=C2), tmp_path)
    written = (tmp_path / "compile-commands.txt").read_text().replace("a.Foo::", "")
    assert written.split() == ["quiet", "compileonly,a", "compileonly,b", "exclude,d"]


def test_the_users_directives_file_is_read(tmp_path):
    (own := tmp_path / "own").write_text('{"match": "mine::*"}')
    driver = driver_after(run_in(tmp_path, changes={"CompilerDirectivesFile": own}))
    driver.flags(Setup(only=(), compiler=C2), tmp_path)
    assert json.loads((tmp_path / "directives.json").read_text())[0] == {"match": "mine::*"}


def test_a_later_jvm_that_ran_no_program_is_not_the_users(tmp_path):
    version = log_of(GRAAL, started=2).replace("<tty>", "<launcher>\nSUN_STANDARD\n<tty>")
    (tmp_path / "jit-pid2.log").write_text(version)
    assert driver_after(run_in(tmp_path)).top_compiler == C2


@pytest.mark.parametrize(
    ("option", "launcher", "is_graal"),
    [
        ("+UseGraalJIT", "", True),
        ("+EnableJVMCIProduct", "", True),
        ("+UseGraalJIT", "<launcher>\nSUN_STANDARD\n", False),
        ("-UseGraalJIT", "", False),
    ],
)
def test_graal_is_asked_for_its_log_if_a_program_ran_on_it(option, launcher, is_graal, tmp_path):
    head = f"<args>\n-XX:{option}\n</args>\n{launcher}java.vm.specification.version=25\n"
    (driver := HotSpot([])).collect(run_in(tmp_path, head=head).folder)
    driver.records(tmp_path, [])
    given = driver.flags(Setup(), tmp_path, with_log=True)
    assert ("-Djdk.graal.OptimizationLog=Directory" in given) is is_graal


def test_a_report_file_is_believed_before_the_output(tmp_path):
    (tmp_path / "hs_err_1.log").write_text(BANNER + SIGNAL)
    assert crashes.read(tmp_path, BANNER + ASSERT)[0].mark == "SIGSEGV"


def test_the_replay_file_follows_the_crash_report(tmp_path):
    for name in ("replay_1.log", "hs_err_1.log"):
        (tmp_path / name).touch()
    files = HotSpot([]).report_files(Outcome(None, folder=tmp_path), None)
    assert [(x.name, x.has_values) for x in files] == [("hs_err.log", True), ("replay.log", True)]


def test_a_report_that_is_cut_short_is_a_crash_of_no_signal(tmp_path):
    failure, suspects = crashes.read(tmp_path, BANNER)
    assert (failure.mark, failure.message, suspects) == ("no signal", "crashes (no signal)", ())


def test_a_compilers_frame_without_a_symbol_adds_nothing_to_the_mark(tmp_path):
    report = BANNER + SIGNAL + IN_VM.replace("  Node::uncast()+0x4", "") + THREAD + COMPILING
    assert crashes.read(tmp_path, report)[0].mark == "SIGSEGV "


def test_a_jvm_that_listed_no_flags_is_passed_over(tmp_path):
    (tmp_path / "jit-pid2.log").write_text(log_of(dict.fromkeys(SERVER), started=2))
    driver = driver_after(run_in(tmp_path))
    assert (driver.top_compiler, driver.limits_one_compiler) == (C2, True)


def test_overloads_are_one_suspect_and_ids_give_the_order(tmp_path):
    overload = nmethod(9, "a").replace("()V", "(I)V")
    run = run_in(tmp_path, nmethod(1, "a"), nmethod(2, "b"), overload, nmethod(16, "c"))
    assert Logs(run.folder).compiled(C2) == (C, A, B)


def test_only_the_guilty_compilers_code_of_the_culprit_is_asked_for(busy, monkeypatch):
    monkeypatch.setattr(CompileLog, "blocks", lambda log, wanted: {x: x.id for x in wanted})
    assert list(driver_after(busy).code(busy, C2, (B,))) == [3]


def test_what_graal_inlined_at_any_depth_belongs_to_the_compiled_method(tmp_path):
    (log := tmp_path / "optimization-log").mkdir()
    callee = {"methodName": "a.Foo.b()", "invokes": [{"methodName": "a.Foo.c()"}]}
    tree = {"methodName": "a.Foo.a()", "invokes": [callee]}
    (log / "1").write_text(json.dumps({"inliningTree": tree}))
    assert [Logs(tmp_path).inlining(JVMCI, (x,)).callees for x in (A, B)] == [(C, B), ()]


@pytest.mark.parametrize(("ending", "is_moved"), [("", True), ("</hotspot_log>\n", False)])
def test_the_parts_of_a_killed_jvms_log_join_the_run(ending, is_moved, tmp_path, monkeypatch):
    (part := tmp_path / "hs_c1_pid1.log").touch()
    log = SimpleNamespace(thread_files=[part])
    monkeypatch.setattr("hsdisctl.bisect.hotspot.logs.CompileLog", lambda path: log)
    (folder := tmp_path / "run").mkdir()
    (folder / "jit-pid1.log").write_text(f"<hotspot_log version='160 1'>\n{ending}")
    Logs(folder)
    assert (folder / part.name).exists() is is_moved
