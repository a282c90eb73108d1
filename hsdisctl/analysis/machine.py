"""What a verdict needs to know of the JVM that made the code."""

from collections.abc import Mapping

from msgspec import Struct


class JitSettings(Struct, frozen=True):
    compiler: str | None
    jdk: int | None
    """The feature release."""
    flags: Mapping[str, str]

    def number(self, flag: str) -> int | None:
        value = self.flags.get(flag, "")
        return int(value) if value.isdecimal() else None

    @property
    def vector_bits(self) -> int | None:
        return 8 * (self.number("MaxVectorSize") or 0) or None

    def is_before(self, release: int) -> bool:
        """False if the release is not known."""
        return self.jdk is not None and self.jdk < release
