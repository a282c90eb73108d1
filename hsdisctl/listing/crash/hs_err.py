"""Reads the facts of HotSpot's crash report, or of its summary on the console.

The patterns are compiled when first used, since most logs hold no crash.
"""

import re

from hsdisctl import code_page
from hsdisctl.listing.crash import banners
from hsdisctl.listing.crash.frames import MOST_FRAMES, CrashFrame, read_frame, read_task
from hsdisctl.listing.crash.machine import read_machine
from hsdisctl.listing.crash.report import CrashReport, Stop, Thread, ThreadRole
from hsdisctl.privacy.output import register_meaning, stop_message

_HEX = "0x[0-9a-fA-F]+"
_WHOLE_HEX = r"0x(?:[0-9a-fA-F]{16}|[0-9a-fA-F]++(?!\s*\Z))"
"""A number at the very end of the text may have been cut short."""
_START = r"(?m)(?:^|#)[ \t]*+"
_BELOW = r":\s{0,200}+#?[ \t]*+"
# Some updates of JDK 8 give their own errors as a signal called INVALID.
_SIGNAL = rf"{_START}(?!INVALID)(\w+) \({_HEX}\) at pc=(?:({_WHOLE_HEX})( \(sent by )?)?"
_INTERNAL_ERROR = (
    rf"{_START}(?:Internal Error \(([^()\n]*)\)|INVALID \(0xe0000000).*\s{{0,9}}((?s:.{{0,1000}}))"
)
_FAILED_ALLOCATION = (
    r"to continue\..{0,200}\n\s{0,9}+#?[ \t]*+(?!Possible|An error|Out of Memory E)(\w.*)"
)
_AFTER_MESSAGE = r"(?m)^[ \t#]*+(?:JRE version|Java VM|-{9}|$)"
_FAULT_ADDRESS = (
    rf"(?:si_addr[:=]|(reading|writing) address|violation at address"
    rf"|0x(?:c000000[56]|80000001)\)?, ExceptionInformation={_HEX}) ?({_HEX})"
)
_REGISTER = rf"\b([A-Za-z]\w{{0,6}})(?:\((\w+)\))? *+= ?({_WHOLE_HEX})\b"
_MEANING = (
    rf"(?m)^[ \t]*+([A-Za-z]\w{{0,6}})(?:\((\w+)\))? *+= ?"
    rf"(?:{_HEX}:? ((?:is|points|<|\w+\+).*)|(\{{method.*))"
)
_MAPPING = (
    r"\n *(?:0x)?([0-9a-f]{8,16}) ?- ?(?:0x)?([0-9a-f]{8,16})"
    r"(?: ([-rwxps]{4}) \S+ \S+ \d+ +| *\t| +(?=\w:\\))(\S.*)(?=\n\s*\S)"
)
_ONCE_IN_A_REPORT = (
    r"Current thread \((0x\w+)\)",
    r"siginfo: ?(\S.*)",
    r"Instructions: \(pc=(0x\w+)\)",
    r"(?m)^[ \t#]*+\w+ \(0x\w+\) at pc=(\w+, pid=\d+),",
)
_PARTS = {
    "the report's head": r"Problematic frame:\s+#?\s*\S.*\n\s*\S|(?:Internal|Memory) Error \(",
    "the thread": r"Current thread (?:\(0x.*\]|is native)",
    "its frames": r"Native frames:|Java frames:",
    "`siginfo`": r"siginfo:",
    "the bytes at pc": r"Instructions: \(pc=",
}
_PARTS_OF_A_STOP = ("the report's head", "the thread", "its frames")
_LARGEST_OFFSET = 16 * 2**20
_NO_VERIFICATION = r"(?<!\S)(?:-Xverify:none|-noverify|-XX:-BytecodeVerificationRemote)\b"
_COLLECTOR_THREAD = r"GC ?(?:Task|Thread|Worker)|ConcurrentGC|G1 |Gang |\b[XZ](?:Work|Driv)|Shenan"
_OPERATION = r"\w*(?:Collect|GC|G1|CGC|CMS|Shenandoah|[XZ](?:Mark|Relocate))"
_COLLECTION = rf"VM_Operation \(\w+\): {_OPERATION}"
_PAUSE = rf"VM_{_OPERATION}\w*::doit|GCTaskThread::run|ConcurrentGCThread::run"
_CLASSES: dict[ThreadRole, str] = {
    "compiler": r"(?:Phase[A-Z]\w+|\w*Node|Compile|ConnectionGraph|SuperWord|Matcher|IdealLoopTree"
    r"|GraphKit|Parse|GraphBuilder|LinearScan|LIRGenerator)::",
    "collector": r"(?:\S+ )?(?:G1ParScanThreadState|G1CMTask|G1FullGCMarker|G1ParCopyClosure"
    r"|PSPromotionManager|ParCompactionManager|MarkSweep|ParNewGeneration)\b",
}
_HEAD = 1000

