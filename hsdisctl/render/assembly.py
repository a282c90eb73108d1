"""Code for reading on a terminal: colour, and labels and arrows for branches."""

import re
from collections.abc import Iterator, Mapping, Sequence

from hsdisctl.listing import CodeBlob, Instruction
from hsdisctl.listing.hotspot import headers
from hsdisctl.model.code import section_labels
from hsdisctl.render.listing import comment_text, doubt
from hsdisctl.render.text import Fragment, Line, Style

MOST_LANES = 5
TEXT_WIDTH = 38


_LAST_OPERAND = re.compile(r"[^\s,]+$")


def block_lines(block: CodeBlob) -> Iterator[Line]:
    origin = block.origin
    # JMH has drawn its own arrows, and OpenJ9's earlier stages have no addresses to draw them by.
    if block.printed and (origin.stage or "%  " in block.printed):
        yield from text_lines(block.header + block.printed)
        return
    title, _, rest = (headers.unescape(block.header) if block.in_xml else block.header).partition(
        "\n"
    )
    if block.continues:
        yield [(f"{origin.name} continues. Jumps to its other parts have no labels.", "dim")]
    elif title.startswith("Decoding compiled") and origin.name:  # JDK 8 gives only an address
        yield [(title, "bold"), " ", (origin.name, "bold")]
    elif title or origin.name:
        yield [(title or origin.name, "bold")]
    yield from text_lines(rest)
    yield from lines(block.instructions)
    for text in block.footer:
        yield [(text, "dim")]


def text_lines(text: str) -> Iterator[Line]:
    if text:
        yield [text.removesuffix("\n")]


def lines(code: Sequence[Instruction], marks: Mapping[int, str] | None = None) -> Iterator[Line]:
    """The code may be any selection from a block, in order.

    `marks` are short words to put on instructions, by address, such as `pc`.
    """
    marks = marks or {}
    rows = {instruction.address: row for row, instruction in enumerate(code)}
    jumps = [
        (row, rows[target])
        for row, instruction in enumerate(code)
        if (target := instruction.jump_target) is not None and target in rows
    ]
    targets = sorted({code[row].address for _, row in jumps})
    labels = {address: f"L{number}" for number, address in enumerate(targets, 1)}
    label_width = len(f"L{len(labels)}: ") if labels else 0

    for instruction, (above, beside, below) in zip(code, arrows(jumps, len(code)), strict=True):
        address, mark = f"{instruction.address:#x}", marks.get(instruction.address)
        margin = " " * (len(address) + 3)
        for text in instruction.heading:
            yield [margin, (above, "command"), (text, "bold" if section_labels([text]) else "dim")]

        label = f"{labels[instruction.address]}:" if instruction.address in labels else ""
        words = _words(instruction, labels, "bad" if mark else None)
        line: Line = [(f"=>{address} ", "bad") if mark else (f"  {address} ", "dim")]
        line += [(beside + label.ljust(label_width), "command"), *words]
        notes = list(_notes(instruction, mark))
        if notes:
            width = sum(len(word if isinstance(word, str) else word[0]) for word in words)
            line += [" " * max(TEXT_WIDTH - width, 1), notes[0]]
        yield line
        for note in notes[1:]:
            yield [margin, (below, "command"), " " * (label_width + TEXT_WIDTH), note]


def _words(instruction: Instruction, labels: Mapping[int, str], style: Style | None) -> Line:
    text = instruction.text
    label = labels.get(instruction.jump_target or 0)
    if label:
        text = _LAST_OPERAND.sub(label, text)
    if style:
        return [(text, style)]
    if not instruction.certain:
        return [(text, "warning")]
    if instruction.kind != "code":
        return [(text, "dim")]
    mnemonic, space, operands = text.partition(" ")
    return [(mnemonic, "bold"), (space + operands, "command") if label else space + operands]


def _notes(instruction: Instruction, mark: str | None) -> Iterator[Fragment]:
    if mark:
        yield f"; <== {mark}", "bad"
    if not instruction.certain:
        yield f"; {doubt(instruction)}", "warning"
    for comment in instruction.comments:
        yield comment_text(comment), "good" if comment.startswith(("*", "-")) else "dim"


def arrows(jumps: list[tuple[int, int]], count: int) -> Iterator[tuple[str, str, str]]:
    """For each row, what to draw above it, beside it and below it."""
    lanes = _lanes(jumps, count)
    for cells in zip(*reversed(lanes), strict=True) if lanes else [()] * count:
        above = "".join("│" if cell in "│╰└" else " " for cell in cells)
        below = "".join("│" if cell in "│╭┌" else " " for cell in cells)
        drawn = "".join(cells)
        through = len(drawn) - len(drawn.lstrip(" │"))
        beside = drawn[:through] + drawn[through:].replace(" ", "─").replace("│", "┼")
        tip = ">" if "┌" in drawn or "└" in drawn else "─" if through < len(drawn) else " "
        yield (f"{above}  ", f"{beside}{tip} ", f"{below}  ") if lanes else ("", "", "")


def _lanes(jumps: list[tuple[int, int]], count: int) -> list[list[str]]:
    """Columns of cells, innermost first. Loops and short jumps get them before long jumps do.

    A jump starts at a round corner and ends at a square one.
    """
    lanes: list[list[str]] = []
    for source, target in sorted(
        jumps, key=lambda jump: (jump[1] > jump[0], abs(jump[0] - jump[1]))
    ):
        top, bottom = sorted((source, target))
        free = (lane for lane in lanes if all(lane[row] == " " for row in range(top, bottom + 1)))
        lane = next(free, None)
        if top == bottom or (lane is None and len(lanes) == MOST_LANES):
            continue
        if lane is None:
            lanes.append(lane := [" "] * count)
        first, last = "╭└" if source == top else "┌╰"
        lane[top : bottom + 1] = first + "│" * (bottom - top - 1) + last
    return lanes
