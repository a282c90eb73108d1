"""HotSpot's optimisation switches, as the JVM itself lists them."""

import re
from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path

from msgspec import Struct

from hsdisctl import data
from hsdisctl.bisect.hotspot import graal
from hsdisctl.bisect.model import Switch, Switches
from hsdisctl.model.compilers import C2, Compiler
from hsdisctl.patterns import regex

UNLOCK_DIAGNOSTIC = "-XX:+UnlockDiagnosticVMOptions"
_UNLOCKS = {"diagnostic": UNLOCK_DIAGNOSTIC, "experimental": "-XX:+UnlockExperimentalVMOptions"}
_FLAG = regex(r"^ *\w+ +(\w+) +:?= (.*?) *\{([\w ]+)\}(.*)", re.MULTILINE)
_INTRINSIC_FLAG = regex(r"Use\w+Intrinsics?")


class _Intended(data.Record, frozen=True):
    names: list[str]
    note: str


class _Order(data.Record, frozen=True):
    first: dict[str, list[str]]
    last: list[str]
    graal: list[str]
    newer_graal: list[str]
    intended: list[_Intended]


class Flag(Struct, frozen=True):
    value: str
    kinds: tuple[str, ...]
    """Such as `C2` and `diagnostic`."""
    is_given: bool
    """Whether the user set it. JDK 8 does not say."""


def read_flags(printed: str) -> dict[str, Flag]:
    """From what -XX:+PrintFlagsFinal prints."""
    return {
        name: Flag(value, tuple(kinds.split()), "command line" in origin or "environment" in origin)
        for name, value, kinds, origin in _FLAG.findall(printed)
    }


def for_intrinsic(name: str) -> Switch:
    return Switch(f"-XX:DisableIntrinsic={name}", UNLOCK_DIAGNOSTIC, True, _intended().get(name))


def of_graal(release: int) -> list[Switch]:
    """Graal stops at an option that it does not know."""
    order = _order()
    names = order.graal + order.newer_graal if release >= graal.CURRENT_SINCE else order.graal
    return [Switch(graal.option(release, f"{name}=false")) for name in names]


def ordered(
    flags: Mapping[str, Flag], compiler: Compiler, extra: Iterable[Switch], is_crash: bool
) -> list[Switches]:
    def off(settings: Iterable[str]) -> list[Switch]:
        return [switch for setting in settings if (switch := turning_off(setting, flags))]

    own = [name for name, flag in flags.items() if compiler.title in flag.kinds]
    # These say whether and when a JVMCI compiler starts, and not what it does.
    own = [name for name in own if "JVMCI" not in flags[name].kinds]
    intended, order = off(_intended()), _order()
    given = off(name for name in own if flags[name].is_given)
    likely = [*given, *off(order.first.get(compiler.name, ())), *extra]
    likely = list(dict.fromkeys(likely + intended if is_crash else intended + likely))
    rest = dict.fromkeys(off([*own, *filter(_INTRINSIC_FLAG.fullmatch, flags)]))
    return [tuple(likely), tuple(it for it in rest if it not in likely), tuple(off(order.last))]


def turning_off(setting: str, flags: Mapping[str, Flag]) -> Switch | None:
    """None if the JVM lacks the flag, or has it off already."""
    name, _, number = setting.partition("=")
    flag = flags.get(name)
    if not (flag and (int(flag.value) > int(number) if number else flag.value == "true")):
        return None
    unlock = next((_UNLOCKS[kind] for kind in flag.kinds if kind in _UNLOCKS), None)
    text = f"-XX:{setting}" if number else f"-XX:-{name}"
    compiler = C2 if C2.title in flag.kinds else None
    return Switch(text, unlock, intended=_intended().get(name), compiler=compiler)


@cache
def _order() -> _Order:
    return data.load(Path(__file__).with_suffix(".toml"), _Order)


@cache
def _intended() -> dict[str, str]:
    return {name: each.note for each in _order().intended for name in each.names}
