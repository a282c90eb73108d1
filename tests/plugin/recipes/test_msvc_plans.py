"""The plans for Windows hosts, on a made-up machine whose vswhere is a script. Nothing is built."""

import json
import sys
from pathlib import PureWindowsPath

import pytest

from hsdisctl.errors import HsdisctlError
from hsdisctl.jdk import manifest
from hsdisctl.plugin.recipes import hosts, plain_paths, preflight, visual_studio
from hsdisctl.plugin.recipes.hosts import Host
from hsdisctl.plugin.recipes.plan import plan_build
from hsdisctl.plugin.recipes.request import BuildRequest
from hsdisctl.plugin.recipes.script import write_script
from hsdisctl.target import parse_target

X64, ARM64 = parse_target("x86_64-windows"), parse_target("aarch64-windows")
TOOLS = "Microsoft.VisualStudio.Component.VC.Tools."
BOTH = [f"{TOOLS}x86.x64", f"{TOOLS}ARM64"]

VSWHERE = """#!{python}
import itertools, json, sys
words = sys.argv[sys.argv.index("-requires") + 1 :] if "-requires" in sys.argv else []
required = set(itertools.takewhile(lambda word: word[0] != "-", words))
print(json.dumps([
    dict(installationPath=path, installationVersion=version, isComplete=True)
    for path, version, components in {instances} if required <= set(components)
]))
"""


@pytest.fixture
def windows_with(tmp_path, monkeypatch):
    """Makes this machine a Windows one, with these (folder, version, components)."""

    def pretend(*instances, machine=X64):
        vswhere = tmp_path / "Microsoft Visual Studio/Installer/vswhere.exe"
        vswhere.parent.mkdir(parents=True)
        vswhere.write_text(VSWHERE.format(python=sys.executable, instances=json.dumps(instances)))
        vswhere.chmod(0o755)
        monkeypatch.setenv("PROGRAMFILES(X86)", str(tmp_path))
        monkeypatch.setattr(hosts, "host", lambda: machine)
        return Host(machine)

    visual_studio.find.cache_clear()
    yield pretend
    visual_studio.find.cache_clear()


def request(host, target=ARM64, **options):
    return BuildRequest(target, manifest.row_for((21,)), "jdk-llvm", host=host, **options)


def commands(asked):
    script = write_script(plan_build(asked))
    steps = [*(step for stage in script.stages for step in stage.steps), *script.steps]
    return {step.name: "\n".join(step.describe(" ".join)) for step in steps}


def test_llvm_c_dll_is_built_and_then_the_jdk():
    steps = commands(request(Host(X64)))
    assert "vcvarsall.bat x64 >nul && " in steps["Build LLVM's tools for the host"]
    cmake = steps["Configure LLVM for aarch64-windows"]
    assert "vcvarsall.bat x64_arm64 >nul && " in cmake
    assert "-DLLVM_BUILD_LLVM_C_DYLIB=ON" in cmake
    assert "-DLLVM_HOST_TRIPLE=aarch64-pc-windows-msvc" in cmake
    assert list(steps)[-2:] == ["Configure the JDK", "make build-hsdis"]


@pytest.mark.parametrize(
    ("machine", "target", "option"),
    [
        (X64, X64, None),
        (X64, ARM64, "--openjdk-target=aarch64-unknown-cygwin"),
        (ARM64, ARM64, "--openjdk-target=aarch64-unknown-cygwin"),
        (ARM64, X64, "--openjdk-target=x86_64-unknown-cygwin"),
    ],
)
def test_configure_never_guesses_the_cpu_from_an_emulated_shell(machine, target, option):
    steps = commands(request(Host(machine), target))
    words = steps["Configure the JDK"].split()
    assert next((word for word in words if "openjdk-target" in word), None) == option
    assert ("Build LLVM's tools for the host" in steps) == (machine != target)


