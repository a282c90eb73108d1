"""A crash: the answer first, then the code around it."""

from collections.abc import Iterator

from msgspec.structs import replace

from hsdisctl.explain.crash.remarks import remarks, why_no_instruction
from hsdisctl.listing import Crash
from hsdisctl.listing.model import section_labels
from hsdisctl.render import assembly
from hsdisctl.render.listing import instruction_json
from hsdisctl.render.text import Line

BEFORE, AFTER = 12, 6


def lines(crash: Crash, with_arrows: bool) -> Iterator[Line]:
    for title, *parts in _answer(crash):
        yield [(f"{title:<13}", "dim"), *parts]
    for remark in remarks(crash):
        yield [("Note         ", "warning"), remark]
    yield from _code(crash, with_arrows)


def as_json(crash: Crash) -> dict[str, object]:
    report, access = crash.report, crash.access
    return {
        "signal": report.signal,
        "signal_code": report.signal_code,
        "pc": _hex(report.pc),
        "frame": report.frame and report.frame.text,
        "si_addr": _hex(report.fault_address),
        "fault": crash.fault and instruction_json(crash.fault),
        "why_no_fault": None if crash.fault else why_no_instruction(crash),
        "registers": [
            {"name": register.name, "value": hex(register.value), "meaning": register.meaning}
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
    }


def _answer(crash: Crash) -> Iterator[Line]:
    report = crash.report
    if report.signal:
        code = f" ({report.signal_code})" if report.signal_code else ""
        cpu = f" on {crash.cpu}" if crash.cpu else ""
        yield ["Crash", (report.signal, "bad"), f"{code} at pc {_hex(report.pc)}{cpu}"]
    if report.frame:
        yield ["Frame", report.frame.text]
    if not crash.fault:
        yield ["Instruction", ("None. ", "bold"), why_no_instruction(crash)]
        return

    yield ["Instruction", (crash.fault.text, "bold"), (f"   [{crash.fault.bytes.hex(' ')}]", "dim")]
    for number, register in enumerate(crash.registers):
        meaning = f"  {register.meaning}" if register.meaning else ""
        value = f"{register.name} = {register.value:#x}"
        yield ["" if number else "Registers", value, (meaning, "dim")]
    if crash.access or report.names_data_address:
        yield [
            {"read": "Read", "write": "Wrote to"}.get(report.operation or "", "Address"),
            *_address(crash),
        ]


def _address(crash: Crash) -> Line:
    report, access = crash.report, crash.access
    name = "si_addr" if (report.signal or "").startswith("SIG") else "the exception's address"
    reported = _hex(report.fault_address)
    if not access:
        return [f"{reported} is {name}; the operands and registers do not show how it came about"]
    computed = f"{access.formula} = {access.address:#x}"
    if crash.matches_fault_address is None:
        return [computed]
    if not crash.matches_fault_address:
        return [computed, (f", which does not match {name} {reported}", "warning")]
    rounded = "" if access.address == report.fault_address else f" {reported}, a page's start"
    return [computed, (f", which matches {name}{rounded}", "good")]


def _code(crash: Crash, with_arrows: bool) -> Iterator[Line]:
    centre = crash.report.dump_pc
    code = [each for each in crash.code if each.kind != "data"]
    if not code or centre is None:
        return
    row = sum(each.address < centre for each in code)
    around = [
        replace(
            each,
            heading=section_labels(each.heading),
            target=each.target if with_arrows else None,
        )
        for each in code[max(row - BEFORE, 0) : row + AFTER + 1]
    ]
    yield []
    mark = "pc" if centre == crash.report.pc else "return address, not the fault"
    yield from assembly.lines(around, {centre: mark})


def _hex(number: int | None) -> str | None:
    return None if number is None else hex(number)
