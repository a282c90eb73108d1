"""Setups as OpenJ9's -Xjit options, and what its logs and crash reports say. No VM is started."""

import pytest

from hsdisctl.bisect.driver import EMBEDDED, JvmRecord
from hsdisctl.bisect.model import Failure, Inlining, Outcome, Setup
from hsdisctl.bisect.openj9 import OpenJ9
from hsdisctl.errors import InputError
from hsdisctl.jdk import xjit
from hsdisctl.model.compilers import OPENJ9
from hsdisctl.model.java.method import Method

WORK, HELPER, LAMBDA = (
    Method("a.Foo", "work"),
    Method("a.Foo", "helper"),
    Method("a.Foo$$Lambda*", "run"),
)
VERBOSE_LOG = """\
+ (cold) a/Foo.work(I)V @ 00007F01-00007F02
+ (warm) a/Foo$$Lambda/0x0000000012345678.run()V @ 00007F03-00007F04
+ (hot) a/Foo.work(J)V @ 00007F05-00007F06
#INL: #0: 1a2b3c #-1 inlined 00AB@4 -> 00CD bcsz=9 a/Foo.helper()I
#INL: #1: 4d5e6f #0 inlined 00CD@1 -> 00EF bcsz=5 a/Bar.size()I
 (warm) Compiling a/Foo.helper()I  OrdinaryMethod
"""
ONLY_WORK, COLD = {"only": (WORK,), "form": "pasted"}, {"settings": ("optLevel=cold",)}
LIMIT = "limit={a/Foo.work(*}"


@pytest.fixture
def logged(tmp_path):
    (tmp_path / "vlog.20260101.1").write_text(VERBOSE_LOG)
    return Outcome(None, folder=tmp_path)


@pytest.fixture
def flags_of(logged):
    def flags(setup, own=(), with_log=False):
        driver = OpenJ9(own)
        driver.compiled(logged, OPENJ9)
        given = driver.flags(Setup(**setup), logged.folder, with_log)
        return " ".join(given).replace(str(logged.folder), "RUN")

    return flags


@pytest.mark.parametrize(
    ("setup", "own", "expected"),
    [
        ({}, ["-Xjit:count=5"], ""),
        ({"tiers": "none", **COLD}, [], "-Xint"),
        ({"stabilisers": ("-Xnoaot",)}, None, "-Xnoaot"),
        ({"stabilisers": ("-Xnoaot", "count=0")}, [], "-Xnoaot -Xjit:count=0"),
        ({"stabilisers": ("count=0",)}, None, "-XX:+MergeCompilerOptions -Xjit:count=0"),
        ({"stabilisers": ("count=0",)}, ["-Xjit:COUNT=5,bcount=1"], "-Xjit:bcount=1,count=0"),
        ({"excluded": (WORK, HELPER)}, [], "-Xjit:exclude={a/Foo.work(*|a/Foo.helper(*}"),
        (
            {"excluded": (WORK,)},
            ["-Xjit:exclude={B.*}"],
            "-Xjit:exclude={B.*},exclude={a/Foo.work(*}",
        ),
        ({"not_inlined": (HELPER,)}, [], "-Xjit:dontInline={a/Foo.helper(*}"),
        ({"only": ()}, [], "-Xjit:limit={NoSuchClass.noSuchMethod(*}"),
        (ONLY_WORK, ["-Xjit:limit={B.*},limitFile=x,count=1"], f"-Xjit:count=1,{LIMIT}"),
        (ONLY_WORK, ["-Xjit:limit={B.*}(count=1)"], f"-Xjit:{{B.*}}(count=1),{LIMIT}"),
        (COLD, ["-Xjit:limit={B.*}"], "-Xjit:limit={B.*},optLevel=cold"),
        (ONLY_WORK | COLD, [], f"-Xjit:{LIMIT},optLevel=cold"),
        ({"scope": (WORK,), **COLD}, [], "-Xjit:{a/Foo.work(*}(optLevel=cold)"),
        (ONLY_WORK | COLD, None, f"{xjit.MERGE} -Xjit:{LIMIT},{{a/Foo.work(*}}(optLevel=cold)"),
    ],
)
def test_the_flags_of_a_setup(setup, own, expected, flags_of):
    assert flags_of(setup, own) == expected


def test_a_setting_joins_the_last_of_the_users_sets_that_matches(flags_of):
    own = "{a/*}(bcount=1),{B.*|a/Foo.w*}(optLevel=hot,count=7),{C.*}(count=9)"
    ours = "{a/Foo.work(*}(count=7,optLevel=cold)"
    assert flags_of(ONLY_WORK | COLD, [f"-Xjit:{own}"]) == f"-Xjit:{own},{LIMIT},{ours}"


