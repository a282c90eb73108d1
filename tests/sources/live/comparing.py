"""Holds the code of a running JVM against what its plugin printed in the same run."""

import re

from msgspec.structs import replace

from hsdisctl.analysis.verdict import analyse
from hsdisctl.listing import read_blocks
from hsdisctl.model.annotations import parse
from hsdisctl.render import verdicts

PRINTED = ("Kernels*", "Shapes*", "Idioms*", "*.javac.parser.Java*", "*.javac.code.Scope*")

_NOISE = re.compile(r"\{0x\w+\}|off=\d+|Immutable| \{reexec.*|\(reexecute\) |(?<=OopMap) ")
_LAMBDAS_NUMBER = re.compile(r"/(?:0x\w+|\d+)::")
_PATCHED_IN_PLACE = re.compile(r"_call|oop\(|metadata\(|static_stub|post_call_nop|barrier")


def printing(log):
    return [
        "-Xbatch",
        "-XX:+UnlockDiagnosticVMOptions",
        "-XX:+DebugNonSafepoints",
        "-XX:+LogVMOutput",
        "-XX:-DisplayVMOutput",
        f"-XX:LogFile={log}",
        "-XX:PrintAssemblyOptions=encoding",
        "-XX:CompileCommand=quiet",
        *(f"-XX:CompileCommand=print,{name}::*" for name in PRINTED),
    ]


def printed_in(log):
    return {block.origin.compile_id: block for block in read_blocks(log) if block.origin.compiler}


def all_differences(printed, live, recording):
    """In words. Both are blocks by id."""
    return [x for id_ in live for x in _differences(printed[id_], live[id_], recording)]


def _differences(printed, live, recording):
    yield from _misworded(live)
    at = {each.address: each for each in live.instructions}
    may_differ = _patched(printed, live)
    for theirs in printed.instructions:
        ours = at.get(theirs.address)
        if theirs.address in may_differ or theirs.text in ("hlt", "udf     #0"):
            continue
        if not ours or ours.kind != "code":
            if theirs.certain and any(theirs.bytes):
                yield f"{theirs} is missing"
        elif ours.bytes != theirs.bytes and not _is_patched_in_place(ours):
            yield f"{ours} was {theirs}"
        elif _debug_information(ours) != _debug_information(theirs):
            yield f"{ours} had {theirs.comments}"
        elif ours.bytes == theirs.bytes and not _relocations_agree(ours, theirs):
            yield f"{ours} was relocated as {theirs.comments}"
    if live.constants and not printed.constants:
        return  # JDK 8 prints no jump tables, so only the live code can be followed
    if may_differ and any("_patching" in str(each.comments) for each in live.instructions):
        return  # C1's code has other instructions once it is patched
    ours, theirs = (_verdict(each, recording) for each in (live, printed))
    for key in ours.keys() | theirs.keys():
        if ours.get(key) != theirs.get(key):
            yield f"{live.origin}: {key} is {ours.get(key)}, and was {theirs.get(key)}"


def _misworded(live):
    """Where the facts that the reader gives are not those that its comments say."""
    for each in live.instructions:
        stack = [
            replace(x, method=replace(x.method, signature=None, loader=None))
            for x in each.annotations.stack
        ]
        typed, worded = replace(each.annotations, stack=tuple(stack)), parse(each.comments)
        if not typed.bytecode:  # where there is none, HotSpot prints a phrase
            worded = replace(worded, bytecode="", member="")
        if typed != worded:
            yield f"{each} is worded as {worded}"


def _patched(printed, live):
    """The entry of code that is out of use, and where C1 leaves a jump until a class is loaded."""
    addresses = set()
    for each in live.instructions:
        if any("not entrant" in comment for comment in each.comments):
            addresses.update(range(each.address, each.address + 7))
    if printed.origin.compiler == "c1":
        stubs = [x for x in live.instructions if any("_patching" in text for text in x.comments)]
        for call in stubs:
            addresses.update(range(call.address - 20, call.address))  # the template and its record
        for each in printed.instructions:
            if each.jump_target in {call.address for call in stubs}:
                addresses.update(range(each.address, each.address + 16))
    return addresses


def _is_patched_in_place(instruction):
    """Calls and the constants beside them, and the number that the entry barrier compares."""
    is_stub_jump = instruction.text.startswith("jmp") and len(instruction.bytes) == 5
    is_barrier = re.match(r"cmpl +\$\w+, \w+\(%r15\)", instruction.text)
    is_inline_cache = re.match(r"movabsq .*%rax", instruction.text)
    is_relocated = any(map(_PATCHED_IN_PLACE.search, instruction.comments))
    return is_relocated or is_stub_jump or is_barrier or is_inline_cache


def _debug_information(instruction):
    lines = (part.strip() for each in instruction.comments for part in each.split(";"))
    kept = (each for each in lines if re.match(r"[*-]|implicit|\w*OopMap", each))
    return sorted(_LAMBDAS_NUMBER.sub("::", _NOISE.sub("", each)) for each in kept)


def _relocations_agree(ours, theirs):
    """Older JVMs name fewer targets, and print nothing where a filler comes first."""
    said = [_relocation(each) for each in (ours, theirs)]
    if said[1] in ("", "no_reloc", "other"):
        return True
    if said[1].startswith(("runtime_call StubRoutines", "runtime_call nmethod", "barrier")):
        return said[0].split()[:1] == said[1].split()[:1]
    kinds = [x if "runtime" in x else re.split(" = |_call", x)[0] for x in said]
    return kinds[0].startswith(kinds[1])


def _relocation(instruction):
    text = next((each for each in instruction.comments if each.startswith("{")), "{}")[1:-1]
    text = re.sub(r'oop\(".*', "oop(a 'java/lang/String')", _NOISE.sub("", text))
    text = re.sub(r"\[\d+\] ", "[]", text)
    return re.sub(r"\+\d+$|/(?:0x\w+|\d+)(?=')", "", text).replace("NULL", "nullptr")


def _verdict(block, recording):
    """Flat. A log of `asm` names the stubs too."""
    answer = verdicts.as_json(analyse(block, recording.jvm, recording.stub_at))
    loops = answer.pop("loops")
    answer |= {(x["address"], key): value for x in loops for key, value in x.items()}
    return {key: re.sub(_LAMBDAS_NUMBER, "::", repr(value)) for key, value in answer.items()}


def frames_and_calls(block):
    """What holds on any CPU, whatever the JVM has patched."""
    kinds = ("poll", "poll_return", "static_call")
    return [
        (each.address, _debug_information(each), _relocation(each) in kinds and _relocation(each))
        for each in block.instructions
        if _debug_information(each) or _relocation(each) in kinds
    ]
