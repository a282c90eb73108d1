"""Turns one `<task>` into the tree of its calls, and what it optimised away."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import lru_cache

from msgspec import Struct

from hsdisctl.model.compilers import Compilation
from hsdisctl.model.java.classfile import STATIC
from hsdisctl.model.java.method import Method
from hsdisctl.model.java.names import PRIMITIVES
from hsdisctl.model.stack import Frame
from hsdisctl.model.task import CallSite, Receiver, Removal, Task
from hsdisctl.patterns import regex
from hsdisctl.sources.logs.compilelog import elements
from hsdisctl.sources.logs.compilelog.elements import Attributes, class_named, method_named, spelled

_LETTERS = {name: letter for letter, name in PRIMITIVES.items()} | {"void": "V"}
_VECTOR_INTRINSICS = "jdk.internal.vm.vector.VectorSupport"
"""C2 puts off all its methods, and says no more of those on a path that it then removes."""
# Half of a task's lines say nothing that is asked here, and dropping them is quicker than parsing.
_UNUSED = regex(
    rb"\n(?:</?(?:phase|loop|dependency|uncommon_trap|branch|predicted_call|observe)|[^<]).*"
)


def read_task(content: bytes, tier: int, code_bytes: Mapping[int, int]) -> Task | None:
    """`code_bytes` has the sizes of C2's compilations, by id."""
    reader = _Reader(tier, code_bytes)
    with suppress(KeyError, ValueError, IndexError):  # lines were lost; what came before stands
        elements.read(_UNUSED.sub(b"", content.partition(b"\n</task>")[0]), reader.on_tag)
    return reader.task if reader.has_begun else None


class _Level(Struct, gc=False):
    """A method that is being parsed, at one of its bytecodes."""

    calls: list[CallSite]
    bci: int = -1
    site: list[CallSite] = []
    """The targets that the compiler has considered at this bytecode."""


