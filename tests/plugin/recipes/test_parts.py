"""The smaller parts of a build: compiling, prerequisites, notices, unpacking and pip's command."""

import hashlib
import sys
import tarfile
import zipfile
from pathlib import Path
from types import SimpleNamespace

import pytest
from msgspec.structs import replace

from hsdisctl import files, process
from hsdisctl.errors import HsdisctlError, InputError
from hsdisctl.plugin.recipes import engine, fetch, index, preflight, store
from hsdisctl.plugin.recipes.download import DownloadError, folder_at
from hsdisctl.plugin.recipes.hosts import Host
from hsdisctl.plugin.recipes.plan import plan_build
from hsdisctl.plugin.recipes.script import write_script
from hsdisctl.plugin.recipes.sources import Archive, BuildInput, Pin
from hsdisctl.plugin.recipes.steps import Compile, Link, RunStep, Write
from hsdisctl.plugin.recipes.unpack import major_of, unpack
from hsdisctl.plugin.recipes.workspace import Workspace, in_parallel
from hsdisctl.target import host, parse_target
from tests.plugin.recipes.conftest import ENTRY
from tests.plugin.recipes.test_engine import run
from tests.plugin.recipes.test_sources import CAPSTONE, source
from tests.support.progress import Recorder

WHEEL = "tool-1.0-py3-none-manylinux_x86_64.musllinux_x86_64.whl"


def test_the_largest_sources_compile_first_and_the_objects_keep_their_order(tmp_path, monkeypatch):
    sources = {"a.c": "x" * 20, "b.c": "big.inc", "c.c": "x" * 30, "big.inc": "x" * 99}
    for name, text in sources.items():
        (tmp_path / name).write_text(text)
    commands = []
    monkeypatch.setattr(
        Workspace, "run_in_parallel", lambda self, each, report: commands.extend(each)
    )
    step = Compile("step", ("cc",), ("*.c", str(tmp_path / "absent.c")), "lib.txt")
    step.run(Workspace(tmp_path, tmp_path / "log"), print)
    assert [" ".join(each) for each in commands] == [
        "cc -c b.c -o lib-1-b.o",
        "cc -c c.c -o lib-2-c.o",
        "cc -c a.c -o lib-0-a.o",
    ]
    assert (tmp_path / "lib.txt").read_text() == "lib-0-a.o\nlib-1-b.o\nlib-2-c.o"


def test_parallel_commands_are_counted_as_they_end(tmp_path):
    counts, step = [], RunStep("step", (("mkdir", "a"), ("mkdir", "b")), "in", parallel=True)
    step.run(Workspace(tmp_path, tmp_path / "log"), lambda *count: counts.append(count))
    assert (counts, sorted(x.name for x in tmp_path.glob("in/*"))) == ([(1, 2), (2, 2)], ["a", "b"])


def test_the_first_failure_stops_the_rest():
    stopped = []
    with pytest.raises(ZeroDivisionError):
        in_parallel([lambda: 1 / 0], print, 1, lambda: stopped.append(True))
    assert stopped == [True]


def test_each_step_in_a_dry_run():
    steps = (
        Compile("", ("cc",), ("a.c",), ""),
        RunStep("", (("make",),)),
        Write("", "x\ny", ("a", "b")),
        Link("", "/far", "near"),
    )
    lines = [line for step in steps for line in step.describe(" ".join)]
    assert lines == ["cc -c a.c", "make", "write a, b:", "  x", "  y", "link near to /far"]


def test_windows_copies_what_is_needed_in_place_of_a_link(tmp_path, monkeypatch):
    for name in ("far/include/a.h", "far/lib/b.lib", "far/lib/unused"):
        files.write(tmp_path / name, b"", 0o444)
    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", "win32")
        step = Link("", str(tmp_path / "far"), "near", ("include", "lib/b.lib", "absent"))
        step.run(Workspace(tmp_path, tmp_path / "log"), print)
    copies = {x.name: bool(x.stat().st_mode & 0o200) for x in tmp_path.glob("near/*/*")}
    assert copies == {"a.h": True, "b.lib": True}


