"""A method, as the JVM identifies it."""

from msgspec import Struct


class Method(Struct, frozen=True):
    holder: str
    """With dots: `java.util.Map$Entry`."""
    name: str
    signature: str | None = None
    """As the JVM writes it: `([II)V`. Hex output often lacks it."""

    def __str__(self) -> str:
        return f"{self.holder}::{self.name}"
