"""The evidence and the blanks that each rule gives, and the notes beside a cause."""

import pytest
from msgspec.structs import replace

from hsdisctl.errors import InputError
from hsdisctl.explain.crash import illegal, signals, stack
from hsdisctl.explain.crash.finding import compiler_name, name_of
from hsdisctl.explain.crash.groups import grouped, read_fleet
from hsdisctl.explain.crash.remarks import remarks, why_no_instruction
from hsdisctl.listing import Instruction, Options
from hsdisctl.listing.crash.frames import read_frame
from hsdisctl.listing.crash.machine import CrashedHost
from hsdisctl.listing.crash.operands import Reference
from hsdisctl.listing.crash.report import Stop, Thread
from tests.explain.crash.test_rules import (
    COMPILED,
    INTERPRETED,
    LINUX,
    NAMELESS,
    PC,
    STUB,
    crash,
    in_vm,
    native,
)
from tests.listing.test_crash_edges import report

FROM_JAVA = "The innermost Java method is a.B::g."
MUSL = replace(LINUX, musl="ld-musl")
OFFSET = "pc 0x1000 is no address, but looks like an offset in a library."
AT_PC = {"fault_address": PC}


def sigill(code, text, *frames, machine=LINUX, **facts):
    fault = Instruction(PC, bytes.fromhex(code), text)
    return crash(*frames, decoded={"fault": fault}, signal="SIGILL", machine=machine, **facts)


def with_features(jvms="", kernels=""):
    return CrashedHost("linux", "amd64", frozenset(jvms.split()), frozenset(kernels.split()))


