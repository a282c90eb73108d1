"""The same answer from a log, a saved recording and a running JVM as from a run."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.asm.support import PROGRAMS, main_loops, own
from tests.support.java import output_of

LOGGING = ("-XX:+UnlockDiagnosticVMOptions", "-XX:+LogCompilation", "-XX:LogFile=jit.log")
PRINTING = ("-Xbatch", "-XX:CompileCommand=print,Inlined::*", "-XX:CompileCommand=print,Caller::*")


@pytest.fixture(scope="module")
def read(hsdisctl):
    def run(*words, **options):
        return json.loads(hsdisctl("asm", "--json", *words, **options).stdout)

    return run


@pytest.fixture(scope="module")
def saved(asm, classes, tmp_path_factory):
    folder = tmp_path_factory.mktemp("saved") / "before"
    words = ("--save", folder, "--html", folder.with_name("page.html"), "--", "-Dkey=hunter2")
    return folder, asm("Inlined::shift", *words, "-cp", classes, "Inlined", "hunter2", umask=0o077)


def verdicts(answer):
    return [
        (each["method"], [(x["vector_bits"], x["step"]) for x in main_loops(each)])
        for each in answer["compilations"][:2]
    ]


def test_a_saved_recording_gives_the_same_answer_and_is_private(read, saved):
    folder, first = saved
    again = read("Inlined::shift", "--log", folder)
    for key in ("method", "copy_of", "inlined_into", "superseded", "loops", "notes"):
        assert [x[key] for x in again["compilations"]] == [x[key] for x in first["compilations"]]
    for file in (*folder.iterdir(), folder.with_name("page.html")):
        assert (file.stat().st_mode & 0o777, "hunter2" in file.read_text()) == (0o600, False)

    (missing,) = read("Foo::add", "--log", folder, status=1)["missing"]
    assert (missing["cause"], "Inlined::shift" in missing["next_step"]) == ("not-printed", True)


@pytest.mark.parametrize(
    ("method", "options"),
    [("Lambdas::lambda", ()), ("Inlined::shift", ("--callers", "none", "--syntax", "intel"))],
)
def test_a_recording_knows_of_code_that_it_lacks(asm, read, classes, tmp_path, method, options):
    """A lambda's code is its caller's, and with `--callers none` the callers' is not printed."""
    program = ("--", "-cp", classes, method.partition("::")[0])
    first = asm(method, *options, "--save", tmp_path, *program)["compilations"]
    again = read(method, "--log", tmp_path)["compilations"]
    for key in ("method", "inlined_into", "superseded", "loops"):
        assert [each[key] for each in again] == [each[key] for each in first]
    if again[0]["arch"] == "x86_64":
        assert any("%rsp" in each["text"] for each in again[0]["instructions"])


def test_a_recording_does_not_quote_a_source_that_was_edited(hsdisctl, machine_jdk, tmp_path):
    source = Path(shutil.copy(Path(__file__).parents[2] / "docs/examples/Sum.java", tmp_path))
    saving = ("--jdk", machine_jdk, "--save", "before", "--", source)
    assert "a[i] += b[i]" in hsdisctl("asm", "Sum::add", *saving, cwd=tmp_path).stdout
    source.write_text(source.read_text().replace("+= b", "*= b"))
    shown = hsdisctl("asm", "Sum::add", "--log", "before", cwd=tmp_path).stdout
    assert ("Sum.java has changed" in shown, "b[i]" in shown) == (True, False)


def test_a_page_of_several_compilations_has_an_index(saved):
    page = saved[0].with_name("page.html").read_text()
    links = re.findall(r'href="#(c\d+)"', page.partition("</nav>")[0])
    assert links == re.findall(r'<section id="(c\d+)"', page)
    assert len(links) == len(saved[1]["compilations"])


def test_a_run_compares_with_a_saved_one(asm, hsdisctl, classes, saved):
    assert asm("Inlined::shift", "--vs-log", saved[0], "--", "-cp", classes, "Inlined")["same"]
    words = ("--vs-log", saved[0], "--brief", "--", "-XX:-UseSuperWord", "-cp", classes, "Inlined")
    assert re.search(
        r"Vectors +\d+-bit \(\w+\) +scalar", hsdisctl("asm", "Inlined::shift", *words).stdout
    )


@pytest.mark.parametrize("form", ["console", "LogCompilation"])
def test_the_users_own_log_of_hex(read, classes, machine_jdk, saved, tmp_path, form):
    flags = (*PRINTING, *(LOGGING if form == "LogCompilation" else ()))
    said = output_of([machine_jdk / "bin/java", *flags, "-cp", classes, "Inlined"], cwd=tmp_path)
    if form == "console":
        (tmp_path / "jit.log").write_text(said)
    answer = read("Inlined::shift", "--log", "jit.log", "--arch", os.uname().machine, cwd=tmp_path)
    assert verdicts(answer) == verdicts(saved[1])
    assert (answer["exit_status"], answer["flags"]) == (None, [])


def test_a_log_without_code_still_has_the_decisions(read, classes, machine_jdk, tmp_path):
    java = [machine_jdk / "bin/java", "-Xbatch", *LOGGING, "-cp", classes, "Inlined"]
    output_of(java, cwd=tmp_path)
    (found,) = read("Caller::caller", "--log", tmp_path / "jit.log")["compilations"]
    assert (found["loops"], found["instructions"]) == (None, [])
    assert [each["inlined"] for each in found["call_sites"]] == [True]

    compared = read("Caller::caller", "--log", tmp_path, "--vs-log", tmp_path, status=1)
    assert (compared["same"], compared["missing"][0]["cause"]) == (False, "not-printed")


def test_a_file_with_no_code_at_all(read):
    (missing,) = read("Foo::add", "--log", PROGRAMS / "Foo.java", status=1)["missing"]
    assert missing["cause"] == "not-printed"


def test_the_page_does_not_replace_the_log_that_it_is_made_from(hsdisctl, tmp_path):
    (log := tmp_path / "console.html").write_text("<pre></pre>")
    assert "overwrite" in hsdisctl("asm", "a::b", "--log", log, "--html", log, status=2).stderr


@pytest.mark.needs("siblings")
def test_a_running_jvm(read, classes, machine_jdk, tmp_path):
    command = [machine_jdk / "bin/java", "-Xbatch", "-cp", classes, "Waiting"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as jvm:
        try:
            jvm.stdout.readline()
            files = ("--save", tmp_path / "saved", "--html", tmp_path / "page.html")
            (found,) = own(read("Waiting::add", "--pid", jvm.pid, *files))
            assert read("Waiting::add", "--pid", jvm.pid, "--vs-log", tmp_path / "saved")["same"]
        finally:
            jvm.kill()
    assert main_loops(found)[0]["vector_bits"] >= 128
    assert "main loop" in (tmp_path / "page.html").read_text()


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--log", PROGRAMS, "--", "Foo"], "from one place"),
        (["--pid", "1", "--vs-flag", "-Xint"], "--vs-flag is about running a program"),
        (["--vs-log", PROGRAMS, "--", "Foo"], "holds no saved recording"),
    ],
)
def test_sources_that_do_not_go_together(hsdisctl, words, message):
    assert message in hsdisctl("asm", "Foo::add", *words, status=2).stderr
