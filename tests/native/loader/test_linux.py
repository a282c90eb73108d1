"""The glibc and musl models against those loaders themselves."""

import random
from dataclasses import replace

import pytest

from hsdisctl.native.loader.machine import Machine
from hsdisctl.native.loader.process import SimulatedProcess
from tests.lab.libraries import build
from tests.native.loader.oracles import on_linux
from tests.native.loader.setups import (
    FOLDER,
    HTML,
    Lib,
    Link,
    Setup,
    assert_agreement,
    assert_expected,
)

P = "lib/hsdis.so"
GOOD = Lib(exports=["entry"])
PLAIN = Lib()
NEEDS_A = Lib("liba.so")
ARM = Lib(cpu="aarch64")
X, Y = "$ORIGIN/../x", "$ORIGIN/../y"
CALLS_F = Lib(imports={"liba.so": ["f"]})
WANTS_V2 = Lib(imports={"liba.so": ["f@V2"]})
MISSING = "missing-dependency"
LATE_SYMBOL = "missing-symbol, first-call"


def case(files, expected="ok", takes=None, musl=None, **options):
    """`musl` is the outcome there, where it differs: (expected, takes)."""
    setup = Setup(files, expected, takes, **options)
    on_musl = replace(setup, expected=musl[0], takes=musl[1]) if musl else setup
    return {"linux": setup, "linux-musl": on_musl}


