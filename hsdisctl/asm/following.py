"""Follows the calls that a compilation did not inline, to the code that they reach.

A compile log says which method each call is bound to. In a JVM's memory, the call itself points to
that method's code.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import cache

from msgspec.structs import replace

from hsdisctl.analysis.calls import Call
from hsdisctl.analysis.decisions.call_sites import PlacedCall
from hsdisctl.analysis.decisions.places import bcis_of
from hsdisctl.asm import pick
from hsdisctl.asm.analyser import Analyser
from hsdisctl.asm.result import Callee, Shown, WhyNotFollowed
from hsdisctl.model.compilers import TOP_TIER, Compilation
from hsdisctl.model.java.method import Method
from hsdisctl.model.java.names import class_identity, stable
from hsdisctl.model.recording import Recording
from hsdisctl.model.stack import Stack
from hsdisctl.model.task import CallSite

CallFilter = Callable[[PlacedCall | None, str | None], bool]
"""From the compile log's account of a call, and the reason that its code is cold."""

_NEVER_EXECUTED = "never executed"
_ALL = 0.999
_STATICALLY_BOUND = ("invokestatic", "invokespecial")

_Target = Compilation | WhyNotFollowed


def is_usual(site: PlacedCall | None, cold: str | None) -> bool:
    return cold is None


def is_hot(site: PlacedCall | None, cold: str | None) -> bool:
    return cold is None and may_be_hot(site)


def may_be_hot(site: PlacedCall | None) -> bool:
    """Any call may be, unless the profile has counted it."""
    return site is None or site.is_hot or is_uncounted(site.call)


def hot_calls(code: Shown) -> Iterator[PlacedCall]:
    """Those that are left in the code, as the compile log tells."""
    return (each for each in code.why.calls or () if each.is_made and may_be_hot(each))


def is_uncounted(call: CallSite) -> bool:
    """A method with a long loop may be compiled after too few calls for a profile."""
    return call.count is None and call.reason != _NEVER_EXECUTED


