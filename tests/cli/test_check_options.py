"""What `check` makes of its options, and its exit status."""

import json
import sys
from contextlib import contextmanager

import pytest

from hsdisctl.check import judge
from hsdisctl.cli import inputs, subjects
from hsdisctl.cli.app import create_app
from hsdisctl.errors import InputError
from tests.asm.made_up import run_of
from tests.support.class_files import ClassWriter
from tests.support.listed import PACKED, ListedRecording, loop
from tests.support.made_up import jdk_at

APP = create_app(["check"])


@pytest.fixture
def check(tmp_path, monkeypatch, capsys):
    """Gives the exit status, and the JSON or the output. Foo::add() has a vector loop."""

    @contextmanager
    def capture(launch, printing, *_):
        assert printing.callees == "all"
        recording = ListedRecording().add("Foo::add", loop(PACKED, "Foo::add@9"))
        yield run_of(recording, words="mvn", status=3 * ("Failing" in launch.words)).run

    def run(words, in_json=True):
        arguments = ["check", *["--json"] * in_json, *words.split()]
        monkeypatch.setattr(sys, "argv", ["hsdisctl", *arguments])
        status, said = APP(arguments, standalone_mode=False) or 0, capsys.readouterr()
        return status, json.loads(said.out) if in_json else said

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(subjects, "capture", capture)
    monkeypatch.setattr(inputs, "choose_jdk", lambda typed, _: jdk_at(tmp_path))
    return run


@pytest.mark.parametrize(
    ("option", "name", "status"),
    [
        ("vectorised", "vectorised", 0),
        ("vectorized", "vectorised", 0),
        ("no-allocation", "no-allocation", 0),
        ("no-range-checks", "no-range-checks", 0),
        ("compiled", "compiled", 0),
        ("inlined", "inlined", 1),
    ],
)
def test_each_property(check, option, name, status):
    ended, answer = check(f"Foo::add --{option} -- Main")
    assert (ended, [each["property"] for each in answer["results"]]) == (status, [name])


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("Foo::add -- Main", "no property"),
        ("Foo::add --compiled", "then what to run"),
        ("--compiled -- Main", "one or more methods"),
        ("Foo::add --compiled --pid 1 -- Main", "one place"),
    ],
)
def test_bad_usage(check, words, message):
    with pytest.raises(InputError, match=message):
        check(words)


def test_without_the_class_file_an_overload_may_be_missed(check):
    (note,) = check("Foo::add --compiled -- Main")[1]["notes"]
    assert note.startswith("The class file of Foo is not at hand")
    assert check("Foo::add() --compiled -- Main")[1]["notes"] == []


def test_the_class_file_tells_of_an_overload_that_never_ran(check, tmp_path, monkeypatch):
    writer = ClassWriter("Foo").method("add").method("add", "(I)V").method("other")
    writer.method("add", "(J)V", code=b"", flags=0x400).write(tmp_path / "target/classes")
    monkeypatch.setattr("hsdisctl.sources.launched.program.java_arguments", lambda words: None)
    status, answer = check("Foo::add --no-allocation -- Main")
    found = [(each["signature"], each["verdict"]) for each in answer["results"]]
    assert (status, found, answer["notes"]) == (1, [("()V", "holds"), ("(I)V", "unknown")], [])


def test_a_failed_program_fails_the_check_and_is_noted_apart(check):
    status, said = check("Foo::add() --compiled -- Failing", in_json=False)
    assert (status, said.out.splitlines()[0]) == (1, "holds   Foo::add()  --compiled")
    assert ("exit status 3" in said.out, "exit status 3" in said.err) == (False, True)


def test_the_properties_are_judged_in_a_fixed_order_to_the_depth_given(check, monkeypatch):
    def stop(patterns, properties, subject, depth):
        raise LookupError(properties, depth)

    monkeypatch.setattr(judge, "check", stop)
    with pytest.raises(LookupError) as asked:
        check("Foo::add --no-range-checks --vectorised --compiled --depth 7 -- Main")
    assert asked.value.args == (["compiled", "vectorised", "no-range-checks"], 7)
