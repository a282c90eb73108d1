"""Code as plain text, laid out as HotSpot does with a plugin, and as JSON."""

from collections.abc import Iterable
from functools import lru_cache
from itertools import groupby
from operator import itemgetter

import msgspec

from hsdisctl.listing import CodeBlob, Instruction, Origin
from hsdisctl.listing.hotspot import headers
from hsdisctl.render.text import printable

COMMENT_COLUMN = 60

_NEXT_COMMENT = "\n" + " " * COMMENT_COLUMN
_COMMENT_OPENINGS = {"*": ";", "{": ";   "}
_SLICE, _BATCH = 65536, 4096
"""How many characters and instructions are converted at once, which bounds the memory."""
_PLAIN_ASCII = bytes(range(0x20, 0x7F)) + b"\t\n"


def as_text(items: Iterable[str | CodeBlob]) -> bytes:
    text = "".join(item if isinstance(item, str) else _block_text(item) for item in items)
    content = text.encode()
    # Searching for control characters is slow, and nearly all logs are plain ASCII.
    if not content.translate(None, _PLAIN_ASCII):
        return content
    slices = (text[at : at + _SLICE] for at in range(0, len(text), _SLICE))
    return b"".join(printable(each).encode() for each in slices)


class JsonBlock(msgspec.Struct):
    """A block as JSON, in pieces to which those of a later part can be added."""

    opening: bytes
    instructions: bytes
    sections: list[dict[str, str]]
    lost_bytes: int
    continues: bool

    def closing(self) -> bytes:
        return b"]," + encoded({"sections": self.sections, "lost_bytes": self.lost_bytes})[1:]


def as_json(items: Iterable[str | CodeBlob]) -> list[JsonBlock]:
    return [_block_json(item) for item in items if isinstance(item, CodeBlob)]


def encoded(value: object) -> bytes:
    """JSON in ASCII, since a terminal obeys some characters above it."""
    content = msgspec.json.encode(value)
    if content.isascii() and b"\x7f" not in content:
        return content

    import json

    return json.dumps(value, separators=(",", ":")).encode()


def instruction_json(instruction: Instruction) -> dict[str, object]:
    return {
        "address": hex(instruction.address),
        "bytes": instruction.bytes.hex(),
        "text": instruction.text,
        "comments": instruction.comments,
        "certain": instruction.certain,
        "kind": instruction.kind,
        "target": instruction.target and hex(instruction.target),
    }


def stub_json(stub: CodeBlob) -> dict[str, object]:
    code = list(map(instruction_json, stub.instructions))
    return {"name": stub.origin.name, "instructions": code}


def doubt(instruction: Instruction) -> str:
    """Why it is not certain, in the plugin's words."""
    return "not decoded" if instruction.kind == "unknown" else "may be misaligned"


def comment_text(comment: str) -> str:
    """With the spacing that HotSpot gives each kind, which JITWatch goes by."""
    return _COMMENT_OPENINGS.get(comment[0], "; ") + comment


def _block_text(block: CodeBlob) -> str:
    if block.printed is not None:
        return block.header + block.printed

    is_narrow = block.cpu in ("x86", "arm") and block.instructions[-1].address < 2**32
    width = 4 if is_narrow else 8
    lines: list[str] = []
    for instruction in block.instructions:
        if instruction.heading:
            lines += instruction.heading
        # This is three times as fast as formatting the address with %016x.
        line = f"  0x{instruction.address.to_bytes(width).hex()}:   {instruction.text}"
        if not instruction.certain:
            line += f"  ; {doubt(instruction)}"
        if instruction.comments:
            line = line.ljust(COMMENT_COLUMN - 1) + _comments_text(instruction.comments)
        lines.append(line)
    lines += block.footer
    if block.in_xml:  # where a line that starts with < is a tag
        runs = ("\n".join(run) for _, run in groupby(lines, key=itemgetter(0)))
        lines = [run if run[0] == "<" else headers.escape(run) for run in runs]
    return block.header + "\n".join(lines) + "\n"


@lru_cache(maxsize=4096)
def _comments_text(comments: tuple[str, ...]) -> str:
    return " " + _NEXT_COMMENT.join(map(comment_text, comments))


def _block_json(block: CodeBlob) -> JsonBlock:
    code = block.instructions
    batches = (code[at : at + _BATCH] for at in range(0, len(code), _BATCH))
    return JsonBlock(
        encoded(_origin_json(block.origin))[:-1] + b',"instructions":[',
        b",".join(encoded(list(map(instruction_json, each)))[1:-1] for each in batches),
        _sections_json(block),
        block.lost_bytes,
        block.continues,
    )


def _origin_json(origin: Origin) -> dict[str, object]:
    return {
        "name": origin.name,
        "signature": origin.method and origin.method.signature,
        "compiler": origin.compiler,
        "compile_id": origin.compile_id,
        "tier": origin.tier,
        "osr": origin.osr,
        "hotness": origin.hotness,
        "profiling": origin.is_profiling,
        "stage": origin.stage,
    }


def _sections_json(block: CodeBlob) -> list[dict[str, str]]:
    labelled = ((label, code) for label, code in block.sections() if label)
    return [{"label": label, "address": hex(code[0].address)} for label, code in labelled]
