"""What a command makes of its options and its streams, called in this process."""

import gzip
import io
import json
import re
import signal
import sys
from contextlib import nullcontext
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import ANY

import pytest
import typer

from hsdisctl.cli import app, inputs, output
from hsdisctl.cli.commands import bisect, cache, decode, explain
from hsdisctl.cli.commands import list as list_jdks
from hsdisctl.errors import HsdisctlError, InputError
from hsdisctl.jdk import choose
from hsdisctl.listing import source
from hsdisctl.listing.source import CutOffError
from hsdisctl.render import core, problems
from hsdisctl.sources.core import postmortem
from tests.cli.support import spy
from tests.listing.test_crash_edges import report
from tests.support.progress import Recorder


class Terminal(io.TextIOWrapper):
    def __init__(self, is_one=True, encoding="utf-8"):
        super().__init__(io.BytesIO(), encoding, write_through=True)
        self.isatty = lambda: is_one

    @property
    def text(self):
        return self.buffer.getvalue().decode()


def streams(monkeypatch, out=False, err=False):
    made = Terminal(out), Terminal(err)
    monkeypatch.setattr(sys, "stdout", made[0])
    monkeypatch.setattr(sys, "stderr", made[1])
    return made


@pytest.fixture
def crashes(tmp_path):
    files = [tmp_path / f"hs_err_pid{pid}.log" for pid in (1, 2)]
    for each in files:
        each.write_text(report())
    return files


@pytest.mark.parametrize(
    ("on_terminal", "full", "is_whole"),
    [(True, None, False), (True, True, True), (False, None, True), (False, False, False)],
)
def test_a_report_is_brief_on_a_terminal(on_terminal, full, is_whole, crashes, monkeypatch):
    out, _ = streams(monkeypatch, on_terminal)
    decode.command(crashes[:1], full=full)
    assert "a.so" in out.text
    assert ("Problematic frame" in out.text) is is_whole


@pytest.mark.parametrize(
    ("on_terminal", "options", "is_brief"),
    [
        (True, {}, True),
        (False, {}, False),
        (True, {"as_json": True}, False),
        (True, {"method": ["a.B::f"], "full": False}, False),
    ],
)
def test_only_what_will_be_shown_is_decoded(on_terminal, options, is_brief, crashes, monkeypatch):
    def convert(stream, request, form, in_parallel):
        raise LookupError(request.is_brief, request.constants, in_parallel)

    streams(monkeypatch, on_terminal)
    monkeypatch.setattr(decode, "convert", convert)
    with pytest.raises(LookupError) as asked:
        decode.command(crashes[:1], **options)
    assert asked.value.args == (is_brief, False, False)


@pytest.mark.parametrize("options", [{"full": True}, {"method": ["f"]}, {"explain": True}])
def test_many_reports_take_no_option_of_one(options, crashes):
    for files in (crashes, [crashes[0].parent]):
        with pytest.raises(InputError, match="take one file"):
            decode.command(files, **options)


@pytest.mark.parametrize(
    ("on_terminal", "full", "expected"),
    [(True, None, False), (False, None, True), (True, True, True), (False, False, False)],
)
def test_a_core_is_read_if_it_is_given_alone(on_terminal, full, expected, crashes, monkeypatch):
    asked = []
    streams(monkeypatch, on_terminal)
    monkeypatch.setattr(decode, "is_core", lambda file: True)
    monkeypatch.setattr(decode, "_decode_core", lambda *_, full: asked.append(full))
    decode.command(crashes[:1], full=full, jdk="21")
    assert asked == [expected]
    for options in ({"method": ["f"]}, {"explain": True}):
        with pytest.raises(InputError, match="this is a core"):
            decode.command(crashes[:1], **options)
    with pytest.raises(InputError, match="only for a core"):
        decode.command(crashes, jdk="21")


