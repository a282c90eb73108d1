"""The whole account of a load on each system, with records that stand for libraries."""

import os
from pathlib import Path
from types import SimpleNamespace

import pytest
from msgspec.structs import replace

from hsdisctl.native.binary.record import Binary, Import, Need, NotABinaryError
from hsdisctl.native.loader import dyld, machine, process, search
from hsdisctl.native.loader.machine import Machine
from hsdisctl.native.loader.process import SimulatedProcess
from hsdisctl.target import parse_target

FORMATS = {"linux": "elf", "linux-musl": "elf", "macos": "macho", "windows": "pe"}


class Disk:
    def __init__(self, root, system):
        self.root, self.system, self.records = root, system, {}
        self.launcher, self.jvm = self.add("bin/java"), self.add("jdk/server/jvm")
        self.add("lib/libc.so.6" if system == "linux" else "lib/ld-musl-x86_64.so.1")

    def add(self, name, *needs, imports=(), exports=(), forwards=(), **facts):
        (path := self.root / name).parent.mkdir(parents=True, exist_ok=True)
        path.touch()
        symbols = SimpleNamespace(
            imports=lambda: imports,
            defines=lambda name, version: (
                f"{name}@{version}" in exports or (not version and name in exports)
            ),
            forwarded_to=dict(forwards).get,
        )
        needed = tuple(Need(x) if isinstance(x, str) else x for x in needs)
        usual = {
            "format": FORMATS[self.system],
            "cpu": "x86_64",
            "system": self.system,
            "is_library": True,
        }
        self.records[path] = Binary(path, symbols=symbols, needed=needed, **usual | facts)
        return path

    def read(self, path, cpu=None):
        if isinstance(found := self.records[path], OSError):
            raise NotABinaryError(path, "cannot be read") from found
        return found

    def java(self, is_seen=True, **environment):
        there = Machine(self.system, self.root if is_seen else None, environment)
        return SimulatedProcess.java(there, self.launcher, self.jvm)

    def searched(self, request, **environment):
        """Where the last library of the load was sought."""
        *_, (_, last) = self.java(**environment).load(request).library.walk()
        return [x.place.text.removeprefix(str(self.root)) for x in last.candidates]

    def problems(self, request, **environment):
        return [f"{x.effect}: {x.message}" for x in self.java(**environment).load(request).problems]


@pytest.fixture
def disk_of(tmp_path, monkeypatch):
    def disk(system):
        made = Disk(tmp_path, system)
        for module in (process, search):
            monkeypatch.setattr(module, "read_binary", made.read)
        return made

    return disk


def folders(paths):
    return " ".join(os.path.dirname(each) for each in paths)  # noqa: PTH120


GLIBCS = "/lib64 /usr/lib64 /lib /usr/lib"


@pytest.mark.parametrize(
    ("plugin", "middle", "expected"),
    [
        ({"rpath": ("/p",)}, {"rpath": ("$ORIGIN/m",)}, f"/env/m /p /java /env {GLIBCS}"),
        ({"rpath": ("/p",)}, {"rpath": ("/m",), "runpath": ("/run",)}, f"/env /run {GLIBCS}"),
        ({"rpath": ("/p",), "runpath": ("/run",)}, {}, f"/java /env {GLIBCS}"),
        ({}, {"skips_system_folders": True}, "/java /env"),
        (
            {},
            {"runpath": ("${ORIGIN}/../a/..", "/env", "/$LIB")},
            "/env  /lib64 /usr/lib64 /lib /usr/lib",
        ),
    ],
)
def test_glibcs_order(plugin, middle, expected, disk_of):
    disk = disk_of("linux")
    disk.add("bin/java", rpath=("/java",))
    disk.add("jdk/server/jvm", rpath=("/jvm",))
    disk.add("env/m.so", "x.so", **middle)
    assert (
        folders(disk.searched(disk.add("p.so", "m.so", **plugin), LD_LIBRARY_PATH="/env")).replace(
            " / ", "  "
        )
        == expected
    )


