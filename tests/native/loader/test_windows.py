"""The Windows model against wine's loader, and the rules in which Windows goes further."""

import random

import pytest

from hsdisctl.native.loader.machine import Machine
from hsdisctl.native.loader.process import SimulatedProcess
from hsdisctl.native.loader.results import CandidateOutcome, LoadFailure, LoadState
from tests.lab import jvms, wine
from tests.lab.libraries import build
from tests.native.loader.oracles import on_wine
from tests.native.loader.setups import HTML, Lib, Setup, assert_agreement, assert_expected

P = "bin/server/hsdis.dll"
GOOD = Lib(exports=["entry"])
NEEDS_LLVM = Lib(exports=["entry"], imports={"LLVM-C.dll": ["f"]})
LLVM = Lib(exports=["f"])
X86 = Lib(cpu="x86", exports=["f"])
FORWARDER = Lib(forwards={"f": "real.g"})
MISSING = "missing-dependency"

CASES = {
    "plain": Setup({P: GOOD}, takes=P),
    "absent": Setup({}, "absent", request=P),
    "no entry point": Setup({P: LLVM}),
    "empty file": Setup({P: b""}, "not-a-library"),
    "html page": Setup({P: HTML}, "not-a-library"),
    "cut off": Setup({P: Lib(exports=["entry"], cut_to=1100)}, "not-a-library"),
    "32-bit plugin": Setup({P: X86}, "wrong-architecture"),
    "arm64 plugin": Setup({P: Lib(cpu="aarch64", exports=["f"])}, "wrong-architecture"),
    "path in another case": Setup({"bin/Server2/HSDIS.DLL": GOOD}, request="bin/server2/hsdis.dll"),
    "bare name beside java": Setup({"bin/hsdis.dll": GOOD}, request="hsdis.dll"),
    "bare name beside the jvm": Setup({P: GOOD}, "absent", request="hsdis.dll"),
    "bare name without a suffix": Setup({"x/hsdis.dll": GOOD}, request="hsdis", path=("x",)),
    "dependency missing": Setup({P: NEEDS_LLVM}, MISSING),
    "dependency beside the plugin": Setup({P: NEEDS_LLVM, "bin/server/LLVM-C.dll": LLVM}, MISSING),
    "dependency beside java": Setup({P: NEEDS_LLVM, "bin/LLVM-C.dll": LLVM}),
    "dependency in another case": Setup({P: NEEDS_LLVM, "bin/llvm-c.DLL": LLVM}),
    "dependency with a space in its name": Setup(
        {P: Lib(imports={"my llvm.dll": ["f"]}), "bin/my llvm.dll": LLVM}
    ),
    "java's folder before the working directory": Setup(
        {P: NEEDS_LLVM, "bin/LLVM-C.dll": LLVM, "cwd/LLVM-C.dll": LLVM}, takes="bin/LLVM-C.dll"
    ),
    "working directory before the path": Setup(
        {P: NEEDS_LLVM, "x/LLVM-C.dll": LLVM, "cwd/LLVM-C.dll": LLVM},
        takes="cwd/LLVM-C.dll",
        path=("x",),
    ),
    "system folder before the working directory": Setup(
        {P: Lib(imports={"version.dll": ["VerQueryValueA"]}), "cwd/version.dll": LLVM}
    ),
    "decoy for another cpu": Setup(
        {P: NEEDS_LLVM, "bin/LLVM-C.dll": X86, "x/LLVM-C.dll": LLVM},
        takes="x/LLVM-C.dll",
        path=("x",),
    ),
    "only a decoy": Setup({P: NEEDS_LLVM, "bin/LLVM-C.dll": X86}, "wrong-architecture"),
    "junk ends the search": Setup(
        {P: NEEDS_LLVM, "bin/LLVM-C.dll": HTML, "x/LLVM-C.dll": LLVM}, "not-a-library", path=("x",)
    ),
    "second-level dependency missing": Setup(
        {P: NEEDS_LLVM, "bin/LLVM-C.dll": Lib(exports=["f"], imports={"zstd.dll": ["g"]})}, MISSING
    ),
    "cycle through the plugin": Setup(
        {P: NEEDS_LLVM, "bin/LLVM-C.dll": Lib(exports=["f"], imports={"HSDIS.dll": ["entry"]})}
    ),
    "the jvm is already loaded": Setup({P: Lib(imports={"JVM.dll": ["run"]})}),
    "api set": Setup({P: Lib(imports={"api-ms-win-crt-heap-l1-1-0.dll": ["malloc"]})}),
    "a copy of kernel32 is ignored": Setup(
        {P: Lib(imports={"kernel32.dll": ["Sleep"]}), "cwd/kernel32.dll": LLVM}
    ),
    "function missing": Setup({P: NEEDS_LLVM, "bin/LLVM-C.dll": GOOD}, "missing-symbol"),
    "function missing from the system": Setup(
        {P: Lib(imports={"kernel32.dll": ["NotInWindowsYet"]})}, "missing-symbol"
    ),
    "ordinal": Setup({P: Lib(imports={"a.dll": ["#7"]}), "bin/a.dll": Lib(exports=["#7"])}),
    "ordinal missing": Setup(
        {P: Lib(imports={"a.dll": ["#8"]}), "bin/a.dll": Lib(exports=["#7"])}, "missing-symbol"
    ),
    "delayed dependency missing": Setup(
        {P: Lib(delay_imports={"LLVM-C.dll": ["f"]})}, "missing-dependency, first-call"
    ),
    "delayed function missing": Setup(
        {P: Lib(delay_imports={"LLVM-C.dll": ["f"]}), "bin/LLVM-C.dll": GOOD},
        "missing-symbol, first-call",
    ),
    "forwarded export": Setup(
        {P: NEEDS_LLVM, "bin/LLVM-C.dll": FORWARDER, "cwd/real.dll": Lib(exports=["g"])},
        takes="cwd/real.dll",
    ),
    "forwarded to a missing dll": Setup({P: NEEDS_LLVM, "bin/LLVM-C.dll": FORWARDER}, MISSING),
    "forwarded to a missing function": Setup(
        {P: NEEDS_LLVM, "bin/LLVM-C.dll": FORWARDER, "bin/real.dll": GOOD}, "missing-symbol"
    ),
    "unused forward": Setup(
        {P: NEEDS_LLVM, "bin/LLVM-C.dll": Lib(exports=["f"], forwards={"h": "gone.g"})}
    ),
    "entry point only in a dependency": Setup(
        {P: Lib(imports={"a.dll": ["entry"]}), "bin/a.dll": GOOD}
    ),
}


