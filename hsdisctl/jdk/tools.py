"""The programs that come with a JDK, and how other programs find them."""

import os
from pathlib import Path

from hsdisctl.jdk.model import Jdk


def tool(jdk: Jdk, name: str) -> Path:
    return jdk.home / "bin" / f"{name}{jdk.java.suffix}"


def selecting(jdk: Jdk, settings: dict[str, str]) -> dict[str, str]:
    """`settings`, plus what makes `java`, Maven and Gradle use this JDK."""
    search_path = settings.get("PATH") or os.environ.get("PATH", os.defpath)
    return settings | {
        "JAVA_HOME": str(jdk.home),
        "PATH": f"{jdk.java.parent}{os.pathsep}{search_path}",
    }
