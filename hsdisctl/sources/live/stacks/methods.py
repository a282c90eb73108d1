"""The names and line tables of the methods in a JVM's frames, kept from one walk to the next."""

from collections.abc import Collection

from msgspec import Struct, field

from hsdisctl.model.java.method import Method
from hsdisctl.model.samples import Activation
from hsdisctl.model.stack import Frame
from hsdisctl.sources.live.memory import WORD, TornError
from hsdisctl.sources.live.metadata import Metadata, MethodBody
from hsdisctl.sources.live.stacks.freshness import Freshness
from hsdisctl.sources.live.vm import HotSpotVm

NO_BCI = -1
_MOST_METHODS = 5000


class LoadedMethod(Struct):
    method: Method
    body: MethodBody
    bytecodes: range
    """Their addresses."""
    witnesses: tuple[tuple[int, int], ...]
    """Addresses and their words, which change when another method takes this one's place."""
    checked: int = 0
    """The last batch in which the JVM was seen to hold it."""
    frames: dict[int, Frame] = field(default_factory=dict)
    activations: dict[int, Activation] = field(default_factory=dict)

    def frame(self, bci: int) -> Frame:
        if bci not in self.frames:
            self.frames[bci] = Frame(self.method, bci, self.body.line_at(bci))
        return self.frames[bci]

    def interpreted(self, bci: int) -> Activation:
        if bci not in self.activations:
            self.activations[bci] = Activation("interpreter", stack=(self.frame(bci),))
        return self.activations[bci]

    def interpreting(self, pointer: int) -> Activation | None:
        """None if that is not the address of one of its bytecodes. A native method has none."""
        if pointer in self.bytecodes:
            return self.interpreted(pointer - self.bytecodes.start)
        return None if self.bytecodes else self.interpreted(NO_BCI)


class LoadedMethods:
    def __init__(self, vm: HotSpotVm, freshness: Freshness) -> None:
        self._vm = vm
        self._freshness = freshness
        self._word = vm.process.word
        self._read_pool_and_name = vm.tables.reader(
            "ConstMethod::_constants", "ConstMethod::_name_index"
        )
        self._known: dict[int, LoadedMethod] = {}
        self._metadata: Metadata | None = None

    def refresh(self) -> None:
        self._metadata = None
        if len(self._known) > _MOST_METHODS:
            by_last_use = sorted(self._known.items(), key=lambda each: each[1].checked)
            self._known = dict(by_last_use[_MOST_METHODS // 4 :])

    def at(self, address: int, since: int = 0) -> LoadedMethod:
        """As checked in that batch or later. Raises TornError if there is no method there."""
        known = self._known.get(address)
        if known and known.checked >= max(since, self._freshness.trusted_since):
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
            return all(self._word(address) == word for address, word in known.witnesses)
        except TornError:
            return False

    def _read(self, address: int) -> LoadedMethod:
        tables = self._vm.tables
        metadata = self._metadata = self._metadata or Metadata(self._vm)
        method, body = metadata.method(address), metadata.body(address)
        const_method_at = address + tables.offset("Method::_constMethod")
        const_method = self._word(const_method_at)
        pool, name = self._read_pool_and_name(const_method)
        holder = self._word(pool + tables.offset("ConstantPool::_pool_holder"))
        name_at = pool + tables.size("ConstantPool") + name * WORD
        watched = (const_method_at, name_at, holder + tables.offset("Klass::_name"))
        start = const_method + tables.size("ConstMethod")
        bytecodes = range(start, start + len(body.bytecodes))
        witnesses = tuple((each, self._word(each)) for each in watched)
        return LoadedMethod(method, body, bytecodes, witnesses)
