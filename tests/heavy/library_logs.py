"""Logs of C2's code for other people's loops, made once and kept in the lab's cache."""

import os
import zlib
from pathlib import Path

from tests.lab import debian, jvms
from tests.lab.cache import cached, run

PROGRAM = Path(__file__).parents[1] / "lab/programs/Libraries.java"
AARCH64 = "aarch64-linux"

_PACKAGES = (
    "commons-codec",
    "guava",
    "lucene4.10",
    "commons-math3",
    "commons-lang3",
    "xz",
    "jzlib",
)
_JARS = ("commons-*", "guava", "lucene-core-*", "jzlib-*", "xz-*")
_FLAGS = {
    "plugin": ["-XX:+DebugNonSafepoints"],
    "again": ["-XX:+DebugNonSafepoints"],
    "hex": ["-XX:-DebugNonSafepoints"],
    "scalar": ["-XX:+DebugNonSafepoints", "-XX:-UseSuperWord"],
}
_VERSION = f"{zlib.crc32(PROGRAM.read_bytes()):08x}"


def class_path():
    root = debian.files("bookworm", "amd64", *(f"lib{name}-java" for name in _PACKAGES))
    jars = sorted(str(jar) for name in _JARS for jar in root.glob(f"usr/share/java/{name}.jar"))

    def compile_into(folder):
        folder.mkdir()
        run(jvms.linux_jdk(8) / "bin/javac", "-cp", ":".join(jars), "-d", folder, PROGRAM)

    return ":".join([str(cached(f"libraries-classes-{_VERSION}", compile_into)), *jars])


def log(jdk, kind, plugin):
    """`jdk` is a release or AARCH64. JDK 8 prints no hex, so there the plugin is always loaded."""

    def capture(folder):
        folder.mkdir()
        directives = folder / "directives.json"
        directives.write_text('[{match: "*.*", c2: {PrintAssembly: true}}]')
        flags = [
            *("-XX:+UnlockDiagnosticVMOptions", "-Xbatch", "-Xmx256m", "-XX:-DisplayVMOutput"),
            *("-XX:+LogCompilation", f"-XX:LogFile={folder}/jit.log", "-XX:+PrintFlagsFinal"),
            *("-XX:CompileCommand=quiet", "-XX:CompileCommand=exclude,Libraries*::*"),
            "-XX:+PrintAssembly" if jdk == 8 else f"-XX:CompilerDirectivesFile={directives}",
            *_FLAGS[kind],
            *("-cp", class_path(), "Libraries", "1200", "4" if jdk == AARCH64 else "1"),
        ]
        supplied = plugin.parent if kind != "hex" or jdk == 8 else folder
        if jdk == AARCH64:
            run(*jvms.emulated_jvm(jdk).command(*flags, library_path=supplied), timeout=3600)
        else:
            java = jvms.linux_jdk(jdk) / "bin/java"
            run(java, *flags, env=os.environ | {"LD_LIBRARY_PATH": str(supplied)})

    return cached(f"libraries-{jdk}-{kind}-{_VERSION}", capture) / "jit.log"
