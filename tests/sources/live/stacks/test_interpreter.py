"""Interpreted frames, whole and half built."""

import pytest

from tests.sources.live.stacks.scene import ENTRY, at, entry_frame, interpreted_frame

# pop rax; push rax; push rbp; mov rbp, rsp; push r13; push 0; push rbx; push 0 five times; jmp rax
METHOD_ENTRY = "58 50 55 4889e5 4155 6a00 53 6a00 6a00 6a00 6a00 6a00 ffe0"
RETURN = "488b5df8 c9 415d 4889dc 41ffe5"
"""mov rbx, [rbp - 8]; leave; pop r13; mov rsp, rbx; jmp r13"""


@pytest.fixture
def step(scene):
    return scene.method("step")


@pytest.fixture
def stack(scene, step):
    """The JVM has called `main`, and that is at its bytecode 7 in a call of `step`."""
    after_call = scene.codelet("invoke return entry points") + 1
    return (
        interpreted_frame(10, step, 3, after_call, sender_sp=14, callers_fp=30)
        | interpreted_frame(30, scene.method("main"), 7, ENTRY, sender_sp=32, callers_fp=40)
        | entry_frame(40)
    )


@pytest.mark.parametrize(("past_start", "bci"), [(0, 0), (19, 19), (20, 3), (-1, 3)])
def test_the_register_has_the_bci_if_it_points_into_the_method(past_start, bci, scene, step, stack):
    walked = scene.walked(scene.codelet("iadd"), stack, fp=10, r13=step[1] + past_start)
    assert walked == f"step@{bci} < main@7"


@pytest.mark.parametrize(
    ("word", "walked"),
    [
        (2, "interpreter < cut"),
        (7, "interpreter < cut"),
        (22, "step@3 < cut"),
        (27, "step@3 < cut"),
    ],
)
def test_a_method_and_a_bytecode_pointer_must_belong_together(word, walked, scene, stack):
    assert scene.walked(scene.codelet("iadd"), stack | {word: 0x1234}, fp=10) == walked


def test_a_native_method_has_no_bci(scene, stack):
    native, _ = scene.method("read", size=0)
    assert scene.walked(scene.codelet("iadd"), stack | {7: native}, fp=10) == "read@-1 < main@7"


@pytest.mark.parametrize(
    ("offset", "sp", "fp"),
    [(0, 11, 30), (1, 12, 30), (2, 11, 30), (3, 10, 30), (6, 10, 10), (10, 8, 10), (19, 3, 10)],
)
def test_on_entry_the_method_and_its_caller_are_in_registers(offset, sp, fp, scene, step, stack):
    pc = scene.codelet("method entry point (kind = zerolocals)", METHOD_ENTRY) + offset
    walked = scene.walked(pc, stack, sp, fp, rbx=step[0], r13=at(14), rax=stack[11])
    assert walked == "step@-1 < main@7"


@pytest.mark.parametrize(
    ("offset", "sp", "fp", "name"),
    [(4, 0, 10, "step@3"), (5, 11, 30, "interpreter"), (10, 14, 30, "interpreter")],
)
def test_a_method_that_has_removed_its_frame_has_no_name(offset, sp, fp, name, scene, stack):
    pc = scene.codelet("ireturn", RETURN) + offset
    assert scene.walked(pc, stack, sp, fp, rbx=at(14), r13=stack[11]) == f"{name} < main@7"


def test_a_jump_to_the_next_bytecode_is_no_return(scene, stack):
    pc = scene.codelet("ireturn", "488b0424 488b00 4801d8 ffe0")  # to a computed address
    assert scene.walked(pc, stack, fp=10) == "step@3 < main@7"


def test_the_interpreter_calls_some_functions_with_no_frame(scene, stack):
    sine = scene.codelet("method entry point (kind = java_lang_math_sin)", "90 58 ffe0")
    walked = scene.walked(scene.stub("libmSin", "c3"), stack | {10: sine + 1}, sp=10, fp=30)
    assert walked == "libmSin < interpreter < main@7"


@pytest.mark.parametrize(("stub", "callers"), [("UncommonTrapBlob", "main@7"), ("other", "cut")])
def test_only_deoptimisation_leaves_empty_frames(stub, callers, scene, stack):
    empty = stack | {0: stack[11], 2: 0, 7: 0}
    assert scene.walked(scene.stub(stub, "c3"), empty, fp=10) == f"{stub} < {callers}"


def test_frames_that_lead_round_in_a_circle_are_cut(scene, stack):
    circle = stack | {30: at(10), 31: stack[11]}
    assert scene.walked(scene.codelet("iadd"), circle, fp=10) == "step@3 < main@7 < cut"
