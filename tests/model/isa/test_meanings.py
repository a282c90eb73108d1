"""What each kind of instruction does, as the analysis needs to know it."""

import pytest

from hsdisctl.model.isa import branches, features
from hsdisctl.model.isa.cpus import CPUS, THUMB, parse
from hsdisctl.model.isa.model import FLAGS, Register

ACTIONS = {
    "move": ("kmovw %k1, %eax", "sxtw x0, w1"),
    "add": ("vpsubd %ymm0, %ymm1, %ymm2", "fsub d0, d1, d2"),
    "multiply": ("imull %eax, %ebx", "smulh x0, x1, x2"),
    "divide": ("idivl %ecx", "sdiv w0, w1, w2"),
    "and": ("andl $7, %eax", "ands w0, w1, #7"),
    "or": ("orl %eax, %ebx", "orr w0, w1, w2"),
    "xor": ("vpxor %xmm0, %xmm1, %xmm2", "eor w0, w1, w2"),
    "shift": ("sarl $3, %eax", "asr w0, w1, #3"),
    "extreme": ("vpminsd %ymm0, %ymm1, %ymm2", "fmax d0, d1, d2"),
    "convert": ("vcvttsd2si %xmm0, %eax", "scvtf d0, w1"),
    "compare": ("vucomisd %xmm0, %xmm1", "cmn w0, #1"),
    "test": ("testl %eax, 8(%r10)", "tst w0, #1"),
    "select": ("cmovll %eax, %ebx", "csel w0, w1, w2, lt"),
    "shuffle": ("vextracti128 $1, %ymm0, %xmm1", "mov w0, v1.s[1]"),
    "poll": ("testl %eax, (%r10)", "ldr wzr, [x8]"),
    "fence": ("lock addl $0, -0x40(%rsp)", "dmb ish"),
    "atomic": ("xchgl %eax, 8(%rsi)", "casal w0, w1, [x2]"),
    "nop": ("xchg %ax, %ax", "nop"),
}


@pytest.mark.parametrize("action", ACTIONS)
def test_actions(action):
    x86, arm = ACTIONS[action]
    assert (parse(x86, "x86_64").action, parse(arm, "aarch64").action) == (action, action)


@pytest.mark.parametrize(
    ("cpu", "text", "expected"),
    [
        ("x86_64", "leaq 8(%rsi, %rbx, 4), %rax", 8 + 100 + 4 * 10),
        ("x86_64", "addl %ebx, %esi", 110),
        ("x86_64", "subl %ebx, %esi", 90),
        ("x86_64", "incl %ebx", 11),
        ("x86_64", "decl %ebx", 9),
        ("x86_64", "negl %ebx", -10),
        ("x86_64", "shll $3, %ebx", 80),
        ("x86_64", "imull $31, %ebx, %eax", 310),
        ("x86_64", "movslq %ebx, %rax", 10),
        ("x86_64", "movzbl %bl, %eax", None),
        ("x86_64", "xorl %ebx, %esi", None),
        ("aarch64", "add x0, x2, w1, sxtw #2", 140),
        ("aarch64", "subs w0, w2, w1", 90),
        ("aarch64", "add x0, x2, x1, lsr #2", None),
        ("aarch64", "neg w0, w1", -10),
        ("aarch64", "lsl w0, w1, #3", 80),
        ("aarch64", "sbfiz x0, x1, #2, #32", 40),
        ("aarch64", "sbfiz x0, x1, #2, #8", None),
        ("aarch64", "movn w0, #27", -28),
        ("aarch64", "orr w0, wzr, #8", 8),
        ("aarch64", "mov w0, wzr", 0),
        ("aarch64", "movk x1, #1, lsl #16", None),
        ("aarch64", "add v0.4s, v1.4s, v2.4s", None),
    ],
)
def test_the_value_of_linear_arithmetic(cpu, text, expected):
    held = {"rbx": 10, "x1": 10, "rsi": 100, "x2": 100}
    terms = parse(text, cpu).effects[0].sum
    values = ((held[x.whole] if isinstance(x, Register) else x) * by for x, by in terms or ())
    assert (None if terms is None else sum(values)) == expected


