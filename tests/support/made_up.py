"""Records that stand in for a JDK and for what its JVM compiled. Nothing here starts a JVM."""

from hsdisctl.jdk.model import Jdk
from hsdisctl.model.code import CodeBlob, Instruction, Origin
from hsdisctl.model.compilers import Compilation
from hsdisctl.model.java.method import Method
from hsdisctl.model.recording import Coverage, Jvm, Recording, Use
from hsdisctl.model.stack import Frame
from hsdisctl.target import parse_target

WHOLE_LOG = Coverage(
    has_every_compilation=True, has_every_decision=True, code="some", decisions="logged"
)


def jdk_at(home, version="21.0.5", vm="HotSpot"):
    target, jvm = parse_target("x86_64-linux"), home / "lib/server/libjvm.so"
    return Jdk(home, version, None, vm, target, home / "bin/java", (jvm,))


def method(name, signature="()V"):
    return Method(*name.split("::"), signature)


def frame(name, bci=0, line=None):
    return Frame(method(name, None), bci, line)


def compiled(number, name, tier=4, signature="()V", **facts):
    return Compilation(number, method(name, signature), "c2" if tier == 4 else "c1", tier, **facts)


def use(kind, name, caller, reason=""):
    """What the compilation `caller` did with a method."""
    return Use(kind, method(name), caller.method, caller.id, caller.tier, reason)


class MadeUpRecording(Recording):
    """The code of each compilation only returns. Those whose ids are `unprinted` have none."""

    def __init__(self, compilations=(), uses=(), coverage=WHOLE_LOG, unprinted=(), **jvm):
        self.compilations, self.coverage, self.jvm = compilations, coverage, Jvm(**jvm)
        self._uses, self._unprinted = uses, unprinted

    def has_code(self, compilation):
        return compilation.id not in self._unprinted

    def uses(self, pattern):
        return (each for each in self._uses if pattern.matches(each.method))

    def _read_blob(self, compilation, syntax, constants):
        code = (Instruction(0x7F0000001000, b"\xc3", "retq"),)
        blob = CodeBlob(Origin.of(compilation), "x86_64", code)
        return blob if self.has_code(compilation) else None
