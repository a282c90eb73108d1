"""The facts that a crash report states, before any decoding."""

from typing import Literal

from msgspec import Struct

from hsdisctl.listing.crash.frames import CompileTask, CrashFrame
from hsdisctl.listing.crash.machine import CrashedHost
from hsdisctl.model.stack import Frame

CrashedVm = Literal["hotspot", "openj9", "native-image"]
ThreadRole = Literal["java", "compiler", "collector", "vm", "foreign"]

SIGNAL_NUMBERS = {
    4: "SIGILL",
    5: "SIGTRAP",
    6: "SIGABRT",
    7: "SIGBUS",
    8: "SIGFPE",
    10: "SIGBUS",
    11: "SIGSEGV",
}
_SIGNAL_OF_EXCEPTION = {
    "EXCEPTION_ACCESS_VIOLATION": "SIGSEGV",
    "EXCEPTION_GUARD_PAGE": "SIGSEGV",
    "EXCEPTION_STACK_OVERFLOW": "SIGSEGV",
    "EXCEPTION_PRIV_INSTRUCTION": "SIGILL",
    "EXCEPTION_ILLEGAL_INSTRUCTION": "SIGILL",
    "EXCEPTION_ILLEGAL_INSTRUCTION_2": "SIGILL",
    "EXCEPTION_IN_PAGE_ERROR": "SIGBUS",
    "EXCEPTION_DATATYPE_MISALIGNMENT": "SIGBUS",
    "EXCEPTION_BREAKPOINT": "SIGTRAP",
    "EXCEPTION_SINGLE_STEP": "SIGTRAP",
}


class Thread(Struct, frozen=True):
    """The one that crashed."""

    role: ThreadRole | None = None
    """A `foreign` thread is one that native code started and the JVM does not know."""
    name: str | None = None
    stack: tuple[int, int] | None = None
    """Its lowest and highest address."""
    state: str | None = None
    """Whose code a Java thread was running: `Java`, `vm` or `native`."""


class Stop(Struct, frozen=True):
    """The JVM ended itself."""

    kind: Literal["memory", "check"]
    place: str | None = None
    """A file and line of HotSpot's source."""
    message: str | None = None
    requested: int | None = None
    """The bytes that it could not get."""


class CrashReport(Struct, frozen=True, kw_only=True):
    vm: CrashedVm = "hotspot"
    is_zero: bool = False
    """Zero is HotSpot without machine code of its own. It mostly gives 0 for pc."""
    is_javacore: bool = False
    """Whether this is OpenJ9's file, and not what it prints on the console."""
    is_core: bool = False
    """Whether these facts come from a core file, and not from text."""
    is_mixed: bool = False
    """Whether the text has lines of several reports. Then none of it is read."""
    lacks: tuple[str, ...] = ()
    """In words, the parts of a whole report that bear on the cause and that the text lacks."""
    jdk: int | None = None
    pid: int | None = None
    signal: str | None = None
    """`SIGSEGV`, `EXCEPTION_ACCESS_VIOLATION` and so on."""
    signal_code: str | None = None
    was_sent: bool = False
    """Whether a process sent the signal, so that no instruction caused it."""
    sender: int | None = None
    stop: Stop | None = None
    has_aborted: bool = False
    """Whether a core shows that the process ended itself. `stop` may tell why."""
    pc: int | None = None
    is_pc_assumed: bool = False
    """Whether the text has no pc but `dump_pc`."""
    dump_pc: int | None = None
    """What `Instructions:` is centred on. Where pc is not readable, this is the caller."""
    fault_address: int | None = None
    """`si_addr`, or the address in a Windows exception."""
    fault_mapping: str | None = None
    """The file or kernel area that is mapped at `fault_address`."""
    dump_library: str | None = None
    """The file that holds `dump_pc`, where no frame names it."""
    return_library: str | None = None
    """On x86, the library that the word at sp points into. Just after a call, it is the caller."""
    operation: str | None = None
    """`read` or `write`, if the report says."""
    registers: dict[str, int] = {}
    """By the report's names, in lower case."""
    meanings: dict[str, str] = {}
    """What the JVM found each register to point to."""
    frame: CrashFrame | None = None
    """The problematic frame."""
    native_frames: tuple[CrashFrame, ...] = ()
    """Innermost first. They may go on into Java."""
    java_frames: tuple[CrashFrame, ...] = ()
    is_stack_cut: bool = False
    """Whether a core's Java frames are known to stop short of the thread's first."""
    nearest: Frame | None = None
    """Where a core's JVM has no position in the source for pc, the next one that it has."""
    thread: Thread = Thread()
    compile_task: CompileTask | None = None
    """What the crashed thread was compiling."""
    replay_file: str | None = None
    """Only the summary on the console names it."""
    saved_as: str | None = None
    """The full report's path, if this is only the summary that goes to the console."""
    core_beside: str | None = None
    """The path of this process's core, if that lies beside the report."""
    machine: CrashedHost = CrashedHost()
    in_shared_archive: bool = False
    """Whether the JVM says that the fault's address is in its class data sharing archive."""
    is_exiting: bool = False
    skips_verification: bool = False
    has_agent: bool = False
    mentions_overflow: bool = False
    mentions_hsdis: bool = False

    @property
    def is_empty(self) -> bool:
        """As where prose merely quotes a report's banner."""
        has_facts = self.signal or self.stop or self.frame or self.dump_pc is not None
        return not (has_facts or self.is_mixed)

    @property
    def posix_signal(self) -> str | None:
        """`signal`, with a Windows exception counted as the signal that it would be elsewhere."""
        name = self.signal or ""
        if name.startswith(("EXCEPTION_INT_", "EXCEPTION_FLT_")):
            return "SIGFPE"
        return _SIGNAL_OF_EXCEPTION.get(name, self.signal)

    @property
    def is_memory_fault(self) -> bool:
        is_faulting = self.posix_signal in ("SIGSEGV", "SIGBUS") and not self.was_sent
        return is_faulting and self.fault_address is not None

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
        return self.frame.entry if self.frame else None

    @property
    def function_entry(self) -> int | None:
        offset = self.frame.offset if self.frame else None
        return self.dump_pc - offset if offset is not None and self.dump_pc else None