@pytest.mark.parametrize("name", CASES)
@pytest.mark.lab
def test_named_setup(name, tmp_path):
    assert_agreement(CASES[name], tmp_path, *on_wine(CASES[name], tmp_path, wine.x64(), "x86_64"))


def random_setup(seed):
    rng = random.Random(seed)
    names, folders = ["one", "two", "three", "four"], ["bin", "bin/server", "cwd", "x", "y"]

    def file_name(name):
        return rng.choice([str.lower, str.upper, str.title])(f"{name}.dll")

    def library(name, least):
        needs = rng.sample([other for other in names if other != name], rng.randint(least, 2))
        imports = {file_name(need): [f"in_{need}"] for need in needs}
        delayed = dict([imports.popitem()]) if imports and rng.random() < 0.2 else {}
        exports = [f"in_{name}" if rng.random() < 0.9 else "entry"]
        return Lib(imports=imports, delay_imports=delayed, exports=exports)

    files = {f"{rng.choice(folders)}/hsdis.dll": library("hsdis", 1)}
    for name in names:
        good = library(name, 0)
        for folder in rng.sample(folders, rng.randint(1, 4)):
            files[f"{folder}/{file_name(name)}"] = rng.choices([good, X86, HTML], [16, 3, 1])[0]
    request = rng.choice([None, None, "hsdis.dll"])
    return Setup(files, None, request=request, path=tuple(rng.sample("xy", rng.randint(0, 2))))


@pytest.mark.parametrize("seed", range(15))
@pytest.mark.lab
def test_random_setup(seed, tmp_path):
    setup = random_setup(seed)
    assert_agreement(setup, tmp_path, *on_wine(setup, tmp_path, wine.x64(), "x86_64"))


@pytest.mark.parametrize(
    "name", ["dependency beside the plugin", "dependency beside java", "decoy for another cpu"]
)
@pytest.mark.lab
def test_on_arm64(name, tmp_path):
    setup = CASES[name]
    assert_agreement(setup, tmp_path, *on_wine(setup, tmp_path, wine.arm64(), "aarch64"))


def java(root, machine=None, target="aarch64-windows", **jvm_options):
    launcher = build(root / "bin/java.exe", target, program=True, body="void start(void) {}")
    jvm = build(root / "bin/server/jvm.dll", target, **jvm_options)
    return SimulatedProcess.java(machine or Machine.foreign("windows"), launcher, jvm)


# Only wine has the system's own DLLs to look into.
NEED_A_SYSTEM = ("system folder before the working directory", "function missing from the system")


@pytest.mark.parametrize("name", [name for name in CASES if name not in NEED_A_SYSTEM])
def test_named_setup_without_wine(name, tmp_path):
    setup = CASES[name]
    setup.write(tmp_path, "x86_64", "windows")
    path = ";".join(str(tmp_path / folder) for folder in setup.path)
    machine = Machine("windows", None, {"PATH": path}, tmp_path / "cwd")
    process = java(tmp_path, machine, "x86_64-windows", exports=["run"])
    assert_expected(setup, tmp_path, process.load(setup.request_in(tmp_path)))