@pytest.mark.parametrize(
    ("over", "out", "err", "methods", "has_bar"),
    [
        (1, False, True, (), True),
        (0, False, True, (), False),
        (1, False, False, (), False),
        (1, True, True, (), False),
        (1, True, True, ("f",), True),
    ],
)
def test_a_big_file_gets_workers_and_a_bar(over, out, err, methods, has_bar, monkeypatch):
    progress = Recorder()
    bars = []
    progress.step = lambda name: nullcontext(lambda *done: bars.append(done))
    streams(monkeypatch, out, err)
    monkeypatch.setattr(decode, "StepPrinter", lambda: progress)
    monkeypatch.setattr(decode, "size_of", lambda stream: decode.BIG_FILE + over)
    monkeypatch.setattr(decode, "convert", lambda *_, in_parallel: [in_parallel])
    pages = decode._pages(io.BytesIO(), decode.DecodeRequest(methods=methods), list, False)
    assert list(pages) == [bool(over)]
    assert bars == [(0, decode.BIG_FILE + 1)] * has_bar


@pytest.mark.parametrize("as_json", [False, True])
def test_decode_and_explain_group_reports_alike(as_json, crashes, capsys):
    decode.command(crashes, as_json=as_json)
    grouped = capsys.readouterr().out
    assert grouped.startswith("{") is as_json
    assert "hs_err_pid1.log" in grouped
    explain.command(list(map(str, crashes)), as_json=as_json)
    assert capsys.readouterr().out == grouped
    explain.command([str(crashes[0].parent)], as_json=as_json)
    assert capsys.readouterr().out == grouped


@pytest.mark.parametrize(
    ("words", "on_terminal", "read"),
    [
        (None, False, ["-"]),
        (None, True, []),
        (["-"], True, ["-"]),
        (["gone.log"], False, ["gone.log"]),
        (["./gone"], False, ["gone"]),
        (["machcode"], False, []),
        (["a.log", "b.txt"], False, [["a.log", "b.txt"]]),
    ],
)
def test_what_explain_takes_its_words_for(words, on_terminal, read, monkeypatch, capsys):
    asked = []
    monkeypatch.setattr(sys, "stdin", Terminal(on_terminal))
    monkeypatch.setattr(explain, "_explain_file", lambda file, _: asked.append(str(file)))
    monkeypatch.setattr(explain, "_explain_fleet", lambda x, _: asked.append([*map(str, x)]))
    explain.command(words)
    assert (asked, bool(capsys.readouterr().out)) == (read, not read)


@pytest.mark.parametrize(("word", "is_near"), [("machcod", True), ("zq" * 60, False)])
def test_an_unknown_word_gets_the_nearest_names(word, is_near):
    with pytest.raises(InputError) as refused:
        explain.command([word])
    assert refused.value.message.endswith(" The nearest are:") is is_near
    assert ("machcode" in "".join(refused.value.details)) is is_near
    assert len(refused.value.message) <= len("There is no entry for ''.") + 80


@pytest.fixture
def searched(monkeypatch, capsys):
    """Gives the exit status, what the search was asked for, and the output."""

    def search(words=("App",), verdict="found", obstacle=None, folder=None, **options):
        found = SimpleNamespace(verdict=verdict, obstacle=obstacle)
        asked = []

        def run(request, jdk, listener):
            asked.append(SimpleNamespace(request=request, jdk=jdk.named))
            return SimpleNamespace(found=found, report=folder)

        monkeypatch.setattr(bisect.session, "bisect", run)
        with pytest.raises((typer.Exit, SystemExit)) as ended:
            bisect.command(list(words), **options)
        status = ended.value.code if ended.type is SystemExit else ended.value.exit_code
        return status, asked[0], capsys.readouterr()

    monkeypatch.setattr(
        inputs, "choose_jdk", lambda named, _: SimpleNamespace(named=named, version_text="21")
    )
    monkeypatch.setattr(bisect, "watching", nullcontext)
    monkeypatch.setattr(bisect.summary, "lines", lambda result: [["summary"]])
    monkeypatch.setattr(bisect.bug_report, "pointer", lambda result: [["pointer"]])
    monkeypatch.setattr(bisect.bug_report, "files", lambda result: {"report.md": b"text"})
    monkeypatch.setattr(bisect.json_view, "fields", lambda result: {"runs": 3})
    return search


