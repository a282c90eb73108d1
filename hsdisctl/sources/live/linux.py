"""A Linux process, through /proc. That reaches into containers too."""

import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath

from msgspec.structs import replace

from hsdisctl import process
from hsdisctl.errors import HsdisctlError
from hsdisctl.sources.live.memory import (
    ExitedError,
    MappedRange,
    NoSuchProcessError,
    ProcessMemory,
)
from hsdisctl.sources.live.started import start_time

_PTRACE_SCOPE = "kernel.yama.ptrace_scope"


class LinuxProcess(ProcessMemory):
    def __init__(self, pid: int) -> None:
        try:
            # `top -H` shows the ids of threads, and /proc answers to those too.
            status = Path(f"/proc/{pid}/status").read_bytes()
            self.pid = int(status.partition(b"\nTgid:")[2].split()[0])
            # The descriptor stays with this process, even if its pid goes to another.
            self._memory = os.open(f"/proc/{pid}/mem", os.O_RDONLY)
        except (FileNotFoundError, ProcessLookupError):
            raise NoSuchProcessError(pid) from None
        except PermissionError:
            raise (refusal(pid) if _has_memory(pid) else NoSuchProcessError(pid)) from None
        self.started = start_time(self.pid)

    def _read(self, address: int, size: int) -> bytes:
        try:
            content = os.pread(self._memory, size, address)
        except OSError:
            return b""
        if not content:
            raise ExitedError(self.pid)
        return content

    def mappings(self) -> list[MappedRange]:
        try:
            return list(mappings_of(self.pid))
        except OSError:  # whoever may read its memory may read this, until it ends
            raise ExitedError(self.pid) from None

    def thread_name(self, thread: int) -> str:
        with suppress(OSError):
            return Path(f"/proc/{self.pid}/task/{thread}/comm").read_text("latin-1").rstrip("\n")
        return ""

    def local_path(self, path: str) -> Path:
        return local_path(self.pid, path)

    def close(self) -> None:
        os.close(self._memory)


def mappings_of(pid: int) -> Iterator[MappedRange]:
    """Those that have a name. A large JVM has thousands of others."""
    root = _root_of(pid)
    for line in Path(f"/proc/{pid}/maps").read_bytes().splitlines():
        span, _, offset, _, _, *path = line.split(maxsplit=5)
        if path:
            start, end = span.split(b"-")
            mapped = MappedRange.of_kernel(int(start, 16), int(end, 16), int(offset, 16), path[0])
            yield replace(mapped, path=_below(root, mapped.path))


def local_path(pid: int, path: str) -> Path:
    """The plain path where it means the same file here, since that outlasts the process."""
    with suppress(OSError):
        folder = _below(_root_of(pid), str(Path(f"/proc/{pid}/cwd").readlink()))
        path = str(PurePosixPath(folder, path))
    inside = Path(f"/proc/{pid}/root", path.lstrip("/"))
    with suppress(OSError, ValueError):
        if inside.samefile(path):
            return Path(path)
    return inside


def setting(name: str) -> int | None:
    """A kernel setting, by its name for sysctl."""
    try:
        return int(Path("/proc/sys", *name.split(".")).read_text())
    except OSError:
        return None


def sudo_command() -> str:
    """This very command. It names the interpreter, since sudo does not search the user's PATH."""
    return process.quote(["sudo", sys.executable, "-m", "hsdisctl", *sys.argv[1:]])


def refusal(pid: int) -> HsdisctlError:
    """Why the kernel keeps this process from reading or stopping that one."""
    scope = setting(_PTRACE_SCOPE)
    refused = f"The kernel does not let hsdisctl read process {pid}"
    if scope == 3:
        return HsdisctlError(
            f"{refused}: {_PTRACE_SCOPE} is 3, which holds for root too, until the next boot.",
            "Use `hsdisctl asm METHOD -- JAVA_ARGS`, which reads the JVM's own log.",
        )
    if os.geteuid() == 0:
        # Where that setting is on, the JVM's own user is refused too.
        needed = f", which it needs since {_PTRACE_SCOPE} is {scope}" if scope else ""
        own_user = "" if scope else " or as the JVM's own user"
        return HsdisctlError(
            f"{refused}, even as root. Root here lacks the capability CAP_SYS_PTRACE{needed}.",
            f"Run hsdisctl on the container's host{own_user}, "
            "or start the container with --cap-add SYS_PTRACE.",
        )
    if not _is_ours(pid):
        reason = "it runs as another user or group, or with capabilities"
    elif scope:
        reason = f"{_PTRACE_SCOPE} is {scope}"
    else:
        reason = "a security module or a user namespace shields it"
    return HsdisctlError(f"{refused}: {reason}.", f"Run it as root: {sudo_command()}")


def _root_of(pid: int) -> str:
    """After a chroot, the kernel gives the process's paths as they are outside."""
    return str(Path(f"/proc/{pid}/root").readlink())


def _below(root: str, path: str) -> str:
    return (path.removeprefix(root) or "/") if f"{path}/".startswith(f"{root}/") else path


def _has_memory(pid: int) -> bool:
    """The kernel also refuses a process that is ending."""
    with suppress(OSError):
        return b"\nVmSize:" in Path(f"/proc/{pid}/status").read_bytes()
    return False


def _is_ours(pid: int) -> bool:
    """The kernel gives root the files of a process that has changed its rights."""
    with suppress(OSError):
        owner = Path(f"/proc/{pid}/mem").stat()
        return (owner.st_uid, owner.st_gid) == (os.getuid(), os.getgid())
    return False
