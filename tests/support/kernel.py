"""What the kernel lets this user do, found by trying it. Tests ask with `pytest.mark.needs`."""

import os
import subprocess
import sys
from functools import cache

import pytest

_PRELUDE = """
import ctypes, os, platform, struct, subprocess, sys
libc = ctypes.CDLL(None, use_errno=True)
def check(result):
    if result < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
child = subprocess.Popen("cat", stdin=subprocess.PIPE)  # it ends with its input
"""
_OPEN_PERF_EVENT = """
call = {"x86_64": 298, "ppc64le": 319}.get(platform.machine(), 241)
user_cpu_clock = struct.pack("II32xQ16x", 1, 64, 0x60)
check(libc.syscall(call, ctypes.create_string_buffer(user_cpu_clock), child.pid, -1, -1, 0))
"""
_SEIZE_CHILD = "check(libc.ptrace(0x4206, child.pid, None, None))"
_READ_SIBLING = """
reader = [sys.executable, "-c", f"open('/proc/{{child.pid}}/{file}').close()"]
sys.exit(subprocess.run(reader).returncode)
"""
_CHANGE_USER = "os.setgroups([]); os.setuid(65534)"
_MOUNT = """
mount = ["unshare", "--mount", "--pid", "--fork", "mount", "-t", "tmpfs", "none", "/tmp"]
sys.exit(subprocess.run(mount).returncode)
"""
_DUMP_CORE = """
import resource, tempfile
resource.setrlimit(resource.RLIMIT_CORE, (resource.RLIM_INFINITY,) * 2)
pattern = open("/proc/sys/kernel/core_pattern").read().strip()
assert "core" in pattern and not set(pattern) & set("|@/"), f"core_pattern is {pattern}"
with tempfile.TemporaryDirectory() as folder:
    subprocess.run(["sh", "-c", "kill -ABRT $$"], cwd=folder)
    assert os.listdir(folder), "none was written"
"""

# They share no code with the product, so that a fault there cannot turn into a skip.
_PROBES = {
    "perf": ("open a perf event", _OPEN_PERF_EVENT),
    "ptrace": ("stop its own child", _SEIZE_CHILD),
    "siblings": ("read a process that it did not start", _READ_SIBLING.format(file="mem")),
    "mappings": ("list another's libraries", _READ_SIBLING.format(file="maps")),
    "cores": ("leave a core in its folder", _DUMP_CORE),
    "root": ("change its user", _CHANGE_USER),
    "mount": ("mount a file system", _MOUNT),
}


@cache
def refusal(need):
    """Why a test with this need cannot run here, or None. `sampler` is perf or ptrace."""
    if need == "sampler":
        return refusal("perf") and refusal("ptrace")
    action, probe = _PROBES[need]
    command = [sys.executable, "-c", _PRELUDE + probe]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    if not result.returncode:
        return None
    return f"the kernel does not let a process {action} ({result.stderr.splitlines()[-1]})"


def pytest_configure(config):
    needs = ", ".join([*_PROBES, "sampler"])
    config.addinivalue_line("markers", f"needs(*needs): skips where the kernel refuses: {needs}")


@pytest.hookimpl(trylast=True)  # once -m and -k have chosen
def pytest_collection_modifyitems(items):
    """With HSDISCTL_TEST_CHECK_SKIPS, a test that would skip runs all the same, and must fail."""
    for item in items:
        needs = (need for marker in item.iter_markers("needs") for need in marker.args)
        if not (reason := next(filter(None, map(refusal, needs)), None)):
            continue
        if os.environ.get("HSDISCTL_TEST_CHECK_SKIPS"):
            item.add_marker(pytest.mark.xfail(reason=reason, strict=True))
        else:
            item.add_marker(pytest.mark.skip(reason=reason))
