"""A method, as the JVM identifies it."""

from msgspec import Struct


class Method(Struct, frozen=True, omit_defaults=True, cache_hash=True):
    holder: str
    """With dots: `java.util.Map$Entry`. A function of a Truffle language has none."""
    name: str
    signature: str | None = None
    """As the JVM writes it: `([II)V`. Hex output often lacks it."""
    loader: str | None = None
    """Tells apart classes of one name within one JVM. Only a JVM's memory has it, and a class
    whose name holds its address needs none."""

    def __str__(self) -> str:
        if self.holder:
            return f"{self.holder}::{self.name}"
        return self.name if self.name.isidentifier() else f"*::`{self.name}`"
