"""A JDK's record, with no files behind it."""

from pathlib import Path

from hsdisctl.jdk.model import Jdk
from hsdisctl.target import parse_target


def paper_jdk(version="21.0.5", target="x86_64-linux", home="/jdk", vm="HotSpot", vendor="Acme"):
    home, on_windows = Path(home), "windows" in target
    java = home / ("bin/java.exe" if on_windows else "bin/java")
    jvm = home / ("bin/server/jvm.dll" if on_windows else "lib/server/libjvm.so")
    return Jdk(home, version, vendor, vm, parse_target(target), java, (jvm,))
