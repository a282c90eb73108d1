"""No value that C2 folded reaches a saved recording, and what is left still answers truly."""

import base64
import json
import os
import shutil
import struct
import subprocess
from pathlib import Path

import pytest
from msgspec.structs import replace

from hsdisctl.analysis.code import Code
from hsdisctl.model.code import CodeBlob, Instruction, Origin
from hsdisctl.sources import saved
from hsdisctl.sources.saved.withholding import Withholder, call_addresses
from tests.lab import jvms

SOURCE = Path(__file__).with_name("Folded.java")
KEY, NUMBER = "sk_live_9fQ2xA7b", 4111111111654321
SMALL, OFFSET = 654321, 321
FOLDING = (
    "key",
    "getter",
    "trusted",
    "table",
    "divided",
    "displaced",
    "mixed",
    "vector",
    "strided",
)
PLAIN = ("plain", "plainLoop")
METHODS = (*(f"Folded::{name}" for name in (*FOLDING, *PLAIN)), "--callers", "none")
FLAGS = ("-Xbatch", "-XX:-TieredCompilation", "-XX:CompileThreshold=2000", f"-Dnumber={NUMBER}")


def compiled(jdk, source, folder):
    subprocess.run([jdk / "bin/javac", "--release", "17", "-d", folder, source], check=True)
    return folder


@pytest.fixture(scope="module")
def classes(machine_jdk, tmp_path_factory):
    return compiled(machine_jdk, SOURCE, tmp_path_factory.mktemp("classes"))


@pytest.fixture(scope="module")
def asm(hsdisctl):
    def run(*words):
        return json.loads(hsdisctl("asm", "--json", *words, env={"API_KEY": KEY}).stdout)

    return run


@pytest.fixture(scope="module")
def launched(asm, classes, machine_jdk, tmp_path_factory):
    folder = tmp_path_factory.mktemp("saved")
    program = ("--jdk", machine_jdk, "--", *FLAGS, "-cp", classes, "Folded")
    return folder, asm(*METHODS, "--constants", "--save", folder, *program)


def entries(folder):
    (jvm,) = json.loads((folder / saved.RECORDING.file_name).read_text())["jvms"]
    return {each["compilation"]["method"]["name"]: each for each in jvm["entries"]}


