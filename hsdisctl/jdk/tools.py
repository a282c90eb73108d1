"""The programs that come with a JDK."""

from pathlib import Path

from hsdisctl.jdk.model import Jdk


def tool(jdk: Jdk, name: str) -> Path:
    return jdk.home / "bin" / f"{name}{jdk.java.suffix}"
