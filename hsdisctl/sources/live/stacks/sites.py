"""What lies at an address of code: its name, and how to get from there to its caller."""

from collections.abc import Iterable
from typing import Literal

from msgspec import Struct

from hsdisctl.model.samples import UNKNOWN_CODE, Activation
from hsdisctl.sources.live.heaps import Stub
from hsdisctl.sources.live.memory import WORD, MappedLibrary, MappedRange, TornError
from hsdisctl.sources.live.reader import Reader
from hsdisctl.sources.live.stacks.compiled import CompiledCode
from hsdisctl.sources.live.stacks.conventions import FrameConventions
from hsdisctl.sources.live.stacks.generated import GeneratedFrames
from hsdisctl.sources.live.stacks.interpreter import Interpreter
from hsdisctl.sources.live.stacks.names import UNNAMED, CodeNames
from hsdisctl.sources.live.stacks.native import NativeFrames
from hsdisctl.sources.live.stacks.rules import Registers, StackCopy, UnwindRule
from hsdisctl.sources.live.stacks.tracing import Tracer

_BYTES_OF_SITE, _BYTES_OF_RULE = 200, 400


class ReturnSite(Struct, frozen=True, gc=False):
    """The place just after a call."""

    kind: Literal["compiled", "deoptimised", "interpreted", "entry", "other"]
    """An entry is where the JVM's own code has called Java. Only `other` needs `rules`."""
    activation: Activation = UNKNOWN_CODE
    code: CompiledCode | None = None
    rules: tuple[UnwindRule, ...] = ()
    calls_java: bool = True
    frame_words: int = 0
    """For the kind `compiled`."""
    holder: Stub | tuple[MappedRange, MappedLibrary] | None = None
    """What it is in, for the kind `other` outside `code`."""


INTERPRETED, _ENTRY = ReturnSite("interpreted"), ReturnSite("entry")


class Sites:
    def __init__(self, reader: Reader, names: CodeNames, cpu: FrameConventions) -> None:
        tracer = Tracer(reader.vm, cpu)
        self.interpreter = Interpreter(reader.stubs, names, cpu, tracer)
        self._reader = reader
        self._names = names
        self._generated = GeneratedFrames(reader.vm, cpu, tracer)
        self._native = NativeFrames(reader, names.libraries, cpu, tracer)
        self._sites: dict[int, ReturnSite] = {}
        self.checked: dict[int, ReturnSite] = {}
        """Those that `returning_to` has given since all was last checked."""
        self._entry = reader.vm.tables.get("StubRoutines::_call_stub_return_address")

    def check_again(self) -> None:
        self.checked.clear()
        self.interpreter.checked.clear()

    def forget(self) -> None:
        self.check_again()
        self._sites.clear()

    def innermost(
        self, registers: Registers, stack: StackCopy
    ) -> tuple[Activation, CompiledCode | None, Iterable[UnwindRule]]:
        """For a thread that was interrupted, which may be at any instruction."""
        pc = registers["pc"]
        trusted_since = self._names.freshness.trusted_since
        activation, blob = self._names.at(pc)
        if self._names.freshness.trusted_since != trusted_since:  # it has found that code was freed
            self.check_again()
        if isinstance(blob, CompiledCode):
            return activation, blob, self._generated.innermost_rules(blob, pc)
        if activation is UNNAMED:
            activation, rule = self.interpreter.innermost(registers, stack)
        elif blob:
            return activation, None, self._generated.stub_exit(blob, pc)
        else:
            rule = self._native.innermost_rule(pc)
        return activation, None, [rule] if rule else []

    def returning_to(self, pc: int, from_java: bool = False) -> ReturnSite | None:
        """None if no call can return there, or with `from_java`, no call of a Java method."""
        site = self.checked.get(pc) or self._check(pc, from_java)
        return site if site and (site.calls_java or not from_java) else None

    def _check(self, pc: int, from_java: bool) -> ReturnSite | None:
        site = self._sites.get(pc)
        if not site or not self._is_current(site, pc):
            try:
                site = self._read(pc, from_java)
            except TornError:
                return None
            if not site:
                return None
            self._sites[pc] = site
            self._names.freshness.learnt += _BYTES_OF_SITE + _BYTES_OF_RULE * len(site.rules)
        self.checked[pc] = site
        return site

    def _is_current(self, site: ReturnSite, pc: int) -> bool:
        """The JVM frees some stubs and unloads libraries too, and other code takes their place."""
        if site.code:
            return self._names.compiled.is_current(site.code, self._names.freshness.trusted_since)
        if isinstance(site.holder, Stub):
            return site.holder == self._reader.code_cache.blob_at(pc)
        return not site.holder or site.holder == self._names.libraries.at(pc - 1)

    def _read(self, pc: int, from_java: bool) -> ReturnSite | None:
        if pc == self._entry:
            return _ENTRY
        blob = self._names.compiled.at(pc)
        if isinstance(blob, CompiledCode):
            return self._in_compiled(blob, pc, from_java)
        if blob:
            return self._in_stub(blob, pc)
        return None if from_java or not pc else self._in_library(pc)

    def _in_compiled(self, code: CompiledCode, pc: int, from_java: bool) -> ReturnSite | None:
        words = code.frame_size // WORD
        if not code.nmethod.tier:
            return ReturnSite("compiled", code.activation(None), code, frame_words=words)
        if code.is_deopt_handler(pc):
            return ReturnSite("deoptimised", code=code)
        if position := code.position_ending_at(pc):
            return ReturnSite("compiled", code.activation(position), code, frame_words=words)
        if not from_java and (rules := self._generated.leaf_call_rules(code, pc)):
            activation = self._names.in_compiled(code, pc - 1)
            return ReturnSite("other", activation, code, rules, calls_java=False)
        return None

    def _in_stub(self, stub: Stub, pc: int) -> ReturnSite:
        activation = self._names.in_stub(stub, pc - 1)
        if activation is not UNNAMED:
            rules = tuple(self._generated.stub_call_rules(stub, pc))
            is_upcall = "upcall" in stub.name.lower()
            return ReturnSite("other", activation, rules=rules, calls_java=is_upcall, holder=stub)
        if rule := self.interpreter.rule_without_frame(pc):
            return ReturnSite("other", activation, rules=(rule,), calls_java=False)
        return INTERPRETED

    def _in_library(self, pc: int) -> ReturnSite | None:
        """A call may be the last instruction of its function, so the one before is looked up."""
        if not (holder := self._names.libraries.at(pc - 1)):
            return None
        activation, rule = self._names.libraries.activation(pc - 1), self._native.rule_at(pc - 1)
        rules = (rule,) if rule else ()
        return ReturnSite("other", activation, rules=rules, calls_java=False, holder=holder)
