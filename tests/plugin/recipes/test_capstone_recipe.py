"""The default recipe, through the command line."""

import http.server
import json
import os
import signal
import subprocess
import sys
import threading
from functools import partial

import pytest

from hsdisctl.native.binary import read_binary
from hsdisctl.plugin.recipes.digests import sha256
from hsdisctl.plugin.recipes.sources import pins
from hsdisctl.target import all_targets
from tests.lab.cache import ROOT

NO_OTHER_INDEX = {
    "PIP_CONFIG_FILE": os.devnull,
    "PIP_FIND_LINKS": None,
    "PIP_EXTRA_INDEX_URL": None,
}


@pytest.fixture
def cold_home(tmp_path, host_plugin):
    """The downloads are there, and nothing is unpacked or built."""
    home = tmp_path / "a cold home é"
    home.mkdir()
    (home / "downloads").symlink_to(ROOT / "downloads")
    return home


def leftovers(home):
    """All but logs, locks and whole tools."""
    kept = [*home.glob("store/*"), *home.glob("work/*"), *home.glob("tools/.*")]
    return kept if (home / "downloads").is_symlink() else [*kept, *home.glob("downloads/*")]


@pytest.mark.lab
@pytest.mark.parametrize("target", all_targets(), ids=str)
def test_every_target_is_one_self_contained_library(target, plugin_for):
    path = plugin_for(str(target))
    library = read_binary(path)
    assert (library.target, library.soname) == (target, target.plugin_name)
    for name in ("decode_instructions", "decode_instructions_virtual", "Agent_OnLoad"):
        assert library.exports(name)
    assert not library.exports("cs_open")
    assert len(library.needed) <= 1
    oldest = tuple(map(int, target.triple.split(".")[1:]))
    for version in (version for need in library.needed for version in need.versions):
        assert tuple(map(int, version.removeprefix("GLIBC_").split("."))) <= oldest
    assert "Redistribution and use" in path.with_name(path.name + ".NOTICE.txt").read_text()


@pytest.mark.lab
@pytest.mark.parametrize("target", ["x86_64-linux", "aarch64-windows", "aarch64-macos"])
def test_the_same_inputs_give_the_same_bytes(target, hsdisctl, plugin_for, cold_home, tmp_path):
    arguments = ("build", "--jdk", "21", "--target", target, "--offline", "--json")
    environment = {"HSDISCTL_HOME": cold_home, "PATH": "", "CPATH": tmp_path}
    first = json.loads(hsdisctl(*arguments, env=environment).stdout)
    again = json.loads(hsdisctl(*arguments, "--output", tmp_path / "out", env=environment).stdout)
    assert (first["cached"], again["cached"]) == (False, True)
    assert first["sha256"] == again["sha256"] == sha256(plugin_for(target))
    assert sorted(map(str, (tmp_path / "out").iterdir())) == sorted(again["files"])


@pytest.mark.lab
def test_a_damaged_store_entry_is_built_again(hsdisctl, host_plugin, cold_home):
    environment = {"HSDISCTL_HOME": cold_home}
    path = json.loads(hsdisctl("build", "--json", env=environment).stdout)["path"]
    os.truncate(path, 1000)
    result = json.loads(hsdisctl("build", "--json", env=environment).stdout)
    assert not result["cached"]
    assert result["sha256"] == sha256(host_plugin)


def test_no_network_is_one_message(hsdisctl, tmp_path):
    closed_port = {"HSDISCTL_HOME": tmp_path, "PIP_INDEX_URL": "http://127.0.0.1:9/simple"}
    errors = hsdisctl("build", status=1, env=NO_OTHER_INDEX | closed_port).stderr
    assert errors.count("error:") == 1
    assert "Check the network" in errors
    assert not leftovers(tmp_path)


def test_an_archive_with_the_wrong_digest_is_never_used(hsdisctl, tmp_path):
    index, home = tmp_path / "index", tmp_path / "home"
    for pin in (pins()["zig"], pins()["capstone-6"]):
        (index / pin.package).mkdir(parents=True)
        for archive in pin.archives:
            (index / pin.package / archive.file).write_text("not what was pinned")
    handler = partial(http.server.SimpleHTTPRequestHandler, directory=index)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        settings = {
            "HSDISCTL_HOME": home,
            "PIP_INDEX_URL": f"http://127.0.0.1:{server.server_port}",
        }
        errors = hsdisctl("build", status=1, env=NO_OTHER_INDEX | settings).stderr
        server.shutdown()
    assert "SHA-256 is not the pinned one" in errors
    assert not leftovers(home)


def test_offline_refuses_a_damaged_download(hsdisctl, tmp_path):
    (tmp_path / "downloads").mkdir()
    for pin in (pins()["zig"], pins()["capstone-6"]):
        for archive in pin.archives:
            (tmp_path / "downloads" / archive.file).write_text("damaged")
    errors = hsdisctl("build", "--offline", status=1, env={"HSDISCTL_HOME": tmp_path}).stderr
    assert "does not match its pinned SHA-256" in errors


def start_build(home):
    return subprocess.Popen(
        [sys.executable, "-m", "hsdisctl", "build"],
        env=os.environ | {"HSDISCTL_HOME": str(home)},
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
    )


@pytest.mark.parametrize("signal_number", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.lab
def test_an_interrupted_build_leaves_nothing_half_written(signal_number, cold_home):
    with start_build(cold_home) as build:
        assert build.stderr.readline().startswith("Unpack")
        build.send_signal(signal_number)
        errors = build.stderr.read()
    assert build.returncode == 130
    assert errors.startswith("error: Interrupted.")
    assert not leftovers(cold_home)


@pytest.mark.lab
def test_a_build_killed_in_each_step_can_be_run_again(hsdisctl, host_plugin, cold_home):
    for sign in ("tools/.*", "work/*/*.o", "work/*/objects.rsp", "store/.*"):
        with start_build(cold_home) as build:
            while build.poll() is None and not any(cold_home.glob(sign)):
                pass
            build.kill()
    result = json.loads(hsdisctl("build", "--json", env={"HSDISCTL_HOME": cold_home}).stdout)
    assert result["sha256"] == sha256(host_plugin)


@pytest.mark.lab
def test_eight_builds_at_once_compile_once(cold_home):
    builds = [start_build(cold_home) for _ in range(8)]
    messages = [build.communicate()[1] for build in builds]
    assert [build.returncode for build in builds] == [0] * 8, messages
    assert sum("Compile" in text for text in messages) == 1
