"""The plugin, called as HotSpot calls it."""

import ctypes
import mmap
from concurrent.futures import ThreadPoolExecutor
from ctypes import CFUNCTYPE, c_char_p, c_int, c_size_t, c_void_p
from dataclasses import dataclass, field

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hsdisctl.target import Target, host

pytestmark = pytest.mark.skipif(host() != Target("x86_64", "linux"), reason="x86-64 Linux code")

EVENT = CFUNCTYPE(c_void_p, c_void_p, c_char_p, c_void_p)
PRINT = CFUNCTYPE(c_int, c_void_p, c_char_p, c_void_p, c_void_p)
START = 0x7F0000001000
MOV = "4889d8"
APX_ADD = "d55801d1"  # add %r18, %r17


@dataclass
class Listener:
    stub_names: dict = field(default_factory=dict)
    lines: list = field(default_factory=list)
    spans: list = field(default_factory=list)
    events: list = field(default_factory=list)
    preamble: str = ""

    def on_event(self, _, name, argument):
        name = name.decode()
        self.events.append((name, ctypes.string_at(argument) if name == "mach" else argument))
        if name == "insn":
            self.lines.append("")
            self.spans.append([argument, None])
        elif name == "/insn":
            self.spans[-1][1] = argument
        elif name == "addr" and argument in self.stub_names:
            self.lines[-1] += self.stub_names[argument]
            return argument
        return None

    def on_print(self, _, template, *arguments):
        text = ctypes.create_string_buffer(2000)
        ctypes.CDLL(None).snprintf(text, 2000, template, *map(c_void_p, arguments))
        if self.lines:
            self.lines[-1] += text.value.decode()
        else:
            self.preamble += text.value.decode()
        return len(text.value)


@pytest.fixture(scope="module")
def library(host_plugin):
    loaded = ctypes.CDLL(str(host_plugin))
    callbacks = [EVENT, c_void_p, PRINT, c_void_p, c_char_p]
    loaded.decode_instructions_virtual.argtypes = [*[c_size_t] * 4, *callbacks, c_int]
    loaded.decode_instructions.argtypes = [c_size_t, c_size_t, *callbacks]
    loaded.decode_instructions_virtual.restype = loaded.decode_instructions.restype = c_size_t
    return loaded


def disassemble(library, code, options=b"", listener=None, end=None):
    """The code ends at an unreadable page, so reading past it kills the test."""
    code = bytes.fromhex(code) if isinstance(code, str) else code
    memory = mmap.mmap(-1, 2 * mmap.PAGESIZE)
    memory[mmap.PAGESIZE - len(code) : mmap.PAGESIZE] = code
    guard = ctypes.addressof(ctypes.c_char.from_buffer(memory)) + mmap.PAGESIZE
    assert ctypes.CDLL(None).mprotect(c_void_p(guard), c_size_t(mmap.PAGESIZE), 0) == 0
    listener = listener or Listener()
    callbacks = EVENT(listener.on_event), None, PRINT(listener.on_print), None
    listener.returned = library.decode_instructions_virtual(
        START, end or START + len(code), guard - len(code), len(code), *callbacks, options, 0
    )
    return listener


def test_prints_att_by_default_and_intel_on_request(library):
    assert disassemble(library, MOV).lines == ["movq    %rbx, %rax"]
    assert disassemble(library, MOV, b"show-bytes,intel").lines == ["mov     rax, rbx"]
    assert disassemble(library, MOV, None).lines == ["movq    %rbx, %rax"]


def test_shows_each_instructions_bytes_on_request(library):
    lines = disassemble(library, MOV + "06", b"encoding").lines
    assert lines == ["48 89 d8  movq    %rbx, %rax", "06  (bad)   0x06  ; not decoded"]


def test_says_nothing_about_hotspots_own_options(library):
    heard = disassemble(library, MOV, b"ppc64,hsdis-print-bytes,show-offset,align-instr")
    assert (heard.preamble, heard.lines) == ("", ["movq    %rbx, %rax"])


def test_prints_help_once(library):
    assert "intel" in disassemble(library, MOV, b"help").preamble
    assert disassemble(library, MOV, b"help").preamble == ""


def test_names_the_machine_as_jitwatch_expects(library):
    assert ("mach", b"i386:x86-64") in disassemble(library, MOV).events


