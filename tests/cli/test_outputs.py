"""What `profile` and `asm` take, write and suggest, with made-up profiles and code."""

import json
import signal
import sys
from contextlib import contextmanager, nullcontext
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import ANY

import pytest
import typer
from msgspec.structs import replace

from hsdisctl.cli import inputs, profiled, subjects
from hsdisctl.cli.app import create_app
from hsdisctl.cli.commands import asm, profile
from hsdisctl.errors import HsdisctlError, InputError
from hsdisctl.profile import session
from hsdisctl.render.asm.listing import Detail
from tests.asm.made_up import run_of
from tests.cli.support import spy
from tests.cli.test_choices import streams
from tests.profile.made_up import profile_of
from tests.render.test_asm_views import ADD, BY_TWOS, LOOP, WithCode
from tests.support.made_up import jdk_at

COMMANDS = typer.main.get_command(create_app()).commands


def test_no_switch_is_on_unless_it_is_given():
    options = [each for command in COMMANDS.values() for each in command.params]
    assert [each.name for each in options if each.default is True] == []


@pytest.mark.parametrize(
    ("command", "option", "least", "most"),
    [
        ("asm", "tier", 1, 4),
        ("asm", "depth", 0, None),
        ("asm", "pid", 1, None),
        ("asm", "timeout", 0, None),
        ("check", "depth", 0, None),
        ("profile", "samples", 1, None),
        ("profile", "top", 0, None),
        ("bisect", "repeat", 1, None),
        ("bisect", "jobs", 1, None),
        ("bisect", "switches", 0, None),
    ],
)
def test_the_range_of_a_number(command, option, least, most):
    (found,) = (each.type for each in COMMANDS[command].params if each.name == option)
    assert (found.min, found.max) == (least, most)


@pytest.mark.parametrize(
    "words",
    [
        *(f"{command} --{x} gone" for command in ("asm f", "profile") for x in ("log", "vs-log")),
        *(f"{command} --save file" for command in ("asm f", "profile")),
        "profile --collapsed .",
    ],
)
def test_a_path_of_the_wrong_kind_is_refused_by_the_parser(words, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "file").touch()
    name, *rest = words.split()
    with pytest.raises(typer.BadParameter):
        COMMANDS[name].make_context(name, rest)


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    def run(words):
        name, *rest = words.split()
        monkeypatch.setattr(sys, "argv", ["hsdisctl", name, *rest])
        status = COMMANDS[name].main(rest, standalone_mode=False)
        out, err = capsys.readouterr()
        return SimpleNamespace(status=status or 0, out=out, err=err)

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(inputs, "choose_jdk", lambda typed, _: jdk_at(tmp_path, typed or "21"))
    monkeypatch.setattr(inputs.Replay, "stdin", lambda self: nullcontext("replayed"))
    return run


@pytest.fixture
def runs(monkeypatch):
    """Each run takes the next of `profiles`, and what it was asked for goes to `asked`."""
    made = SimpleNamespace(profiles=[profile_of({"a": 1000}), profile_of({"a": 3000})], asked=[])

    def of_program(words, jdk, request, on_output, flags, stdin, early):
        made.asked.append((jdk.version_text, flags, stdin, bool(early)))
        return (made.profiles.pop(0),)

    monkeypatch.setattr(session, "of_program", of_program)
    monkeypatch.setattr(session, "of_process", lambda *_: made.profiles.pop(0))
    return made


@pytest.mark.parametrize(
    ("words", "ending", "typed", "shared"),
    [
        ("--pid 7", "done", "--pid 7", "--pid 7"),
        ("--pid 7", "exited", "-- JAVA_ARGS...", "-- JAVA_ARGS..."),
        ("--jdk 17 -- Main", "done", "--jdk 17 -- Main", "--jdk 17 -- JAVA_ARGS..."),
    ],
)
def test_the_next_command_repeats_the_arguments_only_as_text(
    words, ending, typed, shared, command, runs
):
    runs.profiles[:] = [profile_of({"a": 1000}, ending=ending)] * 2
    assert command(f"profile {words}").out.endswith(f"Next: hsdisctl asm App::a {typed}\n")
    found = json.loads(command(f"profile --json {words}").out)
    assert found["next_command"] == f"hsdisctl asm App::a {shared}"


