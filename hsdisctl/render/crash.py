"""A crash: its cause first, then the facts, then the code around it."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, islice
from operator import attrgetter
from pathlib import Path

from msgspec.structs import asdict, replace

from hsdisctl import process
from hsdisctl.explain.crash.cause import cause_of
from hsdisctl.explain.crash.groups import CrashGroup, Fleet, grouped
from hsdisctl.explain.crash.remarks import remarks, why_no_instruction
from hsdisctl.explain.wording import counted
from hsdisctl.listing import Crash
from hsdisctl.listing.crash.frames import CrashFrame
from hsdisctl.model import compilers
from hsdisctl.render import assembly
from hsdisctl.render.listing import instruction_json
from hsdisctl.render.text import Fragment, Line, Style, table, wrapped

BEFORE, AFTER = 12, 6
MOST_FRAMES = 8
MOST_PROBLEMS = 5
MARGIN = 13

_WITHHELD = "withheld (--constants shows it)"
_VM_NAMES = {"hotspot": "", "openj9": " in OpenJ9", "native-image": " in a native image"}


def lines(crash: Crash, with_arrows: bool, most_frames: int = MOST_FRAMES) -> Iterator[Line]:
    """Arrows are for a terminal, and so is wrapping: in a pipe, a sentence stays on one line."""

    def section(title: str, sentences: Iterable[str], style: Style | None = None) -> Iterator[Line]:
        for sentence in sentences:
            for part in wrapped(sentence, MARGIN) if with_arrows else [sentence]:
                yield _row(title, [(part, style) if style else part])
                title = ""

    cause = cause_of(crash)
    yield from section("Cause", [cause.message], "bold")
    yield from section("Evidence", cause.evidence)
    yield from section("Next step", [cause.next_step])
    yield _row("More", [(f"hsdisctl explain {cause.id}", "command")])
    yield []
    yield from _facts(crash)
    if not crash.fault:
        verdict = "None" if crash.report.stop or crash.report.pc == 0 else "Unknown"
        yield from section("Instruction", [f"{verdict}. {why_no_instruction(crash)}"])
    yield from section("Note", remarks(crash), "warning")
    yield from java_frames("Java frames", crash.report.java_frames, most_frames)
    yield from _code(crash, with_arrows)
    if core := crash.report.core_beside:
        yield []
        yield [("Its core lies beside it, and has the whole Java stack, with lines.", "dim")]
        yield ["Next: ", (process.quote(["hsdisctl", "decode", core]), "command")]


def as_json(crash: Crash) -> dict[str, object]:
    report, access = crash.report, crash.access
    return {
        "cause": asdict(cause_of(crash)),
        "vm": report.vm,
        "signal": report.signal,
        "signal_code": report.signal_code,
        "pc": _hex(report.pc),
        "frame": report.frame and report.frame.text,
        "java_frames": [str(frame.method) for frame in report.java_frames],
        "si_addr": _hex(report.fault_address),
        "fault": crash.fault and instruction_json(crash.fault),
        "why_no_fault": None if crash.fault else why_no_instruction(crash),
        "registers": [
            {"name": register.name, "value": _hex(register.value), "meaning": register.meaning}
            for register in crash.registers
        ],
        "access": access
        and {
            "address": hex(access.address),
            "formula": access.formula,
            "operation": report.operation,
            "matches_si_addr": crash.matches_fault_address,
        },
        "remarks": remarks(crash),
        "core": report.core_beside,
    }


def java_frames(title: str, frames: Sequence[CrashFrame], most: int) -> Iterator[Line]:
    """A recursion counts once, even if every other call of it is inlined."""
    alike = (
        list(run) for _, run in groupby(frames, attrgetter("method", "line", "compiler", "tier"))
    )
    runs = [(_frame(run[-1]), len(run)) for run in alike]
    for number, (line, count) in enumerate(runs[:most]):
        times: Line = [(f"  {count} times", "warning")] if count > 1 else []
        yield _row("" if number else title, [*line, *times])
    if more := sum(count for _, count in runs[most:]):
        yield _row("", [(f"and {more} more", "dim")])


def group_lines(groups: Sequence[CrashGroup], files: Sequence[Path] = ()) -> Iterator[Line]:
    """`files` has each report's file, where there are several."""
    count = sum(len(group.members) for group in groups)
    yield [(f"{counted(count, 'crash report')} in {counted(len(groups), 'group')}", "bold")]
    rows: list[Line] = []
    for group in groups:
        file = [str(files[group.members[0]])] if files else []
        cause: Fragment = (group.cause.id, "command")
        rows.append([str(len(group.members)), cause, group.place or "unknown", *file])
    yield from table(["Reports", "Cause", "Where", *(["First in"] if files else [])], rows)