@pytest.mark.parametrize(
    ("verdict", "obstacle", "status"),
    [("not-reproduced", None, 0), ("found", None, 1), ("not-reproduced", "interrupted", 130)],
)
def test_bisects_status(verdict, obstacle, status, searched):
    found, _, (out, err) = searched(verdict=verdict, obstacle=obstacle)
    assert (found, out) == (status, "summary\npointer\n")
    assert err.endswith("`java` is JDK 21. Ctrl-C stops with the result so far.\n\n")


def test_bisects_defaults_and_its_report(searched, tmp_path):
    _, asked, (out, _) = searched(folder=tmp_path, as_json=True)
    assert asked.request == bisect.session.BisectRequest(("App",), bisect.FailureCriteria())
    assert json.loads(out) == {"schema": 1, "runs": 3}
    assert (tmp_path / "report.md").read_text() == "text"


@pytest.mark.parametrize(
    ("first", "option", "jdk"),
    [("App", None, None), ("/a/bin/java", None, "/a/bin/java"), ("/a/bin/java", "17", "17")],
)
def test_bisect_takes_the_java_that_the_command_names(first, option, jdk, searched):
    assert searched([first, "x"], jdk=option)[1].jdk == jdk


def test_bisects_options_are_checked_before_it_starts(searched, tmp_path):
    request = searched(timeout=0.5, fails_with="^$", report=tmp_path / "a/b")[1].request
    assert (request.criteria.timeout, request.report) == (0.5, tmp_path / "a/b")
    assert request.criteria.pattern.search("a\n\nb")
    assert searched(fails_with=".", report=tmp_path)[1].request.report == tmp_path
    (file := tmp_path / "file").touch(0o700)
    for options, words in [
        ({"timeout": 0}, "no time limit"),
        ({"timeout": 1e9}, "no time limit"),
        ({"fails_with": "a|"}, "matches any output"),
        ({"fails_with": "("}, "not a regular expression"),
        ({"report": tmp_path}, "is there already"),
        ({"report": file}, "is there already"),
        ({"report": file / "a"}, "cannot be made"),
    ]:
        with pytest.raises(InputError, match=words):
            searched(**options)


@pytest.mark.parametrize(
    ("options", "left", "last"),
    [
        ({}, ["1.5", "2.0"], None),
        ({"clean": True}, ["0.0", "0.0"], "Freed 3.5 MB."),
        ({"clean": True, "keep": ["tools"]}, ["0.0", "2.0"], "Freed 1.5 MB."),
        ({"clean": True, "dry_run": True}, ["1.5", "2.0"], "Would free 3.5 MB."),
    ],
)
def test_the_cache_is_measured_after_it_is_cleaned(options, left, last, monkeypatch, capsys):
    sizes = {"downloads": 1_500_000, "tools": 2_000_000}

    def measure():
        return [SimpleNamespace(name=x, size=sizes[x], entries=[1], folder="f") for x in sizes]

    monkeypatch.setattr(cache.cache, "measure", measure)
    monkeypatch.setattr(cache.cache, "clean", lambda names: sizes.update(dict.fromkeys(names, 0)))
    cache.command(**options)
    lines = capsys.readouterr().out.splitlines()
    assert [line.split()[2] for line in lines[1:3]] == left
    assert lines[3:] == ([last] if last else [])


@pytest.mark.parametrize("options", [{"keep": ["tools"]}, {"dry_run": True}])
def test_the_cache_takes_these_only_when_cleaning(options):
    with pytest.raises(InputError, match="go with --clean"):
        cache.command(**options)


