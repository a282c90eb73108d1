"""A cold `llvm` build for Windows ARM64, beside LLVM's own CMake build of the same libraries.

The peer is given every advantage: unpacking is not counted, its TableGen is unoptimised, which is
the quickest overall, and it links no plugin.
"""

import json
import os
import resource
import time
from contextlib import contextmanager
from pathlib import Path

from hsdisctl.jdk import manifest
from hsdisctl.plugin.recipes.hosts import Host
from hsdisctl.plugin.recipes.plan import plan_build
from hsdisctl.plugin.recipes.request import BuildRequest
from hsdisctl.plugin.recipes.unpack import unpack
from hsdisctl.target import parse_target
from tests.bench.timing import HSDISCTL, Budget, Comparison
from tests.lab import debian, sources
from tests.lab.cache import run

TARGET = "aarch64-windows"
LIBRARIES = [f"LLVMAArch64{part}" for part in ("Info", "Desc", "Disassembler")]
LEFT_OUT = [f"-DLLVM_INCLUDE_{part}=OFF" for part in ("TESTS", "BENCHMARKS", "EXAMPLES", "DOCS")]
LEFT_OUT += ["-DLLVM_INCLUDE_RUNTIMES=OFF", "-DLLVM_ENABLE_BINDINGS=OFF"]
HOUR = 3600


def benchmarks(bench):
    debian.install("cmake", "ninja-build")
    arguments = ["--recipe", "llvm", "--target", TARGET, *sources.options(llvm=sources.llvm())]
    run(HSDISCTL, "fetch", "--recipe", "llvm", *sources.options(llvm=sources.llvm()))
    with stopwatch() as ours:
        built = json.loads(run(HSDISCTL, "build", *arguments, "--offline", "--json", timeout=HOUR))
    source = unpack_llvm(bench.folder / "source")
    with stopwatch() as peer:
        build_with_cmake(source, bench.folder)
    name = f"Cold `build --recipe llvm --target {TARGET}`"
    size = Path(built["path"]).stat().st_size / 1e6
    yield Comparison(f"{name}, CPU", ours["cpu"], "CMake and Ninja", peer["cpu"], goal=0.5)
    yield Comparison(f"{name}, wall", ours["wall"], "CMake and Ninja", peer["wall"])
    yield Budget("The DLL of `--recipe llvm`", size, 5, "MB")


@contextmanager
def stopwatch():
    def now():
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return {"cpu": usage.ru_utime + usage.ru_stime, "wall": time.perf_counter()}

    start, spent = now(), {}
    yield spent
    spent.update({clock: value - start[clock] for clock, value in now().items()})


def unpack_llvm(folder):
    """The parts that the MSVC plan unpacks, so this also shows that CMake finds them enough."""
    windows = parse_target("x86_64-windows")
    given = {"llvm": sources.llvm()}
    request = BuildRequest(
        windows, manifest.rows()[-1], "jdk-llvm", sources=given, host=Host(windows)
    )
    source = next(each for each in plan_build(request).sources if each.name == "llvm")
    unpack([(source, folder)], lambda done, total: None)
    return folder / "llvm"


def build_with_cmake(source, folder):
    zig = next(Path(os.environ["HSDISCTL_HOME"]).glob("tools/zig-*/zig"))
    environment = os.environ | {"ZIG_GLOBAL_CACHE_DIR": str(folder / "zig-cache")}
    wrappers = {
        "C_COMPILER": f"cc -target {TARGET}-gnu",
        "CXX_COMPILER": f"c++ -target {TARGET}-gnu",
        "AR": "ar",
        "RANLIB": "ranlib",
        "RC_COMPILER": "rc",
    }
    for name, command in wrappers.items():
        (folder / name).write_text(f'#!/bin/sh\nexec "{zig}" {command} "$@"\n')
        (folder / name).chmod(0o755)

    def cmake(name, settings, targets):
        common = ["-GNinja", "-DCMAKE_BUILD_TYPE=Release", "-DLLVM_TARGETS_TO_BUILD=AArch64"]
        options = {"env": environment, "timeout": 3 * HOUR}
        run("cmake", "-S", source, "-B", folder / name, *common, *LEFT_OUT, *settings, **options)
        run("ninja", "-C", folder / name, *targets, **options)

    cmake("host", ["-DCMAKE_CXX_FLAGS_RELEASE=-O0 -DNDEBUG"], ["llvm-min-tblgen", "llvm-tblgen"])
    cross = [
        *(f"-DCMAKE_{name}={folder / name}" for name in wrappers),
        "-DCMAKE_SYSTEM_NAME=Windows",
        f"-DLLVM_HOST_TRIPLE={TARGET}-gnu",
        f"-DLLVM_NATIVE_TOOL_DIR={folder / 'host/bin'}",
        "-DLLVM_INCLUDE_TOOLS=OFF",
        "-DLLVM_INCLUDE_UTILS=OFF",
    ]
    cmake("target", cross, LIBRARIES)
