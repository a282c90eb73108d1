"""When two failures are the same fault."""

import pytest

from hsdisctl.bisect.model import Failure

CRASH = Failure("crash", "SIGSEGV", "crashes here")


@pytest.mark.parametrize(
    ("other", "is_same"),
    [
        (Failure("crash", "SIGSEGV", "crashes there", is_vague=True), True),
        (Failure("crash", "SIGILL", "crashes here"), False),
        (Failure("compiler-crash", "SIGSEGV", "crashes here"), False),
        (None, False),
    ],
)
def test_only_the_kind_and_the_mark_count(other, is_same):
    assert (other == CRASH, other != CRASH, other in {CRASH}) == (is_same, not is_same, is_same)


def test_a_crash_may_be_the_compilers():
    kinds = ["crash", "compiler-crash", "exit", "hang"]
    assert [kind for kind in kinds if Failure(kind).is_crash] == kinds[:2]
