"""A made-up JVM's compiled method, under the headings that HotSpot would print."""

import pytest

from hsdisctl.model.code import Section
from hsdisctl.sources.live.metadata import Metadata
from hsdisctl.sources.live.recording import LiveRecording
from hsdisctl.sources.live.vm import HotSpotVm
from tests.sources.live.made_up import CODE_SIZE, MadeUpJvm, code_of


@pytest.fixture
def code_of_method(monkeypatch):
    def read(signature="()V", code=b"", is_static=True, **header):
        jvm = MadeUpJvm()
        address = jvm.nmethod(1, "a.Foo::add", frame_size=4, signature=signature, **header)
        start = code_of(address)
        for field in ("_content_begin", "_entry_point", "_verified_entry_point"):
            jvm.set(address, "nmethod", field, start)
        jvm.set(address, "nmethod", "_code_end", start + CODE_SIZE)
        jvm.set(address, "nmethod", "_osr_entry_point", start + 8)
        jvm.write(start, code.ljust(CODE_SIZE, b"\x90"))
        monkeypatch.setattr(Metadata, "is_static", lambda *_: is_static)
        recording = LiveRecording(HotSpotVm(jvm))
        (blob,) = recording.blocks(recording.compilations).values()
        return blob.instructions

    return read


def test_where_the_caller_leaves_each_argument(code_of_method):
    first, *_ = code_of_method("(I[JDLa/Bar;ZFSBC)V", is_static=False)
    assert [" ".join(line.split()) for line in first.heading[2:]] == [
        "# this: rsi:rsi = 'a/Foo'",
        "# parm0: rdx = int",
        "# parm1: rcx:rcx = '[J'",
        "# parm2: xmm0:xmm0 = double",
        "# parm3: r8:r8 = 'a/Bar'",
        "# parm4: r9 = boolean",
        "# parm5: xmm1 = float",
        "# parm6: rdi = short",
        "# parm7: [sp+0x20] = byte",
        "# parm8: [sp+0x28] = char",
        "# [sp+0x20] (sp of caller)",
    ]


def test_a_jump_over_the_first_instruction_is_not_taken_for_the_entry(code_of_method):
    jump, stump, entry, *_ = code_of_method(code=bytes.fromhex("e9 00100000 feff 55"))
    assert jump.comments[0].startswith("not entrant")
    assert (stump.bytes, stump.kind) == (b"\xfe\xff", "data")
    assert (entry.bytes, entry.sections) == (b"\x55", (Section.VERIFIED_ENTRY,))


def test_osr_code_has_its_own_entry_and_no_arguments(code_of_method):
    code = code_of_method("(I)V", entry_bci=5)
    assert (len(code[0].heading), code[8].heading) == (2, ("[OSR Entry Point]",))


def test_a_static_method_has_no_receiver(code_of_method):
    assert code_of_method("(I)V")[0].heading[2].split() == ["#", "parm0:", "rsi", "=", "int"]
