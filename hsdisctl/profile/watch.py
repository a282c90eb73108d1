"""One JVM while it is being sampled."""

import errno
import resource
import time
from collections.abc import Sequence

from hsdisctl.errors import HsdisctlError
from hsdisctl.profile import summary
from hsdisctl.profile.model import Profile, StopReason
from hsdisctl.profile.perf import PerfSampler
from hsdisctl.profile.request import ProfileRequest
from hsdisctl.profile.sampler import Sampler, SamplerName
from hsdisctl.profile.stops import StopSampler
from hsdisctl.profile.tally import Tally
from hsdisctl.sources.live import linux
from hsdisctl.sources.live.memory import ExitedError, TornError
from hsdisctl.sources.live.reader import Reader
from hsdisctl.sources.live.vm import HotSpotVm

_PARANOID = "kernel.perf_event_paranoid"
_USUAL_PARANOIA = 2


class Watch:
    """It owns the JVM's `process`."""

    def __init__(self, vm: HotSpotVm, request: ProfileRequest) -> None:
        self.pid = vm.process.pid
        self.has_exited = False
        self._vm = vm
        self._request = request
        self.tally = Tally(Reader(vm), request.syntax)
        try:
            self._sampler, self._notes = _start_sampler(self.pid, request.sampler)
        except HsdisctlError:
            self._require_alive()  # the kernel also refuses a process that is ending
            raise
        self._started = self._last = time.monotonic()

    @property
    def pause(self) -> float:
        return self._sampler.pause

    def collect(self) -> None:
        """The samples of a JVM's last moment are dropped: nothing is left to name them by."""
        samples = self._sampler.take()
        self._last = time.monotonic()
        try:
            self._require_alive()
            self.tally.add(samples)
        except ExitedError:
            self.has_exited = True
        except TornError:  # it is taking itself apart
            pass

    def stop(self) -> None:
        self._sampler.close()

    def profile(self, ending: StopReason, notes: Sequence[str] = ()) -> Profile:
        tally = self.tally
        methods = tuple(summary.methods(tally, self._request.analysed))
        return Profile(
            self.pid,
            tally.jvm,
            self._sampler.name,
            self._last - self._started,
            ending,
            tally.total,
            self._sampler.lost,
            self._sampler.unsampled_share,
            methods,
            tuple(summary.inlined(tally)),
            tuple(summary.others(tally)),
            (*self._notes, *notes),
        )

    def close(self) -> None:
        self.stop()
        self._vm.process.close()

    def _require_alive(self) -> None:
        self._vm.process.read(self._vm.library.base, 1)


def _start_sampler(pid: int, wanted: SamplerName | None) -> tuple[Sampler, tuple[str, ...]]:
    """With a note if it is the second choice."""
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))  # some for each thread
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
        return StopSampler(pid), notes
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
