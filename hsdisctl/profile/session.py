"""Takes a profile of a JVM that is running, or of a program that it starts."""

import os
import signal
import threading
import time
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import closing, suppress
from importlib import import_module
from pathlib import Path

from msgspec.structs import replace

from hsdisctl import jvm_paths
from hsdisctl.errors import HsdisctlError, InputError
from hsdisctl.jdk.model import Jdk
from hsdisctl.model.recording import Jvm
from hsdisctl.model.samples import Samples
from hsdisctl.process.tree import KILL
from hsdisctl.process.user import GRACE, Ended, attend
from hsdisctl.profile.descendants import Descendants
from hsdisctl.profile.jmh import benchmarks
from hsdisctl.profile.jmh.trials import BenchmarkTrial, LaunchedJvm
from hsdisctl.profile.model import ENOUGH_SAMPLES, Profile, ProfileRequest, StopReason
from hsdisctl.profile.sampled_jvm import SampledJvm
from hsdisctl.progress import SILENT, Progress
from hsdisctl.sources.launched import jmh
from hsdisctl.sources.launched.jmh_report import JmhReport
from hsdisctl.sources.launched.output import Output
from hsdisctl.sources.launched.program import Program, add_options, prepare
from hsdisctl.sources.live.memory import ExitedError, TornError
from hsdisctl.sources.live.running import wait_for_vm
from hsdisctl.sources.live.vm import HotSpotVm

FLAGS = ("-XX:+UnlockDiagnosticVMOptions", "-XX:+DebugNonSafepoints")
"""They make the JVM record the source of every instruction."""

_IDLE_PAUSE = 0.01
_PROGRESS_PAUSE = 0.1
_USUAL_ENDING = 2
_STILL_ENDING = Ended(0, None)


class _Sampling:
    """Runs in a thread of its own, so that Ctrl-C never comes while a JVM's thread is stopped."""

    def __init__(self, request: ProfileRequest) -> None:
        self.jvms: list[SampledJvm] = []
        self.jvm_count = 0
        self.has_killed = False
        self.done: Future[None] = Future()
        self.stop = threading.Event()
        self._request = request
        self._begin = 0.0
        self._thread: threading.Thread | None = None

    def start(self, new_jvms: Callable[[], Iterable[HotSpotVm]], ends_with_jvm: bool) -> None:
        def run() -> None:
            try:
                self._sample(new_jvms, ends_with_jvm)
            except BaseException as error:
                self.done.set_exception(error)
            else:
                self.done.set_result(None)

        self._begin = time.monotonic() + self._request.delay
        self._thread = threading.Thread(target=run, daemon=True)
        self._thread.start()

    def join(self) -> None:
        """Waits for the callbacks of `done` too."""
        if self._thread:
            self._thread.join()

    @property
    def progress(self) -> float:
        """From 0 to 1."""
        request = self._request
        samples = max((each.effective_count for each in self.jvms), default=0)
        by_time = (time.monotonic() - self._begin) / request.duration if request.duration else 0
        return max(by_time, samples / request.samples if request.samples else 0, 0)

    def close(self) -> None:
        for jvm in self.jvms:
            jvm.close()

    def _sample(self, new_jvms: Callable[[], Iterable[HotSpotVm]], ends_with_jvm: bool) -> None:
        self.stop.wait(self._request.delay)
        while not self.stop.is_set():
            for vm in new_jvms():
                try:
                    self.jvms.append(self._attach(vm))
                    self.jvm_count += 1
                except (ExitedError, TornError):
                    vm.process.close()
            running = [each for each in self.jvms if not each.has_exited]
            if ends_with_jvm and not running:
                return
            self.stop.wait(min((each.sampler.pause for each in running), default=_IDLE_PAUSE))
            for jvm in running:
                jvm.collect()
                if jvm.has_exited:
                    self._retire(jvm)
            if self.progress >= 1:
                return

    def _attach(self, vm: HotSpotVm) -> SampledJvm:
        return SampledJvm(vm, self._request)

    def _retire(self, jvm: SampledJvm) -> None:
        """A command may start hundreds of JVMs, and only the busiest is reported."""
        jvm.sampler.close()
        exited = sorted((x for x in self.jvms if x.has_exited), key=lambda x: x.attribution.total)
        for each in exited[:-1]:
            each.close()
            self.jvms.remove(each)


