"""Options that cannot work are refused before anything is run or written."""

import json
from types import SimpleNamespace

import pytest
import typer

from hsdisctl.cli import batch, options, output
from hsdisctl.cli.app import create_app
from hsdisctl.errors import HsdisctlError, InputError
from tests.support.class_files import write_files


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("cache --keep tools", "go with --clean"),
        ("cache --dry-run", "go with --clean"),
        ("doctor --dry-run", "goes with --fix"),
        ("doctor 21 --jdk 17", "examines one thing"),
        ("doctor full/file --fix", "needs a JDK, not a library"),
        ("decode full --full", "take one file"),
        ("decode full --explain", "take one file"),
        ("decode one two --method A::a", "take one file"),
        ("profile --collapsed App.JAR Main", "would overwrite App.JAR"),
        ("profile --collapsed full/file/stacks.txt Main", "cannot be written"),
        ("bisect --timeout 0 Main", "0 is no time limit"),
        ("bisect --timeout inf Main", "inf is no time limit"),
        ("bisect --fails-with ( Main", "not a regular expression"),
        ("bisect --fails-with x* Main", "matches any output"),
        ("bisect --report full Main", "is there already"),
        ("bisect --report full/file Main", "is there already"),
        ("bisect --report full/file/report Main", "cannot be made"),
        ("install 21 --all", "--all takes no JDK"),
        ("build --jdk 21 --source jdk", "not of the form NAME=PATH"),
        ("build --jdk 21 --source =path", "not of the form NAME=PATH"),
    ],
)
def test_each_mistake_has_its_message(words, message, tmp_path, monkeypatch):
    monkeypatch.chdir(write_files(tmp_path, {"full/file": ""}))
    monkeypatch.setenv("HSDISCTL_HOME", str(tmp_path / "home"))
    arguments = words.split()
    with pytest.raises(InputError, match=message):
        create_app(arguments[:1])(arguments, standalone_mode=False)


def test_a_source_is_split_at_its_first_equals_sign(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert options.parse_sources(["jdk=a=b"]) == {"jdk": tmp_path / "a=b"}


def test_one_failure_stops_no_other_item_and_the_worst_status_wins(capsys):
    errors = {
        "b": HsdisctlError("First.", ""),
        "c": InputError("Second.", ""),
        "d": OSError("Third."),
    }

    def act(name):
        if name in errors:
            raise errors[name]
        return {"done": True}

    with pytest.raises(typer.Exit) as raised:
        batch.for_each("abcde", lambda name: {"name": name}, act, as_json=True)
    found = json.loads(capsys.readouterr().out)
    assert (raised.value.exit_code, found["error"]["message"]) == (2, "First.")
    assert [each.get("done") or each["error"]["message"] for each in found["results"]] == [
        *(True, "First.", "Second.", "Third.", True)
    ]


def test_json_streams_an_iterator_one_item_to_a_line(capsys):
    output.print_json({"items": iter([{"a": 1}, 2]), "list": [3]})
    assert capsys.readouterr().out == (
        '{\n  "schema": 1,\n  "items": [\n    {"a": 1},\n    2\n  ],\n  "list": [\n    3\n  ]\n}\n'
    )


@pytest.mark.parametrize(("name", "exists"), [("a.html", True), ("a.HTM", True), ("a.txt", False)])
def test_a_page_may_replace_a_page_or_have_any_new_name(name, exists, tmp_path):
    if exists:
        (tmp_path / name).touch()
    assert options._checked_page(tmp_path / name) == tmp_path / name


def test_the_nearest_folder_that_exists_must_be_writable(tmp_path, monkeypatch):
    system = SimpleNamespace(W_OK="w", access=lambda *asked: asked != (tmp_path, "w"))
    monkeypatch.setattr(options, "os", system)
    with pytest.raises(InputError, match="cannot be written"):
        options.check_writable(tmp_path / "new/file", "--save")
    (tmp_path / "new").mkdir()
    options.check_writable(tmp_path / "new/file", "--save")
