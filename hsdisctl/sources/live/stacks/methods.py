"""The names and line tables of the methods in a JVM's frames, kept from one walk to the next."""

from collections.abc import Collection

from msgspec import Struct

from hsdisctl.model.java.method import Method
from hsdisctl.model.samples import Activation
from hsdisctl.model.stack import Frame
from hsdisctl.sources.live.memory import TornError
from hsdisctl.sources.live.metadata import Metadata, MethodBody
from hsdisctl.sources.live.stacks.freshness import Freshness
from hsdisctl.sources.live.vm import HotSpotVm

NO_BCI = -1
_BYTES_OF_METHOD, _BYTES_OF_LINE = 1100, 90


class LoadedMethod(Struct, gc=False):
    method: Method
    body: MethodBody
    bytecodes: range
    """Their addresses."""
    witnesses: tuple[tuple[int, bytes], ...]
    checked: int = 0
    """The last batch in which the JVM was seen to hold it."""

    def frame(self, bci: int) -> Frame:
        return Frame(self.method, bci, self.body.line_at(bci))

    def interpreted(self, bci: int) -> Activation:
        return Activation("interpreter", None, (self.frame(bci),))

    def interpreting(self, pointer: int) -> Activation | None:
        """None if that is not the address of one of its bytecodes. A native method has none."""
        if pointer in self.bytecodes:
            return self.interpreted(pointer - self.bytecodes.start)
        return None if self.bytecodes else self.interpreted(NO_BCI)


class LoadedMethods:
    def __init__(self, vm: HotSpotVm, freshness: Freshness) -> None:
        self._freshness = freshness
        self._read_memory = vm.process.read
        self._known: dict[int, LoadedMethod] = {}
        self._metadata = Metadata(vm)

    def refresh(self) -> None:
        self._metadata.forget()

    def forget(self) -> None:
        self._known.clear()

    def at(self, address: int, since: int = 0) -> LoadedMethod:
        """As checked in that batch or later. Raises TornError if there is no method there."""
        known = self._known.get(address)
        if known and known.checked >= since and known.checked >= self._freshness.trusted_since:
            return known
        if known and not self._is_unchanged(known):
            self._freshness.note_loss(known.checked)
            del self._known[address]
            known = None
        known = self._known[address] = known or self._read(address)
        known.checked = self._freshness.batch
        return known

    def addresses_of(self, methods: Collection[Method]) -> dict[Method, int]:
        """Of those that a walk has met. The JVM may have freed them since."""
        names = {each.name for each in methods}  # far quicker to look up
        known = self._known.items()
        return {x.method: at for at, x in known if x.method.name in names and x.method in methods}

    def _is_unchanged(self, known: LoadedMethod) -> bool:
        try:
            return all(self._read_memory(at, len(held)) == held for at, held in known.witnesses)
        except TornError:
            return False

    def _read(self, address: int) -> LoadedMethod:
        metadata = self._metadata
        method, body = metadata.method(address), metadata.body(address)
        size = _BYTES_OF_METHOD + len(body.bytecodes) + _BYTES_OF_LINE * len(body.lines)
        self._freshness.learnt += size
        return LoadedMethod(
            method, body, metadata.bytecodes_at(address), metadata.witnesses(address)
        )
