"""The caller of a frame, as found by following code that has no unwind table."""

from types import SimpleNamespace

import pytest

from hsdisctl.sources.live.stacks import aarch64, freshness, x86
from hsdisctl.sources.live.stacks.rules import StackCopy
from hsdisctl.sources.live.stacks.tracing import Tracer
from tests.sources.live.made_up import C_HEAP, MadeUpMemory, words

SP = 0x7000
REGISTERS = {"sp": SP, "fp": SP + 16, "lr": 0x99}
STACK = StackCopy(SP, words(*range(0xA0, 0xA8)))


@pytest.mark.parametrize(
    ("cpu", "code", "caller"),
    [
        ("x86_64", "55 4889e5 4883ec20 c9 c3", (0xA0, SP + 8, SP + 16)),  # before its prologue
        ("x86_64", "e800000000 c9 c3", (0xA3, SP + 32, 0xA2)),  # call; leave; ret
        ("x86_64", "4883c408 5d c3", (0xA2, SP + 24, 0xA1)),  # add rsp, 8; pop rbp; ret
        ("x86_64", "7402 ffe0 58 c3", (0xA1, SP + 16, SP + 16)),  # a ret wins over jmp rax
        ("x86_64", "ff6340", (0xA0, SP + 8, SP + 16)),  # a vtable stub's jmp [rbx + 0x40]
        ("x86_64", "59 ffe1", (0xA0, SP + 8, SP + 16)),  # pop rcx; jmp rcx
        ("x86_64", "4829c4 c3", (0, 0, SP + 16)),  # after sub rsp, rax nothing is known
        ("x86_64", "ebfe", None),
        ("x86_64", "90", None),  # it runs off its end
        ("x86_64", "06 c3", None),  # no instruction
        ("x86_64", "f4 c3", None),
        ("x86_64", "7402 ffe0 58 ffe3", (0xA0, SP + 8, SP + 16)),  # the first tail call wins
        ("x86_64", "7402 eb40 58 eb40", (0xA0, SP + 8, SP + 16)),
        ("x86_64", "7402 eb40 58 ffe3", (0xA1, SP + 16, SP + 16)),  # but not over an indirect one
        ("x86_64", "90" * 1999 + "c3", (0xA0, SP + 8, SP + 16)),
        ("x86_64", "90" * 2000 + "c3", None),
        ("aarch64", "fd7bbfa9 fd030091 fd7bc1a8 c0035fd6", (0x99, SP, SP + 16)),  # before its stp
        ("aarch64", "fd7b41a9 ff830091 c0035fd6", (0xA3, SP + 32, 0xA2)),  # ldp; add sp; ret
        ("aarch64", "bf030091 fd7bc1a8 c0035fd6", (0xA3, SP + 32, 0xA2)),  # mov sp, fp; ldp; ret
        ("aarch64", "00011fd6", (0x99, SP, SP + 16)),  # br x8
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_the_caller_is_found_from_any_instruction(cpu, code, caller):
    memory, content = MadeUpMemory(), bytes.fromhex(code)
    memory.write(C_HEAP, content)
    conventions = (x86 if cpu == "x86_64" else aarch64).conventions(21)
    tracer = Tracer(SimpleNamespace(process=memory, cpu=cpu), conventions)
    way_out = tracer.way_out(C_HEAP, range(C_HEAP, C_HEAP + len(content)))
    assert (way_out and way_out[0].apply(REGISTERS, STACK)) == caller


def test_callers_are_checked_each_second_and_in_every_batch_after_a_loss(monkeypatch):
    def checks_in(seconds):
        checks = 0
        for _ in range(seconds * 8):
            clock.now += 1 / 8
            checks += state.next_batch()
        return checks

    clock = SimpleNamespace(now=100, monotonic=lambda: clock.now)
    monkeypatch.setattr(freshness, "time", clock)
    state = freshness.Freshness()
    assert checks_in(3) == 3
    state.note_loss(last_seen=state.batch - 1000)
    assert checks_in(3) == 3
    state.note_loss(last_seen=state.batch - 1)
    assert checks_in(3) == 24
