"""What a recipe's conditions can test. None of it depends on a path."""

from collections import defaultdict
from functools import cache
from itertools import cycle, product
from typing import Literal, get_args

from hsdisctl.target import Target, all_targets

Toolchain = Literal["unix", "msvc", "zig"]
TOOLCHAINS: tuple[Toolchain, ...] = get_args(Toolchain)


def facts_of(target: Target, host: Target, toolchain: str, has_prefix: bool) -> dict[str, str]:
    facts = {
        "target": str(target),
        "cpu": target.cpu,
        "system": target.system,
        "os": target.os,
        "triple": target.triple,
        "library": target.plugin_name,
        "host": str(host),
        "host.os": host.os,
        "host.triple": "native",
        "host.exe": ".exe" if host.os == "windows" else "",
        "cross": _crossing(target, host),
        "toolchain": toolchain,
        "backend": "prefix" if has_prefix else "source",
    }
    facts |= {f"cpu.{tool}": name for tool, name in target.cpu_names.items()}
    if host in all_targets():
        facts["host.triple"] = host.triple
        facts |= {f"host.cpu.{tool}": name for tool, name in host.cpu_names.items()}
    return facts


@cache
def possible_facts() -> dict[str, set[str]]:
    """Every value that each fact can have. A few builds are enough to meet them all."""
    targets = all_targets()
    pairs = [(each, each) for each in targets] + [(each, targets[0]) for each in targets]
    possible = defaultdict(set)
    for pair, choices in zip(pairs, cycle(product(TOOLCHAINS, (False, True))), strict=False):
        for name, value in facts_of(*pair, *choices).items():
            possible[name].add(value)
    return dict(possible)


def _crossing(target: Target, host: Target) -> str:
    if target == host:
        return "no"
    return "cpu" if target.system == host.system else "system"