class _ProgramSampling(_Sampling):
    """It keeps the trials of any JMH benchmarks that the program runs."""

    def __init__(self, request: ProfileRequest) -> None:
        super().__init__(request)
        self.pid = 0
        """Of the command itself."""
        self.report_files: set[Path] = set()
        self._trials: list[BenchmarkTrial] = []
        self._unfinished: list[LaunchedJvm] = []

    def trials(self) -> list[BenchmarkTrial]:
        """All of them, once the sampling has ended."""
        for jvm in list(self._unfinished):
            self._finish(jvm)
        return self._trials

    def _attach(self, vm: HotSpotVm) -> SampledJvm:
        self._unfinished.append(LaunchedJvm(vm, self._request))
        return self._unfinished[-1]

    def _retire(self, jvm: SampledJvm) -> None:
        self._finish(next(each for each in self._unfinished if each is jvm))
        super()._retire(jvm)

    def _finish(self, jvm: LaunchedJvm) -> None:
        self._unfinished.remove(jvm)
        self._trials += jvm.finish_trials()
        self.report_files.update(jvm.report_files)


def of_process(pid: int, request: ProfileRequest, progress: Progress = SILENT) -> Profile:
    waiting = [wait_for_vm(pid)]
    with closing(_Sampling(request)) as sampling:
        with progress.step(f"Sampling process {pid}") as report, suppress(KeyboardInterrupt):
            sampling.start(lambda: [waiting.pop()] if waiting else [], ends_with_jvm=True)
            while not wait([sampling.done], _PROGRESS_PAUSE).done:
                report(sampling.progress, 1)
        is_interrupted = not sampling.done.done()
        sampling.stop.set()
        sampling.done.result()
        if not sampling.jvms:
            raise KeyboardInterrupt if is_interrupted else ExitedError(pid)
        (jvm,) = sampling.jvms
        if jvm.has_exited and not is_interrupted:
            return jvm.profile("exited", [f"Process {pid} exited. This is its time until then."])
        return jvm.profile("interrupted" if is_interrupted else "done")


def of_program(
    words: Sequence[str],
    jdk: Jdk,
    request: ProfileRequest,
    on_output: Callable[[bytes], None],
    extra_flags: Sequence[str] = (),
    stdin: int | None = None,
    on_slow_end: Callable[[tuple[Profile, ...]], None] | None = None,
) -> tuple[Profile, ...]:
    """One for each benchmark of a JMH run, or else that of the busiest JVM that it starts.

    If the program is slow to end once it is asked to, `on_slow_end` gets them meanwhile, in another
    thread, and none is returned.
    """
    if jdk.vm != "HotSpot":
        raise InputError(f"{jdk} is not HotSpot, which profile needs.", "Choose one with --jdk.")
    import_module("capstone")  # else the program would run unseen while that loads
    with (
        jvm_paths.scratch_folder() as folder,
        closing(_ProgramSampling(request)) as sampling,
    ):
        program = prepare(words, jdk, folder)
        command, environment = _launch(program, [*FLAGS, *extra_flags])
        output = Output(on_output, FLAGS[-1])
        early: list[Future[None]] = []

        def profiles(ended: Ended, ending: StopReason) -> tuple[Profile, ...]:
            sampling.done.result()
            found = _benchmarks(sampling, output.jmh, ending, request)
            if program.arguments and not (sampling.jvms or ended.status or request.delay):
                jvm = Jvm(jdk.version_text)  # it ran, but ended before it could be read
                found = [Profile(Samples(), jvm, sampling.pid, "none", 0, request.analysed)]
            return tuple(
                replace(
                    each,
                    ending=ending,
                    notes=(*each.notes, *_notes_on_end(sampling, ended, ending)),
                    source_file=program.source_file,
                    is_whole_run=ending == "exited" and not ended.status and not request.delay,
                )
                for each in found or [_busiest(sampling, ended, ending, request)]
            )

        def meanwhile() -> None:
            said = f"the profile follows when the program ends, in {GRACE} s at most"
            if on_slow_end:
                said = f"the program has {GRACE} s to end"
                with ThreadPoolExecutor(1) as pool:  # an error must not spare the program
                    early.append(pool.submit(lambda: on_slow_end(profiles(_STILL_ENDING, "done"))))
            on_output(f"hsdisctl: {said}.\n".encode())

        def follow(pid: int) -> None:
            sampling.pid = pid
            sampling.done.add_done_callback(lambda _: _end(pid, sampling, meanwhile))
            sampling.start(Descendants(pid).new_jvms, ends_with_jvm=False)

        try:
            ended = attend(
                command,
                environment,
                output.from_program,
                stdin=stdin,
                on_start=follow,
                scratch=folder,
            )
        finally:
            is_complete = sampling.done.done()
            sampling.stop.set()
        output.finish()
        sampling.join()
        if not early:
            ending: StopReason = "done" if is_complete else "exited"
            return profiles(ended, "interrupted" if ended.stopped_by else ending)
    early[0].result()
    for note in _notes_on_end(sampling, ended, "done"):
        on_output(f"hsdisctl: {note}\n".encode())
    return ()


