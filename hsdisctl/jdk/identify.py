"""Works out what JDK a path belongs to, from its files alone."""

import mmap
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from hsdisctl import data
from hsdisctl.errors import InputError
from hsdisctl.jdk import manifest
from hsdisctl.jdk.model import Jdk, VmKind
from hsdisctl.native.binary import NotABinaryError, read_binary
from hsdisctl.target import Target, parse_target

_JVM_LIBRARIES = ("libjvm.so", "jvm.dll", "libjvm.dylib")
_LARGEST_RELEASE_FILE = 1 << 16
_LAUNCHERS = ("java", "java.exe")
# Where packagers put the home: macOS bundles, conda prefixes, Homebrew kegs, IDEs.
_HOMES_WITHIN = (
    ".",
    "Contents/Home",
    "Home",
    "lib/jvm",
    "Library/lib/jvm",
    "Library",
    "libexec",
    "libexec/openjdk.jdk/Contents/Home",
    "jbr",
)


class NotAJdkError(InputError):
    def __init__(self, path: Path, reason: str) -> None:
        super().__init__(
            f"{path} is not a JDK: {reason}.",
            "Give the JDK's home (the folder with bin/java), its java, or a version from "
            "`hsdisctl list`.",
        )


def identify(path: Path) -> Jdk:
    """`path` is a home, a bundle or prefix around one, its bin folder, or its `java`."""
    if not path.exists():
        raise NotAJdkError(path, "there is no such file or folder")
    for home in _possible_homes(path.resolve()):
        if libraries := _jvm_libraries(home):
            return _describe(home, libraries)
    raise NotAJdkError(path, "it holds no JVM library (libjvm or jvm.dll)")


def java_home() -> str:
    """On Windows, people often set it with the quotes."""
    return os.environ.get("JAVA_HOME", "").strip('"')


def has_compiler(jdk: Jdk) -> bool:
    """A JRE has none, and a runtime made by jlink may not. Such a runtime lists its modules."""
    if not jdk.row.runs_source_files:
        return any(jdk.java.parent.glob("javac*"))
    modules = _release(jdk.home).get("MODULES")
    return modules is None or "jdk.compiler" in modules.split()


def is_launcher_name(name: str) -> bool:
    return name.lower().removesuffix(".exe") in ("java", "javaw", "javac")


def version_in(home: Path) -> str | None:
    """By the `release` file alone. A process or a log names this folder, so it is not trusted."""
    with suppress(OSError):
        if 0 < (home / "release").stat().st_size < _LARGEST_RELEASE_FILE:
            return _release(home).get("JAVA_VERSION")
    return None


def _release(home: Path) -> dict[str, str]:
    """The `release` file, which is optional, and in which every key is."""
    pairs = re.findall(r'^\s*(\w+)\s*=\s*"?(.*?)"?\s*$', _text_of(home / "release"), re.MULTILINE)
    return {key: value for key, value in pairs if value not in ("", "N/A")}


def _possible_homes(path: Path) -> Iterator[Path]:
    if path.is_file():
        if not is_launcher_name(path.name):
            return
        path = path.parent
    if path.name == "bin":
        path = path.parent
    if path.name == "jre" and _launcher(path.parent):
        path = path.parent
    yield from (home.resolve() for part in _HOMES_WITHIN if (home := path / part).is_dir())
    if launcher := _launcher(path):  # a Nix package, or /usr: only a link leads to the home
        yield from _possible_homes(real) if (real := launcher.resolve()) != launcher else ()


def _launcher(home: Path) -> Path | None:
    return next((java for name in _LAUNCHERS if (java := home / "bin" / name).is_file()), None)


def _jvm_libraries(home: Path) -> list[Path]:
    """One for each VM variant, the default first."""
    if not (_launcher(home) or (home / "release").is_file()):
        return []
    layouts = dict.fromkeys(each for row in reversed(manifest.rows()) for each in row.vm_folders)
    for layout in layouts:
        folders = sorted(home.glob(data.fill(layout, {"arch": "*", "vm": "*"}) + "/"))
        found = [jvm for at in folders for name in _JVM_LIBRARIES if (jvm := at / name).is_file()]
        if found:
            return list(dict.fromkeys(jvm.resolve() for jvm in _in_launcher_order(home, found)))
    return []


def _in_launcher_order(home: Path, libraries: list[Path]) -> list[Path]:
    if len(libraries) == 1:
        return libraries
    configs = [libraries[0].parent.parent / "jvm.cfg", *home.glob("lib/jvm.cfg*")]
    configs += [*home.glob("lib/*/jvm.cfg"), *home.glob("jre/lib/*/jvm.cfg")]
    text = "\n".join(_text_of(config) for config in configs)
    order = [*re.findall(r"^-(\S+)\s+(?:KNOWN|IF_SERVER_CLASS)", text, re.MULTILINE), "server"]
    rank = {name: order.index(name) for name in order}
    return sorted(libraries, key=lambda jvm: rank.get(jvm.parent.name, len(order)))


def _describe(home: Path, libraries: list[Path]) -> Jdk:
    release = _release(home)
    banner = _banner(libraries[0])
    stated = re.search(r" JRE .*?\((\d+[^)]*)\)", banner)
    target = _target(home, libraries[0], release)
    java = _launcher(home) or home / "bin" / _LAUNCHERS[target.os == "windows"]
    return Jdk(
        home=home,
        version_text=release.get("JAVA_VERSION") or (stated[1] if stated else None),
        vendor=release.get("IMPLEMENTOR"),
        vm=_vm(libraries[0], release, banner),
        target=target,
        java=java,
        jvm_libraries=tuple(libraries),
    )


def _target(home: Path, jvm_library: Path, release: dict[str, str]) -> Target:
    """The JVM library decides. `release` speaks only for a JDK whose library is damaged."""
    try:
        return read_binary(jvm_library).target
    except NotABinaryError as error:
        libc = "musl" if release.get("LIBC") == "musl" else ""
        with suppress(InputError):
            system = f"{release.get('OS_NAME')} {libc}".strip()
            return parse_target(f"{release.get('OS_ARCH')} {system}")
        raise NotAJdkError(home, f"its JVM library {jvm_library} {error.reason}") from error


def _vm(jvm_library: Path, release: dict[str, str], banner: str) -> VmKind:
    # OpenJ9 ships a server/libjvm too, which only passes calls on.
    markers = f"{release.get('JVM_VARIANT')} {release.get('SOURCE')}".lower()
    if "openj9" in markers or any(jvm_library.parent.parent.glob("*/*j9vm[0-9]*")):
        return "OpenJ9"
    return "Zero" if "Zero VM" in banner else "HotSpot"


def _banner(jvm_library: Path) -> str:
    """What `java -Xinternalversion` would print, found among the library's strings."""
    with (
        suppress(OSError, ValueError),
        jvm_library.open("rb") as file,
        mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content,
    ):
        if (at := content.rfind(b"), built on ")) >= 0:  # the strings come after the code
            start = content.rfind(b"\0", max(0, at - 400), at)
            return content[start + 1 : at + 1].decode(errors="replace") if start >= 0 else ""
    return ""


def _text_of(path: Path) -> str:
    try:
        return path.read_text("utf-8-sig", errors="replace") if path.is_file() else ""
    except OSError:
        return ""