def test_musl_inherits_both_kinds_of_path_but_not_for_dlopen(disk_of):
    disk = disk_of("linux-musl")
    disk.add("bin/java", rpath=("/java", ""))
    disk.add("jdk/server/jvm", rpath=("/jvm",))
    disk.add("env/m.so", "n.so", rpath=("/ignored",), runpath=("$ORIGIN/m",))
    disk.add("env/n.so", "x.so", rpath=("/n", "/$LIB"))
    plugin, own = disk.add("p.so", "m.so", rpath=("/p",)), "/java /lib /usr/local/lib /usr/lib"
    assert (
        folders(disk.searched(plugin, LD_LIBRARY_PATH="/env"))
        == f"/jdk/server /jdk /env /env/m /p {own}"
    )
    assert folders(disk.searched("x.so")) == f"/jdk/server /jdk {own}"
    disk.add("bin/java", interpreter="/own/ld.so")
    assert disk.searched("libm.so.6") == ["/own/ld.so"]


@pytest.mark.parametrize(
    ("system", "bad", "outcome"),
    [
        ("linux", {"cpu": "arm"}, "passed-over"),
        ("linux", {"format": "pe"}, "refused"),
        ("linux", {"is_library": False}, "refused"),
        ("linux", PermissionError(), "passed-over"),
        ("linux", OSError(), "refused"),
        ("linux-musl", {"cpu": "arm"}, "refused"),
        ("linux-musl", PermissionError(), "passed-over"),
        ("macos", {"is_library": False}, "passed-over"),
        ("windows", {"cpu": "arm"}, "passed-over"),
        ("windows", {"is_library": False}, "refused"),
    ],
)
def test_which_unusable_files_end_a_search(system, bad, outcome, disk_of):
    disk = disk_of(system)
    first, second = disk.add("a/x.y", **bad if isinstance(bad, dict) else {}), disk.add("b/x.y")
    if isinstance(bad, OSError):
        disk.records[first] = bad
    load = disk.java(
        LD_LIBRARY_PATH="/a:/b", DYLD_LIBRARY_PATH="/a::/b", PATH=r'"C:\a";;C:\b'
    ).load("x.y")
    assert [x.outcome for x in load.library.candidates if x.place.path == first] == [outcome]
    assert load.library.path == (None if outcome == "refused" else second)


def test_the_first_unusable_file_explains_a_failure(disk_of):
    disk = disk_of("linux")
    first = disk.add("lib64/x.so", cpu="arm", other_cpus=("x86",))
    disk.add("lib/x.so", cpu="s390x")
    (problem,) = disk.java().load(disk.add("p.so", "x.so")).problems
    assert (problem.path, problem.message) == (
        first,
        "p.so needs x.so, which is for arm and x86, not x86_64.",
    )


def test_what_cannot_be_seen_is_not_called_absent(disk_of):
    disk = disk_of("linux")
    assert disk.problems("x.so") == ["stops-load: x.so is not where the loader looks."]
    assert disk.problems("x.so", is_seen=False) == [
        "stops-load: x.so is not where the loader looks, as far as can be seen from here."
    ]
    disk.add("jdk/server/jvm", "odd.so")
    java = disk.java(is_seen=False)
    assert (java.startup_problems, java.load("odd.so").library.state) == ((), "assumed")
    assert java.load("libm.so.6").library.state == "assumed"
    assert [
        x.outcome
        for x in disk.java(False, LD_LIBRARY_PATH="/a").load("libm.so.6").library.candidates
    ] == ["unseen", "assumed"]


def test_a_broken_link_is_called_so(disk_of):
    disk = disk_of("linux")
    (disk.root / "link").symlink_to("gone")
    reasons = [
        disk.java().load(disk.root / x).library.candidates[0].reason for x in ("link", "gone")
    ]
    assert reasons == ["is a broken link", "does not exist"]


