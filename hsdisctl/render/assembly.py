"""Code for reading on a terminal: colour, and labels and arrows for branches.

`decode` lists a blob as it is. `asm` adds source lines and verdicts around the same rows.
"""

from collections.abc import Iterator, Mapping, Sequence

from hsdisctl.listing import CodeBlob, Instruction
from hsdisctl.listing.hotspot import headers
from hsdisctl.patterns import regex
from hsdisctl.render.listing import comment_text, doubt
from hsdisctl.render.text import Fragment, Line, text_of

MOST_LANES = 5
TEXT_WIDTH = 38

Gutter = tuple[str, str, str]
"""The arrows to draw above an instruction, beside it and below it."""

_LAST_OPERAND = regex(r"[^\s,]+$")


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
    targets = sorted({code[target].address for _, target in _jumps(code)})
    labels = {address: f"L{number}" for number, address in enumerate(targets, 1)}
    label_width = len(f"L{len(labels)}: ") if labels else 0

    unplaced = dict(labels)  # OpenJ9's guards share an address with the row below them
    for instruction, gutter in zip(code, gutters(code), strict=True):
        address, mark = f"{instruction.address:#x} ", marks.get(instruction.address)
        margin: Line = [" " * (len(address) + 2), (gutter[0], "command")]
        for text in instruction.heading:
            yield [*margin, (text, "bold" if text.strip() in instruction.sections else "dim")]
        label = f"{unplaced.pop(instruction.address)}:" if instruction.address in unplaced else ""
        yield from row_lines(
            (f"=>{address}", "bad") if mark else (f"  {address}", "dim"),
            gutter,
            label.ljust(label_width),
            _words(instruction, labels, is_marked=bool(mark)),
            list(_notes(instruction, mark)),
        )


def row_lines(
    address: Fragment,
    gutter: Gutter,
    label: str,
    words: Line,
    notes: Sequence[Fragment],
    text_width: int = TEXT_WIDTH,
) -> Iterator[Line]:
    """One instruction, with its notes in a column to the right."""
    _, beside, below = gutter
    line: Line = [address, (beside + label, "command"), *words]
    if notes:
        width = sum(len(text_of(word)) for word in words)
        line += [" " * max(text_width - width, 1), notes[0]]
    yield line
    for note in notes[1:]:
        margin, indent = " " * len(text_of(address)), " " * (len(label) + text_width)
        yield [margin, (below, "command"), indent, note]


def highlighted(text: str, is_certain: bool, is_branch: bool) -> Line:
    if not is_certain:
        return [(text, "warning")]
    mnemonic, space, operands = text.partition(" ")
    return [(mnemonic, "bold"), (space + operands, "command") if is_branch else space + operands]


def _words(instruction: Instruction, labels: Mapping[int, str], is_marked: bool) -> Line:
    label = labels.get(instruction.jump_target or 0)
    text = _LAST_OPERAND.sub(label, instruction.text) if label else instruction.text
    if is_marked:
        return [(text, "bad")]
    if instruction.certain and instruction.kind != "code":
        return [(text, "dim")]
    return highlighted(text, instruction.certain, is_branch=bool(label))


def _notes(instruction: Instruction, mark: str | None) -> Iterator[Fragment]:
    if mark:
        yield f"; <== {mark}", "bad"
    if not instruction.certain:
        yield f"; {doubt(instruction)}", "warning"
    for comment in instruction.comments:
        yield comment_text(comment), "good" if comment.startswith(("*", "-")) else "dim"


def _jumps(code: Sequence[Instruction]) -> list[tuple[int, int]]:
    """The index of each jump within this code, and of its target."""
    index_at = {each.address: index for index, each in reversed(list(enumerate(code)))}
    targets = enumerate(each.jump_target for each in code)
    return [(index, index_at[target]) for index, target in targets if target in index_at]


def gutters(code: Sequence[Instruction]) -> Iterator[Gutter]:
    lanes = _lanes(_jumps(code), len(code))
    for cells in zip(*reversed(lanes), strict=True) if lanes else [()] * len(code):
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
