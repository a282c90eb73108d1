"""Setups as HotSpot's flags, and the switches that a JVM's table of flags gives."""

import json

import pytest
from msgspec.structs import replace

from hsdisctl.bisect.hotspot import flags, graal, switches
from hsdisctl.bisect.hotspot.flags import COMMAND, QUIET, UserOptions
from hsdisctl.bisect.hotspot.switches import UNLOCK_DIAGNOSTIC
from hsdisctl.bisect.model import Setup
from hsdisctl.model.compilers import C1, C2
from hsdisctl.model.java.method import Method

WORK, HELPER, OTHER = (Method("a.Foo", name) for name in ("work", "helper", "other"))
MAX = switches.for_intrinsic("_max")
ONLY_WORK = Setup(only=(WORK,), compiler=C2)
TABLE = switches.read_flags("""
     bool AggressiveUnboxing        = true  {C2 diagnostic} {default}
     bool EnableJVMCI               = true  {C2 JVMCI experimental} {default}
     intx LoopUnrollLimit           = 60    {C2 pd product} {default}
     intx ConditionalMoveLimit      = 0     {C2 pd product} {default}
     bool OmitStackTraceInFastThrow = true  {product} {default}
     bool OptimizeFill              = true  {C2 product} {command line}
     bool RangeCheckElimination     = true  {product} {default}
     bool SplitIfBlocks             = true  {C2 product} {default}
     bool UseCRC32Intrinsics        = true  {diagnostic} {default}
     bool UseOnStackReplacement     = true  {pd product} {default}
     bool UseSuperWord              = false {C2 product} {environment}
""")


@pytest.mark.parametrize(
    ("setup", "expected"),
    [
        (Setup(), []),
        (Setup(tiers="none"), ["-Xint"]),
        (Setup(tiers="quick"), ["-XX:TieredStopAtLevel=1"]),
        (
            Setup(tiers="profiling", stabilisers=("-Xbatch",)),
            ["-XX:TieredStopAtLevel=3", "-Xbatch"],
        ),
        (Setup(excluded=(WORK,)), [QUIET, f"{COMMAND}exclude,a.Foo::work"]),
        (Setup(not_inlined=(WORK,)), [QUIET, f"{COMMAND}dontinline,a.Foo::work"]),
        (replace(ONLY_WORK, form="pasted"), [QUIET, f"{COMMAND}compileonly,a.Foo::work"]),
        (Setup(switches=(MAX,)), [UNLOCK_DIAGNOSTIC, "-XX:DisableIntrinsic=_max"]),
        (
            Setup(switches=(MAX,), scope=(WORK,)),
            [
                UNLOCK_DIAGNOSTIC,
                QUIET,
                f"{COMMAND}option,a.Foo::work,ccstrlist,DisableIntrinsic,_max",
            ],
        ),
    ],
)
def test_the_flags_of_a_setup(setup, expected, tmp_path):
    assert flags.for_setup(setup, UserOptions(), tmp_path) == expected


def test_c1_needs_tiers_turned_on_again(tmp_path):
    given = flags.for_setup(Setup(tiers="quick"), UserOptions(is_tiered=False), tmp_path)
    assert given == ["-XX:+TieredCompilation", "-XX:TieredStopAtLevel=1"]


@pytest.mark.parametrize(("form", "kept"), [("any", 4), ("pasted", 3), ("bare", 2)])
def test_which_of_the_users_options_stay(form, kept):
    own = ["-Xmx1g", "-XX:-BackgroundCompilation", "-XX:+UseG1GC", f"{COMMAND}CompileOnly,a.*::*"]
    assert flags.own_options(Setup(form=form), own) == own[:kept]


def test_the_users_directives_count_only_for_the_chosen_methods(tmp_path):
    own = '[ // mine\n{"match": "a//b::*"}, /* done */ ]'
    user = UserOptions(takes_directives=True, own_directives=own, compiled=(WORK, OTHER))
    flags.for_setup(ONLY_WORK, user, tmp_path)
    assert json.loads((tmp_path / "directives.json").read_text()) == [
        {"match": ["a.Foo::other"], "c2": {"Exclude": True}},
        {"match": "a//b::*"},
        {"match": ["a.Foo::work"], "c2": {"Exclude": False}},
        {"match": ["*::*"], "c2": {"Exclude": True}},
    ]


