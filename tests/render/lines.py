from hsdisctl.render.text import text_of


def plain(lines):
    """Styled lines as their text alone."""
    return ["".join(map(text_of, line)).rstrip() for line in lines]
