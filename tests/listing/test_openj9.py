"""Trace logs of OpenJ9.

Those in traces/ are from OpenJ9 0.60.0, cut down to each compilation's head and last listing. The
sample here follows their layout.
"""

import json
import re
from pathlib import Path

import capstone
import pytest

from hsdisctl.errors import InputError
from hsdisctl.explain.annotate import annotate
from hsdisctl.listing import read_blocks
from hsdisctl.listing.openj9 import code as openj9_code
from hsdisctl.listing.openj9.trace import compilations, is_trace
from hsdisctl.render.assembly import block_lines
from hsdisctl.render.text import text_of
from tests.explain.reports import ids_in

TRACES = Path(__file__).with_name("traces")
HEAD = '<?xml version="1.0" standalone="no"?>\n<jitlog>\n'
DETAILS = "[0x7f0000004590] bci=[-1,2,7] rc=0 vc=0 vn=- li=- udi=- nc=0"


def row(offset, code, text):
    return f"{0x7F1000000100 + offset:#x} {offset % 2**32:08x} [0x7f2000001f50] {code:35}{text}\n"


def listing(title, forward_branch):
    out_of_line = row(10, "", "Outlined Label L0050:\t\t\t# label") + row(
        10, "e8 37 ea 44 7c", "call\tjitStackOverflow    # CALLImm4 (00007F107C44EB46)# CALLImm4"
    )
    return (
        f'<instructions\n\ttitle="{title} Instructions">\n'
        + row(-4, "05 00 00 00", ".int\t0x00000005\t\t# DDImm4")
        + row(0, "", "proc                            # proc")
        + row(0, "", "Label L0016:\t\t\t# label")
        + row(0, "", "fence Relative [ 00007F20 ]\t# fence BBStart <block_2> (frequency 9)")
        + row(0, "48 3b 65 50", "cmp\trsp, qword ptr [rbp+0x50]\t\t# CMP8RegMem, SymRef [#4 +80]")
        + row(4, forward_branch, "jbe\tOutlined Label L0050\t\t\t# JBE1")
        + row(6, "74 f8", "je\tLabel L0016\t\t\t# JE1")
        + row(8, "f3 c3", "ret                             # RET")
        + f"{out_of_line}------------ start out-of-line instructions\n\n{out_of_line}"
        + "</instructions>\n"
    )


def compilation(name):
    return f"""<compile
\tmethod="com/acme/Foo$In.{name}(II)I"
\thotness="warm"
\tisProfilingCompile=0>
</compile>
        0, JBiload0
        1, JBiload1
        2, JBinvokestatic                       24
        0, JBiconst0
<trees
\ttitle="Initial Trees">
n9n       treetop                   {DETAILS}
</trees>
<trees
\ttitle="Pre Instruction Selection Trees">
n5n       ireturn                   {DETAILS}
n14n        iadd ()                 {DETAILS}
n3n           ==>iload
</trees>
<instructions
\ttitle="Post Register Assignment Instructions">
 [0x7f2000001f50]\tmov\trax, r13\t\t# MOV8RegReg
</instructions>
{listing("Post Binary", "76 fa")}{listing("Post Relocation", "76 04")}"""


LOG = HEAD + compilation("add") + compilation("<init>")


def test_each_compilation_gives_bytecodes_last_trees_and_code():
    bytecodes, trees, code, *others = read_blocks(LOG)
    assert [block.origin.stage for block in others] == ["bytecodes", "trees", None]
    assert others[0].origin.name == "com.acme.Foo$In::<init>"
    origin = code.origin
    assert (origin.method.signature, origin.compiler, origin.hotness) == ("(II)I", "openj9", "warm")

    assert [(each.address, each.text) for each in bytecodes.instructions] == [
        (0, "JBiload0"),
        (1, "JBiload1"),
        (2, "JBinvokestatic 24"),
    ]
    texts = [each.text for each in trees.instructions]
    assert texts == ["n5n      ireturn", "n14n       iadd", "n3n          ==>iload"]
    assert trees.instructions[0].comments == ("- com.acme.Foo$In::add@2 (line 7)",)


def test_code_is_listed_once_with_its_final_bytes_and_targets():
    code = list(read_blocks(LOG))[2]
    data, compare, forward, backward, _, call = code.instructions
    assert (code.cpu, data.kind) == ("x86_64", "data")
    assert compare.heading == ("BBStart <block_2> (frequency 9)",)
    assert (forward.text, forward.bytes.hex()) == (f"jbe {call.address:#x}", "7604")
    assert (forward.target, backward.target) == (call.address, compare.address)
    assert (call.text, call.target) == ("call jitStackOverflow", 0x7F107C44EB46)


def test_a_log_that_ends_early_gives_what_it_has():
    *_, code = read_blocks(LOG[: LOG.index("Post Relocation")])
    assert [each.bytes.hex() for each in code.instructions[2:4]] == ["", "74f8"]  # not yet patched
    *_, early = read_blocks(LOG[: LOG.index('<instructions\n\ttitle="Post Binary')])
    assert (early.origin.stage, early.instructions[0].text) == ("instructions", "mov rax, r13")