@pytest.mark.parametrize(
    ("setup", "commands"),
    [
        (ONLY_WORK, "compileonly,helper compileonly,work exclude,other"),
        (
            replace(ONLY_WORK, not_inlined=(HELPER,)),
            "dontinline,helper compileonly,work exclude,helper exclude,other",
        ),
        (
            replace(ONLY_WORK, only=()),
            "compileonly,NoSuchClass::noSuchMethod exclude,work exclude,helper exclude,other",
        ),
    ],
)
def test_a_command_file_lets_in_the_callees_that_are_to_be_inlined(setup, commands, tmp_path):
    user = UserOptions(compiled=(WORK, HELPER, OTHER), inlined=lambda compiler: {WORK: {HELPER}})
    assert QUIET not in flags.for_setup(setup, user, tmp_path)
    written = (tmp_path / "compile-commands.txt").read_text().replace("a.Foo::", "")
    assert written.split() == ["quiet", *commands.split()]


def names(groups):
    return [" ".join(it.flag.removeprefix("-XX:") for it in group) for group in groups]


def test_the_users_own_switches_come_first_and_the_broad_ones_last():
    assert names(switches.ordered(TABLE, C2, [MAX], is_crash=True)) == [
        "-OptimizeFill -SplitIfBlocks -RangeCheckElimination LoopUnrollLimit=0 "
        "DisableIntrinsic=_max -OmitStackTraceInFastThrow",
        "-AggressiveUnboxing -UseCRC32Intrinsics",
        "-UseOnStackReplacement",
    ]


def test_what_the_vm_intends_is_the_likeliest_cause_of_a_wrong_result():
    likely, *_ = names(switches.ordered(TABLE, C1, [], is_crash=False))
    assert likely == "-OmitStackTraceInFastThrow -RangeCheckElimination"


@pytest.mark.parametrize(
    ("name", "unlock", "compiler"),
    [("AggressiveUnboxing", UNLOCK_DIAGNOSTIC, C2), ("RangeCheckElimination", None, None)],
)
def test_what_a_switch_needs_and_which_compiler_heeds_it(name, unlock, compiler):
    switch = switches.turning_off(name, TABLE)
    assert (switch.unlock, switch.compiler) == (unlock, compiler)


@pytest.mark.parametrize(
    ("release", "last"),
    [
        (11, "-Dgraal.OptConvertDeoptsToGuards=false"),
        (21, "-Dgraal.ReassociateExpressions=false"),
        (22, "-Djdk.graal.ReassociateExpressions=false"),
    ],
)
def test_graal_is_given_only_options_that_it_knows(release, last, tmp_path):
    assert switches.of_graal(release)[-1].flag == last
    assert bool(graal.logging_flags(release, tmp_path)) == (release > 11)


def test_what_graal_inlined_through_an_indirect_call(tmp_path):
    def call(name, *invokes, inlined=True):
        return {"methodName": f"a.Foo.{name}(int)", "inlined": inlined, "invokes": invokes}

    tree = call("work", call("indirect", call("helper", call("other")), inlined=False))
    (tmp_path / "optimization-log").mkdir()
    (tmp_path / "optimization-log/1").write_text(json.dumps({"inliningTree": tree}) + '\n{"cut')
    assert list(graal.inlined_calls(tmp_path)) == [((WORK,), HELPER), ((WORK, HELPER), OTHER)]


def test_two_switches_share_one_unlock_and_one_command_for_each_method(tmp_path):
    setup = Setup(switches=(MAX, switches.for_intrinsic("_min")), scope=(WORK, HELPER))
    assert flags.for_setup(setup, UserOptions(), tmp_path) == [
        UNLOCK_DIAGNOSTIC,
        QUIET,
        *(f"{COMMAND}option,{x},ccstrlist,DisableIntrinsic,_max _min" for x in (WORK, HELPER)),
    ]


