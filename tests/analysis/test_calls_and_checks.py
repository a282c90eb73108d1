"""What calls are for, what branches check, and which code is cold."""

import pytest

from tests.analysis.loops.support import BASE, CALL, NEW, RANGE_TRAP, X86_END, verdict_of

UNNAMED = "callq 0x7f0000000100 ;OopMap{} ;{runtime_call}"
READY_MADE = "movabsq $0x7000, %rax ;{oop(a 'java/lang/ArrayIndexOutOfBoundsException'{0x7000})}"
RETHROW = "jmp 0x7f0000000200 ;{runtime_call _rethrow_Java}"


def first_call(listing, **settings):
    call, *_ = verdict_of(listing, **settings).callees.values()
    return call.kind, call.name


@pytest.mark.parametrize(
    ("stub", "kind", "name"),
    [
        ("throw_range_check_failed", "trap", "range check"),
        ("throw_null_pointer_exception", "trap", "null check"),
        ("throw_div0_exception", "trap", "exception"),
        ("predicate_failed_trap", "trap", "predicate"),
        ("deoptimize", "trap", "uncommon trap"),
        ("method_entry_barrier", "runtime", "entry barrier"),
        ("g1_post_barrier_slow", "collector", "g1_post_barrier_slow"),
        ("slow_subtype_check", "runtime", "subtype check"),
        ("monitorexit_nofpu", "runtime", "unlocking"),
        ("monitorenter_nofpu", "runtime", "locking"),
        ("_new_array_Java", "runtime", "allocation"),
        ("d2i_fixup", "runtime", "conversion"),
        ("zero_blocks", "runtime", "zeroing"),
        ("jint_fill", "leaf", "jint_fill"),
    ],
)
def test_a_stubs_name_tells_its_purpose(stub, kind, name):
    assert first_call(f"callq *%r10 ;{{runtime_call {stub}}} | retq") == (kind, name)


@pytest.mark.parametrize(
    ("listing", "compiler", "expected"),
    [
        (f"{UNNAMED} ;*monitorenter | retq", "c2", ("runtime", "locking")),
        (f"{UNNAMED} ;*monitorexit | retq", "c2", ("runtime", "unlocking")),
        (f"{UNNAMED} ;*newarray | retq", "c2", ("runtime", "allocation")),
        ("movq %r15, %rdi | callq *%r10 | retq", "c2", ("runtime", "call into the JVM")),
        (f"{UNNAMED} | retq", "c2", ("runtime", "unnamed stub")),
        (f"{UNNAMED} | hlt", "c2", ("trap", "uncommon trap")),
        (f"retq | {UNNAMED} | nop", "c1", ("trap", "unnamed stub")),
        (f"back: retq | {UNNAMED} | jmp @back", "c1", ("runtime", "unnamed stub")),
    ],
)
def test_an_unnamed_stub_is_known_by_its_neighbours(listing, compiler, expected):
    assert first_call(listing, compiler=compiler, jdk=8) == expected


@pytest.mark.parametrize(("compiler", "line"), [("jvmci", 9), ("c2", 3)])
def test_only_graals_allocation_takes_its_place_from_the_way_back(compiler, line):
    listing = """callq 0x7f0000000100 ;OopMap{} ; - Foo::bar@2 (line 3) ;{runtime_call new_instance}
        movq %rax, %rbx ;*new ; - Foo::bar@7 (line 9)
        retq"""
    (allocation,) = verdict_of(listing, compiler=compiler).allocations
    assert [frame.line for frame in allocation.stack] == [line]


def test_a_clone_allocates_the_class_that_it_passes():
    listing = f"movabsq $0x800, %rsi ;{{metadata('a/Point')}} | {UNNAMED} ;*invokevirtual clone"
    assert [each.type for each in verdict_of(f"{listing} | retq").allocations] == ["a.Point"]


def test_aarch64_zeroes_a_large_object_in_a_stub():
    listing = "cmp x11, #8 | b.lo @done | bl 0x7f0000000100 ;{runtime_call} | done: ret"
    assert first_call(listing, cpu="aarch64") == ("runtime", "zeroing")


def test_aarch64_passes_a_trap_its_reason_in_w1():
    listing = "mov w1, #-28 | bl 0x7f0000000100 ;{runtime_call UncommonTrapBlob}"
    assert first_call(listing, cpu="aarch64") == ("trap", "range check")


