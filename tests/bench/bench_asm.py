"""`asm` beside the same `java` run with the same flags. The goal is at most half a second more."""

import json
import os
import re
import subprocess
from dataclasses import replace
from functools import partial

from tests.asm.support import FOO, KERNELS, compile_programs
from tests.bench.timing import HSDISCTL, seconds
from tests.lab import jvms

ALLOWANCE = 0.5


def benchmarks(bench):
    oldest, *_, newest = homes = [jvms.linux_jdk(version) for version in jvms.LINUX_VERSIONS]
    classes = compile_programs(oldest, bench.folder)
    compile_foo = [oldest / "bin/javac", "-d", classes, FOO]
    for version, home in zip(jvms.LINUX_VERSIONS, homes, strict=True):
        name = f"asm Foo::add -- Foo.java, JDK {version}"
        if home is oldest:
            yield beside_java(
                bench, name, home, "Foo::add", [FOO], ["-cp", classes, "Foo"], compile_foo
            )
        else:
            yield beside_java(bench, name, home, "Foo::add", [FOO], [FOO])
    program = ["-cp", classes, *KERNELS]
    yield beside_java(bench, "asm 'Kernels::*', 22 methods", newest, "Kernels::*", program, program)


def beside_java(bench, name, home, method, ours, theirs, first=None):
    def answer(*words):
        command = [HSDISCTL, words[0], "--json", "--jdk", home, *words[1:]]
        return json.loads(subprocess.run(command, capture_output=True, check=True).stdout)

    flags = answer("asm", method, "--", *ours)["flags"]
    flags = [re.sub(r"(?<=LogFile=).*", str(bench.folder / "jit.log"), flag) for flag in flags]
    environment = os.environ | {"LD_LIBRARY_PATH": os.path.dirname(answer("build")["path"])}  # noqa: PTH120
    java = partial(seconds, [home / "bin/java", *flags, *theirs], env=environment)
    peer = (lambda: seconds(first) + java()) if first else java
    command = [HSDISCTL, "asm", method, "--jdk", home, "--", *ours]
    found = bench.compare(name, command, "javac and java" if first else "java", peer)
    return replace(found, goal=1 + ALLOWANCE / found.peer)
