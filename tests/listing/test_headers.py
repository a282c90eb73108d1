"""What the lines above a block say, and the gaps that they reveal."""

import pytest

from hsdisctl.listing import Instruction, Method, Origin, cpus
from hsdisctl.listing.hotspot import broken_rows, gaps, headers
from hsdisctl.model.code import NO_TEXT

METHOD = Method("a.B", "f")
COMPILED = """\
text
Compiled method (c1) 55    3 %     2       a.B::f @ 9 (70 bytes)
 total in heap  [0x1000,0x2000] = 4096
 main code      [0x1100,0x1200] = 256
 stub code      [0x1200,0x1240] = 64
"""


def test_a_compiled_methods_header():
    origin = Origin("a.B::f", METHOD, "c1", 3, 2, osr=True, osr_bci=9)
    expected = headers.Header(len("text\n"), origin, (0x1100, 0x1200), 0x1100, 0x1240)
    assert headers.read(COMPILED, 0x1100) == expected


@pytest.mark.parametrize(
    ("above", "address", "is_its_own"),
    [
        (COMPILED, 0x1FFF, True),
        (COMPILED, 0x2000, False),
        ("Decoding compiled method 0x1000:\n", 0x1001, True),
        ("Decoding compiled method 0x1000:\n", 0x1000, False),
        ("Decoding compiled method 0x1000:\n", 0x1000 + 2**24, False),
        ("StubRoutines::copy [0x1000, 0x1010] (16 bytes)\n", 0x1000, True),
        ("StubRoutines::copy [0x1000, 0x1010] (16 bytes)\n", 0x1010, False),
        ("[Hottest Region 1]..\nlibc.so, f\n", 0x1000, True),
        ("[Hottest Region 1]..\nlibc.so, f\n<total for region 1>\n", 0x1000, False),
    ],
)
def test_a_header_for_other_addresses_is_not_taken(above, address, is_its_own):
    assert (headers.read(above, address).offset < len(above)) is is_its_own


def test_jdk_8s_record_is_matched_by_its_address():
    records = (
        "<nmethod compile_id='1' compiler='C1' address='0x10'/>"
        "<nmethod compile_id='2' compile_kind='osr' compiler='C2' level='4' osr_bci='5'"
        " address='0x20'/>"
    )
    header = headers.with_record(headers.Header(0, Origin(), nmethod=0x20), records)
    assert header.origin == Origin("", None, "c2", 2, 4, osr=True, osr_bci=5)


def test_a_regions_title():
    title = "C2, level 4, a.B::f, version 2, compile id 63"
    assert headers.of_region(title) == Origin("a.B::f", METHOD, "c2", 63, 4)
    assert headers.of_region("libc.so, f") == Origin("libc.so, f")


def test_escaping_goes_both_ways():
    text, escaped = "<a b='&lt;'>\"", "&lt;a b=&apos;&amp;lt;&apos;&gt;&quot;"
    assert (headers.escape(text), headers.unescape(escaped)) == (escaped, text)


def row(address, size=0, text="nop", **more):
    return Instruction(address, bytes(size), text, **more)


@pytest.mark.parametrize(
    ("code", "end", "lost"),
    [
        ([row(100, 2), row(102, 2)], 104, 0),
        ([row(100, 2), row(103, 2)], 105, 1),
        ([row(100, 2)], 105, 3),
        ([row(101, 2)], 103, 1),
        ([row(100), row(115)], 116, 0),
        ([row(100), row(116), row(131)], 132, 16),
        ([row(100, kind="padding"), row(164)], 165, 0),
        ([row(100, text=NO_TEXT), row(104)], 105, 4),
        ([row(100), row(100 + 2**24)], None, 0),
    ],
)
def test_how_many_bytes_a_block_lacks(code, end, lost):
    marked, footer, counted = gaps.marked(code, [], 100, end)
    notes = [line for each in marked for line in each.heading] + footer
    assert counted == lost
    assert notes == [f"  ;; The log lacks up to {lost} bytes of code here."] * bool(lost)


@pytest.mark.parametrize(
    ("last", "footer", "is_certain"),
    [(row(100), [], False), (row(100), ["end"], True), (row(100, comments=("x",)), [], True)],
)
def test_a_log_may_end_inside_its_last_row(last, footer, is_certain):
    assert gaps.marked([last], footer, 100, 200)[0][-1].certain is is_certain