def test_pieces_are_regrouped_wherever_they_are_cut():
    first_trees = re.compile(r'(?s)<trees\s+title="Initial.*?(?=</trees>)')
    expected = [first_trees.sub("", it) for it in (HEAD, compilation("add"), compilation("<init>"))]
    for pieces in ([LOG], LOG.splitlines(keepends=True)):
        assert [each.split() for each in compilations(pieces)] == [e.split() for e in expected]


def test_an_endless_listing_is_refused(monkeypatch):
    monkeypatch.setattr(openj9_code, "MOST_ROWS", 10)
    with pytest.raises(InputError, match="more than 10 rows"):
        list(read_blocks(LOG))


def test_hotspots_idioms_are_not_seen_in_it():
    code = list(read_blocks(LOG.replace("[rbp+0x50]", "[r15+0x50]").replace("jbe", "ja")))[2]
    assert {entry.topic for entries in annotate(code).values() for entry in entries} == {"openj9"}


def test_decode_and_explain_take_it(hsdisctl):
    answer = json.loads(hsdisctl("decode", "-", "--method", "add", "--json", input=LOG).stdout)
    assert [block["stage"] for block in answer["blocks"]] == ["bytecodes", "trees", None]
    assert answer["arch"] == "x86_64"
    assert "=> Reused node" in hsdisctl("decode", "-", "--explain", input=LOG).stdout
    assert {"j9-trace", "j9-bytecode", "j9-tree", "j9-instruction"} <= set(ids_in(LOG))


@pytest.mark.parametrize(
    ("name", "stage", "count", "last"),
    [
        ("bytecodes", "bytecodes", 1, "JBgetfield 38"),
        ("trees", "trees", 36, "n30n     BBEnd </block_2> ====="),
        ("instructions", "instructions", 22, "mov rax, qword ptr [vfp]"),
        ("instruction_selection", "instructions", 4, "mov qword ptr [vfp], &GPR_0562"),
        ("binary", None, 2, "mov rax, qword ptr [rsp+0x18]"),
    ],
)
def test_published_excerpts(corpus, name, stage, count, last):
    blocks = read_blocks(corpus / f"openj9/trace_{name}_excerpt.txt")
    (code,) = (block.instructions for block in blocks if block.origin.stage == stage)
    assert (len(code), code[-1].text) == (count, last)


def test_a_guard_with_no_bytes_leads_to_its_slow_path():
    (code,) = read_blocks(TRACES / "guarded-call.log")
    (guard,) = (each for each in code.instructions if each.mnemonic == "vgnop")
    # The trace's own table of guards has `location=00007FAF9E200081 branch-dest=00007FAF9E2000AC`.
    assert (guard.address, guard.target, guard.bytes) == (0x7FAF9E200081, 0x7FAF9E2000AC, b"")
    shown = "\n".join("".join(map(text_of, line)) for line in block_lines(code))
    label = re.search(r"vgnop (L\d+)", shown)[1]
    assert re.search(rf"{label}: +mov rbx, rax", shown)
    labels = re.findall(r"L\d+:", shown)
    assert len(labels) == len(set(labels))


def test_each_compilation_has_its_level():
    levels = [block.origin.level for block in read_blocks(TRACES / "recompiled.log")]
    assert levels == ["warm", "profiled very-hot", "scorching"]


def test_code_that_is_entered_in_a_loop_is_marked():
    text = (TRACES / "guarded-call.log").read_text()
    (code,) = read_blocks(text.replace("OrdinaryMethod(", "MethodInProgress(DLT 10,"))
    assert (code.origin.osr, code.origin.osr_bci) == (True, 10)
    assert not next(read_blocks(text)).origin.osr


def test_the_bytes_of_real_traces_are_right_or_left_out():
    engine = capstone.Cs(capstone.CS_ARCH_X86, capstone.CS_MODE_64)
    rows = [x for log in TRACES.iterdir() for blob in read_blocks(log) for x in blob.instructions]
    for each in (x for x in rows if x.bytes and x.kind == "code"):
        assert sum(x.size for x in engine.disasm(each.bytes, 0)) == len(each.bytes), each
    assert {x.mnemonic for x in rows if not x.bytes} == {"nop", "vgnop"}


@pytest.mark.parametrize(
    "line",
    [
        # A Windows trace has room for 9 bytes, and these happen to be three whole nops.
        "0000000000000100 00000000 [0000000000001F50] 66 66 90 66 66 90 66 66 90   nop (15 bytes)",
        "0000000000000100 00000000 [0000000000001F50] 48 ba 15 7c 4a 7f b9 79 37   mov\trdx, 0x9e",
        f"0x000000000100 00000000 {' ' * 20} {'00 ' * 10} .quad\t0x0000000000000000",
        f"0x000000000100 00000000 {' ' * 20} 48 8d 3d 00 00{' ' * 17}lea\trdi, [rip+0x10]",
    ],
)
def test_bytes_that_are_cut_short_or_do_not_fit_are_left_out(line):
    code, _ = openj9_code.encoded(f"\n{line}\n0x000000000110 00000010 58{' ' * 30}pop\trax\n")
    assert [each.bytes for each in code] == [b"", b"\x58"]


def test_no_hotspot_log_is_taken_for_one(corpus):
    logs = [log for log in corpus.glob("*/*") if log.parent.name != "openj9"]
    assert [log for log in logs if is_trace(log.read_text(errors="replace"))] == []