def test_only_a_logged_run_of_some_methods_is_traced(flags_of):
    log = "verbose={compileStart|compileEnd|inlining},vlog=RUN/vlog"
    traced = f"-Xjit:{LIMIT},traceFull,log=RUN/trace,{log}"
    assert flags_of({}, with_log=True) == f"-Xjit:{log}"
    assert flags_of(ONLY_WORK, with_log=True) == traced
    assert flags_of(ONLY_WORK, None, with_log=True) == f"{xjit.MERGE} {traced}"
    assert "(optLevel=cold,traceFull,log=RUN/trace0)" in flags_of(ONLY_WORK | COLD, None, True)


def test_a_limit_file_has_each_overload_and_a_pattern_for_a_hidden_class(flags_of, tmp_path):
    assert flags_of({"only": (WORK, LAMBDA)}) == "-Xjit:limitFile=RUN/limit.txt"
    assert (tmp_path / "limit.txt").read_text().splitlines() == [
        "+ (warm) a/Foo.work(I)V ",
        "+ (warm) a/Foo.work(J)V ",
        "+ (warm) {a/Foo$$Lambda*.run(*} ",
    ]


def test_options_in_variables_count_unless_a_later_one_replaces_them(flags_of, monkeypatch):
    monkeypatch.setenv("OPENJ9_JAVA_OPTIONS", "-Xjit:count=1")
    assert flags_of(COLD) == "-Xjit:count=1,optLevel=cold"
    assert flags_of(COLD, ["-Xjit:bcount=2"]) == "-Xjit:bcount=2,optLevel=cold"
    assert flags_of(COLD, ["-Xjit:bcount=2", xjit.MERGE]) == "-Xjit:count=1,bcount=2,optLevel=cold"


def test_a_limit_replaces_the_users_own_xjit():
    own = ["-Xmx1g", "-Xjit:count=1"]
    assert OpenJ9(own).own_options(Setup(), own) == own
    assert OpenJ9(own).own_options(Setup(only=()), own) == ["-Xmx1g"]


def test_a_comma_would_end_a_path(tmp_path):
    with pytest.raises(InputError, match="cannot take the path"):
        OpenJ9([]).flags(Setup(), tmp_path / "a,b")


def test_the_latest_compilations_and_deepest_callees_come_first(logged):
    driver = OpenJ9([])
    assert driver.compiled(logged, OPENJ9) == (HELPER, WORK, LAMBDA)
    assert driver.inlining(logged, OPENJ9, (WORK,)) == Inlining((Method("a.Bar", "size"), HELPER))


def test_what_openj9_cannot_show(logged):
    driver = OpenJ9([])
    assert not driver.got_as_far(logged, logged)
    assert not driver.has_foreign_handler(logged)
    assert (driver.has_own_tuning, driver.limits_one_compiler) == (False, False)


def test_the_tunables_begin_with_no_optimisation():
    lowest = [(each.setting(0), each.per_method) for each in OpenJ9.tunables]
    assert lowest == [
        ("optLevel=noOpt", True),
        ("lastOptIndex=-1", False),
        ("lastOptSubIndex=0", False),
    ]


@pytest.mark.parametrize(
    ("line", "kind", "message"),
    [
        ("Module=libj9vm.so", "crash", "crashes (Bus error)"),
        (
            "Compiled_method=a/Foo.work(I)V",
            "crash",
            "crashes (Bus error) in the compiled code of a.Foo::work",
        ),
        (
            "Method_being_compiled=a/Foo.work(I)V",
            "compiler-crash",
            "crashes the compiler (Bus error) as it compiles a.Foo::work",
        ),
    ],
)
def test_a_crash_report(line, kind, message, tmp_path):
    before = "Compiled_method=a/Old.one()V\n"
    output = f"{before}Unhandled exception\nType=Bus error vmState=0x00000000\n{line}\n"
    failure, suspects = OpenJ9([]).crash(tmp_path, output)
    assert (failure, failure.message) == (Failure(kind, "Bus error"), message)
    assert suspects == ((WORK,) if "work" in line else ())
    assert OpenJ9([]).crash(tmp_path, before) is None


LAUNCHER = "-Dsun.java.launcher=SUN_STANDARD"


