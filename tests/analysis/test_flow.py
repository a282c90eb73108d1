"""Where control goes after a jump."""

import pytest

from tests.analysis.loops.support import verdict_of

CALL = "callq 0x7f0000000100 ;{runtime_call load_klass_patching}"


@pytest.mark.parametrize(("back_to", "loops"), [("site", 0), ("top", 1)])
def test_a_jump_that_c1_will_patch_is_no_loop(back_to, loops):
    listing = f"nop | top: incl %ebx | site: jmp @stub | retq | stub: {CALL} | jmp @{back_to}"
    assert len(verdict_of(listing, compiler="c1").loops) == loops
