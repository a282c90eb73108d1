"""The JDK's own classes are found in its image, and read as javap reads them."""

import re
import subprocess

import pytest

from hsdisctl.model.java import bytecode, classfile, runtime
from tests.lab import jvms

# Among them they have both kinds of switch, wide, invokedynamic and every kind of constant.
CLASSES = ("java.util.regex.Pattern", "java.math.BigDecimal", "java.util.stream.Collectors")


def assert_as_javap(jdk):
    for name in CLASSES:
        owner = classfile.read(runtime.read_class(jdk, name))
        found = [
            (x.bci, x.name) for each in owner.methods for x in bytecode.disassemble(owner, each)
        ]
        said = subprocess.check_output([jdk / "bin/javap", "-p", "-c", name], text=True)
        listed = re.findall(r"(?m)^ +(\d+): ([a-z]\w+)", said)
        assert found == [(int(bci), x.replace("iinc_w", "iinc")) for bci, x in listed]
    assert runtime.read_class(jdk, "java.lang.NoSuchClass") is None


def test_on_this_machines_jdk(machine_jdk):
    assert_as_javap(machine_jdk)


@pytest.mark.lab
@pytest.mark.parametrize("version", [8, 11, 27])
def test_on_other_jdks(version):
    assert_as_javap(jvms.linux_jdk(version))


def test_operands_are_spelled_out(machine_jdk):
    owner = classfile.read(runtime.read_class(machine_jdk, "java.lang.Boolean"))
    parse = next(each for each in owner.methods if each.method.name == "parseBoolean")
    assert list(map(str, bytecode.disassemble(owner, parse))) == [
        'ldc "true"',
        "aload_0",
        "invokevirtual String.equalsIgnoreCase",
        "ireturn",
    ]
