"""Makes logs/ anew: `python -m tests.analysis.loops.record PLUGIN`, with the x86-64 plugin.

Each holds C2's code for a few methods of Kernels.java. The hex ones have no DebugNonSafepoints.
"""

import os
import re
import sys
import tempfile
from pathlib import Path

from tests.asm.support import KERNELS, PROGRAMS
from tests.lab import jvms
from tests.lab.cache import run

FOLDER = Path(__file__).with_name("logs")
METHODS = ("addInts", "gather", "calling", "allocate")
LOGS = ("8-plugin", "27-plugin", "17-hex", "21-hex", "25-hex", "27-hex", "17-aarch64-hex")


def record(name, classes, plugin):
    is_hex = name.endswith("hex")
    flags = [
        *("-XX:+UnlockDiagnosticVMOptions", "-Xbatch", "-Xmx64m", "-XX:-UseOnStackReplacement"),
        *("-XX:CompileCommand=quiet", "-XX:CompileCommand=exclude,*::main"),
        *(f"-XX:CompileCommand=print,Kernels::{each}" for each in METHODS),
        f"-XX:{'-' if is_hex else '+'}DebugNonSafepoints",
        *("-cp", classes, *KERNELS),
    ]
    if "aarch64" in name:
        command = jvms.emulated_jvm("aarch64-linux").command("-XX:UseSVE=0", *flags)
    else:
        command = [jvms.linux_jdk(int(name.split("-")[0])) / "bin/java", "-XX:UseAVX=2", *flags]
    printed = run(*command, env=os.environ | {"LD_LIBRARY_PATH": "" if is_hex else plugin})
    methods = re.split(r"(?m)^(?=Compiled method)", printed)
    text = "".join(each for each in methods if each.startswith("Compiled method (c2)"))
    (FOLDER / f"{name}.log").write_text(re.sub(r"(?m) {8,};", "  ;", text))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        run(jvms.linux_jdk(8) / "bin/javac", "-d", folder, PROGRAMS / "Kernels.java")
        for each in LOGS:
            record(each, folder, str(Path(sys.argv[1]).parent))
