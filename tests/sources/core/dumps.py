"""Makes the cores of real JVMs, each small and in a folder of its own."""

import re
import resource
import subprocess
from functools import cache
from pathlib import Path

from elftools.elf.elffile import ELFFile

from tests.lab import jvms, libraries
from tests.lab.cache import run
from tests.sources.core.made_up import MACHINES, core_bytes, files_note
from tests.sources.live.support import running

SOURCE = Path(__file__).with_name("Doomed.java")
SMALL = ("-Xmx16m", "-XX:+UseSerialGC", "-XX:ReservedCodeCacheSize=8m", "-Xbatch")
KINDS = {
    "c2": ("java", "-XX:-TieredCompilation"),
    "c1": ("java", "-XX:TieredStopAtLevel=1"),
    "interpreter": ("java", "-Xint"),
    "jni": ("jni",),
    "compiler": ("compiler", "-XX:-TieredCompilation"),
}
"""The way that the program takes, and the JVM's flags."""


def line_of(comment):
    """Of the line of Doomed.java that ends in this comment."""
    lines = SOURCE.read_text().splitlines()
    return next(number for number, x in enumerate(lines, 1) if x.endswith(f"// {comment}"))


@cache
def program(folder, target="x86_64-linux"):
    """The folder, with the program's class and its library."""
    folder.mkdir(exist_ok=True)
    run(jvms.linux_jdk(8) / "bin/javac", "-J-XX:TieredStopAtLevel=1", "-d", folder, SOURCE)
    body = SOURCE.with_name("doomed.c").read_text()
    options = {"imports": {"": ("abort",)}, "libc": False, "linker_flags": ("--build-id",)}
    libraries.build(folder / "libdoomed.so", target, body=body, **options)
    return folder


def allow_cores():
    resource.setrlimit(resource.RLIMIT_CORE, (resource.RLIM_INFINITY,) * 2)


def arguments(classes, way, *flags):
    return [*SMALL, *flags, "-cp", classes, "Doomed", way, classes / "libdoomed.so"]


def crashed(command, folder, **options):
    """The core that the command leaves in that folder."""
    folder.mkdir(exist_ok=True)
    result = subprocess.run(
        list(map(str, command)),
        cwd=folder,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        preexec_fn=allow_cores,
        timeout=300,
        check=False,
        **options,
    )
    cores = sorted(folder.glob("*core*"), reverse=True)  # qemu's guest's comes before its own
    assert cores, result.stdout + result.stderr
    return cores[0]


def hung(home, classes, folder):
    """gcore's. It writes all the memory that is reserved, so there must be little."""
    flags = ("-XX:CompressedClassSpaceSize=8m", "-XX:MaxMetaspaceSize=32m")
    command = [home / "bin/java", *arguments(classes, "hang", *flags)]
    with running(*command, env={"MALLOC_ARENA_MAX": "1"}) as jvm:
        run("gcore", "-o", folder / "core", jvm.pid)
    return folder / f"core.{jvm.pid}"


def reported_pc(core):
    (report,) = core.parent.glob("hs_err_pid*.log")
    return int(re.search(r"at pc=(0x\w+)", report.read_text(errors="replace"))[1], 16)


def completed(core):
    """qemu's core of its guest, with what Linux would have added.

    The memory and the registers are the guest's. The list of files comes from its crash report,
    and the first page of each library from the library.
    """
    (report,) = core.parent.glob("hs_err_pid*.log")
    listed = re.findall(r"(?m)^(\w+)-(\w+) \S{4} (\w+) \S+ \d+ +(/.*)", report.read_text("latin-1"))
    ranges = [(int(start, 16), int(end, 16), int(at, 16), path) for start, end, at, path in listed]
    first_pages = {start: Path(path) for start, _, offset, path in ranges if not offset}
    segments, notes = [], files_note(ranges)
    with core.open("rb") as file:
        for each in ELFFile(file).iter_segments():
            start, content = each["p_vaddr"], each.data()
            if each["p_type"] == "PT_NOTE":
                notes = content + notes
                continue
            if not content and start in first_pages and first_pages[start].is_file():
                content = first_pages[start].read_bytes()[:4096]
            segments.append((start, each["p_memsz"], content, each["p_flags"]))
    core.write_bytes(core_bytes(segments, notes, MACHINES["aarch64"]))
    return core
