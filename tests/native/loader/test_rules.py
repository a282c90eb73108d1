"""The loaders' rules, on records that stand for libraries. Each has an empty file behind it."""

import struct
from pathlib import Path
from types import SimpleNamespace

import pytest

from hsdisctl import files
from hsdisctl.native.binary import Binary, Import, Need
from hsdisctl.native.loader import process, search
from hsdisctl.native.loader.facts import comes_with, supplier_of
from hsdisctl.native.loader.glibc import cached_paths
from hsdisctl.native.loader.machine import Machine
from hsdisctl.native.loader.process import SimulatedProcess


class Root:
    """The files of another machine, which has a JVM."""

    def __init__(self, folder):
        self.folder, self.records = folder, {}
        self.jvm = self.add("jdk/lib/server/libjvm.so")
        self.add("lib/libc.so.6")

    def add(self, name, *needs, imports=(), **facts):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()
        symbols = SimpleNamespace(imports=lambda: imports, defines=lambda *_: False)
        needed = tuple(map(Need, needs))
        self.records[path] = Binary(path, "elf", "x86_64", "linux", True, symbols, needed, **facts)
        return path

    def java(self, system="linux", **environment):
        return SimulatedProcess.java(Machine(system, self.folder, environment), None, self.jvm)

    def folders(self, *system, **environment):
        places = self.java(*system, **environment).search_folders()
        return [each.text.removeprefix(str(self.folder)) for each in places]


@pytest.fixture
def root(tmp_path, monkeypatch):
    root = Root(tmp_path)
    for module in (process, search):
        monkeypatch.setattr(module, "read_binary", lambda path, cpu=None: root.records[path])
    return root


def cache_of(entries, order="<"):
    """An ld.so.cache, from each entry's name, path and hardware capabilities."""
    start, table, strings = 48 + 24 * len(entries), b"", b""
    for name, path, capabilities in entries:
        at = start + len(strings)
        table += struct.pack(f"{order}IIIIQ", 0x303, at, at + len(name) + 1, 0, capabilities)
        strings += f"{name}\0{path}\0".encode()
    header = b"glibc-ld.so.cache1.1" + struct.pack(f"{order}I", len(entries))
    return header.ljust(48, b"\0") + table + strings


@pytest.mark.parametrize(("cpu", "order"), [("x86_64", "<"), ("s390x", ">")])
@pytest.mark.parametrize("old_table", [b"", b"ld.so-1.7.0\0"])
def test_the_cache_gives_the_plain_entries_of_that_very_name(cpu, order, old_table):
    entries = [("a.so", "/fast/a.so", 1), ("a.so.1", "/x/a.so.1", 0), ("a.so", "/x/a.so", 0)]
    assert cached_paths(old_table + cache_of(entries, order), "a.so", cpu) == ["/x/a.so"]


@pytest.mark.parametrize(
    ("folder", "skips_system", "loads"),
    [
        ("opt", False, True),
        ("opt", True, True),
        ("usr/lib/x", False, True),
        ("usr/lib/x", True, False),
        ("lib/x", True, False),
    ],
)
def test_nodefaultlib_passes_over_the_caches_system_folders(folder, skips_system, loads, root):
    root.add(f"{folder}/a.so")
    files.write(root.folder / "etc/ld.so.cache", cache_of([("a.so", f"/{folder}/a.so", 0)]))
    plugin = root.add("p.so", "a.so", skips_system_folders=skips_system)
    assert root.java().load(plugin).succeeds is loads


def test_glibcs_own_folders_depend_on_the_distribution(root):
    assert root.folders() == ["/lib64", "/usr/lib64", "/lib", "/usr/lib"]
    multiarch = "/lib/x86_64-linux-gnu"
    (root.folder / f"usr{multiarch}").mkdir(parents=True)
    found = root.folders(LD_LIBRARY_PATH="/a;/$PLATFORM")
    assert found == ["/a", "/x86_64", multiarch, f"/usr{multiarch}", "/lib", "/usr/lib"]


def test_musls_path_file_replaces_its_own_folders(root):
    of_launcher = ["/jdk/lib/server", "/jdk/lib"]
    assert root.folders("linux-musl") == [*of_launcher, "/lib", "/usr/local/lib", "/usr/lib"]
    files.write(root.folder / "etc/ld-musl-x86_64.path", b"/a\n/b:/c\n")
    assert root.folders("linux-musl") == [*of_launcher, "/a", "/b", "/c"]


@pytest.mark.parametrize(
    ("folder", "file", "restarts"),
    [
        ("old/lib/server", "libjvm.so", True),
        ("old/lib/server", "a.so", False),
        ("old", "libjvm.so", False),
    ],
)
def test_java_puts_its_folders_first_only_to_beat_another_jvm(folder, file, restarts, root):
    root.add(f"{folder}/{file}")
    first = root.folders(LD_LIBRARY_PATH=f"/{folder}")[0]
    assert first == ("/jdk/lib/server" if restarts else f"/{folder}")


