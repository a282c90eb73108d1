"""Each name in the tables of mnemonics and registers, by the CPUs' manuals."""

import pytest

from hsdisctl.model.isa import branches, x86_operands
from hsdisctl.model.isa.cpus import CPUS, instruction_set_of, new_engine, parse
from hsdisctl.model.isa.model import OPPOSITES, Memory
from tests.model.isa.test_data_flow import flow


@pytest.mark.parametrize(
    ("cpu", "fact", "expected"),
    [
        (
            "x86_64",
            "control",
            {"branch": "jrcxz loopne xbegin", "stop": "hlt int3 ud2a", "jump": "jmpq jmpabs"},
        ),
        ("x86_64", "control", {"return": "retn retq", "call": "callq"}),
        (
            "x86_64",
            "condition",
            {"eq": "jz", "ne": "jnz", "lo": "jc jnae", "hs": "jnc", "mi": "js"},
        ),
        ("x86_64", "condition", {"pl": "jns", "vs": "jo", "vc": "jno", "pe": "jp", "po": "jnp"}),
        ("x86_64", "mnemonic", {"shl": "sall", "cdq": "cltd", "push": "pushp", "pop": "popp"}),
        ("x86_64", "action", {"fused": "vfnmsub213sd", "fence": "mfence", "nop": "endbr64"}),
        ("x86_64", "action", {"other": "cmpxchg vcmpltps pmovmskb", "test": "kortestw vptest"}),
        (
            "aarch64",
            "control",
            {"return": "ret retaa", "stop": "brk hlt udf dcps1", "call": "bl blr blraa"},
        ),
        ("aarch64", "condition", {"eq": "cbz tbz", "ne": "cbnz tbnz", "lo": "b.cc", "": "b bl"}),
        ("aarch64", "action", {"fold": "fadda", "fused": "fmadd fnmsub", "shuffle": "faddp zip1"}),
        ("ppc64le", "control", {"return": "blr"}),
        ("riscv64", "control", {"return": "ret"}),
    ],
)
def test_what_a_mnemonic_alone_tells(cpu, fact, expected):
    by_name = {name: value for value, names in expected.items() for name in names.split()}
    assert {name: getattr(parse(name, cpu), fact) for name in by_name} == by_name


def test_each_condition_has_its_opposite():
    pairs = {"eq": "ne", "lt": "ge", "le": "gt", "lo": "hs", "ls": "hi", "mi": "pl", "vs": "vc"}
    assert {name: OPPOSITES[name] for name in pairs} == pairs
    assert [OPPOSITES[each] for each in pairs.values()] == list(pairs)


X86 = {
    "sbbl %eax, %ebx": "rbx rax flags > rbx flags",
    "divl %ecx": "rcx rax rdx > rax rdx flags",
    "mull %ecx": "rcx rax rdx > rax rdx flags",
    "cmpxchgl %ebx, (%rsi)": "[rsi]4 rbx rax > rax [rsi]4 flags",
    "pcmpestri $12, %xmm1, %xmm0": "v0 v1 12 rax rdx > rcx flags",
    "stosb": "rax rcx > rcx rsi rdi",
    "push2 %rax, %rbx": "rbx rax >",
    "decl %ebx, %eax": "rbx > rax=rbx+-1 flags",
    "negl %ebx, %eax": "rbx > rax=rbx*-1 flags",
    "notl %ebx, %eax": "rbx > rax",
    "shrdq $3, %rbx, %rax": "rax rbx 3 > rax flags",
    "pinsrd $1, %eax, %xmm0": "v0 rax 1 > v0",
    "movl $0, %eax": "0 > rax=0",
    "lea rax, [rbx + rcx]": "rbx rcx 0 > rax=rbx+rcx+0",
}
AARCH64 = {
    "tst w0, #1": "x0 1 > flags",
    "adds w0, w1, #1": "x1 1 > x0=x1+1 flags",
    "mov lr, xzr": "xzr > x30=0",
    "fmov d0, x1": "x1 > v0=x1",
    "uxtw x0, w1": "x1 > x0=x1",
    "movz w0, #5": "5 > x0=5",
    "lsl z0.s, z1.s, #2": "v1 2 > v0",
    "sel z0.s, p1, z1.s, z2.s": "p1 v1 v2 > v0",
    "mla v0.4s, v1.4s, v2.4s": "v0 v1 v2 > v0",
    "ldadd w0, w2, [x1]": "x0 x2 [x1]4 > x0 x2 [x1]4",
    "ldaxr x0, [x1]": "x0 [x1]8 > x0",
    "stlxr w9, w0, [x1]": "x9 x0 [x1]4 > x9 [x1]4",
    "ldr x0, [x1, x2, lsl #3]": "[x1+x2*8]8 > x0=[x1+x2*8]8",
}


