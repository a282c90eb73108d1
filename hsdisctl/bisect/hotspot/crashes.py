"""Keeps HotSpot's crash files out of the user's folders, and takes a first guess from them."""

from collections.abc import Iterator
from pathlib import Path

from hsdisctl.bisect.driver import ReportFile
from hsdisctl.bisect.model import Failure, Methods
from hsdisctl.listing.crash import hs_err
from hsdisctl.model.java.spellings import for_flag

_BANNER = "# A fatal error has been detected by the Java Runtime Environment"
_FILES = {
    "hs_err": "The crash report. It holds the command line, some environment variables, paths, "
    "and values from registers, the stack and the heap.",
    "replay": "Lets a JVM repeat the compilation. It holds class and method names, profiles, "
    "and the values of static final fields, strings included.",
}


def kept_in(folder: Path) -> list[str]:
    return [
        f"-XX:ErrorFile={folder / 'hs_err_%p.log'}",
        f"-XX:ReplayDataFile={folder / 'replay_%p.log'}",
    ]


def read(folder: Path, output: str) -> tuple[Failure, Methods] | None:
    file = _first(folder, "hs_err")
    if not file and _BANNER not in output:
        return None
    text = file.read_text("utf-8", "replace") if file else output
    report = hs_err.parse(text.partition("P R O C E S S")[0])  # the rest is long, and not needed
    stop = report.stop
    how = report.signal or (f"{stop.kind} failure at {stop.place}" if stop else "no signal")
    if task := report.compile_task:
        place = report.frame.symbol if report.frame and report.frame.symbol else ""
        message = f"crashes {task.compiler.upper()} ({how}) as it compiles {task.method}"
        return Failure("compiler-crash", f"{how} {place}", message), (for_flag(task.method),)

    # A wild address is as likely to give one of these signals as the other.
    mark = how.replace("SIGBUS", "SIGSEGV")
    frames = (frame for frame in (report.frame, *report.java_frames) if frame)
    code = next((it for it in frames if it.kind == "compiled" and not it.is_wrapper), None)
    if not (code and code.method):
        return Failure("crash", mark, f"crashes ({how})"), ()
    place = f" in the compiled code of {code.method}" if code is report.frame else ""
    return Failure("crash", mark, f"crashes ({how}){place}"), (for_flag(code.method),)


def report_files(folder: Path) -> Iterator[ReportFile]:
    for name, about in _FILES.items():
        if file := _first(folder, name):
            yield ReportFile(f"{name}.log", file.read_bytes(), about)


def _first(folder: Path, name: str) -> Path | None:
    return min(folder.glob(f"{name}_*.log"), key=lambda file: file.stat().st_mtime, default=None)