@pytest.mark.parametrize(
    ("branch", "failure", "count"),
    [
        ("cmpl %edx, %eax | jae @fail", RANGE_TRAP, 1),
        ("cmpl %edx, %eax | jae @fail", f"{READY_MADE} | {RETHROW}", 1),
        ("cmpl %edx, %eax | jge @fail", f"{READY_MADE} | {RETHROW}", 0),
        ("cmpl %edx, %eax | jae @fail", f"retq | {READY_MADE}", None),
        ("cmpl $10, %eax | jae @fail ;*if_icmpge", f"retq | {READY_MADE}", 0),
        ("cmpl %edx, %eax | jae @fail", ".byte 0xd5 ; not decoded", None),
        ("cmpl %edx, %eax | jae @fail", "retq", 0),
    ],
)
def test_range_checks_are_counted_or_unknown(branch, failure, count):
    (loop,) = verdict_of(f"top: {branch} | {X86_END} | fail: {failure}").loops
    assert loop.range_checks == count


def test_the_exception_of_a_range_check_may_be_loaded_ahead_of_the_loop():
    listing = f"""{READY_MADE} | top: cmpl %edx, %edi | jae @fail | {X86_END}
        fail: movl %r12d, 0x10(%rax) | {RETHROW}"""
    assert verdict_of(listing).loops[0].range_checks == 1


@pytest.mark.parametrize(
    ("path", "reason"),
    [
        (RANGE_TRAP, "range check"),
        (RETHROW, "exception"),
        ("jmp 0x7f0000000200 ;{runtime_call SafepointBlob}", "safepoint"),
        ("hlt", "rare path"),
        (f"{NEW} | jmp @back", "allocation"),
        ("callq *%r10 ;{runtime_call g1_pre_barrier_slow} | jmp @back", "GC barrier"),
        ("movq %r15, %rdi | callq *%r10 | jmp @back", "call into the JVM"),
        (f"{CALL} | jmp @back", None),
        (f"{NEW} | retq", None),
    ],
)
def test_why_a_path_is_cold(path, reason):
    verdict = verdict_of(f"cmpl %edx, %eax | jae @path | back: retq | path: {path}")
    assert [verdict.cold.get(BASE + 4 * index) for index in range(4)] == [None, None, None, reason]


def test_a_branch_leads_to_its_trap():
    verdict = verdict_of(f"cmpl %edx, %eax | jae @trap | retq | trap: {RANGE_TRAP}")
    assert (verdict.checks, verdict.traps) == ({BASE + 4: "range check"}, {BASE + 4: BASE + 16})


def test_a_slow_path_belongs_to_its_loop_but_is_no_call():
    verdict = verdict_of(f"top: jae @slow | back: {X86_END} | slow: {NEW} | jmp @back")
    (loop,) = verdict.loops
    assert (loop.calls, loop.allocations, len(loop.addresses)) == ((), 1, 4)
    assert verdict.loop_at(BASE + 20) is loop


def test_c1s_patching_stub_makes_no_loop():
    listing = f"site: jmp @stub | retq | stub: {UNNAMED} | jmp @site"
    assert verdict_of(listing, compiler="c1").loops == ()


def test_the_cases_of_a_switch_without_its_table_are_in_its_loop():
    listing = f"top: jmpq *(%r10, %r8, 8) | {CALL} | jmp @end | {CALL} | end: {X86_END}"
    assert verdict_of(listing).loops[0].calls == ("work", "work")


def test_a_switch_leads_only_where_its_table_says():
    listing = f"""top: movabsq $0x7f0000000800, %r10 | jmpq *(%r10, %r8, 8)
        {CALL} | jmp @end | {CALL} | end: {X86_END}"""
    table = {0x7F0000000800: BASE + 8, 0x7F0000000808: BASE + 20}
    assert verdict_of(listing, constants=table).loops[0].calls == ("work",)


def test_code_that_marks_no_card_has_no_post_barrier():
    assert verdict_of("top: xorq %rdx, %r8 | shrq $0x14, %r8 | jne @top | retq").barriers == ()


def test_shenandoahs_test_of_a_region_leads_to_a_slow_path():
    listing = f"""top: shrq $0x13, %r8 | cmpb $0, (%r9, %r8) | je @done | callq *%r10
        done: {X86_END}"""
    (loop,) = verdict_of(listing).loops
    assert (loop.calls, loop.barriers) == ((), ("GC",))