def test_a_machine_with_no_jdk(monkeypatch, capsys):
    monkeypatch.setattr(list_jdks, "discover", list)
    list_jdks.command()
    assert capsys.readouterr().out.startswith("No JDK was found.")
    assert list_jdks._home("/a", ("PATH", "SDKMAN", "JAVA_HOME")) == "/a (PATH, JAVA_HOME)"
    assert list_jdks._home("/a", ("SDKMAN",)) == "/a"


@pytest.mark.parametrize(
    ("style", "code"),
    [("good", 32), ("bad", 31), ("warning", 33), ("command", 36), ("bold", 1), ("dim", 2)],
)
def test_each_stream_is_coloured_if_it_is_a_terminal(style, code, monkeypatch):
    monkeypatch.delenv("NO_COLOR", raising=False)
    monkeypatch.setenv("TERM", "xterm")
    out, err = streams(monkeypatch, out=False, err=True)
    output.say("a", ("b", style))
    output.say("a", ("b", style), err=True)
    assert (out.text, err.text) == ("ab\n", f"a\x1b[{code}mb\x1b[0m\n")


@pytest.mark.parametrize(("name", "value"), [("NO_COLOR", "1"), ("TERM", "dumb")])
def test_colour_can_be_turned_off(name, value, monkeypatch):
    monkeypatch.delenv("NO_COLOR", raising=False)
    monkeypatch.setenv(name, value)
    assert not output.wants_colour(Terminal())


@pytest.mark.parametrize(
    ("platform", "is_terminal", "encoding", "can"),
    [
        ("linux", False, "UTF-8", True),
        ("linux", True, "ascii", False),
        ("win32", True, "utf-8", True),
        ("win32", False, "utf-8", False),
    ],
)
def test_where_lines_can_be_drawn(platform, is_terminal, encoding, can, monkeypatch):
    system = SimpleNamespace(platform=platform, stdout=Terminal(is_terminal, encoding))
    monkeypatch.setattr(output, "sys", system)
    assert output.can_draw_lines() is can


@pytest.mark.parametrize(
    ("platform", "is_chosen", "written"),
    [("win32", False, "é"), ("win32", True, r"\xe9"), ("linux", False, r"\xe9")],
)
def test_only_windows_streams_are_made_utf_8(platform, is_chosen, written, monkeypatch):
    out, err = Terminal(False, "ascii"), Terminal(False, "ascii")
    monkeypatch.setattr(output, "sys", SimpleNamespace(platform=platform, stdout=out, stderr=err))
    environ = {"PYTHONIOENCODING": "ascii"} if is_chosen else {}
    monkeypatch.setattr(output, "os", SimpleNamespace(environ=environ))
    output.prepare_streams()
    out.write("é")
    err.write("é")
    assert (out.text, err.text) == (written, written)


def test_json_is_indented_but_for_the_items_of_an_iterator(capsys):
    output.print_json({"a": {"b": Path("c")}, "d": iter([{"e": 1}, 2])})
    assert capsys.readouterr().out == (
        '{\n  "schema": 1,\n  "a": {\n    "b": "c"\n  },\n  "d": [\n    {"e": 1},\n    2\n  ]\n}\n'
    )


def test_a_page_is_written_and_said_to_be(tmp_path, capsys):
    output.write_page(tmp_path / "a.html", ["é", "b"])
    assert (tmp_path / "a.html").read_bytes() == "éb".encode()
    assert capsys.readouterr() == ("", f"Wrote {tmp_path / 'a.html'}\n")


@pytest.fixture
def main(monkeypatch):
    """Gives the exit status, and the signals that would be handled."""

    def run_main(words, run, hang_up=signal.SIG_DFL):
        handled = []
        signals = vars(signal) | {"signal": lambda x, _: handled.append(x.name)}
        signals["getsignal"] = lambda number: hang_up
        monkeypatch.setattr(app, "signal", SimpleNamespace(**signals))
        monkeypatch.setattr(app.code_page, "restore_locale", lambda: handled.append("locale"))
        monkeypatch.setattr(app, "_run", run)
        monkeypatch.setattr(sys, "argv", ["hsdisctl", *words])
        with pytest.raises(SystemExit) as ended:
            app.main()
        return ended.value.code, handled

    return run_main


