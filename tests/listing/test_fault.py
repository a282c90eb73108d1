"""The instruction that a crash is about, and what is said of it."""

import pytest

from hsdisctl.listing import CodeBlob, Instruction, Options, read_log
from hsdisctl.listing.crash.fault import Crash, RegisterValue, crash_in_memory
from hsdisctl.listing.crash.frames import CrashFrame
from hsdisctl.listing.crash.report import CrashReport
from hsdisctl.listing.hotspot.hexrows import HexRows
from hsdisctl.model.isa.cpus import CPUS
from tests.listing.logs import crash_in
from tests.listing.test_crash_edges import HEAD, LOAD, PC, compiled_from, report

ADD = "01 03"
"""addl %eax, (%rbx)"""
METHOD = (
    "Compiled method (c2) 55    3       4       a.B::f (7 bytes)\n"
    f" main code      [{PC:#018x},{PC + 4:#018x}] = 4\n"
    f"[MachCode]\n  {PC:#018x}: 8b03 90c3\n[/MachCode]\n"
)


def in_core(code=ADD, start=PC, method=(), constants=False, **facts):
    facts = CrashReport(signal="SIGSEGV", pc=PC, dump_pc=PC, **facts)
    rows = HexRows({start: bytearray.fromhex(code)})
    return crash_in_memory(facts, CPUS["x86_64"], rows, method, Options(constants=constants))


@pytest.mark.parametrize(("constants", "rax"), [(False, None), (True, 7)])
def test_a_cores_register_is_shown_unasked_only_if_it_forms_the_address(constants, rax):
    crash = in_core(constants=constants, registers={"rax": 7, "rbx": 0x18}, fault_address=0x18)
    assert {each.name: each.value for each in crash.registers} == {"rax": rax, "rbx": 0x18}
    assert (crash.report.fault_address, crash.matches_fault_address) == (0x18, True)


def test_a_cores_address_that_is_really_data_is_withheld_everywhere():
    text = 0x4142434445464748
    crash = in_core("8b 04 0b", registers={"rbx": text, "rcx": 0}, fault_address=text)
    assert [each.value for each in crash.registers] == [None, 0]
    assert (crash.report.fault_address, crash.access, crash.matches_fault_address) == (None,) * 3


def test_a_core_without_bytes_at_pc_has_no_fault():
    crash = in_core(start=PC + 8)
    assert (crash.fault, crash.registers) == (None, ())


@pytest.mark.parametrize(
    ("code", "certain", "is_taken"), [(ADD, True, True), (LOAD, True, False), (ADD, False, False)]
)
def test_the_methods_own_instruction_is_the_fault_if_it_is_certain_and_alike(
    code, certain, is_taken
):
    listed = Instruction(PC, bytes.fromhex(code), "nop", certain=certain)
    crash = in_core(method=(listed,))
    assert (crash.code, crash.fault == listed) == ((listed,), is_taken)


@pytest.mark.parametrize(("size", "kind"), [(14, None), (15, "unknown")])
def test_bytes_are_called_no_instruction_only_if_none_could_be_cut_off(size, kind):
    fault = in_core("06" * size).fault
    assert (fault and fault.kind) == kind


@pytest.mark.parametrize("above", ["00 00", "90 06"])
def test_padding_or_doubtful_code_is_not_given_as_the_instruction_before(above):
    frame = CrashFrame("compiled", "", entry=PC - 2)
    crash = in_core(f"{above} {ADD}", PC - 2, frame=frame)
    assert (crash.fault.mnemonic, crash.before) == ("addl", None)


def test_a_register_comes_with_its_meaning():
    crash = crash_in(report(registers="RBX=0x18\nRBX=0x18 is a thread"))
    assert crash.registers == (RegisterValue("rbx", 0x18, "is a thread"),)


def test_nothing_is_compared_without_both_an_access_and_a_datas_address():
    no_access, no_address = report("90 90 90 c3"), report(address=PC)
    assert [crash_in(x).matches_fault_address for x in (no_access, no_address)] == [None, None]


@pytest.mark.parametrize(("cpsr", "size"), [(0x20, 2), (0x10, 4)])
def test_arms_status_register_tells_thumb_code(cpsr, size):
    text = report("08 68 91 e5", PC, registers=f"cpsr = {cpsr:#x}", cpu="arm")
    assert len(crash_in(text).fault.bytes) == size


def test_the_fault_is_in_the_syntax_that_was_asked_for():
    fault = crash_in(report(), options=Options("intel")).fault
    assert fault.text == "mov     eax, dword ptr [rbx]"


def with_method(frame):
    return report(f"{LOAD} 90 c3 c3", PC, frame).replace("END.", f"{METHOD}END.")


@pytest.mark.parametrize(("frame", "size"), [(compiled_from(PC), 3), ("C  [a.so+0x1]", 4)])
def test_the_code_is_the_whole_method_only_if_the_jvm_made_it(frame, size):
    assert len(crash_in(with_method(frame)).code) == size


@pytest.mark.parametrize(("frame", "kind"), [(compiled_from(PC), "data"), ("v  ~stub", "code")])
def test_what_follows_a_compiled_method_is_data(frame, kind):
    dump, method = (x for x in read_log(with_method(frame)) if isinstance(x, CodeBlob))
    assert [(x.address - PC, x.kind) for x in dump.instructions[2:]] == [(3, "code"), (4, kind)]
    assert method.origin.name == "a.B::f"


def test_a_line_that_broke_into_the_dump_comes_below_it():
    *_, block, other, _ = read_log(report(f"c3\nother output\n{PC + 1:#018x}:   c3", PC))
    assert (len(block.instructions), block.cpu, other) == (2, "x86_64", "other output\n")


@pytest.mark.parametrize(
    ("text", "cpu"),
    [
        (report(head=HEAD + HEAD.replace("12", "14")), None),
        (report(cpu="sparc"), None),
        (report().partition("Instructions")[0], "x86_64"),
        (report("?? ??"), "x86_64"),
    ],
    ids=["mixed", "no decoder", "no dump", "unreadable"],
)
def test_a_report_with_nothing_to_decode_is_passed_on_whole(text, cpu):
    crash, *rest = read_log(text)
    assert (crash.cpu, "".join(rest)) == (cpu, text)


def test_prose_that_names_a_reports_line_is_no_crash():
    text = "Look for Problematic frame: in the file.\n"
    assert list(read_log(text)) == [text]


@pytest.mark.parametrize(
    ("platform", "code", "cpu"),
    [
        ("linux/amd64", "c3", "x86_64"),
        ("", "c0 03 5f d6 " * 2, "aarch64"),
        ("", "c3", None),
    ],
)
def test_a_native_images_bytes_are_decoded_for_the_cpu_that_it_or_they_show(platform, code, cpu):
    row = "".join(f" 0x{byte}" for byte in code.split())
    crash = crash_in(
        f"[ [ SubstrateSegfaultHandler caught a segfault ] ]\n{platform}\n"
        f"Printing instructions (ip={PC:#018x}):\n  > {PC:#018x}:{row}\n"
    )
    assert (crash.cpu, crash.dump) == (cpu, "decoded" if cpu else "undecoded")
    assert bool(crash.fault and crash.fault.text.startswith("ret")) == bool(cpu)


def test_pc_is_not_misaligned_without_a_fault():
    assert not Crash(CrashReport(), None, before=Instruction(0, b"ab", "nop")).is_misaligned
