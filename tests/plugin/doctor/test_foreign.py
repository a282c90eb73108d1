"""Windows and macOS JDKs, diagnosed on Linux."""

import json
import re
import shutil

import pytest

from tests.lab import jvms, wine
from tests.lab.libraries import build
from tests.lab.plugins import ENTRY
from tests.support.java import has_assembly, output_of

pytestmark = pytest.mark.lab
LLVM = {"LLVM-C.dll": ["LLVMCreateDisasm"]}


def report_on(hsdisctl, *arguments):
    return json.loads(hsdisctl("doctor", *arguments, "--json", status=None).stdout)


@pytest.fixture
def arm64_jdk(tmp_path):
    """No Windows ARM64 JDK is packaged, so this is its layout, made of real ARM64 PE files."""
    home = tmp_path / "jdk-aarch64"
    kernel = {"KERNEL32.dll": ["ExitProcess"]}
    launcher = {"program": True, "body": "void start(void) {}", "imports": kernel}
    build(home / "bin/java.exe", "aarch64-windows", **launcher)
    build(home / "bin/server/jvm.dll", "aarch64-windows", imports=kernel)
    (home / "release").write_text('JAVA_VERSION="21.0.5"\n')
    return home


def test_the_missing_llvm_c_dll_on_windows_arm64(arm64_jdk, hsdisctl):
    build(arm64_jdk / "bin/hsdis-aarch64.dll", "aarch64-windows", exports=[ENTRY], imports=LLVM)
    (finding,) = report_on(hsdisctl, arm64_jdk)["findings"]
    assert finding["id"] == "missing-dependency"
    assert finding["message"].startswith("hsdis-aarch64.dll needs LLVM-C.dll")
    searched = "\n".join(finding["evidence"])
    for place in (str(arm64_jdk / "bin"), "System32", "working directory", "PATH"):
        assert place in searched
    assert f"has to go in {arm64_jdk / 'bin'}" in searched

    hsdisctl("doctor", arm64_jdk, "--fix")
    assert report_on(hsdisctl, arm64_jdk)["findings"] == []


def test_a_dll_beside_the_plugin_is_moved_to_bin(arm64_jdk, hsdisctl):
    server = arm64_jdk / "bin/server"
    build(server / "hsdis-aarch64.dll", "aarch64-windows", exports=[ENTRY], imports=LLVM)
    build(server / "LLVM-C.dll", "aarch64-windows", exports=["LLVMCreateDisasm"])
    (finding,) = report_on(hsdisctl, arm64_jdk)["findings"]
    assert finding["fix"] == f"cp {server}/LLVM-C.dll {arm64_jdk}/bin/LLVM-C.dll"
    hsdisctl("doctor", arm64_jdk, "--fix")
    assert (arm64_jdk / "bin/LLVM-C.dll").exists()


def test_a_missing_visual_cpp_runtime_is_named(arm64_jdk, hsdisctl):
    imports = {"VCRUNTIME140.dll": ["memcpy"]}
    build(arm64_jdk / "bin/hsdis-aarch64.dll", "aarch64-windows", exports=[ENTRY], imports=imports)
    assert "Visual C++" in " ".join(report_on(hsdisctl, arm64_jdk)["findings"][0]["evidence"])


WINDOWS = {
    "absent": ({}, "not-installed"),
    "in bin": ({"bin/hsdis-amd64.dll": "real"}, None),
    "upper case": ({"bin/server/HSDIS-AMD64.DLL": "real"}, None),
    "in lib": ({"lib/hsdis-amd64.dll": "real"}, "wrong-directory"),
    "hsdis.dll": ({"bin/server/hsdis.dll": "real"}, "wrong-name"),
    # https://github.com/chriswhocodes/jitwatch/issues/325
    "32 bits": ({"bin/hsdis-amd64.dll": {"target": "x86-windows"}}, "wrong-architecture"),
    "for ARM64": ({"bin/hsdis-amd64.dll": {"target": "aarch64-windows"}}, "wrong-architecture"),
    "no export": ({"bin/hsdis-amd64.dll": {"exports": ["other"]}}, "missing-entry-point"),
    "DLL beside it": (
        {
            "bin/server/hsdis-amd64.dll": {"imports": LLVM},
            "bin/server/LLVM-C.dll": {"exports": ["LLVMCreateDisasm"]},
        },
        "missing-dependency",
    ),
}


@pytest.mark.parametrize("case", WINDOWS)
def test_attempts_equal_the_trace_under_wine(case, hsdisctl, plugin_for, tmp_path):
    home = jvms.copy_jdk(jvms.windows_jdk(21), tmp_path / "jdk")
    files, expected = WINDOWS[case]
    for name, options in files.items():
        if options == "real":
            shutil.copy(plugin_for("x86_64-windows"), home / name)
        else:
            build(home / name, **{"target": "x86_64-windows", "exports": [ENTRY]} | options)
    x64 = wine.x64()
    java = x64.command(home / "bin/java.exe", *jvms.PRINT_HASHCODE, "-Xlog:os", "-version")
    output = output_of(java, env=x64.environment, cwd=tmp_path)
    trace = re.findall(r"load of (\S*hsdis\S+) (was successful|failed)", output)

    for sysroot in ((), ("--sysroot", x64.prefix)):
        report = report_on(hsdisctl, home, *sysroot)
        attempts = [(each["path"], each["outcome"] == "loaded") for each in report["attempts"]]
        assert attempts == [
            (path.removeprefix("Z:").replace("\\", "/"), end != "failed") for path, end in trace
        ]
        assert report["ok"] == has_assembly(output) == (expected is None)
        assert [each["id"] for each in report["findings"]][:1] == [expected] * bool(expected)


@pytest.fixture
def macos_jre(tmp_path):
    return jvms.copy_jdk(jvms.macos_jre(), tmp_path / "temurin.jdk/Contents/Home")


def test_macos_wants_hotspots_name_for_the_cpu(macos_jre, hsdisctl, plugin_for):
    # https://github.com/chriswhocodes/jitwatch/issues/362
    shutil.copy(plugin_for("aarch64-macos"), macos_jre / "lib/hsdis-arm64.dylib")
    assert report_on(hsdisctl, macos_jre.parents[1])["findings"][0]["id"] == "wrong-name"
    hsdisctl("doctor", macos_jre, "--fix")


def test_macos_without_capstone(macos_jre, hsdisctl):
    imports = {"libcapstone.5.dylib": ["cs_open"]}
    build(macos_jre / "lib/hsdis-aarch64.dylib", "aarch64-macos", exports=[ENTRY], imports=imports)
    (finding,) = report_on(hsdisctl, macos_jre)["findings"]
    assert (finding["id"], "libcapstone.5.dylib" in finding["message"]) == (
        "missing-dependency",
        True,
    )