DUMP_TITLE = rf"Instructions: \(pc=({_HEX})\).*\n+"


def parse(log: str) -> CrashReport:
    start = banners.first_start(log)
    above, text = log[:start], _tidied(log[start:])
    if any(_differ(re.findall(line, text)) for line in _ONCE_IN_A_REPORT):
        return CrashReport(is_mixed=True)
    about_thread = text.partition("P R O C E S S")[0]
    signal = re.search(_SIGNAL, about_thread)
    siginfo = _first(r"siginfo: ?(.*)", about_thread) or ""
    code = _signal_code(siginfo)
    fault = _fault(siginfo, signal, text)
    fault_address = int(fault[2], 16) if fault else None
    dump_pc = _number(_first(DUMP_TITLE, text))
    registers = _registers(about_thread)
    exception = _first(r"Internal Error \((0x[8ce]\w{7})\)", about_thread)
    stop = None if signal or exception else _stop(about_thread)
    in_register = (registers[name] for name in ("rip", "eip", "pc") if name in registers)
    stated_pc = int(signal[2], 16) if signal and signal[2] else next(in_register, None)
    pc = dump_pc if stated_pc is None else stated_pc
    is_zero = re.search(r"Java VM: .{0,40}Zero VM", about_thread) is not None
    native_frames = _frames("Native frames:", about_thread.rpartition("Retrying call stack")[2])
    frame = _problematic_frame(about_thread, () if stop else native_frames)
    is_named = frame and (frame.library or frame.is_generated)
    dump_file = _mapping(dump_pc, text) if dump_pc and not is_named else None
    task = _first(rf"Current CompileTask{_BELOW}(.*)", about_thread)
    java_frames = _java_frames(about_thread, native_frames)
    arguments = " ".join(re.findall(r"(?:Command Line|jvm_args): (.*)", text))
    return CrashReport(
        lacks=_lacking(text, stop, pc),
        jdk=_number(_first(r"JRE version: .{0,80}?(?<![\w.])(?:1\.)?(\d+)[.+_)-]", text), 10),
        pid=_number(_first(r", pid=(\d{1,10})\b(?!\s*\Z)", about_thread), 10),
        signal=signal[1] if signal else _unnamed_signal(exception, siginfo),
        signal_code=code,
        was_sent=code in ("SI_USER", "SI_TKILL", "SI_QUEUE") or bool(signal and signal[3]),
        sender=_number(_first(r"(?:si_pid|sent from pid): (\d{1,10})\b", siginfo), 10),
        stop=stop,
        is_zero=is_zero,
        pc=None if is_zero and not pc else pc,
        is_pc_assumed=stated_pc is None and dump_pc is not None,
        dump_pc=dump_pc,
        fault_address=fault_address,
        fault_mapping=_mapping(fault_address, text) if fault_address else None,
        dump_library=_file_name(dump_file),
        return_library=_file_name(_at_top_of_stack(text)) if pc == fault_address else None,
        operation=operation(fault[1] if fault else None, registers),
        registers=registers,
        meanings=_meanings(about_thread),
        frame=frame,
        native_frames=native_frames,
        java_frames=java_frames,
        thread=_thread(about_thread, frame, java_frames),
        compile_task=read_task(task or ""),
        replay_file=_path(rf"Compiler replay data is saved as{_BELOW}(.*)", text),
        saved_as=_path(rf"more information is saved as(?:{_BELOW}| )(.*)", about_thread),
        machine=read_machine(text, with_memory=stop is not None),
        in_shared_archive="Error accessing class data sharing archive" in about_thread,
        is_exiting=re.search(r"VM_Operation \(\w+\): (?:Exit|Halt)\b", about_thread) is not None,
        skips_verification=re.search(_NO_VERIFICATION, arguments) is not None,
        has_agent=re.search(r"(?<!\S)-(?:javaagent|agentpath):", arguments) is not None,
        mentions_overflow="irrecoverable stack overflow" in above,
        mentions_hsdis=re.search(r"[Ll]oad(?:ing)? hsdis", log) is not None,
    )


def operation(windows_word: str | None, registers: dict[str, int]) -> str | None:
    page_fault, by_write, by_fetch = 14, 2, 16  # x86's trap number, and bits of its error code
    if windows_word:
        return "read" if windows_word.lower().startswith("read") else "write"
    error = registers.get("err")
    if registers.get("trapno") != page_fault or error is None or error & by_fetch:
        return None
    return "write" if error & by_write else "read"