class _Reader:
    """A compiler first logs a decision on each target of a call, then parses those it inlines."""

    task: Task

    def __init__(self, tier: int, code_bytes: Mapping[int, int]) -> None:
        self.has_begun = False
        self._tier, self._code_bytes = tier, code_bytes
        self._types: dict[str, str] = {}
        self._method_tags: dict[str, Attributes] = {}
        self._methods: dict[str, Method] = {}
        self._outside = _Level([])
        """After parsing, C2 comes back to some calls. This is then at the one that it names."""
        self._levels = [self._outside]
        self._frames: list[Frame] = []
        self._with_frames: Callable[[], None] | None = None

    def on_tag(self, name: str, tag: Attributes) -> None:
        if self._with_frames and name not in ("jvms", "method", "klass", "type"):
            self._with_frames()
            self._with_frames = None
        if handler := _HANDLERS.get(name):
            handler(self, tag)

    def on_task(self, tag: Attributes) -> None:
        id_, method = int(tag["compile_id"]), method_named(tag["method"])
        self.task = Task(
            Compilation(id_, method, "", self._tier, osr=tag.get("compile_kind") == "osr"),
            bytecodes=int(tag["bytes"]) if "bytes" in tag else None,
            invocations=int(tag.get("iicount", 0)),
            iterations=int(tag.get("backedge_count", 0)),
        )
        self.has_begun = True

    def on_task_done(self, tag: Attributes) -> None:
        self.task.is_whole = True
        if tag.get("success") == "1":  # perhaps at a second attempt
            self.task.failure = None

    def on_failure(self, tag: Attributes) -> None:
        self.task.failure = tag.get("reason", "")
        self._outside.site = []

    def on_klass(self, tag: Attributes) -> None:
        self._types[tag["id"]] = tag["name"]

    on_type = on_klass

    def on_method(self, tag: Attributes) -> None:
        self._method_tags[tag["id"]] = tag

    def on_bc(self, tag: Attributes) -> None:
        level = self._levels[-1]
        level.bci = int(tag["bci"])
        if level.site:
            level.site = []

    def on_call(self, tag: Attributes) -> None:
        level = self._levels[-1]
        is_virtual = "virtual" in tag or tag.get("instr") in ("invokevirtual", "invokeinterface")
        call = self._call(level.bci, tag["method"])
        call.outcome = "virtual" if is_virtual else "direct"
        if (count := int(tag.get("count", -1))) >= 0:
            call.count = round(count * float(tag.get("prof_factor", 1)))
        if "receiver" in tag and count > 0:
            call.receivers = tuple(
                Receiver(class_named(self._types[tag[key]]), int(tag[f"{key}_count"]) / count)
                for key in ("receiver", "receiver2")
                if key in tag
            )
        if level is self._outside:  # a late call, whose target has become known
            for late in level.site:
                late.callee, late.outcome, late.reason = call.callee, call.outcome, ""
                late.bytecodes, late.code_bytes = call.bytecodes, call.code_bytes
            return
        if level.site:
            call.receivers = level.site[0].receivers
            if call.count and len(level.site) <= len(call.receivers):
                call.count = round(call.count * call.receivers[len(level.site) - 1].share)
            if level.calls[-1] is level.site[-1] and not level.site[-1].reason:
                level.calls.pop()  # only the declared method, for which a target was then found
        level.site.append(call)
        level.calls.append(call)

    def on_inline_success(self, tag: Attributes) -> None:
        if site := self._levels[-1].site:
            site[-1].reason = tag["reason"]
            site[-1].outcome = "intrinsic" if tag["reason"] == "intrinsic" else "inlined"

    def on_inline_fail(self, tag: Attributes) -> None:
        if site := self._levels[-1].site:
            if site is self._outside.site and site[-1].outcome == "virtual":
                return  # a second look found no single target either
            site[-1].reason = tag["reason"]
            site[-1].is_dropped = False
            is_unbound = tag["reason"] in ("no static binding", "virtual call")
            site[-1].outcome = "virtual" if is_unbound else "direct"

    def on_inline_id(self, tag: Attributes) -> None:
        if not (site := self._levels[-1].site):
            return
        if site[-1].callee.holder == _VECTOR_INTRINSICS and not site[-1].reason:
            site[-1].outcome = "intrinsic"
        site[-1].is_dropped = not site[-1].is_made  # until C2 comes back to it

    def on_virtual_call(self, tag: Attributes) -> None:
        if call := self._declared():
            call.outcome, call.reason = "virtual", "virtual call"
            guessed = call.receivers[: len(self._levels[-1].site) - 1]
            call.count = call.count and round(call.count * (1 - sum(x.share for x in guessed)))

    def on_intrinsic(self, tag: Attributes) -> None:
        site = self._levels[-1].site
        if call := site[-1] if site and not site[-1].reason else self._declared():
            call.outcome, call.reason = "intrinsic", tag["id"]

    def on_parse(self, tag: Attributes) -> None:
        level, callee = self._levels[-1], self._method(tag["method"])
        if level is self._outside and not level.site:
            is_root = callee == self.task.method
            if is_root:  # C2 starts again if it cannot finish with some optimisation
                self.task.calls, self.task.removals = [], []
            self._levels.append(_Level(self.task.calls if is_root else []))
            return
        call = next((each for each in reversed(level.site) if each.callee == callee), None)
        if not call:  # C1 names the declared method, and then parses the one that it found
            call = level.site[-1] if level.site else self._call(level.bci, tag["method"])
            call.callee, call.bytecodes = callee, self._call(0, tag["method"]).bytecodes
        call.outcome, call.is_dropped = "inlined", False
        if level is self._outside:
            level.site = []
        self._levels.append(_Level(call.calls))

    def on_parse_done(self, tag: Attributes) -> None:
        if len(self._levels) > 1:
            self._levels.pop()

    def on_late_inline(self, tag: Attributes) -> None:
        def find_call() -> None:
            site, *outer = self._frames
            here = [each for each in self._calls_at(outer[::-1]) if each.bci == site.bci]
            named = self._call(site.bci, tag["method"])
            waiting = [each for each in here if not each.calls]
            same = (each for each in waiting if each.callee == named.callee)
            call = next(same, waiting[-1] if waiting else named)
            if call.outcome == "intrinsic" and call.is_dropped:  # which may yet fail
                call.outcome, call.is_dropped = "direct", False
            self._outside.site = [call]

        self._read_frames(find_call)

    def on_eliminate_allocation(self, tag: Attributes) -> None:
        self._remove(Removal("allocation", class_named(self._types[tag["type"]]), ()))

    def on_eliminate_boxing(self, tag: Attributes) -> None:
        self._remove(Removal("box", class_named(self._types[tag["type"]]), ()))

    def on_eliminate_lock(self, tag: Attributes) -> None:
        if tag.get("lock") == "1" or tag.get("class") == "lock":  # and not its unlock
            self._remove(Removal("lock", None, ()))

    def on_jvms(self, tag: Attributes) -> None:
        if self._with_frames:
            self._frames.append(Frame(self._method(tag["method"]), int(tag["bci"])))

    def _remove(self, what: Removal) -> None:
        self._read_frames(
            lambda: self.task.removals.append(Removal(what.kind, what.type, tuple(self._frames)))
        )

    def _read_frames(self, then: Callable[[], None]) -> None:
        self._frames, self._with_frames = [], then

    def _calls_at(self, path: list[Frame]) -> list[CallSite]:
        """Those of whatever was inlined along this path, outermost first."""
        calls = self.task.calls
        for site in path:
            calls = [inner for each in calls if each.bci == site.bci for inner in each.calls]
        return calls

    def _declared(self) -> CallSite | None:
        """The call as the bytecode has it, which is made after all."""
        level = self._levels[-1]
        if not level.site:
            return None
        if not any(each is level.site[0] for each in level.calls[-len(level.site) :]):
            level.calls.append(level.site[0])
        return level.site[0]

    def _call(self, bci: int, id_: str) -> CallSite:
        tag = self._method_tags[id_]
        call = CallSite(bci, self._method(id_), "direct")
        call.is_static = bool(int(tag.get("flags", 0)) & STATIC)
        if "bytes" in tag:
            call.bytecodes = int(tag["bytes"])
        if "compile_id" in tag:
            call.code_bytes = self._code_bytes.get(int(tag["compile_id"]))
        return call

    def _method(self, id_: str) -> Method:
        if not (method := self._methods.get(id_)):
            tag, types = self._method_tags[id_], self._types
            parameters = tuple([types[each] for each in tag.get("arguments", "").split()])
            method = _method(types[tag["holder"]], tag["name"], parameters, types[tag["return"]])
            self._methods[id_] = method
        return method


_HANDLERS: dict[str, Callable[[_Reader, Attributes], None]] = {
    name.removeprefix("on_"): handler
    for name, handler in vars(_Reader).items()
    if name.startswith("on_") and name != "on_tag"
}


@lru_cache(maxsize=16384)
def _method(holder: str, name: str, parameters: tuple[str, ...], result: str) -> Method:
    signature = f"({''.join(map(_descriptor, parameters))}){_descriptor(result)}"
    return Method(class_named(holder), spelled(name), spelled(signature))


def _descriptor(type_: str) -> str:
    name = type_.replace(".", "/")
    return _LETTERS.get(name) or (name if name.startswith("[") else f"L{name};")
