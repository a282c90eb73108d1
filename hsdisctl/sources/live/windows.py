"""A Windows process, through the calls that Windows has for debuggers."""

import ctypes
import sys
from contextlib import suppress
from ctypes import wintypes
from pathlib import Path

import psutil

from hsdisctl.errors import HsdisctlError
from hsdisctl.sources.live.memory import (
    WORD,
    ExitedError,
    MappedRange,
    NoSuchProcessError,
    ProcessMemory,
)
from hsdisctl.sources.live.started import start_time

assert sys.platform == "win32"

_QUERY_READ_AND_WAIT = 0x0400 | 0x0010 | 0x100000
_ACCESS_DENIED = 5
_ALL_MODULES = 3
_MOST_MODULES = 4096
_LONGEST_PATH = 32768

_kernel = ctypes.WinDLL("kernel32", use_last_error=True)
_kernel.OpenProcess.restype = wintypes.HANDLE
_kernel.ReadProcessMemory.argtypes = (
    wintypes.HANDLE,
    wintypes.LPCVOID,
    wintypes.LPVOID,
    ctypes.c_size_t,
    wintypes.LPVOID,
)


class WindowsProcess(ProcessMemory):
    def __init__(self, pid: int) -> None:
        self.pid = pid
        handle = _kernel.OpenProcess(_QUERY_READ_AND_WAIT, False, pid)
        if not handle and ctypes.get_last_error() == _ACCESS_DENIED:
            raise HsdisctlError(
                f"Windows does not let hsdisctl read process {pid}: it is another user's, "
                "or it is elevated.",
                "Run this again in a terminal that was opened with 'Run as administrator'.",
            )
        if not handle:
            raise NoSuchProcessError(pid)
        self._handle = wintypes.HANDLE(handle)
        self.started = start_time(pid)

    def _read(self, address: int, size: int) -> bytes:
        content = ctypes.create_string_buffer(size)
        if _kernel.ReadProcessMemory(self._handle, address, content, size, None):
            return content.raw
        self._require_alive()
        return b""

    def mappings(self) -> list[MappedRange]:
        modules = (wintypes.HMODULE * _MOST_MODULES)()
        size = wintypes.DWORD()
        if not _kernel.K32EnumProcessModulesEx(
            self._handle, modules, ctypes.sizeof(modules), ctypes.byref(size), _ALL_MODULES
        ):
            self._require_alive()
            return []
        bases = sorted(modules[: size.value // ctypes.sizeof(wintypes.HMODULE)])
        return list(filter(None, map(self._module_at, bases)))

    def local_path(self, path: str) -> Path:
        with suppress(psutil.Error, OSError):
            return Path(psutil.Process(self.pid).cwd(), path)
        return Path(path)

    def close(self) -> None:
        _kernel.CloseHandle(self._handle)

    def _module_at(self, base: int) -> MappedRange | None:
        """None if it has been unloaded since it was listed."""
        module = self._handle, wintypes.HMODULE(base)
        path = ctypes.create_unicode_buffer(_LONGEST_PATH)
        base_size_and_entry = (ctypes.c_size_t * 3)()
        if not _kernel.K32GetModuleFileNameExW(*module, path, len(path)):
            return None
        _kernel.K32GetModuleInformation(*module, base_size_and_entry, 3 * WORD)
        return MappedRange(base, base + base_size_and_entry[1], 0, path.value)

    def _require_alive(self) -> None:
        if _kernel.WaitForSingleObject(self._handle, 0) == 0:
            raise ExitedError(self.pid)
