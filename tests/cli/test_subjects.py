"""What `asm` and `check` open, and in which order. Every source is a stand-in."""

from contextlib import ExitStack, nullcontext
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import ANY

import pytest
from msgspec.structs import replace

from hsdisctl.cli import inputs, reading, subjects
from hsdisctl.errors import InputError
from hsdisctl.model.java import names
from hsdisctl.sources.core import recording as cores
from tests.cli.support import spy
from tests.support.paper_jdk import paper_jdk

NOTHING = inputs.Inputs()


def opened(**given):
    with ExitStack() as stack:
        found = subjects.open_subjects(inputs.Inputs(**given), None, stack)
        return [(each.kind, each.name, list(each.recordings)) for each in found]


@pytest.fixture
def logs(monkeypatch):
    return spy(monkeypatch, subjects, "open_recordings", nullcontext(["logged"]))


def test_the_log_to_compare_with_is_opened_first_and_comes_last(logs):
    found = opened(log=Path("-"), vs_log=Path("kept"), arch="arm")
    assert found == [("log", "standard input", ["logged"]), ("log", "kept", ["logged"])]
    assert logs == [(Path("kept"), "arm"), (Path("-"), "arm")]


def test_a_process_is_named_by_its_pid(logs, monkeypatch):
    attached = spy(monkeypatch, subjects, "attach", nullcontext("live"))
    found = opened(pid=7, vs_log=Path("kept"))
    assert found == [("process", "process 7", ["live"]), ("log", "kept", ["logged"])]
    assert attached == [(7,)]


@pytest.mark.parametrize(("jdk", "home"), [(None, None), ("21", Path("/jdk"))])
def test_a_core_gets_a_home_only_if_a_jdk_is_named(jdk, home, logs, monkeypatch):
    spy(monkeypatch, subjects, "choose_jdk", paper_jdk())
    read = spy(monkeypatch, cores, "open_recording", nullcontext("dumped"))
    found = opened(core=Path("core"), jdk=jdk, vs_log=Path("kept"))
    assert found == [("process", "core", ["dumped"]), ("log", "kept", ["logged"])]
    assert read == [(Path("core"), home, ANY)]


@pytest.mark.parametrize("given", [{"vs": "17"}, {"vs_flags": ("-Xint",)}, {"vs_log": Path("a")}])
def test_any_other_side_makes_a_comparison(given):
    assert (NOTHING.compares, replace(NOTHING, **given).compares) == (False, True)


def test_a_core_is_the_one_source_besides_a_run_that_takes_a_jdk():
    core, usage = replace(NOTHING, core=Path("core"), jdk="21"), InputError("usage", "")
    core.validate(usage)
    with pytest.raises(InputError, match="--timeout is about running a program, and --core runs"):
        replace(core, timeout=1).validate(usage)
    with pytest.raises(InputError, match="not from --pid and --core"):
        replace(core, pid=7).validate(usage)


def test_a_class_loaders_address_holds_in_a_jvm_that_is_not_new():
    assert reading.patterns(["Foo@1f::add"], replace(NOTHING, pid=7)) == (
        names.parse("Foo@1f::add"),
    )


def test_the_first_double_dash_ends_the_methods(monkeypatch):
    argv = ["hsdisctl", "asm", "f", "g", "--", "mvn", "--", "x"]
    monkeypatch.setattr(reading, "sys", SimpleNamespace(argv=argv))
    assert reading.split(["f", "g", "mvn", "--", "x"], None) == (["f", "g"], ("mvn", "--", "x"))


@pytest.mark.parametrize(
    ("options", "details"), [((False,), ()), ((True,), (False,)), ((True, True), (True,))]
)
def test_only_json_quotes_a_failed_program(options, details, monkeypatch):
    class FailedError(Exception):
        details = ()

        def details_with_output(self, constants):
            return (constants,)

    monkeypatch.setattr(reading, "ProgramFailedError", FailedError)
    with pytest.raises(FailedError) as failed, reading.quoting_a_failed_program(*options):
        raise FailedError
    assert failed.value.details == details


@pytest.mark.parametrize(
    ("first", "jdk", "chosen"),
    [("Main", None, None), ("/a/java", None, "/a/java"), ("/a/java", "17", "17")],
)
def test_a_run_takes_the_java_that_the_command_names(first, jdk, chosen, monkeypatch):
    monkeypatch.setattr(inputs, "choose_jdk", lambda typed, _: typed)
    assert [each.jdk for each in inputs.Inputs((first, "x"), jdk=jdk).runs("it")] == [chosen]
