"""One line of a crashed thread's stack."""

import pytest

from hsdisctl.listing import Method
from hsdisctl.listing.crash.frames import (
    CompileTask,
    CrashFrame,
    method_named,
    read_frame,
    read_task,
)

METHOD = Method("a.B", "f", "(I)V")


@pytest.mark.parametrize(
    ("line", "kind", "facts"),
    [
        ("J 5 C1 a.B.f(I)V (7 bytes)", "compiled", {"method": METHOD, "compiler": "c1"}),
        ("J  a.B.f(I)V", "compiled", {"method": METHOD}),
        ("A 5  a.B.f(I)V @ 0x30 [0x20+0x10]", "compiled", {"method": METHOD, "entry": 0x20}),
        ("j  a.B.f(I)V+3", "interpreted", {"method": METHOD}),
        ("C  [a.so 0x1]  f 0x1a", "native", {"library": "a.so", "symbol": "f", "offset": 26}),
        ("V  [libjvm.so+0x1]", "vm", {"library": "libjvm.so"}),
        ("C", "native", {}),
        ("v  ~BufferBlob::adapters", "stub", {"symbol": "BufferBlob::adapters"}),
        ("v  blob 0x10", "stub", {}),
    ],
)
def test_a_frame_has_only_what_its_line_says(line, kind, facts):
    assert read_frame(f"  {line} \n") == CrashFrame(kind, line, **facts)


def test_an_endless_line_is_cut():
    assert len(read_frame("j  a.B.f(I)V+" + "1" * 3000).text) == 2000


@pytest.mark.parametrize(
    ("line", "task"),
    [
        ("C2:123 ! a.B.f(I)V (9 bytes)", CompileTask("c2", METHOD)),
        ("JVMCI-native: 9 7 4 a.B::f (9 bytes)", CompileTask("jvmci", Method("a.B", "f"))),
        ("Stack: [0x1,0x2]", None),
    ],
)
def test_a_task_names_its_compiler_in_lower_case(line, task):
    assert read_task(line) == task


def test_a_method_is_named_with_dots():
    assert (method_named("a/B.f(I)V"), method_named("words")) == (METHOD, None)
