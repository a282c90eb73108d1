"""What `asm` makes of its options, up to the point at which it would start a JVM."""

import sys
from contextlib import contextmanager

import pytest
from msgspec.structs import replace

from hsdisctl.cli import inputs, subjects
from hsdisctl.cli.app import create_app
from hsdisctl.errors import InputError
from hsdisctl.model.java.names import parse
from hsdisctl.sources.launched.flags import Printing
from tests.asm.made_up import run_of
from tests.support.made_up import MadeUpRecording, compiled, jdk_at

APP = create_app(["asm"])
RUN = "-- Main"


@pytest.fixture
def asm(tmp_path, monkeypatch):
    """Gives what each run was asked for. Each has the code of Foo::add."""
    asked = []

    @contextmanager
    def capture(launch, printing, *_):
        asked.append((launch, printing))
        yield run_of(MadeUpRecording([compiled(1, "Foo::add")])).run

    def run(words):
        arguments = ["asm", *words.split()]
        monkeypatch.setattr(sys, "argv", ["hsdisctl", *arguments])
        asked.clear()
        APP(arguments, standalone_mode=False)
        return asked

    monkeypatch.chdir(tmp_path)
    (tmp_path / "jit.log").touch()
    monkeypatch.setattr(subjects, "capture", capture)
    monkeypatch.setattr(inputs, "choose_jdk", lambda typed, _: jdk_at(tmp_path, typed or "21"))
    monkeypatch.setattr(inputs.Replay, "stdin", contextmanager(lambda self: iter([None])))
    return run


@pytest.mark.parametrize(
    ("options", "changes"),
    [
        ("", {}),
        ("--tier 3", {"c1": True}),
        ("--all", {"c1": True}),
        ("--all --tier 4", {}),
        ("--save kept", {"repeatable": True}),
        ("--callers none --syntax intel", {"callers": "none", "syntax": "intel"}),
        ("--opto", {"opto": True}),
        ("--depth 0", {"callees": "none"}),
        ("--no-inline", {"no_inline": True}),
    ],
)
def test_what_the_jvm_is_to_print(asm, options, changes):
    ((_, printing),) = asm(f"Foo::add {options} {RUN}")
    assert printing == replace(Printing((parse("Foo::add"),), callees="near"), **changes)


@pytest.mark.parametrize(
    ("options", "second"), [("--vs 17", ("17", ())), ("--vs-flag -Xint", ("25", ("-Xint",)))]
)
def test_a_comparison_runs_the_program_twice(asm, options, second):
    runs = asm(f"Foo::add --jdk 25 --timeout 9 {options} -- Main -x")
    assert [(x.jdk.version_text, x.extra_flags) for x, _ in runs] == [("25", ()), second]
    assert {(x.words, x.time_limit, y.repeatable) for x, y in runs} == {(("Main", "-x"), 9, True)}


def test_a_new_jvm_has_other_class_loaders(asm):
    ((_, printing),) = asm(f"Foo@1f::add {RUN}")
    assert printing.patterns[0].loader is None


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("Foo::add", "one or more methods, then --"),
        (RUN, "one or more methods, then --"),
        (f"Foo::add --log jit.log {RUN}", "not from a program after -- and --log"),
        *(
            (f"Foo::add --log jit.log {each}", f"{each.split()[0]} is about running a program")
            for each in ("--jdk 21", "--vs 21", "--vs-flag -Xint", "--timeout 1", "--no-inline")
        ),
        (f"Foo::add --vs-log jit.log --vs 21 {RUN}", "--vs-log cannot go with"),
        (f"Foo::add --vs-log jit.log --vs-flag -Xint {RUN}", "--vs-log cannot go with"),
        (f"Foo::add --vs-flag UseAVX=2 {RUN}", "is not a JVM flag"),
        (f"Foo::add --html jit.log {RUN}", "--html would overwrite"),
        (f"Foo::add --html jit.log/page.html {RUN}", "cannot be written"),
        *(
            (f"arraycopy --stub {each}", "--stub does not go with")
            for each in ("--log jit.log", "--vs 21", "--save kept", "--html page.html")
        ),
    ],
)
def test_options_that_do_not_go_together(asm, words, message):
    with pytest.raises(InputError, match=message):
        asm(words)


def test_a_page_takes_the_place_of_the_listing(asm, capsys, tmp_path):
    asm(f"Foo::add {RUN}")
    assert "retq" in capsys.readouterr().out
    asm(f"Foo::add --html page.html {RUN}")
    assert "retq" not in capsys.readouterr().out
    assert "retq" in (tmp_path / "page.html").read_text("utf-8")
    asm(f"Foo::other --html none.html --save none {RUN}")
    assert not list(tmp_path.glob("none*"))
