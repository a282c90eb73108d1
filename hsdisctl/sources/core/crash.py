"""A core's failure, with the facts that a crash report would state."""

from contextlib import suppress

from msgspec.structs import replace

from hsdisctl.listing import Crash, Instruction, Options
from hsdisctl.listing.crash import hs_err
from hsdisctl.listing.crash.fault import crash_in_memory
from hsdisctl.listing.crash.frames import CompileTask, CrashFrame
from hsdisctl.listing.crash.machine import CrashedHost
from hsdisctl.listing.crash.report import CrashReport, Thread
from hsdisctl.listing.hotspot.hexrows import HexRows
from hsdisctl.model import compilers
from hsdisctl.model.isa.cpus import CPUS
from hsdisctl.sources.core.failure import FailedState, failed_thread
from hsdisctl.sources.core.memory import CoreMemory
from hsdisctl.sources.core.signals import Signal
from hsdisctl.sources.core.stacks import ThreadStack, ThreadStacks
from hsdisctl.sources.live.heaps import Nmethod
from hsdisctl.sources.live.memory import TornError
from hsdisctl.sources.live.metadata import Metadata
from hsdisctl.sources.live.reader import Reader
from hsdisctl.sources.live.tables import UnknownLayoutError
from hsdisctl.sources.live.threads import JavaThread

_AROUND_PC = 256
"""Bytes on each side, as in a report."""
_X86_NAMES = {"sp": "rsp", "fp": "rbp", "pc": "rip"}
_REPORTED_CPUS = {"x86_64": "amd64"}


class CrashReader:
    def __init__(self, memory: CoreMemory, reader: Reader, stacks: ThreadStacks) -> None:
        self._memory = memory
        self._reader = reader
        self._vm = reader.vm
        self._stacks = stacks

    def read(self, failure: FailedState, options: Options) -> Crash:
        report, cpu = self._report(failure), self._vm.cpu
        if not failure.fault:
            if not failure.stop:  # only its stack can show that it had no fault
                self._memory.word(failure.registers["sp"])
            return Crash(report, cpu)
        pc = failure.registers["pc"]
        method = self._method_at(pc, options)
        top, *callers = report.native_frames
        top = replace(top, entry=method[0].address) if method else self._with_offset(top, pc)
        report = replace(report, frame=top, native_frames=(top, *callers))
        report = self._with_fault(report, failure.fault, pc)
        return crash_in_memory(report, CPUS[cpu], self._code_around(pc), method, options)

    def _report(self, failure: FailedState) -> CrashReport:
        """What holds whether the thread faulted or ended the process itself."""
        vm, core, registers = self._vm, self._memory.core, dict(failure.registers)
        if vm.cpu == "x86_64":
            registers |= {name: registers[ours] for ours, name in _X86_NAMES.items()}
        java_thread = self._stacks.thread_at(registers["sp"])
        stack = self._stacks.of_failed(failure.registers, java_thread)
        task = self._compile_task(java_thread) if java_thread else None
        names = (each.name for each in self._memory.libraries())
        musl = next((each for each in names if each.startswith("ld-musl")), None)
        return CrashReport(
            is_core=True,
            jdk=vm.version,
            pid=core.pid,
            signal=core.signal.name if core.signal else None,
            has_aborted=not failure.fault,
            stop=failure.stop,
            registers=registers,
            native_frames=stack.native_frames,
            java_frames=stack.java_frames,
            is_stack_cut=not stack.is_whole,
            nearest=stack.nearest,
            thread=self._thread(java_thread, stack, is_compiling=bool(task)),
            compile_task=task,
            machine=CrashedHost("linux", _REPORTED_CPUS.get(vm.cpu, vm.cpu), musl=musl),
            skips_verification=vm.flags.get("BytecodeVerificationRemote") == "false",
        )

    def _with_fault(self, report: CrashReport, signal: Signal, pc: int) -> CrashReport:
        mapped = self._memory.mapping_at(signal.address or 0)
        is_wild_jump = signal.address == pc
        return replace(
            report,
            signal=signal.name,
            signal_code=signal.code,
            was_sent=signal.sender is not None,
            sender=signal.sender,
            pc=pc,
            dump_pc=pc,
            fault_address=signal.address,
            fault_mapping=mapped[0].path if mapped else None,
            return_library=self._library_at_sp(report.registers["sp"]) if is_wild_jump else None,
            operation=hs_err.operation(None, report.registers),
        )

    def _with_offset(self, frame: CrashFrame, pc: int) -> CrashFrame:
        """`addr2line` takes that offset."""
        found = self._memory.mapping_at(pc)
        if not (found and frame.library):
            return frame
        return replace(frame, text=frame.text.replace("]", f"+{pc - found[1].base:#x}]", 1))

    def _library_at_sp(self, sp: int) -> str | None:
        with suppress(TornError):
            caller = self._memory.word(sp)
            found = self._vm.cpu == "x86_64" and self._memory.mapping_at(caller)
            return found[1].name if found and self._is_code(caller) else None
        return None

    def _thread(self, java: JavaThread | None, stack: ThreadStack, is_compiling: bool) -> Thread:
        if java:
            bounds = java.stack.start, java.stack.stop
            return Thread("compiler" if is_compiling else "java", None, bounds, java.state)
        name = ""
        with suppress(TornError):
            if address := failed_thread(self._reader):
                name = self._memory.string(self._vm.tables.get("NamedThread::_name", address))
        return hs_err.own_thread(name, stack.native_frames)

    def _compile_task(self, thread: JavaThread) -> CompileTask | None:
        """Only a compiler's thread has this field, and then it points into the thread's stack."""
        tables = self._vm.tables
        with suppress(TornError, UnknownLayoutError):
            if (environment := tables.get("CompilerThread::_env", thread.address)) in thread.stack:
                read = tables.reader("CompileTask::_method", "CompileTask::_comp_level")
                method, tier = read(tables.get("ciEnv::_task", environment))
                compiler = compilers.at_tier(tier, compilers.at_top_tier(self._vm.flags))
                named = replace(Metadata(self._vm).method(method), loader=None, signature=None)
                return CompileTask(compiler.name, named)
        return None

    def _is_code(self, address: int) -> bool:
        """After a wild jump, the bytes at pc may be the program's data."""
        if address in self._reader.code_cache:
            return True
        segment = self._memory.core.segment_at(address)  # gcore has none for a file's clean pages
        is_executable = not segment or (segment.is_executable and not segment.is_writable)
        found = self._memory.mapping_at(address)
        return bool(is_executable and found and self._memory.first_page(found[1]))

    def _code_around(self, pc: int) -> HexRows:
        found = self._memory.mapping_at(pc)
        bounds = found[0] if found else self._memory.core.segment_at(pc)
        if bounds and self._is_code(pc):
            start, end = max(pc - _AROUND_PC, bounds.start), min(pc + _AROUND_PC, bounds.end)
            with suppress(TornError):
                return HexRows({start: bytearray(self._memory.read(start, end - start))})
        return HexRows()

    def _method_at(self, pc: int, options: Options) -> tuple[Instruction, ...]:
        blob = self._reader.code_cache.blob_at(pc)
        if not (isinstance(blob, Nmethod) and blob.tier):
            return ()
        block = self._reader.block(blob, Metadata(self._vm), options.syntax)
        return block.instructions if block else ()