def assert_has_no_secret(folder):
    found = entries(folder)
    assert found.keys() >= set(FOLDING)
    magic = -(-(1 << 50) // SMALL)
    rate = int.from_bytes(struct.pack(">d", NUMBER))
    for name in FOLDING:
        entry = found[name]
        text = " ".join(
            each["text"] + each.get("other_syntax", "") for each in entry["instructions"]
        )
        code = b"".join(base64.b64decode(each["bytes"]) for each in entry["instructions"])
        assert entry["withheld"]
        for value in (NUMBER, SMALL, rate, magic):
            assert f"{value:x}" not in json.dumps(entry)
            assert str(value) not in json.dumps(entry)
            assert value.to_bytes(8, "little").rstrip(b"\0") not in code
        for value in (OFFSET, 16 + 4 * OFFSET, *KEY.encode()):
            assert f"${value:#x}," not in text.replace(f"${value:#x}, %rsp", "")
            assert f"{value:#x}(%r" not in text.replace("(%rsp", "").replace("(%r15", "")


def test_a_launched_run_keeps_no_folded_value(launched):
    folder, answer = launched
    assert f"{SMALL:x}" in json.dumps(answer)  # a listing does show it
    assert_has_no_secret(folder)


def test_code_that_can_fold_nothing_is_kept_whole(asm, launched):
    folder, answer = launched
    again = asm(*METHODS, "--log", folder)
    for first, second in zip(answer["compilations"], again["compilations"], strict=True):
        if first["method"].partition("::")[2] in PLAIN:
            for key in ("text", "bytes"):
                codes = [[x[key] for x in each["instructions"]] for each in (first, second)]
                assert codes[0] == codes[1]
            assert first["loops"] == second["loops"]


@pytest.mark.parametrize("syntax", ["att", pytest.param("intel", marks=pytest.mark.lab)])
def test_the_verdicts_are_the_runs_but_for_the_step(asm, launched, syntax):
    folder, answer = launched
    again = asm(*METHODS, "--syntax", syntax, "--log", folder)
    for first, second in zip(answer["compilations"], again["compilations"], strict=True):
        if first["method"].partition("::")[2] in FOLDING:
            assert second["loops"] == [loop | {"step": None} for loop in first["loops"]]
            for key in ("calls", "barriers", "allocations"):
                assert second[key] == first[key]
            assert any("withheld" in note for note in second["notes"])
            assert syntax == "att" or not any("%" in x["text"] for x in second["instructions"])


def test_a_comparison_is_unsettled_by_what_is_withheld(asm, launched):
    folder, _ = launched
    compared = asm(*METHODS, "--log", folder, "--vs-log", folder)
    same = {each["method"].partition("::")[2]: each["same"] for each in compared["differences"]}
    assert same == dict.fromkeys(FOLDING) | dict.fromkeys(PLAIN, True)
    assert compared["same"] is None


@pytest.mark.lab
def test_saving_a_recording_again_loses_nothing_that_it_withholds(asm, launched, tmp_path):
    asm(*METHODS, "--log", launched[0], "--save", tmp_path)
    first, second = entries(launched[0]), entries(tmp_path)
    assert first == second


@pytest.mark.lab
def test_a_comparison_sees_a_literal_change_beside_a_secret(asm, launched, machine_jdk, tmp_path):
    source = tmp_path / SOURCE.name
    source.write_text(SOURCE.read_text().replace("1000003", "1000033"))
    program = ("--", *FLAGS, "-cp", compiled(machine_jdk, source, tmp_path), "Folded")
    compared = asm(*METHODS, "--vs-log", launched[0], *program)
    same = {each["method"].partition("::")[2]: each["same"] for each in compared["differences"]}
    assert same == dict.fromkeys(FOLDING) | {"mixed": False, "plain": False, "plainLoop": True}


@pytest.mark.lab
@pytest.mark.needs("siblings")
def test_a_running_jvm_keeps_no_folded_value(asm, classes, machine_jdk, tmp_path):
    command = [machine_jdk / "bin/java", *FLAGS, "-cp", classes, "Folded", "wait"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, env=os.environ | {"API_KEY": KEY}, **pipes) as jvm:
        jvm.stdout.readline()
        asm(*METHODS, "--constants", "--pid", jvm.pid, "--save", tmp_path)
    assert_has_no_secret(tmp_path)
    assert not any(entries(tmp_path)[name].get("withheld") for name in PLAIN)


@pytest.mark.lab
def test_a_log_without_class_files_keeps_no_folded_value(asm, classes, machine_jdk, tmp_path):
    copy, log = shutil.copytree(classes, tmp_path / "classes"), tmp_path / "jvm.log"
    logging = ("-XX:+UnlockDiagnosticVMOptions", "-XX:+LogCompilation", f"-XX:LogFile={log}")
    printing = "-XX:CompileCommand=print,Folded::*"
    command = [machine_jdk / "bin/java", *FLAGS, *logging, printing, "-cp", copy, "Folded"]
    subprocess.run(command, env=os.environ | {"API_KEY": KEY}, capture_output=True, check=True)
    shutil.rmtree(copy)
    asm(*METHODS, "--log", log, "--save", tmp_path / "saved")
    assert_has_no_secret(tmp_path / "saved")


@pytest.mark.lab
def test_aarch64_keeps_no_piece_of_a_folded_value(asm, classes, tmp_path):
    """It builds a constant 16 bits at a time."""
    log = tmp_path / "jvm.log"
    logging = ("-XX:+UnlockDiagnosticVMOptions", "-XX:+LogCompilation", f"-XX:LogFile={log}")
    printing = "-XX:CompileCommand=print,Folded::*"
    jvm = jvms.emulated_jvm("aarch64-linux")
    command = jvm.command(*FLAGS, *logging, printing, "-cp", classes, "Folded")
    subprocess.run(command, env=os.environ | {"API_KEY": KEY}, capture_output=True, check=True)
    shown = asm(*METHODS, "--log", log, "--save", tmp_path)
    assert_has_no_secret(tmp_path)
    piece = f"#{NUMBER & 0xFFFF:#x}"
    assert piece in json.dumps(shown)
    for name in ("getter", "trusted"):
        texts = [each["text"] for each in entries(tmp_path)[name]["instructions"]]
        assert not any(piece in text for text in texts if "x8" not in text)  # x8 is for calls
    assert not entries(tmp_path)["plain"].get("withheld")


@pytest.mark.parametrize(
    ("cpu", "text", "kept"),
    [
        ("x86_64", "xorl $0x73, %r10d", "xorl $?, %r10d"),
        ("x86_64", "movl -0x514(%rsi, %r10, 4), %eax", "movl ?(%rsi, %r10, ?), %eax"),
        ("x86_64", "mov eax, dword ptr [rsi + r8*4 - 0x14]", "mov eax, dword ptr [rsi + r8*? + ?]"),
        ("x86_64", "movl $-0x73, 0x8(%rsp)", "movl $?, 0x8(%rsp)"),
        ("x86_64", "mov dword ptr [rsp + 8], 0FFh", "mov dword ptr [rsp + 8], ?"),
        ("x86_64", "movl 0x514(%rsp, %r10, 4), %eax", "movl ?(%rsp, %r10, ?), %eax"),
        ("x86_64", "movl 0x514(%r15, %r10, 4), %eax", "movl ?(%r15, %r10, ?), %eax"),
        ("x86_64", "callq *0x514(%rax)", "callq *?(%rax)"),
        ("x86_64", "nopl 0x100(%rax, %rax)", None),
        ("aarch64", "dmb #11", None),
        ("x86_64", "subq $0x30, %rsp", None),
        ("x86_64", "cmpb $0, 0x40(%r15)", None),
        ("x86_64", "vpxord 0x40(%rip){1to16}, %zmm0, %zmm1", None),
        ("aarch64", "movk x10, #0x9fb1, lsl #16", "movk x10, #?, lsl #?"),
        ("aarch64", "mov w0, #0x73 // #115", "mov w0, #? // #?"),
        ("aarch64", "fmov d16, #-1.250000000000000000e+01", "fmov d16, #?"),
        ("aarch64", "movi v16.4s, #0x41", "movi v16.4s, #?"),
        ("aarch64", "ldr w0, [x1, #1300]", "ldr w0, [x1, #?]"),
        ("aarch64", "stp x29, x30, [sp, #16]", None),
        ("ppc64le", "xori r3, r3, 115", "xori r3, r3, ?"),
        ("riscv64", "ld a0, 1300(sp)", "ld a0, ?(sp)"),
        ("s390x", "xilf %r2, 654321", "xilf %r2, ?"),
        (None, "xor $0x73,%eax", "xor $?,%eax"),
    ],
)
def test_numbers_stay_only_in_the_jvms_own_places(cpu, text, kept):
    result = withheld(cpu, Instruction(0x1000, b"\x90", text))
    assert (result.text, result.bytes) == ((kept, b"") if kept else (text, b"\x90"))


def test_a_branch_keeps_its_target_and_not_the_bit_that_it_tests():
    branch = Instruction(0x1000, b"\x90", "tbz w1, #13, 0x71000", target=0x71000)
    assert withheld("aarch64", branch).text == "tbz w1, #?, 0x71000"


def test_a_branch_with_a_number_keeps_its_target_and_nothing_else_has_one():
    branch = Instruction(0x1000, b"\x90", "tbz w1, #13, 0x71000", target=0x71000)
    assert withheld("aarch64", branch).target == 0x71000
    assert withheld("aarch64", replace(branch, target=None)).text == "tbz w1, #?, ?"
    assert withheld("aarch64", replace(branch, text="mov w1, #13")).text == "mov w1, #?"


def test_what_may_be_decoded_from_a_value_is_withheld_whole():
    doubtful = Instruction(0x1000, b"sk", "jae 0x7106d", target=0x7106D, certain=False)
    result = withheld("x86_64", replace(doubtful, comments=("0x6b73", "{poll}")))
    assert (result.text, result.bytes, result.target) == ("?", b"", None)
    assert result.comments == ("{poll}",)


def test_padding_stays_and_data_does_not():
    padding = Instruction(0x1000, b"\xf4", "hlt x 7", kind="padding")
    assert withheld("x86_64", padding) is padding
    guard = Instruction(0x1000, b"\x90", "vgnop 0x71000")
    assert withheld("x86_64", guard) is guard
    assert withheld("x86_64", replace(padding, kind="data")).text == "?"


@pytest.mark.parametrize(
    ("cpu", "rows", "kept"),
    [
        ("x86_64", "movq $7, %r10; movabsq $0x71000, %r10; callq *%r10", [1]),
        ("x86_64", "movabsq $0x71000, %r11; callq *%r10", []),
        ("x86_64", "movabsq $0x71000, %r10; callq *(%r10)", []),
        ("x86_64", "movq 0x18(%rsi), %r10; jmpq *%r10", []),
        ("x86_64", "movabsq $0x71000, %r10; notq %r10; callq *%r10", []),
        ("x86_64", "movabsq $0x71000, %r10; pushq %r10", []),
        ("aarch64", "mov x8, #9; mov x8, #1; movk x8, #2, lsl #16; blr x8", [2, 1]),
        ("aarch64", "mov x8, #1; movk x8, #2, lsl #16; movk x8, #3, lsl #32; br x8", [2, 1, 0]),
    ],
)
def test_a_number_stays_if_it_is_the_address_that_is_called_at_once(cpu, rows, kept):
    code = (Instruction(0x1000 + 4 * n, b"\x90" * 4, x) for n, x in enumerate(rows.split("; ")))
    code = Code(CodeBlob(Origin(), cpu, tuple(code)))
    assert call_addresses(code) == kept
    assert all(Withholder(code, 21).instruction(n) is code.instructions[n] for n in kept)


def withheld(cpu, instruction):
    return Withholder(Code(CodeBlob(Origin(), cpu, (instruction,))), None).instruction(0)


def kept_of(rows, call_comments, compiler="c2"):
    code = [Instruction(0x1000 + 8 * n, b"\x90", text) for n, text in enumerate(rows)]
    code.append(Instruction(0x2000, b"\x90", "callq 0x71000", 0x71000, comments=call_comments))
    withholder = Withholder(Code(CodeBlob(Origin(compiler=compiler), "x86_64", tuple(code))), 21)
    return [withholder.instruction(index).text for index in range(len(rows))]


@pytest.mark.parametrize("value", ["0x9fbf1", "-0x4d"])
def test_a_value_that_is_worked_on_beside_a_trap_is_not_taken_for_its_request(value):
    rows = ["movl $0xffffff45, %esi", f"movl ${value}, %edx", "subl %r8d, %edx", "movl %edx, %ebp"]
    kept = kept_of(rows, ("OopMap {}", "{runtime_call UncommonTrapBlob}"))
    assert kept[:2] == [rows[0], "movl $?, %edx"]


def test_the_argument_of_an_unnamed_stub_is_not_taken_for_a_traps_request():
    assert kept_of(["movl $-0x4d, %esi"], ("{runtime_call StubRoutines (2)}",)) == ["movl $?, %esi"]


def test_openj9_has_no_thread_in_r15():
    assert kept_of(["xorl $0x73, 0x8(%r15)"], (), "openj9") == ["xorl $?, ?(%r15)"]


def test_neither_a_comment_nor_a_false_target_repeats_an_operand():
    row = Instruction(0x1000, b"\x90", "bfc r0, #3, #5", target=0x1005, comments=("0x5", "*iand"))
    result = withheld("arm", row)
    assert (result.target, result.comments) == (None, ("*iand",))
