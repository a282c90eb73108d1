"""The LLVM-C.dll that only disassembles gives way to a user's fuller one, wherever that is."""

import json

import pytest

from tests.lab import jvms, libraries
from tests.lab.plugins import ENTRY
from tests.lab.wine import windows_path
from tests.support.trees import snapshot
from tests.support.windows import hsdisctl_on_windows

pytestmark = pytest.mark.lab

TARGET = "aarch64-windows"
WHOLE = ["LLVMCreateDisasm", "LLVMContextCreate"]
STAND_IN = ["LLVMCreateDisasm", "hsdisctl_stand_in"]


@pytest.fixture
def home(tmp_path):
    libraries.build(tmp_path / "jdk/bin/java.exe", TARGET, program=True, body="void start() {}")
    libraries.build(tmp_path / "jdk/bin/server/jvm.dll", TARGET)
    (tmp_path / "jdk/release").write_text('JAVA_VERSION="21.0.5"\n')
    return tmp_path / "jdk"


def plugin_with(exports, folder):
    libraries.build(folder / "LLVM-C.dll", TARGET, exports=exports)
    imports = {"LLVM-C.dll": ["LLVMCreateDisasm"]}
    return libraries.build(folder / "hsdis-aarch64.dll", TARGET, exports=[ENTRY], imports=imports)


@pytest.fixture
def install(hsdisctl, home):
    def from_file(plugin):
        output = hsdisctl("install", home, "--from", plugin, "--json").stdout
        return json.loads(output)["results"][0]

    return from_file


def test_one_in_the_jdk_stays_through_install_and_uninstall(install, hsdisctl, home, tmp_path):
    theirs = libraries.build(home / "bin/llvm-c.dll", TARGET, exports=WHOLE)
    before = snapshot(home)
    result = install(plugin_with(STAND_IN, tmp_path / "dist"))
    assert (result["kept"], result["displaced"]) == ([str(theirs)], [])
    assert result["placed"] == [str(home / "bin/hsdis-aarch64.dll")]
    hsdisctl("uninstall", home)
    assert snapshot(home) == before


def test_one_that_an_earlier_install_placed_stays(install, home, tmp_path):
    install(plugin_with(STAND_IN, tmp_path / "dist"))
    install(plugin_with(WHOLE, tmp_path / "theirs"))
    assert install(tmp_path / "dist/hsdis-aarch64.dll")["kept"] == [str(home / "bin/LLVM-C.dll")]
    assert (home / "bin/LLVM-C.dll").read_bytes() == (tmp_path / "theirs/LLVM-C.dll").read_bytes()


def test_one_for_another_cpu_is_moved_aside_and_comes_back(install, hsdisctl, home, tmp_path):
    theirs = libraries.build(home / "bin/LLVM-C.dll", "x86_64-windows", exports=WHOLE)
    before = snapshot(home)
    assert install(plugin_with(STAND_IN, tmp_path / "dist"))["displaced"] == [str(theirs)]
    assert hsdisctl("doctor", home).returncode == 0
    hsdisctl("uninstall", home)
    assert snapshot(home) == before


def test_one_on_the_path_is_not_hidden(tmp_path):
    x64 = "x86_64-windows"
    home = jvms.copy_jdk(jvms.windows_jdk(21), tmp_path / "jdk")
    dist = tmp_path / "dist"
    libraries.build(dist / "LLVM-C.dll", x64, exports=STAND_IN)
    imports = {"LLVM-C.dll": ["LLVMCreateDisasm"]}
    plugin = libraries.build(dist / "hsdis-amd64.dll", x64, exports=[ENTRY], imports=imports)
    libraries.build(tmp_path / "here/LLVM-C.dll", x64, exports=WHOLE)
    libraries.build(tmp_path / "arm64/LLVM-C.dll", TARGET, exports=WHOLE)
    theirs = libraries.build(tmp_path / "LLVM/bin/LLVM-C.dll", x64, exports=WHOLE)

    def plan_with(*folders):
        settings = {"PATH": ";".join(map(windows_path, folders))}
        asked = ("install", windows_path(home), "--from", windows_path(plugin), "--dry-run")
        output = hsdisctl_on_windows(*asked, "--json", settings=settings, cwd=tmp_path / "here")
        return output["results"][0]

    useless = (dist, tmp_path / "arm64")
    assert windows_path(home / "bin/LLVM-C.dll") in plan_with(*useless)["placed"]
    result = plan_with(*useless, theirs.parent)
    assert result["kept"] == [windows_path(theirs)]
    assert result["placed"] == [windows_path(home / "bin/hsdis-amd64.dll")]
