"""The flags for OpenJ9 and for Graal. The rules for -Xjit were seen on OpenJ9 0.60.0."""

from pathlib import Path

import pytest

from hsdisctl.errors import InputError
from hsdisctl.jdk import xjit
from hsdisctl.jdk.identify import identify
from hsdisctl.model.java.names import parse
from hsdisctl.sources.launched import flags, openj9
from hsdisctl.sources.launched.program import prepare

OURS = "limit={*Sum.add(*|*Sum/0x*.add(*}(traceFull,log=logs/jit-trace)"
HOT = "{Sum.add*}(optLevel=hot)"
HOT_AND_TRACED = "{Sum.add*}(optLevel=hot,traceFull,log=logs/jit-trace-0)"
GRAAL = ("-XX:+UnlockExperimentalVMOptions", "-XX:+UseJVMCICompiler")


@pytest.fixture
def jdk(machine_jdk, monkeypatch):
    for name in ("JAVA_TOOL", "OPENJ9_JAVA", "IBM_JAVA", "JDK_JAVA", "_JAVA"):
        monkeypatch.delenv(f"{name}_OPTIONS", raising=False)
    return identify(machine_jdk)


def on_openj9(jdk, *words):
    program = prepare(words, jdk, Path("logs"))
    printing = flags.Printing((parse("Sum::add"),))
    return openj9.launch(program, openj9.flags_for(printing, program, Path("logs"), ()))


def test_the_programs_own_option_set_comes_last_and_is_traced(jdk):
    command, _ = on_openj9(jdk, f"-Xjit:{HOT},count=0,exclude={{Sum.mix*}}", "-cp", ".", "Sum")
    assert xjit.in_force(command) == ["count=0", OURS, HOT_AND_TRACED, "exclude={Sum.mix*}"]


@pytest.mark.parametrize("variable", ["OPENJ9_JAVA_OPTIONS", "_JAVA_OPTIONS"])
def test_options_from_the_environment_are_kept(jdk, monkeypatch, variable):
    monkeypatch.setenv(variable, f"-Xjit:{HOT}")
    command, environment = on_openj9(jdk, "-cp", ".", "Sum")
    last = environment.get("_JAVA_OPTIONS", "").split()
    assert xjit.in_force([*command, *last]) == [OURS, HOT_AND_TRACED]


def test_a_scripts_options_are_merged_with_ours(jdk):
    _, environment = on_openj9(jdk, "sh", "start.sh")
    early, last = (environment.get(x, "").split() for x in ("OPENJ9_JAVA_OPTIONS", "_JAVA_OPTIONS"))
    assert xjit.in_force([*early, "-Xjit:optLevel=hot", *last]) == [OURS, "optLevel=hot"]


def test_xint_is_not_overridden(jdk):
    with pytest.raises(InputError, match="-Xint turns"):
        on_openj9(jdk, "-Xint", "-cp", ".", "Sum")
    on_openj9(jdk, "-Xint", "-Xjit:count=10", "-cp", ".", "Sum")  # the later option wins


def for_hotspot(jdk, tmp_path, name, *options, extra=()):
    program = prepare([*options, "-cp", str(tmp_path), "Sum"], jdk, tmp_path)
    printing = flags.Printing((parse(name),), repeatable=True)
    return flags.for_hotspot(printing, program, tmp_path, extra).all


def test_a_run_waits_for_graal_and_never_with_xbatch(jdk, tmp_path):
    with_graal = for_hotspot(jdk, tmp_path, "Sum::add", *GRAAL)
    assert "-XX:+EagerJVMCI" in with_graal
    assert "-Xbatch" not in with_graal
    assert any("BackgroundCompilation,false" in each for each in with_graal)
    with_c2 = for_hotspot(jdk, tmp_path, "Sum::add", *GRAAL, extra=["-XX:-UseJVMCICompiler"])
    assert "-XX:+EagerJVMCI" not in with_c2
    assert "-Xbatch" in with_c2


def test_a_name_with_no_class_may_be_a_guests_function(jdk, tmp_path):
    def prints_guests(name, *options):
        return "profiledPERoot" in " ".join(for_hotspot(jdk, tmp_path, name, *options))

    assert prints_guests("checksum", "-XX:+EnableJVMCI")
    assert not prints_guests("Sum::checksum", "-XX:+EnableJVMCI")
    assert not prints_guests("checksum")
