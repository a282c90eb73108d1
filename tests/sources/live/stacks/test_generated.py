"""Where the return address is, at any instruction of a compiled method or a stub."""

import pytest

from hsdisctl.sources.live.stacks.rules import UnwindRule
from tests.sources.live.made_up import CODE_SIZE, LIBC
from tests.sources.live.stacks.scene import ENTRY, at, entry_frame

PROLOGUE, EPILOGUE = "55 4883ec10", "4883c410 5d c3"
"""push rbp; sub rsp, 16. And add rsp, 16; pop rbp; ret."""
CALL = "e800000000"


@pytest.mark.parametrize(
    ("body", "slots"),
    [
        (f"90 {EPILOGUE}", {0: 0, 1: 1, 5: 3, 6: 3, 10: 1, 11: 0}),
        ("90 f4", {5: 3}),  # no path leads out
        ("4883c410 5d e900100000", {9: 1, 10: 0}),  # a jump that passes an exception on
        (f"4883ec10 90 4883c410 {EPILOGUE}", {5: 3, 9: 5, 14: 3}),  # an intrinsic makes room
        (f"50 50 {CALL} 58 58 {EPILOGUE}", {7: 5, 12: 5}),  # C1's subtype check
        (f"4883ec10 90 4883c410 {'90' * 45} {CALL}", {9: 5}),  # no return, but a safepoint
        (f"4883ec10 90 4883c410 {CALL} f4", {9: 3}),  # nothing tells, so the usual frame is tried
    ],
)
def test_in_a_compiled_method(body, slots, scene):
    start = scene.compiled("run", f"{PROLOGUE} {body}")
    assert {offset: scene.slot_of_return_address(start + offset) for offset in slots} == slots


def test_a_prologue_that_cannot_be_followed_is_cut(scene):
    assert scene.slot_of_return_address(scene.compiled("run", "55 f4") + 1) is None


def test_the_code_is_followed_if_the_usual_frame_leads_to_no_call(scene):
    start = scene.compiled("run", f"{PROLOGUE} 50 90 58 90 {EPILOGUE}")
    stack = {3: 0x1234, 4: scene.caller("main", frame=100)}
    assert scene.walked(start + 6, stack) == "run < main < cut"


@pytest.mark.parametrize(
    ("name", "code", "slot"),
    [
        ("vtable chunks", "f4", 0),
        ("slow_subtype_check Runtime1 stub", "58 59 c3", 2),
        ("forward_exception", "58 5a ffe3", 1),  # pop rax; pop rdx; jmp rbx
        ("endless", "ebfe", None),
    ],
)
def test_in_a_stub(name, code, slot, scene):
    assert scene.slot_of_return_address(scene.stub(name, code)) == slot


def test_an_adapter_has_moved_the_stack_pointer_and_keeps_its_callers(scene):
    stack = {0: scene.caller("main"), 6: at(20), 7: ENTRY} | entry_frame(20)
    walked = scene.walked(scene.stub("I2C/C2I adapters", "ffe1"), stack, r13=at(4))
    assert walked == "I2C/C2I adapters < main"


@pytest.mark.parametrize(("frame", "code"), [(4, "90 f4"), (0, f"90 {EPILOGUE}")])
def test_a_stub_that_has_called_is_left_by_its_frame_size_or_its_code(frame, code, scene):
    stack = {0: scene.stub("new_array", code, frame) + 1, 4: scene.caller("main", frame=100)}
    assert scene.walked(scene.stub("leaf", "c3"), stack) == "leaf < new_array < main < cut"


@pytest.mark.parametrize(
    ("body", "slot", "walked"),
    [
        (f"{CALL} f4", 4, "leaf < run < main < cut"),
        (f"{CALL} 58 {EPILOGUE}", 5, "leaf < run < main < cut"),
        (f"9090909090 {EPILOGUE}", 4, "leaf < cut"),
    ],
)
def test_a_call_that_is_no_safepoint_must_be_in_the_code(body, slot, walked, scene):
    after = scene.compiled("run", f"{PROLOGUE} {body}") + 10
    stack = {0: after, slot: scene.caller("main", frame=100)}
    assert scene.walked(scene.stub("leaf", "c3"), stack) == walked


