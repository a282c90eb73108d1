"""The JDK recipes on a Windows host, under wine, for a user whose paths are far from plain."""

import json
import re
import shutil

import pytest

from hsdisctl.plugin.recipes.sources import pins
from tests.lab import jvms, libraries, sources
from tests.lab.cache import ROOT
from tests.lab.plugins import ENTRY
from tests.lab.wine import windows_path
from tests.support.windows import hsdisctl_on_windows

pytestmark = pytest.mark.lab

X64 = "x86_64-windows"


@pytest.fixture
def home(tmp_path):
    return tmp_path / "Zoë O'Neil & 漢字"


@pytest.fixture
def build(home, hsdisctl, tmp_path):
    source = f"--source=jdk={windows_path(sources.jdk_checkout(21))}"
    asked = ("--recipe=jdk-capstone", "--jdk=21")
    hsdisctl("fetch", *asked, f"--source=jdk={sources.jdk_checkout(21)}")
    hsdisctl("fetch", "--host", X64)
    (home / "downloads").mkdir(parents=True)
    for archive in (*pins()["capstone-5"].archives, *pins()["zig"].archives):
        if archive.host in ("*", X64):
            shutil.copy(ROOT / "downloads" / archive.file, home / "downloads")

    def on_windows(*options, **settings):
        settings |= {"HSDISCTL_HOME": windows_path(home), "TMPDIR": windows_path(home)}
        arguments = ("build", *asked, source, *options, "--offline", "--json")
        return hsdisctl_on_windows(*arguments, settings=settings, cwd=tmp_path)

    return on_windows


def program(path, statements, **imports):
    imports = {f"{name}.dll": symbols for name, symbols in imports.items()}
    body = f"char *GetCommandLineA(); void start(void) {{ {statements} exit(0); }}"
    return libraries.build(path, X64, program=True, body=body, imports=imports)


def test_without_visual_studio_zig_gives_the_bytes_that_linux_does(build, hsdisctl):
    built = build()
    given = f"--source=jdk={sources.jdk_checkout(21)}"
    asked = ("--recipe=jdk-capstone", "--jdk=21", "--target", X64, given, "--json")
    on_linux = json.loads(hsdisctl("build", *asked).stdout)
    assert (built["toolchain"], built["sha256"]) == ("zig", on_linux["sha256"])


def test_msvc_and_the_shell_are_called_with_plain_paths(build, home, tmp_path):
    """Visual Studio and Cygwin are stand-ins that print their commands. cmd.exe is wine's."""
    programs = tmp_path / "Program Files (x86)"
    studio = programs / "Microsoft Visual Studio/18/BuildTools"
    instances = json.dumps(
        [{"installationPath": windows_path(studio), "installationVersion": "18.1.2"}]
    )
    vswhere = programs / "Microsoft Visual Studio/Installer/vswhere.exe"
    program(vswhere, f"puts({json.dumps(instances)});", ucrtbase=["puts", "exit"])
    scripts = studio / "VC/Auxiliary/Build"
    scripts.mkdir(parents=True)
    (scripts / "vcvarsall.bat").write_text('@set "PATH=%~dp0%1;%PATH%"\r\n')
    echo = {"ucrtbase": ["puts", "exit"], "kernel32": ["GetCommandLineA"]}
    for name in ("cl.exe", "lib.exe"):
        program(scripts / "x64" / name, 'puts("MSVC ran"); puts(GetCommandLineA());', **echo)

    cygwin = tmp_path / "cygwin/bin"
    libraries.build(cygwin / "made.dll", X64, exports=[ENTRY])
    (cygwin / "cygwin1.dll").touch()
    (cygwin / "make.bat").write_text(
        "@if not exist boot-jdk\\bin\\javac.exe exit /b\r\n"
        "@mkdir jdk\\build\\hsdis\\support\\hsdis\r\n"
        "@copy %~dp0made.dll jdk\\build\\hsdis\\support\\hsdis\\hsdis-amd64.dll\r\n"
    )
    calls_make = 'puts(GetCommandLineA()); system("make.bat");'
    program(cygwin / "bash.exe", calls_make, **echo | {"ucrtbase": ["puts", "system", "exit"]})

    boot_jdk = jvms.copy_jdk(jvms.windows_jdk(21), tmp_path / "Program Files/jdk é 21")
    (boot_jdk / "lib/modules").unlink()  # large, and it never runs
    settings = {
        "PROGRAMFILES(X86)": windows_path(programs),
        "PATH": rf"{windows_path(cygwin)};C:\windows\system32",
    }
    built = build(f"--source=boot-jdk={windows_path(boot_jdk)}", **settings)
    assert built["toolchain"] == "msvc"

    log = next(home.glob("logs/*")).read_text()
    assert log.count("MSVC ran") == 2
    configure = re.search(r'cd (\S+)/jdk && bash configure (.*)"', log)
    assert re.fullmatch(r"/cygdrive/c/ProgramData/hsdisctl-\w+", configure[1])
    assert re.fullmatch(r"[\w ./=~'-]+", configure[2], re.ASCII)
    assert f"--with-boot-jdk={configure[1]}/boot-jdk " in configure[2]
    assert re.search(r"--with-tools-dir=/cygdrive/z/\S+/VC/Auxiliary/Build'? ", configure[2])
    assert configure[2].endswith("--with-toolchain-version=2026")
