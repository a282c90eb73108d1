"""The compiled methods in a JVM's frames, kept from one walk to the next."""

from bisect import bisect_left, bisect_right
from functools import lru_cache

from hsdisctl.model import guests
from hsdisctl.model.java.names import short_name
from hsdisctl.model.samples import Activation
from hsdisctl.model.stack import Stack
from hsdisctl.sources.live.debuginfo import DebugInfo, Position
from hsdisctl.sources.live.heaps import Nmethod, Stub
from hsdisctl.sources.live.memory import WORD, TornError
from hsdisctl.sources.live.reader import Reader
from hsdisctl.sources.live.stacks.freshness import Freshness
from hsdisctl.sources.live.stacks.methods import NO_BCI, LoadedMethod, LoadedMethods
from hsdisctl.sources.live.stacks.rules import UnwindRule

_BYTES_OF_NMETHOD, _BYTES_OF_SCOPE, _BYTES_OF_RULE = 4000, 300, 600
_FRAME_FIELDS = ("_frame_size", "_frame_complete_offset", "_orig_pc_offset", "_osr_entry_point")
_LONGEST_PROLOGUE = 64
_rule_of_frame = lru_cache(1024)(UnwindRule.of_frame)


class CompiledCode:
    """One nmethod. Its methods raise TornError if the JVM has freed it."""

    def __init__(
        self,
        nmethod: Nmethod,
        reader: Reader,
        methods: LoadedMethods,
        frame: tuple[int, ...],
        freshness: Freshness,
    ) -> None:
        self.nmethod = nmethod
        self.span = range(nmethod.address, nmethod.address + nmethod.size)
        self.info = DebugInfo(reader.vm, nmethod.address)
        self.checked = batch = freshness.batch
        """The last batch in which the JVM was seen to hold it."""
        self._first_batch = batch
        """The JVM keeps the methods in its frames as long as it keeps this code."""
        self.is_freed = False
        self.traced: dict[int, tuple[UnwindRule, ...]] = {}
        """By address, for those where the frame is not simply whole."""
        words, complete, self.original_pc_offset, osr_entry = frame
        self._sections = sections = self.info.sections
        self._entry = osr_entry if nmethod.is_osr else sections.verified_entry
        self.frame_size = words * WORD
        self.whole_frame = _rule_of_frame(self.frame_size)
        self.frame_complete = sections.code + complete if complete > 0 else 0
        """Where the prologue ends, if the compiler has said."""
        handlers = (sections.exception_handler, sections.deopt_handler)
        first_handler = min((each for each in handlers if each >= sections.stubs), default=0)
        self.call_stubs = range(sections.stubs, first_handler if nmethod.tier else 0)
        """They run between a call of this method's and its callee."""
        has_flag = reader.vm.flags.get("DebugNonSafepoints") == "true"
        self.has_all_positions = has_flag and nmethod.tier > 0 and self.info.has_all_positions()
        """Or else only those of safepoints. An agent may have set the flag after it was made."""
        self._methods = methods
        self._freshness = freshness
        freshness.learnt += _BYTES_OF_NMETHOD + abs(sections.positions_end - sections.positions)
        self._code_cache = reader.code_cache
        self._by_scope: dict[int, Activation] = {}
        self._stacks: dict[int, Stack] = {0: ()}
        """By scope. Those of one inlined method share their callers."""
        self._inlined: dict[int, LoadedMethod] = {}
        """By their indexes in the code's metadata."""
        method = methods.at(nmethod.method, since=batch)
        compilation = reader.compilation_of(nmethod, method.method)
        if not reader.code_cache.still_holds(nmethod):
            raise TornError
        self._whole = Activation("compiled", compilation)
        self._is_guests = guests.is_function(compilation.method)
        """Then its frames are those of the guest's interpreter, and the same for all functions."""
        if not nmethod.tier:
            name = f"wrapper of {short_name(compilation.method)}"
            self._whole = Activation("stubs", stack=(method.frame(NO_BCI),), function=name)

    def keep_traced(self, pc: int, rule: UnwindRule | None) -> None:
        self.traced[pc] = (rule,) if rule else ()
        self._freshness.learnt += _BYTES_OF_RULE

    def has_no_frame_at(self, pc: int) -> bool:
        is_before_entry = pc <= self._entry and not self.nmethod.is_osr
        return is_before_entry or not self.frame_size or pc in self.call_stubs

    def may_be_in_prologue(self, pc: int) -> bool:
        if self.frame_complete > self._entry:
            return pc < self.frame_complete
        return 0 <= pc - self._entry < _LONGEST_PROLOGUE

    def is_in_handler(self, pc: int) -> bool:
        return pc >= self._sections.stubs > self._sections.code

    def is_deopt_handler(self, pc: int) -> bool:
        """The one for calls of method handles, where there is one, follows the usual one."""
        first = self._sections.deopt_handler
        return pc == first or pc > first >= self._sections.stubs

    def position_ending_at(self, address: int) -> Position | None:
        """Each call of a Java method has one, at its return address."""
        position = self.info.position_after(address - 1)
        return position if position and position.end == address else None

    def activation(self, position: Position | None) -> Activation:
        if not position or self._is_guests:
            return self._whole
        if not (activation := self._by_scope.get(position.scope)):
            stack = self._stack_at(position.scope)
            if not self._code_cache.still_holds(self.nmethod):
                self._stacks, self._inlined = {0: ()}, {}
                raise TornError
            activation = Activation("compiled", self._whole.compilation, stack)
            self._by_scope[position.scope] = activation
        return activation

    def _stack_at(self, scope: int) -> Stack:
        unread = []
        while scope not in self._stacks:
            caller, index, bci = self.info.scope_at(scope)
            if index not in self._inlined:
                self._inlined[index] = self._methods.at(
                    self.info.metadata(index), self._first_batch
                )
            unread.append((scope, self._inlined[index].frame(bci)))
            scope = caller
        stack = self._stacks[scope]
        self._freshness.learnt += _BYTES_OF_SCOPE * len(unread)
        for scope, frame in reversed(unread):
            stack = self._stacks[scope] = (frame, *stack)
        return stack