def test_targets_are_absolute_and_offered_to_hotspot_for_naming(library):
    listener = Listener({START + 0x107: "Stub::arraycopy"})
    disassemble(library, "7510" + "e800010000" + "b800100000", listener=listener)
    assert listener.lines == [
        "jne     0x00007f0000001012",
        "callq   Stub::arraycopy",
        "movl    $0x1000, %eax",
    ]


def test_an_intel_immediate_is_not_taken_for_a_target(library):
    heard = disassemble(library, "b800100000", b"intel")
    assert heard.lines == ["mov     eax, 0x1000"]
    assert "addr" not in dict(heard.events)


def test_stops_at_the_end_or_the_length_whichever_is_first(library):
    assert len(disassemble(library, MOV * 3, end=START + 3).lines) == 1
    assert len(disassemble(library, MOV, end=START + 300).lines) == 1


def test_apx_is_marked_until_the_listing_is_aligned_again(library):
    lines = disassemble(library, MOV + APX_ADD + MOV * 6 + "90" * 4).lines
    assert lines[1].startswith("(bad)   0xd5")
    assert "next lines may be misaligned" in lines[1]
    assert "--recipe llvm" in lines[1]
    unmarked = {line for line in lines if "misaligned" not in line}
    assert unmarked == {"movq    %rbx, %rax", "nop"}
    assert "misaligned" not in lines[-1]


@pytest.mark.parametrize(("zeros", "runs"), [(5, [5]), (17, [8, 9])])
def test_zeros_at_a_patch_site_do_not_swallow_the_next_instruction(zeros, runs, library):
    lines = disassemble(library, "00" * zeros + MOV).lines
    assert lines == [*(f"(padding) {run} x 0x00" for run in runs), "movq    %rbx, %rax"]


@given(st.binary(max_size=64), st.sampled_from([b"", b"intel"]))
def test_every_byte_is_in_exactly_one_line(library, code, options):
    heard = disassemble(library, code, options)
    bounds = [START, *(end for _, end in heard.spans)]
    assert [start for start, _ in heard.spans] == bounds[:-1]
    assert bounds[-1] == heard.returned == START + len(code)
    assert all(line.strip() for line in heard.lines)


def test_the_old_entry_point_decodes_in_place(library):
    code = ctypes.create_string_buffer(bytes.fromhex("eb00"))
    at, listener = ctypes.addressof(code), Listener()
    callbacks = EVENT(listener.on_event), None, PRINT(listener.on_print), None
    assert library.decode_instructions(at, at + 2, *callbacks, b"") == at + 2
    assert listener.lines == [f"jmp     0x{at + 2:016x}\n"]


def test_raw_mode_prints_to_standard_output(library, capfd):
    code = ctypes.create_string_buffer(bytes.fromhex(MOV + "c3"))
    nothing = EVENT(), None, PRINT(), None
    library.decode_instructions_virtual(16, 20, ctypes.addressof(code), 4, *nothing, b"", 0)
    expected = "0x0000000000000010: movq    %rbx, %rax\n0x0000000000000013: retq\n"
    assert capfd.readouterr().out == expected


def test_threads_with_different_syntaxes_do_not_mix(library):
    def listing(options):
        return set(disassemble(library, MOV * 200, options).lines)

    with ThreadPoolExecutor(16) as pool:
        listings = list(pool.map(listing, [b"", b"intel"] * 16))
    assert listings == [{"movq    %rbx, %rax"}, {"mov     rax, rbx"}] * 16


def test_imports_no_allocator(host_plugin):
    from hsdisctl.native.binary import read_binary

    imported = {symbol.name for symbol in read_binary(host_plugin).symbols.imports()}
    assert "memcpy" in imported
    assert not imported & {"malloc", "calloc", "realloc", "free", "strdup"}


@pytest.mark.parametrize(
    ("before", "comment"),
    [
        ("49ba" + "0020000000700000", "calls Stub::copy"),
        ("49ba" + "0030000000700000", "calls 0x0000700000003000"),
        ("49bb" + "0020000000700000", ""),  # loads r11
        ("66b8" + "49ba" + "90" * 8, ""),  # the same bytes, but no load
        ("", ""),
    ],
)
def test_a_call_through_r10_is_named(before, comment, library):
    listener = Listener(stub_names={0x700000002000: "Stub::copy"})
    disassemble(library, before + "41ffd2", listener=listener)
    assert listener.lines[-1].partition("  ; ")[2] == comment
