"""Reads the reason and action of an uncommon trap from the number that C2 passes to it."""

from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path

from msgspec import Struct

from hsdisctl import data
from hsdisctl.analysis.code import Code
from hsdisctl.model.isa.model import Effect, Memory, Register

_MOST_SPILLS = 200
_SIGN = 1 << 31


class Numbering(data.Record, frozen=True):
    jdks: tuple[int, ...]
    reasons: tuple[str, ...]


class Numbers(data.Record, frozen=True):
    actions: tuple[str, ...]
    numberings: tuple[Numbering, ...]


class Trap(Struct, frozen=True):
    number: int
    """Of the reason."""
    readings: tuple[tuple[str, tuple[int, ...]], ...]
    """Each reason that the number may stand for, with the JDKs where it does."""
    action: str

    @property
    def reason(self) -> str | None:
        return self.readings[0][0] if len(self.readings) == 1 else None


_UNLOADED = Trap(0, (("unloaded", ()),), "reinterpret")
"""A request that is not negative is the constant pool index of a class."""


@cache
def numbers() -> Numbers:
    return data.load(Path(__file__).with_name("trap-numbers.toml"), Numbers)


def find(code: Code, jdk: int | None) -> Iterator[tuple[int, Trap]]:
    """The index of each trap's call, and of the instruction that loads its number."""
    for index, annotations in enumerate(code.annotations):
        if annotations.relocation == "runtime_call" and (
            found := trap_at(code, index, jdk, annotations.referent)
        ):
            yield from (found, (index, found[1]))


def trap_at(code: Code, index: int, jdk: int | None, stub: str) -> tuple[int, Trap] | None:
    """If this call of `stub` is a trap: the index that loads its number, and what that says."""
    annotations, is_named = code.annotations[index], stub == "UncommonTrapBlob"
    # JDK 8 names no stub. A leaf call, whose arguments may look like a request, has no oop map.
    may_be_trap = not stub and annotations.relocation == "runtime_call" and annotations.has_oop_map
    if not (is_named or may_be_trap) or code.operations[index].control != "call" or not code.isa:
        return None
    used: set[str] = set()  # nothing but the call uses the request
    for above in code.preceding(index, _MOST_SPILLS):
        operation = code.operations[above]
        match operation.effects:
            case (Effect(Register() as register, ((int(request), 1),)), *_) if (
                register.name in code.isa.trap_registers and register.whole not in used
            ):
                if request < 0:
                    trap = decode(~request >> 3, ~request & 7, jdk)
                    return (above, trap) if trap else None
                if is_named:
                    return above, _UNLOADED
        used.update(each.whole for each in operation.registers)
    return None


def stored_request(code: Code, path: Iterable[int], jdk: int | None) -> Trap | None:
    """Graal stores the request in the thread. Checks share that code, each with its own number."""
    constants: dict[str, int] = {}
    for effect in (each for index in path for each in code.operations[index].effects):
        match effect.sum:
            case ((int(value), 1),):
                pass
            case ((Register() as source, 1),):
                value = constants.get(source.whole, 0)
            case _:
                value = 0
        match effect.destination:
            case Register(whole=name):
                constants[name] = value
            case Memory(area="thread") if value & _SIGN:
                return decode(~value >> 3 & 31, ~value & 7, jdk)
    return None


@cache
def decode(reason: int, action: int, jdk: int | None) -> Trap | None:
    """None if the numbers are no trap's. An unlisted JDK may use any numbering."""
    everywhere = numbers().numberings
    readings: dict[str, tuple[int, ...]] = {}
    for each in [each for each in everywhere if jdk in each.jdks] or everywhere:
        if 0 < reason < len(each.reasons):
            readings[each.reasons[reason]] = readings.get(each.reasons[reason], ()) + each.jdks
    if not readings or action >= len(numbers().actions):
        return None
    return Trap(reason, tuple(readings.items()), numbers().actions[action])
