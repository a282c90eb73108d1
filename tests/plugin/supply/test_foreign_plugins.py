"""Whatever plugin `install --user` placed, Java starts under `run` and `asm` on each route."""

import json
import os
import shutil
import subprocess
import sys
from functools import partial

import pytest

from hsdisctl.plugin import supply
from hsdisctl.plugin.install.site import InstallSite
from hsdisctl.target import host, parse_target
from tests.lab import jvms, libraries, plugins
from tests.lab.wine import windows_path
from tests.support.java import has_assembly
from tests.support.windows import hsdisctl_on_windows

MACOS = parse_target("aarch64-macos")
AGENT = [plugins.ENTRY, "Agent_OnLoad"]
# The agent's option means the same to a JVM on Linux, which can therefore try macOS's route.
AS_ON_MACOS = """
from hsdisctl.cli.app import main
from hsdisctl.plugin import supply
supply._drops_library_path = lambda target: True
main()
"""
ROUTES = {"linux": ("-m", "hsdisctl"), "macos": ("-c", AS_ON_MACOS)}
HOT = """
class Hot {
    static int mix(int x) { return x * 33 ^ x >> 3; }
    public static void main(String[] a) { int x = 1; for (int i = 0; i < 50_000; i++) x += mix(i); }
}"""


@pytest.fixture
def on_a_mac(monkeypatch, tmp_path):
    """Gives the place of the user's plugin."""

    def with_home(name="home"):
        monkeypatch.setenv("HSDISCTL_HOME", str(tmp_path / name))
        monkeypatch.setattr(supply, "host", lambda: MACOS)
        plugin = InstallSite.for_user(MACOS).plugin
        plugin.parent.mkdir(parents=True)
        return plugin

    return with_home


def agent_option():
    return supply.supply(None).settings.get("JAVA_TOOL_OPTIONS")


@pytest.mark.lab
def test_only_a_library_that_is_an_agent_is_given_as_one(on_a_mac):
    plugin = on_a_mac()
    libraries.build(plugin, str(MACOS), exports=AGENT)
    assert agent_option() == f'"-agentpath:{plugin}"'
    libraries.build(plugin, str(MACOS), exports=[plugins.ENTRY])
    assert agent_option() is None


@pytest.mark.lab
def test_a_path_that_the_option_cannot_hold(on_a_mac):
    libraries.build(on_a_mac("a=b"), str(MACOS), exports=AGENT)
    assert agent_option() is None


def test_a_damaged_file_is_no_agent(on_a_mac):
    on_a_mac().write_bytes(b"cut short")
    assert agent_option() is None


def starts_and_prints(plugin, route, jdk, folder):
    """Returns what `run` said on its own behalf."""
    environment = os.environ | {"HSDISCTL_HOME": str(folder / "my home"), "JAVA_HOME": str(jdk)}

    def hsdisctl(*arguments):
        command = [sys.executable, *ROUTES[route], *map(str, arguments)]
        options = {"capture_output": True, "text": True, "cwd": folder, "timeout": 300}
        done = subprocess.run(command, env=environment, check=False, **options)
        assert done.returncode == 0, done.stdout + done.stderr
        return done

    hsdisctl("install", "--user", "--from", plugin)
    ran = hsdisctl("run", "--", "java", *jvms.PRINT_HASHCODE, "-version")
    assert has_assembly(ran.stdout)
    (folder / "Hot.java").write_text(HOT)
    subprocess.run([jdk / "bin/javac", folder / "Hot.java"], check=True)
    answer = json.loads(hsdisctl("asm", "Hot::mix", "--json", "--", "Hot").stdout)
    assert "sar" in json.dumps(answer["compilations"][0]["instructions"])
    return ran.stderr


def starts_and_prints_on_windows(plugin, folder):
    folders = {"HSDISCTL_HOME": folder / "my home", "JAVA_HOME": jvms.windows_jdk(21)}
    settings = {name: windows_path(each) for name, each in folders.items()}
    hsdisctl = partial(hsdisctl_on_windows, settings=settings, cwd=folder)
    hsdisctl("install", "--user", "--from", windows_path(plugin))
    assert has_assembly(hsdisctl("run", "--", *jvms.PRINT_HASHCODE, "-version"))
    (folder / "Hot.java").write_text(HOT)
    answer = hsdisctl("asm", "Hot::mix", "--json", "--", "Hot.java")
    assert "sar" in json.dumps(answer["compilations"][0]["instructions"])


@pytest.mark.lab
@pytest.mark.parametrize(
    ("backend", "route"),
    [
        ("capstone", "macos"),
        ("llvm", "macos"),
        pytest.param("capstone", "linux", marks=pytest.mark.heavy),
        pytest.param("llvm", "linux", marks=pytest.mark.heavy),
    ],
)
def test_openjdks_plugins(backend, route, machine_jdk, tmp_path):
    said = starts_and_prints(plugins.upstream(backend), route, machine_jdk, tmp_path)
    assert "-agentpath" not in said
    assert ("macOS hides it" in said) == (route == "macos")


@pytest.mark.lab
def test_our_plugin_is_an_agent_even_when_it_came_as_a_file(host_plugin, machine_jdk, tmp_path):
    plugin = shutil.copy(host_plugin, tmp_path / host().plugin_name)
    assert "-agentpath" in starts_and_prints(plugin, "macos", machine_jdk, tmp_path)
