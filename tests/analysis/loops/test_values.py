"""Values as sums of symbols, and what each instruction works on."""

import pytest

from hsdisctl.analysis.loops.values import Symbol, Value, just, origins, total
from tests.analysis.loops.support import CALL, LOAD, POLL, STORE, X86_END, body_of

A, B = Symbol("given", -1, -1), Symbol("given", -1, -1)


def test_a_sum_scales_constants_and_factors_and_drops_what_cancels():
    first = Value(frozenset([(A, 2), (B, 1)]), 5)
    assert total([(first, 3), (just(B), -3)]) == Value(frozenset([(A, 6)]), 15)
    assert total([(just(A), 2)]) == Value(frozenset([(A, 2)]))
    assert first.minus(Value(first.terms, 1)) == Value(constant=4)


def test_origins_go_only_through_the_symbols_that_are_followed():
    load = Symbol("loaded", 0, 0, [just(A)])
    product = Symbol("computed", 0, 1, [just(load), just(B)])
    assert origins([just(product)], lambda x: x.kind == "computed") == {product, load, B}


def test_an_update_of_memory_is_one_load_and_one_store():
    loop = body_of(f"top: addw $3, 0x10(%rsi, %rbx, 2) | {X86_END}")
    load, store = loop.accesses
    assert (load.stored, store.stored.constant, store.address) == (None, 3, load.address)
    assert (load.size, store.size, load.address.constant) == (2, 2, 16)
    assert loop.step_of(load.address) == 2


@pytest.mark.parametrize(
    "body",
    [POLL, "incl 8(%r15)", "incl 8(%rsp)", "incl 8(%rsp, %rbx, 4)", "leaq 8(%rsi), %rax"],
)
def test_only_the_programs_loads_and_stores_on_the_heap_are_accesses(body):
    assert body_of(f"top: {body} | {X86_END}").accesses == []


def test_an_indexed_slot_of_the_stack_is_not_the_plain_one():
    loop = body_of(f"top: movl $7, 8(%rsp) | movl 8(%rsp, %rdx), %eax | {STORE} | {X86_END}")
    assert [each.kind for each in loop.accesses[0].stored.symbols] == ["loaded"]


def test_a_join_has_a_value_for_each_way_in():
    loop = body_of(f"top: movl $1, %eax | je @on | movl $2, %eax | on: {STORE} | {X86_END}")
    (phi,) = loop.accesses[0].stored.symbols
    assert (phi.kind, [each.constant for each in phi.inputs]) == ("phi", [1, 2])


def test_a_loop_phi_starts_with_what_was_there_before():
    loop = body_of(f"movl $5, %ebx | top: {LOAD} | {X86_END}")
    phi = loop.values.loop_phis[loop.header]["rbx"]
    assert phi.inputs == [Value(constant=5)]
    assert phi.back_edge_values == [Value(just(phi).terms, 1)]


def test_a_calls_result_changes_from_pass_to_pass():
    loop = body_of(f"top: {STORE} | {CALL} | {X86_END}")
    assert loop.stride(loop.accesses[0].stored) is None


@pytest.mark.parametrize(("first", "step"), [(1, 4), (2, None)])
def test_a_counter_must_grow_alike_over_every_back_edge(first, step):
    early = f"jo @on | addl ${first}, %ebx | jmp @top"
    loop = body_of(f"nop | top: {LOAD} | {early} | on: {X86_END}")
    assert loop.step_of(loop.accesses[0].address) == step


@pytest.mark.parametrize(("count", "terms"), [(12, 12), (13, 1)])
def test_a_sum_of_more_than_twelve_terms_becomes_one_symbol(count, terms):
    additions = "addl 8(%rsi), %eax | " * count
    loop = body_of(f"top: xorl %eax, %eax | {additions}{STORE} | {X86_END}")
    assert len(loop.accesses[-1].stored.terms) == terms
