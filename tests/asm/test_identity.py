"""A name picks the code that was meant, or shows each candidate."""

import gzip
import os
import shutil
import tarfile
from contextlib import contextmanager

import pytest

from hsdisctl.asm.answer import answer, keep
from hsdisctl.asm.question import Question, Subject
from hsdisctl.model.java import classfile
from hsdisctl.model.java.names import parse
from hsdisctl.render.asm import text
from hsdisctl.render.asm.listing import Detail
from hsdisctl.sources.live.recording import attach
from hsdisctl.sources.live.running import running_jvms
from tests.asm.support import OWN_PROGRAMS, ask_jvm, ask_log, main_loops, own
from tests.lab import jvms
from tests.lab.cache import run
from tests.sources.live.support import POSITIONS, java

PROGRAMS = OWN_PROGRAMS / "identity"
MIXER = """public class Mixer implements java.util.function.Consumer<int[]> {
    public void accept(int[] a) { for (int i = 1; i < a.length; i++) a[i] += %s; } }"""
JAVAC = (
    "-J-XX:TieredStopAtLevel=1",
    "-J-XX:+UseSerialGC",
    "-nowarn",
    "-source",
    "8",
    "-target",
    "8",
)
FLAGS = (
    *POSITIONS,
    "-Xbatch",
    "-XX:CompileCommand=quiet",
    "-XX:CompileCommand=exclude,Namesakes::run",
    "-XX:CompileCommand=exclude,Namesakes::load",
    "-XX:CompileCommand=exclude,Namesakes::main",
)
LOGGING = ("-XX:+LogCompilation", "-XX:-DisplayVMOutput", "-XX:CompileCommand=print,Mixer::accept")
LAMBDAS = "Namesakes$$Lambda::applyAsInt"

pytestmark = pytest.mark.needs("ptrace")


@pytest.fixture(scope="module")
def folder(machine_jdk, tmp_path_factory):
    folder = tmp_path_factory.mktemp("identity")
    for name, step in (("first", "a[i - 1]"), ("second", "7")):
        (folder / name).mkdir()
        (folder / name / "Mixer.java").write_text(MIXER % step)
    shutil.copytree(PROGRAMS, folder / "app")
    run(machine_jdk / "bin/javac", *JAVAC, *folder.glob("app/*.java"), folder / "first/Mixer.java")
    run(machine_jdk / "bin/javac", *JAVAC, folder / "second/Mixer.java")
    return folder


@contextmanager
def namesakes(home, folder, *flags, classes="app"):
    with java(home, folder / classes, *FLAGS, *flags, "Namesakes", cwd=folder) as jvm:
        yield jvm


@pytest.fixture(
    scope="module", params=[None, *(pytest.param(x, marks=pytest.mark.lab) for x in (8, 11, 25))]
)
def pid(request, machine_jdk, folder):
    with namesakes(jvms.linux_jdk(request.param) if request.param else machine_jdk, folder) as jvm:
        yield jvm.pid


@pytest.fixture(scope="module")
def log(machine_jdk, folder):
    with namesakes(machine_jdk, folder, *LOGGING, "-XX:LogFile=jit.log") as jvm:
        jvm.communicate(b"\n")
    return folder / "jit.log"


def are_vectorised(found):
    return [any(loop["vector_bits"] for loop in main_loops(each)) for each in own(found)]


@pytest.mark.parametrize("name", [LAMBDAS, "Mixer::accept(int[])"])
def test_namesakes_are_all_shown_under_names_that_pick_one(pid, name):
    both = ask_jvm(pid, name)
    assert are_vectorised(both) == [False, True]
    for each in own(both):
        assert "This JVM has 2 classes called" in each["notes"][0]
        (alone,) = own(ask_jvm(pid, each["name"]))
        assert (alone["compile_id"], alone["name"]) == (each["compile_id"], each["name"])


@pytest.mark.parametrize(
    "name", ["Namesakes$$Lambda$999/0x0000000000000010::*", "Mixer@10::accept"]
)
def test_a_name_from_another_jvm_gets_no_namesakes_code(pid, name):
    found = ask_jvm(pid, name)
    assert found["compilations"] == []
    assert "in one JVM only" in found["missing"][0]["message"]


def test_a_method_that_runs_in_c1_code_is_shown_in_it(pid):
    (found,) = own(ask_jvm(pid, "Namesakes::lukewarm"))
    assert (found["tier"], "no C2 code now" in found["notes"][0]) == (3, True)


def test_a_running_jvm_does_not_tell_what_it_once_had(pid):
    for options in ({"tier": 2}, {"osr": True}):
        (missing,) = ask_jvm(pid, "Namesakes::lukewarm", **options)["missing"]
        assert (missing["cause"], "unknown" in missing["message"]) == ("not-compiled", True)
    (found,) = own(ask_jvm(pid, "Namesakes::add"))
    assert (found["inlined_into"], found["intrinsic"], found["superseded"]) == (None, None, None)


def test_a_saved_recording_keeps_two_loaders_apart(pid, tmp_path):
    question = Question((parse("Mixer::accept(int[])"),))
    with attach(pid) as recording:
        keep(answer(question, Subject("process", "it", [recording])), question, tmp_path)
    assert are_vectorised(ask_log(tmp_path, "Mixer::accept(int[])")) == [False, True]