@pytest.mark.parametrize(
    ("system", "state"), [("linux", "already-loaded"), ("linux-musl", "failed")]
)
def test_only_glibc_knows_a_library_by_its_soname(system, state, disk_of):
    disk = disk_of(system)
    load = disk.java().load(disk.add("p.so", "known.so", soname="known.so"))
    assert load.library.dependencies[0].state == state


def test_two_names_of_one_file_are_one_library_from_then_on(disk_of):
    disk = disk_of("linux")
    real = disk.add("own/a.so", "b.so")
    os.link(real, disk.add("own/b.so").with_name("new"))
    (disk.root / "own/new").replace(disk.root / "own/b.so")
    load = disk.java().load(disk.add("p.so", "$ORIGIN/own/a.so", "b.so", runpath=("/own",)))
    assert [(x.state, x.path) for _, x in load.library.walk()][1:] == [
        ("found", real),
        *[("already-loaded", real)] * 2,
    ]


@pytest.mark.parametrize(
    ("system", "offered", "expected"),
    [
        ("linux", {"versions": {"V1"}}, ["stops-load: p.so needs V2, which a.so does not have."]),
        (
            "linux",
            {"versions": {"V2"}, "exports": ["f"]},
            ["stops-load: p.so needs f, which a.so does not have."],
        ),
        ("linux", {"exports": ["f@V2"]}, []),
        ("linux-musl", {"versions": {"V1"}, "exports": ["f"]}, []),
        ("linux-musl", {}, ["first-call: p.so needs f, which a.so does not have."]),
    ],
)
def test_only_glibc_checks_versions(system, offered, expected, disk_of):
    disk = disk_of(system)
    disk.add("lib/a.so", **offered)
    plugin = disk.add(
        "p.so", Need("a.so", ("V2",)), imports=[Import("f", "a.so", "V2", deferrable=True)]
    )
    assert disk.problems(plugin) == expected


def test_an_elf_symbol_may_come_from_any_library_even_an_unseen_one(disk_of):
    disk = disk_of("linux")
    disk.add("jdk/server/jvm", exports=["of_jvm"])
    disk.add("a.so", exports=["entry"])
    imports = [
        Import("of_jvm", "$ORIGIN/a.so"),
        Import("free"),
        Import("bound", "$ORIGIN/a.so"),
        Import("of_libc", "libc.so.6"),
    ]
    load = disk.java(is_seen=False).load(
        disk.add("p.so", "$ORIGIN/a.so", "libc.so.6", imports=imports)
    )
    assert [(x.symbols, x.path, x.needed_by.name) for x in load.problems] == [
        (("bound",), disk.root / "a.so", "p.so")
    ]
    assert (load.provides("entry"), load.provides("of_jvm")) == (True, False)


@pytest.mark.parametrize(
    ("system", "other", "effect", "message"),
    [
        ("linux", "libc.musl-x86_64.so.1", "stops-load", "a.so is built for musl, not glibc."),
        ("linux-musl", "libc.so.6", "warning", "a.so is built for glibc, not musl."),
    ],
)
def test_the_other_c_library_is_one_problem(system, other, effect, message, disk_of):
    disk = disk_of(system)
    disk.add("lib/a.so", other, "gone.so")
    problems = disk.java().load(plugin := disk.add("p.so", "a.so")).problems
    assert {(x.effect, x.message, x.needed_by) for x in problems} == {
        (effect, message, plugin),
        (
            "stops-load",
            "a.so needs gone.so, which is not where the loader looks.",
            disk.root / "lib/a.so",
        ),
    }


def test_the_launcher_does_not_restart_if_its_jvm_comes_first(disk_of):
    disk = disk_of("linux")
    disk.add("old/lib/server/libjvm.so")
    path = f"{disk.jvm.parent}:/old/lib/server"
    assert {x.rule for x in disk.java(LD_LIBRARY_PATH=path).search_folders()} == {
        "LD_LIBRARY_PATH",
        "system folder",
    }