@pytest.mark.parametrize(("version", "effect"), [("2.40", "warning"), ("2.41", "stops-load")])
def test_an_executable_stack_is_refused_from_glibc_2_41(version, effect, root):
    root.add("lib/libc.so.6", versions=frozenset([f"GLIBC_{version}"]))
    (problem,) = root.java().load(root.add("p.so", executable_stack=True)).problems
    assert (problem.cause, problem.effect) == ("executable-stack", effect)


@pytest.mark.parametrize(("names", "listed"), [("abc", "a, b, c"), ("abcde", "a, b, c and 2 more")])
def test_three_missing_symbols_are_named_and_the_fatal_problem_leads(names, listed, root):
    imports = [Import("late", lazy=True), *map(Import, names)]
    fatal, late = root.java().load(root.add("p.so", imports=imports)).problems
    assert fatal.message == f"p.so needs {listed}, which no loaded library has."
    assert (late.effect, late.symbols) == ("first-call", ("late",))


def test_no_symbol_is_called_missing_while_a_library_is(root):
    plugin = root.add("p.so", "a.so", imports=[Import("f")])
    (problem,) = root.java().load(plugin).problems
    assert problem.message == "p.so needs a.so, which is not where the loader looks."
    assert (problem.needed_by, problem.path) == (plugin, None)


def test_a_tree_lists_each_librarys_needs_once(root):
    root.add("lib/a.so", "b.so")
    root.add("lib/b.so", "libc.so.6")
    load = root.java().load(root.add("p.so", "a.so", "b.so"))
    assert [(depth, it.name, it.state) for depth, it in load.library.walk()][1:] == [
        (1, "a.so", "found"),
        (2, "b.so", "already-loaded"),
        (1, "b.so", "found"),
        (2, "libc.so.6", "already-loaded"),
    ]


def test_what_the_jvm_itself_lacks_is_a_startup_problem(root):
    root.add("jdk/lib/server/libjvm.so", "gone.so")
    assert [each.name for each in root.java().startup_problems] == ["gone.so"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (r"C:\a\b", "drive_c/a/b"),
        (r"\a", "drive_c/a"),
        (r"D:\a", "dosdevices/d:/a"),
        (r"E:\a", None),
        ("a", None),
    ],
)
def test_a_windows_path_in_a_wine_prefix(text, expected, tmp_path):
    for name in ("drive_c", "dosdevices/d:"):
        (tmp_path / name).mkdir(parents=True)
    assert Machine.foreign("windows", tmp_path).locate(text) == (expected and tmp_path / expected)


@pytest.mark.parametrize(
    ("system", "name"), [("windows", "Lib"), ("macos", "Lib"), ("linux", "LIB")]
)
def test_only_linux_minds_the_letter_case(system, name, tmp_path):
    (tmp_path / "Lib").mkdir()
    assert Machine(system).respell(tmp_path / "LIB/New") == tmp_path / name / "New"


def test_no_path_climbs_out_of_the_sysroot(tmp_path):
    (tmp_path / "up").symlink_to("../../a/../b")
    assert Machine("linux", tmp_path).follow(tmp_path / "up/c") == tmp_path / "b/c"
    assert Machine("linux").locate("/a") is None
    assert Machine("linux", is_local=True).locate("/a") == Path("/a")


def test_what_the_launcher_needs_is_loaded_before_the_plugin(root):
    root.add("jdk/lib/libjli.so", "gone.so")
    launcher = root.add("jdk/bin/java", "libjli.so", runpath=("$ORIGIN/../lib",))
    java = SimulatedProcess.java(Machine("linux", root.folder, {}), launcher, root.jvm)
    assert [each.name for each in java.startup_problems] == ["gone.so"]
    assert java.load(root.add("p.so", "libjli.so")).succeeds
    assert not root.java().load(root.add("p.so", "libjli.so")).succeeds


def test_the_wrong_c_library_explains_only_its_own_absence(root):
    plugin = root.add("p.so", "libc.musl-x86_64.so.1", "gone.so")
    causes = [each.cause.name for each in root.java().load(plugin).problems]
    assert causes == ["WRONG_LIBC", "MISSING_DEPENDENCY"]


def test_the_cache_keeps_its_order_and_is_empty_if_its_count_is_too_large():
    cache = cache_of([("a.so", "/y/a.so", 0), ("a.so", "/x/a.so", 0)], ">")
    assert cached_paths(cache, "a.so", "ppc64") == ["/y/a.so", "/x/a.so"]
    assert cached_paths(cache, "a.so", "ppc64le") == []
    assert cached_paths(b"glibc-ld.so.cache1.1a\0", "a", "x86_64") == []