OK = ("ok", None)
CASES = {
    "plain": case({P: GOOD}, takes=P),
    "absent": case({}, "absent", request=P),
    "broken link": case({P: Link("gone")}, "absent"),
    "link to itself": case({P: Link("hsdis.so")}, "absent"),
    "empty file": case({P: b""}, "not-a-library"),
    "html page": case({P: HTML}, "not-a-library"),
    "folder": case({P: FOLDER}, "not-a-library"),
    "cut off in its headers": case({P: Lib(cut_to=100)}, "not-a-library"),
    "arm64 plugin": case({P: ARM}, "wrong-architecture"),
    "32-bit plugin": case({P: Lib(cpu="x86")}, "wrong-architecture"),
    "a dll renamed": case({P: Lib(system="windows")}, "wrong-architecture"),
    "bare name nowhere": case({"x/hsdis.so": GOOD}, "absent", request="hsdis.so"),
    "bare name on the path": case({"x/hsdis.so": GOOD}, request="hsdis.so", path=("y", "x")),
    "bare name in the working directory": case(
        {"cwd/hsdis.so": GOOD}, "absent", request="hsdis.so"
    ),
    "empty path entry": case(
        {"cwd/hsdis.so": GOOD}, request="hsdis.so", path=("", "y"), musl=("absent", None)
    ),
    "bare name by the launcher's rpath": case(
        {"bin/hsdis.so": GOOD}, request="hsdis.so", launcher={"rpath": ["$ORIGIN"]}
    ),
    "bare name by the launcher's runpath": case(
        {"bin/hsdis.so": GOOD},
        "absent",
        request="hsdis.so",
        launcher={"runpath": ["$ORIGIN"]},
        musl=OK,
    ),
    "bare name by the jvm's runpath": case(
        {"lib/x/hsdis.so": GOOD}, request="hsdis.so", jvm={"runpath": [X]}, musl=("absent", None)
    ),
    "name in the wrong case": case({"x/HSDIS.so": GOOD}, "absent", request="hsdis.so", path=("x",)),
    "missing dependency": case({P: NEEDS_A}, MISSING),
    "missing second-level dependency": case(
        {P: NEEDS_A, "x/liba.so": Lib("libb.so")}, MISSING, path=("x",)
    ),
    "dependency beside the plugin": case({"x/hsdis.so": NEEDS_A, "x/liba.so": PLAIN}, MISSING),
    "dependency beside the jvm": case({P: NEEDS_A, "lib/server/liba.so": PLAIN}, MISSING, musl=OK),
    "origin in braces": case({P: Lib("liba.so", runpath=["${ORIGIN}/../x"]), "x/liba.so": PLAIN}),
    "origin of a link is the link's folder": case(
        {P: Link("../y/z/real.so"), "y/z/real.so": Lib("liba.so", rpath=[X]), "x/liba.so": PLAIN}
    ),
    "unknown token in rpath": case(
        {P: Lib("liba.so", rpath=["$LIB", X]), "x/liba.so": PLAIN}, musl=(MISSING, None)
    ),
    "lib token": case(
        {P: Lib("liba.so", rpath=["$ORIGIN/$LIB"]), "lib/lib/x86_64-linux-gnu/liba.so": PLAIN},
        musl=(MISSING, None),
    ),
    "relative rpath": case({P: Lib("liba.so", rpath=["sub"]), "cwd/sub/liba.so": PLAIN}),
    "origin in a needed name": case(
        {P: Lib(f"{X}/liba.so"), "x/liba.so": PLAIN}, musl=(MISSING, None)
    ),
    "relative needed name": case({P: Lib("sub/liba.so"), "cwd/sub/liba.so": PLAIN}),
    "rpath is inherited": case(
        {P: Lib("liba.so", rpath=[X]), "x/liba.so": Lib("libb.so"), "x/libb.so": PLAIN}
    ),
    "runpath is not inherited": case(
        {P: Lib("liba.so", runpath=[X]), "x/liba.so": Lib("libb.so"), "x/libb.so": PLAIN},
        MISSING,
        musl=OK,
    ),
    "with both tags, runpath wins": case(
        {P: Lib("liba.so", rpath=[X], runpath=[Y]), "x/liba.so": PLAIN, "y/liba.so": PLAIN},
        takes="y/liba.so",
    ),
    "with both tags, rpath is not inherited": case(
        {P: Lib("liba.so", rpath=[X], runpath=[Y]), "y/liba.so": Lib("libb.so")}
        | {"x/libb.so": PLAIN},
        MISSING,
    ),
    "launcher's rpath serves the plugin": case(
        {P: NEEDS_A, "x/liba.so": PLAIN}, launcher={"rpath": [X]}
    ),
    "any runpath hides the launcher's rpath": case(
        {P: Lib("liba.so", runpath=[Y]), "x/liba.so": PLAIN},
        MISSING,
        launcher={"rpath": [X]},
        musl=OK,
    ),
    "jvm's rpath does not serve the plugin": case(
        {P: NEEDS_A, "lib/x/liba.so": PLAIN}, MISSING, jvm={"rpath": [X]}
    ),
    "rpath against the path": case(
        {P: Lib("liba.so", rpath=[X]), "x/liba.so": PLAIN, "y/liba.so": PLAIN},
        takes="x/liba.so",
        path=("y",),
        musl=("ok", "y/liba.so"),
    ),
    "runpath against the path": case(
        {P: Lib("liba.so", runpath=[X]), "x/liba.so": PLAIN, "y/liba.so": PLAIN},
        takes="y/liba.so",
        path=("y",),
    ),
    "decoy for another cpu": case(
        {P: NEEDS_A, "x/liba.so": ARM, "y/liba.so": PLAIN},
        takes="y/liba.so",
        path=("x", "y"),
        musl=("wrong-architecture", None),
    ),
    "big-endian decoy": case(
        {P: NEEDS_A, "x/liba.so": Lib(cpu="s390x"), "y/liba.so": PLAIN},
        path=("x", "y"),
        musl=("wrong-architecture", None),
    ),
    "only a decoy": case({P: NEEDS_A, "x/liba.so": ARM}, "wrong-architecture", path=("x",)),
    "junk ends the search": case(
        {P: NEEDS_A, "x/liba.so": HTML, "y/liba.so": PLAIN}, "not-a-library", path=("x", "y")
    ),
    "a broken link does not": case(
        {P: NEEDS_A, "x/liba.so": Link("gone"), "y/liba.so": PLAIN}, path=("x", "y")
    ),
    "cycle": case(
        {P: NEEDS_A, "x/liba.so": Lib("libb.so"), "x/libb.so": NEEDS_A},
        takes="x/libb.so",
        path=("x",),
    ),
    "one file under two names": case(
        {P: Lib("liba.so", "libb.so"), "x/liba.so": PLAIN, "x/libb.so": Link("liba.so")},
        path=("x",),
    ),
    "soname of a loaded library": case(
        {P: Lib("liba.so", "libb.so"), "x/liba.so": Lib(soname="libb.so")},
        path=("x",),
        musl=(MISSING, None),
    ),
    "the jvm's copy wins": case(
        {P: Lib(imports={"liba.so": ["&f"]}, rpath=[Y]), "lib/x/liba.so": PLAIN}
        | {"y/liba.so": Lib(exports=["f"])},
        "missing-symbol",
        jvm={"imports": {"liba.so": []}, "runpath": [X]},
    ),
    "entry point in a dependency": case({P: NEEDS_A, "x/liba.so": GOOD}, path=("x",)),
    "function present": case({P: CALLS_F, "x/liba.so": Lib(exports=["f"])}, path=("x",)),
    "function in a sysv hash table": case(
        {P: Lib(imports={"liba.so": ["&f"]})}
        | {"x/liba.so": Lib(exports=["f"], linker_flags=["--hash-style=sysv"])},
        path=("x",),
    ),
    "function missing": case({P: CALLS_F, "x/liba.so": PLAIN}, LATE_SYMBOL, path=("x",)),
    "function missing, bound now": case(
        {P: Lib(imports={"": ["f"]}, linker_flags=["-z", "now"])}, "missing-symbol"
    ),
    "variable missing": case(
        {P: Lib(imports={"": ["*f"]})}, "missing-symbol", musl=(LATE_SYMBOL, None)
    ),
    "address missing": case({P: Lib(imports={"": ["&f"]})}, "missing-symbol"),
    "weak symbol missing": case({P: Lib(body="__attribute__((weak)) extern f; int *p = &f;")}),
    "symbol from the jvm": case({P: Lib(imports={"": ["&run"]})}),
    "symbol from a sibling": case(
        {P: Lib("liba.so", "libb.so"), "x/liba.so": Lib(imports={"": ["&f"]})}
        | {"x/libb.so": Lib(exports=["f"])},
        path=("x",),
    ),
    "version present": case({P: WANTS_V2, "x/liba.so": Lib(exports=["f@V2"])}, path=("x",)),
    "version missing": case(
        {P: WANTS_V2, "x/liba.so": Lib(exports=["f@V1"])}, "missing-version", path=("x",), musl=OK
    ),
    "symbol under another version": case(
        {P: Lib(imports={"liba.so": ["&f@V2"]}), "x/liba.so": Lib(exports=["f@V1", "g@V2"])},
        "missing-symbol",
        path=("x",),
        musl=OK,
    ),
    "library without versions": case({P: WANTS_V2, "x/liba.so": Lib(exports=["f"])}, path=("x",)),
    "system library": case({P: Lib(imports={"libz.so.1": ["&inflate"]})}, musl=(MISSING, None)),
    "no default folders": case({P: Lib("libz.so.1", linker_flags=["-z", "nodefaultlib"])}, MISSING),
    "built for musl": case({P: Lib(system="linux-musl")}, "wrong-libc", musl=OK),
    "built for glibc": case({P: Lib(system="linux")}, musl=("wrong-libc, warning", None)),
    "needs glibc's loader": case(
        {P: Lib("ld-linux-x86-64.so.2", system="linux")}, musl=("wrong-libc", None)
    ),
    "needs a symbol of glibc's": case(
        {P: Lib(system="linux", imports={"libc.so.6": ["&gnu_get_libc_version"]})},
        musl=("wrong-libc", None),
    ),
}


