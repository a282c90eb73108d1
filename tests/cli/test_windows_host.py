"""hsdisctl itself on Windows: Windows Python and a Windows JDK, under wine."""

import shutil
import subprocess
import time
from contextlib import ExitStack
from functools import partial

import pytest

from hsdisctl.jdk import manifest
from hsdisctl.plugin.recipes import engine, store
from hsdisctl.plugin.recipes.digests import sha256
from hsdisctl.plugin.recipes.request import BuildRequest
from tests.lab import jvms, windows_python, wine
from tests.lab.cache import ROOT, run
from tests.lab.wine import windows_path
from tests.support.java import has_assembly
from tests.support.trees import snapshot
from tests.support.windows import hsdisctl_on_windows, python_on_windows

pytestmark = pytest.mark.lab

HOT_LOOP = """
public class Foo {
    static int add(int[] values) { int sum = 0; for (int v : values) sum += v; return sum; }
    public static void main(String[] arguments) {
        for (int i = 0; i < 100_000; i++) add(new int[256]);
        System.out.println("done");
    }
}"""


@pytest.fixture
def jdk(tmp_path):
    return jvms.copy_jdk(jvms.windows_jdk(21), tmp_path / "Program Files/Zulu/jdk é 21")


@pytest.fixture
def windows(jdk, tmp_path):
    folders = {"HSDISCTL_HOME": tmp_path / "Zoë 漢字", "JAVA_HOME": jdk}
    settings = {name: windows_path(folder) for name, folder in folders.items()}
    return partial(hsdisctl_on_windows, settings=settings, cwd=tmp_path)


@pytest.fixture
def dll(plugin_for):
    return windows_path(plugin_for("x86_64-windows"))


@pytest.mark.heavy
def test_build_gives_the_bytes_that_linux_does(windows, hsdisctl, plugin_for, tmp_path):
    hsdisctl("fetch", "--host", "x86_64-windows")
    wanted = shutil.ignore_patterns("*linux*", "[!cz]*", "cmake*")
    shutil.copytree(ROOT / "downloads", tmp_path / "Zoë 漢字/downloads", ignore=wanted)
    assert windows("build", "--offline", "--json")["sha256"] == sha256(plugin_for("x86_64-windows"))


def test_a_plugin_bundled_on_linux_is_found(windows, plugin_for, tmp_path):
    for part in ("hsdisctl", "recipes"):  # in the working directory, so this copy is what runs
        shutil.copytree(windows_python.CHECKOUT / part, tmp_path / part)
    entry = store.read(plugin_for("x86_64-windows").parent)
    engine.add_to_bundle(
        BuildRequest(entry.target, manifest.rows()[-1]), entry, tmp_path / engine.BUNDLE
    )
    assert "proved" in windows("install", "--offline")


def test_list_doctor_install_uninstall(windows, jdk, dll):
    before = snapshot(jdk)
    assert windows("doctor", "--json", status=1)["findings"][0]["id"] == "not-installed"
    assert "proved" in windows("install", "--from", dll)
    report = windows("doctor", "--json")
    assert (report["ran"], report["findings"]) == (True, [])
    assert report["loaded"] == windows_path(jdk / "bin/hsdis-amd64.dll")
    listed = {each["home"]: each["hsdis"] for each in windows("list", "--json")["jdks"]}
    assert listed[windows_path(jdk)] == "installed"
    windows("uninstall")
    assert snapshot(jdk) == before


def test_jdks_known_only_to_the_registry(windows):
    x64, homes = wine.x64(), [windows_path(jvms.windows_jdk(each)) for each in (17, 21)]
    keys = {
        r"HKLM\SOFTWARE\Microsoft\JDK\17.0.9\hotspot\MSI": "Path",
        r"HKLM\SOFTWARE\Azul Systems\Zulu\zulu-21": "InstallationPath",
    }
    with ExitStack() as undo:
        for (key, value), home in zip(keys.items(), homes, strict=True):
            run(*x64.command("reg", "add", key, "/v", value, "/d", home, "/f"), env=x64.environment)
            undo.callback(run, *x64.command("reg", "delete", key, "/f"), env=x64.environment)
        listed = {each["home"]: each["sources"] for each in windows("list", "--json")["jdks"]}
    assert [listed[home] for home in homes] == [["registry"]] * 2


