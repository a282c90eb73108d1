"""What `asm` adds to a run of `java`, what its flags cost javac, and how it grows."""

import os
import subprocess
import sys
import tempfile
import zipfile
from dataclasses import replace
from functools import partial
from pathlib import Path

from hsdisctl.jdk.choose import choose_jdk
from hsdisctl.model.java.names import parse
from hsdisctl.plugin.supply import supply
from hsdisctl.sources.launched import flags, program
from tests.asm.support import FOO, KERNELS, compile_programs
from tests.bench.timing import HSDISCTL, Budget, seconds
from tests.lab import jvms
from tests.lab.cache import run

ALLOWANCE = 0.5
# The peak that the system reports for a command includes that of its JVM, and of its parent.
OWN_PEAK = """
import atexit, re, sys
from hsdisctl.__main__ import main
status = open("/proc/self/status")
atexit.register(lambda: print(re.search(r"VmHWM:\\s*(\\d+)", status.read())[1], file=sys.stderr))
main()
"""


def benchmarks(bench):
    home = jvms.linux_jdk(21)
    classes = compile_programs(home, bench.folder / "classes")
    kernels = ["-cp", classes, *KERNELS]
    yield beside_java(bench, "`asm`, one small method", home, "Foo::add", [FOO])
    yield beside_java(bench, "`asm`, 22 methods", home, "Kernels::*", kernels)
    yield from on_javac(bench, home)
    yield from with_many_methods(bench, home)


def flagged(bench, home, method, words):
    """Times the `java` run that `asm` would make."""
    jdk, folder = choose_jdk(str(home)), Path(tempfile.mkdtemp(dir=bench.folder))
    prepared = program.prepare(list(map(str, words)), jdk, folder)
    added = flags.for_hotspot(flags.Printing((parse(method),)), prepared, folder, ())
    command, environment = flags.launch(prepared, added, supply(jdk).settings, folder)
    return partial(seconds, command, env=environment)


def beside_java(bench, name, home, method, words, runs=5):
    command = [HSDISCTL, "asm", method, "--jdk", home, "--", *words]
    peer = flagged(bench, home, method, words)
    found = bench.compare(name, command, "`java` printing them", peer, runs=runs)
    return replace(found, goal=1 + ALLOWANCE / found.peer)


def on_javac(bench, home):
    with zipfile.ZipFile(home / "lib/src.zip") as archive:
        names = [name for name in archive.namelist() if name.startswith("java.base/java/time/")]
        archive.extractall(bench.folder, names)
    sources = bench.folder / "java.base"
    javac = ["-m", "jdk.compiler/com.sun.tools.javac.Main", "-d", bench.folder / "out"]
    javac += ["--patch-module", f"java.base={sources}", *sources.rglob("*.java")]
    plain = [home / "bin/java", *javac]
    # The program waits while a named method is compiled, and readToken is javac's slowest.
    method = "com.sun.tools.javac.parser.JavaTokenizer::readToken"
    yield beside_java(bench, "`asm`, javac's largest method", home, method, javac, runs=3)
    found = bench.compare("", flagged(bench, home, method, javac), "javac", plain, runs=3)
    name = "What `asm`'s flags for its largest method cost javac"
    yield Budget(name, 100 * (found.ours / found.peer - 1), 15, "%")


def with_many_methods(bench, home):
    def command(count):
        body = "(int x) { for (int i = 0; i < 100; i++) x = x * 31 + i; return x; }"
        methods = "".join(f"static int w{n}{body}" for n in range(count))
        calls = "".join(f"w{n}(i);" for n in range(count))
        folder = bench.folder / f"many{count}"
        folder.mkdir()
        main = (
            f"public static void main(String[] a) {{ for (int i = 0; i < 999; i++) {{{calls}}} }}"
        )
        (folder / "Many.java").write_text(f"class Many {{ {methods} {main} }}")
        run(home / "bin/javac", folder / "Many.java")
        soon = ("-XX:-TieredCompilation", "-XX:CompileThreshold=1000")
        return ["asm", "Many::w*", "--jdk", home, "--", *soon, "-cp", folder, "Many"]

    yield Budget("`asm` of 3,000 methods, peak memory", own_megabytes(command(3000)), 150, "MB")


def own_megabytes(words):
    command = [sys.executable, "-c", OWN_PEAK, *map(os.fspath, words)]
    done = subprocess.run(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, check=True)
    return int(done.stderr.split()[-1]) / 1024