@pytest.mark.parametrize(
    ("need", "facts", "environment", "expected"),
    [
        (
            "@rpath/s/x",
            {"rpath": ("@loader_path/a", "@executable_path/b", "/c")},
            {},
            "/own/a/s /bin/b/s /c/s /jvm/s /usr/local/lib /usr/lib",
        ),
        ("@loader_path/x", {"sdk_version": 14}, {"DYLD_LIBRARY_PATH": "/env"}, "/env /own"),
        ("/opt/x", {"sdk_version": 13}, {}, "/opt /usr/local/lib /usr/lib"),
        ("/opt/x", {"sdk_version": 14}, {"DYLD_FALLBACK_LIBRARY_PATH": "/last"}, "/opt /last"),
        ("x", {"rpath": ("/c",), "sdk_version": 14}, {"DYLD_LIBRARY_PATH": "/env"}, "/env ."),
        ("/usr/lib/libSystem.B.dylib", {}, {}, "/usr/lib"),
    ],
)
def test_dylds_order(need, facts, environment, expected, disk_of):
    disk = disk_of("macos")
    disk.add("jdk/server/jvm", rpath=("/jvm",))
    assert folders(disk.searched(disk.add("own/p", need, **facts), **environment)) == expected


def test_what_dyld_tries_for_dlopen(disk_of):
    disk = disk_of("macos")
    disk.add("jdk/server/jvm", rpath=("/jvm",))
    assert folders(disk.searched("x")) == "/jvm /usr/lib . /usr/local/lib"
    assert folders(disk.searched(disk.root / "own/x")) == "/own"
    assert disk.java().load("libSystem.B.dylib").library.candidates[-1].place.rule == "shared cache"


def test_dyld_knows_a_loaded_library_by_its_install_name_and_spares_a_weak_one(disk_of):
    disk = disk_of("macos")
    plugin = disk.add("p", "@rpath/p", Need("@rpath/optional", weak=True), soname="@rpath/p")
    load = disk.java().load(plugin)
    assert ([x.state for x in load.library.dependencies], load.problems) == (
        ["already-loaded", "failed"],
        (),
    )


@pytest.mark.parametrize(
    ("attribute", "loads"), [(b"0081;1;Safari;", False), (b"00c1;1;Safari;", True), (b"odd", True)]
)
def test_a_download_loads_once_it_is_approved(attribute, loads, disk_of, monkeypatch):
    disk = disk_of("macos")
    monkeypatch.setattr(
        dyld, "_quarantine_attribute", lambda path: attribute if path.name == "p" else b""
    )
    assert disk.java().load(disk.add("p")).succeeds == loads


def test_windows_order(disk_of):
    disk = disk_of("windows")
    own = ["/bin", "/W/System32", "/W/System", "/W", ".\\"]

    def found(**environment):
        return [
            x.text.removeprefix(str(disk.root))
            for x in disk.java(SYSTEMROOT=r"C:\W", **environment).search_folders()
        ]

    assert (found(), found(PATH=r"C:\a;;C:\bin")) == ([*own, "%PATH%\\"], [*own, "/a"])
    assert disk.searched("x")[-2:] == [".\\x.dll", "%PATH%\\x.dll"]
    assert disk.searched("EXT-MS-a") == ["EXT-MS-a.dll"]


UNSEEN = "which is not where the loader looks, as far as can be seen from here."


