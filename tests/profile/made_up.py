"""Profiles that no JVM ran. A sample stands for a millisecond."""

from hsdisctl.model.compilers import Compilation
from hsdisctl.model.java.method import Method
from hsdisctl.model.recording import Jvm
from hsdisctl.model.samples import Activation, SampledStack, Samples
from hsdisctl.model.stack import Frame
from hsdisctl.profile.model import Profile


def method(name):
    holder, _, name = name.rpartition("::")
    return Method(holder or "App", name, "()V")


def activation(text):
    """`a+b` is `a` with `b` inlined, `a@3` is C1's code, and `collector` the JVM's own work."""
    if text in ("collector", "compiler"):
        return Activation(text)
    names, _, tier = text.partition("@")
    stack = tuple(Frame(method(each), 0) for each in reversed(names.split("+")))
    compilation = Compilation(1, stack[-1].method, "c1" if tier else "c2", int(tier or 4))
    return Activation("compiled", compilation, stack)


def stack(text, weight):
    """Outermost first, such as `main;a+b`. One that is cut starts with `...;`."""
    activations = map(activation, reversed(text.removeprefix("...;").split(";")))
    return SampledStack(tuple(activations), weight, is_whole=not text.startswith("..."))


def profile_of(weights, code=(), positions=True, **fields):
    samples = Samples(
        tuple(stack(*each) for each in weights.items()), code, has_all_positions=positions
    )
    usual = {"jvm": Jvm("21"), "pid": 1, "sampler": "perf", "analysed": 5, "is_whole_run": True}
    times = {"seconds": samples.total / 1000, "period": 0.001}
    return Profile(samples, **usual | times | fields)
