"""Each command under wine, for a user whose project and TEMP lie in an awkward profile."""

import os
import shutil
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.bisect import programs
from tests.lab import jvms, wine
from tests.lab.cache import run
from tests.lab.wine import windows_path
from tests.support.java import has_assembly
from tests.support.marks import heavy
from tests.support.trees import snapshot
from tests.support.windows import WITHOUT_SHORT_NAMES, environment_on_windows, hsdisctl_on_windows

pytestmark = pytest.mark.lab

IN_CODE_PAGE, BEYOND_CODE_PAGE = "José García", "José 漢字"
WILD_READ = Path(jvms.__file__).parent / "programs/WildRead.java"
QUICK = ("-XX:-TieredCompilation", "-XX:CompileThreshold=1000", "-XX:+UseSerialGC", "-Xbatch")
DESK = """
public class Desk {
    static int größe(int[] values) { int sum = 0; for (int v : values) sum += v; return sum; }
    public static void main(String[] arguments) throws Exception {
        for (int i = 0; i < 5_000; i++) größe(new int[256]);
        System.out.println("pid " + ProcessHandle.current().pid());
        System.in.read();
    }
}
class Bücher {}"""


@pytest.fixture(scope="module")
def compiled(tmp_path_factory):
    folder = tmp_path_factory.mktemp("project")
    (folder / "Desk.java").write_text(DESK, "utf-8")
    faults = Path(programs.__file__).with_name("Faults.java")
    javac = jvms.linux_jdk(21) / "bin/javac"
    sources = (folder / "Desk.java", WILD_READ, faults)
    run(javac, "-g", "-d", folder / "classes", *sources, env=os.environ | {"LC_ALL": "C.UTF-8"})
    return folder


class User:
    def __init__(self, profile, compiled, dll):
        self.name = profile.name
        # No java starts from beyond the code page under wine, which expands a program's 8.3 name.
        jdks = profile / ".jdks" if self.name == IN_CODE_PAGE else profile.parent / "Program Files"
        self.jdk = jvms.copy_jdk(jvms.windows_jdk(21), jdks / "21")
        self.project = shutil.copytree(compiled, profile / "project")
        self.classes = windows_path(self.project / "classes")
        self.dll = windows_path(shutil.copy(dll, profile))
        self.local, self.temp = profile / "AppData/Local", profile / "AppData/Local/Temp"
        self.temp.mkdir(parents=True)
        folders = {
            "USERPROFILE": profile,
            "LOCALAPPDATA": self.local,
            "WIN_PD_OVERRIDE_LOCAL_APPDATA": self.local,  # platformdirs asks the system otherwise
            "TEMP": self.temp,
            "TMP": self.temp,
            "JAVA_HOME": self.jdk,
        }
        self.settings = {name: windows_path(folder) for name, folder in folders.items()}
        self.settings |= {"HSDISCTL_HOME": "", "TMPDIR": ""}

    def __call__(self, *arguments, **options):
        return hsdisctl_on_windows(*arguments, settings=self.settings, cwd=self.project, **options)

    @contextmanager
    def java(self, *arguments):
        """Started as the user would have to: with a JDK and a class path that java can take."""
        classes = self.classes if self.name == IN_CODE_PAGE else "classes"
        java = jvms.windows_jdk(21) / "bin/java.exe"
        with subprocess.Popen(
            wine.x64().command(java, "-cp", classes, *arguments),
            env=environment_on_windows(),
            cwd=self.project,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        ) as jvm:
            yield jvm


@pytest.fixture(scope="module", params=[IN_CODE_PAGE, BEYOND_CODE_PAGE], ids=["accent", "kanji"])
def user(request, compiled, plugin_for, tmp_path_factory):
    profile = tmp_path_factory.mktemp("Users") / request.param
    user = User(profile, compiled, plugin_for("x86_64-windows"))
    (placed,) = user("install", "--user", "--from", user.dll, "--json")["results"]
    assert placed["proof"] == "jvm"
    assert placed["path"].startswith(windows_path(user.local))
    yield user
    shutil.rmtree(user.jdk)