def test_the_files_of_a_profile(command, runs, tmp_path):
    found = command("profile --html a.html --collapsed a.txt --save kept -- Main")
    assert [each.split()[0] for each in found.err.splitlines()] == ["Saved", "Wrote", "Wrote"]
    assert (tmp_path / "a.txt").read_text() == "App.a 1000\n"
    assert "Where the time goes" in (tmp_path / "a.html").read_text()
    with pytest.raises(InputError):
        command("profile --save kept -- Main")
    assert runs.asked == [("21", (), None, True)]
    command("profile --save kept --overwrite -- Main")
    assert "3,000 samples" in command("profile --log kept").out
    runs.profiles.append(profile_of({}))
    assert "nothing is saved" in command("profile --save empty -- Main").err
    assert not (tmp_path / "empty").exists()


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--collapsed Main.JAVA -- Main", "--collapsed would overwrite"),
        ("--collapsed Main.class -- Main", "--collapsed would overwrite"),
        ("--collapsed file/a.txt -- Main", "cannot be written"),
        ("--save file/kept -- Main", "cannot be written"),
        ("--log file --collapsed file", "--collapsed would overwrite"),
        ("--vs-log file --collapsed file -- Main", "--collapsed would overwrite"),
        ("--collapsed hsdisctl-profile.json -- Main", "--collapsed would overwrite"),
        ("--log file --delay 1", "--delay is about running"),
        ("--vs-log file --vs 17 -- Main", "--vs-log cannot go with"),
        ("--delay 1000000 -- Main", "positive time"),
    ],
)
def test_profile_refuses_before_it_runs(words, message, command, runs, tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match=message):
        command(f"profile {words}")
    assert runs.asked == []


def test_a_comparison_starts_from_the_first_run_or_from_the_saved_one(command, runs):
    found = command("profile --save kept --vs 17 --vs-flag -Xint -- Main")
    assert found.out.startswith("- JDK 21\n+ JDK 17 -Xint\n\nThe CPU time rose from 1.00 s")
    assert runs.asked == [("21", (), "replayed", False), ("17", ("-Xint",), "replayed", False)]
    runs.profiles += [profile_of({"a": 5000})] * 2
    assert command("profile --vs-log kept -- Main").out.startswith("- kept\n+ JDK 21\n")
    assert runs.asked[-1] == ("21", (), None, False)
    found = json.loads(command("profile --json --vs-log kept -- Main").out)
    assert (found["samples"], found["vs"]["samples"], found["same"]) == (5000, 1000, False)
    assert (bool(found["next_command"]), found["vs"]["next_command"]) == (True, None)


@pytest.mark.parametrize(
    ("options", "interrupted", "count", "is_noted"),
    [("--vs 17", 0, 1, True), ("--vs 17", 1, 2, False), ("", 0, 1, False)],
)
def test_an_interrupted_first_run_has_no_second(
    options, interrupted, count, is_noted, command, runs
):
    runs.profiles[interrupted] = replace(runs.profiles[interrupted], ending="interrupted")
    found = command(f"profile {options} -- Main")
    assert (len(runs.asked), "no second to compare" in found.err) == (count, is_noted)


def test_a_program_that_is_slow_to_end_is_shown_once(command, monkeypatch):
    monkeypatch.setattr(session, "of_program", lambda *x: x[-1]((profile_of({"a": 9}),)) or ())
    assert command("profile -- Main").out.count("9 samples") == 1


def test_macos_has_no_sampler(monkeypatch):
    monkeypatch.setattr(profiled, "sys", SimpleNamespace(platform="darwin"))
    with pytest.raises(InputError, match="only on Linux and Windows"):
        profile.command(pid=7)


@pytest.fixture
def launches(monkeypatch):
    """The first has a loop by ones, and all others one by twos. Each ends as `ended` says."""
    made = SimpleNamespace(stdins=[], ended={})

    @contextmanager
    def capture(launch, *_):
        recording = WithCode([ADD], release="21")
        recording.code = BY_TWOS if made.stdins else LOOP
        made.stdins.append(launch.stdin)
        run = run_of(recording).run
        yield replace(run, ended=replace(run.ended, **made.ended))

    monkeypatch.setattr(subjects, "capture", capture)
    return made


