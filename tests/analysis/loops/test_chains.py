"""The roles in a chain of counted loops, from their steps alone."""

from types import SimpleNamespace

import pytest

from hsdisctl.analysis.loops import roles
from tests.analysis.loops.support import CALL, LOAD, POLL, STORE, verdict_of


class Counted:
    """`s8` is a strip loop around one whose step is 8."""

    def __init__(self, text):
        self.java_loops = [Counted(text[1:])] if text[0] == "s" else []
        self.iv = None if self.java_loops else SimpleNamespace(step=int(text))


@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        ("1", "main"),
        ("1 1", "main post"),
        ("1 1 1", "pre main post"),
        ("1 8", "pre main"),
        ("-1 -8 -1", "pre main post"),
        ("8 1", "main post"),
        ("1 s1", "pre strip main"),
        ("1 s64 8 1", "pre strip main post post"),
        ("1 2 8", "pre main | main"),
        ("8 1 4 1", "main post | main post"),
        ("s8 s8", "strip main | strip main"),
    ],
)
def test_roles(steps, expected):
    families = roles._assign_roles(list(map(Counted, steps.split())))
    assert " | ".join(" ".join(each.values()) for each in families) == expected


def counting(label, step, body=LOAD):
    return f"{label}: {body} | addl ${step}, %ebx | cmpl %ecx, %ebx | jl @{label}"


@pytest.mark.parametrize(
    ("first", "between", "second", "role"),
    [
        ((4,), "nop", (1,), "post"),
        ((4,), "nop", (-1,), "main"),
        ((4,), "nop", (3,), "main"),
        ((4,), "xorl %ebx, %ebx", (1,), "main"),
        ((4,), CALL, (1,), "main"),
        ((1,), "nop", (1,), "post"),
        ((1,), "nop", (1, STORE), "main"),
        ((4,), "nop", (1, STORE), "post"),
    ],
)
def test_a_post_loop_goes_on_where_the_main_loop_stopped(first, between, second, role):
    listing = f"nop | {counting('one', *first)} | {between} | {counting('two', *second)} | retq"
    assert [each.role for each in verdict_of(listing).loops] == ["main", role]


@pytest.mark.parametrize(
    ("body", "test", "role"),
    [
        ("nop", "cmpl %ecx, %ebx | jl @top", "main"),
        ("nop", "cmpq %rcx, %rbx | jl @top", "builtin"),
        ("nop", "cmpl %ecx, %ebx | jb @top", "builtin"),
        (POLL, "cmpq %rcx, %rbx | jl @top", "main"),
        (CALL, "cmpq %rcx, %rbx | jl @top", "main"),
        ("callq 0x7f0000000100 ;{runtime_call dsin}", "cmpq %rcx, %rbx | jl @top", "builtin"),
        (
            "cmpl %ecx, %ebx | jge @end | testq %rdx, %rdx | je @top | incq %rdx",
            "cmpq %rsi, %rdx | jb @top",
            "builtin",
        ),
    ],
)
def test_a_java_loop_polls_calls_or_ends_on_a_signed_int(body, test, role):
    listing = f"nop | top: incl %ebx | {body} | {test} | end: retq"
    assert verdict_of(listing).loops[0].role == role
