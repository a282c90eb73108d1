"""What a JVM's JIT keeps for itself about the methods that ran. Only the JVM's memory has it."""

from collections.abc import Mapping
from functools import cached_property

from msgspec import Struct

from hsdisctl.model.java.method import Method


class TypeProfile(Struct, frozen=True):
    """The classes that one call or type test met. Counting stops once the top tier's code runs."""

    bci: int
    is_call: bool
    classes: tuple[tuple[str, int], ...]
    """Each with its count, commonest first. There is room for only a few."""
    others: int
    """How often a call met a class for which there was no room."""


class BranchProfile(Struct, frozen=True):
    bci: int
    taken: int
    not_taken: int


class MethodState(Struct, frozen=True):
    method: Method
    code_size: int
    """In bytes of bytecode."""
    barred: tuple[str, ...] = ()
    """The compilations that the JVM will not try again, of `C1`, `C2` and `C2 OSR`."""
    types: tuple[TypeProfile, ...] = ()
    branches: tuple[BranchProfile, ...] = ()
    traps: Mapping[str, int] = {}
    """By HotSpot's name for the reason. A trap that keeps its code is not counted."""
    has_profile: bool = False
    """Without one, `types`, `branches` and `traps` are unknown."""

    @property
    def is_barred_from_top_tier(self) -> bool:
        return "C2" in self.barred

    @property
    def is_barred_from_top_osr(self) -> bool:
        return "C2 OSR" in self.barred


class RecentTrap(Struct, frozen=True):
    """One of the last few uncommon traps that the JVM took."""

    method: str
    """As `Class::method`."""
    bci: int
    reason: str
    action: str


class JitState(Struct, frozen=True, dict=True):
    """As last seen during the sampling."""

    methods: tuple[MethodState, ...] = ()
    """Those that were hot."""
    cache_full_count: int | None = None
    """How often the code cache has run out of room. None if the JVM does not tell."""
    recent_traps: tuple[RecentTrap, ...] = ()
    cached_supertypes: Mapping[str, tuple[str, ...]] = {}
    """For the classes that hot type tests met, each type that was seen in their one-entry cache."""

    def of(self, method: Method) -> MethodState | None:
        return self._by_method.get(method)

    @cached_property
    def _by_method(self) -> dict[Method, MethodState]:
        return {each.method: each for each in self.methods}