@pytest.mark.parametrize(
    ("options", "question", "detail"),
    [
        ("", {}, {}),
        ("--why", {"needs_classes": True}, {"why": True}),
        ("--bytecode", {"needs_classes": True}, {"bytecode": True}),
        ("--html a.html", {"needs_classes": True}, {"brief": True}),
        ("--brief --full --explain", {}, {"brief": True, "full": True, "explain": True}),
        ("--save kept", {"needs_code": True}, {}),
        ("--vs 17", {"depth": 0}, {}),
    ],
)
@pytest.mark.usefixtures("launches")
def test_what_asm_asks_and_shows(options, question, detail, command, monkeypatch):
    asked, shown, answer = [], [], asm.answer
    monkeypatch.setattr(asm, "answer", lambda it, subject: asked.append(it) or answer(it, subject))
    monkeypatch.setattr(asm, "_show", lambda answers, it, in_json: shown.append(it))
    command(f"asm Foo::add {options} -- Main")
    usual = {"needs_code": False, "needs_classes": False, "depth": 3} | question
    assert {name: getattr(asked[0], name) for name in usual} == usual
    assert shown == [Detail(**detail)]


def test_asm_compares_from_the_saved_side_but_its_json_starts_with_the_new(command, launches):
    assert command("asm Foo::add --save kept -- Main").err.startswith("Saved ")
    with pytest.raises(InputError):
        command("asm Foo::add --save kept -- Main")
    assert launches.stdins == [None]
    assert command("asm Foo::add --vs-log kept -- Main").out.startswith("- kept\n+ ")
    found = json.loads(command("asm Foo::add --json --vs-log kept -- Main").out)
    steps = [side["compilations"][0]["loops"][0]["step"] for side in (found, found["vs"])]
    assert (steps, "error" in found) == ([2, None], False)  # a recording withholds its numbers
    assert command("asm Foo::add --save kept --overwrite -- Main").status == 0


def test_a_missing_method_and_the_programs_end_go_to_standard_error(command, launches):
    found = command("asm Foo::other -- Main")
    assert (found.status, found.out, found.err[:7]) == (1, "", "error: ")
    assert "error" in json.loads(command("asm Foo::other --json -- Main").out)
    launches.ended = {"status": 3}
    found = command("asm Foo::add -- Main")
    assert (found.status, found.err) == (0, "note: The program ended with exit status 3.\n")
    assert command("check Foo::add --compiled -- Main").err == found.err


@pytest.mark.parametrize(
    ("options", "number", "status", "stdins"),
    [
        ("--vs 17", signal.SIGINT, 0, ["replayed"] * 2),
        ("--vs 17", signal.SIGTERM, 143, ["replayed"]),
        ("", signal.SIGTERM, 0, [None]),
    ],
)
def test_a_kill_ends_a_comparison_and_ctrl_c_only_one_run(
    options, number, status, stdins, command, launches
):
    launches.ended = {"signal": number}
    assert (command(f"asm Foo::add {options} -- Main").status, launches.stdins) == (status, stdins)


@pytest.mark.parametrize("name", ["asm Foo::add", "profile"])
@pytest.mark.usefixtures("launches", "runs")
def test_a_terminal_is_told_how_to_stop_each_run(name, command, monkeypatch):
    with monkeypatch.context() as patch:
        _, err = streams(patch, err=True)
        command(f"{name} --vs-flag -Xint -- Main")
    assert "Running on JDK 21. Ctrl-C" in err.text
    assert "Running on JDK 21 -Xint. Ctrl-C" in err.text


def test_a_listing_fits_a_terminal(monkeypatch):
    streams(monkeypatch, out=True)
    monkeypatch.setenv("COLUMNS", "90")
    monkeypatch.setenv("LINES", "30")
    assert asm._for_this_terminal(Detail()) == Detail(columns=90, height=30)


def test_a_page_never_overwrites_its_log(command, tmp_path):
    (tmp_path / "log.html").touch()
    for option in ("--log", "--core", "--log - --vs-log"):
        with pytest.raises(HsdisctlError, match="would overwrite"):
            command(f"asm Foo::add {option} log.html --html log.html")


@pytest.mark.parametrize(
    ("options", "changes"),
    [
        ("", {}),
        ("--tier 2", {"tier": 2}),
        ("--osr", {"osr": True}),
        ("--all", {"every": True}),
        ("--callers none", {"copies": False}),
        ("--opto", {"opto": True}),
        ("--constants", {"constants": True}),
        ("--syntax intel", {"syntax": "intel"}),
        ("--vs-log .", {"needs_code": True, "depth": 0}),
    ],
)
def test_each_option_of_asm_reaches_the_question(options, changes, command, monkeypatch):
    spy(monkeypatch, asm, "open_subjects", [])
    spy(monkeypatch, asm, "_show")
    asked = spy(monkeypatch, asm, "_answers", [])
    command(f"asm Foo::add {options} --source-path . -- Main")
    assert asked == [(replace(asm.Question(ANY, depth=3), **changes), [], [Path()], False)]