def test_the_cache_comes_between_the_path_and_the_system_folders(root):
    files.write(root.folder / "etc/ld.so.cache", cache_of([("a.so", "/opt/a.so", 0)]))
    tried = root.java(LD_LIBRARY_PATH="/env").load("a.so").library.candidates
    assert [x.place.rule for x in tried] == [
        "LD_LIBRARY_PATH",
        "ld.so.cache",
        *["system folder"] * 4,
    ]


def test_a_jvm_linked_with_nodefaultlib_has_no_system_folders(root):
    root.add("jdk/lib/server/libjvm.so", runpath=("/own",), skips_system_folders=True)
    assert root.folders() == ["/own"]


def test_tokens_may_be_in_braces_and_end_with_their_word(root):
    found = root.folders(LD_LIBRARY_PATH="/${LIB}/${PLATFORM}:/$LIBS:/$PLATFORMS:$ORIGIN/x")
    assert found[:4] == ["/lib64/x86_64", "/$LIBS", "/$PLATFORMS", "/jdk/lib/x"]


def test_a_jvm_in_any_folder_of_the_path_makes_java_restart(root):
    root.add("old/lib/amd64/client/libjvm.so")
    found = root.folders(LD_LIBRARY_PATH="/no/lib/server:/old/lib/amd64/client")
    assert found[:3] == ["/jdk/lib/server", "/jdk/lib", "/no/lib/server"]


@pytest.mark.parametrize(("content", "folders"), [(b"", []), (b"/a\0/b", ["/a"])])
def test_musls_path_file_counts_when_empty_and_ends_at_a_null(content, folders, root):
    files.write(root.folder / "etc/ld-musl-x86_64.path", content)
    assert root.folders("linux-musl")[2:] == folders


def test_a_folder_that_is_listed_twice_keeps_its_first_rule(root):
    first, second, *_ = root.java(LD_LIBRARY_PATH="/lib64").search_folders()
    assert (first.rule, second.path) == ("LD_LIBRARY_PATH", root.folder / "usr/lib64")


def test_an_executable_stack_is_blamed_on_the_new_library_that_asks_for_it(root):
    root.add("lib/libc.so.6", executable_stack=True)
    library, plugin = root.add("lib/a.so", executable_stack=True), root.add("p.so", "a.so")
    (problem,) = root.java().load(plugin).problems
    assert (problem.name, problem.path, problem.needed_by) == ("a.so", library, plugin)
    assert root.java().load(plugin).succeeds
    assert root.java().load(library).problems[0].needed_by is None


def test_the_wrong_c_library_takes_over_only_that_librarys_problems(root):
    library = root.add("lib/a.so", "libc.so")
    plugin = root.add("p.so", "libc.so", "a.so")
    found = [(x.cause, x.effect, x.path) for x in root.java().load(plugin).problems]
    assert found == [("wrong-libc", "stops-load", library), ("wrong-libc", "stops-load", plugin)]


def test_a_load_leaves_the_process_as_it_was(root):
    java, plugin = root.java(), root.add("p.so")
    assert [java.load(plugin).library.state for _ in range(2)] == ["found", "found"]


def test_a_request_that_has_no_file_is_absent_and_needed_by_nothing(root):
    (problem,) = root.java().load(root.folder / "libLLVM.so").problems
    assert (problem.cause, problem.needed_by, problem.supplier) == ("absent", None, "LLVM")
    assert problem.name == str(root.folder / "libLLVM.so")


@pytest.mark.parametrize(
    ("name", "supplier"),
    [
        ("VCRUNTIME140D.dll", "Visual Studio's debug runtime, which is not redistributable"),
        ("libcapstone.so.5", "Capstone"),
        ("other.dll", None),
    ],
)
def test_the_first_supplier_that_matches_counts(name, supplier):
    assert supplier_of(name) == supplier


def test_a_folder_that_cannot_be_seen_does_not_make_java_restart(root):
    assert root.folders(LD_LIBRARY_PATH="relative/lib/server")[0] == "relative/lib/server"


def test_a_path_file_that_cannot_be_read_counts_as_absent(root, monkeypatch):
    def open_(path, *arguments, **options):
        if path.suffix == ".path":
            raise PermissionError
        return usual(path, *arguments, **options)

    files.write(root.folder / "etc/ld-musl-x86_64.path", b"/a")
    usual = Path.open
    monkeypatch.setattr(Path, "open", open_)
    assert root.folders("linux-musl")[2:] == ["/lib", "/usr/local/lib", "/usr/lib"]


def test_a_file_that_has_gone_since_it_was_read_is_still_loaded(root):
    java = root.java()
    root.jvm.unlink()
    assert java.load(root.add("p.so")).succeeds


def test_the_known_dlls_come_with_windows_alone():
    assert [comes_with(each, "KERNEL32.dll") for each in ("windows", "linux")] == [True, False]