def test_windows_own_libraries_are_not_followed_and_delayed_ones_fail_late(disk_of):
    disk = disk_of("windows")
    disk.add(
        "Windows/System32/kernel32.dll",
        "gone.dll",
        imports=[Import("f", "gone.dll")],
        exports=["g"],
        forwards={"g": Import("g", "gone.dll")},
    )
    disk.add(
        "bin/late.dll",
        "absent.dll",
        "KERNEL32",
        imports=[Import("h", "KERNEL32")],
        exports=["entry"],
    )
    plugin = disk.add(
        "p.dll",
        Need("late.dll", delayed=True),
        "kernel32.dll",
        imports=[Import("g", "kernel32.dll")],
    )
    assert disk.problems(plugin) == [
        f"first-call: late.dll needs absent.dll, {UNSEEN}",
        "first-call: late.dll needs h, which KERNEL32 does not have.",
    ]
    load = disk.java().load(plugin)
    assert ([x.name for x in load.library.dependencies], load.provides("entry")) == (
        ["kernel32.dll", "late.dll"],
        False,
    )


@pytest.mark.parametrize(("is_lazy", "effect"), [(False, "stops-load"), (True, "first-call")])
def test_a_forward_to_a_missing_library_fails_when_it_is_bound(is_lazy, effect, disk_of):
    disk = disk_of("windows")
    disk.add("bin/a.dll", exports=["f"], forwards={"f": Import("g", "b.dll")})
    plugin = disk.add("p.dll", "a.dll", imports=[Import("f", "a.dll", lazy=is_lazy)] * 2)
    assert disk.problems(plugin) == [f"{effect}: a.dll needs b.dll, {UNSEEN}"]


@pytest.mark.parametrize(
    ("here", "target", "interpreter", "is_local"),
    [
        ("x86_64-linux", "x86_64-linux", "/gone", True),
        ("x86_64-linux", "x86-linux", "/gone", False),
        ("x86_64-linux", "x86-linux", __file__, True),
        ("x86_64-linux", "x86-linux", None, False),
        ("x86_64-linux", "x86_64-macos", __file__, False),
        ("aarch64-windows", "x86_64-windows", None, True),
        ("x86_64-windows", "aarch64-windows", None, False),
        ("x86_64-linux", "x86_64-linux", None, True),
        ("x86_64-windows", "x86-windows", None, True),
        ("aarch64-windows", "x86-windows", None, True),
        ("aarch64-macos", "x86_64-macos", None, True),
    ],
    ids=range(11),
)
def test_which_programs_run_on_this_machine(
    here, target, interpreter, is_local, monkeypatch, tmp_path
):
    monkeypatch.setattr(machine, "host", lambda: parse_target(here))
    target = parse_target(target)
    program = Binary(Path(), "elf", target.cpu, target.system, False, None, interpreter=interpreter)
    assert Machine.for_binary(program).is_local == is_local
    assert Machine.for_binary(program, tmp_path) == Machine(target.system, tmp_path)


def test_links_within_a_sysroot(tmp_path):
    for name, target in {"inner": tmp_path / "a", "absolute": "/b", "circle": "circle"}.items():
        (tmp_path / name).symlink_to(target)
    found = [
        Machine("linux", tmp_path).follow(tmp_path / x).relative_to(tmp_path).name
        for x in ("inner", "absolute", "circle")
    ]
    assert found == ["a", "b", "circle"]
    assert Machine("windows", tmp_path).follow(tmp_path / "absolute") == Path("/b")
    assert Machine("linux", working_directory=tmp_path).locate("a") == tmp_path / "a"


@pytest.mark.parametrize(
    ("cpu", "expected"),
    [("x86", "/lib /usr/lib"), ("arm", "/lib /usr/lib"), ("aarch64", GLIBCS)],
)
def test_a_32_bit_glibc_has_no_lib64(cpu, expected, disk_of):
    disk = disk_of("linux")
    disk.add("jdk/server/jvm", cpu=cpu)
    assert folders(disk.searched("x.so")) == expected


@pytest.mark.parametrize("name", ["c", "pthread", "rt", "m", "dl", "util", "xnet"])
def test_musl_is_itself_each_part_of_the_c_library(name, disk_of):
    disk = disk_of("linux-musl")
    disk.add("jdk/server/jvm", cpu="x86")
    assert disk.searched(f"lib{name}.so.9") == ["/lib/ld-musl-i386.so.1"]
    assert disk.searched(f"lib{name}x.so")[0] == f"/jdk/server/lib{name}x.so"