@pytest.mark.parametrize(("cpu", "compiler"), [("x86", "c2"), ("x86_64", "openj9"), ("arm", "c2")])
def test_other_code_gets_no_verdict(cpu, compiler):
    verdict = verdict_of("top: nop | jmp @top", cpu, compiler=compiler)
    assert (verdict.is_followed, verdict.loops, verdict.calls) == (False, (), None)


@pytest.mark.parametrize(
    ("listing", "compiler", "expected"),
    [
        (f"{UNNAMED} ;*synchronization entry", "c2", ("runtime", "locking")),
        (f"{UNNAMED} ;*synchronization entry", "c1", ("runtime", "unnamed stub")),
        (f"{UNNAMED} ;*invokestatic arraycopy", "c2", ("runtime", "slow_arraycopy")),
        (f"{UNNAMED} ;*invokestatic copyOf", "c2", ("runtime", "allocation")),
        (
            f"movabsq $0x800, %rsi ;{{metadata('a/B')}} | {UNNAMED} ;*invokestatic other",
            "c2",
            ("runtime", "allocation"),
        ),
        ("callq *%r10 | nop ;*frem", "c2", ("leaf", "SharedRuntime::frem")),
        ("callq *%r10 ;{runtime_call monitor_notify}", "c2", ("leaf", "monitor_notify")),
        ("callq *%r10 ;{runtime_call createNullException}", "jvmci", ("runtime", "exception")),
        ("callq *%r10 ;{runtime_call unwindException}", "jvmci", ("trap", "exception")),
        ("callq *%r10 ;{runtime_call OSR_migration_end}", "c2", ("runtime", "call into the JVM")),
    ],
)
def test_the_bytecode_and_the_compiler_tell_more_purposes(listing, compiler, expected):
    assert first_call(f"{listing} | retq", compiler=compiler) == expected


def test_c1s_counter_overflow_is_no_usual_call():
    assert verdict_of("callq *%r10 ;OopMap{} ;{runtime_call counter_overflow} | retq").calls == ()


def test_c1s_unnamed_traps_lie_below_the_last_return():
    listing = f"je @on | retq | on: {UNNAMED} | nop | retq"
    assert first_call(listing, compiler="c1") == ("runtime", "unnamed stub")


def test_the_nearest_class_is_the_one_allocated():
    loads = " | ".join(f"movabsq $0x800, %rsi ;{{metadata('{x}')}}" for x in ("a/Far", "a/Near"))
    listing = f"{loads} | movabsq $0x7000, %rdx ;{{oop(a 'a/B'{{0x7000}})}} | {NEW} | retq"
    assert verdict_of(listing).allocations[0].type == "a.Near"


@pytest.mark.parametrize(
    ("test", "is_doubtful"),
    [
        ("cmpl %edx, %eax | cmpl $10, %eax | jae @out ;*if_icmpge", False),
        ("cmpl $10, %eax | cmpl %edx, %eax | jae @out ;*if_icmpge", True),
        ("cmpl $10, %eax | jae @out ;*iaload", True),
        ("jae @out ;*if_icmpge", True),
    ],
)
def test_only_the_programs_test_against_a_constant_is_surely_no_range_check(test, is_doubtful):
    checks = verdict_of(f"{test} | retq | out: retq | {READY_MADE}").checks
    assert list(checks.values()) == ["perhaps a range check"] * is_doubtful


def test_a_branch_in_cold_code_is_no_check():
    listing = f"jae @fail | retq | fail: je @other | {RANGE_TRAP} | other: {RETHROW}"
    assert verdict_of(listing).checks == {BASE: "rare path"}


@pytest.mark.parametrize(
    ("routine", "barrier"),
    [
        ("g1_pre_barrier_slow", "SATB pre-write"),
        ("ShenandoahRuntime::reference_barrier", "Shenandoah load"),
        ("ZBarrierSetRuntime::load_barrier", "ZGC load"),
        ("ZBarrierSetRuntime::store_barrier", "ZGC store"),
    ],
)
def test_a_barrier_is_named_by_the_routine_that_it_calls(routine, barrier):
    assert verdict_of(f"callq *%r10 ;{{runtime_call {routine}}} | retq").barriers == (barrier,)