def test_stubs_are_shown_with_an_empty_line_after_each(command, monkeypatch):
    monkeypatch.setattr(asm, "choose_jdk", lambda typed, _: typed)
    asked = spy(monkeypatch, asm, "find_stubs", ["a", "b"])
    monkeypatch.setattr(asm.assembly, "block_lines", lambda stub: [[stub]])
    monkeypatch.setattr(asm.listing, "stub_json", str.upper)
    assert command("asm copy --stub --jdk 17 --syntax intel -- -Xint").out == "a\n\nb\n\n"
    assert asked == [(["copy"], "17", ("-Xint",), "intel", ANY)]
    assert json.loads(command("asm copy --stub --json").out)["stubs"] == ["A", "B"]
    for option in ("--pid 7", "--core core"):
        with pytest.raises(InputError, match="--stub does not go with"):
            command(f"asm copy --stub {option}")


def test_asm_refuses_a_folder_that_it_cannot_save_in_before_it_runs(command, launches, tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match="cannot be written"):
        command("asm Foo::add --save file/kept -- Main")
    assert launches.stdins == []


@pytest.mark.parametrize(("name", "owner"), [("asm Foo::add", asm.saved), ("profile", profile)])
@pytest.mark.usefixtures("launches", "runs")
def test_a_folder_is_looked_at_again_after_the_run(name, owner, command, monkeypatch):
    kind = owner.PROFILE if owner is profile else owner.RECORDING
    looks = spy(monkeypatch, type(kind), "require_vacant")
    command(f"{name} --save kept -- Main")
    assert looks == [(kind, Path("kept"))] * 2


def test_of_two_runs_the_first_is_saved(command, launches, tmp_path, monkeypatch):
    kept = spy(monkeypatch, asm, "keep")
    command("asm Foo::add --vs 17 --save kept -- Main")
    assert [found.subject.recordings[0].code for found, _, _ in kept] == [LOOP]


def test_one_side_with_code_is_shown_and_gets_a_page(command, monkeypatch, tmp_path):
    sides = [run_of(WithCode(each, release="21")) for each in ([], [ADD])]
    spy(monkeypatch, asm, "open_subjects", sides)
    found = command("asm Foo::add --vs 17 --html a.html -- Main")
    assert (found.status, "Foo::add" in found.out, (tmp_path / "a.html").exists()) == (
        1,
        True,
        True,
    )


def test_a_page_replaces_an_older_one_but_neither_of_two_logs(command, monkeypatch, tmp_path):
    spy(monkeypatch, asm, "open_subjects", [run_of(WithCode([ADD], release="21"))])
    for name in ("jit.log", "old.html"):
        (tmp_path / name).touch()
    with pytest.raises(InputError, match="would overwrite the log"):
        command("asm Foo::add --log jit.log --vs-log old.html --html old.html")
    command("asm Foo::add --log jit.log --html old.html")
    assert "Foo::add" in (tmp_path / "old.html").read_text("utf-8")


def test_benchmarks_are_saved_if_any_has_samples(command, monkeypatch):
    profiles = profile_of({}), profile_of({"a": 9})
    spy(monkeypatch, session, "of_program", profiles)
    spy(monkeypatch, profile.run_view, "lines", [])
    kept = spy(monkeypatch, profile.saved, "save", "it")
    assert command("profile --save kept -- Main").err == "Saved it\n"
    assert kept == [(Path("kept"), profiles, ANY)]


def test_both_sides_of_a_profile_get_the_source_file_and_path(command, runs, monkeypatch):
    runs.profiles[0] = replace(runs.profiles[0], source_file=Path("App.java"))
    asked, sources = [], profile.Sources
    monkeypatch.setattr(profile, "Sources", lambda *x, **y: asked.append(x[0]) or sources(*x, **y))
    command("profile --json --vs 17 --source-path . -- Main")
    assert asked == [[Path("App.java"), Path()]] * 2 + [[Path()]]
