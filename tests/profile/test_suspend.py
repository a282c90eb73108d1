"""What the sampler for Windows asks of a made-up kernel. The numbers are those of winnt.h."""

import ctypes
import io
import runpy
import struct
import sys
from contextlib import contextmanager
from ctypes import wintypes
from importlib.util import find_spec, module_from_spec
from types import SimpleNamespace

import pytest

from hsdisctl.errors import HsdisctlError, InputError
from hsdisctl.process import standby  # noqa: F401 (it must load as on this system)
from hsdisctl.profile.busy import PERIOD

NAME = "hsdisctl.profile.suspend"
PID, PROCESS, PC, SP = 7, 70, 0x4000, 0x90000


class Windows:
    """kernel32 and ntdll. A thread's handle is its id plus a multiple of 100."""

    def __init__(self):
        self.threads, self.open, self.calls, self.failing = {1: 20, 2: 30}, set(), [], set()
        self.code, self.stack_end, self._opened = b"\x90" * 8, SP + 24, 0
        self.OpenProcess = lambda *arguments: self._open_process(*arguments)

    def _open_process(self, access, is_inherited, pid):
        assert (access, is_inherited) == (0xC10, False)
        self.open.add(PROCESS)
        return PROCESS if pid == PID else None

    def _next_thread(self, process, last, access, attributes, flags, found):
        assert (process.value, access, attributes, flags) == (PROCESS, 0x4A, 0, 0)
        later = [x for x in self.threads if not last or x > last.value % 100]
        if later:
            self._opened += 100
            found._obj.value = self._opened + later[0]
            self.open.add(found._obj.value)
        return not later

    def _times(self, handle, created, ended, kernel, user):
        ticks = self.threads.get(handle.value % 100) or sum(self.threads.values())
        kernel._obj.value, user._obj.value = 999, ticks

    def _suspend(self, handle):
        self.calls.append(f"suspend {handle.value % 100}")
        return -1 if "suspend" in self.failing else 0

    def _context(self, handle, context):
        at = ctypes.cast(context, ctypes.c_void_p).value
        assert (at % 16, ctypes.c_uint32.from_address(at + 48).value) == (0, 0x100003)
        assert at + 1232 <= ctypes.addressof(context._obj) + len(context._obj)
        ctypes.memmove(at + 120, struct.pack("17Q", 0, 1, 2, 3, SP, *range(5, 16), PC), 136)
        return "context" not in self.failing

    def _query(self, process, address, region, size):
        assert (address.value, size.value) == (SP, 48)
        region[0], region[3] = SP - 8, self.stack_end - SP + 8

    def _read(self, process, address, buffer, size, _):
        content = {PC - 7: self.code, SP: b"s" * (self.stack_end - SP)}[address.value]
        assert size.value <= len(content)
        ctypes.memmove(buffer, content, size.value)
        return "read" not in self.failing

    def __getattr__(self, name):
        return {
            "NtGetNextThread": self._next_thread,
            "NtResumeProcess": lambda handle: self.calls.append(f"resume all of {handle.value}"),
            "GetThreadId": lambda handle: handle.value % 100,
            "CloseHandle": lambda handle: self.open.remove(handle.value),
            "GetProcessTimes": self._times,
            "GetThreadTimes": self._times,
            "SuspendThread": self._suspend,
            "ResumeThread": lambda handle: self.calls.append(f"resume {handle.value % 100}"),
            "GetThreadContext": self._context,
            "VirtualQueryEx": self._query,
            "ReadProcessMemory": self._read,
        }[name]


@pytest.fixture
def windows(monkeypatch):
    made = Windows()
    monkeypatch.setattr(ctypes, "WinDLL", lambda name: made, raising=False)
    return made


@pytest.fixture
def suspend(windows, monkeypatch):
    @contextmanager
    def standing_by(*arguments):
        assert arguments == (NAME, PID)
        windows.open.add("standby")
        yield
        windows.open.remove("standby")

    module = module_from_spec(spec := find_spec(NAME))
    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", "win32")
        spec.loader.exec_module(module)
    module.standing_by = standing_by
    return module


def take(suspend, due):
    sampler = suspend.start_sampler(PID, None)
    sampler._threads = SimpleNamespace(due=lambda most: due, pause=0, pay=lambda *_: None)
    return sampler.take(9)


def test_only_the_handles_of_todays_threads_are_open_and_at_last_none(windows, suspend):
    sampler = suspend.start_sampler(PID, "suspend")
    clocks = sampler._clocks
    assert (windows.open, sampler.take(9)) == ({PROCESS, "standby", 101, 202}, [])
    assert (windows.OpenProcess.restype, sampler.period) == (wintypes.HANDLE, PERIOD)
    assert (clocks.of_process(), clocks.of_thread(2)) == pytest.approx((5e-6, 3e-6))
    del windows.threads[1]
    assert (clocks.ids(), clocks.of_thread(1)) == ({2}, None)
    assert windows.open == {PROCESS, "standby", 302}
    sampler.close()
    assert windows.open == set()


@pytest.mark.parametrize(("room", "copied"), [(24, 24), (1 << 20, 63 << 10), (-8, 0)])
def test_a_sample_has_the_registers_and_the_stack_up_to_its_end(room, copied, windows, suspend):
    windows.stack_end = SP + room
    (sample,) = take(suspend, {2: 3, 5: 1})
    assert (sample.thread, sample.stack, sample.weight) == (2, b"s" * copied, 3)
    names = ("rax", "rcx", "rdx", "rbx", "sp", "fp", "rsi", "rdi", "r8", "r15", "pc")
    assert [sample.registers[x] for x in names] == [0, 1, 2, 3, SP, 5, 6, 7, 8, 15, PC]
    assert windows.calls == ["suspend 2", "resume 2"]


@pytest.mark.parametrize("code", ["0a0a0a0a0a0f05c3", "0000000000cd2ec3", "ff14250010fe7fc3"])
def test_a_thread_that_waits_for_the_kernel_gives_no_sample(code, windows, suspend):
    windows.code = bytes.fromhex(code)
    assert (take(suspend, {1: 1}), windows.calls) == ([], ["suspend 1", "resume 1"])


@pytest.mark.parametrize(
    ("failing", "stacks", "calls"), [("suspend", [], 1), ("context", [], 2), ("read", [b""], 2)]
)
def test_whatever_fails_a_suspended_thread_is_resumed(failing, stacks, calls, windows, suspend):
    windows.failing = {failing}
    assert [each.stack for each in take(suspend, {1: 1})] == stacks
    assert windows.calls == ["suspend 1", "resume 1"][:calls]


def test_refusals(suspend):
    with pytest.raises(InputError, match="perf is for Linux"):
        suspend.start_sampler(PID, "perf")
    with pytest.raises(HsdisctlError, match="threads of process 8"):
        suspend.start_sampler(8, None)


@pytest.mark.parametrize(("said", "calls"), [(b"", ["resume all of 70"]), (b"\n", [])])
def test_the_standby_resumes_the_jvm_only_if_hsdisctl_has_died(said, calls, windows, monkeypatch):
    file = find_spec(NAME).origin
    with monkeypatch.context() as patch:
        patch.setattr(sys, "argv", [file, str(PID)])
        patch.setattr(sys, "stdin", SimpleNamespace(buffer=io.BytesIO(said)))
        patch.setattr(sys, "platform", "win32")
        runpy.run_path(file, run_name="__main__")
    assert windows.calls == calls
