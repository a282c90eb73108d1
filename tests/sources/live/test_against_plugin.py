"""The plugin sees a JVM from inside, so it is the oracle for reading it from outside."""

import json
import os
import subprocess

import pytest

from hsdisctl.sources.live.recording import attach
from tests.lab import jvms, windows_python, wine
from tests.lab.wine import windows_path
from tests.sources.live import comparing
from tests.sources.live.support import POSITIONS, SOURCES, java, running, versions


@pytest.mark.parametrize("version", versions(lab=[8, 27], heavy=[11, 17, 21, 25, 26]))
def test_live_code_is_what_the_plugin_printed(version, classes, host_plugin, tmp_path):
    log = tmp_path / "jit.log"
    work = ["Linger", "Kernels", "Shapes", "Idioms", "javac", "-d", tmp_path, *SOURCES]
    environment = os.environ | {"LD_LIBRARY_PATH": str(host_plugin.parent)}
    flags = ["-Drounds=2", *comparing.printing(log)]
    with java(jvms.linux_jdk(version), classes, *flags, *work, env=environment) as jvm:
        printed = comparing.printed_in(log)
        with attach(jvm.pid) as recording:
            kept = [each for each in recording.compilations if each.id in printed]
            live = recording.blocks(kept)
            found = comparing.all_differences(printed, live, recording)

    assert len(live) > 120  # of some 250, since the JVM may have freed all that it has replaced
    assert any("javac" in x.origin.name and x.origin.compiler == "c2" for x in live.values())
    assert not found, f"{len(found)} differences:\n" + "\n".join(found[:: len(found) // 12 + 1])


@pytest.mark.lab
def test_on_windows(classes, plugin_for, tmp_path):
    x64, checkout = wine.x64(), windows_python.CHECKOUT
    environment = x64.environment | {
        "PYTHONPATH": ";".join(map(windows_path, (checkout, windows_python.packages()))),
        "WINEPATH": windows_path(plugin_for("x86_64-windows").parent),
        "HSDISCTL_HOME": windows_path(tmp_path / "home"),
    }
    home, folder = jvms.windows_jdk(21), windows_path(tmp_path)
    arguments = [*map(windows_path, (home / "bin/java.exe", classes)), folder]
    arguments += ["Kernels", "Shapes", "javac", "-d", folder, *map(windows_path, SOURCES)]
    command = x64.command(
        windows_python.interpreter(), "-m", "tests.sources.live.on_windows", *arguments
    )
    result = subprocess.run(
        command, env=environment, input="", capture_output=True, text=True, timeout=600, check=False
    )
    assert result.returncode == 0, result.stderr
    answer = json.loads(result.stdout)
    assert answer["read"] > 60
    assert not answer["differences"], "\n".join(answer["differences"][:12])
    assert [(x["program"], x["version"][:3]) for x in answer["listed"]] == [("Linger", "21.")]
    assert any(loop["vector_bits"] for loop in answer["asm"]["compilations"][0]["loops"])
    assert answer["profile"]["sampler"] == "suspend"


@pytest.mark.heavy
@pytest.mark.parametrize("target", ["aarch64-linux", "ppc64le-linux", "riscv64-linux"])
def test_other_cpus_have_their_frames_and_relocations(target, classes, plugin_for, tmp_path):
    log = tmp_path / "jit.log"
    flags = ["-XX:+LogVMOutput", "-XX:-DisplayVMOutput", f"-XX:LogFile={log}", "-Xbatch"]
    flags += ["-XX:CompileCommand=compileonly,Split::*", "-XX:CompileCommand=print,Split::*"]
    arguments = [*POSITIONS, *flags, "-Xmx64m", "-cp", classes, "Split", "loops"]
    jvm = jvms.emulated_jvm(target)
    with running(*jvm.command(*arguments, library_path=plugin_for(target).parent)) as emulator:
        printed = comparing.printed_in(log)
        with attach(emulator.pid) as recording:
            live = recording.blocks(x for x in recording.compilations if x.id in printed)
    assert len(live) > 3
    for id_, block in live.items():
        assert comparing.frames_and_calls(block) == comparing.frames_and_calls(printed[id_])
