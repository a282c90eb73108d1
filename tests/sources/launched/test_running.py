"""What happens around a run: compiling a source file, spelling paths, input, and the logs."""

import os
from types import SimpleNamespace

import pytest

from hsdisctl.errors import HsdisctlError, InputError
from hsdisctl.model.java.names import parse
from hsdisctl.process.user import Ended
from hsdisctl.sources.launched import program, replay, run
from hsdisctl.sources.launched.flags import Printing
from tests.support.class_files import write_files
from tests.support.made_up import jdk_at

JDK_8 = "1.8.0_472"


@pytest.fixture
def javac(monkeypatch):
    """Records its arguments, and ends with its `status`."""
    fake = SimpleNamespace(status=0, output="error\n" * 40)

    def compile_(command, timeout):
        fake.arguments = list(map(str, command[1:]))
        return fake

    monkeypatch.setattr(program.process, "run", compile_)
    monkeypatch.setattr(program, "has_compiler", lambda jdk: True)
    return fake


@pytest.mark.parametrize(
    ("code", "compiled", "main"),
    [
        ("package a.b; class First {} class Second {}", "Main.java", "a.b.First"),
        ("class First {}\npublic final class Other {}", "classes/Other.java", "First"),
        ("void main() {}", "Main.java", "Main"),
    ],
)
def test_jdk_8_runs_a_source_file_as_a_later_one_would(
    program_of, javac, tmp_path, code, compiled, main
):
    write_files(tmp_path, {"Main.java": code})
    given = program_of("-Xss1m Main.java one", JDK_8).arguments
    *options, file = javac.arguments
    classes = str(tmp_path / "classes")
    assert options == ["-encoding", "UTF-8", "-proc:none", "-cp", ".", "-d", classes]
    assert (tmp_path / file, (tmp_path / file).read_text()) == (tmp_path / compiled, code)
    assert given.options == ("-Xss1m", "-cp", f"{classes}{os.pathsep}.")
    assert given.rest == (main, "one")


def test_javac_gets_the_options_that_bear_on_it(program_of, javac, tmp_path):
    write_files(tmp_path, {"Main.java": ""})
    program_of("--enable-preview -ea --add-modules m -cp lib Main.java", JDK_8)
    assert javac.arguments[3:-3] == ["-cp", "lib", "--enable-preview", "--add-modules", "m"]


def test_only_a_source_file_on_jdk_8_is_compiled_first(program_of, javac, tmp_path):
    write_files(tmp_path, {"Main.java": ""})
    javac.status = 1
    assert program_of("Main.java").arguments.rest == ("Main.java",)
    assert program_of("Main", JDK_8).arguments.rest == ("Main",)
    with pytest.raises(HsdisctlError, match="does not compile") as raised:
        program_of("Main.java", JDK_8)
    assert raised.value.details == ("error",) * 30


@pytest.fixture
def ascii_only(monkeypatch):
    """A code page that lacks é, on a system that has a short name for `café` alone."""
    monkeypatch.setattr(program.code_page, "can_spell", str.isascii)
    monkeypatch.setattr(
        program, "spelled_for_jvm", lambda x: x.with_name(x.name.replace("fé", "~1"))
    )


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("-cp café:lib -Dx=café café café", "-cp ca~1:lib -Dx=café café café"),
        ("--module-path=café -m café", "--module-path=ca~1 -m café"),
        ("-jar café.jar café.jar", "-jar ca~1.jar café.jar"),
        ("-cp ./a:é Main", "-cp a:é Main"),
        ("-cp ./a Main", "-cp ./a Main"),
    ],
)
def test_only_the_paths_to_the_program_are_respelt(program_of, ascii_only, words, expected):
    given = program_of(words.replace(":", os.pathsep)).arguments
    assert " ".join((*given.options, *given.rest)) == expected.replace(":", os.pathsep)


def test_a_path_that_java_cannot_be_given_is_refused(program_of, ascii_only, tmp_path):
    (tmp_path / "é").mkdir()
    with pytest.raises(InputError, match="java cannot open é"):
        program_of("-cp é Main")


def with_input(monkeypatch, *chunks, is_terminal=False):
    """Reading past the end of the input fails."""
    unread = [*chunks, b""]
    fakes = {
        "isatty": lambda fd: is_terminal and fd == 0,
        "read": lambda fd, _: [unread.pop(0)][fd],
    }
    monkeypatch.setattr(replay, "os", SimpleNamespace(**vars(os) | fakes))


def test_each_run_reads_the_same_input(monkeypatch):
    with_input(monkeypatch, b"one ", b"two")
    with replay.Replay() as replayed:
        for _ in range(3):
            with replayed.stdin() as pipe, open(pipe, "rb", closefd=False) as file:
                assert file.read() == b"one two"
            with pytest.raises(OSError, match="Bad file"):
                os.fstat(pipe)


def test_a_terminal_is_left_to_each_run(monkeypatch):
    with_input(monkeypatch, is_terminal=True)
    with replay.Replay() as replayed, replayed.stdin() as pipe:
        assert pipe is None


LOG = (
    "<hotspot_log version='160 1' process='1' time_ms='{}'>\n<args>\n</args>\n<tty>\n"
    "said {}\n</tty>\n</hotspot_log>\n"
)


@pytest.fixture
def captured(program_of, tmp_path, monkeypatch):
    """Runs nothing, but leaves the logs of two JVMs. `seen` has what a real run would be given."""
    seen = SimpleNamespace(relayed=[], steps=[])

    def attend(command, environment, sink, *, on_start, scratch, **settings):
        seen.command, seen.environment, seen.settings = command, environment, settings
        on_start(1)
        sink(b"> Task :test UP-TO-DATE\n")
        for name, started in (("a", 2000), ("b", 1000)) if seen.steps else ():
            (scratch / f"jit-{name}.log").write_text(LOG.format(started, name))
        return Ended(3, None)

    monkeypatch.setattr(run, "attend", attend)
    monkeypatch.setattr(run, "require_jit", lambda jdk: seen.steps.append("has a JIT"))
    monkeypatch.setattr(run, "supply", lambda *_, **__: SimpleNamespace(settings={"PLUGIN": "x"}))
    monkeypatch.setattr(run.jmh, "label", lambda *_: seen.steps.append("labelled"))

    def capture(vm):
        launch = run.Launch(jdk_at(tmp_path, vm=vm), ("Main",), ("-Dextra",), 9, stdin=7)
        return run.capture(launch, Printing((parse("Foo::add"),)), seen.relayed.append), seen

    return capture


def test_a_run_gives_its_jvms_in_the_order_in_which_they_started(captured):
    capture, seen = captured("HotSpot")
    with capture as found:
        assert [each.jvm.started for each in found.recordings] == [1000, 2000]
    assert not found.folder.exists()
    assert (found.ended.status, found.skipped_tasks, found.disk_was_full) == (3, (":test",), False)
    assert sorted(found.last_output) == ["> Task :test UP-TO-DATE", "said a", "said b"]
    assert (seen.command[-2:], seen.environment["PLUGIN"]) == (["-Dextra", "Main"], "x")
    assert (seen.settings, seen.steps) == ({"stdin": 7, "time_limit": 9}, ["has a JIT", "labelled"])


def test_openj9_needs_no_plugin(captured):
    capture, seen = captured("OpenJ9")
    with capture as found:
        (traces,) = found.recordings
        assert (found.plugin, traces.jvm.release, traces.jvm.cpu) == (None, "21.0.5", "x86_64")
    assert (seen.command[-2][:12], seen.steps) == ("-Xjit:limit=", ["labelled"])
