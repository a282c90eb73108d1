"""What is shown of PrintOptoAssembly."""

import re

import pytest

from hsdisctl.privacy.output import jvm_lines

LISTING = """\
----------------------- MetaData before Compile_id = 9 ------------------------
{method}
 - method holder:     'shop/Cart'
 - name:              'total'
 - signature:         '(I)I'
#r050 rsi   : parm 0: int
# -- Old rsp -- Framesize: 32 --
000     # stack bang (120 bytes)
\tpushq   rbp\t# Save rbp
01c     movq    R10, Cart:exact *\t# ptr
026     movl    R11, [R10 + #112 (8-bit)]\t# compressed ptr ! Field: shop/Cart.lines
        nop \t# 3 bytes pad for loops and calls
03f     call,static  wrapper for: uncommon_trap(reason='null_check' action='maybe_recompile')
        # shop.Cart::total @ bci:4 (line 33) L[0]=_
        # OopMap {off=100/0x64}
"""


def test_c2s_own_words_and_javas_names_are_shown():
    assert jvm_lines(LISTING) == LISTING


@pytest.mark.parametrize(
    ("string", "setting", "mark"),
    [('"the call"', "console", "<hidden>"), ("&quot;the call&quot;", "xml", "&lt;hidden&gt;")],
)
def test_a_string_is_hidden_even_if_c2_knows_its_words(string, setting, mark):
    row = "01c     movq    R10, "
    assert jvm_lines(f"{row}{string}\n020     ret\n", setting) == f"{row}{mark}\n020     ret\n"


def test_no_row_of_a_public_listing_is_cut_short(corpus):
    for log in corpus.glob("opto/*.txt"):
        text = log.read_text()
        rows = re.findall(r"(?m)^(?:[0-9a-f]{3} {3}|#r|\t).*\n", text)
        assert rows
        assert set(rows) <= set(jvm_lines(text).splitlines(keepends=True))
