"""The JIT compilers, what the analyses may assume of each, and their compilations.

Readers recognise a compiler by its name. All other code asks its record.
"""

from collections.abc import Iterable, Mapping

from msgspec import Struct
from msgspec.structs import replace

from hsdisctl.model import guests
from hsdisctl.model.java.method import Method

TOP_TIER = 4


class Compiler(Struct, frozen=True):
    name: str
    """As logs and JSON spell it."""
    title: str
    """For headings and tables."""
    description: str
    """For a sentence."""
    tier: int | None = None
    """Its tier in a log that states none."""
    is_hotspot: bool = True
    """Whether its code follows HotSpot's conventions, on which every verdict rests."""
    is_optimizing: bool = True
    """Whether it speculates on the profile, transforms loops and analyses escapes."""
    has_superword: bool = False
    """Whether it vectorises by C2's rules, so that we can tell why a loop stayed scalar."""
    has_inline_card_marks: bool = False
    """Whether G1's post-barrier goes on to compute a card's number in the method's own code."""
    shows_range_checks: bool = True
    """Whether its range checks can be told from its other guards."""
    logs_decisions: bool = True
    """Whether HotSpot's compile log has its inlining and its escape analysis."""
    keeps_positions: bool = True
    """Whether each branch has its position, in code that has any outside its safepoints."""
    has_snippets: bool = False
    """Whether the JVM's own work is Java code that it inlines, loops included."""
    folds_only_what_it_reads: bool = False
    """Whether a method's bytecode shows every constant that it may fold into the code."""


C1 = Compiler("c1", "C1", "C1", tier=1, is_optimizing=False, folds_only_what_it_reads=True)
C2 = Compiler(
    "c2",
    "C2",
    "C2",
    TOP_TIER,
    has_superword=True,
    has_inline_card_marks=True,
    folds_only_what_it_reads=True,
)
JVMCI = Compiler("jvmci", "Graal", "Graal", TOP_TIER, logs_decisions=False, has_snippets=True)
TRUFFLE = replace(JVMCI, shows_range_checks=False, keeps_positions=False)
"""Graal on a guest language, whose checks all look alike: they go back to its interpreter."""
OPENJ9 = Compiler("openj9", "OpenJ9", "OpenJ9's JIT", is_hotspot=False, logs_decisions=False)

KNOWN = {each.name: each for each in (C1, C2, JVMCI, OPENJ9)}


def named(name: str | None) -> Compiler:
    """Code whose compiler is unknown or unstated gets the analyses that hold for any."""
    name = name or ""
    return KNOWN.get(name) or Compiler(name, name, name)


def of_code(name: str | None, method: Method | None) -> Compiler:
    is_guests = (
        name == JVMCI.name and method and (guests.is_function(method) or guests.is_root(method))
    )
    return TRUFFLE if is_guests else named(name)


def at_tier(tier: int | None, top: Compiler = C2) -> Compiler:
    return top if tier == TOP_TIER else C1


def at_top_tier(flags: Mapping[str, str]) -> Compiler:
    return JVMCI if flags.get("UseJVMCICompiler") == "true" else C2


class Compilation(Struct, frozen=True, gc=False, cache_hash=True):
    """One compilation of a method. Its id is unique within its JVM."""

    id: int
    method: Method
    compiler: str
    """The name of a `Compiler`. Empty if the source does not tell."""
    tier: int | None
    osr: bool = False
    calls: int | None = None
    """How often the method had been called by then."""
    address: int | None = None
    discarded: str | None = None
    """Why it went out of use, in words that follow "because". None if it was in use at the end."""

    @property
    def jit(self) -> Compiler:
        return of_code(self.compiler, self.method)

    @property
    def is_lost_c2_code(self) -> bool:
        """OSR code is left out, since it is as a rule thrown away when its loop first ends.

        So is a guest's, which Truffle replaces on the way through its own tiers.
        """
        is_lost = self.tier == TOP_TIER and not self.osr and self.discarded is not None
        return is_lost and self.jit is not TRUFFLE


def at_top_of(compilations: Iterable[Compilation]) -> Compiler | None:
    """The compiler of Java's final code, as far as these show it."""
    final = (each.jit for each in compilations if each.tier in (TOP_TIER, None))
    return next((each for each in final if each in (C2, JVMCI, OPENJ9)), None)
