"""Which JDK may boot a build of the JDK's own plugin, and what is said if none may."""

import pytest

from hsdisctl import files
from hsdisctl.jdk.manifest import row_for
from hsdisctl.plugin.recipes import preflight
from hsdisctl.plugin.recipes import script as module
from hsdisctl.plugin.recipes.hosts import Host
from hsdisctl.plugin.recipes.plan import plan_build
from hsdisctl.plugin.recipes.request import BuildRequest
from hsdisctl.plugin.recipes.script import write_script
from hsdisctl.target import parse_target
from tests.support.paper_jdk import paper_jdk

X64, ARM64 = "x86_64-windows", "aarch64-windows"


def script_for(host, **more):
    host = parse_target(host)
    request = BuildRequest(host, row_for((21,)), "jdk-llvm", host=Host(host, "cygwin"), **more)
    return write_script(plan_build(request))


@pytest.mark.parametrize(
    ("version", "target", "host", "tool", "will_do"),
    [
        ("21", X64, X64, "javac.exe", True),
        ("20", X64, ARM64, "javac.exe", True),
        ("22", X64, X64, "javac.exe", False),
        (None, X64, X64, "javac.exe", False),
        ("21", ARM64, X64, "javac.exe", False),
        ("21", X64, X64, "java.exe", False),
    ],
)
def test_it_has_the_right_version_and_javac_and_runs_on_the_host(
    version, target, host, tool, will_do, tmp_path
):
    files.write(tmp_path / "bin" / tool, b"")
    boot_jdk = script_for(host, jdk=paper_jdk(version, target, tmp_path)).boot_jdk
    assert (boot_jdk.majors, boot_jdk.home) == ((20, 21), tmp_path if will_do else None)


def test_all_that_is_missing_is_listed_with_one_command_for_the_packages(tmp_path, monkeypatch):
    named = paper_jdk("17", X64, tmp_path)
    monkeypatch.setattr(module, "identify", lambda path: named)
    script = script_for(X64, sources={"boot-jdk": tmp_path})
    packages, *_, boot_jdk, shell = preflight.missing_prerequisites(script)
    assert packages.remedy == f"setup-x86_64 -q -P {packages.what.replace(' ', '')}"
    assert str(boot_jdk) == (
        f"a boot JDK 20 or 21, with javac, for {X64} (not {named}): "
        "install one, or name one with --source boot-jdk=PATH"
    )
    assert shell.what == "a Unix shell"


def test_a_named_one_that_will_do_is_taken(tmp_path, monkeypatch):
    files.write(tmp_path / "bin/javac.exe", b"")
    monkeypatch.setattr(module, "identify", lambda path: paper_jdk("20", X64, path))
    script = script_for(X64, sources={"boot-jdk": tmp_path})
    assert script.boot_jdk == module.BootJdk(21, (20, 21), tmp_path)
    assert script.variables.text("${boot-jdk} ${python}") == f"{tmp_path} python"
