"""What `profile` does with the runs that it gets, whichever way they were taken."""

from contextlib import nullcontext
from pathlib import Path
from types import SimpleNamespace

import pytest

from hsdisctl.cli import inputs, output, profiled
from hsdisctl.cli.commands import profile
from hsdisctl.errors import InputError
from hsdisctl.model.recording import Jvm
from hsdisctl.profile import saved, session
from hsdisctl.profile.model import ProfileRequest
from hsdisctl.sources.saved import PROFILE
from tests.profile.made_up import profile_of
from tests.profile.test_saved import save
from tests.render.lines import plain


@pytest.fixture
def run(monkeypatch):
    """Each run takes twice the time of the one before. `run.shown` has what was printed."""

    def sampled(request, *facts):
        run.asked.append((request, *facts))
        return profile_of({"a": 500 << len(run.asked)}, jvm=Jvm("21"), **run.fields)

    def of_program(words, jdk, request, on_output, flags, stdin, on_slow_end):
        found = (sampled(request, words, jdk.version_text, flags, stdin, bool(on_slow_end)),)
        return on_slow_end(found) or () if run.is_slow else found

    def run(**options):
        run.asked, run.shown = [], []
        profile.command(**options)
        return run.shown[0]

    replay = SimpleNamespace(stdin=lambda: nullcontext("replayed"))
    run.fields, run.is_slow = {}, False
    monkeypatch.setattr(session, "of_process", lambda pid, request, _: sampled(request, pid))
    monkeypatch.setattr(session, "of_program", of_program)
    monkeypatch.setattr(inputs, "Replay", lambda: nullcontext(replay))
    monkeypatch.setattr(inputs, "choose_jdk", lambda x, _: SimpleNamespace(version_text=x))
    monkeypatch.setattr(
        output, "show", lambda lines, err=False: err or run.shown.append(plain(list(lines)))
    )
    monkeypatch.setattr(output, "print_json", lambda answer: run.shown.append(answer))
    return run


@pytest.mark.parametrize(
    ("options", "runs"),
    [
        ({}, [(None, (), None, True)]),
        ({"arguments": ["/a/java", "App"]}, [("/a/java", (), None, True)]),
        ({"jdk": "8", "vs": "9"}, [("8", (), "replayed", False), ("9", (), "replayed", False)]),
        (
            {"jdk": "8", "vs_flag": ["-Xint"]},
            [("8", (), "replayed", False), ("8", ("-Xint",), "replayed", False)],
        ),
    ],
)
def test_the_runs_that_are_started(options, runs, run):
    run(**{"arguments": ["App"]} | options)
    assert [each[2:] for each in run.asked] == runs
    assert (run.asked[0][0], len(run.shown)) == (ProfileRequest(), 1)


def test_the_request_has_each_option(run):
    run(pid=0, duration=0.5, samples=2, delay=3, sampler="perf", top=4, syntax="intel")
    assert run.asked == [(ProfileRequest(0.5, 2, 3, "perf", 4, "intel"), 0)]


def test_the_first_run_is_saved_and_a_saved_one_is_the_older_side(run, tmp_path):
    shown = run(arguments=["App"], jdk="8", vs="9", save=tmp_path)
    assert shown[:4] == [
        "- JDK 8",
        "+ JDK 9",
        "",
        "The CPU time rose from 1.00 s to 2.00 s (+100%).",
    ]
    assert saved.load(tmp_path, ProfileRequest())[0].samples.total == 1000
    assert run(pid=7, vs_log=tmp_path)[:2] == [f"- {tmp_path}", "+ process 7"]
    save(tmp_path, [profile_of({"a": 400})])
    answer = run(arguments=["App"], vs_log=tmp_path, as_json=True)
    assert (answer["samples"], answer["vs"]["samples"], run.asked[0][-1]) == (1000, 400, False)
    assert answer["comparisons"][0]["before"] == 0.4
    assert (bool(answer["next_command"]), answer["vs"]["next_command"]) == (True, None)
    assert (run(log=tmp_path, as_json=True)["samples"], run.asked) == (400, [])


@pytest.mark.parametrize(
    ("options", "ending", "typed", "shared"),
    [
        ({"pid": 7}, "done", "--pid 7", "--pid 7"),
        ({"pid": 7}, "exited", "-- JAVA_ARGS...", "-- JAVA_ARGS..."),
        ({"arguments": ["App"], "jdk": "8"}, "done", "--jdk 8 -- App", "--jdk 8 -- JAVA_ARGS..."),
        ({"arguments": ["App", "secret"]}, "done", "-- JAVA_ARGS...", "-- JAVA_ARGS..."),
    ],
)
def test_only_the_terminal_repeats_a_command_line(options, ending, typed, shared, run):
    run.fields = {"ending": ending}
    assert any(line.endswith(typed) for line in run(**options))
    assert run(**options, as_json=True)["next_command"].endswith(shared)


def test_a_program_that_is_slow_to_end_has_its_files_and_one_report(run, tmp_path, monkeypatch):
    monkeypatch.setattr(profile.run_view, "lines", lambda *x: [["brief" if x[-1] else "whole"]])
    run.is_slow = True
    assert run(arguments=["App"]) == ["whole"]
    run(arguments=["App"], save=tmp_path, html=tmp_path / "a.html", folded=tmp_path / "b")
    assert run.shown == [["brief"]]
    assert sorted(x.name for x in tmp_path.iterdir()) == ["a.html", "b", PROFILE.file_name]


def test_a_saved_profile_is_not_lost(run, tmp_path, monkeypatch):
    file = save(tmp_path, [profile_of({"a": 1})])
    copy = tmp_path / "copy"
    copy.write_bytes(file.read_bytes())
    for options, said in [
        ({"pid": 7, "save": tmp_path}, "already holds"),
        ({"pid": 7, "html": file}, "--html would overwrite"),
        ({"pid": 7, "vs_log": copy, "folded": copy}, "--collapsed would overwrite"),
        ({"log": copy, "delay": 1}, "--delay is about running"),
        ({"pid": 7, "vs_flag": ["-Xint"]}, "--vs-flag is about running"),
        ({"arguments": ["A"], "vs_flag": ["-Xint"], "vs_log": copy}, "cannot go with"),
        ({"arguments": ["A"], "vs": "8", "vs_log": copy}, "cannot go with"),
        ({"arguments": ["A"], "vs_flag": ["Xint"]}, "is not a JVM flag"),
    ]:
        with pytest.raises(InputError, match=said):
            run(**options)
        assert run.asked == []
    with monkeypatch.context() as patch:  # as if another run had saved there meanwhile
        patch.setattr(profile, "_check_outputs", lambda *_: None)
        with pytest.raises(InputError, match="already holds"):
            run(pid=7, save=tmp_path)
    assert file.read_bytes() == copy.read_bytes()
    run(pid=7, save=tmp_path, overwrite=True)
    assert file.read_bytes() != copy.read_bytes()


def test_collapsed_does_not_swallow_the_program(tmp_path):
    with pytest.raises(InputError, match="would overwrite App"):
        profile._checked_stacks_file(Path("App.JAR"))
    files = [None, tmp_path / "stacks.txt"]
    assert list(map(profile._checked_stacks_file, files)) == files


def test_other_systems_can_only_read_a_profile(run, tmp_path, monkeypatch):
    monkeypatch.setattr(profiled, "sys", SimpleNamespace(platform="darwin"))
    with pytest.raises(InputError, match="only on Linux and Windows"):
        run(pid=7)
    assert run(log=save(tmp_path, [profile_of({"a": 9})]), as_json=True)["samples"] == 9
