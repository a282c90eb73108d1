import gzip
import json
import random
import re
import select
import subprocess
import sys
from xml.etree import ElementTree

import pytest

from hsdisctl.cli.commands.decode import BIG_FILE
from hsdisctl.listing import Instruction
from hsdisctl.render import assembly
from tests.lab.cache import run
from tests.listing import logs


@pytest.fixture(scope="module")
def hex_log(machine_jdk):
    return logs.printed_code((machine_jdk / "bin/java",))


@pytest.fixture(scope="module")
def report(machine_jdk, tmp_path_factory):
    return logs.crash_report([machine_jdk / "bin/java"], tmp_path_factory.mktemp("crash"))


def test_a_crash_leads_with_the_answer(hsdisctl, report):
    full = hsdisctl("decode", "-", input=report).stdout
    brief = hsdisctl("decode", "-", "--brief", input=report).stdout
    result = json.loads(hsdisctl("decode", "-", "--json", input=report).stdout)

    assert full.startswith(brief)
    assert "Java Threads" in full.removeprefix(brief)
    assert "= 0x100c, which matches si_addr" in brief
    assert f"=>{result['fault']['address']} {result['fault']['text']}" in brief
    assert result["crashes"][0]["access"]["matches_si_addr"]


def test_decoded_text_reads_back_as_the_same_code(hsdisctl, hex_log):
    def code(log):
        result = json.loads(hsdisctl("decode", "-", "--json", input=log).stdout)
        keys = ("address", "text", "comments", "certain", "kind", "target")
        return [
            [each[key] for key in keys] for it in result["blocks"] for each in it["instructions"]
        ]

    assert code(hsdisctl("decode", "-", input=hex_log).stdout) == code(hex_log) != []


def test_method_and_syntax(hsdisctl, hex_log):
    text = hsdisctl(
        "decode", "-", "--method=String.hashCode", "--syntax=intel", input=hex_log
    ).stdout
    assert set(re.findall(r"Compiled method.* (\S+::\S+)", text)) == {"java.lang.String::hashCode"}
    assert "push    rbp" in text


def test_a_wrong_method_gets_near_names(hsdisctl, hex_log):
    result = hsdisctl("decode", "-", "--method=String::hashcode", input=hex_log, status=2)
    assert "are:\n  java.lang.String::hashCode" in result.stderr


def test_an_xml_log_stays_xml(hsdisctl, machine_jdk, tmp_path):
    log = tmp_path / "jit.log"
    options = ("-XX:+UnlockDiagnosticVMOptions", "-XX:+LogVMOutput", f"-XX:LogFile={log}")
    run(machine_jdk / "bin/java", *options, "-XX:+PrintAssembly", "-version")
    text = "".join(ElementTree.fromstring(hsdisctl("decode", log).stdout).itertext())
    assert "pushq   %rbp" in text


def test_escapes_and_markup_stay_text(hsdisctl, hex_log):
    log = f"\x1b]0;title\x07[bold]é[/bold]\n{hex_log}"
    text = hsdisctl("decode", "-", "--constants", input=log).stdout
    assert text.startswith("\\x1b]0;title\\x07[bold]é[/bold]\n")


def test_nothing_to_decode_says_what_was_looked_for(hsdisctl, tmp_path):
    result = hsdisctl("decode", "-", input="Hello\n", status=2)
    assert (result.stdout, "[MachCode]" in result.stderr) == ("", True)
    assert "error" in json.loads(hsdisctl("decode", tmp_path / "none", "--json", status=2).stdout)


def test_an_empty_input_is_called_empty(hsdisctl):
    assert "is empty" in hsdisctl("decode", "-", input="\n", status=2).stderr


@pytest.mark.parametrize("command", ["decode", "explain"])
def test_no_byte_of_a_binary_reaches_the_terminal(hsdisctl, command, tmp_path):
    (tmp_path / "noise").write_bytes(random.Random(1).randbytes(100_000))
    result = hsdisctl(command, tmp_path / "noise", status=2)
    assert (result.stdout, "binary data" in result.stderr) == ("", True)


def test_the_programs_values_come_when_asked_for_with_controls_spelled_out(hsdisctl):
    log = logs.rows({0: 'mov %rax,%rsi ;   {oop("hunter2\x9b")}', 3: "retq"})
    hidden, shown, text = (
        hsdisctl("decode", "-", *options, input=log).stdout
        for options in (["--json"], ["--json", "--constants"], ["--constants"])
    )
    assert ("hunter2" in hidden, "java/lang/String" in hidden) == (False, True)
    assert ("hunter2\\u009b" in shown, "hunter2\\x9b" in text) == (True, True)


def test_a_report_on_a_pipe_that_stays_open_is_answered(report):
    command = [sys.executable, "-m", "hsdisctl", "decode", "-", "--brief"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, text=True, **pipes) as decode:
        decode.stdin.write(report)
        decode.stdin.flush()
        assert select.select([decode.stdout], [], [], 60)[0]
        assert any("matches si_addr" in line for line in decode.stdout)


def test_workers_give_the_same_text(hsdisctl, hex_log, tmp_path):
    copies = BIG_FILE // len(hex_log) + 1
    big = tmp_path / "big.log"
    big.write_text(hex_log * copies)
    assert hsdisctl("decode", big).stdout == hsdisctl("decode", "-", input=hex_log).stdout * copies


def test_a_failure_part_way_ends_the_json_object(hsdisctl, hex_log, tmp_path):
    damaged = tmp_path / "log.gz"
    damaged.write_bytes(gzip.compress(hex_log.encode() * 4)[:-2000])
    result = json.loads(hsdisctl("decode", damaged, "--json", status=2).stdout)
    assert result["blocks"]
    assert list(result)[-1] == "error"


def test_branches_get_labels_and_arrows():
    code = [
        Instruction(0x10, b"", "nop"),
        Instruction(0x11, b"", "je 0x13", target=0x13),
        Instruction(0x12, b"", "jne 0x10", target=0x10),
        Instruction(0x13, b"", "call 0x10", target=0x10),
    ]
    drawn = [
        "".join(part if isinstance(part, str) else part[0] for part in line)
        for line in assembly.lines(code)
    ]
    assert drawn == [
        "  0x10  ┌> L1: nop",
        "  0x11 ╭┼─     je L2",
        "  0x12 │╰─     jne L1",
        "  0x13 └─> L2: call 0x10",
    ]