@pytest.mark.parametrize(
    ("cpu", "table"), [("x86_64", X86), ("aarch64", AARCH64)], ids=["x86", "AArch64"]
)
def test_what_the_rarer_instructions_read_and_write(cpu, table):
    assert {text: flow(text, cpu) for text in table} == table


def test_only_sxtw_widens_an_index_with_its_sign():
    loads = [parse(f"ldr x0, [x1, w2, {each}]", "aarch64") for each in ("sxtw", "uxtw #3")]
    assert [each.memory.is_index_signed for each in loads] == [True, False]


def test_intels_names_for_the_size_of_an_access():
    sizes = {"qword": 8, "oword": 16, "ymmword": 32, "zmmword": 64}
    assert {name: x86_operands.intel(f"{name}ptr[rax]").size for name in sizes} == sizes


def test_only_fs_and_gs_are_segments_and_a_name_stays_text():
    assert (
        x86_operands.att("%gs:8")
        == x86_operands.intel("gs:[4+4]")
        == Memory(offset=8, segment="gs")
    )
    assert x86_operands.att("%ds:8") == Memory(offset=8)
    assert [x86_operands.att(x) for x in ("$name", "name", "%st")] == ["$name", "name", "st"]
    assert x86_operands.intel("name") == "name"


def test_only_powerpcs_indexed_accesses_add_their_last_two_operands():
    texts = [("lwzx r3, r4, r5", "arm"), ("add r3, r4, r5", "ppc64"), ("lwzx r3, r4", "ppc64")]
    assert [parse(*each).memory for each in texts] == [None, None, None]


def test_only_arm_has_other_names_for_its_registers():
    found = parse("push {r11, r14, sb, sl}", "arm").operands
    assert [each.whole for each in found] == ["fp", "lr", "r9", "r10"]
    assert parse("mr r15, r3", "ppc64").operands[0].whole == "r15"


@pytest.mark.parametrize(
    ("cpu", "code", "text", "facts"),
    [
        ("x86_64", "4801d8", "add", (64, "little", 1, 15)),
        ("x86", "48", "dec", (32, "little", 1, 15)),
        ("aarch64", "c0035fd6", "ret", (64, "little", 4, 4)),
        ("arm", "1eff2fe1", "bx", (32, "little", 4, 4)),
        ("ppc64le", "2000804e", "blr", (64, "little", 4, 4)),
        ("ppc64", "4e800020", "blr", (64, "big", 4, 4)),
        ("s390x", "b9040012", "lgr", (64, "big", 2, 6)),
        ("riscv64", "67800000", "ret", (64, "little", 2, 4)),
    ],
)
def test_each_cpu_is_decoded_as_its_manual_says(cpu, code, text, facts):
    cpu, code = CPUS[cpu], bytes.fromhex(code)
    assert [x.mnemonic for x in new_engine(cpu).disasm(code, 0)] == [text]
    assert (cpu.bits, cpu.byte_order, cpu.alignment, cpu.longest) == facts
    assert cpu.is_x86 or cpu.size_of(code[:2]) == len(code)


def test_only_64_bit_x86_and_aarch64_get_verdicts():
    sets = {name: instruction_set_of(name) for name in (*CPUS, "mips", None)}
    assert [name for name, x in sets.items() if x and x.has_verdicts] == ["x86_64", "aarch64"]
    assert [name for name, x in sets.items() if x and x.moves_short_vectors_as_doubles] == [
        "aarch64"
    ]


def test_javas_calls_pass_eight_floats_in_registers():
    floats = [f"v{n}" for n in range(8)]
    x86, arm = (instruction_set_of(each).argument_registers for each in ("x86_64", "aarch64"))
    assert list(x86) == ["rdi", "rsi", "rdx", "rcx", "r8", "r9", *floats]
    assert list(arm) == [*(f"x{n}" for n in range(8)), *floats]


def test_a_long_number_is_a_target_only_in_a_branch():
    assert parse("movabs rax, 0x00007f0000001000", "x86_64").constant == 0x7F0000001000
    assert branches.printed_target("callq -5", 0x7F0000001000, 0x7F0000001005) == 0x7F0000001000


def test_a_stubs_name_may_stand_in_place_of_its_address():
    texts = ("callq Stub::jint_fill", "callq 0x10")
    assert list(map(branches.printed_name, texts)) == ["jint_fill", None]
