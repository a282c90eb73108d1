"""Methods, their headers and their names, in every layout that HotSpot has."""

import random
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hsdisctl.errors import InputError
from hsdisctl.listing import Options, Origin, read_blocks, read_log
from hsdisctl.listing.convert import matches
from hsdisctl.listing.decoder import decoder_for
from hsdisctl.model.isa.cpus import CPUS
from hsdisctl.model.java.method import Method
from tests.lab import jvms
from tests.lab.cache import run
from tests.listing import logs


@given(st.data())
def test_a_log_that_is_cut_off_gives_nothing_wrong(hex_log, hs_err, data):
    log = data.draw(st.sampled_from([hex_log[:20_000], hs_err[: hs_err.index("[/MachCode]")]]))
    cut = log[: data.draw(st.integers(0, len(log)))]
    whole, part = (
        {(it.address, it.text) for code in logs.code_in(text, arch="x86_64") for it in code
         if it.certain and it.kind == "code" and it.text != "hlt"}
        for text in (log, cut)
    )  # fmt: skip
    main_code = [
        range(int(a, 16), int(b, 16)) for a, b in re.findall(r"main code +\[(\w+),(\w+)", log)
    ]
    assert not [each for each in part - whole if any(each[0] in span for span in main_code)]


def test_an_xml_log_gives_methods_with_their_compilations(machine_jdk, tmp_path):
    log = tmp_path / "jit.log"
    options = ["-XX:+UnlockDiagnosticVMOptions", "-XX:+LogCompilation", f"-XX:LogFile={log}"]
    options += ["-Xcomp", "-XX:CompileCommand=compileonly,java.lang.Object::<init>"]
    run(machine_jdk / "bin/java", *options, "-XX:+PrintAssembly", "-version")
    is_constructor = Options(wanted=lambda origin: origin.name.endswith("<init>"))

    c1, *_, c2 = read_blocks(log, options=is_constructor)

    assert c1.origin.method == Method("java.lang.Object", "<init>", "()V")
    assert [(it.origin.compiler, it.origin.tier) for it in (c1, c2)] == [("c1", 3), ("c2", 4)]
    assert any("Object::<init>@" in text for each in c1.instructions for text in each.comments)
    assert "[Verified Entry Point]" in dict(c2.sections())


@pytest.mark.parametrize(
    ("header", "expected"),
    [
        ("(c2) 812  190 %     4       a.B::run @ 12 (40 bytes)", ("c2", 190, 4, True, 12)),
        ("(c1) 55    3  s!   3       a.B::run (7 bytes)", ("c1", 3, 3, False, None)),
        ("(c2)      54    4             a.B::run (1 bytes)", ("c2", 4, None, False, None)),
        ("(n/a) 18    2     n 0       a.B::run (native)", (None, 2, 0, False, None)),
        ("(JVMCI)   23             a.B::run (93 bytes)", ("jvmci", 23, None, False, None)),
    ],
)
def test_headers(header, expected):
    (block,) = read_blocks(f"Compiled method {header}\n  0x00007f0000001000:   ret\n")
    assert block.origin == Origin("a.B::run", Method("a.B", "run"), *expected)


@pytest.mark.parametrize(
    "jump",
    [
        "jne    0x00007f0000001000",
        "jne\t\t0x7f0000001000",
        "jne     7f0000001000h",
        "jne\t-0x6",
        "b.ne\t#-4",
    ],
)
def test_each_backends_branch_targets(jump):
    rows = f"  0x00007f0000001000: nop\n  0x00007f0000001004: {jump}\n  0x00007f0000001006: nop\n"
    assert logs.code_in(rows)[0][1].target == 0x7F0000001000


@pytest.mark.parametrize(
    "row", ["f9400008 d65f03c0", "08 00 40 f9 c0 03 5f d6", "0800 40f9 | c003 5fd6"]
)
def test_the_unit_comes_from_the_tokens(row):
    (code,) = logs.code_in(f"0x0000000105922710:   {row}\n", arch="arm64")
    assert [each.text for each in code] == ["ldr     x8, [x0]", "ret"]


def test_bytes_that_settle_no_cpu_need_arch():
    with pytest.raises(InputError) as refusal:
        logs.code_in("0x0000000105922710:   08 00 40 f9\n")
    assert "--arch" in refusal.value.next_step


def test_a_programs_own_dump_stays_text(hex_log):
    for dump in ("0x00000000: ca fe ba be\n" * 5, "[main] 0x00000000: ca fe ba be\n" * 5):
        assert dump in next(read_log(dump + hex_log))


def test_method_patterns():
    origin = Origin("com.acme.Foo$In::add", Method("com.acme.Foo$In", "add", "(II)I"))
    taken = ["add", "Foo$In::add", "Foo.In.add", "com/acme/Foo$In", "Foo*::a*", "add(II)I"]
    taken += ["In::add(int, int)", "public int add(int a, int b)", "com.acme.Foo.In", "In#add"]
    refused = ["dd", "Foo::add", "add(J)J", "Bar::add", "addAll", "add(int)", "In::new"]
    assert [pattern for pattern in taken + refused if matches(pattern, origin)] == taken


def test_javacs_methods_and_lambdas_need_no_package():
    holders = ("com.sun.tools.javac.comp.Attr", "a.Attr$$Lambda.0x00007f0000001000")
    assert all(matches("visit", Origin("", Method(holder, "visit"))) for holder in holders)