@pytest.mark.parametrize(
    ("shell", "drive"), [("cygwin", "/cygdrive/c"), ("msys2", "/c"), ("wsl", "/mnt/c")]
)
def test_configure_gets_paths_in_the_form_of_its_shell(shell, drive):
    _, script = commands(request(Host(X64, shell)))["Configure the JDK"].split(" -lc ")
    assert f"--with-llvm={drive}/hsdisctl/work/" in script
    assert f"--with-boot-jdk={drive}/hsdisctl/work/" in script
    assert "\\" not in script
    assert "C:" not in script


def test_the_default_cache_of_the_longest_user_name_fits_configures_limit():
    key = plan_build(request(Host(X64))).key
    work = PureWindowsPath("C:/Users", "n" * 20, "AppData/Local/hsdisctl/Cache/work", key)
    assert plain_paths.is_plain(work)
    assert len(str(work)) <= plain_paths._LONGEST_WORK_FOLDER
    longest = "C:\\".ljust(plain_paths._LONGEST_WORK_FOLDER, "x")
    assert len(hosts.shells()["cygwin"].spell(longest + r"\jdk")) == 99


def test_llvm_and_configure_get_the_same_visual_studio(windows_with):
    host = windows_with(
        (r"C:\SSMS", "18.0.1", []),
        (r"C:\VS\x64-only", "17.14.2", BOTH[:1]),
        (r"C:\VS\2017", "15.9.3", BOTH),
        (r"D:\VS\18", "18.1.4", BOTH),
    )
    steps = commands(request(host))
    assert r"call D:\VS\18\VC\Auxiliary\Build\vcvarsall.bat x64_arm64" in steps["Build LLVM-C.dll"]
    assert (
        "--with-tools-dir=/cygdrive/d/VS/18/VC/Auxiliary/Build --with-toolchain-version=2026"
        in steps["Configure the JDK"]
    )
    assert "--with-toolchain-version=2022" in commands(request(host, X64))["Configure the JDK"]


@pytest.mark.parametrize(
    ("machine", "instances"),
    [
        (X64, []),
        (X64, [(r"C:\VS", "17.1.0", BOTH[:1])]),
        (ARM64, [(r"C:\VS", "17.1.0", BOTH[1:])]),
        (X64, [(r"D:\No Short Name\VS", "17.1.0", BOTH)]),
    ],
)
def test_without_a_usable_msvc_zig_compiles(machine, instances, windows_with):
    host = windows_with(*instances, machine=machine)
    assert request(host).toolchain == "zig"
    assert preflight.missing_prerequisites(write_script(plan_build(request(host)))) == []

    with pytest.raises(HsdisctlError) as refusal:
        preflight.check(write_script(plan_build(request(host, named_toolchain="msvc"))))
    assert "Visual Studio 2019, 2022 or 2026" in refusal.value.details[-1]
    assert "--toolchain zig" in refusal.value.next_step


def test_paths_with_spaces_and_shares_reach_the_shell_whole():
    shell = hosts.shells()["cygwin"]
    assert shell.spell(r"D:\Program Files\jdk é") == "/cygdrive/d/Program Files/jdk é"
    assert shell.spell(r"\\server\share\llvm") == "//server/share/llvm"
    assert Host(X64).in_shell(["echo", "a b", "$c"], "/x y")[2] == "cd '/x y' && echo 'a b' '$c'"


@pytest.mark.parametrize(
    ("signs", "drives"),
    [("cygwin1.dll", "/cygdrive/"), ("msys-2.0.dll pacman.exe", "/"), ("wsl.exe", "/mnt/")],
)
def test_the_shell_is_told_from_what_lies_beside_bash(signs, drives, tmp_path, monkeypatch):
    (tmp_path / "bash").touch(0o755)
    for sign in signs.split():
        (tmp_path / sign).touch()
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(hosts, "host", lambda: X64)
    assert (Host(X64).shell.drives, Host(X64).bash) == (drives, str(tmp_path / "bash"))


def test_git_bash_is_not_taken_for_msys2(tmp_path, monkeypatch):
    (tmp_path / "bash").touch(0o755)
    (tmp_path / "msys-2.0.dll").touch()
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(hosts, "host", lambda: X64)
    assert Host(X64).bash == r"C:\cygwin64\bin\bash.exe"
    assert Host(X64).installer().command.startswith("setup-x86_64")
