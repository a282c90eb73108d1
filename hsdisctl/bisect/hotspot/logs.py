"""What a run's compile logs say. A command that starts several JVMs leaves several."""

import shutil
from collections.abc import Iterator
from functools import cached_property
from itertools import filterfalse
from pathlib import Path

from hsdisctl.bisect.hotspot import graal, records
from hsdisctl.bisect.hotspot.flags import COMMAND, NO_VM_OUTPUT, QUIET
from hsdisctl.bisect.hotspot.records import LogHead
from hsdisctl.bisect.hotspot.switches import UNLOCK_DIAGNOSTIC, for_intrinsic
from hsdisctl.bisect.model import Inlining, Methods
from hsdisctl.listing import CodeBlob
from hsdisctl.model.compilers import TOP_TIER, Compiler
from hsdisctl.model.java.method import Method
from hsdisctl.model.java.spellings import for_flag
from hsdisctl.sources.logs.compilelog import is_closed
from hsdisctl.sources.logs.compilelog.log import CompileLog

LOG_COMPILATION = "-XX:+LogCompilation"


def record_flags(folder: Path) -> list[str]:
    """Flags for a log with the JVM's arguments and all that it prints. It slows nothing down."""
    return [UNLOCK_DIAGNOSTIC, "-XX:+LogVMOutput", f"-XX:LogFile={folder / 'jit-%p.log'}"]


def logging_flags(printed: Methods, has_xlog: bool) -> list[str]:
    """Flags that add every flag, every compilation and the code of the `printed` methods."""
    flags = [*NO_VM_OUTPUT, LOG_COMPILATION, "-XX:+PrintFlagsFinal"]
    if printed:
        # Else two warnings go to standard output, which is also Surefire's channel to Maven.
        flags += ["-XX:+DebugNonSafepoints", *(["-Xlog:os=off"] if has_xlog else [])]
        flags += [QUIET, *(f"{COMMAND}print,{method}" for method in printed)]
    return flags


class Logs:
    """They are read on demand, since those of a run that passed are seldom needed."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._paths = folder, list(folder.glob("jit-*.log"))
        # A killed JVM leaves parts of its log in the system's temporary folder.
        for path in filterfalse(is_closed, self._paths):
            for file in CompileLog(path).thread_files:
                shutil.move(file, folder)

    @cached_property
    def _logs(self) -> list[CompileLog]:
        return sorted(map(CompileLog, self._paths), key=lambda log: log.jvm.started)

    def heads(self) -> list[LogHead]:
        """Oldest first."""
        return sorted(map(LogHead.of, self._paths), key=lambda head: head.started)

    def vm_output(self) -> str:
        return "\n".join(map(records.vm_output, self._paths))

    def has_code_by(self, compiler: Compiler) -> bool:
        return any(it.jit == compiler for log in self._logs for it in log.compilations)

    def compiled(self, compiler: Compiler | None) -> Methods:
        """Latest first."""
        methods = dict.fromkeys(method for _, _, method in reversed(list(self._tasks(compiler))))
        return tuple(dict.fromkeys(map(for_flag, methods)))

    def inlining(self, compiler: Compiler, methods: Methods) -> Inlining:
        depths: dict[Method, int] = {}
        intrinsics: dict[str, None] = {}
        for callers, callee, intrinsic in self._inlined_calls(compiler, methods):
            if intrinsic is None:
                depths[callee] = max(depths.get(callee, 0), len(callers))
            elif intrinsic.startswith("_"):
                intrinsics[intrinsic] = None
        callees = sorted(depths, key=lambda callee: -depths[callee])
        return Inlining(tuple(callees), tuple(map(for_intrinsic, intrinsics)))

    def inlined(self, compiler: Compiler) -> dict[Method, set[Method]]:
        """For each method, all that was inlined into it at any depth."""
        below: dict[Method, set[Method]] = {}
        for callers, callee, _ in self._inlined_calls(compiler):
            for caller in callers:
                below.setdefault(caller, set()).add(callee)
        return below

    def code(self, compiler: Compiler, methods: Methods) -> Iterator[CodeBlob]:
        for log in self._logs:
            wanted = (it for it in log.compilations if for_flag(it.method) in methods)
            yield from log.blocks(it for it in wanted if it.jit == compiler).values()

    def _inlined_calls(
        self, compiler: Compiler, roots: Methods | None = None
    ) -> Iterator[tuple[Methods, Method, str | None]]:
        """The callers, the callee and, for an intrinsic, its name. `roots` picks compilations."""
        for log, number, method in self._tasks(compiler):
            task = log.task_numbered(number) if roots is None or for_flag(method) in roots else None
            for stack, call in task.walk() if task else ():
                if call.outcome in ("inlined", "intrinsic"):
                    callers = tuple(for_flag(frame.method) for frame in stack)
                    intrinsic = call.reason if call.outcome == "intrinsic" else None
                    yield callers, for_flag(call.callee), intrinsic
        for callers, callee in graal.inlined_calls(self._folder) if compiler.is_optimizing else ():
            if roots is None or callers[0] in roots:
                yield callers, callee, None

    def _tasks(self, compiler: Compiler | None) -> Iterator[tuple[CompileLog, int, Method]]:
        """With those that gave no code, since the compiler may have crashed or hung in one."""
        for log in self._logs:
            finished = log.index.compilations
            for number in sorted(finished.keys() | log.index.tasks.keys()):
                task = finished.get(number) or log.task_numbered(number)
                if task and (not compiler or (task.tier == TOP_TIER) == compiler.is_optimizing):
                    yield log, number, task.method
