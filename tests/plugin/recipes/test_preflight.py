"""What a machine lacks for a build, from made-up scripts. No command is run."""

from types import SimpleNamespace

import pytest

from hsdisctl import process
from hsdisctl.errors import HsdisctlError
from hsdisctl.jdk.manifest import row_for
from hsdisctl.plugin.recipes import preflight
from hsdisctl.plugin.recipes.hosts import Host
from hsdisctl.plugin.recipes.recipe import Prerequisite
from hsdisctl.plugin.recipes.request import BuildRequest
from hsdisctl.plugin.recipes.script import BootJdk, Script
from hsdisctl.plugin.recipes.variables import Variables
from hsdisctl.target import parse_target

WINDOWS = "x86_64-windows"


@pytest.fixture(autouse=True)
def commands(monkeypatch):
    """Each succeeds, and apt-get is the only program on PATH."""
    asked, fine = [], process.Finished(0, "", False)
    monkeypatch.setattr(process, "run", lambda command, **_: asked.append(command) or fine)
    monkeypatch.setattr("shutil.which", {"apt-get": "apt-get"}.get)
    return asked


def script(*needs, host="x86_64-linux", boot_jdk=None, toolchain=None):
    host = Host(parse_target(host))
    request = BuildRequest(
        host.target, row_for((21,)), "jdk-capstone", host=host, named_toolchain=toolchain
    )
    recipe = SimpleNamespace(name="jdk-capstone", alternative="capstone")
    plan = SimpleNamespace(request=request, recipe=recipe, uses_shell=False)
    return Script(plan, boot_jdk, needs, (), (), Variables({"cc": "gcc"}, {}))


def lacked(*needs, **facts):
    return list(map(str, preflight.missing_prerequisites(script(*needs, **facts))))


def test_a_package_that_meets_two_needs_is_named_once():
    needs = Prerequisite("zlib.h"), Prerequisite("zlib1g-dev")
    assert lacked(*needs) == ["zlib.h, zlib1g-dev: sudo apt-get install zlib1g-dev"]


def test_a_header_is_asked_of_the_compiler(commands):
    assert lacked(Prerequisite(header="zlib.h")) == []
    assert commands == [["gcc", "-E", "-include", "zlib.h", "-xc", "-"]]


def test_on_windows_a_program_is_asked_of_the_shell(commands):
    assert lacked(Prerequisite("make"), host=WINDOWS) == []
    assert [each[-1] for each in commands] == ["cd / && command -v make"]


def test_only_a_star_is_special_in_a_files_name(tmp_path):
    (tmp_path / "[a]b").touch()
    names = {"literal": "[a]b", "star": "gone/../*b", "question": "[a]?"}
    needs = [Prerequisite(file=f"{tmp_path}/{name}", advice=kind) for kind, name in names.items()]
    assert lacked(*needs) == [f"{tmp_path}/[a]?: question"]


def test_the_boot_jdk_to_install_has_the_version_of_the_source(tmp_path):
    assert lacked(boot_jdk=BootJdk(21, (20, 21), tmp_path)) == []
    (line,) = lacked(boot_jdk=BootJdk(21, (20, 21), None))
    assert line.startswith("a boot JDK 20 or 21: sudo apt-get install openjdk-21-jdk-headless, or")


@pytest.mark.parametrize(
    ("toolchain", "missing", "way_out"),
    [("msvc", ["a:", "Visual"], "Or add --toolchain zig,"), ("zig", ["a:"], "Or use --recipe")],
)
def test_zig_is_offered_in_place_of_a_missing_msvc(toolchain, missing, way_out, monkeypatch):
    monkeypatch.setattr(Host, "msvc", lambda *_: None)
    monkeypatch.setattr(preflight, "_exists", lambda path: False)
    with pytest.raises(HsdisctlError) as refusal:
        preflight.check(script(Prerequisite(file="a"), host=WINDOWS, toolchain=toolchain))
    assert [each.split()[0] for each in refusal.value.details] == missing
    assert refusal.value.next_step.startswith(f"Add all of these and run this again. {way_out}")


def test_without_a_package_manager_no_command_is_made_up(monkeypatch):
    monkeypatch.setattr("shutil.which", {}.get)
    (line,) = lacked(boot_jdk=BootJdk(21, (21,), None))
    assert line.startswith("a boot JDK 21: install one, or")


def test_a_unix_shell_that_is_there_is_not_asked_for(monkeypatch):
    monkeypatch.setattr(Host, "bash", __file__)
    made = script(host=WINDOWS)
    made.plan.uses_shell = True
    assert preflight.missing_prerequisites(made) == []