def own_thread(name: str, frames: tuple[CrashFrame, ...]) -> Thread:
    """A core's thread that runs no Java. `name` is the JVM's for it, or else may be rubbish."""
    if re.fullmatch(r"[\w #()-]{1,40}", name) and re.match(_COLLECTOR_THREAD, name):
        return Thread("collector", name)
    in_pause = any(re.match(_PAUSE, each.symbol or "") for each in frames)
    return Thread("collector" if in_pause else next(filter(None, map(_role_in, frames)), None))


def _differ(values: list[str]) -> bool:
    """A line may have been repeated, or quoted in part."""
    longest = max(values, key=len, default="")
    return not all(longest.startswith(each.rstrip()) for each in values)


def _lacking(text: str, stop: Stop | None, pc: int | None) -> tuple[str, ...]:
    parts = _PARTS_OF_A_STOP if stop else _PARTS
    lacking = [name for name in parts if not re.search(_PARTS[name], text)]
    if not (lacking or "P R O C E S S" in text or banners.report_end(text)):
        lacking.append("the end of the THREAD section")
    if pc and pc < _LARGEST_OFFSET and not re.search(r"\n *libc: ?\w+.*\n\s*\S|vm_info:", text):
        lacking.append("the system's C library")
    return tuple(lacking)


def _tidied(report: str) -> str:
    """Other threads that crash break into a line. Markdown joins lines, or escapes their marks."""
    text = re.sub(r"\[thread \d+ also had an error\]\n?", "", report)
    if re.search(r"\\(?:# |\])", text[:_HEAD]):
        text = re.sub(r"\\([][#_*<>~\\-])", r"\1", text)
    head = re.match(r"[\s#]*+.*", text)
    cut = head.end() if head else 0
    return re.sub(r" #(?= |$)", "\n#", text[:cut]) + text[cut:]


def _signal_code(siginfo: str) -> str | None:
    if "si_code=128 ()" in siginfo:  # JDK 6 and 7 have no name for it
        return "SI_KERNEL"
    return _first(r"si_code[:=] ?-?\d+ \((\w+)\)", siginfo)


def _fault(siginfo: str, signal: re.Match[str] | None, text: str) -> re.Match[str] | None:
    """The kind of access and its address, unless the report is cut off inside that address."""
    fault = re.search(_FAULT_ADDRESS, siginfo)
    digits = len(signal[2]) if signal and signal[2] else len("0x") + 16
    if fault and len(fault[2]) < digits and text.rstrip().endswith(fault[2]):
        return None
    return fault


def _problematic_frame(text: str, native_frames: tuple[CrashFrame, ...]) -> CrashFrame | None:
    """A paste that begins below the report's head still has it at the top of the stack."""
    named = read_frame(_first(rf"Problematic frame{_BELOW}(.*)", text) or "")
    return named or next(iter(native_frames), None)


def _unnamed_signal(exception_code: str | None, siginfo: str) -> str | None:
    """HotSpot calls a Windows exception that it has no name for an internal error."""
    if exception_code == "0xe06d7363":
        return "EXCEPTION_UNCAUGHT_CXX_EXCEPTION"
    if exception_code:
        return f"exception {exception_code}"
    return _first(r"(SIG[A-Z]+|EXCEPTION_\w+)", siginfo)


def _stop(text: str) -> Stop | None:
    if "insufficient memory for the Java" in text or "Out of Memory Error (" in text:
        message = _first(_FAILED_ALLOCATION, text)
        return Stop(
            "memory",
            _first(r"Out of Memory Error \(([^()\n]*)\)", text),
            message,
            _number(_first(r"failed to \w+ (\d{1,20}) bytes", message or ""), 10),
        )
    if found := re.search(_INTERNAL_ERROR, text):
        lines = re.split(_AFTER_MESSAGE, found[2], maxsplit=1)[0].splitlines()
        message = stop_message(" ".join(line.strip("# \t") for line in lines))
        return Stop("check", found[1], message or None)
    return None


def _thread(text: str, frame: CrashFrame | None, java_frames: tuple[CrashFrame, ...]) -> Thread:
    line = _first(r"Current thread (\(0x.*|is native thread)", text) or ""
    bounds = re.search(rf"Stack: \[({_HEX}),({_WHOLE_HEX})", text)
    stack = (int(bounds[1], 16), int(bounds[2], 16)) if bounds else None
    role = _role(line, text) if line else _role_in(frame)
    if role == "java" and _is_compiler(line, text, frame, java_frames):
        role = "compiler"
    name = None if role == "java" else _first(r'"(.*)"', line)  # the program names its own
    return Thread(role, name, stack, _first(r"\[_thread_in_([A-Za-z]+)[^\"]*$", line))


