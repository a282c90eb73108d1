"""Runs a JVM as a user would, with none of the product's code in between."""

import re
import subprocess

from tests.lab.jvms import PRINT_HASHCODE

INSTRUCTION = re.compile(r"^ *0x[0-9a-f]+:\s+(?![0-9a-f]{4}\b)([a-z(][\w.()]*.*)$", re.MULTILINE)


def output_of(command, **options):
    result = subprocess.run(
        [str(part) for part in command],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        timeout=300,
        check=False,
        **options,
    )
    return result.stdout.decode(errors="replace").replace("\r", "")


def print_hashcode(home, *flags, **options):
    return output_of([home / "bin/java", *PRINT_HASHCODE, *flags, "-version"], **options)


def has_assembly(output):
    return "[MachCode]" not in output and len(INSTRUCTION.findall(output)) > 20