@pytest.mark.parametrize("system", ["linux", "linux-musl"])
@pytest.mark.parametrize("tag", ["rpath", "runpath"])
def test_an_embedded_folder_is_named_by_its_tag_and_owner(system, tag, disk_of):
    disk = disk_of(system)
    (problem,) = disk.java().load(disk.add("p.so", "x.so", **{tag: ("/own",)})).problems
    rules = [x.place.rule for x in problem.candidates if x.place.path.parent.name == "own"]
    assert rules == [f"{tag.upper()} of p.so"]


def test_glibcs_symbols_that_musl_lacks_are_the_wrong_c_librarys_fault(disk_of):
    disk = disk_of("linux-musl")
    imports = [Import("late", "libc.so.6", deferrable=True), Import("now", "libc.so.6")]
    (problem,) = disk.java().load(disk.add("p.so", "libc.so.6", imports=imports)).problems
    assert (problem.effect, problem.symbols) == ("stops-load", ("late", "now"))


def test_a_process_with_the_library_alone_starts_in_its_folder(disk_of):
    disk = disk_of("windows")
    library = disk.read(disk.add("own/p.dll"))
    first = SimulatedProcess.alone(Machine("windows"), library).search_folders()[0]
    assert (first.path, first.rule) == (disk.root / "own", "executable's folder")


@pytest.mark.parametrize(
    ("cpu", "has_wow", "folder"),
    [("x86", True, "SysWOW64"), ("x86", False, "System32"), ("x86_64", True, "System32")],
)
def test_only_a_32_bit_process_on_64_bit_windows_is_redirected(cpu, has_wow, folder, disk_of):
    disk = disk_of("windows")
    disk.add("jdk/server/jvm", cpu=cpu)
    disk.add("Windows/SysWOW64/a.dll" if has_wow else "Windows/a.dll")
    assert disk.java().search_folders()[1].path == disk.root / "Windows" / folder


@pytest.mark.parametrize(
    ("own", "other", "note"),
    [
        ("x86_64", "aarch64", " (an x64 JDK needs x64 DLLs even on an ARM64 machine)"),
        ("x86_64", "x86", ""),
        ("x86", "aarch64", ""),
    ],
)
def test_only_an_arm64_dll_for_an_x64_jdk_gets_a_note(own, other, note, disk_of):
    disk = disk_of("windows")
    disk.add("jdk/server/jvm", cpu=own)
    expected = f"stops-load: p.dll is for {other}, not {own}{note}."
    assert disk.problems(disk.add("p.dll", cpu=other)) == [expected]


@pytest.mark.parametrize(
    ("file", "is_trusted"),
    [
        ("Windows/System32/version.dll", True),
        ("bin/version.dll", False),
        ("Windows/System32/other.dll", False),
    ],
)
def test_only_windows_own_dll_in_its_own_folder_is_trusted(file, is_trusted, disk_of):
    disk = disk_of("windows")
    name = disk.add(file, "gone.dll").stem
    assert disk.java().load(name).succeeds is is_trusted


def test_on_windows_two_links_to_one_file_are_two_libraries(disk_of):
    disk = disk_of("windows")
    first, second = disk.add("bin/a.dll"), disk.add("bin/b.dll")
    second.unlink()
    second.hardlink_to(first)
    load = disk.java().load(disk.add("p.dll", "a.dll", "b.dll"))
    assert [x.state for x in load.library.dependencies] == ["found", "found"]


def test_a_dll_that_is_needed_at_once_too_is_not_delayed(disk_of):
    disk = disk_of("windows")
    disk.add("bin/a.dll", "both.dll")
    disk.add("bin/both.dll", "gone.dll")
    plugin = disk.add("p.dll", Need("both.dll", delayed=True), "a.dll")
    assert disk.problems(plugin) == [f"stops-load: both.dll needs gone.dll, {UNSEEN}"]