def _is_compiler(
    thread: str, text: str, frame: CrashFrame | None, java_frames: tuple[CrashFrame, ...]
) -> bool:
    """A program may give its own thread that name, but then the thread runs Java code."""
    if not re.search(r'JavaThread "(?:C[12] |JVMCI\S* )?CompilerThread\d*" +daemon', thread):
        return False
    runs_java = java_frames or (frame and frame.is_generated)
    return not runs_java or "Current CompileTask" in text or "CompileBroker" in text


def _role(thread: str, text: str) -> ThreadRole | None:
    if "JavaThread" in thread:
        return "java"
    if thread == "is native thread":
        return "foreign"
    is_in_pause = "VMThread" in thread and re.search(_COLLECTION, text)
    if is_in_pause or re.search(_COLLECTOR_THREAD, thread):
        return "collector"
    return "vm"


def _role_in(frame: CrashFrame | None) -> ThreadRole | None:
    """A summary names no thread, but some of the JVM's classes serve only one kind."""
    symbol = (frame.symbol or "") if frame and frame.kind == "vm" else ""
    roles = (role for role, classes in _CLASSES.items() if re.match(classes, symbol))
    return next(roles, None)


def _frames(title: str, text: str) -> tuple[CrashFrame, ...]:
    """The list below a title. Other programs' lines may stand among its own."""
    start = text.find(title)
    if start < 0:
        return ()
    frames = []
    for line in text[start:].split("\n", MOST_FRAMES + 1)[1:-1]:
        if re.match(r"\s*(?:Java frames:|siginfo:|Register|JavaThread 0x|-{9})", line):
            break
        if frame := read_frame(line):
            frames.append(frame)
    return tuple(frames)


def _java_frames(text: str, native_frames: tuple[CrashFrame, ...]) -> tuple[CrashFrame, ...]:
    """A thread that crashed in Java code has them among its native frames only."""
    own_stack = text.partition(") was being processed")[0]
    of_zero = re.findall(r"istate->_method += (.*)", own_stack)[:MOST_FRAMES]
    listed = [read_frame(f"j  {it}") for it in of_zero] or _frames("Java frames:", own_stack)
    frames = filter(None, listed or native_frames)
    return tuple(frame for frame in frames if frame.method)


def _registers(text: str) -> dict[str, int]:
    registers: dict[str, int] = {}
    section = re.split("(?<=Top of Stack)|(?<=Instructions:)", text.partition("Registers:")[2])[0]
    for name, abi_name, value in re.findall(_REGISTER, section[:8000]):
        registers.setdefault((abi_name or name).lower(), int(value, 16))
    if sp := _first(rf"(?:Top of Stack: \(|\], +)sp=({_WHOLE_HEX})", text):
        registers.setdefault("sp", int(sp, 16))
    return registers


def _meanings(text: str) -> dict[str, str]:
    start = max(text.find("Register to memory mapping:"), 0)
    return {
        (abi_name or name).lower(): register_meaning(meaning or method)
        for name, abi_name, meaning, method in re.findall(_MEANING, text[start : start + 50_000])
        if "unknown value" not in meaning
    }


def _at_top_of_stack(text: str) -> str | None:
    word = re.search(r"Top of Stack: \(sp=(\w+)\)\s+\1: +([0-9a-f]{8,16})\s", text)
    is_x86 = re.search(r"\b[RE]SP=0x", text)
    return _mapping(int(word[2], 16), text, is_code=True) if word and is_x86 else None


def _mapping(address: int, text: str, is_code: bool = False) -> str | None:
    """Windows lists whole modules, without permissions."""
    for start, end, access, name in re.findall(_MAPPING, text.partition("Dynamic libraries:")[2]):
        if int(start, 16) <= address < int(end, 16):
            return None if is_code and access and "x" not in access else str(name.strip())
    return None


def _path(pattern: str, text: str) -> str | None:
    found = _first(pattern, text)
    return found and code_page.path_in_log(found)


def _file_name(path: str | None) -> str | None:
    return path and re.split(r"[/\\]", path)[-1]


def _first(pattern: str, text: str) -> str | None:
    found = re.search(pattern, text)
    return (found[1].strip() or None) if found else None


def _number(digits: str | None, base: int = 16) -> int | None:
    return int(digits, base) if digits else None
