"""A method's profile, which HotSpot keeps in its MethodData, and the bits that bar compilers."""

from collections.abc import Iterator

from hsdisctl.model.java.names import java_type
from hsdisctl.model.jit_state import BranchProfile, MethodState, TypeProfile
from hsdisctl.sources.live.memory import WORD, TornError
from hsdisctl.sources.live.metadata import Metadata
from hsdisctl.sources.live.packed import as_int
from hsdisctl.sources.live.vm import HotSpotVm

# The tags of a profile's records. They have been the same since JDK 8.
_BIT, _COUNTER, _JUMP, _TYPE_TEST, _VIRTUAL_CALL, _RET, _BRANCH, _SWITCH = range(1, 9)
_TYPED_CALL, _TYPED_VIRTUAL_CALL = 10, 11
_WITH_RECEIVERS = (_TYPE_TEST, _VIRTUAL_CALL, _TYPED_VIRTUAL_CALL)
_WITH_LENGTH = (_SWITCH, _TYPED_CALL, _TYPED_VIRTUAL_CALL)
_NONPROFILED_CELL_UNTIL = 21
"""Up to this release, a JVM with JVMCI has one more cell before the receivers."""

_BARS = ("C2", "C1", "C2 OSR")
"""In the order of their bits."""
_FIRST_BAR_IN_ACCESS_FLAGS, _FIRST_BAR_IN_STATUS = 25, 8
_STATUS_SINCE = 21
_REASON = "Deoptimization::Reason_"

_Record = tuple[int, int, tuple[int, ...]]
"""Its tag, its bytecode index and its cells."""


class MethodDataReader:
    """Its methods take the address of a Method, and raise TornError if the JVM has freed that."""

    def __init__(self, vm: HotSpotVm) -> None:
        self._vm = vm
        self._is_described = "MethodData::_data_size" in vm.tables.fields  # not from JDK 27
        has_nonprofiled = "EnableJVMCI" in vm.flags and vm.version <= _NONPROFILED_CELL_UNTIL
        self._first_receiver = 1 + has_nonprofiled
        if not (width := vm.flags.get("TypeProfileWidth", "2")).isdecimal():
            raise TornError
        self._end_of_receivers = self._first_receiver + 2 * int(width)
        self._cells = {
            _BIT: 0,
            _COUNTER: 1,
            _JUMP: 2,
            _BRANCH: 3,
            _SWITCH: 0,
            _TYPED_CALL: 1,
            **dict.fromkeys(_WITH_RECEIVERS, self._end_of_receivers),
        }
        """By tag, as far as their number is fixed."""

    def state(self, method: int, metadata: Metadata) -> MethodState:
        records = list(self._records(method))
        return MethodState(
            metadata.method(method),
            len(metadata.body(method).bytecodes),
            self._barred(method),
            tuple(self._types(x, metadata) for x in records if x[0] in _WITH_RECEIVERS),
            tuple(
                BranchProfile(bci, _count(cells[0]), _count(cells[2]))
                for tag, bci, cells in records
                if tag == _BRANCH
            ),
            self._traps(method),
            has_profile=bool(self._data_of(method)),
        )

    def tested_classes(self, method: int) -> set[int]:
        """The addresses of the classes that its casts and `instanceof` tests met."""
        tests = (cells for tag, _, cells in self._records(method) if tag == _TYPE_TEST)
        return {klass for cells in tests for klass, _ in self._receivers(cells)}

    def _data_of(self, method: int) -> int:
        return self._vm.tables.get("Method::_method_data", method) if self._is_described else 0

    def _records(self, method: int) -> Iterator[_Record]:
        """It ends early at a record of a kind that only very old class files have."""
        tables = self._vm.tables
        if not (data := self._data_of(method)):
            return
        size = tables.get("MethodData::_data_size", data)
        words = self._vm.process.words(data + tables.offset("MethodData::_data[0]"), size // WORD)
        at = 0
        while at < len(words) and (tag := words[at] & 0xFF) in self._cells:
            end = at + 1 + self._cells[tag]
            if tag in _WITH_LENGTH and end < len(words):
                end += 1 + words[end]
            if end > len(words):
                raise TornError
            yield tag, words[at] >> 16 & 0xFFFF, words[at + 1 : end]
            at = end

    def _receivers(self, cells: tuple[int, ...]) -> list[tuple[int, int]]:
        rows = cells[self._first_receiver : self._end_of_receivers]
        return [(x, _count(n)) for x, n in zip(rows[::2], rows[1::2], strict=True) if x]

    def _types(self, record: _Record, metadata: Metadata) -> TypeProfile:
        tag, bci, cells = record
        receivers = sorted(self._receivers(cells), key=lambda each: -each[1])
        classes = tuple(
            (java_type(metadata.class_name(klass)), count) for klass, count in receivers
        )
        is_call = tag != _TYPE_TEST
        return TypeProfile(bci, is_call, classes, _count(cells[0]) if is_call else 0)

    def _barred(self, method: int) -> tuple[str, ...]:
        tables = self._vm.tables
        if self._vm.version < _STATUS_SINCE:
            offset, first = tables.offset("Method::_access_flags"), _FIRST_BAR_IN_ACCESS_FLAGS
        else:  # the tables leave the status out
            offset, first = tables.offset("Method::_intrinsic_id") - 4, _FIRST_BAR_IN_STATUS
        bits = int.from_bytes(self._vm.process.read(method + offset, 4), "little")
        return tuple(sorted(name for bit, name in enumerate(_BARS, first) if bits >> bit & 1))

    def _traps(self, method: int) -> dict[str, int]:
        tables = self._vm.tables
        if not (data := self._data_of(method)):
            return {}
        offset = tables.offset(
            "MethodData::_compiler_counters._trap_hist._array[0]",
            "MethodData::_trap_hist._array[0]",
        )
        numbers = {
            number: name.removeprefix(_REASON)
            for name, number in tables.constants.items()
            if name.startswith(_REASON) and number > 0 and "LIMIT" not in name
        }
        # `tenured` is the first reason that has no count, and JDK 8 lacks it.
        length = tables.constants.get(f"{_REASON}tenured") or tables.constant(f"{_REASON}LIMIT")
        counts = self._vm.process.read(data + offset, length)
        return {numbers[at]: n for at, n in enumerate(counts) if n and at in numbers}


def _count(cell: int) -> int:
    """A counter takes the low half of its cell."""
    return max(as_int(cell), 0)
