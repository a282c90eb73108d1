"""Causes that go by whose code was running."""

import re
from collections.abc import Iterable
from itertools import takewhile

from hsdisctl.explain.crash.finding import RuleMatch, compiler_name, exclude_flag, found, name_of
from hsdisctl.explain.crash.stack import (
    entered_by,
    exiting,
    is_near_null,
    is_system,
    library_in_register,
    native_stack,
    responsible,
    system_function,
    unverified,
)
from hsdisctl.listing import Crash
from hsdisctl.listing.crash.frames import CrashFrame
from hsdisctl.listing.crash.report import CrashReport

_JDK_LIBRARY = (
    r"(?i)(?:lib)?(?:java|zip|net|nio|jimage|jli|awt\w*|fontmanager|lcms|javajpeg|jsound|jdwp"
    r"|instrument|management\w*|sunec|j2pkcs11|osxapp|splashscreen)\.(?:so|dll|dylib)"
)
_GRAPHICS_DRIVER = (
    r"(?i)(?:ig\w+icd\d\d|igd\w+|atio\w+xx|atig\w+xx|amdvlk\d\d|nvoglv\d\d|nvd3dum\w*)\.dll"
    r"|lib(?:GL|EGL|GLX_\w+|GLdispatch|gallium|nvidia-(?:gl|egl)\w+)[-.].*|\w+_dri\.so"
)
_KINDS = {r"(?:lib)?hsdis.*": "plugin", _JDK_LIBRARY: "jdk", _GRAPHICS_DRIVER: "driver"}
_ALLOCATOR = r"_*(?:int_|libc_|c)?(?:malloc|free|realloc|calloc)(?![a-z])|Rtl\w+Heap|unlink_chunk"
_JVMCI_START = ("JVMCIRuntime::initialize", "JVMCI::initialize_compiler", "JVMCIRuntime::init_")
_OFFSETS = range(0x100, 0x100000)
_UNSAFE_CLASSES = ("sun.misc.Unsafe", "jdk.internal.misc.Unsafe")
_UNSAFE_ACCESS = r"get[A-Z]|put|copy|setMemory|compareAnd|weakCompare|freeMemory|reallocateMemory"


def compiler_crash(crash: Crash) -> RuleMatch | None:
    report = crash.report
    task, stop = report.compile_task, report.stop
    if not (task or report.thread.role == "compiler" or report.replay_file):
        return None
    evidence = [
        f"A check failed at {stop.place}: {stop.message}" if stop else None,
        report.thread.name and f'The thread is "{report.thread.name}".',
        _replay_file(report),
    ]
    if any((each.symbol or "").startswith(_JVMCI_START) for each in report.native_frames):
        starting = "JVMCI's start-up code is among the frames."
        return found("compiler-crash", "jvmci-start", [*evidence[:2], starting])
    if not task:
        case = "summary" if report.saved_as else "no-method"
        return found("compiler-crash", case, evidence, report=report.saved_as)
    return found(
        "compiler-crash",
        "openj9" if report.vm == "openj9" else "general",
        evidence,
        compiler=compiler_name(task.compiler),
        method=task.method,
        flag=exclude_flag(task.method, task.compiler),
    )


def native_image(crash: Crash) -> RuleMatch | None:
    report = crash.report
    if report.vm != "native-image":
        return None
    where = f" in {name_of(report.frame)}" if report.frame else ""
    evidence = [None if report.frame else entered_by(report)]
    return found("native-image", "general", evidence, signal=report.signal, where=where)


def unsafe(crash: Crash) -> RuleMatch | None:
    report = crash.report
    frames = report.java_frames or native_stack(report)[:1]
    top = frames[0].method if frames else None
    if top and top.holder in _UNSAFE_CLASSES and re.match(_UNSAFE_ACCESS, top.name):
        evidence = f"The innermost Java frame is {top}."
    elif symbol := next(filter(None, map(_unsafe_function, native_stack(report)[:4])), None):
        evidence = f"The JVM was in {symbol}."
    else:
        return None
    methods = (each.method for each in report.java_frames if each.method)
    user = next((it for it in methods if not it.holder.startswith(("sun.misc.", "jdk."))), None)
    case = "null" if is_near_null(report) else "general"
    return found("unsafe", case, [evidence], by=f" from {user}" if user else "")


def collector(crash: Crash) -> RuleMatch | None:
    report = crash.report
    if report.thread.role != "collector":
        return None
    name = report.thread.name
    evidence = f'The thread "{name}" was collecting.' if name else "A collection was running."
    return found("collector", "openj9" if report.vm == "openj9" else "general", [evidence])