NEEDS = """
[[variables]]
set = { cc = "false" }
[[needs]]
program = "sh"
[[needs]]
program = "no-such-tool"
[[needs]]
header = "zlib.h"
[[needs]]
file = "${prefix}/lib/plug*"
[[needs]]
file = "${prefix}/lib/[p]lugin"
advice = "build it"
"""


@pytest.mark.parametrize(
    ("compiler", "installer", "lacked"),
    [
        ("false", "apt-get", "no-such-tool, zlib.h: sudo apt-get install no-such-tool zlib1g-dev"),
        ("no-such-compiler", "apk", "no-such-tool, zlib.h: sudo apk add no-such-tool zlib-dev"),
        ("true", None, "no-such-tool: install them with your package manager"),
    ],
)
def test_what_this_machine_lacks(compiler, installer, lacked, shipped, prefix, monkeypatch):
    shipped.append("build/copy.toml", NEEDS.replace("false", compiler))
    monkeypatch.setattr("shutil.which", lambda name: name if name in ("sh", installer) else None)
    with pytest.raises(HsdisctlError, match="needs more than this machine has") as refusal:
        preflight.check(write_script(shipped.plan("copy", prefix=prefix)))
    assert refusal.value.details == (lacked, f"{prefix}/lib/[p]lugin: build it")
    assert refusal.value.next_step == "Add all of these and run this again."


def test_steps_are_numbered_and_the_notice_has_remarks_warning_and_licences(shipped, prefix):
    class Numbered(Recorder):
        def step(self, name):
            self.notes.append(name)
            return super().step(name)

    (prefix / "COPYING").write_text("terms")
    recipe = (shipped.root / "recipes/build/copy.toml").read_text()
    top = (
        'warning = "Beware."\nnotices = ["${prefix}/COPYING"]\n'
        'remarks = [{ label = "Note", text = "${cpu}" }]'
    )
    shipped.write("build/copy.toml", top + recipe)
    built, recorder = run(shipped, prefix, Numbered())
    assert recorder.notes == [
        "Beware.",
        "[1/3] Make the tool",
        "[2/3] First",
        "[3/3] Second",
        "Inspect and store",
    ]
    notice = built.entry.library.with_name(built.entry.library.name + store.NOTICE_SUFFIX)
    assert notice.read_text().split("\n\n") == [
        f"Note: {host().cpu}",
        "Beware.",
        f"{host().plugin_name} contains code under these licences.",
        "==== COPYING",
        "terms",
    ]
    assert [x.stat().st_mode & 0o777 for x in (built.entry.library, notice)] == [0o755, 0o644]
    assert not built.bundled


def test_a_library_must_have_every_entry_point_of_its_recipe(shipped, prefix):
    recipe = (shipped.root / "recipes/build/copy.toml").read_text()
    shipped.write("build/copy.toml", recipe.replace(f'"{ENTRY}"', f'"{ENTRY}", "second"'))
    with pytest.raises(HsdisctlError, match="lacks second"):
        engine.build(shipped.plan("copy", prefix=prefix))


def test_the_key_follows_the_files_of_the_prefix(shipped, prefix):
    before = shipped.plan("copy", prefix=prefix).key
    (prefix / "lib/more").touch()
    assert (len(before), before == shipped.plan("copy", prefix=prefix).key) == (16, False)


def test_another_machine_gets_a_typical_cache(shipped):
    places = [
        str(Host(parse_target(x)).place(shipped.home / "work/a"))
        for x in ("aarch64-windows", "s390x-linux")
    ]
    assert places == [r"C:\hsdisctl\work\a", "/var/cache/hsdisctl/work/a"]
    assert Host(parse_target("s390x-linux")).quote(["cc", "a b"]) == "cc 'a b'"