@pytest.mark.parametrize(
    ("rule", "found", "case", "evidence", "values"),
    [
        (
            signals.signal_sent,
            crash(native("libc.so.6", "raise"), signal=None),
            "itself",
            ["It came in raise, which sends signals."],
            {"signal": "a signal"},
        ),
        (
            signals.signal_sent,
            crash(was_sent=True),
            "general",
            ["The report says that it was sent."],
            {"sender": "A process"},
        ),
        (
            signals.signal_sent,
            crash(was_sent=True, sender=7, signal_code="SI_USER"),
            "general",
            ["Its code is SI_USER."],
            {"sender": "Process 7"},
        ),
        (
            signals.stack_overflow,
            crash(
                native("libc.so.6"),
                native("libapp.so"),
                thread=Thread(stack=(2**20, 2**21)),
                registers={"sp": 2**20},
                fault_address=2**20,
            ),
            "general",
            ["The address 0x100000 is at the end of the thread's 1024 KB stack."],
            {"place": "libapp.so"},
        ),
        (
            signals.stack_overflow,
            crash(native("libc.so.6"), mentions_overflow=True),
            "general",
            None,
            {"place": "libc.so.6"},
        ),
        (
            signals.mapped_file,
            crash(native("libzip.so", "newEntry"), jdk=8),
            "jar-of-jdk-8",
            None,
            {"file": "a jar"},
        ),
        (
            signals.mapped_file,
            crash(native("libzip.so", "readCEN"), jdk=9, fault_mapping="/a.jar"),
            "boot-jar",
            None,
            {"file": "/a.jar"},
        ),
        (
            signals.mapped_file,
            crash(signal="EXCEPTION_IN_PAGE_ERROR"),
            "general",
            ["EXCEPTION_IN_PAGE_ERROR means that the system could not supply the page."],
            {"file": "a mapped file"},
        ),
        (
            signals.mapped_file,
            crash(signal="SIGBUS", signal_code="BUS_OBJERR", fault_mapping="/db"),
            "general",
            ["BUS_OBJERR means that the system could not supply the page."],
            {"file": "/db"},
        ),
        (
            signals.division,
            crash(native("a.so"), INTERPRETED, signal="SIGFPE", signal_code="FPE_INTDIV"),
            "general",
            ["The system reports FPE_INTDIV.", FROM_JAVA],
            {"place": "a.so"},
        ),
        (
            signals.division,
            crash(COMPILED, signal="SIGFPE", vm="openj9"),
            "general",
            ["The system reports SIGFPE."],
            {"place": "a.B::f"},
        ),
        (
            signals.unnamed_exception,
            crash(signal="exception 0xc0000374"),
            "exception",
            ["That code means that the native heap is damaged."],
            {"place": "native code"},
        ),
        (
            signals.unnamed_exception,
            crash(signal="exception 0xc0000001", dump_library="a.dll"),
            "exception",
            [],
            {"place": "a.dll"},
        ),
        (
            signals.wild_jump,
            crash(**AT_PC, return_library="a.so", is_exiting=True),
            "general",
            [
                "The word at sp, where a call leaves its return address, is in a.so.",
                "The JVM was exiting.",
            ],
            {"place": "a.so"},
        ),
        (
            signals.wild_jump,
            crash(NAMELESS, INTERPRETED, **AT_PC, return_library="a.so"),
            "general",
            [FROM_JAVA],
            {"place": "native code"},
        ),
        (
            signals.wild_jump,
            crash(NAMELESS, native("b.so"), **AT_PC, return_library="a.so"),
            "general",
            [],
            {"place": "b.so"},
        ),
        (
            signals.wild_jump,
            crash(NAMELESS, INTERPRETED, pc=0x1000),
            "unrelocated",
            [OFFSET, FROM_JAVA],
            {"pc": "0x1000"},
        ),
        (
            signals.wild_jump,
            crash(NAMELESS, native("ld-musl.so", "dlopen"), INTERPRETED, pc=0x1000, machine=MUSL),
            "general",
            [OFFSET, "The system's C library is musl (ld-musl).", "A library was being loaded."],
            {},
        ),
        (
            illegal.illegal_instruction,
            sigill("f30fb8c3", "popcntl  %ebx, %eax", COMPILED),
            "jvm-code",
            [],
            {
                "instruction": "popcntl %ebx, %eax",
                "verdict": "which the CPU may lack",
                "flag": "-XX:-UsePopCountInstruction",
            },
        ),
        (
            illegal.illegal_instruction,
            sigill("f30fb8c3", "popcntl", machine=with_features("popcnt"), dump_library="a.so"),
            "unknown-code",
            ["The JVM's list of CPU features has popcnt."],
            {"verdict": "which the CPU claims to have", "place": "a.so"},
        ),
        (
            illegal.illegal_instruction,
            sigill("0fc7f0", "rdrand", COMPILED, machine=with_features("sse", "sse")),
            "library",
            ["The kernel's list of CPU features lacks rdrand."],
            {"feature": "RDRAND", "flag": ""},
        ),
        (
            illegal.illegal_instruction,
            sigill("62f17528fcc2", "vpaddb", COMPILED, machine=with_features("evex avx512bw")),
            "jvm-code",
            ["The JVM's list of CPU features lacks avx512vl."],
            {"feature": "AVX-512 VL", "verdict": "which the report's CPU does not list"},
        ),
    ],
    ids=range(22),
)
def test_what_a_rule_says(rule, found, case, evidence, values):
    match = rule(found)
    assert (match.case, {name: match.values[name] for name in values}) == (case, values)
    assert evidence in (None, list(match.evidence))


ZIP_FILE = "j  java.util.zip.ZipFile.getEntry()V+1"


@pytest.mark.parametrize(
    ("found", "is_jar"),
    [
        (crash(native("libzip.so"), ZIP_FILE), True),
        (crash(native("libzip.so"), INTERPRETED, ZIP_FILE), False),
        (crash(native("libzip.so"), ZIP_FILE, was_sent=True), False),
        (crash("C  [libzip.so+0x1]", signal="SIGBUS"), True),
        (crash("C  [libzip.so+0x1]", INTERPRETED, signal="SIGBUS"), False),
        (crash(native("libzip.so"), signal="SIGBUS"), False),
        (crash("C  [libzip.so+0x1]"), False),
    ],
    ids=range(7),
)
def test_which_faults_in_libzip_are_in_a_jars_table(found, is_jar):
    assert bool(signals.mapped_file(found)) == is_jar


def test_only_the_systems_own_function_sends_a_signal():
    assert signals.signal_sent(crash(native("libapp.so", "raise"))) is None
    assert signals.signal_sent(crash(native("libc.so.6", "memcpy"))) is None


