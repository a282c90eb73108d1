"""The layout of a JDK for another machine, made of tiny real binaries. Nothing in it can run."""

from hsdisctl.jdk.identify import identify
from tests.lab.libraries import build

_FILES = {
    "linux": ("bin/java", "lib/server/libjvm.so"),
    "windows": ("bin/java.exe", "bin/server/jvm.dll"),
}


def small_jdk(home, target, version="21.0.5"):
    launcher, jvm = _FILES[target.split("-")[1]]
    search_path = {"rpath": ["$ORIGIN", "$ORIGIN/../lib"]} if "linux" in target else {}
    build(home / launcher, target, program=True, body="void start(void) {}", **search_path)
    build(home / jvm, target)
    (home / "release").write_text(f'JAVA_VERSION="{version}"\n')
    return identify(home)