@pytest.mark.parametrize(
    ("words", "passed"),
    [([], ["--help"]), (["help", "asm", "x"], ["asm", "--help"]), (["asm", "help"],) * 2],
)
def test_help_is_a_word_too(words, passed, main, monkeypatch):
    streams(monkeypatch)
    assert main(words, list) == (passed, ["locale", "SIGTERM", "SIGHUP"])
    assert main(words, list, signal.SIG_IGN)[1] == ["locale", "SIGTERM"]


@pytest.mark.parametrize(
    ("words", "as_json"), [(["asm", "--json"], True), (["asm", "--", "--json"], False)]
)
@pytest.mark.parametrize(
    ("error", "text"),
    [
        (HsdisctlError("No.", "Try.", ("why",)), "error: No.\n  why\nTry.\n"),
        (MemoryError(), "error: There is not enough memory.\nFree some, or raise `ulimit -v`.\n"),
    ],
)
def test_a_failure_is_one_message(words, as_json, error, text, main, monkeypatch):
    def fail(words):
        raise error

    out, err = streams(monkeypatch)
    assert main(words, fail)[0] == HsdisctlError.exit_status
    assert (err.text, '"error"' in out.text) == (text, as_json)


@pytest.mark.parametrize(
    ("words", "loaded"),
    [(["asm", "list"], ["asm"]), (["--help"], []), (["--help", "asm"], list(app.COMMANDS))],
)
def test_only_the_named_command_is_loaded(words, loaded, monkeypatch):
    asked = []
    monkeypatch.setattr(app, "create_app", lambda x: lambda *_, **__: asked.extend(x))
    assert (app._run(words), asked) == (0, loaded)


def test_ctrl_c_during_the_imports_is_an_interruption(monkeypatch):
    def interrupt(loaded):
        raise KeyboardInterrupt

    monkeypatch.setattr(app, "create_app", interrupt)
    with pytest.raises(HsdisctlError, match="Interrupted") as stopped:
        app._run(["asm"])
    assert stopped.value.exit_status == 130


