"""The JVM's UTF-8, which spells zero in two bytes and a character above U+FFFF as surrogates."""

import re

_SURROGATES = re.compile(rb"(?:\xed[\xa0-\xbf][\x80-\xbf])+")


def decode(content: bytes, errors: str = "strict") -> str:
    """A surrogate that lacks its other half is no error, and becomes U+FFFD."""
    if not content.isascii():
        content = _SURROGATES.sub(_joined, content).replace(b"\xc0\x80", b"\0")
    return content.decode(errors=errors)


def _joined(surrogates: re.Match[bytes]) -> bytes:
    halves = surrogates[0].decode(errors="surrogatepass")
    return halves.encode("utf-16-be", "surrogatepass").decode("utf-16-be", "replace").encode()