def test_install_doctor_uninstall(user):
    before, plugin = snapshot(user.jdk), windows_path(user.jdk / "bin/hsdis-amd64.dll")
    said = user("install", "--from", user.dll)
    assert "proved" in said
    assert f"placed {plugin}" in said
    report = user("doctor", "--json")
    assert (report["ran"], report["findings"], report["loaded"]) == (True, [], plugin)
    user("uninstall")
    assert snapshot(user.jdk) == before


def test_asm_passes_on_the_console_and_the_programs_own_log(user):
    own = ("-XX:+UnlockDiagnosticVMOptions", "-XX:+LogVMOutput", "-XX:LogFile=café.log")
    words = (*QUICK, *own, "-XX:+PrintCompilation", "-cp", user.classes, "Desk")
    shown = user("asm", "Desk::größe", "--bytecode", "--", *words)
    assert "iaload" in shown  # the class file was found
    assert "sum += v" in shown
    assert " b " in shown  # a line of PrintCompilation
    assert "</hotspot_log>" in (user.project / "café.log").read_text("cp1252", "replace")
    assert not list(user.temp.glob("hsdisctl*"))


def test_asm_through_a_batch_file_beside_a_unix_script(user):
    (user.project / "gradlew").write_text("#!/bin/sh\n")
    (user.project / "gradlew.bat").write_text('@"%JAVA_HOME%\\bin\\java" %*\r\n')
    answer = user(
        "asm", "Desk::größe", "--json", "--", "./gradlew", *QUICK, "-cp", "classes", "Desk"
    )
    assert answer["compilations"][0]["method"] == "Desk::größe"


def test_asm_of_a_running_jvm(user):
    with user.java(
        *QUICK, "-XX:+UnlockDiagnosticVMOptions", "-XX:+DebugNonSafepoints", "Desk"
    ) as jvm:
        pid = next(line for line in jvm.stdout if line.startswith(b"pid ")).split()[1].decode()
        shown = user("asm", "Desk::größe", "--bytecode", "--pid", pid)
    assert "iaload" in shown


def test_decode_of_a_crash_and_of_its_summary(user):
    report = user.project / "hs_err.log"
    named = windows_path(report) if user.name == IN_CODE_PAGE else "hs_érr.log"
    flags = ("-Xmx64m", "-Xcomp", "-XX:CompileCommand=compileonly,WildRead::peek")
    with user.java(
        *flags, "-XX:-CreateCoredumpOnCrash", f"-XX:ErrorFile={named}", "WildRead"
    ) as jvm:
        (user.project / "console.txt").write_bytes(jvm.stdout.read())
    assert named in user("decode", "--brief", "console.txt")
    shown = user("decode", named)
    assert "WildRead::peek" in shown
    assert has_assembly(shown.replace("MachCode", ""))


@pytest.mark.parametrize(
    "user", [heavy(IN_CODE_PAGE), BEYOND_CODE_PAGE], ids=["accent", "kanji"], indirect=True
)
def test_bisect(user):
    words = (*QUICK, "-cp", user.classes, "Faults", "first")
    answer = user("bisect", "--json", "--", *words, status=1)
    assert "Faults::first" in answer["methods"]
    assert answer["switches"] == ["-XX:-OmitStackTraceInFastThrow"]


@pytest.mark.parametrize("user", [BEYOND_CODE_PAGE], ids=["kanji"], indirect=True)
def test_on_a_drive_without_short_names(user):
    asm = ("asm", "Desk::größe", "--", *QUICK, "-cp")
    assert "sum += v" in user(*asm, "classes", "Desk", first=WITHOUT_SHORT_NAMES)
    assert "code page" in user(*asm, user.classes, "Desk", first=WITHOUT_SHORT_NAMES, status=2)
    moved = user.jdk.rename(user.project / "jdk")
    try:
        assert "code page" in user("doctor", "jdk", first=WITHOUT_SHORT_NAMES, status=1)
    finally:
        moved.rename(user.jdk)
