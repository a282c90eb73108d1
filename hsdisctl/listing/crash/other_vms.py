"""Reads what OpenJ9 and GraalVM's native images print when they crash."""

import re
from itertools import islice

from hsdisctl.listing.crash.frames import MOST_FRAMES, CompileTask, CrashFrame, method_named
from hsdisctl.listing.crash.hs_err import operation
from hsdisctl.listing.crash.machine import CrashedHost
from hsdisctl.listing.crash.report import SIGNAL_NUMBERS, CrashReport, Stop, Thread, ThreadRole
from hsdisctl.model.compilers import OPENJ9
from hsdisctl.model.java.method import Method
from hsdisctl.privacy.output import register_meaning, stop_message

_OPENJ9_TYPES = {
    "Segmentation error": "SIGSEGV",
    "Bus error": "SIGBUS",
    "Illegal instruction": "SIGILL",
    "Floating point error": "SIGFPE",
    "Unhandled trap": "SIGTRAP",
}
_OPENJ9_STATES: dict[str, ThreadRole] = {"0002": "collector", "0005": "compiler"}
_OPENJ9_FIELD = r"\b([A-Z]\w{1,30})(?:=|: )(\S++)(?!\s*\Z)"  # a javacore has the colon
_OPENJ9_LIBRARY = r"(?:lib)?(?:j9|omr|jclse|jvm\.)"
_SI_KERNEL = 0x80
_IMAGE_FRAME = r"SP \w+ IP \w+ .*?([^\s(]+)\.([^\s.(]+)\([^()\n]*\)"
_IMAGE_REGISTER = r"\n *([A-Z]\w{1,3}) +(?:0x)?([0-9a-f]{16})\b *(.*)"

IMAGE_DUMP_ROW = r"[ >]*0x[0-9a-f]{16}:(?: 0x[0-9a-f]{2}\b)+[ \t]*\n"


def parse(text: str) -> CrashReport | None:
    """None if the report is HotSpot's, whose own head counts for more than anything it quotes."""
    if "Java VM:" in text:
        return None
    if "J9Generic_Signal" in text or re.search(r'Type=[\w ]+ vmState=|Dump Event "gpf"', text):
        return _openj9(text)
    if "SegfaultHandler caught" in text or "nstructions (ip=0x" in text:
        return _native_image(text)
    return None


def _openj9(text: str) -> CrashReport:
    fields = dict(reversed(re.findall(_OPENJ9_FIELD, text)))

    def number(*names: str) -> int | None:
        values = (fields[name] for name in names if name in fields)
        return next((int(it, 16) for it in values if re.fullmatch("[0-9A-Fa-f]+", it)), None)

    kind = re.search(r"Type=([\w ]+?) vmState=", text)
    state = re.search(r"(?:vmState=0x|VM flags:(?:0{8})?)([0-9a-fA-F]{4})[0-9a-fA-F]{4}\b", text)
    compiling = _named_after("Method_being_compiled=|Compiling method: ", text)
    frame = _openj9_frame(text, fields)
    java_frames = _javacore_frames(text) or ((frame,) if frame and frame.method else ())
    check = re.search(r"Assertion failed at (?:.*[/\\])?(\S+:\d+): (.*)", text)
    is_javacore = re.search("1XHEXCPCODE|1TISIGINFO", text) is not None
    cpu = re.search(r"(?:CPU=|3XHCPUARCH +Architecture +: )(\w+)", text)
    is_whole = re.search(r"1XHFLAGS(?s:.)*(?:Native callstack|No native)|\n\s*Target=", text)
    registers = {name.lower(): number(name) or 0 for name in ("TRAPNO", "ERR") if name in fields}
    return CrashReport(
        vm="openj9",
        is_javacore=is_javacore,
        lacks=() if is_whole else ("the lines that name the method or library",),
        stop=Stop("check", check[1], check[2]) if check and compiling else None,
        signal=_OPENJ9_TYPES.get(kind[1] if kind else "")
        or SIGNAL_NUMBERS.get(number("Signal_Number") or 0),
        signal_code="SI_KERNEL" if number("Signal_Code") == _SI_KERNEL else None,
        pc=number("RIP", "EIP", "PC", "NIP", "ExceptionAddress"),
        fault_address=number(*(f"Inaccessible{how}Address" for how in ("", "Read", "Write"))),
        operation=operation(None, registers),
        registers=registers,
        frame=frame,
        java_frames=java_frames,
        thread=Thread(_OPENJ9_STATES.get(state[1]) if state else None),
        compile_task=CompileTask(OPENJ9.name, compiling) if compiling else None,
        machine=CrashedHost(cpu=cpu[1] if cpu else None),
    )


