"""One JVM while it is being sampled."""

import errno
import resource
import time
from collections.abc import Sequence

from hsdisctl.errors import HsdisctlError
from hsdisctl.profile.attribution import Attribution
from hsdisctl.profile.model import Profile, ProfileRequest, StopReason
from hsdisctl.profile.perf import PerfSampler
from hsdisctl.profile.ptrace import PtraceSampler
from hsdisctl.profile.sampler import Sampler, SamplerName
from hsdisctl.sources.live import linux
from hsdisctl.sources.live.memory import ExitedError, TornError
from hsdisctl.sources.live.reader import Reader
from hsdisctl.sources.live.vm import HotSpotVm

_PARANOID = "kernel.perf_event_paranoid"
_USUAL_PARANOIA = 2


class SampledJvm:
    """Closing it closes the JVM's `process` too."""

    def __init__(self, vm: HotSpotVm, request: ProfileRequest) -> None:
        self.pid = vm.process.pid
        self.has_exited = False
        self._vm = vm
        self._request = request
        self.attribution = Attribution(Reader(vm), request.syntax)
        try:
            self.sampler, self._notes = _start_sampler(self.pid, request.sampler)
        except HsdisctlError:
            self._require_alive()  # the kernel also refuses a process that is ending
            raise
        self._started = self._last = time.monotonic()

    def collect(self) -> None:
        """The samples of a JVM's last moment are dropped: nothing is left to name them by."""
        samples = self.sampler.take()
        self._last = time.monotonic()
        try:
            self._require_alive()
            self.attribution.add(samples)
        except ExitedError:
            self.has_exited = True
        except TornError:  # the JVM is shutting down
            pass

    def profile(self, ending: StopReason, notes: Sequence[str] = ()) -> Profile:
        return Profile(
            self.attribution.samples(),
            self.attribution.jvm,
            self.pid,
            self.sampler.name,
            self._last - self._started,
            self._request.analysed,
            ending,
            self.sampler.lost,
            self.sampler.unsampled_share,
            (*self._notes, *notes),
        )

    def close(self) -> None:
        self.sampler.close()
        self._vm.process.close()

    def _require_alive(self) -> None:
        self._vm.process.read(self._vm.library.base, 1)


def _start_sampler(pid: int, wanted: SamplerName | None) -> tuple[Sampler, tuple[str, ...]]:
    """With a note for the user if perf was refused, so that ptrace stands in."""
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))  # files for each thread
    notes: tuple[str, ...] = ()
    if wanted != "ptrace":
        try:
            return PerfSampler(pid), ()
        except OSError as error:
            refused = f"The kernel refused perf_event_open ({_why_not_perf(error)})"
        if wanted:
            raise HsdisctlError(
                f"{refused}.", f"Leave --sampler out, or run it as root: {linux.sudo_command()}"
            )
        notes = (f"{refused}, so the samples come from brief thread stops.",)
    try:
        return PtraceSampler(pid), notes
    except PermissionError:
        raise _cannot_stop(pid) from None


def _why_not_perf(error: OSError) -> str:
    paranoia = linux.setting(_PARANOID) or 0
    if error.errno == errno.EACCES and paranoia > _USUAL_PARANOIA:
        return f"{_PARANOID} is {paranoia}"
    if error.errno == errno.EPERM:
        return "it is not permitted, as under a container's seccomp filter"
    return error.strerror or str(error)


def _cannot_stop(pid: int) -> HsdisctlError:
    return HsdisctlError(
        f"The kernel does not let hsdisctl stop the threads of process {pid}: a debugger holds "
        "them, or ptrace is forbidden here.",
        f"Detach the debugger, or run it as root: {linux.sudo_command()}",
    )
