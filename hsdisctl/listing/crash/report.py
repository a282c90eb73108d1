"""The facts that a crash report (hs_err) states, before any decoding."""

import re
from dataclasses import dataclass

_HEX = "0x[0-9a-fA-F]+"
_SIGNAL = re.compile(rf"# +(\w+) \({_HEX}\) at pc=({_HEX})")
_OWN_STOP = re.compile(
    r"# +(Internal Error .*|There is insufficient memory.*|Out of Memory Error.*)"
)
_FRAME = re.compile(r"# Problematic frame:\s*#[ \t]*(.*)")
_SIGINFO = re.compile(r"siginfo: ?(.*)")
_SIGNAL_NAME = re.compile(r"(SIG[A-Z]+|EXCEPTION_\w+)")
_SIGNAL_CODE = re.compile(r"si_code[:=] ?-?\d+ \((\w+)\)")
_FAULT_ADDRESS = re.compile(
    rf"(?:si_addr[:=]|(reading|writing) address|violation at address"
    rf"|ExceptionCode=0xc0000005, ExceptionInformation={_HEX}) ?({_HEX})"
)
_REGISTER_SECTION = re.compile(
    r"Registers:[ \t]*\n((?s:.{0,8000}?))(?:Top of Stack|Instructions:|\Z)"
)
_REGISTER = re.compile(rf"\b([A-Za-z]\w{{0,6}})(?:\((\w+)\))? *= ?({_HEX})\b")
_MEANING = re.compile(
    rf"(?m)^[ \t]*([A-Za-z]\w{{0,6}})(?:\((\w+)\))? *= ?"
    rf"(?:{_HEX}:? ((?:is|points|<|\w+\+).*)|(\{{method.*))"
)
_STACK_POINTER = re.compile(rf"Top of Stack: \(sp=({_HEX})\)")
_COMPILED_ENTRY = re.compile(rf"^J.* @ {_HEX} \[({_HEX})\+{_HEX}\]")
_SYMBOL_OFFSET = re.compile(rf"^[CV] +\[.*\] +\S.*\+({_HEX})$")
_SAVED_AS = re.compile(r"is saved as:\s*#[ \t]*(.*)")

DUMP_TITLE = re.compile(rf"Instructions: \(pc=({_HEX})\).*\n+")


@dataclass(frozen=True)
class Report:
    signal: str | None
    """`SIGSEGV`, `EXCEPTION_ACCESS_VIOLATION` and so on."""
    own_stop: str | None
    """Why the JVM ended itself, if no signal did."""
    pc: int | None
    dump_pc: int | None
    """What `Instructions:` is centred on. Where pc is not readable, this is the caller."""
    frame: str | None
    signal_code: str | None
    fault_address: int | None
    """`si_addr`, or the address in a Windows exception."""
    operation: str | None
    """`read` or `write`, if the report says."""
    registers: dict[str, int]
    """By the report's names, in lower case."""
    meanings: dict[str, str]
    """What the JVM found each register to point to."""
    saved_as: str | None
    """The full report's path, if this is only the summary that goes to the console."""
    mentions_hsdis: bool

    @property
    def was_sent(self) -> bool:
        return self.signal_code in ("SI_USER", "SI_TKILL", "SI_QUEUE")

    @property
    def is_memory_fault(self) -> bool:
        signals = ("SIGSEGV", "SIGBUS", "EXCEPTION_ACCESS_VIOLATION", "EXCEPTION_IN_PAGE_ERROR")
        return self.signal in signals and self.fault_address is not None and not self.was_sent

    @property
    def hides_address(self) -> bool:
        """For a general protection fault, Linux reports the address 0 and Windows -1."""
        on_windows = self.signal == "EXCEPTION_ACCESS_VIOLATION"
        placeholder = 2**64 - 1 if on_windows else 0
        is_protection_fault = self.signal_code == "SI_KERNEL" or self.registers.get("trapno") == 13
        return (on_windows or is_protection_fault) and self.fault_address == placeholder

    @property
    def names_data_address(self) -> bool:
        """Whether `fault_address` is one that the instruction at pc tried to read or write."""
        return self.is_memory_fault and not self.hides_address and self.fault_address != self.pc

    @property
    def method_entry(self) -> int | None:
        """Where the code of the compiled method that crashed begins."""
        found = _COMPILED_ENTRY.match(self.frame or "")
        return int(found[1], 16) if found else None

    @property
    def function_entry(self) -> int | None:
        found = _SYMBOL_OFFSET.match(self.frame or "")
        return self.dump_pc - int(found[1], 16) if found and self.dump_pc else None


def parse(text: str) -> Report:
    signal = _SIGNAL.search(text)
    siginfo = _first(_SIGINFO, text) or ""
    signal_name = signal[1] if signal else _first(_SIGNAL_NAME, siginfo)
    fault = _FAULT_ADDRESS.search(siginfo)
    if fault and signal and len(fault[2]) < len(signal[2]) and text.rstrip().endswith(fault[2]):
        fault = None  # the report is cut off inside the address
    dump_pc = _number(_first(DUMP_TITLE, text))
    section = _first(_REGISTER_SECTION, text) or ""
    registers = _registers(section)
    if sp := _first(_STACK_POINTER, text):
        registers.setdefault("sp", int(sp, 16))
    return Report(
        signal=signal_name,
        own_stop=None if signal else _first(_OWN_STOP, text),
        pc=int(signal[2], 16) if signal else dump_pc,
        dump_pc=dump_pc,
        frame=_first(_FRAME, text),
        signal_code=_first(_SIGNAL_CODE, siginfo),
        fault_address=int(fault[2], 16) if fault else None,
        operation=_operation(fault[1] if fault else None, registers),
        registers=registers,
        meanings=_meanings(text),
        saved_as=_first(_SAVED_AS, text),
        mentions_hsdis="Could not load hsdis" in text or "Loading hsdis library failed" in text,
    )


def _registers(section: str) -> dict[str, int]:
    registers: dict[str, int] = {}
    for name, abi_name, value in _REGISTER.findall(section):
        registers.setdefault((abi_name or name).lower(), int(value, 16))
    return registers


def _meanings(text: str) -> dict[str, str]:
    start = max(text.find("Registers:"), 0)
    return {
        (abi_name or name).lower(): (meaning or method).strip()
        for name, abi_name, meaning, method in _MEANING.findall(text, start, start + 50_000)
        if "unknown value" not in meaning
    }


def _operation(windows_word: str | None, registers: dict[str, int]) -> str | None:
    page_fault, by_write, by_fetch = 14, 2, 16  # x86's trap number, and bits of its error code
    if windows_word:
        return "read" if windows_word == "reading" else "write"
    error = registers.get("err")
    if registers.get("trapno") != page_fault or error is None or error & by_fetch:
        return None
    return "write" if error & by_write else "read"


def _first(pattern: re.Pattern[str], text: str) -> str | None:
    found = pattern.search(text)
    return (found[1].strip() or None) if found else None


def _number(digits: str | None) -> int | None:
    return int(digits, 16) if digits else None