def test_a_constructor_and_a_stub_by_name():
    assert matches("Foo::new", Origin("a.Foo::<init>", Method("a.Foo", "<init>")))
    stub = Origin("StubRoutines::jbyte_arraycopy")
    assert [matches(typed, stub) for typed in ("jbyte_*", "StubRoutines::*", "a b(")] == [
        True,
        True,
        False,
    ]


def test_jdk_8s_xml_gives_the_compilation():
    (block,) = read_blocks(logs.SAMPLES / "jdk8-nmethod-tier.log")
    origin = block.origin
    assert (origin.name, origin.compiler, origin.tier) == ("demo.Box::size", "c2", 4)
    assert (origin.compile_id, origin.osr) == (7, True)


def test_jitwatchs_export_keeps_its_name_and_its_labelled_rows():
    export = (logs.SAMPLES / "jitwatch-export.txt").read_text()
    loop = "             L0000: dec %eax\n0x00007f0000001120: jne L0000\n"
    (block,) = read_blocks(f"Decoding compiled method 0x00007f0000001000:\n{export}{loop}")
    *_, target, jump = block.instructions
    assert next(read_blocks(export)).origin.method == Method("demo.Box", "size", "()I")
    assert (target.text, jump.target, block.lost_bytes) == ("dec %eax", target.address, 0)


@pytest.mark.parametrize("arrow", ["?", "\N{REPLACEMENT CHARACTER}", "Γöé"])
def test_perfasm_from_a_console_without_arrows(arrow):
    report = (logs.SAMPLES / "perfasm-question-marks.txt").read_text().replace("?", arrow)
    (code,) = logs.code_in(report)
    assert [each.mnemonic for each in code] == ["xor", "add", "inc", "cmp", "jl", "ret"]


def test_a_method_ends_where_jdk_11_leaves_its_last_line_open():
    rows = "  0x00007f0000001000: nop\n  0x00007f0000001001: ret\n"
    wrapper = "a/B.f()V  [0x00007f0000002000, 0x00007f0000002002]  2 bytes\n"
    between = f"ImmutableOopMap{{}}pc offsets: 12 {'-' * 70}\n{wrapper}"
    assert list(map(len, logs.code_in(rows + between + rows.replace("100", "200")))) == [2, 2]


def test_jdk_8s_first_frame_on_the_line_of_a_short_bytecode():
    (code,) = logs.code_in(logs.rows({0: "nop ;*new  ; - a.B::box@9 (line 42)", 1: "retq"}))
    assert code[0].comments == ("*new", "- a.B::box@9 (line 42)")


@pytest.mark.parametrize("cpu", CPUS)
def test_no_text_of_the_decoders_is_taken_for_other_output(cpu):
    noise = random.Random(1).randbytes(3000)
    for syntax in ("att", "intel")[: 1 + CPUS[cpu].is_x86]:
        code = decoder_for(CPUS[cpu], syntax).decode(noise, logs.START, [logs.START])
        (read,) = logs.code_in(logs.rows({it.address - logs.START: it.text for it in code}))
        assert [each.text for each in read] == [each.text for each in code]


def test_llvms_lone_lock_joins_its_instruction():
    (code,) = logs.code_in(logs.rows({0: "lock", 1: "addl\t$0x0, (%rsp)", 6: "retq"}))
    assert [(each.address & 0xFF, each.text) for each in code] == [
        (0, "lock addl $0x0, (%rsp)"),
        (6, "retq"),
    ]


@pytest.mark.parametrize(
    ("code", "lost"),
    [
        (dict.fromkeys(range(0, 64, 8), "nop"), 0),
        (dict.fromkeys(range(16, 64, 8), "nop"), 16),
        (dict.fromkeys([0, 8, 48, 56], "nop"), 40),
        (dict.fromkeys([0, 8], "nop"), 56),
        (dict.fromkeys(range(0, 64, 8), "nop") | {12: ""}, 4),
    ],
)
def test_code_that_the_log_lacks_is_counted_and_marked(code, lost):
    (block,) = read_blocks(logs.header(64) + logs.rows(code))
    lines = [*block.footer, *(line for each in block.instructions for line in each.heading)]
    assert block.lost_bytes == lost
    assert (f"lacks up to {lost} bytes" in block.printed) == bool(lost)
    assert lines == [f"  ;; The log lacks up to {lost} bytes of code here."] * bool(lost)


@pytest.mark.parametrize("end", ['")}', '"{0x0000000712345678})}  ', "", '${get("a")}\nmore")}'])
def test_hiding_a_value_hides_no_instruction(end):
    log = logs.rows({0: f'mov %rax,%rsi ;   {{oop("hunter2\nmore{end}', 3: "nop ; {oop(NULL)}"})
    (block,) = read_blocks(log, options=Options(constants=False))
    assert [each.comments for each in block.instructions] == [
        ("{oop(a 'java/lang/String')}",),
        ("{oop(NULL)}",),
    ]
    assert not re.search("hunter2|more", repr(block))


@pytest.mark.lab
@pytest.mark.parametrize("version", [26, 27])
def test_the_newest_jdks_in_hex_and_with_the_plugin(version, host_plugin):
    java = (jvms.linux_jdk(version) / "bin/java",)
    for folder in (None, host_plugin.parent):
        blocks = list(read_blocks(logs.printed_code(java, plugin_folder=folder)))
        assert "[Deopt Handler Entry Point]" in {
            it for each in blocks for it in dict(each.sections())
        }
        assert all(each.certain for block in blocks for each in block.instructions)
        assert not any(block.lost_bytes for block in blocks)
