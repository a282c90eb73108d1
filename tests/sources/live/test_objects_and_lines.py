"""An object's class by its header, a bytecode's line, and the kernel's refusals."""

from types import SimpleNamespace

import pytest

from hsdisctl.sources.live import linux
from hsdisctl.sources.live.memory import TornError
from hsdisctl.sources.live.metadata import Metadata, MethodBody
from hsdisctl.sources.live.objects import class_of
from hsdisctl.sources.live.vm import HotSpotVm
from tests.sources.live.made_up import MadeUpJvm, packed, words

CLASS_SPACE = 0x800000000
ZGC = {"UseZGC": "true"}
GENERATIONAL = "ZGlobalsForVMStructs::_ZPointerStoreGoodMask"
COLOURED = "XGlobalsForVMStructs::_XAddressBadMask"


def class_at(flags, oop=0x1000, masks=(), prologue=""):
    """The object has 5 in the class bits of its mark word, and 7 and a field in the next word."""
    masks = dict(masks)
    statics = {"CompressedKlassPointers::_base": CLASS_SPACE, "CompressedKlassPointers::_shift": 3}
    tables = SimpleNamespace(
        fields=masks, first=lambda *names: names[0], get=lambda name, *_: statics.get(name, name)
    )
    process = SimpleNamespace(
        words=lambda *_: (5 << 42 | 1, 9 << 32 | 7),
        word=masks.get,
        read=lambda *_: bytes.fromhex(prologue),
    )
    return class_of(SimpleNamespace(flags=flags, tables=tables, process=process), oop, 0)


def test_each_layout_of_a_header():
    assert class_at({}) == CLASS_SPACE + 7 * 8
    assert class_at({"UseCompactObjectHeaders": "true"}) == CLASS_SPACE + 5 * 8
    assert class_at({"UseCompressedClassPointers": "false"}) == 9 << 32 | 7


def test_an_object_that_zgc_may_have_moved_is_not_read():
    current, single = {GENERATIONAL: 1 << 40 | 0x1510}, ZGC | {"ZGenerational": "false"}
    bad = {COLOURED: 1 << 44}
    assert class_at(ZGC, masks=current, prologue="55 41817f20 10150000") == class_at({})
    assert class_at(single, masks=current | bad) == class_at({})
    for flags, facts in [
        (ZGC, {"masks": current, "prologue": "55 41817f20 10250000"}),
        (ZGC, {"masks": current}),
        (single, {"masks": bad, "oop": 1 << 44 | 0x1000}),
        (ZGC, {}),
    ]:
        with pytest.raises(TornError):
            class_at(flags, **facts)


def test_of_several_lines_at_one_index_the_first_holds_there_and_the_last_after_it():
    body = MethodBody(b"", [(0, 3), (0, 4), (5, 7), (5, 8), (9, 2)])
    assert [body.line_at(bci) for bci in (-1, 0, 1, 5, 6, 9)] == [3, 3, 4, 7, 8, 2]
    assert MethodBody(b"", [(2, 3)]).line_at(1) is None


@pytest.mark.parametrize(("flags", "lines"), [(1, [(0, 20), (3, 22), (5, 18)]), (2, [])])
def test_a_line_table_has_short_and_long_steps(flags, lines):
    jvm = MadeUpJvm()
    head = packed("ConstMethod", constMethod_size=4, code_size=2, flags=flags)
    const_method = jvm.allocate(head + bytes.fromhex("00b1 ff0028 1a ff0407 00 0000"))
    body = Metadata(HotSpotVm(jvm)).body(jvm.allocate(words(1, const_method)))
    assert body == MethodBody(b"\0\xb1", lines)


@pytest.mark.parametrize(
    ("user", "scope", "is_ours", "expected"),
    [
        (0, 0, True, "CAP_SYS_PTRACE. Run hsdisctl on the container's host or as the JVM's own"),
        (0, 2, True, "ptrace_scope is 2. Run hsdisctl on the container's host, or start"),
        (0, 3, True, "holds for root too"),
        (1000, 1, False, "it runs as another user"),
        (1000, 1, True, "ptrace_scope is 1. Run it as root: sudo "),
        (1000, None, True, "a security module"),
    ],
)
def test_a_refusal_offers_only_what_would_help(monkeypatch, user, scope, is_ours, expected):
    monkeypatch.setattr(linux.os, "geteuid", lambda: user)
    monkeypatch.setattr(linux, "setting", lambda name: scope)
    monkeypatch.setattr(linux, "_is_ours", lambda pid: is_ours)
    error = linux.refusal(4242)
    assert expected in f"{error.message} {error.next_step}"
