"""`doctor --fix` and `run`, called in this process on small JDKs. Nothing is started."""

import json
import os
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import ANY

import pytest
import typer

from hsdisctl import process
from hsdisctl.cli import batch
from hsdisctl.cli.commands import doctor, run
from hsdisctl.errors import HsdisctlError, InputError
from hsdisctl.plugin.install import installer
from hsdisctl.plugin.supply import Supply
from hsdisctl.render.plugin import install as install_view
from tests.cli.support import spy
from tests.lab.libraries import build
from tests.support.paper_jdk import paper_jdk
from tests.support.small_jdk import small_jdk

TARGET = "aarch64-windows"


@pytest.fixture
def examine(capsys):
    def examined(subject, **options):
        with pytest.raises(typer.Exit) as ended:
            doctor.command(str(subject), **options)
        return ended.value.exit_code, capsys.readouterr().out

    return examined


@pytest.fixture
def misnamed(tmp_path):
    jdk = small_jdk(tmp_path, TARGET)
    build(tmp_path / "bin/hsdis.dll", TARGET, exports=["decode_instructions_virtual"])
    return jdk


@pytest.mark.parametrize(
    ("options", "status", "outline"),
    [
        ({}, 1, ["Not ok"]),
        ({"fix": True, "dry_run": True}, 1, ["Not ok", "The plan", "  would"]),
        ({"fix": True}, 0, ["Not ok", "The plan", "  would", "Done.", "ok: "]),
    ],
)
def test_fix_shows_the_report_and_its_plan_before_it_acts(
    options, status, outline, misnamed, examine
):
    found, text = examine(misnamed.home, **options)
    starts = ("Not ok", "The plan", "  would", "Done.", "ok: ")
    assert (found, [x for line in text.splitlines() for x in starts if line.startswith(x)]) == (
        status,
        outline,
    )
    assert misnamed.plugin_path.exists() == (status == 0)


@pytest.mark.parametrize("dry_run", [False, True])
def test_fix_in_json_is_one_object(dry_run, misnamed, examine):
    status, text = examine(misnamed.home, fix=True, dry_run=dry_run, as_json=True)
    answer = json.loads(text)
    assert (status, answer["ok"], answer["fix"]["placed"]) == (
        dry_run,
        not dry_run,
        [str(misnamed.plugin_path)],
    )
    assert ("fix" in json.loads(examine(misnamed.home, fix=True, as_json=True)[1])) == dry_run


def test_a_file_is_a_library_unless_it_is_java(misnamed, examine):
    def subject(path, **options):
        answer = json.loads(examine(path, as_json=True, **options)[1])
        return answer["jdk"] and answer["jdk"]["home"], answer["notes"][0][:15]

    assert subject(misnamed.home / "bin/hsdis.dll") == (None, "It is built for")
    assert subject(misnamed.java) == (str(misnamed.home), "The JVM was not")
    assert subject(misnamed.home, no_run=True)[1] == "The operating s"


@pytest.fixture
def launch(monkeypatch, tmp_path, capsys):
    """The command that `run` becomes, the variables that it changes, and its notes."""

    def launched(*words, vm="HotSpot", jdk=None, **supplied):
        became = []
        given = Supply(Path("/plugin"), {"SUPPLIED": "1"}, **{"hidden_by": None} | supplied)
        monkeypatch.setattr(run, "choose_jdk", lambda *_: paper_jdk(vm=vm))
        monkeypatch.setattr(run, "jdk_for_command", lambda *_: None)
        monkeypatch.setattr(run, "supply", lambda *_: given)
        monkeypatch.setattr(process, "become", lambda *call: became.extend(call))
        run.command(list(words), jdk)
        changed = {name for name, value in became[1].items() if os.environ.get(name) != value}
        return became[0], changed, capsys.readouterr().err

    monkeypatch.chdir(tmp_path)
    return launched


@pytest.mark.parametrize(
    ("word", "before"),
    [
        ("-version", ["/jdk/bin/java"]),
        ("@options", ["/jdk/bin/java"]),
        ("app.jar", ["/jdk/bin/java", "-jar"]),
        ("Main.java", ["/jdk/bin/java"]),
        ("a.Main", ["/jdk/bin/java"]),
        ("Other", []),
        ("sh", []),
    ],
)
def test_javas_arguments_get_a_java(word, before, launch, tmp_path):
    (tmp_path / "a").mkdir()
    (tmp_path / "a/Main.class").touch()
    (tmp_path / "sh.class").touch()
    assert launch(word, "x") == ([*before, word, "x"], {"SUPPLIED"}, "")