def test_run_decode_and_asm(windows, jdk, dll, tmp_path):
    java = ("java", *jvms.PRINT_HASHCODE, "-version")
    hex_only = subprocess.run(
        wine.x64().command(jdk / "bin/java.exe", *java[1:]),
        env=wine.x64().environment | {"LC_ALL": "C.UTF-8"},
        capture_output=True,
        check=True,
    )
    (tmp_path / "hex é.log").write_bytes(hex_only.stdout)
    assert has_assembly(windows("decode", "hex é.log").replace("MachCode", ""))

    assert "proved" in windows("install", "--user", "--from", dll)
    assert has_assembly(windows("run", "--jdk", "21", "--", *java))
    windows("run", "--", "cmd", "/c", "exit", "7", status=7)
    assert "Could not start" in windows("run", "--", "no-such-program", status=127)

    (tmp_path / "Foo.java").write_text(HOT_LOOP)
    compilation = windows("asm", "Foo::add", "--json", "--", "Foo.java")["compilations"][0]
    assert compilation["compiler"].lower() == "c2"


def test_arguments_of_a_batch_file_stay_text(windows, dll, tmp_path):
    windows("install", "--user", "--from", dll)
    (tmp_path / "my tool.cmd").write_text("@echo [%1] [%2]\r\n")
    shown = windows("run", "--", ".\\my tool.cmd", "a&echo>made.txt", "plain")
    assert '["a&echo>made.txt"] [plain]' in shown
    assert not (tmp_path / "made.txt").exists()
    assert "line break" in windows("run", "--", "./my tool", "one\ntwo", status=2)


def test_a_dll_in_use_is_left_whole(windows, jdk, dll, tmp_path):
    before = snapshot(jdk)
    windows("install", "--from", dll)
    (tmp_path / "Wait.java").write_text(
        "class Wait { public static void main(String[] a) throws Exception {"
        ' new java.io.File("started").createNewFile(); System.in.read(); } }'
    )
    agent = f"-agentpath:{windows_path(jdk / 'bin/hsdis-amd64.dll')}"
    x64 = wine.x64()
    command = x64.command(jdk / "bin/java.exe", agent, "Wait.java")
    environment = x64.environment | {"LC_ALL": "C.UTF-8"}
    with subprocess.Popen(command, env=environment, cwd=tmp_path, stdin=subprocess.PIPE) as java:
        while java.poll() is None and not (tmp_path / "started").exists():
            time.sleep(0.1)
        assert "Stop any JVM" in windows("uninstall", status=1)
        assert windows("doctor", "--no-run", "--json")["ok"]
    windows("uninstall")
    assert snapshot(jdk) == before


DIES_WHILE_A_PROGRAM_RUNS = """
import pathlib, sys
from hsdisctl.process.user import attend
waits = "import time; file = open('scratch/log', 'w'); print(flush=True); time.sleep(90)"
program = [sys.executable, "-c", waits]
attend(program, os.environ, lambda _: os._exit(9), scratch=pathlib.Path("scratch"))
"""


def test_nothing_outlives_a_killed_hsdisctl(tmp_path):
    """Windows cannot remove the folder for as long as the program has its file open."""
    (tmp_path / "scratch").mkdir()
    ended = python_on_windows(DIES_WHILE_A_PROGRAM_RUNS, settings={}, cwd=tmp_path)
    assert ended.returncode == 9, ended.stderr
    deadline = time.monotonic() + 60
    while (tmp_path / "scratch").exists():
        assert time.monotonic() < deadline
        time.sleep(0.1)
