"""Verdicts on real code, from the logs that record.py made."""

from functools import cache

import capstone
import pytest
from msgspec.structs import replace

from hsdisctl.analysis.diff import diff
from hsdisctl.analysis.verdict import analyse
from hsdisctl.listing import Options, read_blocks
from hsdisctl.model.isa.cpus import CPUS, parse
from hsdisctl.model.recording import Jvm
from tests.analysis.loops.record import FOLDER, LOGS

HEX_LOGS = [name for name in LOGS if name.endswith("hex")]


@cache
def verdicts(name, syntax="att"):
    blocks = read_blocks(FOLDER / f"{name}.log", options=Options(syntax))
    return {each.origin.method.name: analyse(each, Jvm(name.split("-")[0])) for each in blocks}


def main_loop(verdict):
    (loop,) = (each for each in verdict.loops if each.role == "main")
    return loop


def facts(verdict):
    return [
        (
            x.role,
            x.depth,
            x.step,
            x.vectors,
            x.range_checks,
            x.barriers,
            x.allocations,
            x.why_scalar,
        )
        for x in verdict.loops
    ]


@pytest.mark.parametrize("name", LOGS)
def test_what_the_source_says_must_be_there(name):
    code = verdicts(name)
    add = main_loop(code["addInts"])
    assert (add.vectors.use, add.range_checks, add.calls) == ("packed", 0, ())
    assert add.vectors.bits == (128 if name in ("8-plugin", "17-aarch64-hex") else 256)
    others = [each for each in code["addInts"].loops if each is not add and each.is_from_java]
    assert {each.role for each in others} == {"pre", "post"}
    assert all(each.step < add.step for each in others)

    gather = main_loop(code["gather"])
    assert (gather.vectors.use, gather.range_checks) == ("none", gather.step)
    assert [each.id for each in gather.why_scalar] == ["indirect-index", "range-check"]
    assert main_loop(code["calling"]).calls == ("outOfLine",)

    allocate = main_loop(code["allocate"])
    assert (allocate.vectors.use, allocate.allocations) == ("none", allocate.step)
    assert allocate.barriers
    assert {each.type for each in code["allocate"].allocations} == {"long[]"}


def test_hex_without_positions_agrees_with_the_plugin():
    for name, printed in verdicts("27-plugin").items():
        decoded = verdicts("27-hex")[name]
        assert facts(printed) == facts(decoded)
        assert not diff(printed, decoded).hunks


def test_other_code_differs():
    assert diff(verdicts("21-hex")["addInts"], verdicts("21-hex")["gather"]).hunks


@pytest.mark.parametrize("name", LOGS)
def test_roles_need_no_comment_on_the_source(name):
    for verdict in verdicts(name).values():
        bare = tuple(
            replace(each, comments=tuple(x for x in each.comments if x[0] not in "*-"))
            for each in verdict.blob.instructions
        )
        loops = analyse(replace(verdict.blob, instructions=bare), Jvm(str(verdict.jdk))).loops
        assert [(x.role, x.step) for x in loops] == [(x.role, x.step) for x in verdict.loops]


def test_a_safepoints_line_is_not_given_to_its_neighbours():
    dense, sparse = (verdicts(name)["addInts"] for name in ("27-plugin", "27-hex"))
    assert all(dense.stacks[each] for each in main_loop(dense).addresses)
    assert not any(sparse.stacks[each] for each in main_loop(sparse).addresses)
    assert main_loop(sparse).place[0].line == main_loop(dense).place[0].line == 8


@pytest.mark.parametrize("name", ["21-hex", "27-hex"])
def test_both_syntaxes_give_the_same_operations(name):
    att, intel = (
        [
            parse(x.text, "x86_64")
            for each in verdicts(name, syntax).values()
            for x in each.blob.instructions
        ]
        for syntax in ("att", "intel")
    )
    assert att == intel


@pytest.mark.parametrize("name", HEX_LOGS)
def test_control_flow_is_what_capstone_says(name):
    groups = {
        "call": capstone.CS_GRP_CALL,
        "return": capstone.CS_GRP_RET,
        "jump": capstone.CS_GRP_JUMP,
    }
    seen = set()
    for verdict in verdicts(name).values():
        arch, *modes = CPUS[verdict.blob.cpu].capstone.split()
        engine = capstone.Cs(
            getattr(capstone, f"CS_ARCH_{arch}"), capstone.CS_MODE_64 * bool(modes)
        )
        engine.detail = True
        for each in (x for x in verdict.blob.instructions if x.kind == "code"):
            (theirs,) = engine.disasm(each.bytes, each.address)
            expected = next((key for key, group in groups.items() if theirs.group(group)), "next")
            control = parse(each.text, verdict.blob.cpu).control
            assert {"branch": "jump", "stop": "next"}.get(control, control) == expected, each.text
            seen.add(control)
    assert seen >= {"next", "jump", "branch", "call", "return"}
