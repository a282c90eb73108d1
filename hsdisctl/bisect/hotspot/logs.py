"""What a run's compile logs say. A command that starts several JVMs leaves several."""

import shutil
from collections.abc import Iterator
from functools import cached_property
from itertools import filterfalse
from pathlib import Path

from hsdisctl.bisect.hotspot import switches
from hsdisctl.bisect.hotspot.flags import COMMAND, NO_VM_OUTPUT, QUIET
from hsdisctl.bisect.model import Inlining, Methods
from hsdisctl.listing import CodeBlob
from hsdisctl.listing.hotspot.headers import unescape
from hsdisctl.model.compilers import TOP_TIER, Compiler
from hsdisctl.model.java.method import Method
from hsdisctl.model.java.spellings import for_flag
from hsdisctl.sources.logs.compilelog import is_closed
from hsdisctl.sources.logs.compilelog.log import CompileLog

_HEAD = 1 << 20


def logging_flags(folder: Path, printed: Methods) -> list[str]:
    """Flags for a log with every flag, every compilation and the code of the `printed` methods."""
    return [
        *NO_VM_OUTPUT,
        "-XX:+LogCompilation",
        "-XX:+PrintFlagsFinal",
        f"-XX:LogFile={folder / 'jit-%p.log'}",
        *([QUIET] if printed else []),
        *(f"{COMMAND}print,{method}" for method in printed),
    ]


class Logs:
    """They are read on demand, since those of a run that passed are seldom needed."""

    def __init__(self, folder: Path) -> None:
        self._paths = list(folder.glob("jit-*.log"))
        # A killed JVM leaves parts of its log in the system's temporary folder.
        for path in filterfalse(is_closed, self._paths):
            for file in CompileLog(path).thread_files:
                shutil.move(file, folder)

    @cached_property
    def _logs(self) -> list[CompileLog]:
        return sorted(map(CompileLog, self._paths), key=lambda log: log.jvm.started)

    def home(self) -> Path | None:
        """Of the JVM that was started last."""
        return self._logs[-1].jvm.home if self._logs else None

    def flags(self) -> list[dict[str, switches.Flag]]:
        """Of each JVM, oldest first."""
        found = []
        for log in self._logs:
            with log.path.open(encoding="utf-8", errors="replace") as file:
                found.append(switches.read_flags(unescape(file.read(_HEAD))))
        return [flags for flags in found if flags]

    def compiled(self, compiler: Compiler | None) -> Methods:
        """Latest first."""
        methods = dict.fromkeys(method for _, _, method in reversed(list(self._tasks(compiler))))
        return tuple(dict.fromkeys(map(for_flag, methods)))

    def inlining(self, compiler: Compiler, methods: Methods) -> Inlining:
        depths: dict[Method, int] = {}
        intrinsics: dict[str, None] = {}
        for log, number, method in self._tasks(compiler):
            task = log.task_numbered(number) if for_flag(method) in methods else None
            for place, call in task.walk() if task else ():
                if call.outcome == "inlined":
                    callee = for_flag(call.callee)
                    depths[callee] = max(depths.get(callee, 0), len(place))
                elif call.outcome == "intrinsic" and call.reason.startswith("_"):
                    intrinsics[call.reason] = None
        callees = sorted(depths, key=lambda callee: -depths[callee])
        return Inlining(tuple(callees), tuple(map(switches.for_intrinsic, intrinsics)))

    def inlined(self, compiler: Compiler) -> dict[Method, set[Method]]:
        """For each method, all that was inlined into it at any depth."""
        below: dict[Method, set[Method]] = {}
        for log, number, _ in self._tasks(compiler):
            task = log.task_numbered(number)
            for place, call in task.walk() if task else ():
                for site in place if call.outcome in ("inlined", "intrinsic") else ():
                    below.setdefault(for_flag(site.method), set()).add(for_flag(call.callee))
        return below

    def code(self, compiler: Compiler, methods: Methods) -> Iterator[CodeBlob]:
        for log in self._logs:
            wanted = (it for it in log.compilations if for_flag(it.method) in methods)
            yield from log.blocks(it for it in wanted if it.jit == compiler).values()

    def _tasks(self, compiler: Compiler | None) -> Iterator[tuple[CompileLog, int, Method]]:
        """With those that gave no code, since the compiler may have crashed or hung in one."""
        for log in self._logs:
            finished = log.index.compilations
            for number in sorted(finished.keys() | log.index.tasks.keys()):
                task = finished.get(number) or log.task_numbered(number)
                if task and (
                    not compiler or (task.tier == TOP_TIER) == (compiler.tier == TOP_TIER)
                ):
                    yield log, number, task.method
