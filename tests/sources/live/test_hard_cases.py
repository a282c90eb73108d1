"""JVMs that change under the reader, or that hide from it."""

import os
import re
from pathlib import Path

import pytest

from hsdisctl.model.java.names import parse
from hsdisctl.sources.live.recording import attach
from tests.lab import jvms
from tests.sources.live.support import POSITIONS, java, running, versions
from tests.support.java import output_of


@pytest.mark.parametrize("version", versions(lab=[25], heavy=[8, 17]))
def test_code_that_is_freed_all_the_time_never_gets_a_wrong_name(version, classes):
    flags = ("-Xbatch", "-XX:ReservedCodeCacheSize=8m", *POSITIONS)
    names_at = {}
    checked = 0
    with java(jvms.linux_jdk(version), classes, *flags, "Reloading") as jvm:
        for _ in range(100):
            with attach(jvm.pid) as recording:
                copies = [each for each in recording.compilations if "Copy0" in each.method.holder]
                blocks = recording.blocks(copies[-8:])
                uses = list(recording.uses(parse("Copy*::work*")))
            for each in copies:
                number = each.method.holder[-5:]
                assert each.method.name in (
                    "applyAsLong",
                    "<init>",
                    f"work{number}",
                )
                names_at.setdefault(each.address, set()).add(each.method.holder)
            assert all(each.caller.holder in (each.method.holder, "Reloading") for each in uses)
            for block in blocks.values():
                holder = block.origin.method.holder
                code = b"".join(each.bytes for each in block.instructions)
                numbers = {found[::-1].decode() for found in re.findall(rb"z(\d{5})zz", code)}
                stacks = (each.annotations.stack for each in block.instructions)
                frames = {frame.method.holder for stack in stacks for frame in stack}
                assert numbers <= {holder[-5:]}
                assert frames <= {holder, "java.lang.Object"}
                checked += len(numbers)
    assert checked > 20
    assert any(len(names) > 1 for names in names_at.values()), "no address was reused"


@pytest.mark.lab
def test_the_list_of_methods_is_jcmds(classes):
    home = jvms.linux_jdk(25)
    with java(home, classes, "-Xbatch", "Linger", "Shapes") as jvm:
        listed = output_of([home / "bin/jcmd", jvm.pid, "Compiler.codelist"])
        with attach(jvm.pid) as recording:
            ours = {
                f"{x.id} {x.tier} {int(bool(x.discarded))} {x.method.holder}.{x.method.name}"
                f"{x.method.signature} [{x.address:#018x}"
                for x in recording.compilations
            }
    theirs = set(re.findall(r"(?m)^\d+ [1-4] \d \S+ \[0x\w+", listed))
    assert len(theirs) > 50
    assert theirs <= ours


@pytest.mark.lab
def test_an_inlined_method_that_left_no_frame_is_found(classes):
    flags = ("-Xbatch", "-XX:-TieredCompilation", "-XX:CompileCommand=dontinline,Split::both")
    home = jvms.linux_jdk(25)
    with java(home, classes, *flags, "Split", "loops") as jvm, attach(jvm.pid) as recording:
        assert recording.jvm.flags["DebugNonSafepoints"] == "false"
        callers = {str(each.caller) for each in recording.uses(parse("Split::light"))}
        assert not list(recording.uses(parse("Split::both")))
    assert callers == {"Split::both"}


@pytest.mark.lab
@pytest.mark.needs("mount")
@pytest.mark.parametrize("enter", ["", 'chroot root env -C "$1"'])
def test_a_jvm_in_a_container_is_read_from_the_host(enter, classes, tmp_path):
    """Its files are at paths where the host has nothing, and its pid there is 1."""
    home, inside = jvms.linux_jdk(21), tmp_path / "inside"
    inside.mkdir()
    script = (
        'mount -t tmpfs none "$1" && cd "$1" && mkdir jdk app && mount --bind "$2" jdk && '
        f'mount --bind "$3" app && mkdir root && mount --rbind / root && exec {enter} '
        "jdk/bin/java -Xbatch -cp app Linger Kernels"
    )
    isolate = ["unshare", "--mount", "--pid", "--mount-proc", "--fork", "--kill-child"]
    with running(*isolate, "sh", "-c", script, "sh", inside, home, classes) as outer:
        (pid,) = Path(f"/proc/{outer.pid}/task/{outer.pid}/children").read_text().split()
        with attach(int(pid)) as recording:
            assert not (inside / "jdk").exists()
            assert (recording.jvm.home / "release").read_text() == (home / "release").read_text()
            assert (recording.jvm.class_path[0] / "Kernels.class").is_file()
            blocks = recording.blocks(x for x in recording.compilations if x.method.name == "hash")
    comments = {text for x in blocks.values() for each in x.instructions for text in each.comments}
    assert "{runtime_call Stub::nmethod_entry_barrier}" in comments


@pytest.mark.lab
def test_a_jvm_whose_library_was_replaced_is_read(classes, jdk_copy):
    hiding = ("-XX:+DisableAttachMechanism", "-XX:-UsePerfData")
    with java(jdk_copy, classes, *hiding, "-Xbatch", "Linger", "Kernels") as jvm:
        library = next(jdk_copy.glob("lib/server/libjvm.so"))
        library.unlink()
        os.mkfifo(library)
        with attach(jvm.pid) as recording:
            kernels = (each for each in recording.compilations if each.method.holder == "Kernels")
            wanted = [each for each in kernels if not each.discarded]
            assert len(recording.blocks(wanted)) == len(wanted) > 20


@pytest.mark.parametrize("version", versions(lab=[17], heavy=[21, 25]))
def test_an_object_that_zgc_has_moved_gets_no_wrong_type(version, classes):
    arguments = ("-XX:+UseZGC", "-Xbatch", "Linger", "Kernels", "Shapes", "Idioms")
    with java(jvms.linux_jdk(version), classes, *arguments) as jvm, attach(jvm.pid) as recording:
        blocks = recording.blocks(x for x in recording.compilations if x.method.name == "overrun")
    comments = {text for x in blocks.values() for each in x.instructions for text in each.comments}
    exception = "{oop(a 'java/lang/ArrayIndexOutOfBoundsException')}"
    assert {each for each in comments if each.startswith("{oop")} <= {exception, "{oop()}"}