@pytest.fixture
def pinned(tmp_path, monkeypatch):
    monkeypatch.setenv("HSDISCTL_HOME", str(tmp_path))

    def build_input(file, content=b"content", parts=()):
        archive = Archive(file, hashlib.sha256(content).hexdigest())
        return BuildInput(
            "tool", Pin("1.0", "marker", (archive,), "tool"), host(), parts, None, (1,)
        )

    return build_input


def test_a_wheel_is_unpacked_by_two_threads_and_keeps_what_may_run(pinned, tmp_path):
    wheel = pinned(WHEEL, parts=("bin", "lib/*.h"))
    wheel.archive.path.parent.mkdir()
    with zipfile.ZipFile(wheel.archive.path, "w") as zipped:
        for name, mode in {
            "marker": 0o644,
            "bin/": 0o755,
            "bin/cc": 0o744,
            "lib/a.h": 0o655,
            "lib/x/b.h": 0o644,
        }.items():
            entry = zipfile.ZipInfo(f"top/{name}")
            entry.external_attr = mode << 16
            zipped.writestr(entry, "")
    counts = []
    unpack([(wheel, tmp_path / "out")], lambda *count: counts.append(count))
    found = {x.name: bool(x.stat().st_mode & 0o100) for x in tmp_path.glob("out/[!.]*/*")}
    assert (found, {total for _, total in counts}) == ({"cc": True, "a.h": False}, {2})
    assert 0 < max(counts)[0] < 2


def test_a_sources_version_is_read_without_unpacking_it(make_tar):
    assert major_of(source(make_tar(CAPSTONE))) == major_of(source(None)) == 6
    with pytest.raises(InputError, match="it has no include/capstone") as refusal:
        major_of(source(make_tar({"top/cs.c": ""})))
    assert refusal.value.next_step == "Give the source of capstone 6, or leave out --source."


@pytest.fixture
def pip(monkeypatch):
    """Stands in for pip, which leaves `content` under the name `file`."""
    fake = SimpleNamespace(file=WHEEL, content=b"content", status=0, output="")

    def run_pip(command, timeout, env):
        if "download" in command:
            fake.command, fake.asked = command, command[-1].read_text()
            (command[-3] / fake.file).write_bytes(fake.content)
        return process.Finished(fake.status, fake.output, False)

    monkeypatch.setattr(process, "run", run_pip)
    monkeypatch.setattr(index.uv_settings, "for_pip", dict)
    return fake


@pytest.mark.parametrize(
    ("file", "choice"),
    [(WHEEL, "--platform=musllinux_x86_64"), ("tool-1.0.tar.gz", "--no-binary=tool")],
)
def test_pip_is_asked_for_the_pinned_file_alone(file, choice, pinned, pip):
    pip.file, wanted, progress = file, pinned(file), Recorder()
    files.write(wanted.archive.path, b"damaged")
    assert fetch.fetch([wanted, replace(wanted, given=Path())], progress) == [wanted]
    assert (choice in pip.command, pip.asked) == (
        True,
        f"tool==1.0 --hash=sha256:{wanted.archive.sha256}\n",
    )
    assert progress.notes == [f"{wanted.archive.path} has the wrong SHA-256: fetching it again."]
    assert progress.steps == ["Download tool 1.0"]
    assert fetch.fetch([wanted], progress, offline=True) == []


@pytest.mark.parametrize(
    ("facts", "reason", "details"),
    [
        ({"status": 1, "output": "a\nb\nc\nd"}, "pip failed", ("b", "c", "d")),
        (
            {"status": 1, "output": "ERROR: No space left\nbye"},
            "the disk filled up",
            ("ERROR: No space left",),
        ),
        (
            {"status": 1, "output": "DO NOT MATCH THE HASHES\n  Got 1"},
            "SHA-256 is not the pinned",
            ("Got 1",),
        ),
        ({"content": b"other"}, "pip failed", ()),
        ({"file": "other.whl"}, "pip failed", ()),
    ],
)
def test_why_pip_failed(facts, reason, details, pinned, pip):
    vars(pip).update(facts)
    with pytest.raises(DownloadError, match=reason) as failure:
        index.get(wanted := pinned(WHEEL))
    assert (failure.value.details, list(wanted.archive.path.parent.iterdir())) == (details, [])