@pytest.mark.parametrize("system", ["linux", "linux-musl"])
@pytest.mark.parametrize("name", CASES)
@pytest.mark.lab
def test_named_setup(name, system, tmp_path):
    setup = CASES[name][system]
    assert_agreement(setup, tmp_path, *on_linux(setup, tmp_path, system))


NEED_X86_64_LINUX = (
    "a dll renamed",
    "needs glibc's loader",
    "lib token",
    "system library",
    "needs a symbol of glibc's",
)
C_LIBRARIES = {"linux": "libc.so.6", "linux-musl": "ld-musl-arm.so.1"}


@pytest.mark.parametrize("system", C_LIBRARIES)
@pytest.mark.parametrize("name", [name for name in CASES if name not in NEED_X86_64_LINUX])
def test_named_setup_in_a_small_sysroot(name, system, tmp_path):
    """The outcomes that the real loaders confirm above, for a CPU that needs no gcc."""
    setup, target, sysroot = CASES[name][system], f"arm-{system}", tmp_path / "sysroot"
    setup.write(tmp_path, "arm", system)
    build(sysroot / "lib" / C_LIBRARIES[system], "arm-linux", libc=False)
    if system == "linux":  # where the lab has it too
        build(sysroot / "lib/libz.so.1", "arm-linux", libc=False)
    program = {"program": True, "body": "void start(void) {}"}
    launcher = build(tmp_path / "bin/java", target, **program, **setup.launcher)
    jvm = build(tmp_path / "lib/server/libjvm.so", target, exports=["run"], **setup.jvm)
    path = ":".join(folder and f"../{folder}" for folder in setup.path)
    machine = Machine(system, sysroot, {"LD_LIBRARY_PATH": path}, tmp_path / "cwd")

    load = SimulatedProcess.java(machine, launcher, jvm).load(setup.request_in(tmp_path))

    assert_expected(setup, tmp_path, load)