def java_code(crash: Crash) -> RuleMatch | None:
    report = crash.report
    frame = report.frame
    if not (frame and frame.is_generated):
        return None
    if frame.kind == "interpreted":
        return found("interpreter", "general", unverified(report), method=frame.method)
    if frame.kind == "stub" or frame.is_wrapper or not frame.method:
        return found("vm-code", "stub", [entered_by(report)], place=name_of(frame))
    case = "trap" if report.posix_signal in ("SIGILL", "SIGTRAP") else "general"
    return in_compiled_code(frame, "openj9" if report.vm == "openj9" else case)


def in_compiled_code(frame: CrashFrame, case: str, evidence: Iterable[str] = ()) -> RuleMatch:
    method, compiler = frame.method, frame.compiler
    flag = exclude_flag(method, compiler) if method else None
    values = {"compiler": compiler_name(compiler), "method": method, "flag": flag}
    return found("compiled-code", case, evidence, **values)


def native_code(crash: Crash) -> RuleMatch | None:
    report = crash.report
    top, frame = report.frame, responsible(report)
    if not top:
        return None
    if system_function(report) == "abort":
        return found("native-library", "abort", [entered_by(report)])
    system_frames = takewhile(is_system, native_stack(report))
    if any(re.match(_ALLOCATOR, each.symbol or "") for each in system_frames):
        return found("native-library", "allocator", [entered_by(report)])
    if (top.library or "").startswith("ld-linux") and (report.fault_address or 0) in _OFFSETS:
        used = f"The loader used {report.fault_address:#x}, which looks like an offset in a file."
        return found("native-library", "loader", [used, entered_by(report)])
    if top.kind == "vm" or (frame and frame.kind == "vm"):
        return _in_vm(report, frame or top)

    library = (frame.library if frame else top.library) or ""
    if frame:
        case = next((it for names, it in _KINDS.items() if re.fullmatch(names, library)), "general")
    elif report.is_exiting:
        case = "exit"
    else:
        has_stack = report.native_frames or report.is_javacore
        case = "unnamed" if not library else "system" if has_stack else "summary"
    suspect = None if frame else library_in_register(report)
    evidence = [
        frame and frame != top and f"It had called {top.symbol or 'a function'} of {name_of(top)}.",
        entered_by(report),
        exiting(report),
        suspect and f"A register holds the address of a JNI function in {suspect}.",
        report.thread.role == "foreign" and "The thread is not one of the JVM's.",
        report.machine.musl and "The C library is musl, where a library for glibc may crash.",
    ]
    stated = (each or None for each in evidence)
    whole = report.saved_as or f"its {'javacore' if report.vm == 'openj9' else 'hs_err_pid'} file"
    return found("native-library", case, stated, library=library, report=whole)


def unknown(crash: Crash) -> RuleMatch:
    report = crash.report
    if report.is_mixed:
        return found("unknown-cause", "mixed")
    if report.signal:
        case = "zero" if report.is_zero else "general"
        return found("unknown-cause", case, [entered_by(report)], signal=report.signal)
    return found("unknown-cause", "fragment")


def _in_vm(report: CrashReport, frame: CrashFrame) -> RuleMatch:
    if any(each.symbol == "AsyncGetCallTrace" for each in native_stack(report)):
        return found("vm-code", "profiler", ["AsyncGetCallTrace is among the frames."])
    callers = takewhile(lambda each: each.library, native_stack(report))
    library = next((it for it in callers if it.kind == "native" and not is_system(it)), None)
    # The launcher starts the JVM, and the JDK's own libraries call it all the time.
    if library and not re.fullmatch(f"{_JDK_LIBRARY}|java(?:w?\\.exe)?", library.library or ""):
        where = f"The fault is in {frame.symbol or frame.library}."
        return found("native-library", "jni", [where, entered_by(report)], library=library.library)
    evidence = [entered_by(report)]
    if library and "jdwp" in (library.library or ""):
        case = "debugger"
        evidence.insert(0, f"The call came from {library.library}, the debugger's agent.")
    elif report.skips_verification and report.java_frames:
        case = "unverified"
        evidence += unverified(report)
    elif report.vm == "openj9":
        case = "javacore" if report.is_javacore else "openj9"
    else:
        case = "summary" if report.saved_as else "general"
    place = frame.symbol or frame.library
    return found("vm-code", case, evidence, place=place, report=report.saved_as)


def _replay_file(report: CrashReport) -> str | None:
    if report.replay_file:
        return f"Its replay file is {report.replay_file}."
    if report.compile_task and report.pid:
        return f"Its replay file, if the JVM wrote one, is replay_pid{report.pid}.log."
    return None


def _unsafe_function(frame: CrashFrame) -> str | None:
    found = re.match(r"Unsafe_(?:Get|Put|Set|Copy|CompareAnd|Free|Realloc)\w+", frame.symbol or "")
    return found[0] if found else None