@pytest.mark.parametrize(("name", "found"), [("entry", True), ("f", False)])
def test_a_lookup_stays_within_the_dll(name, found, tmp_path):
    build(tmp_path / "bin/LLVM-C.dll", "x86_64-windows", exports=["f"])
    NEEDS_LLVM.write(tmp_path / P, "x86_64", "windows")
    assert java(tmp_path, target="x86_64-windows").load(tmp_path / P).provides(name) == found


def test_missing_llvm_on_a_foreign_arm64_jdk(tmp_path):
    imports = {"KERNEL32.dll": ["Sleep"], "LLVM-C.dll": ["LLVMCreateDisasm"]}
    plugin = build(tmp_path / P, "aarch64-windows", imports=imports)

    load = java(tmp_path).load(plugin)

    (problem,) = load.problems
    assert (problem.cause, problem.name) == (LoadFailure.MISSING_DEPENDENCY, "LLVM-C.dll")
    assert (problem.needed_by, problem.supplier) == (plugin, "LLVM")
    assert [(tried.place.text, tried.outcome) for tried in problem.candidates] == [
        (str(tmp_path / "bin/LLVM-C.dll"), CandidateOutcome.ABSENT),
        ("C:\\Windows\\System32\\LLVM-C.dll", CandidateOutcome.UNSEEN),
        ("C:\\Windows\\System\\LLVM-C.dll", CandidateOutcome.UNSEEN),
        ("C:\\Windows\\LLVM-C.dll", CandidateOutcome.UNSEEN),
        (".\\LLVM-C.dll", CandidateOutcome.UNSEEN),
        ("%PATH%\\LLVM-C.dll", CandidateOutcome.UNSEEN),
    ]
    assert [library.state for library in load.library.dependencies] == [
        LoadState.ASSUMED,
        LoadState.FAILED,
    ]


def test_visual_cpp_runtime_is_assumed_only_if_the_jvm_needs_it_too(tmp_path):
    imports = {"VCRUNTIME140.dll": ["memcpy"], "MSVCP140.dll": ["f"]}
    plugin = build(tmp_path / P, "aarch64-windows", imports=imports)

    (problem,) = java(tmp_path, imports={"vcruntime140.dll": ["memset"]}).load(plugin).problems

    assert problem.name == "MSVCP140.dll"
    assert problem.supplier == "the Microsoft Visual C++ Redistributable"


def test_known_dll_beats_a_copy_beside_java(tmp_path):
    build(tmp_path / "bin/shell32.dll", "aarch64-windows")
    library = java(tmp_path).load("Shell32.dll").library
    assert (library.state, library.candidates[0].place.rule) == (LoadState.ASSUMED, "KnownDLLs")


def test_x64_jdk_on_arm64_takes_hybrid_dlls_but_not_plain_arm64_ones(tmp_path):
    hybrid_map = '__attribute__((section(".a64xrm"))) int redirections = 1;'
    system32 = tmp_path / "c/windows/system32"
    build(system32 / "hybrid.dll", "aarch64-windows", body=hybrid_map)
    build(system32 / "native.dll", "aarch64-windows")
    process = java(tmp_path, Machine.foreign("windows", tmp_path / "c"), "x86_64-windows")

    assert process.load("hybrid.dll").succeeds
    assert "an x64 JDK needs x64 DLLs" in process.load("native.dll").problems[0].message


def test_32_bit_jdk_is_redirected_to_syswow64(tmp_path):
    build(tmp_path / "c/Windows/System32/a.dll", "x86_64-windows")
    wanted = build(tmp_path / "c/Windows/SysWOW64/a.dll", "x86-windows")
    process = java(tmp_path, Machine.foreign("windows", tmp_path / "c"), "x86-windows")
    assert process.load("a.dll").library.path == wanted


def test_forwards_that_go_round_in_a_circle(tmp_path):
    build(tmp_path / "bin/a.dll", "aarch64-windows", forwards={"f": "b.f"})
    build(tmp_path / "bin/b.dll", "aarch64-windows", forwards={"f": "a.f"})
    plugin = build(tmp_path / P, "aarch64-windows", imports={"a.dll": ["f"]})
    assert [problem.symbols for problem in java(tmp_path).load(plugin).problems] == [("f",)]


@pytest.mark.lab
def test_real_jdk_in_a_wine_prefix():
    home = jvms.windows_jdk(21)
    machine = Machine.foreign("windows", wine.x64().prefix)
    process = SimulatedProcess.java(machine, home / "bin/java.exe", home / "bin/server/jvm.dll")

    load = process.load("JAVA.DLL")

    assert (process.startup_problems, load.problems) == ((), ())
    assert load.library.path == home / "bin/java.dll"
    assert load.provides("Java_java_lang_Object_getClass")