def test_only_a_named_jdk_is_selected_for_the_command(launch):
    assert launch("sh", jdk="21")[1] == {"SUPPLIED", "JAVA_HOME", "PATH"}


@pytest.mark.parametrize(
    ("facts", "note", "changed"),
    [
        ({"vm": "Zero"}, "It gets no plugin", set()),
        ({"hidden_by": Path("/own"), "reaches_scripts": False}, "always wins: /own", {"SUPPLIED"}),
        ({"reaches_scripts": False}, "macOS hides it", {"SUPPLIED"}),
    ],
)
def test_a_note_says_why_the_plugin_may_not_be_used(facts, note, changed, launch):
    _, variables, notes = launch("-version", **facts)
    assert (variables, note in notes, notes.count("note: ")) == (changed, True, 1)


def test_one_failure_does_not_stop_the_rest_and_the_worst_sets_the_status(capsys):
    def act(item):
        if isinstance(item, Exception):
            raise item
        return {"done": True}

    items = [HsdisctlError("First.", ""), "fine", InputError("Worst.", ""), OSError(2, "Gone")]
    with pytest.raises(typer.Exit) as ended:
        batch.for_each(items, lambda item: {"name": items.index(item)}, act, as_json=True)
    printed = capsys.readouterr()
    answer = json.loads(printed.out)
    messages = [each.get("error", {}).get("message") for each in answer["results"]]
    assert (ended.value.exit_code, messages, answer["error"]["message"]) == (
        2,
        ["First.", None, "Worst.", "Gone"],
        "First.",
    )
    assert all(each in printed.err for each in filter(None, messages))


@pytest.mark.parametrize(("cause", "status"), [(FileNotFoundError, 127), (PermissionError, 126)])
def test_a_command_that_cannot_start_has_the_shells_status(cause, status, monkeypatch):
    def become(words, env):
        with process.starting(words):
            raise cause

    spy(monkeypatch, run, "jdk_for_command")
    supplied = spy(monkeypatch, run, "supply", Supply(Path("/plugin"), {}, None))
    monkeypatch.setattr(process, "become", become)
    with pytest.raises(process.NotStartedError, match="start tool:") as failed:
        run.command(["tool", "x"], recipe="llvm")
    assert (failed.value.exit_status, supplied) == (status, [(None, "llvm", ANY)])


def test_an_empty_command_is_refused(launch):
    with pytest.raises(InputError, match="name is empty"):
        launch("", "x")


@pytest.mark.parametrize("no_run", [False, True])
def test_the_second_look_is_like_the_first_and_sets_the_status(no_run, examine, monkeypatch):
    reports, asked = [SimpleNamespace(ok=x, installation="fix") for x in (False, True)], []
    spy(monkeypatch, doctor, "choose_jdk", "jdk")
    spy(monkeypatch, doctor.view, "report_lines", [])
    applied = spy(monkeypatch, doctor, "_apply")
    monkeypatch.setattr(doctor, "diagnose", lambda jdk, **how: asked.append(how) or reports.pop(0))
    assert examine("21", fix=True, no_run=no_run, sysroot=Path("/c"))[0] == 0
    assert asked == [{"run": not no_run, "sysroot": Path("/c")}] * 2
    assert applied == [("jdk", "fix", False, False)]


def test_a_dangling_link_is_examined_as_a_library(examine, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.so").symlink_to("gone")
    spy(monkeypatch, doctor.view, "report_lines", [])
    asked = spy(monkeypatch, doctor, "diagnose_library", SimpleNamespace(ok=False))
    assert examine("a.so", sysroot=Path("/c"))[0] == 1
    assert asked == [(tmp_path / "a.so", Path("/c"))]


@pytest.mark.parametrize(("named", "recipe"), [(None, "capstone"), ("llvm", "llvm")])
def test_a_dry_run_plans_the_findings_recipe_and_has_the_reports_status(
    named, recipe, examine, monkeypatch
):
    report = SimpleNamespace(ok=True, installation=doctor.Installation(recipe=named))
    spy(monkeypatch, doctor, "choose_jdk", SimpleNamespace(is_link_farm=True))
    spy(monkeypatch, doctor, "diagnose", report)
    spy(monkeypatch, doctor.view, "report_lines", [])
    spy(monkeypatch, install_view, "installed_lines", [])
    spy(monkeypatch, install_view, "installed_json")
    planned = spy(monkeypatch, installer, "plan_install", SimpleNamespace(origin="it"))
    assert examine("21", fix=True, dry_run=True)[0] == 0
    assert planned == [(ANY, installer.InstallOptions(recipe, for_user=True))]