def test_only_a_safepoint_or_an_upcall_calls_java(scene):
    callee = scene.compiled("callee")
    leaf_call = scene.compiled("run", f"{PROLOGUE} {CALL}") + 10
    barrier, upcall = scene.stub("Cont thaw return barrier"), scene.stub("upcall_stub")
    assert scene.walked(scene.stub("leaf", "c3"), {0: leaf_call}) == "leaf < run < cut"
    for returns_to in (leaf_call, barrier + 1, LIBC + 1):
        assert scene.walked(callee, {0: returns_to}) == "callee < cut"
    assert scene.walked(callee, {0: upcall + 1}) == "callee < upcall_stub < cut"


def test_a_deoptimised_frame_keeps_its_real_return_address(scene):
    start = scene.compiled("run", orig_pc_offset=8, stub_offset=256 + 40)
    handler = start + CODE_SIZE + 1
    scene.jvm.set(start - 256, "nmethod", "_deopt_handler_begin", handler)
    stack = {0: handler, 2: start + CODE_SIZE, 4: scene.caller("main", frame=100)}
    assert scene.walked(scene.compiled("callee"), stack) == "callee < run < main < cut"


def rules_at(scene, pc):
    """In the order in which they are tried."""
    return list(scene.walker._sites.innermost({"pc": pc}, None)[2])


@pytest.mark.parametrize(
    ("body", "offset", "sizes"),
    [
        (f"50 90 58 90 {EPILOGUE}", 6, [32, 40]),
        (f"4883ec10 {'90' * 30} 4883c410 90 {EPILOGUE}", 35, [48]),
        (f"50 90 58 4883c410 5d {'90' * 3} ffe0", 6, [32]),
        (f"50 eb00 58 90 {EPILOGUE}", 6, [32, 40]),  # a jump within the method
        (f"50 {'90' * 57} 58", 6, [32]),  # only a call ends at a safepoint
        (f"50 90 58 {'90' * 51} {CALL}", 6, [32, 40]),
    ],
)
def test_the_usual_frame_comes_first_unless_the_code_has_moved_sp(body, offset, sizes, scene):
    found = rules_at(scene, scene.compiled("run", f"{PROLOGUE} {body}") + offset)
    assert [each.sp.offsets[0] for each in found] == sizes
    assert [(x.pc, x.fp) for x in found] == [(y.pc, y.fp) for y in map(UnwindRule.of_frame, sizes)]


def test_a_prologue_is_followed_only_to_its_end_and_there_the_frame_is_whole(scene):
    start = scene.compiled("run", f"{PROLOGUE} 50 {EPILOGUE}")
    assert rules_at(scene, start + 1) == [UnwindRule.of_frame(16)]
    assert rules_at(scene, start + 5) == [UnwindRule.of_frame(32)] * 2


def test_a_handlers_jump_to_a_stub_is_no_tail_call(scene):
    start = scene.compiled("run", f"{PROLOGUE} 90 e900100000", stub_offset=256 + 6)
    assert rules_at(scene, start + 6) == [UnwindRule.of_frame(32)]


def test_a_stubs_frame_of_one_word_counts(scene):
    stack = {0: scene.stub("tiny", frame=1) + 1, 1: scene.caller("main", frame=100)}
    assert scene.walked(scene.stub("leaf", "c3"), stack) == "leaf < tiny < main < cut"


def test_the_sites_of_stubs_and_the_interpreter_outlast_a_check(scene):
    sites = scene.walker._sites
    sine = scene.codelet("method entry point (kind = java_lang_math_sin)", "90 58 ffe0")
    places = scene.stub("new_array") + 1, scene.codelet("invoke") + 1, sine + 1
    before = list(map(sites.returning_to, places))
    sites.check_again()
    assert [sites.returning_to(x) is y for x, y in zip(places, before, strict=True)] == [True] * 3
    assert [each.calls_java for each in before] == [False, True, False]


def test_a_call_that_is_no_safepoint_has_the_position_of_its_own_instruction(scene, monkeypatch):
    after = scene.compiled("run", f"{PROLOGUE} {CALL}") + 10
    monkeypatch.setattr(scene.walker.names, "in_compiled", lambda code, address: address)
    assert scene.walker._sites.returning_to(after).activation == after - 1