def random_setup(seed):
    """Up to four libraries that need each other, with copies and decoys in three folders."""
    rng = random.Random(seed)
    names, folders = ["liba.so", "libb.so", "libc2.so", "libd.so"], ["x", "y", "z"]

    def search_path(prefix="$ORIGIN/.."):
        chosen = [f"{prefix}/{folder}" for folder in rng.sample(folders, rng.randint(1, 3))]
        return rng.choice([{}, {"rpath": chosen}, {"rpath": chosen}, {"runpath": chosen}])

    def library(name, least):
        needs = rng.sample([other for other in names if other != name], rng.randint(least, 2))
        imports = {need: [rng.choice(["", "&", "*"]) + f"in_{need[3]}"] for need in needs}
        exports = [f"in_{name[3]}"] if rng.random() < 0.9 else []
        return Lib(imports=imports, exports=exports, soname=name, **search_path())

    files = {f"{rng.choice(folders)}/hsdis.so": library("hsdis.so", 1)}
    for name in names:
        good = library(name, 0)
        for folder in rng.sample(folders, rng.randint(1, 3)):
            files[f"{folder}/{name}"] = rng.choices([good, ARM, HTML, Link("gone")], [24, 2, 1, 1])[
                0
            ]
    return Setup(
        files,
        None,
        request=rng.choice([None, None, "hsdis.so"]),
        path=tuple(rng.sample(folders, rng.randint(0, 3))),
        launcher=rng.choice([{}, {"rpath": [X, Y]}, {"runpath": [Y, X]}]),
        jvm=rng.choice([{}, {"rpath": ["$ORIGIN/../../z"]}, {"runpath": ["$ORIGIN/../../z"]}]),
    )


@pytest.mark.parametrize("system", ["linux", "linux-musl"])
@pytest.mark.parametrize("seed", range(20))
@pytest.mark.lab
def test_random_setup(seed, system, tmp_path):
    setup = random_setup(seed)
    assert_agreement(setup, tmp_path, *on_linux(setup, tmp_path, system))