@pytest.mark.parametrize(
    ("jump", "condition", "is_signed"),
    [
        *(("jl", "lt", True), ("jle", "le", True), ("jg", "gt", True), ("jge", "ge", True)),
        *(("jb", "lo", False), ("jbe", "ls", False), ("ja", "hi", False), ("jae", "hs", False)),
    ],
)
def test_conditions_have_one_name_on_both_cpus(jump, condition, is_signed):
    for branch in (parse(f"{jump} 0x10", "x86_64"), parse(f"b.{condition} #16", "aarch64")):
        assert (branch.control, branch.condition) == ("branch", condition)
        assert (branch.is_signed, branch.is_unsigned) == (is_signed, not is_signed)


@pytest.mark.parametrize(
    ("text", "size", "loads", "stores"),
    [
        ("ldrsb w0, [x1]", 1, True, False),
        ("strh w0, [x1]", 2, False, True),
        ("ldrsw x0, [x1]", 4, True, False),
        ("stp x0, x2, [x1]", 16, False, True),
        ("ldaxr x0, [x1]", 8, True, False),
        ("ldaddal w0, w2, [x1]", 4, True, True),
    ],
)
def test_accesses_on_aarch64(text, size, loads, stores):
    operation = parse(text, "aarch64")
    assert (operation.memory.size, operation.loads, operation.stores) == (size, loads, stores)


def test_flags_on_aarch64():
    assert parse("subs w0, w0, #1", "aarch64").effects[-1].destination == FLAGS
    assert FLAGS in parse("csel w0, w1, w2, lt", "aarch64").sources
    assert FLAGS not in parse("cbz w0, #8", "aarch64").sources


@pytest.mark.parametrize(
    ("cpu", "call", "jump", "branch"),
    [
        ("arm", "blx r3", "b #8", "bne #8"),
        ("ppc64le", "bctrl", "bctr", "beq 0x10"),
        ("s390x", "basr %r14, %r1", "j 0x10", "cgrje %r1, %r2, 0x10"),
        ("riscv64", "jalr t0", "c.j 8", "bgeu a0, a1, 8"),
    ],
)
def test_control_flow_on_other_cpus(cpu, call, jump, branch):
    assert [parse(x, cpu).control for x in (call, jump, branch)] == ["call", "jump", "branch"]


@pytest.mark.parametrize(
    ("text", "target"),
    [
        ("jne 0x7f0000002000", 0x7F0000002000),
        ("jne 7f0000002000h", 0x7F0000002000),
        ("jne -20", 0x7F0000001002 - 20),
        ("b.lt #28", 0x7F0000001000 + 28),
        ("bt eax, 3", None),
        ("mov eax, 0x7f0000002000", None),
    ],
)
def test_a_printed_target_may_be_a_distance(text, target):
    assert branches.printed_target(text, 0x7F0000001000, 0x7F0000001002) == target


@pytest.mark.parametrize(
    ("cpu", "code", "needed"),
    [
        ("x86_64", "c5f5fec2", ("avx2",)),
        ("x86_64", "f30fb8c3", ("popcnt",)),
        ("x86_64", "d51801c8", ("apx_f",)),
        ("x86_64", "01d8", ()),
        ("aarch64", "41fce088", ("lse",)),
    ],
)
def test_the_features_that_an_instruction_needs(cpu, code, needed):
    assert features.needed_by(bytes.fromhex(code), CPUS[cpu]) == needed


def test_sizes_where_the_first_bytes_tell():
    assert [CPUS["s390x"].size_of(bytes([x, 0])) for x in (0x07, 0x58, 0xA7, 0xE3)] == [2, 4, 4, 6]
    assert [CPUS["riscv64"].size_of(bytes([x, 0])) for x in (0x82, 0x67)] == [2, 4]
    assert [THUMB.size_of(bytes([0, x])) for x in (0xE7, 0xE8)] == [2, 4]