@pytest.mark.parametrize(
    ("options", "ours", "expected"),
    [
        ([LAUNCHER], [], (None, None, True)),
        (["-Xint"], ["-Xint"], (EMBEDDED, None, False)),
        (
            ["-Xint", "-Xnoaot", r"-Dsun.java.command=C:\a\b&amp;c.jar x"],
            [],
            ("b&c.jar", None, True),
        ),
        (
            [LAUNCHER, "-Xjit:a", "-Xjit:count=0", "-Xnoaot"],
            ["-Xnoaot", "-Xjit:count=0"],
            (None, None, True),
        ),
        ([LAUNCHER, "-Xjit:cou..."], ["-Xjit:count=0"], (None, None, True)),
        ([LAUNCHER, "-Xjit:count=0", "-Xjit:a"], ["-Xjit:count=0"], (None, "-Xjit", True)),
        ([LAUNCHER, "-Xjit:count=0", "-Xjit:a", xjit.MERGE], ["-Xjit:count=0"], (None, None, True)),
        ([LAUNCHER], ["-Xjit:count=0"], (None, "-Xjit", True)),
    ],
)
def test_the_collectors_log_shows_which_options_counted(options, ours, expected, tmp_path):
    (tmp_path / "gc-42.xml").write_text("".join(f'<vmarg name="{x}" />\n' for x in options))
    assert OpenJ9([]).records(tmp_path, ours) == [JvmRecord(42, *expected)]


def test_the_trace_names_the_last_pass_and_goes_in_the_report(logged):
    driver = OpenJ9([])
    assert list(driver.report_files(logged, logged)) == []
    trace = "<optimization id=71 name=inlining>\n<optimization id=7 name=loopVersioner>\n"
    (logged.folder / "trace.1").write_text(trace)
    (logged.folder / "javacore.1.txt").write_text("core")
    assert driver.optimisation(logged, ["optLevel=hot", "lastOptIndex=7"]) == "loopVersioner"
    assert driver.optimisation(logged, ["optLevel=hot"]) is None
    files = [(x.name, x.content, x.has_values) for x in driver.report_files(logged, logged)]
    assert files == [("javacore.txt", b"core", True), ("trace.log", trace.encode(), True)]
    assert len(list(driver.report_files(logged, None))) == 1


def test_a_trial_keeps_its_record_and_dumps_in_its_folder(tmp_path):
    assert OpenJ9([]).trial_flags(Setup(), tmp_path) == [
        f"-Xverbosegclog:{tmp_path / 'gc-%pid.xml'}",
        f"-Xdump:directory={tmp_path}",
        "-Xdump:system:none",
    ]


def test_the_stabilisers_go_from_the_mildest():
    assert OpenJ9([]).stabilisers(flaky=False) == ("-Xnoaot", "count=0", "disableInlining")


def test_each_method_has_a_set_and_a_trace_of_its_own(flags_of):
    given = flags_of({"only": (WORK, HELPER), **COLD}, None, with_log=True)
    assert "{a/Foo.work(*}(optLevel=cold,traceFull,log=RUN/trace0)," in given
    assert "{a/Foo.helper(*}(optLevel=cold,traceFull,log=RUN/trace1)," in given


def test_a_hidden_class_is_named_without_its_address(logged):
    (logged.folder / "vlog.20260101.2").write_text("+ (hot) a/Form/0x0000000012345678.run()V @")
    assert OpenJ9([]).compiled(logged, OPENJ9)[0] == Method("a.Form*", "run")


def test_one_set_among_the_users_options_makes_ours_a_set(flags_of):
    own = "count=1,{a/*}(bcount=2),disableInlining"
    assert flags_of(ONLY_WORK | COLD, [f"-Xjit:{own}"]) == (
        f"-Xjit:{own},{LIMIT},{{a/Foo.work(*}}(bcount=2,optLevel=cold)"
    )


def test_logs_and_overloads_are_taken_in_the_order_of_their_names(tmp_path):
    for number, kind in zip("31425", "JZBIC", strict=True):
        (tmp_path / f"gc-{number}.xml").touch()
        (tmp_path / f"vlog.{number}").write_text(
            f"+ (hot) a/Foo.work({kind})V @\n+ (hot) a/Foo.m{number}()V @\n"
        )
    driver = OpenJ9([])
    assert [each.pid for each in driver.records(tmp_path, [])] == [1, 2, 3, 4, 5]
    compiled = driver.compiled(Outcome(None, folder=tmp_path), OPENJ9)
    assert [each.name for each in compiled] == ["m5", "work", "m4", "m3", "m2", "m1"]
    driver.flags(Setup(only=(WORK,)), tmp_path)
    assert [line[-4] for line in (tmp_path / "limit.txt").read_text().splitlines()] == list("BCIJZ")


def test_a_callee_that_is_inlined_twice_is_named_once(logged):
    (logged.folder / "vlog.20260101.2").write_text(VERBOSE_LOG)
    assert len(OpenJ9([]).inlining(logged, OPENJ9, (WORK,)).callees) == 2


def test_the_steps_that_openj9_has_no_need_of(logged):
    driver = OpenJ9([])
    assert driver.vm_output(logged.folder) == ""
    assert driver.handler_check() is driver.false_pass(Setup(), logged.folder) is None
    assert driver.switches(OPENJ9, Failure("exit"), Inlining()) == ()
    assert list(driver.code(logged, OPENJ9, (WORK,))) == []
