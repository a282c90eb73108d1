"""Where the loops of a method are, by javap's listing of its bytecode."""

import re
from collections import defaultdict

from tests.lab.cache import run

_CLASS = re.compile(r"(?:\w+ )*(?:class|interface) ([\w.$]+)")
_METHOD = re.compile(r"  (?:\S.*? )?([\w.$]+)\(")
_JUMP = re.compile(r" +(\d+): (?:goto|if)\w* +(\d+)$")


def loops_in(jdk, holders):
    """By class and method, the bytecode indexes from each backward branch's target to itself."""
    loops, holder, name = defaultdict(list), "", ""
    quick = ("-J-XX:TieredStopAtLevel=1", "-J-XX:+UseSerialGC")
    for line in run(jdk / "bin/javap", *quick, "-c", "-p", *holders).splitlines():
        if found := _CLASS.match(line):
            holder = found[1]
        elif found := _METHOD.match(line):
            name = "<init>" if found[1] == holder else found[1]
        elif (found := _JUMP.match(line)) and int(found[2]) <= int(found[1]):
            loops[holder, name].append(range(int(found[2]), int(found[1]) + 1))
    return loops


def is_in_a_loop(frame, loops):
    return any(frame.bci in each for each in loops[frame.method.holder, frame.method.name])