def test_a_class_file_is_the_loaded_class_until_one_byte_differs(pid, folder):
    content = (folder / "app/Namesakes.class").read_bytes()
    changes = {
        b"\x11\x03\xe8\x60": b"\x11\x03\xe9\x60",  # sipush 1000, iadd
        b"\x03\xe8\x60\x4f": b"\x03\xe8\x64\x4f",  # iadd, iastore
        b"ready": b"reedy",
    }
    with attach(pid) as recording:
        assert recording.has_loaded(classfile.read(content))
        for old, new in changes.items():
            assert recording.has_loaded(classfile.read(content.replace(old, new))) is False
        assert not recording.has_loaded(classfile.read((folder / "first/Mixer.class").read_bytes()))
        # The JDK's are found too, whether or not they have compiled code.
        classes = Subject("process", "it", [recording]).classes
        for name in ("java.lang.String", "java.util.HashMap", "java.net.URLClassLoader"):
            assert recording.has_loaded(classes.find(name)), name


def test_a_redeployed_class_is_neither_quoted_nor_trusted(machine_jdk, folder, tmp_path):
    """The files are swapped through a link, so that their times give nothing away."""
    question = Question((parse("Namesakes::add"),), copies=False, needs_classes=True)

    def shown_and_withheld(pid):
        with attach(pid) as recording:
            found = answer(question, Subject("process", "it", [recording]))
            keep(found, question, tmp_path / "saved")
            said = str(list(text.lines([found], Detail(bytecode=True))))
        return said, "withheld" in str(
            own(ask_log(tmp_path / "saved", "Namesakes::add"))[0]["notes"]
        )

    newer = shutil.copytree(folder / "app", tmp_path / "newer")
    for file, old, new in (("class", b"\x11\x03\xe8", b"\x11\x03\xe9"), ("java", b"1000", b"1001")):
        path = newer / f"Namesakes.{file}"
        path.write_bytes(path.read_bytes().replace(old, new))
    (link := tmp_path / "current").symlink_to(folder / "app")
    with namesakes(machine_jdk, folder, classes=link) as jvm:
        said, is_withheld = shown_and_withheld(jvm.pid)
        assert ("+= 1000" in said, "sipush 1000" in said, is_withheld) == (True, True, False)
        link.unlink()
        link.symlink_to(newer)
        said, is_withheld = shown_and_withheld(jvm.pid)
    assert ("+= 100" in said, "sipush" in said) == (False, False)
    assert ("is not what this JVM runs" in said, is_withheld) == (True, True)


def test_a_source_that_is_newer_than_the_log_gets_a_note(log, folder, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    source = shutil.copy(folder / "first/Mixer.java", tmp_path)
    for modified, has_note in ((1, False), (2**32, True)):
        os.utime(source, (modified, modified))
        notes = own(ask_log(log, "Mixer::accept(int[])"))[0]["notes"]
        assert any("was written after" in each for each in notes) == has_note


def test_a_log_shows_each_loaders_version_and_each_lambda(log):
    found = ask_log(log, "Mixer::accept(int[])")
    assert are_vectorised(found) == [False, True]
    assert "class loaders" in own(found)[0]["notes"][0]
    lambdas = own(ask_log(log, LAMBDAS))
    picked = [own(ask_log(log, each["name"])) for each in lambdas]
    assert [[x["compile_id"] for x in each] for each in picked] == [
        [x["compile_id"]] for x in lambdas
    ]
    assert len(lambdas) == 2


@pytest.mark.parametrize("form", ["folder", "gzip in a folder", "archive", "joined"])
def test_of_several_logs_the_last_jvms_is_shown_as_its_own(log, tmp_path, form):
    older = log.read_bytes()
    newer = older.replace(b"time_ms='1", b"time_ms='2", 1).replace(b" JRE (", b" JRE (99.", 1)
    newer = newer.replace(b"compile_id='", b"compile_id='9000")
    files = {"a.log": newer, "b.log": older}
    if form == "gzip in a folder":
        files = {"a.log.gz": gzip.compress(newer), "b.log": older}
    elif form == "joined":
        files = {"both": newer + older}
    (path := tmp_path / "logs").mkdir()
    for name, content in files.items():
        (path / name).write_bytes(content)
    if form == "archive":
        with tarfile.open(tmp_path / "logs.tgz", "w:gz", compresslevel=1) as archive:
            archive.add(path)
        path = tmp_path / "logs.tgz"
    (found,) = own(ask_log(path, "Namesakes::add"))
    (original,) = own(ask_log(log, "Namesakes::add"))
    assert found["compile_id"] == int(f"9000{original['compile_id']}")
    assert "last of 2" in found["notes"][0]


@pytest.mark.lab
def test_a_method_handles_class_is_printed_in_a_new_run(asm, folder):
    name = "java.lang.invoke.LambdaForm$MH/0x00007f0001000a00::getInt"
    found = own(asm(name, "--", "-cp", folder / "app", "Handle"))
    assert {each["method"] for each in found} == {"java.lang.invoke.LambdaForm$MH::getInt"}
    assert all(each["instructions"] for each in found)


@pytest.mark.lab
def test_a_jdk_that_was_replaced_under_a_jvm(folder, tmp_path):
    home, release = tmp_path / "jdk", (jvms.linux_jdk(21) / "release").read_text()
    ignored = shutil.ignore_patterns("jmods", "src.zip", "legal", "man")
    shutil.copytree(jvms.linux_jdk(21), home, ignore=ignored, ignore_dangling_symlinks=True)
    with namesakes(home, folder) as jvm:
        shutil.rmtree(home / "lib")
        (home / "release").write_text('JAVA_VERSION="25.0.2"\n')
        (listed,) = (each for each in running_jvms() if each.pid == jvm.pid)
        assert f'JAVA_VERSION="{listed.version}"' in release
        with attach(jvm.pid) as recording:
            assert recording.jvm.home is None
