from hsdisctl.analysis.copies import families, place_of
from hsdisctl.listing.marks import Frame


def notes(**lines):
    """Each bytecode is on a line of its own."""
    return {(Frame("Foo", "dot", 10 * line, line),): name for name, line in lines.items()}


def test_a_stray_note_in_every_loop_does_not_make_them_copies():
    loops = {
        "vector main": notes(invokestatic=7, invokevirtual=6, goto=5),
        "vector post": notes(invokestatic=7, invokevirtual=6),
        "tail pre": notes(invokestatic=7, fadd=9),
        "tail post": notes(invokestatic=7, fadd=9, if_icmpge=8),
    }
    found = list(families(loops))
    assert found == [["vector main", "vector post"], ["tail pre", "tail post"]]
    assert [place_of([loops[x] for x in family])[0].line for family in found] == [5, 8]