@pytest.mark.parametrize(
    ("offset", "size", "kind", "where"),
    [
        (64, 5, "code", None),
        (64, 5, "unknown", "just past"),
        (72, 5, "unknown", None),
        (4, 5, "unknown", None),
        (0, 2, "unknown", None),
    ],
)
def test_a_patched_entry_is_a_five_byte_jump_near_the_methods_start(offset, size, kind, where):
    jump = Instruction(PC + offset, bytes(size), "jmp", target=PC + 999)
    decoded = {"before": jump, "fault": Instruction(jump.address + size, b"\0", "x", kind=kind)}
    match = illegal.patched_entry(crash(COMPILED, decoded=decoded))
    assert (match and match.evidence) == (
        where and (f"pc lies {where} a jump at the method's entry.",)
    )


@pytest.mark.parametrize(
    ("frames", "owner"),
    [
        ([native("libc.so.6"), INTERPRETED], "native code"),
        ([native("libc.so.6"), in_vm()], "native code"),
        ([in_vm()], "libjvm.so"),
        ([INTERPRETED], "a.B::g"),
        ([STUB], "the JVM's stub StubRoutines::copy"),
    ],
)
def test_who_answers_for_a_crash(frames, owner):
    assert stack.owner(crash(*frames).report) == owner


def test_names_for_what_has_none():
    assert (name_of(None), name_of(read_frame(NAMELESS)), compiler_name(None)) == (
        "unnamed code",
        "unnamed code",
        "the JIT",
    )
    held = {"rax": "is a thread", "r10": "Java_A_f+0x0 in /opt/libapp.so at 0x1"}
    assert stack.owner(crash(NAMELESS, meanings=held).report) == "libapp.so"


@pytest.mark.parametrize(
    ("found", "place"),
    [
        (crash(stop=Stop("check", "/src/opto/node.cpp:12")), "node.cpp:12"),
        (crash(in_vm("A::f(int)"), stop=Stop("check")), "libjvm.so A::f"),
        (crash("C  [libapp.so+0x1f]"), "libapp.so+0x1f"),
        (crash(native("libc.so.6", "memcpy"), native("libapp.so", "g")), "libapp.so g"),
        (crash(native("libc.so.6", "memcpy")), "libc.so.6 memcpy"),
        (crash(STUB), "the JVM's stub StubRoutines::copy"),
    ],
    ids=range(6),
)
def test_the_place_by_which_crashes_are_grouped(found, place):
    assert grouped([found])[0].place == place


def test_a_fleet_says_why_a_file_gave_no_report(tmp_path):
    files = {
        "a/two.log": (report() * 2).encode(),
        "notes": b"words\n",
        "photo": b"\x89PNG\r\n\x1a\n",
    }
    (tmp_path / "a").mkdir()
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)
    fleet = read_fleet([tmp_path], None, Options())
    assert [x.name for x in fleet.files] == ["two.log"] * 2
    assert {x.name: "picture" in why for x, why in fleet.problems.items()} == {
        "notes": False,
        "photo": True,
    }
    with pytest.raises(InputError, match="Could not read"):
        read_fleet([tmp_path, tmp_path / "absent"], None, Options())


@pytest.mark.parametrize(
    ("facts", "words"),
    [
        ({"pc": None}, "The text gives no pc."),
        ({"pc": None, "is_zero": True}, "The Zero VM"),
        ({"is_zero": True}, "The text has no `Instr"),
        ({"dump_pc": PC, "saved_as": "/a"}, "The text has no bytes"),
        ({"machine": LINUX}, "The text has no `Instr"),
    ],
)
def test_why_no_instruction_is_shown(facts, words):
    assert why_no_instruction(crash(**facts)).startswith(words)


@pytest.mark.parametrize(
    ("found", "starts"),
    [
        (crash(fault_address=4095), ["The fault's address is in"]),
        (crash(fault_address=4096), []),
        (crash(signal="SIGILL", fault_address=8), []),
        (crash(signal="SIGILL", **AT_PC), []),
        (crash(mentions_hsdis=True), ["The message about hsdis"]),
        (crash(is_pc_assumed=True), ["pc is assumed"]),
        *(
            (
                crash(
                    signal_code="SI_KERNEL",
                    fault_address=0,
                    decoded={"access": Reference(address, "")},
                ),
                ["The reported", *more],
            )
            for address, more in [
                (2**47 - 1, []),
                (2**47, ["0x800000000000 is not"]),
                (2**64 - 2**47, []),
            ]
        ),
    ],
    ids=range(9),
)
def test_the_notes_beside_a_cause(found, starts):
    assert [
        note[: len(start)] for note, start in zip(remarks(found), starts, strict=True)
    ] == starts
