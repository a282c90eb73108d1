"""Turns what the user typed for a JDK, or left out, into a JDK."""

import os
import re
import shutil
from contextlib import suppress
from pathlib import Path

from hsdisctl import code_page, process
from hsdisctl.errors import HsdisctlError, InputError
from hsdisctl.jdk import manifest
from hsdisctl.jdk.discovery import discover
from hsdisctl.jdk.identify import NotAJdkError, identify, java_home
from hsdisctl.jdk.model import Jdk
from hsdisctl.jvm_paths import spelled_for_jvm
from hsdisctl.progress import SILENT, Progress


def choose_jdk(typed: str | None, progress: Progress = SILENT) -> Jdk:
    """A path, or the version of an installed JDK. Left out: JAVA_HOME, else `java` on PATH."""
    if typed is None:
        jdk = _from_environment(progress)
    elif version := version_in(typed):
        jdk = _installed_version(typed, version, progress)
    elif Path(typed).name == typed and not Path(typed).exists() and (java := shutil.which(typed)):
        jdk = _jdk_behind(Path(java))
    else:
        jdk = identify(Path(os.path.expanduser(typed)))  # noqa: PTH111
    if caveat := manifest.caveat(jdk.version):
        progress.note(caveat)
    return jdk


def version_in(typed: str) -> manifest.Version | None:
    """The version, if that is all that was typed and no folder has that name."""
    if re.fullmatch(r"\d[\d._u]*", typed) and not Path(typed).exists():
        return manifest.parse_version(typed)
    return None


def default_jdk(progress: Progress) -> Jdk | None:
    """For work that can do without one: None if neither JAVA_HOME nor PATH leads to a JDK."""
    try:
        return choose_jdk(None, progress)
    except InputError as error:
        if java_home():
            progress.note(error.message)
        return None


def jdk_for_command(program: str, progress: Progress) -> Jdk | None:
    """The JDK that `program` is likely to start: its own if it is a java, else the default."""
    if Path(program).stem == "java" and (java := process.find_program(program)):
        with suppress(InputError):
            return _jdk_behind(Path(java))
    return default_jdk(progress)


def _jdk_behind(java: Path) -> Jdk:
    """A `java` from PATH may be a shim: macOS's, Oracle's, asdf's. Then only it knows its home."""
    try:
        return identify(java)
    except NotAJdkError:
        with suppress(HsdisctlError):
            shown = process.run([java, "-XshowSettings:properties", "-version"], timeout=30)
            if home := re.search(r"^\s*java\.home = (.+)$", shown.output, re.MULTILINE):
                return identify(Path(home[1]))
        raise


def _from_environment(progress: Progress) -> Jdk:
    home = java_home()
    java = shutil.which("java")
    if not home:
        if java:
            return _jdk_behind(Path(java))
        raise InputError(
            "No JDK was named, JAVA_HOME is not set, and there is no java on PATH.",
            "Name a JDK by its folder; `hsdisctl list` shows those on this machine.",
        )
    try:
        jdk = identify(Path(home))
    except NotAJdkError as error:
        raise InputError(
            f"JAVA_HOME: {error.message}", "Correct or unset JAVA_HOME, or name a JDK."
        ) from error
    if java and Path(java).resolve() != jdk.java:
        with suppress(InputError):
            if (other := identify(Path(java))).home != jdk.home:
                progress.note(f"Using JAVA_HOME. The java on PATH is another: {other}.")
    return jdk


def _installed_version(typed: str, version: manifest.Version, progress: Progress) -> Jdk:
    found = discover()
    matches = [each for each in found if (each.jdk.version or ())[: len(version)] == version]
    if not matches:
        present = ", ".join(dict.fromkeys(each.jdk.version_text or "?" for each in found))
        raise InputError(
            f"No JDK {typed} was found on this machine (found: {present or 'none'}).",
            "Name the JDK by its folder.",
        )
    # The one in use comes first, then the newest that has a JIT.
    matches.sort(
        key=lambda each: (
            "JAVA_HOME" not in each.sources,
            "PATH" not in each.sources,
            each.jdk.unsupported is not None,
        )
    )
    if len(matches) > 1:
        progress.note(f"{len(matches)} JDKs are version {typed}: using {matches[0].jdk.home}.")
    return matches[0].jdk


def tool(jdk: Jdk, name: str) -> Path:
    """One of the JDK's programs, by a path from which it can find the rest of the JDK."""
    folder = jdk.java.parent if name == "java" else jdk.home / "bin"
    program = spelled_for_jvm(folder / f"{name}{jdk.java.suffix}")
    if not code_page.can_spell(str(program)):
        error = process.NotStartedError(program, "the system's code page lacks letters of its path")
        error.next_step = "Move the JDK to a folder such as C:\\Java."
        raise error
    return program


def selecting(jdk: Jdk, settings: dict[str, str]) -> dict[str, str]:
    """`settings`, plus what makes `java`, Maven and Gradle use this JDK."""
    search_path = settings.get("PATH") or os.environ.get("PATH", os.defpath)
    return settings | {
        "JAVA_HOME": str(spelled_for_jvm(jdk.home)),
        "PATH": f"{spelled_for_jvm(jdk.java.parent)}{os.pathsep}{search_path}",
    }