def _launch(program: Program, flags: Sequence[str]) -> tuple[list[str], dict[str, str]]:
    """A JMH fork that has options of its own gets ours only through the environment."""
    if not (program.arguments and jmh.drops_flags(program)):
        return program.launch(flags)
    command, environment = program.launch(())
    add_options(environment, "_JAVA_OPTIONS", flags)
    return command, environment


def _end(pid: int, sampling: _Sampling, meanwhile: Callable[[], None]) -> None:
    """Ends the program once the sampling has. A script may not pass a signal on to its JVMs."""

    def remaining() -> set[int]:
        jvms = {jvm.pid for jvm in sampling.jvms if jvm.is_alive()}
        return jvms if sampling.stop.is_set() else {pid, *jvms}

    def ends_within(seconds: float) -> bool:
        deadline = time.monotonic() + seconds
        while remaining() and time.monotonic() < deadline:
            time.sleep(_IDLE_PAUSE)
        return not remaining()

    if sampling.stop.is_set():
        return
    for jvm in sampling.jvms:
        jvm.sampler.close()
    _send(signal.SIGTERM, remaining())
    if not ends_within(min(_USUAL_ENDING, GRACE)):
        meanwhile()
        if not ends_within(GRACE - _USUAL_ENDING):
            sampling.has_killed = True
            _send(KILL, remaining())


def _send(number: int, pids: Iterable[int]) -> None:
    for pid in pids:
        with suppress(OSError):
            os.kill(pid, number)


def _benchmarks(
    sampling: _ProgramSampling, report: JmhReport, ending: StopReason, request: ProfileRequest
) -> list[Profile]:
    """Empty unless JMH came as far as measuring something."""
    trials = sampling.trials()
    if not any(each.profile.seconds for each in trials):
        return []
    if not report.trials:
        report = JmhReport.in_one_of(sampling.report_files)
    # After a delay, the first trials may be missing, so the last cannot be counted out.
    return benchmarks.profiles(trials, report, ending != "exited" and not request.delay)


def _busiest(
    sampling: _ProgramSampling, ended: Ended, ending: StopReason, request: ProfileRequest
) -> Profile:
    jvm = max(sampling.jvms, key=lambda each: each.attribution.total, default=None)
    if ending == "exited" and ended.status and (not jvm or jvm.attribution.total < ENOUGH_SAMPLES):
        raise HsdisctlError(_failure(ended), "Correct what it reported, then run this again.")
    if not jvm:
        raise HsdisctlError(
            "The command ended before hsdisctl could sample a HotSpot JVM.",
            "Give it a shorter --delay, or more work."
            if request.delay
            else "Give it more work. For a JVM that a daemon or a container starts, use --pid.",
        )
    notes = []
    if sampling.jvm_count > 1:
        notes.append(f"The command started {sampling.jvm_count} JVMs. This is the busiest.")
    if sampling.trials():
        notes.append("No measured iteration of JMH was sampled, so this is a whole JVM's profile.")
    return jvm.profile(ending, notes)


def _notes_on_end(sampling: _Sampling, ended: Ended, ending: StopReason) -> list[str]:
    notes = [_failure(ended)] if ending == "exited" and ended.status else []
    if sampling.has_killed:
        notes.append(f"The program did not end within {GRACE} s of being asked to, and was killed.")
    return notes


def _failure(ended: Ended) -> str:
    return f"The program failed, with exit status {ended.status}."