def test_beside_a_directives_file_the_commands_stay_flags(tmp_path):
    setup = replace(ONLY_WORK, excluded=(OTHER,))
    assert flags.for_setup(setup, UserOptions(takes_directives=True), tmp_path) == [
        *flags.NO_VM_OUTPUT,
        f"-XX:CompilerDirectivesFile={tmp_path / 'directives.json'}",
        QUIET,
        f"{COMMAND}exclude,a.Foo::other",
    ]


def test_directives_for_no_method_hold_back_only_the_compiler_in_question(tmp_path):
    user = UserOptions(takes_directives=True, compiled=(WORK,))
    flags.for_setup(Setup(only=(), compiler=C1), user, tmp_path)
    written = json.loads((tmp_path / "directives.json").read_text())
    assert written == [{"match": ["*::*"], "c1": {"Exclude": True}}]


def test_a_pasted_command_drops_the_older_compileonly_too():
    assert flags.own_options(Setup(form="pasted"), ["-XX:CompileOnly=a::b", "-ea"]) == ["-ea"]


def test_a_flag_is_the_users_if_it_comes_from_the_command_line_or_a_variable():
    given = [name for name, flag in TABLE.items() if flag.is_given]
    assert given == ["OptimizeFill", "UseSuperWord"]
    on_jdk_8 = switches.read_flags("     intx UseAVX    := 3     {ARCH product}\n")
    assert on_jdk_8 == {"UseAVX": switches.Flag("3", ("ARCH", "product"), False)}


@pytest.mark.parametrize(("value", "flag"), [("3", "-XX:UseAVX=2"), ("2", None), ("1", None)])
def test_a_number_is_only_ever_lowered(value, flag):
    switch = switches.turning_off("UseAVX=2", {"UseAVX": switches.Flag(value, (), False)})
    assert (switch and switch.flag) == flag


def test_an_experimental_switch_has_its_own_unlock():
    unlock = switches.turning_off("EnableJVMCI", TABLE).unlock
    assert unlock == "-XX:+UnlockExperimentalVMOptions"


def test_what_the_vm_intends_carries_its_note():
    assert "StrictMath" in switches.for_intrinsic("_dpow").intended
    assert "no stack trace" in switches.turning_off("OmitStackTraceInFastThrow", TABLE).intended
    assert MAX.intended is None


def test_no_switch_is_listed_twice():
    table = {
        "UseSuperWord": switches.Flag("true", ("C2",), True),
        "UseMulAddIntrinsic": switches.Flag("true", ("C2",), False),
        "UseOneIntrinsicMore": switches.Flag("true", (), False),
    }
    found = names(switches.ordered(table, C2, [], is_crash=True))
    assert found == ["-UseSuperWord", "-UseMulAddIntrinsic", ""]


def test_graals_logs_go_in_the_runs_folder(tmp_path):
    assert graal.logging_flags(21, tmp_path) == [
        "-Dgraal.OptimizationLog=Directory",
        f"-Dgraal.OptimizationLogPath={tmp_path / 'optimization-log'}",
        f"-Dgraal.LogFile={tmp_path / 'graal-%p.log'}",
    ]


def test_graals_logs_are_read_in_order_and_may_hold_no_inlining(tmp_path):
    (folder := tmp_path / "optimization-log").mkdir()
    for name in "cadbe":
        tree = {"methodName": "a.Foo.work()", "invokes": [{"methodName": f"a.Foo.{name}()"}]}
        compilations = {}, {"inliningTree": {"methodName": "a.Foo.leaf()"}}, {"inliningTree": tree}
        (folder / name).write_text("\n".join(map(json.dumps, compilations)))
    assert [callee.name for _, callee in graal.inlined_calls(tmp_path)] == list("abcde")


def test_the_users_directives_may_have_space_around_them(tmp_path):
    user = UserOptions(takes_directives=True, own_directives='\n[{"match": "a::*"}]\n')
    flags.for_setup(Setup(only=(), compiler=C2), user, tmp_path)
    assert json.loads((tmp_path / "directives.json").read_text())[0] == {"match": "a::*"}