def test_a_system_library_that_is_needed_twice_is_assumed_both_times(disk_of):
    disk = disk_of("macos")
    load = disk.java().load(disk.add("p", *["/usr/lib/libz.1.dylib"] * 2))
    found = [(x.state, len(x.candidates)) for x in load.library.dependencies]
    assert found == [("assumed", 1), ("assumed", 0)]


def test_dyld_does_not_know_a_loaded_library_by_a_relative_name(disk_of):
    disk = disk_of("macos")
    disk.add("a/x")
    disk.add("a/m", "@loader_path/../b/n", "@loader_path/x")
    disk.add("b/n", "@loader_path/x")
    (problem,) = disk.java().load(disk.root / "a/m").problems
    assert problem.needed_by == disk.root / "b/n"


def test_dlopen_on_macos_ends_in_the_fallback_folders_that_are_given(disk_of):
    found = disk_of("macos").searched("x", DYLD_FALLBACK_LIBRARY_PATH="/b::/a")
    assert folders(found) == "/usr/lib . /b /a"


def test_a_relative_path_starts_in_the_working_directory(disk_of, monkeypatch):
    disk = disk_of("windows")
    plugin = disk.add("own/p.dll")
    monkeypatch.chdir(disk.root)
    java = SimulatedProcess.java(Machine("windows"), Path("bin/java"), Path("jdk/server/jvm"))
    assert [java.load(x).library.path for x in (Path("own/p.dll"), "own/p.dll")] == [plugin] * 2
    assert java.load(Path("p.dll")).library.name == str(disk.root / "p.dll")
    alone = SimulatedProcess.alone(Machine("windows"), replace(disk.read(plugin), path=Path("p")))
    assert alone.search_folders()[0].path == disk.root


def test_one_fatal_problem_among_others_stops_a_load(disk_of):
    disk = disk_of("windows")
    assert not disk.java().load(disk.add("p.dll", Need("a.dll", delayed=True), "b.dll")).succeeds


def test_on_windows_a_name_with_a_backslash_is_not_searched_for(disk_of):
    disk = disk_of("windows")
    assert disk.searched(disk.add("p.dll", r"C:\own\a.dll")) == ["/own/a.dll"]


def test_a_local_windows_without_a_path_has_no_unseen_one(disk_of):
    disk = disk_of("windows")
    java = SimulatedProcess.java(Machine("windows", is_local=True), disk.launcher, disk.jvm)
    assert java.search_folders()[-1].rule == "working directory"


def test_an_unseen_32_bit_windows_is_not_taken_to_be_redirected(disk_of):
    disk = disk_of("windows")
    disk.add("jdk/server/jvm", cpu="x86")
    assert disk.java(is_seen=False).search_folders()[1].text == r"C:\Windows\System32"


def test_dyld_does_not_remember_a_second_name_of_a_file(disk_of):
    disk = disk_of("macos")
    disk.add("a/x")
    disk.add("b/n", "@loader_path/x")
    plugin = disk.add("a/p", "/a/x", "@loader_path/x", "/b/n")
    assert [x.needed_by for x in disk.java().load(plugin).problems] == [disk.root / "b/n"]


@pytest.mark.parametrize(
    ("system", "others"),
    [
        ("linux", ["libc.so", "libc.musl-x86.so.1", "ld-musl-x86.so.1"]),
        ("linux-musl", ["libm.so.6", "libpthread.so.0", "ld-linux.so.2", "ld64.so.1"]),
    ],
)
def test_each_file_of_the_other_c_library_gives_it_away(system, others, disk_of):
    disk = disk_of(system)
    loads = [disk.java().load(disk.add("p.so", other)) for other in others]
    assert [[x.cause for x in each.problems] for each in loads] == [["wrong-libc"]] * len(others)