@pytest.mark.parametrize(
    ("address", "folder"),
    [
        ("file:///a%20b", "/a b"),
        ("file://localhost/a", "/a"),
        ("file://server/a", "//server/a"),
        ("a/b", "a/b"),
        ("", None),
        ("https://mirror.example/a", None),
    ],
)
def test_which_addresses_name_a_folder(address, folder):
    assert folder_at(address) == (folder and Path(folder))


def rewrite(shipped, top="", end=""):
    recipe = (shipped.root / "recipes/build/copy.toml").read_text()
    shipped.write("build/copy.toml", f"{top}\n{recipe}\n{end}")


def test_nothing_is_built_while_something_is_missing(shipped, prefix):
    rewrite(shipped, 'alternative = "capstone"', '[[needs]]\nprogram = "no-such-tool"')
    with pytest.raises(HsdisctlError, match="needs more than this machine has") as refusal:
        engine.build(shipped.plan("copy", prefix=prefix))
    assert refusal.value.next_step.endswith("Or use --recipe capstone, which needs nothing.")
    assert not (shipped.home / "work").exists()


@pytest.mark.parametrize(
    ("top", "toolchain", "way_out"),
    [
        ("", "msvc", "Leave out --toolchain."),
        ('refusals = [{ reason = "no" }]\nalternative = "llvm"', None, "Use --recipe llvm."),
        ('refusals = [{ reason = "no" }]', None, "Use --recipe capstone or "),
    ],
)
def test_a_refusal_names_the_nearest_way_out(top, toolchain, way_out, shipped, prefix):
    request = shipped.plan("copy", prefix=prefix).request
    rewrite(shipped, top)
    for attempt in (plan_build, fetch.inputs_for_any_target):
        with pytest.raises(InputError, match="The copy recipe cannot build") as refusal:
            attempt(replace(request, named_toolchain=toolchain))
        assert refusal.value.next_step.startswith(way_out)


def test_a_tool_is_kept_in_the_cache_and_a_source_goes_with_the_work(shipped):
    plan = shipped.plan("capstone")
    folders = {each.name: plan.folder_of(each).parent for each in plan.sources}
    assert folders == {"zig": shipped.home / "tools", "capstone": plan.work}


def test_a_tar_keeps_what_may_run(make_tar, tmp_path):
    (script := tarfile.TarInfo("top/bin/script")).mode = 0o744
    archive = make_tar({"top/marker": "", "top/bin/data": "", script: ""})
    given = BuildInput("tool", Pin("1.0", "marker", ()), host(), ("bin",), archive, (1,))
    unpack([(given, tmp_path / "out")], lambda *count: None)
    found = {x.name: bool(x.stat().st_mode & 0o100) for x in tmp_path.glob("out/bin/*")}
    assert found == {"script": True, "data": False}


def test_pip_must_check_the_digest_and_fetch_nothing_else(pinned, pip):
    index.get(pinned(WHEEL))
    assert {"--no-deps", "--require-hashes", "--only-binary=:all:"} <= set(pip.command)


def test_a_file_left_by_a_pip_that_failed_is_not_taken(pinned, pip):
    pip.status, pip.output = 1, "WARNING: Retrying\nWARNING: other\nExpected " + "0" * 300
    with pytest.raises(DownloadError) as failure:
        index.get(pinned(WHEEL))
    assert failure.value.details == ("WARNING: Retrying", "Expected " + "0" * 291)


def test_a_mirror_folder_serves_packages_too(pinned, pip, tmp_path, monkeypatch):
    files.write(tmp_path / "mirror" / WHEEL, b"content")
    monkeypatch.setenv("HSDISCTL_MIRROR", str(tmp_path / "mirror"))
    index.get(wanted := pinned(WHEEL))
    assert (wanted.archive.is_intact(), hasattr(pip, "command")) == (True, False)
