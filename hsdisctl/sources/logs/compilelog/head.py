"""What the top of a log says about the JVM."""

import os
import re
from pathlib import Path

from hsdisctl.listing.hotspot.headers import unescape
from hsdisctl.model.java.classes import modules_on
from hsdisctl.model.recording import Jvm
from hsdisctl.patterns import regex
from hsdisctl.target import cpu_named

FLAG_LINE = regex(r"\s*\w+ \w+ +:?= |\s+\w+ +\+= |\[Global flags\]|\s+\{[\w ]+\}")
"""Any line of PrintFlagsFinal's table."""

_FINAL_FLAG = regex(r"(?m)^ *\w+ (\w+) +:?= (.*?) *\{")
_GIVEN_FLAG = regex(r"(?:^| )-XX:(?:([+-])(\w+)|(\w+)=(\S*))")


def read_jvm(head: str) -> Jvm:
    head = "\n".join(map(str.rstrip, head.split("\n")))  # a paste may be padded

    def first(pattern: str) -> str:
        found = re.search(pattern, head)
        return unescape(found[1]) if found else ""

    def paths(name: str) -> list[Path]:
        entries = first(rf"\n{re.escape(name)}=(.*)").split(os.pathsep)
        return [Path(entry).absolute() for entry in entries if entry]

    return Jvm(
        release=first(r"<info>\n.*? JRE .*?\((\d[\d._]*)") or None,  # the VM's own differs on 8
        cpu=cpu_named(first(r"<info>\n.*? for \w+-(\w+) JRE")),
        flags=_given_flags(first(r"<args>\n(.*)")) | dict(_FINAL_FLAG.findall(head)),
        class_path=(*paths("java.class.path"), *modules_on(paths("jdk.module.path"))),
        home=next(iter(paths("java.home")), None),
        command=first(r"<command>\n(.*)"),
        started=int(first(r"<hotspot_log [^>]*time_ms='(\d+)'") or 0),
    )


def _given_flags(arguments: str) -> dict[str, str]:
    interprets = {"UseCompiler": "false"} if "-Xint" in arguments.split() else {}
    return interprets | {
        switch or name: {"+": "true", "-": "false"}.get(sign, value)
        for sign, switch, name, value in _GIVEN_FLAG.findall(arguments)
    }
