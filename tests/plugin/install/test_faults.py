"""Kills, races, full disks and other users."""

import itertools
import os
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from hsdisctl.jdk.identify import identify
from tests.lab import jvms
from tests.lab.cache import ROOT, run
from tests.support.java import has_assembly, print_hashcode
from tests.support.trees import snapshot

pytestmark = [pytest.mark.lab, pytest.mark.usefixtures("host_plugin")]
NOBODY = 65534

# Dies, as by kill -9, just before its Nth change to the JDK.
DYING = """
import os, signal, sys
from hsdisctl.cli.app import main
home, left = sys.argv[-1], int(sys.argv.pop(1))
def count(event, arguments):
    global left
    writes = event == "open" and arguments[2] & os.O_CREAT
    if writes or event in ("os.rename", "os.remove", "os.mkdir", "os.rmdir", "os.chmod"):
        if str(arguments[0]).startswith(home):
            left -= 1
            if left < 0:
                os.kill(os.getpid(), signal.SIGKILL)
sys.addaudithook(count)
main()
"""
# Imports first: this Python may lie in a folder that only root can read.
AS_NOBODY = f"""
import encodings.utf_8_sig, fcntl, filelock, json, os, pkgutil, platformdirs, resource
import hsdisctl
from hsdisctl.cli.app import main
from hsdisctl.target import host
for module in pkgutil.walk_packages(hsdisctl.__path__, "hsdisctl."):
    if not module.name.endswith(("__main__", "live.windows", "profile.suspend")):
        __import__(module.name)
host()
os.setgroups([]); os.setgid({NOBODY}); os.setuid({NOBODY})
main()
"""


@pytest.fixture
def jdk(jdk_copy):
    """With someone else's files in two of the places that HotSpot tries."""
    jdk = identify(jdk_copy)
    for path in jdk.search_order()[1:3]:
        path.write_text(f"someone else's, in {path.parent.name}")
    return jdk


@pytest.mark.parametrize("killed", ["install", "uninstall"])
@pytest.mark.parametrize("then", ["install", "uninstall"])
def test_kill_9_at_each_change(killed, then, hsdisctl, jdk):
    folder = jdk.plugin_path.parent
    before = snapshot(folder)
    for step in itertools.count():
        if killed == "uninstall":
            hsdisctl("install", jdk.home)
        command = [sys.executable, "-c", DYING, str(step), killed, jdk.home]
        status = subprocess.run(command, capture_output=True, check=False).returncode
        if then == "install":
            assert "proved" in hsdisctl("install", jdk.home).stdout
        hsdisctl("uninstall", jdk.home)
        assert snapshot(folder) == before, f"killed at change {step}"
        if status == 0:
            break
        assert status == -9
    assert step > 5


def test_eight_at_once_on_one_jdk(hsdisctl, jdk):
    before = snapshot(jdk.home)
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda _: hsdisctl("install", jdk.home), range(8)))
        assert has_assembly(print_hashcode(jdk.home))
        list(pool.map(lambda verb: hsdisctl(verb, jdk.home), ["install", "uninstall"] * 4))
        list(pool.map(lambda _: hsdisctl("uninstall", jdk.home), range(8)))
    assert snapshot(jdk.home) == before


@pytest.fixture
def small_disk(tmp_path):
    disk = tmp_path / "disk"
    disk.mkdir()

    def mount(megabytes):
        run("mount", "-t", "tmpfs", "-o", f"size={megabytes}m", "tmpfs", disk)
        return disk

    if os.geteuid() != 0:
        pytest.skip("mounting needs root")
    yield mount
    run("umount", disk)


def test_a_full_disk_leaves_the_jdk_as_it_was(hsdisctl, jdk, small_disk):
    home = Path(shutil.copytree(jdk.home, small_disk(400) / "jdk"))
    with (home.parent / "filler").open("wb") as filler:
        os.posix_fallocate(filler.fileno(), 0, shutil.disk_usage(home).free - 500_000)
    before = snapshot(home)
    assert "Free some space" in hsdisctl("install", home, status=1).stderr
    assert snapshot(home) == before


@pytest.mark.parametrize("megabytes", [50, 215])
def test_a_full_disk_leaves_no_half_built_plugin(megabytes, hsdisctl, small_disk):
    home = small_disk(megabytes)
    (home / "downloads").symlink_to(ROOT / "downloads")
    errors = hsdisctl("build", status=1, env={"HSDISCTL_HOME": home}).stderr
    assert "ree some space" in errors
    assert not [*home.glob("store/*"), *home.glob("work/*"), *home.glob("tools/.*")]


@pytest.fixture
def public_folder(machine_jdk, host_plugin):
    """Anyone can enter it. It has root's JDK, and nobody's home with a warm store."""
    if os.geteuid() != 0:
        pytest.skip("changing user needs root")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        folder.chmod(0o755)
        jvms.copy_jdk(machine_jdk, folder / "jdk")
        shutil.copytree(host_plugin.parent, folder / "user/store" / host_plugin.parent.name)
        run("chown", "-R", f"{NOBODY}:{NOBODY}", folder / "user")
        yield folder


def as_nobody(*arguments, home):
    command = [sys.executable, "-c", AS_NOBODY, *map(str, arguments)]
    environment = os.environ | {"HSDISCTL_HOME": str(home)}
    result = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    assert "Traceback" not in result.stderr, result.stderr
    return result


def test_an_unwritable_jdk_gets_the_exact_commands(public_folder):
    jdk, home = public_folder / "jdk", public_folder / "user"
    refused = as_nobody("install", jdk, home=home)
    assert refused.returncode == 1
    assert f"hsdisctl install --user {jdk}" in refused.stderr
    assert "proved" in as_nobody("install", "--user", jdk, home=home).stdout

    command = next(line for line in refused.stderr.splitlines() if "sudo " in line)
    subprocess.run(command.replace("sudo ", ""), shell=True, check=True, umask=0o077)
    assert as_nobody("doctor", jdk, home=home).returncode == 0
    assert "already installed" in as_nobody("install", jdk, home=home).stdout
    assert "sudo " in as_nobody("uninstall", jdk, home=home).stderr


def test_an_apps_own_jdk_gets_no_advice_to_use_sudo(public_folder):
    jdk = public_folder / "Studio.app/Contents/jbr"
    jdk.parent.mkdir(parents=True)
    (public_folder / "jdk").rename(jdk)
    errors = as_nobody("install", jdk, home=public_folder / "user").stderr
    assert "macOS guards Studio.app" in errors
    assert f"hsdisctl install --user {jdk}" in errors
    assert "sudo" not in errors


def test_sudo_leaves_nothing_of_roots_in_the_users_folders(hsdisctl, public_folder):
    user = public_folder / "user"
    folders = {"HOME": user, "XDG_CACHE_HOME": None, "XDG_DATA_HOME": None, "HSDISCTL_HOME": None}
    sudo = folders | {"SUDO_UID": NOBODY, "PATH": os.defpath, "PIP_FIND_LINKS": ROOT / "downloads"}
    hsdisctl("install", "--user", public_folder / "jdk", env=sudo)
    hsdisctl("install", public_folder / "jdk", env=sudo)
    assert list(user.glob(".cache/hsdisctl/store/*/hsdis-*"))
    assert [path for path in user.rglob("*") if path.lstat().st_uid != NOBODY] == []


def test_a_read_only_home_is_one_message(public_folder):
    result = as_nobody("install", public_folder / "jdk", home=public_folder / "read-only")
    assert result.returncode == 1
    assert "HSDISCTL_HOME" in result.stderr
