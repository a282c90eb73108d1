"""`python -m tests.lab` installs and caches the large things that the lab tests use."""

import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from tests.lab import debian, graal, jvms, libraries, plugins, sources, windows_python, wine
from tests.lab.cache import ROOT

HOST_PACKAGES = (
    "autoconf",
    "binutils-multiarch",
    "build-essential",
    "chromium",
    "file",
    "gdb",
    "libcapstone-dev",
    "llvm-dev",
    "musl",
    "pax-utils",
    "qemu-user",
    "unzip",
    "wine",
    "wine64",
    "zip",
)


def conda_packages():
    # One after another: micromamba locks its package cache.
    for version in (*jvms.LINUX_VERSIONS, *jvms.NEWEST_VERSIONS):
        jvms.linux_jdk(version)
    for version in jvms.WINDOWS_VERSIONS:
        jvms.windows_jdk(version)
    windows_python.interpreter()
    jvms.conda("newest-python", "python")


def main():
    started = time.monotonic()
    debian.install(*HOST_PACKAGES)
    parts = [
        conda_packages,
        partial(sources.jdk_checkout, 21),
        wine.x64,
        *(partial(jvms.emulated_jvm, target) for target in jvms.EMULATED),
        *(partial(jvms.aarch64_jvm, version) for version in jvms.AARCH64_SUITES),
        *(partial(graal.truffle_flags, version) for version in graal.RELEASES),
        wine.arm64,
        jvms.macos_jre,
        libraries.zig,
        windows_python.packages,
        plugins.fcml,
        plugins.zero_vm,
        partial(plugins.upstream, "llvm"),
    ]
    with ThreadPoolExecutor(3) as pool:
        for future in [pool.submit(part) for part in parts]:
            future.result()
    print(f"The lab is ready in {ROOT} ({time.monotonic() - started:.0f} s)")


if __name__ == "__main__":
    main()
