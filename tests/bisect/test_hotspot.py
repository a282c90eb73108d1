"""What the HotSpot driver learns from a JVM's table of flags, and which flags it then gives."""

import json

import pytest

from hsdisctl.bisect.hotspot.driver import HotSpot
from hsdisctl.bisect.model import Failure, Inlining, Outcome, Setup, Switch
from hsdisctl.errors import HsdisctlError
from hsdisctl.model.compilers import C1, C2, JVMCI
from hsdisctl.model.java.method import Method

SERVER = {
    "BackgroundCompilation": "true",
    "CompilerDirectivesFile": "",
    "CreateCoredumpOnCrash": "true",
    "TieredCompilation": "true",
    "TieredStopAtLevel": "4",
    "UseCompiler": "true",
    "UseSuperWord": "true",
}
JDK_8 = {"CompilerDirectivesFile": None, "CreateCoredumpOnCrash": None}
GRAAL = {"UseJVMCICompiler": "true"}
ONLY_ONE = Setup(only=(Method("a.Foo", "work"),), compiler=C2)


def log_of(changes, started):
    """A flag that is changed to None is one that this JVM lacks."""
    table = "".join(
        f"     bool {name} = {value} {{{'C2 ' * (name == 'UseSuperWord')}product}} {{default}}\n"
        for name, value in (SERVER | changes).items()
        if value is not None
    )
    return f"<hotspot_log version='160 1' time_ms='{started}'>\n<tty>\n{table}</hotspot_log>\n"


@pytest.fixture
def driver_for(tmp_path):
    def learn(*jvms, failure=None):
        for started, changes in enumerate(jvms, 1):
            (tmp_path / f"jit-pid{9 - started}.log").write_text(log_of(changes, started))
        driver = HotSpot([])
        driver.collect(tmp_path)
        driver.learn(Outcome(failure, folder=tmp_path))
        return driver

    return learn


@pytest.mark.parametrize(
    ("changes", "compilers"),
    [
        ({}, (C2, C1)),
        ({"TieredStopAtLevel": "3"}, (C1, None)),
        ({"TieredStopAtLevel": "1", "TieredCompilation": "false"}, (C2, C1)),
        ({"UseSuperWord": None}, (C1, None)),
        (GRAAL, (JVMCI, C1)),
        ({"UseCompiler": "false"}, (C2, None)),
    ],
    ids=["usual", "stops early", "not tiered", "client VM", "Graal", "interpreter"],
)
def test_the_compilers_in_use(changes, compilers, driver_for):
    driver = driver_for(changes)
    assert (driver.top_compiler, driver.lower_compiler) == compilers


def test_a_run_without_a_log_is_an_error(driver_for):
    with pytest.raises(HsdisctlError, match="did not list its flags"):
        driver_for()


def test_the_last_jvm_counts_and_the_others_may_lack_its_switches(driver_for, tmp_path):
    driver = driver_for(JDK_8, GRAAL)
    assert driver.top_compiler == JVMCI
    assert driver.flags(Setup(), tmp_path) == []
    switched = driver.flags(Setup(switches=(Switch("-XX:-UseSuperWord"),)), tmp_path)
    assert switched == ["-XX:+IgnoreUnrecognizedVMOptions", "-XX:-UseSuperWord"]


def test_a_switch_under_which_graal_compiles_nothing_has_not_passed(driver_for, tmp_path):
    switched = Setup(switches=(Switch("-XX:-UseSuperWord"),))
    assert driver_for({}).false_pass(switched, tmp_path) is None
    assert "Graal" in driver_for(GRAAL).false_pass(switched, tmp_path).message


def test_a_directives_file_holds_back_one_compiler(driver_for, tmp_path):
    file = driver_for({}).flags(ONLY_ONE, tmp_path)[-1].removeprefix("-XX:CompilerDirectivesFile=")
    assert json.loads((tmp_path / file).read_text()) == [
        {"match": ["a.Foo::work"], "c2": {"Exclude": False}},
        {"match": ["*::*"], "c2": {"Exclude": True}},
    ]


@pytest.mark.parametrize("changes", [JDK_8, GRAAL])
def test_without_directives_a_command_file_keeps_the_users_own(changes, driver_for, tmp_path):
    (own := tmp_path / "own").write_text("dontinline,a.Foo::tiny")
    driver = driver_for(changes | {"CompileCommandFile": own})
    file = driver.flags(ONLY_ONE, tmp_path)[-1].removeprefix("-XX:CompileCommandFile=")
    commands = (tmp_path / file).read_text().split()
    allowed = ["compileonly,a.Foo::work"] if changes is JDK_8 else []
    assert commands == ["quiet", "dontinline,a.Foo::tiny", *allowed]
    assert (driver.variable_limit < 1024) == (changes is JDK_8)


@pytest.mark.parametrize(
    ("changes", "kind", "is_forbidden"),
    [({}, "crash", True), ({}, "exit", False), (JDK_8, "crash", False)],
)
def test_core_dumps_are_forbidden_only_after_a_crash(
    changes, kind, is_forbidden, driver_for, tmp_path
):
    flags = driver_for(changes, failure=Failure(kind)).trial_flags(Setup(), tmp_path)
    assert ("-XX:-CreateCoredumpOnCrash" in flags) == is_forbidden


@pytest.mark.parametrize(
    ("background", "flaky", "expected"),
    [("true", True, ["-Xbatch"]), ("true", False, []), ("false", True, [])],
)
def test_a_flaky_fault_waits_for_the_compiler(background, flaky, expected, driver_for):
    assert driver_for({"BackgroundCompilation": background}).stabilisers(flaky) == expected


@pytest.mark.parametrize(("value", "expected"), [("true", ["-XX:-UseSuperWord"]), ("false", [])])
def test_only_a_switch_that_is_on_is_tried(value, expected, driver_for):
    groups = driver_for({"UseSuperWord": value}).switches(C2, Failure("exit"), Inlining())
    assert [switch.flag for group in groups for switch in group] == expected