def groups_json(groups: Iterable[CrashGroup]) -> list[dict[str, object]]:
    return [
        {"cause": it.cause.id, "where": it.place, "count": len(it.members), "crashes": it.members}
        for it in groups
    ]


def fleet_lines(fleet: Fleet, with_arrows: bool) -> Iterator[Line]:
    """The groups, and the answer for the largest."""
    groups = grouped(fleet.crashes)
    yield from group_lines(groups, fleet.files)
    for file, why in islice(fleet.problems.items(), MOST_PROBLEMS):
        yield [(f"{file}: {why}", "warning")]
    if (more := len(fleet.problems) - MOST_PROBLEMS) > 0:
        yield [(f"--json lists {counted(more, 'more such file')}.", "warning")]
    first = groups[0].members[0]
    yield []
    yield _row("File", [str(fleet.files[first])])
    yield from lines(fleet.crashes[first], with_arrows)
    if len(groups) > 1:
        yield []
        yield [("Give any of the files alone to see its answer.", "dim")]


def fleet_json(fleet: Fleet) -> dict[str, object]:
    reports = zip(fleet.crashes, fleet.files, strict=True)
    return {
        "crash_groups": groups_json(grouped(fleet.crashes)),
        "crashes": [{"file": file, **as_json(crash)} for crash, file in reports],
        "unread": [{"file": file, "reason": why} for file, why in fleet.problems.items()],
    }


def _row(title: str, parts: Line) -> Line:
    return [(title.ljust(MARGIN), "dim"), *parts]


def _facts(crash: Crash) -> Iterator[Line]:
    report, fault = crash.report, crash.fault
    if report.signal:
        code = f" ({report.signal_code})" if report.signal_code else ""
        pc = "" if report.pc is None else f" at pc {report.pc:#x}"
        cpu = f" on {name}" if (name := crash.cpu or report.machine.cpu) else ""
        yield _row("Crash", [(report.signal, "bad"), code + _VM_NAMES[report.vm] + pc + cpu])
    if report.frame:
        yield _row("Frame", [report.frame.text])
    if fault:
        yield _row("Instruction", [(fault.text, "bold"), (f"   [{fault.bytes.hex(' ')}]", "dim")])
    for number, register in enumerate(crash.registers):
        meaning = f"  {register.meaning}" if register.meaning else ""
        value = f"{register.name} = {_hex(register.value) or _WITHHELD}"
        yield _row("" if number else "Registers", [value, (meaning, "dim")])
    if crash.access or report.names_data_address:
        title = {"read": "Read", "write": "Wrote to"}.get(report.operation or "", "Address")
        yield _row(title, _address(crash))


def _frame(frame: CrashFrame) -> Line:
    line = f", {'near ' * frame.is_near}line {frame.line}" if frame.line else ""
    how = frame.compiler or ""
    if frame.tier is not None:
        how = f"{compilers.named(how).title} (tier {frame.tier})" if how else "interpreted"
    return [
        f"{frame.method}{line}",
        (f"  {how}{', inlined' * frame.is_inlined}" * bool(how), "dim"),
    ]


def _address(crash: Crash) -> Line:
    report, access = crash.report, crash.access
    name = "si_addr" if (report.signal or "").startswith("SIG") else "the exception's address"
    reported = _hex(report.fault_address)
    if not crash.fault:
        return [f"{reported} is {name}"]
    if not access:
        return [f"{reported} is {name}; the operands and registers do not show how it came about"]
    computed = " = ".join(dict.fromkeys([access.formula, hex(access.address)]))
    if crash.matches_fault_address is None:
        return [computed]
    if not crash.matches_fault_address:
        return [computed, (f", which does not match {name} {reported}", "warning")]
    rounded = "" if access.address == report.fault_address else f" {reported}, a page's start"
    return [computed, (f", which matches {name}{rounded}", "good")]


def _code(crash: Crash, with_arrows: bool) -> Iterator[Line]:
    centre = crash.report.dump_pc
    code = [each for each in crash.code if each.kind != "data"]
    if not code:
        return
    row = sum(each.address < centre for each in code) if centre else 0
    around = [
        replace(
            each,
            heading=tuple(map(str, each.sections)),
            target=each.target if with_arrows else None,
        )
        for each in code[max(row - BEFORE, 0) : row + AFTER + 1]
    ]
    yield []
    mark = "pc" if centre == crash.report.pc else "return address, not the fault"
    yield from assembly.lines(around, {centre: mark} if centre else {})


def _hex(number: int | None) -> str | None:
    return None if number is None else hex(number)
