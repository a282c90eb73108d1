"""Logs with lines dropped, repeated, joined and cut, for property tests."""

from hypothesis import strategies as st

KINDS = ("drop", "repeat", "join", "cut")


def damaged(text, changes):
    """`changes` are a kind, a line and a column each. Numbers that are too large wrap around."""
    lines = text.split("\n")
    for kind, number, column in changes:
        at = number % len(lines)
        line = lines[at]
        if kind == "drop":
            lines[at : at + 1] = [] if len(lines) > 1 else [""]
        elif kind == "repeat":
            lines.insert(at, line)
        elif kind == "join":
            lines[at : at + 2] = ["".join(lines[at : at + 2])]
        else:
            lines[at] = line[: column % (len(line) + 1)]
    return "\n".join(lines)


def changes(kinds=KINDS):
    return st.lists(
        st.tuples(st.sampled_from(kinds), st.integers(0, 5000), st.integers(0, 120)), max_size=12
    )
