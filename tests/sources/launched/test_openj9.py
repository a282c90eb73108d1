"""Where OpenJ9's options go, and which of the program's own follow ours."""

from pathlib import Path

import pytest

from hsdisctl.errors import InputError
from hsdisctl.jdk import xjit
from hsdisctl.model.java.names import parse
from hsdisctl.sources.launched import openj9
from hsdisctl.sources.launched.flags import Flags, Printing

OURS = "limit={*Sum.add(*|*Sum/0x*.add(*}(traceFull,log=jit-trace)"


def flags_for(program, *extra):
    return openj9.flags_for(Printing((parse("Sum::add"),)), program, Path(), extra).all


def test_each_option_set_gets_a_log_of_ours_in_place_of_its_own(program_of):
    assert flags_for(program_of("-Xjit:{a}(log=own,count=1),limit={b}(count=2) Main")) == (
        f"-Xjit:{OURS},{{a}}(count=1,traceFull,log=jit-trace-0),"
        "limit={b}(count=2,traceFull,log=jit-trace-1)",
    )


def test_xint_is_refused_only_where_the_whole_command_line_is_known(program_of):
    with pytest.raises(InputError, match="-Xint turns"):
        flags_for(program_of("-Xjit Main"), "-Xint")
    assert flags_for(program_of("sh a.sh"), "-Xint") == ("-Xint", xjit.MERGE, f"-Xjit:{OURS}")


def test_a_script_gets_our_xjit_early_and_the_other_flags_last(program_of, monkeypatch):
    monkeypatch.setenv("IBM_JAVA_OPTIONS", "-Dold")
    ours = Flags((), ("-Xss1m", xjit.MERGE, "-Xjit:ours"))
    _, environment = openj9.launch(program_of("sh a.sh"), ours)
    assert environment["OPENJ9_JAVA_OPTIONS"] == f"-Dold {xjit.MERGE} -Xjit:ours"
    assert environment["_JAVA_OPTIONS"] == "-Xss1m"
    monkeypatch.setenv("OPENJ9_JAVA_OPTIONS", "-Dnew")
    assert openj9.launch(program_of("sh a.sh"), ours)[1]["OPENJ9_JAVA_OPTIONS"].startswith("-Dnew ")
