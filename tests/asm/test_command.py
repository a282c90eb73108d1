"""The command as a user runs it, on this machine's JDK."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
from html.parser import HTMLParser

import pytest

from hsdisctl.jdk.choose import choose_jdk
from hsdisctl.model.java.names import parse
from hsdisctl.sources.launched.flags import Printing
from hsdisctl.sources.launched.run import Launch, capture
from tests.asm.support import FOO, PROGRAMS, by_name, main_loops, own

HOSTILE = '</div><script>alert("x")</script><img src=x> \x1b[2J [bold] ${body}'


@pytest.fixture(autouse=True, scope="module")
def _plugin_is_built(host_plugin):
    pass


def test_verdicts_come_first_then_source_and_code_and_nothing_is_left(hsdisctl, tmp_path):
    work, temporary = tmp_path / "work", tmp_path / "temporary files"
    work.mkdir()
    temporary.mkdir()
    shutil.copy(FOO, work)
    shown = hsdisctl("asm", "Foo::add", "--", "Foo.java", cwd=work, env={"TMPDIR": temporary})

    assert shown.stdout.startswith("Foo::add(int[], int[], int[])  C2 (tier 4), JDK ")
    label = re.search(r"(L\d+) main +Foo.java:3 +\d+ +\d+-bit \(\w+\) +none", shown.stdout)[1]
    assert re.search(rf"Foo.java:4  c\[i\] = a\[i\] \+ b\[i\];\n.*> {label}: ", shown.stdout)
    assert "cold instructions" in shown.stdout
    assert "flags added" in shown.stdout.splitlines()[-1]
    assert "done" in shown.stderr.splitlines()
    assert "done" not in shown.stdout.splitlines()
    assert [path.name for path in (*work.iterdir(), *temporary.iterdir())] == ["Foo.java"]


def test_json_keeps_the_contract(asm, classes):
    answer = asm("Foo::add", "--", "-cp", classes, "Foo")
    (found,) = own(answer)
    assert (answer["schema"], answer["altering_flags"]) == (1, [])
    assert (found["method"], found["compiler"], found["osr"]) == ("Foo::add", "c2", False)
    assert {"address", "bytes", "text", "comments", "certain"} <= found["instructions"][0].keys()
    assert all(each["bytes"] for each in found["instructions"])
    (loop,) = main_loops(found)
    assert loop["vector_bits"] >= 128
    assert loop["range_checks"] == 0


def test_other_tiers_and_osr_on_request(asm, classes):
    def versions(*options):
        answer = asm("Foo::add", *options, "--", "-cp", classes, "Foo")
        return [(each["tier"], each["osr"]) for each in own(answer)]

    assert versions("--tier", "3") == [(3, False)]
    assert versions("--osr") == [(4, True)]
    assert {(3, False), (4, True), (4, False)} <= set(versions("--all"))


def test_the_program_does_not_wait_for_c1s_code_to_be_printed(machine_jdk, classes):
    launch = Launch(choose_jdk(str(machine_jdk)), ("-cp", str(classes), "Foo"))
    with capture(launch, Printing((parse("Foo::add"),)), lambda output: None) as run:
        (log,) = run.recordings
        added = (each for each in log.compilations if str(each.method) == "Foo::add")
        assert {(each.compiler, log.has_code(each)) for each in added} == {
            ("c1", False),
            ("c2", True),
        }


def test_intel_full_and_explain_on_a_console_without_unicode(hsdisctl, classes):
    options = ("--syntax", "intel", "--full", "--explain")
    words = ("Foo::add", *options, "--", "-cp", classes, "Foo")
    shown = hsdisctl("asm", *words, env={"PYTHONIOENCODING": "cp1252"}).stdout
    assert "\\u25" not in shown
    assert "Stack bang: " in shown
    assert "UncommonTrapBlob" in shown
    assert "-XX:CompileCommand=print,*Foo::add" in shown
    assert not re.search(r"%[re]\w\w|cold instructions", shown)
    assert re.search(r"main .* \d+-bit ", shown)


def test_a_command_that_starts_several_jvms_gives_the_last_ones_code(asm, classes, tmp_path):
    script = tmp_path / "build"
    script.write_text('#!/bin/sh\njava -XX:-UseSuperWord -cp "$1" Foo tool && java -cp "$1" Foo\n')
    script.chmod(0o755)
    (found,) = own(asm("Foo::add", "--", script, classes))
    assert main_loops(found)[0]["vector_bits"] > 0
    assert found["notes"] == [
        "From the JVM that ran Foo. It is the last of 2 that have code for this method."
    ]


def test_the_source_launchers_compiler_is_no_part_of_the_program(asm):
    answer = asm("*::add", "--all", "--", FOO)
    assert {each["method"] for each in own(answer)} == {"Foo::add"}


@pytest.mark.parametrize(
    ("words", "evidence"),
    [
        (["-Xmx1k", FOO], "Error occurred during initialization of VM"),
        (["-XX:+NoSuchFlag", FOO], "Unrecognized VM option"),
        (["-cp", ".", "Absent"], "Could not find or load main class"),
    ],
)
def test_a_start_up_error_is_relayed(hsdisctl, words, evidence):
    failed = hsdisctl("asm", "Foo::add", "--json", "--", *words, status=1)
    assert evidence in failed.stderr
    assert any(evidence in line for line in json.loads(failed.stdout)["error"]["details"])


@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        (["Foo::add", FOO], 2, "then --, then what to run"),
        (["--", FOO], 2, "then --, then what to run"),
        (["Foo::add", "--", "Absent.java"], 2, "no file Absent.java"),
        (["Foo::add", "--vs-flag", "UseAVX=2", "--", FOO], 2, "not a JVM flag"),
        (["Foo::add", "--html", FOO, "--", FOO], 2, "would overwrite"),
        (["Foo::add", "--html", FOO / "a.html", "--", FOO], 2, "Give --html a path"),
        (["Foo::add", "--save", FOO / "before", "--", FOO], 2, "Give --save a path"),
        (["Foo::add", "--", "true"], 1, "started no JVM"),
        (["Foo::add", "--", "mvnn", "exec:java"], 1, "No command mvnn is on PATH"),
        (["Foo::add", "--", "-Xint", FOO], 1, "the JIT is off"),
        (["Foo::add", "--", "-XX:TieredStopAtLevel=1", FOO], 1, "--tier 1 shows"),
        (["Foo::ad", "--", FOO], 1, "Did you mean Foo::add(int[], int[], int[])?"),
    ],
)
def test_mistakes_are_named(hsdisctl, words, status, message):
    assert message in hsdisctl("asm", *words, status=status).stderr


def test_the_time_limit_gives_the_code_so_far_and_input_works(hsdisctl, classes):
    for seconds in ("2", "10", "50"):  # a loaded machine takes longer to warm it up
        words = ("Server::handle", "--timeout", seconds, "--json", "--", "-cp", classes, "Server")
        stopped = hsdisctl("asm", *words, input="hello\n", status=None)
        if stopped.returncode == 0:
            break
    answer = json.loads(stopped.stdout)
    assert (answer["stopped_by"], list(by_name(answer))) == ("time limit", ["handle"])
    assert "got hello" in stopped.stderr


def test_ctrl_c_stops_the_program_and_its_children_and_still_gives_code(classes, tmp_path):
    script = f"java -cp {classes} Server <&3 & echo $! > {tmp_path}/pid; wait"
    command = ["asm", "Server::handle", "--json", "--", "sh", "-c", f"exec 3<&0; {script}"]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([sys.executable, "-m", "hsdisctl", *command], text=True, **pipes) as run:
        print("hello", file=run.stdin, flush=True)
        assert "warm\n" in iter(run.stderr.readline, "")
        run.send_signal(signal.SIGINT)
        answer = json.loads(run.communicate(timeout=60)[0])
    assert (run.returncode, answer["stopped_by"]) == (0, "interrupt")
    assert list(by_name(answer)) == ["handle"]
    state = subprocess.run(
        ["ps", "-o", "stat=", "-p", (tmp_path / "pid").read_text().strip()],
        capture_output=True,
        text=True,
        check=False,
    )
    assert state.stdout.strip()[:1] in ("", "Z")


def test_a_comparison_leads_with_what_changed_in_each_loop(hsdisctl, classes):
    words = ("Foo::add", "--vs-flag", "-XX:-UseSuperWord", "--", "-cp", classes, "Foo")
    table, _, code = hsdisctl("asm", *words).stdout.partition("\n- == main loop")
    assert re.search(r"Vectors +\d+-bit \(\w+\) +scalar", table)
    assert re.search(r"^- .*add.*\n", code, re.MULTILINE)


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.attributes, self.text = [], set(), ""
        self.feed(path.read_text("utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.attributes |= {name for name, _ in attributes}

    def handle_data(self, data):
        self.text += data


def test_source_text_and_names_stay_text(hsdisctl, tmp_path):
    source = tmp_path / '<img src=x onerror="alert(1)">.java'
    source.write_text(FOO.read_text().replace("b[i];", f"b[i]; // {HOSTILE}"))
    spelled = HOSTILE.replace("\x1b", "\\x1b")

    shown = hsdisctl("asm", "Foo::add", "--", source).stdout
    assert spelled in shown
    assert "\x1b" not in shown

    hsdisctl("asm", "Foo::add", "--vs-flag", "-Dx=<b>", "--html", tmp_path / "a.html", "--", source)
    page = Page(tmp_path / "a.html")
    assert spelled in page.text
    assert source.name in page.text
    assert "Touches the stack" in page.text
    assert (page.tags.count("script"), page.tags.count("img")) == (1, 0)
    assert page.attributes.isdisjoint({"src", "onerror"})


def test_sources_are_found_in_a_maven_layout_and_inlined_frames_are_folded(
    hsdisctl, classes, tmp_path
):
    shutil.copytree(classes, tmp_path / "app/target/classes")
    shutil.copytree(PROGRAMS / "com", tmp_path / "app/src/main/java/com")
    words = ("Codec::sumSmall", "--", "-cp", tmp_path / "app/target/classes", "com.acme.Codec")
    shown = hsdisctl("asm", *words, cwd=os.sep).stdout
    assert re.search(r"return x > 0 .*\(Codec::small, inlined at Codec.java:\d+\)", shown)


def test_a_commands_own_file_of_compile_commands(asm, classes, tmp_path):
    (tmp_path / "own").write_text("dontinline Foo::main\n")
    program = ("--", "env", "java", f"-XX:CompileCommandFile={tmp_path}/own", "-cp", classes, "Foo")
    assert list(by_name(asm("Foo::add", *program))) == ["add"]
    many = [*(f"Foo::other{number}" for number in range(12)), "Foo::add", "--callers", "none"]
    assert "own replaced hsdisctl's" in asm(*many, *program, status=1)["error"]["message"]


def test_a_class_file_gets_the_class_path_that_it_needs(hsdisctl, classes):
    words = ("Codec::decode", "--", classes / "com/acme/Codec.class")
    assert f"-cp {classes} com.acme.Codec" in hsdisctl("asm", *words, status=2).stderr
