"""A view's lines as one text, so that a test can show all that a user sees."""

from hsdisctl.render.text import text_of


def plain(lines):
    return "".join("".join(map(text_of, line)).rstrip() + "\n" for line in lines)


def styled(lines, style):
    """The fragments that have this style."""
    parts = (part for line in lines for part in line if not isinstance(part, str))
    return [text.strip() for text, own in parts if own == style and text.strip()]