@pytest.mark.parametrize(
    ("cpu", "text", "facts"),
    [
        ("x86_64", "movl $1, %eax", "loads_constant"),
        ("x86_64", "movl $1, (%rax)", ""),
        ("x86_64", "movl %ebx, %eax", ""),
        ("x86_64", "addl $1, %eax", ""),
        ("x86_64", "callq *%r10", "is_indirect"),
        ("x86_64", "jmpq *(%rax)", "is_indirect"),
        ("x86_64", "callq 0x10", ""),
        ("x86_64", "jne 0x10", ""),
        ("x86_64", "btq $3, %rax", "tests_bit"),
        ("x86_64", "cvtsi2sdl %eax, %xmm0", "converts_integer uses_vector_registers"),
        ("x86_64", "vpgatherdd (%rsi, %ymm1, 4), %ymm0", "is_gather uses_vector_registers"),
        ("x86_64", "vpscatterdd %zmm0, (%rsi, %zmm1, 4)", "is_gather uses_vector_registers"),
        ("aarch64", "mov x0, #1", "loads_constant"),
        ("aarch64", "movi d0, #1", "uses_vector_registers"),
        ("aarch64", "ldr x0, #16", "loads_literal"),
        ("aarch64", "ldr x0, [x1]", ""),
        ("aarch64", "movk x0, #1, lsl #16", "builds_constant"),
        ("aarch64", "adrp x0, #4096", "builds_constant"),
    ],
)
def test_what_kind_of_instruction_it_is(cpu, text, facts):
    asked = ["loads_constant", "loads_literal", "builds_constant", "is_indirect", "is_gather"]
    asked += ["converts_integer", "tests_bit", "uses_vector_registers"]
    assert [each for each in asked if getattr(parse(text, cpu), each)] == facts.split()


@pytest.mark.parametrize(
    ("area", "x86", "arm"),
    [("stack", "rsp", "sp"), ("thread", "r15", "x28"), ("heap", "r14", "x27")],
)
def test_the_base_register_tells_the_area(area, x86, arm):
    loads = parse(f"movq 8(%{x86}), %rax", "x86_64"), parse(f"ldr x0, [{arm}, #8]", "aarch64")
    assert [each.memory.area for each in loads] == [area, area]


@pytest.mark.parametrize(
    ("text", "registers", "constant", "bits"),
    [
        ("addw $5, (%rsi, %rbx)", "flags rbx rsi", 5, 16),
        ("incb 8(, %rbx, 4)", "flags rbx", None, 8),
        ("idivl %ecx", "flags rax rcx rdx", None, 32),
        ("retq", "", None, 0),
    ],
)
def test_all_the_registers_that_take_part(text, registers, constant, bits):
    found = parse(text, "x86_64")
    assert sorted({each.whole for each in found.registers}) == registers.split()
    assert (found.constant, found.bits) == (constant, bits)


def test_a_branch_keeps_what_it_tests_and_loses_its_target():
    tested, bit = parse("tbnz w1, #3, #16", "aarch64").operands
    assert (tested.name, bit, parse("b.eq #16", "aarch64").operands) == ("w1", 3, ())
    assert parse("cbz x1, #16", "aarch64").operands == (Register("x1", "x1", 64),)


def test_a_scalar_in_a_vector_register_is_no_vector():
    texts = ["vaddsd %xmm2, %xmm1, %xmm0", "vaddpd %xmm2, %xmm1, %xmm0", "movups (%rsi), %xmm0"]
    assert [parse(each, "x86_64").vector_bits for each in texts] == [0, 128, 128]


@pytest.mark.parametrize("cpu", ["aarch64", "arm"])
def test_an_empty_text_is_no_instruction(cpu):
    assert parse("", cpu).control == "unknown"


def test_a_lane_is_moved_by_a_shuffle_whichever_operand_has_it():
    assert {parse(x, "aarch64").action for x in ("mov v0.s[1], w1", "mov s0, v1.s[1]")} == {
        "shuffle"
    }


def test_an_access_that_nothing_sizes_has_no_size():
    assert parse("fxsave (%rax)", "x86_64").memory.size == 0
