"""HotSpot's compressed numbers, in which it keeps debug information and line tables."""

from hsdisctl.sources.live.memory import TornError

_LAST_BYTE_BELOW = 192
_LAST_SHIFT = 24


class Packed:
    """Reads one number after another, from `offset` on."""

    def __init__(self, content: bytes, bias: int, offset: int = 0) -> None:
        self._content = content
        self._bias = bias
        self._offset = offset

    def byte(self) -> int:
        if not 0 <= (offset := self._offset) < len(self._content):
            raise TornError
        self._offset = offset + 1
        return self._content[offset]

    def unsigned(self) -> int:
        total = shift = 0
        while (byte := self.byte()) >= _LAST_BYTE_BELOW and shift < _LAST_SHIFT:
            total += (byte - self._bias) << shift
            shift += 6
        total += (byte - self._bias) << shift
        return total & 0xFFFFFFFF

    def signed(self) -> int:
        zigzag = self.unsigned()
        return (zigzag >> 1) ^ -(zigzag & 1)


def as_int(bits: int) -> int:
    """The C int that the low 32 bits spell."""
    return ((bits & 0xFFFFFFFF) ^ 0x80000000) - 0x80000000
