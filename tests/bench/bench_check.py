"""What `check` adds to a small program's run, with all that its flags cost the JVM."""

from tests.asm.support import compile_programs
from tests.bench.timing import HSDISCTL, Budget
from tests.lab import jvms

ALLOWANCE = 0.5


def benchmarks(bench):
    home = jvms.linux_jdk(21)
    program = ["-cp", compile_programs(home, bench.folder / "classes"), "Foo"]
    asked = ["Foo::add", "--vectorised", "--no-allocation", "--jdk", home]
    ours, plain = [HSDISCTL, "check", *asked, "--", *program], [home / "bin/java", *program]
    found = bench.compare("check", ours, "java", plain, runs=7)
    yield Budget("What `check` adds to a plain run of `java`", found.ours - found.peer, ALLOWANCE)