class KnownCode:
    def __init__(self, reader: Reader, methods: LoadedMethods, freshness: Freshness) -> None:
        self._reader = reader
        self._freshness = freshness
        self._methods = methods
        vm = reader.vm
        self._read_frame = vm.tables.reader(*map(vm.layout.header_field, _FRAME_FIELDS))
        self._by_address: list[CompiledCode] = []
        self._starts: list[int] = []
        self._just_replaced: list[range] = []

    def refresh(self) -> None:
        self._just_replaced.clear()

    def forget(self) -> None:
        self._by_address.clear()
        self._starts.clear()

    def at(self, address: int) -> CompiledCode | Stub | None:
        """None too where code has just been replaced: the address may be older than that."""
        index = bisect_right(self._starts, address)
        known = self._by_address[index - 1] if index else None
        if known and address in known.span and self.is_current(known, self._freshness.batch):
            return known
        blob = self._reader.code_cache.blob_at(address)
        return self._learn(blob) if isinstance(blob, Nmethod) else blob

    def is_current(self, code: CompiledCode, since: int) -> bool:
        """As checked in that batch or later."""
        if code.checked >= since:
            return True
        if code.is_freed:
            return False
        if self._reader.code_cache.still_holds(code.nmethod):
            code.checked = self._freshness.batch
            return True
        self._note_freed(code)
        return False

    def _learn(self, nmethod: Nmethod) -> CompiledCode | None:
        start, end = nmethod.address, nmethod.address + nmethod.size
        first = max(bisect_right(self._starts, start) - 1, 0)
        for earlier in self._by_address[first : bisect_left(self._starts, end)]:
            if earlier.span.stop > start:
                self._note_freed(earlier)
        if any(each.start < end and start < each.stop for each in self._just_replaced):
            return None
        code = CompiledCode(
            nmethod, self._reader, self._methods, self._read_frame(start), self._freshness
        )
        index = bisect_left(self._starts, start)
        self._starts.insert(index, start)
        self._by_address.insert(index, code)
        return code

    def _note_freed(self, code: CompiledCode) -> None:
        self._freshness.note_loss(code.checked)
        if code.checked >= self._freshness.batch - 1:
            self._just_replaced.append(code.span)
        code.is_freed, code.checked = True, 0
        index = bisect_left(self._starts, code.span.start)
        del self._starts[index], self._by_address[index]
