"""Fresh logs from every lab CPU against GNU objdump, and from x86-64 against the plugin."""

import json
import re
from collections import Counter
from itertools import accumulate
from pathlib import Path

import pytest

from hsdisctl.listing import APPROXIMATE, read_blocks
from tests.lab import jvms
from tests.listing import logs
from tests.listing.test_decoder import check_cuts

pytestmark = pytest.mark.lab

CPUS = ["x86_64", *(target.removesuffix("-linux") for target in jvms.EMULATED)]


def java_for(cpu, version=25):
    if cpu == "x86_64":
        return (jvms.linux_jdk(version) / "bin/java",)
    return tuple(jvms.emulated_jvm(f"{cpu}-linux").command())


def hex_log_of(cpu):
    # Under qemu, the x86 JVM hangs in this run once C2 has printed a method.
    return logs.printed_code((*java_for(cpu), *(["-XX:TieredStopAtLevel=3"] * (cpu == "x86"))))


def assert_boundaries_match_objdump(cpu, blocks, folder):
    code = [each for block in blocks for each in block.instructions if each.kind == "code"]
    code = [each for each in code if each.certain]
    ours = list(accumulate((len(each.bytes) for each in code[:-1]), initial=0))
    assert logs.objdump_starts(cpu, code, folder) == ours


@pytest.mark.parametrize("cpu", CPUS)
def test_a_hex_log_has_objdumps_boundaries(cpu, tmp_path):
    log = hex_log_of(cpu)
    blocks = list(read_blocks(log))
    code = [each for block in blocks for each in block.instructions]

    assert {block.cpu for block in blocks} == {cpu}
    assert len(blocks) == log.count("[MachCode]") > 20
    assert b"".join(each.bytes for each in code) == logs.hex_bytes(log)
    assert sum(each.kind == "code" and each.certain for each in code) > 0.9 * len(code)
    assert_boundaries_match_objdump(cpu, blocks, tmp_path)
    for block in blocks:
        starts = {each.address for each in block.instructions}
        inside = range(min(starts), max(starts))
        assert {
            each.target for each in block.instructions if (each.target or 0) in inside
        } <= starts


@pytest.mark.parametrize("cpu", CPUS)
def test_each_method_alone_settles_the_cpu(cpu):
    methods = re.findall(r"(?s)\[MachCode\].*?\[/MachCode\]\n", hex_log_of(cpu))
    for method in methods:
        assert [block.cpu for block in read_blocks(method)] == [cpu]


@pytest.mark.parametrize("cpu", ["x86_64", "x86", "s390x", "riscv64"])
def test_nothing_certain_is_wrong_wherever_code_is_cut(cpu):
    check_cuts(list(read_blocks(hex_log_of(cpu))))


@pytest.mark.parametrize(
    ("cpu", "version"),
    [*((cpu, None) for cpu in CPUS[1:]), *(("x86_64", version) for version in jvms.LINUX_VERSIONS)],
)
def test_a_fresh_crash_gives_the_read_that_faulted(cpu, version, tmp_path):
    report = logs.crash_report(java_for(cpu, version), tmp_path)
    crash = logs.crash_in(report)

    assert crash.cpu == cpu
    assert crash.fault.address == crash.report.pc
    assert crash.access.address in (0x1008, 0x100C)  # the field follows the object's header
    assert crash.matches_fault_address
    assert_boundaries_match_objdump(cpu, read_blocks(report), tmp_path)


def masked(text):
    return re.sub(r"-?0x[0-9a-f]{5,}|Stub::.*", "ADDRESS", text)


def compiled_alike(decoded, printed):
    """Two runs may pick other registers, or reach further for a call. Addresses always differ."""
    code, start = b"".join(it.bytes for it in decoded.instructions), printed.instructions[0].address
    return size_of(decoded) == size_of(printed) and all(
        code.startswith(each.bytes, each.address - start)
        for each in printed.instructions
        if masked(each.text) == each.text
    )


@pytest.mark.parametrize("version", [17, 25])
def test_instructions_and_comments_are_the_plugins(version, hsdisctl):
    plugin = Path(json.loads(hsdisctl("build", "--json").stdout)["path"])
    java, methods = java_for("x86_64", version), "java.*::*"
    printed = read_blocks(logs.printed_code(java, methods, plugin.parent))
    by_id = {(block.origin.name, block.origin.compile_id): block for block in printed}

    compared, placed = 0, Counter()
    for block in read_blocks(logs.printed_code(java, methods)):
        other = by_id.get((block.origin.name, block.origin.compile_id))
        if not other or not compiled_alike(block, other):
            continue
        compared += 1
        shift = other.instructions[0].address - block.instructions[0].address
        theirs = {each.address - shift: each for each in other.instructions}
        for each in (each for each in block.instructions if each.kind != "padding"):
            assert masked(each.text) == masked(theirs[each.address].text), block.origin
            comments = {masked(comment) for comment in theirs[each.address].comments}
            exact = (comment for comment in each.comments if not comment.endswith(APPROXIMATE))
            placed.update(masked(comment) in comments for comment in exact)

    print(f"{compared} methods; comments in place: {placed[True]} of {placed.total()}")
    assert compared >= 200
    assert placed[True] >= 0.99 * placed.total() > 5000


def size_of(block):
    return re.search(r"main code .* = (\d+)", block.header)[1]