class CallFollower:
    def __init__(self, analyser: Analyser, depth: int, most: int) -> None:
        """It goes `depth` calls deep, and into `most` compilations at most."""
        self._analyser, self._depth, self._most = analyser, depth, most
        self._by_name = cache(_by_name)

    def follow(self, starts: Sequence[Shown], takes: CallFilter) -> tuple[Callee, ...]:
        """Breadth first, so that each compilation is reached by its shortest way."""
        found: list[Callee] = []
        seen = {each.compilation.id for each in starts if not each.copy_of}
        pending = [(each, 1) for each in starts]
        for caller, depth in pending:
            for callee, target in self._calls(caller, depth, takes):
                if isinstance(target, str):
                    found.append(replace(callee, obstacle=target))
                elif target.id not in seen and depth > self._depth:
                    found.append(replace(callee, obstacle="too-deep"))
                elif target.id not in seen and len(pending) - len(starts) >= self._most:
                    found.append(replace(callee, obstacle="too-many"))
                elif code := self._analyser.with_code(caller.recording, target, caller.label):
                    found.append(replace(callee, code=code, is_repeat=target.id in seen))
                    if target.id not in seen:
                        seen.add(target.id)
                        pending.append((code, depth + 1))
                else:
                    found.append(replace(callee, obstacle="not-recorded"))
        return tuple(found)

    def _calls(
        self, caller: Shown, depth: int, takes: CallFilter
    ) -> Iterator[tuple[Callee, _Target]]:
        logged: dict[tuple[int, ...], list[PlacedCall]] = {}
        for each in caller.why.calls or ():
            logged.setdefault(bcis_of(each.place), []).append(each)
        for (place, cold), addresses in _java_calls(caller).items():
            call, sites = caller.verdict.callees[addresses[0]], logged.get(bcis_of(place), [])
            if _is_intrinsics_slow_path(sites):
                continue
            made = [each for each in sites if each.call.is_made] if place else []
            for site in made or (None,):
                if not takes(site, cold):
                    continue
                callee = Callee(caller, place, tuple(addresses), call.full_name, depth, site)
                for method, target in self._targets(caller, call, addresses, site):
                    if target != "interpreted" or not _has_hardly_run(site):
                        name = str(stable(method)) if method else callee.name
                        yield replace(callee, name=name), target

    def _targets(
        self, caller: Shown, call: Call, addresses: list[int], site: PlacedCall | None
    ) -> list[tuple[Method | None, _Target]]:
        if site and site.call.outcome == "virtual":
            return [(site.call.callee, "virtual")]
        if site and _is_native(site.call):
            return [(site.call.callee, "native")]
        if site:
            return self._code_of(site.call.callee, caller.recording)
        rows = [each for each in caller.blob.instructions if each.address in addresses]
        linked = {self._linked(caller.recording, call.name, each.target) for each in rows}
        if None not in linked:
            methods = {each.method for each in filter(None, linked)}
            return [pair for each in methods for pair in self._code_of(each, caller.recording)]
        if rows[0].annotations.bytecode not in _STATICALLY_BOUND or not call.method:
            return [(call.method, "unknown-target")]
        return self._code_of(call.method, caller.recording)

    def _linked(self, recording: Recording, name: str, address: int | None) -> Compilation | None:
        """The compilation that a call points into. A log has the code from before any call ran."""
        if address is None:
            return None
        named = self._by_name(recording).get(name, [])
        below = {each.address: each for each in named if each.address and each.address <= address}
        if below:
            nearest = below[max(below)]
            blob = recording.blocks([nearest]).get(nearest.id)
            if blob and any(each.address == address for each in blob.instructions):
                return nearest
        return None

    def _code_of(self, method: Method, recording: Recording) -> list[tuple[Method | None, _Target]]:
        named = self._by_name(recording).get(method.name, [])
        own = [each for each in named if _is_of(each, method)]
        if top := [each for each in own if each.tier == TOP_TIER]:
            return [(method, each) for each in pick.latest(top, recording)]
        if not recording.coverage.proves_never_compiled:
            return [(method, "not-compiled")]
        return [(method, "lower-tier" if own else "interpreted")]


def _java_calls(caller: Shown) -> dict[tuple[Stack, str | None], list[int]]:
    """Their addresses, by their place and the reason that they are cold."""
    found: dict[tuple[Stack, str | None], list[int]] = {}
    for address, call in caller.verdict.callees.items():
        if call.kind == "java" and (caller.covers(call.stack) or not call.stack):
            found.setdefault((call.stack, caller.verdict.cold.get(address)), []).append(address)
    return found


def _has_hardly_run(site: PlacedCall | None) -> bool:
    """One call by anyone keeps a branch in the code, as with the UTF-16 side of `String.charAt`."""
    return site is not None and not may_be_hot(site) and (site.call.count or 0) <= 1


def _is_intrinsics_slow_path(sites: list[PlacedCall]) -> bool:
    """An intrinsic such as `hashCode` leaves its rare cases to the JVM's own native method.

    Unless the call is bound to that method, the same path leads to any that overrides it.
    """
    calls = [each.call for each in sites]
    is_bound = any(each.is_static or each.outcome == "direct" for each in calls)
    has_others = any(0 < sum(x.share for x in each.receivers) < _ALL for each in calls)
    is_intrinsic = any(each.outcome == "intrinsic" for each in calls)
    return is_intrinsic and is_bound and not has_others and all(map(_is_native, calls))


def _is_native(call: CallSite) -> bool:
    return call.bytecodes == 0


def _is_of(compilation: Compilation, method: Method) -> bool:
    """A class file names no class loader."""
    own = replace(compilation.method, loader=method.loader and compilation.method.loader)
    return class_identity(own) == class_identity(method) and own.signature == method.signature


def _by_name(recording: Recording) -> dict[str, list[Compilation]]:
    found: dict[str, list[Compilation]] = {}
    for each in recording.compilations:
        found.setdefault(each.method.name, []).append(each)
    return found