def test_a_broken_row_is_joined_only_if_it_adds_up():
    text = "  0x00001000: 9090 Hi\n9090\n"
    assert broken_rows.repair(text, 0x1004).split() == ["0x00001000:", "9090", "9090", "Hi"]
    assert broken_rows.repair(text, 0x1005).startswith("  ;; Not decoded")
    assert broken_rows.repair(text, None) == text


@pytest.mark.parametrize(
    ("text", "cpu"),
    [
        ("mov %rax,8(%rsp)", "x86_64"),
        ("mov %eax,8(%esp)", "x86"),
        ("ldr w1, [x2, #8]", "aarch64"),
        ("stg %r14,8(%r15)\nlgr %r1,%r2", "s390x"),
        ("sd ra,8(sp)", "riscv64"),
        ("ldr r0, [sp, #4]", "arm"),
        ("nop", None),
    ],
)
def test_registers_show_the_cpu(text, cpu):
    assert cpus.cpu_of_text(text) == cpu


@pytest.mark.parametrize(
    ("text", "cpu"),
    [
        ("# Java VM: OpenJDK (21, g1 gc, bsd-aarch64)", "aarch64"),
        ("[Disassembling for mach='i386:x86-64']", "x86_64"),
        ("[Disassembling for mach=&apos;s390:64-bit&apos;]", "s390x"),
        ("# Java VM: OpenJDK (linux-sparc)", None),
    ],
)
def test_the_cpu_that_a_log_states(text, cpu):
    stated = cpus.stated_cpu(text)
    assert (stated and stated.name) == cpu


def test_the_last_header_counts_with_only_its_own_ranges():
    last = "> Compiled method (n/a) 56    4     n       a.B::&lt;init&gt; (native)\n"
    origin = Origin("a.B::<init>", Method("a.B", "<init>"), compile_id=4)
    assert headers.read(COMPILED + last, 0x5000) == headers.Header(len(COMPILED), origin)


def test_the_last_of_jdk_8s_headers_counts():
    first = "Decoding compiled method 0x1000:\n"
    found = headers.read(first + first.replace("1000", "2000"), 0x2100)
    assert (found.offset, found.nmethod) == (len(first), 0x2000)


def test_the_last_regions_title_counts():
    first = "[Hottest Region 1]..\na.so, f\n<total for region 1>\n"
    found = headers.read(f"{first}[Hottest Region 2]..\nb.so, g&lt;T&gt;, \n", 0x1000)
    assert found == headers.Header(len(first), Origin("b.so, g<T>"))


def test_a_stubs_header_is_the_one_whose_range_holds_the_code():
    first = "first [0x1000, 0x1010]\n"
    found = headers.read(f"{first}invoke  &lt;x&gt;  [0x2000, 0x2010]\n", 0x2004)
    assert found == headers.Header(len(first), Origin("invoke <x>"), (0x2000,))


@pytest.mark.parametrize(("size", "name"), [(1000, "s"), (1001, "")])
def test_a_stubs_header_stands_close_above_its_code(size, name):
    assert headers.read("s [0x1000, 0x1010]".ljust(size, "\n"), 0x1000).origin.name == name


def test_a_record_gives_only_what_is_a_known_compiler_or_a_number():
    record = "<nmethod compile_id='x' compile_kind='c2n' compiler='odd' address='0x20'/>"
    header = headers.Header(0, Origin("kept"), nmethod=0x20)
    assert headers.with_record(header, record) == header


def test_an_old_regions_title_has_only_the_method():
    assert headers.of_region("[0x10:0x20] in a.B::f") == Origin("a.B::f", METHOD)


def test_a_signature_line_gives_the_whole_method():
    origin = headers.with_signature(Origin(tier=4), "# {method} 'f' '(I)V' in 'a/B'")
    assert origin == Origin("a.B::f", Method("a.B", "f", "(I)V"), tier=4)


def test_constants_are_whole_words_by_address():
    text = "\n  0x10: 0x00000002 0x0000000100000002\n  0x14: 0x00000001\n"
    assert headers.constants_in(text) == {0x10: 0x100000002}


@pytest.mark.parametrize(
    ("text", "cpu"),
    [
        ("Disassembling for mach='riscv:rv64'", "riscv64"),
        ("Disassembling for mach='i386:x86-64'\n(21) for linux-aarch64", "aarch64"),
    ],
)
def test_the_jvms_word_on_the_cpu_counts_before_the_plugins(text, cpu):
    assert cpus.stated_cpu(text).name == cpu