def _named_after(labels: str, text: str) -> Method | None:
    found = re.search(rf"(?:{labels})(\S+)", text)
    return method_named(found[1]) if found else None


def _javacore_frames(text: str) -> tuple[CrashFrame, ...]:
    """Of the current thread, which comes before all the others."""
    current = text.partition("1XMCURTHDINFO")[2].partition("Java callstack")[2]
    stack = re.split("3XMTHREADINFO", current, maxsplit=1)[0]
    return tuple(
        CrashFrame(
            "compiled" if "Compiled Code" in found[3] else "interpreted",
            found[0],
            Method(found[1].replace("/", "."), found[2]),
        )
        for found in islice(re.finditer(r"at ([^\s(]+)\.([^\s.(]+)\((.*)\)", stack), MOST_FRAMES)
    )


def _openj9_frame(text: str, fields: dict[str, str]) -> CrashFrame | None:
    if running := _named_after("Compiled_method=|Inside compiled method: ", text):
        name = f"{running.holder.replace('.', '/')}.{running.name}{running.signature}"
        return CrashFrame("compiled", name, running, OPENJ9.name)
    module = re.search(r"\bModule(?:=|: )(.*\.(?:so[\d.]*|dll|DLL|dylib)|.*\S(?=\s+\S))", text)
    if not module:
        return None
    library, symbol = re.split(r"[/\\]", module[1])[-1], fields.get("Symbol")
    text = f"{library}  {symbol}" if symbol else library
    is_own = re.match(_OPENJ9_LIBRARY, library)
    return CrashFrame("vm" if is_own else "native", text, library=library, symbol=symbol)


def _native_image(text: str) -> CrashReport:
    number = re.search(r"(?:si_signo:|caught signal) (\d{1,2})\b", text)
    fault = re.search(r"(?:si_addr:|(reading|writing) address) (0x[0-9a-f]+)", text)
    ip = re.search(r"nstructions \(ip=(0x[0-9a-f]+)\)", text)
    fatal = re.search(r"Fatal error[^:\n]{0,40}: (.*)", text)
    platform = re.search(r"\b(?:linux|darwin|windows)/(amd64|aarch64|riscv64)\b", text)
    is_fault = "SegfaultHandler caught" in text
    rows = re.findall(_IMAGE_REGISTER, re.split("Top of stack|Raw Stacktrace", text)[0])
    registers = {name.lower(): int(value, 16) for name, value, _ in rows}
    known = [(name, it) for name, _, it in rows if it and "unknown value" not in it]
    pc = int(ip[1], 16) if ip else registers.get("rip", registers.get("pc"))
    frames = _image_frames(text)
    # Below native code, the trace starts at the last Java frame, which is not where pc is.
    starts_at_pc = frames and pc and f"{pc:016x}" in frames[0].text
    return CrashReport(
        vm="native-image",
        signal=SIGNAL_NUMBERS.get(int(number[1]) if number else 11) if is_fault else None,
        signal_code="SI_KERNEL" if f"si_code: {_SI_KERNEL}" in text else None,
        stop=None if is_fault else Stop("check", message=stop_message(fatal[1]) if fatal else None),
        pc=pc,
        dump_pc=pc if ip else None,
        fault_address=int(fault[2], 16) if fault else None,
        operation=operation(fault[1] if fault else None, {}),
        registers=registers,
        meanings={name.lower(): register_meaning(it) for name, it in known},
        frame=frames[0] if starts_at_pc and is_fault else None,
        java_frames=frames,
        machine=CrashedHost(cpu=platform[1] if platform else _cpu_with(registers)),
    )


def _image_frames(text: str) -> tuple[CrashFrame, ...]:
    """The first trace is the failing thread's."""
    frames: list[CrashFrame] = []
    for line in text.partition("Stacktrace for the failing thread")[2].split("\n", MOST_FRAMES):
        if found := re.search(_IMAGE_FRAME, line[:1000]):
            frames.append(CrashFrame("compiled", found[0], Method(found[1], found[2])))
        elif frames and " IP " not in line:
            break
    return tuple(frames)


def _cpu_with(registers: dict[str, int]) -> str | None:
    return "amd64" if "rax" in registers else "aarch64" if "r28" in registers else None
