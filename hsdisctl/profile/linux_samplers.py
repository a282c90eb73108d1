"""Starts the best sampler that the kernel allows, and says why it refuses another."""

import errno
import resource

from hsdisctl.errors import HsdisctlError, InputError
from hsdisctl.profile.perf import PerfSampler
from hsdisctl.profile.ptrace import PtraceSampler
from hsdisctl.profile.sampler import Sampler, SamplerName
from hsdisctl.sources.live import linux

_PARANOID = "kernel.perf_event_paranoid"
_USUAL_PARANOIA = 2
_REASONS = {
    errno.EPERM: "it is not permitted, as under a container's seccomp filter",
    errno.ENODEV: "it has no such events, as in a gVisor sandbox",
    errno.EMFILE: "it takes a file for each thread and CPU, which is more than ulimit -n allows",
}


def start_sampler(pid: int, wanted: SamplerName | None) -> Sampler:
    if wanted == "suspend":
        raise InputError("The sampler suspend is for Windows.", "Leave --sampler out.")
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    notes: tuple[str, ...] = ()
    if wanted != "ptrace":
        try:
            return PerfSampler(pid)
        except OSError as error:
            refused = f"The kernel refused perf_event_open ({_why_not_perf(error)})"
        if wanted:
            raise HsdisctlError(
                f"{refused}.", f"Leave --sampler out, or run it as root: {linux.sudo_command()}"
            )
        notes = (f"{refused}, so the samples come from brief thread stops.",)
    try:
        sampler = PtraceSampler(pid)
    except PermissionError:
        raise HsdisctlError(
            f"The kernel does not let hsdisctl stop the threads of process {pid}: a debugger holds "
            "them, or ptrace is forbidden here.",
            f"Detach the debugger, or run it as root: {linux.sudo_command()}",
        ) from None
    sampler.notes = notes
    return sampler


def _why_not_perf(error: OSError) -> str:
    paranoia = linux.setting(_PARANOID) or 0
    if error.errno == errno.EACCES and paranoia > _USUAL_PARANOIA:
        return f"{_PARANOID} is {paranoia}"
    return _REASONS.get(error.errno or 0) or error.strerror or str(error)
