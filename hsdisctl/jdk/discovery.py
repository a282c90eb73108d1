"""Finds every JDK on this machine, in the places that recipes/jdk-homes.toml lists."""

import glob
import os
import shutil
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import product
from pathlib import Path

from msgspec import Struct

from hsdisctl import data, paths
from hsdisctl.errors import InputError
from hsdisctl.jdk.identify import identify, java_home
from hsdisctl.jdk.model import Jdk
from hsdisctl.patterns import regex

_VARIABLE = regex(r"\$\{(.+?)\}")


class _WindowsInstallers(data.Record, frozen=True):
    roots: tuple[str, ...]
    vendors: tuple[str, ...]


class _Places(data.Record, frozen=True):
    folders: dict[str, tuple[str, ...]]
    windows: _WindowsInstallers
    registry: dict[str, str]


class DiscoveredJdk(Struct, frozen=True):
    jdk: Jdk
    sources: tuple[str, ...]
    """Who knows of it: JAVA_HOME, PATH, SDKMAN and so on."""


def discover() -> list[DiscoveredJdk]:
    """Each JDK once, the newest first."""
    sources: dict[Path, list[str]] = {}
    for source, place in _candidates():
        with suppress(ValueError):  # no file can have that name in this locale
            sources.setdefault(Path(os.path.realpath(place)), []).append(source)
    by_jdk: dict[Jdk, list[str]] = {}
    for path, names in sources.items():
        with suppress(InputError, OSError):
            by_jdk.setdefault(identify(path), []).extend(names)
    found = [DiscoveredJdk(jdk, tuple(dict.fromkeys(names))) for jdk, names in by_jdk.items()]
    return sorted(found, key=lambda each: each.jdk.version or (), reverse=True)


def _candidates() -> Iterator[tuple[str, str]]:
    places = data.load(paths.shipped("recipes/jdk-homes.toml"), _Places)
    if home := java_home():
        yield "JAVA_HOME", home
    if java := shutil.which("java"):
        yield "PATH", java
    installers = tuple(
        f"{root}/{vendor}/*" for root in places.windows.roots for vendor in places.windows.vendors
    )
    for source, patterns in (*places.folders.items(), ("system", installers)):
        yield from ((source, path) for pattern in patterns for path in _matches(pattern))
    yield from (("Maven", home) for home in _maven_toolchains())
    yield from (("registry", home) for home in _registered(places.registry))


def _matches(pattern: str) -> list[str]:
    filled = _filled(pattern, glob.escape)
    return sorted(glob.glob(filled)) if filled else []  # noqa: PTH207


def _filled(template: str, quote: Callable[[str], str] = str) -> str | None:
    """None if a variable is unset."""
    values = {
        name: os.path.expanduser("~") if name == "home" else os.environ.get(name, "")  # noqa: PTH111
        for name in _VARIABLE.findall(template)
    }
    if not all(values.values()):
        return None
    return _VARIABLE.sub(lambda match: quote(values[match[1]]), template)


def _maven_toolchains() -> Iterator[str]:
    for toolchains in _matches("${home}/.m2/toolchains.xml"):
        from lxml import etree  # slow to import, and few users have this file

        # Maven's own parser is lenient too. Python's reads no encoding such as GBK or Shift JIS.
        parser = etree.XMLParser(recover=True, resolve_entities=False, remove_comments=True)
        with suppress(OSError, etree.XMLSyntaxError):
            root = etree.fromstring(Path(toolchains).read_bytes(), parser)
            for element in () if root is None else root.iter("{*}jdkHome"):
                text = (element.text or "").strip()
                if home := _filled(text.replace("${env.", "${").replace("${user.", "${")):
                    yield home


def _registered(keys: dict[str, str]) -> list[str]:
    homes: list[str] = []
    if sys.platform == "win32":
        import winreg

        for root, (key, value) in product(("SOFTWARE", r"SOFTWARE\WOW6432Node"), keys.items()):
            parent, _, child = key.partition("\\*")
            with (
                suppress(OSError),
                winreg.OpenKey(winreg.HKEY_LOCAL_MACHINE, rf"{root}\{parent}") as versions,
            ):
                for index in range(winreg.QueryInfoKey(versions)[0]):
                    name = winreg.EnumKey(versions, index) + child
                    with suppress(OSError), winreg.OpenKey(versions, name) as version:
                        homes.append(str(winreg.QueryValueEx(version, value)[0]))
    return homes
