"""References are followed through the JDK's own bytecode, and the JVM's UTF-8 is read."""

import pytest

from hsdisctl.model.java import bytecode, classfile, operands, runtime

CLASSES = (
    "java.util.regex.Pattern",
    "java.math.BigDecimal",
    "java.math.MutableBigInteger",
    "java.util.DualPivotQuicksort",
    "java.util.concurrent.ConcurrentHashMap",
    "java.util.stream.Collectors",
)


@pytest.mark.parametrize("name", CLASSES)
def test_each_new_object_reaches_the_constructor_of_its_class(machine_jdk, name):
    """The verifier demands that, so one wrong stack effect in a method shows."""
    owner = classfile.read(runtime.read_class(machine_jdk, name))
    followed = 0
    for method in (bytecode.disassemble(owner, each) for each in owner.methods):
        for new in (each for each in method if each.name == "new"):
            if is_reached(method, new.bci):
                uses = operands.uses_of_result(method, new.bci)
                receivers = [use.code.operand for use in uses if use.slot == 0]
                assert f"{new.operand.rpartition('.')[2]}.<init>" in receivers
                followed += 1
    assert followed


def is_reached(method, bci):
    """Without an exception."""
    reached, falls = {0}, False
    for code in method:
        if falls := falls or code.bci in reached:
            reached |= {code.bci, *code.targets}
            falls = not code.name.endswith(("return", "athrow", "goto", "switch"))
    return bci in reached


def test_the_jvms_utf8_has_its_own_zero_and_surrogates():
    content = b"a\xc0\x80\xc3\xa9\xed\xa0\xbd\xed\xb8\x80 \xed\xa0\xbd"
    assert classfile.decode_utf8(content) == "a\0é\N{GRINNING FACE} \N{REPLACEMENT CHARACTER}"
    with pytest.raises(UnicodeError):
        classfile.decode_utf8(b"\xff")
