"""JVMs that cannot be had here, OpenJ9 and a debug HotSpot, played by scripts with public logs."""

import shutil
import sys

import pytest

from tests.asm.support import FOO, own

OPENJ9 = """
import re, shutil, sys
open({record!r}, "w").write("\\n".join(sys.argv[1:]))
shutil.copy({trace!r}, re.search(r"log=([^)]*)", " ".join(sys.argv))[1] + ".123.456")
"""
DEBUG_HOTSPOT = """
import glob, os, re, subprocess, sys
subprocess.run(["java", *sys.argv[1:]], check=True)
pattern = re.search(r"LogFile=(\\S+)", os.environ["JAVA_TOOL_OPTIONS"])[1].replace("%p", "*")
(log,) = glob.glob(pattern)
text = open(log).read()
last = re.findall(r"<nmethod compile_id='(\\d+)' compiler='c2'[^>]*method='Foo add", text)[-1]
opto = re.search(r"(?s)<opto_assembly compile_id='1'>(.*?</opto_assembly>)", open({opto!r}).read())
open(log, "a").write(f"<opto_assembly compile_id='{{last}}'>{{opto[1]}}")
"""


def script(path, body):
    path.unlink(missing_ok=True)
    path.write_text(f"#!{sys.executable}{body}")
    path.chmod(0o755)
    return path


@pytest.fixture
def openj9(machine_jdk, corpus, tmp_path):
    home = tmp_path / "openj9"
    for folder in ("bin", "lib/server"):
        (home / folder).mkdir(parents=True)
    shutil.copy(machine_jdk / "lib/libjava.so", home / "lib/server/libjvm.so")
    (home / "release").write_text('JAVA_VERSION="17.0.1"\nJVM_VARIANT="Openj9"\n')
    parts = (corpus / f"openj9/trace_{name}_excerpt.txt" for name in ("head", "trees", "binary"))
    (tmp_path / "trace").write_text("\n".join(part.read_text() for part in parts))
    settings = {"record": str(tmp_path / "options"), "trace": str(tmp_path / "trace")}
    script(home / "bin/java", OPENJ9.format(**settings))
    return home


def test_openj9_gets_one_xjit_option_and_its_trace_is_read(asm, hsdisctl, openj9, tmp_path):
    words = ("Reflection::getCallerClass", "--", "-Xjit:count=0", "-jar", "app.jar")
    answer = asm(*words, jdk=openj9)
    theirs, ours, *rest = (tmp_path / "options").read_text().splitlines()
    assert (theirs, rest, answer["altering_flags"]) == (
        "-Xjit:count=0",
        ["-jar", "app.jar"],
        [ours],
    )
    assert ours.startswith("-Xjit:count=0,limit={*Reflection.getCallerClass(*|")
    (found,) = own(answer)
    assert (found["method"], found["compiler"]) == (
        "sun.reflect.Reflection::getCallerClass",
        "openj9",
    )
    assert found["instructions"][-1]["bytes"] == "488b442418"
    assert "OpenJ9" in hsdisctl("asm", "--jdk", openj9, *words).stdout

    answer = asm("Foo::add", "--", "-jar", "app.jar", jdk=openj9, status=1)
    assert answer["missing"][0]["cause"] == "not-traced"


def test_opto_is_shown_where_the_jvm_has_it(asm, corpus, tmp_path):
    (found,) = own(asm("Foo::add", "--opto", "--", FOO))
    assert found["opto"] is None
    assert "debug build" in found["notes"][0]

    opto = str(corpus / "opto/jdk7_macos_x86_64_fastdebug_logcompilation.log")
    java = script(tmp_path / "debug-java", DEBUG_HOTSPOT.format(opto=opto))
    (found,) = own(asm("Foo::add", "--opto", "--", java, FOO))
    assert "<- BLOCK HEAD IS JUNK" in found["opto"]
