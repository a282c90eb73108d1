"""Has a Linux plugin of any CPU print bytes of our choosing."""

import os
import re
import subprocess
from pathlib import Path

from hsdisctl.plugin.recipes.digests import sha256
from hsdisctl.target import parse_target
from tests.lab import jvms, libraries
from tests.lab.cache import ROOT, cached, run

START = 0x10000000
_SOURCE = Path(__file__).with_suffix(".c")


def listings(plugin, target, pieces, options=""):
    """For each piece of code, its lines as (offset, text)."""
    command = [_program(target), plugin, options]
    if target in jvms.EMULATED:
        jvm = jvms.emulated_jvm(target)
        command = [jvm.qemu, "-L", jvm.sysroot, *command]
    text = "".join(piece.hex(" ") + "\n" for piece in pieces)
    result = subprocess.run(command, input=text, capture_output=True, text=True, check=False)
    blocks = result.stdout.split("\n\n")[:-1]
    assert result.returncode == 0, f"{result.stderr} on {pieces[len(blocks)].hex()}"
    lines = (re.findall(r"^0x([0-9a-f]+): (.*)", block, re.MULTILINE) for block in blocks)
    return [[(int(address, 16) - START, text) for address, text in block] for block in lines]


def _program(target):
    def compile_it(folder):
        folder.mkdir()
        caches = dict.fromkeys(("ZIG_GLOBAL_CACHE_DIR", "ZIG_LOCAL_CACHE_DIR"), ROOT / "zig-cache")
        flags = ("-target", parse_target(target).triple, "-O1", "-o", folder / "listing")
        run(libraries.zig(), "cc", *flags, _SOURCE, env=os.environ | caches)

    return cached(f"listing-{target}-{sha256(_SOURCE)[:8]}", compile_it) / "listing"
