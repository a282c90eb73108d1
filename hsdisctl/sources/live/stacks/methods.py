"""The names and line tables of the methods in a JVM's frames, kept from one walk to the next."""

from msgspec import Struct, field

from hsdisctl.model.java.method import Method
from hsdisctl.model.samples import Activation
from hsdisctl.model.stack import Frame
from hsdisctl.sources.live.memory import WORD, TornError
from hsdisctl.sources.live.metadata import Metadata, MethodBody
from hsdisctl.sources.live.vm import HotSpotVm

NO_BCI = -1
_MOST_METHODS = 20_000


class LoadedMethod(Struct):
    method: Method
    body: MethodBody
    bytecodes: range
    """Their addresses."""
    witnesses: tuple[tuple[int, int], ...]
    """Addresses and their words, which change when another method takes this one's place."""
    checked: int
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


class LoadedMethods:
    def __init__(self, vm: HotSpotVm) -> None:
        self._vm = vm
        self._word = vm.process.word
        self._read_pool_and_name = vm.tables.reader(
            "ConstMethod::_constants", "ConstMethod::_name_index"
        )
        self._known: dict[int, LoadedMethod] = {}
        self._metadata: Metadata | None = None
        self._generation = 0

    def refresh(self) -> None:
        """Classes may have been unloaded, so each method is checked again before its next use."""
        self._generation += 1
        self._metadata = None
        if len(self._known) > _MOST_METHODS:
            self._known.clear()

    @property
    def metadata(self) -> Metadata:
        self._metadata = self._metadata or Metadata(self._vm)
        return self._metadata

    def at(self, address: int) -> LoadedMethod:
        """Raises TornError if there is no method there."""
        known = self._known.get(address)
        if known and known.checked == self._generation:
            return known
        if not known or not self._is_unchanged(known):
            known = self._known[address] = self._read(address)
        known.checked = self._generation
        return known

    def _is_unchanged(self, known: LoadedMethod) -> bool:
        try:
            return all(self._word(address) == word for address, word in known.witnesses)
        except TornError:
            return False

    def _read(self, address: int) -> LoadedMethod:
        tables = self._vm.tables
        method, body = self.metadata.method(address), self.metadata.body(address)
        const_method_at = address + tables.offset("Method::_constMethod")
        const_method = self._word(const_method_at)
        pool, name = self._read_pool_and_name(const_method)
        holder = self._word(pool + tables.offset("ConstantPool::_pool_holder"))
        name_at = pool + tables.size("ConstantPool") + name * WORD
        watched = (const_method_at, name_at, holder + tables.offset("Klass::_name"))
        start = const_method + tables.size("ConstMethod")
        bytecodes = range(start, start + len(body.bytecodes))
        witnesses = tuple((each, self._word(each)) for each in watched)
        return LoadedMethod(method, body, bytecodes, witnesses, self._generation)