def test_each_option_of_bisect_reaches_the_search(searched, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    options = {"repeat": 2, "jobs": 3, "switches": 4, "constants": True, "compare_output": True}
    request = searched(report=Path("new"), **options)[1].request
    criteria = bisect.FailureCriteria(compares_output=True)
    assert request == bisect.session.BisectRequest(
        ("App",), criteria, 2, 3, 4, tmp_path / "new", True
    )


def test_a_report_in_anothers_folder_is_refused(searched, tmp_path, monkeypatch):
    monkeypatch.setattr(bisect, "os", SimpleNamespace(W_OK="w", access=lambda _, mode: mode != "w"))
    with pytest.raises(InputError, match="cannot be made"):
        searched(report=tmp_path / "new")


def test_the_cache_in_json(monkeypatch, capsys):
    monkeypatch.setenv("HSDISCTL_HOME", "/kept")
    parts = [SimpleNamespace(name=x, size=size, entries="abc") for x, size in (("a", 5), ("b", 7))]
    spy(monkeypatch, cache.cache, "measure", parts)
    cleaned = spy(monkeypatch, cache.cache, "clean")
    cache.command(clean=True, keep=["a"], dry_run=True, as_json=True)
    assert json.loads(capsys.readouterr().out) == {
        "schema": 1,
        "path": "/kept",
        "parts": [{"name": "a", "entries": 3, "bytes": 5}, {"name": "b", "entries": 3, "bytes": 7}],
        "freed_bytes": 7,
    }
    cache.command(as_json=True)
    assert (json.loads(capsys.readouterr().out)["freed_bytes"], cleaned) == (0, [])


@pytest.mark.parametrize(("jdk", "home"), [(None, None), ("21", "/jdk")])
def test_a_core_is_read_with_the_options_given(jdk, home, monkeypatch, capsys):

    spy(monkeypatch, decode, "is_core", True)
    spy(monkeypatch, choose, "choose_jdk", SimpleNamespace(home="/jdk"))
    read = spy(monkeypatch, postmortem, "read_core", "found")
    shown = spy(monkeypatch, core, "lines", [["text"]])
    spy(monkeypatch, core, "as_json", {"a": 1})
    decode.command([Path("core")], syntax="intel", jdk=jdk)
    assert (capsys.readouterr().out, shown) == ("text\n", [("found", False, True)])
    decode.command([Path("core")], constants=True, jdk=jdk, as_json=True)
    assert json.loads(capsys.readouterr().out) == {"schema": 1, "a": 1}
    assert read == [
        (Path("core"), home, decode.Options("intel", constants=False)),
        (Path("core"), home, decode.Options("att", constants=True)),
    ]


def test_many_reports_are_read_with_the_options_given(crashes, monkeypatch):
    read = spy(monkeypatch, decode, "read_fleet", "fleet")
    shown = spy(monkeypatch, decode.crash, "fleet_lines", [])
    streams(monkeypatch, out=True)
    decode.command(crashes, arch="arm", syntax="intel")
    assert read == [(crashes, "arm", decode.Options("intel", constants=False))]
    assert shown == [("fleet", True)]


def test_a_method_is_shown_in_full_even_on_a_terminal(crashes, monkeypatch):
    streams(monkeypatch, out=True)
    converted = spy(monkeypatch, decode, "_pages", [])
    shown = spy(monkeypatch, decode.view, "for_terminal", [])
    decode.command(crashes[:1], arch="arm", syntax="intel", method=["f"], explain=True)
    assert converted == [(ANY, decode.DecodeRequest("arm", "intel", ("f",)), list, True)]
    assert shown == [(ANY, True)]


@pytest.mark.parametrize(("beside", "said"), [(None, False), (Path("/cores/core.1"), True)])
def test_a_core_beside_the_report_is_named(beside, said, crashes, monkeypatch, capsys):
    spy(monkeypatch, decode, "core_beside", beside)
    decode.command(crashes[:1], full=False)
    assert ("/cores/core.1" in capsys.readouterr().out) is said


def test_a_file_wins_over_an_entry_of_its_name_and_a_folder_does_not(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    spy(monkeypatch, explain.lookup, "page", None)
    spy(monkeypatch, explain.lookup, "entry", "entry")
    shown = spy(monkeypatch, explain.view, "entry_lines", [])
    read = spy(monkeypatch, explain, "_explain_file")
    (tmp_path / "file").touch()
    (tmp_path / "folder").mkdir()
    explain.command(["file"])
    explain.command(["folder"])
    assert (read, shown) == ([(Path("file"), False)], [("entry",)])


def test_words_are_text_unless_each_of_them_is_a_path(monkeypatch):
    texts = []
    monkeypatch.setattr(explain, "_explain", lambda stream, _: not texts.append(stream.read()))
    explain.command(["see", "zq.log"])
    assert texts == [b"see zq.log\n"]


@pytest.mark.parametrize(
    ("name", "size", "has_path", "in_parallel"),
    [("a", 0, False, False), ("-", 1, False, False), ("a", 9, True, False), ("a", 10, True, True)],
)
def test_only_a_regular_file_is_explained_by_its_path(
    name, size, has_path, in_parallel, monkeypatch
):

    spy(monkeypatch, source, "open_argument", nullcontext("stream"))
    spy(monkeypatch, source, "size_of", size)
    monkeypatch.setattr(source, "BIG_FILE", 9)
    asked = spy(monkeypatch, explain, "_explain", False)
    title = "standard input" if name == "-" else name
    with pytest.raises(InputError, match=f"nothing to explain in {title}"):
        explain._explain_file(Path(name), True)
    path = Path(name) if has_path else None
    assert asked == [("stream", True, path, {"in_parallel": in_parallel})]


def test_many_lines_are_shown_whole_and_in_order(capsys):
    output.show([str(number)] for number in range(2001))
    assert capsys.readouterr().out == "".join(f"{number}\n" for number in range(2001))


def test_controls_in_a_styled_fragment_stay_text(monkeypatch):
    monkeypatch.delenv("NO_COLOR", raising=False)
    monkeypatch.setenv("TERM", "xterm")
    out, err = streams(monkeypatch, err=True)
    for to_err in (False, True):
        output.say(("\x07", "bold"), err=to_err)
    assert (out.text, err.text) == ("\\x07\n", "\x1b[1m\\x07\x1b[0m\n")


@pytest.mark.parametrize(
    ("platform", "is_terminal", "written"),
    [("win32", True, "é".encode()), ("win32", False, b"\xe9"), ("linux", True, b"\xe9")],
)
def test_only_windows_console_gets_the_output_recoded(platform, is_terminal, written, monkeypatch):
    err = Terminal(is_terminal)
    monkeypatch.setattr(output, "sys", SimpleNamespace(platform=platform, stderr=err))
    monkeypatch.setattr(
        output, "_relayed_text", SimpleNamespace(decode=lambda x: x.decode("cp1252"))
    )
    output.relay(b"\xe9")
    assert err.buffer.getvalue() == written


def test_a_page_is_written_through_a_link(tmp_path):
    (tmp_path / "link.html").symlink_to("real.html")
    output.write_page(tmp_path / "link.html", ["a"])
    assert (tmp_path / "real.html").read_text() == "a"


def test_an_error_in_json_has_all_its_parts(capsys):
    output.show_error(HsdisctlError("No.", "Try.", ("why",)), as_json=True)
    error = {"message": "No.", "next_step": "Try.", "details": ["why"]}
    assert json.loads(capsys.readouterr().out) == {"schema": 1, "error": error}


def test_bad_usage_points_to_the_commands_own_help():
    with pytest.raises(InputError) as refused:
        app._run(["cache", "--nonsense"])
    assert refused.value.next_step == "See `hsdisctl cache --help`."


@pytest.mark.parametrize("words", [["./a", "b:c"], ["a.log:3"], ["a.log", "b.txt:3"]])
def test_text_that_only_begins_like_a_file_is_text(words, monkeypatch):
    asked = spy(monkeypatch, explain, "_explain", True)
    explain.command(words)
    assert len(asked) == 1


def test_the_index_as_json(capsys):
    explain.command(list_all=True, as_json=True)
    assert json.loads(capsys.readouterr().out)["schema"] == 1


@pytest.mark.parametrize(("on_terminal", "shown"), [(False, "**bold**"), (True, "bold")])
def test_a_page_is_rendered_only_on_a_terminal(on_terminal, shown, monkeypatch):
    spy(monkeypatch, explain.lookup, "page", SimpleNamespace(markdown="**bold**\n\n"))
    out, _ = streams(monkeypatch, on_terminal)
    explain.command(["page"])
    assert re.sub(r"\x1b\[\d*m", "", out.text).split() == [shown]


def test_a_cut_file_with_nothing_to_explain_is_called_cut(tmp_path):
    text = "".join(f"zq{number}\n" for number in range(500))
    (file := tmp_path / "a.gz").write_bytes(gzip.compress(text.encode())[:-20])
    with pytest.raises(CutOffError):
        explain.command([str(file)])


def test_a_logs_problems_are_enough_to_explain(monkeypatch, capsys):
    spy(monkeypatch, problems, "reports_on", [SimpleNamespace(lines=lambda: [["a problem"]])])
    explain.command(["zq zq"])
    assert "a problem" in capsys.readouterr().out
