import json

import pytest

from tests.asm.support import PROGRAMS, by_name
from tests.lab import jvms
from tests.lab.cache import run


@pytest.fixture(scope="session")
def asm(hsdisctl, tmp_path_factory):
    """By name, what `asm --json` says of the methods of a lab program, run on that JDK."""
    compiled = {}

    def answer(program, version, *flags, method="*", options=(), since=8, modules=()):
        if program not in compiled:
            compiled[program] = folder = tmp_path_factory.mktemp(program)
            run(
                jvms.linux_jdk(since) / "bin/javac",
                *modules,
                "-d",
                folder,
                PROGRAMS / f"{program}.java",
            )
        asked = (f"{program}::{method}", "--json", "--callers", "none", *options)
        java = ("-Xbatch", *modules, *flags, "-cp", compiled[program], program)
        printed = hsdisctl("asm", *asked, "--jdk", jvms.linux_jdk(version), "--", *java).stdout
        return by_name(json.loads(printed))

    return answer
