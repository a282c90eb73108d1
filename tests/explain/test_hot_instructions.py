"""Where the time goes in a perfasm report, and why one has no assembly."""

import pytest

from tests.explain.reports import FENCE_REPORT, ids_in, surveyed

FENCE = "lock addl $0, -0x40(%rsp)"


def hottest_in(report):
    return surveyed(report).regions[0].hottest


def test_skid_is_traced_to_a_fence_that_lost_its_comment(hsdisctl):
    hottest, second = hottest_in(FENCE_REPORT)
    assert (hottest.weight, hottest.before.text, hottest.cause) == (57.63, FENCE, "fence")
    assert hottest.fence.store.text == "movl    %r12d, 0xc(%rax)"
    assert (hottest.fence.field, hottest.fence.source) == (None, ())  # not a neighbour's
    assert (second.source, second.source_is_own) == (("lab.Maps::<init>@9 (line 14)",), False)
    assert second.cause is None

    assert ids_in(FENCE_REPORT)[:3] == ["skid", "fence", "missing-comment"]
    shown = " ".join(hsdisctl("explain", input=FENCE_REPORT).stdout.split())
    assert "The JIT dropped the comment" in shown
    assert "hsdisctl install" not in shown


def test_a_fence_with_its_comment_names_the_field():
    report = FENCE_REPORT.replace(FENCE, f"{FENCE} ;*putfield count\n ; - Foo::bar@1 (line 8)")
    fence = hottest_in(report)[0].fence
    assert (fence.field, fence.source) == ("putfield count", ("Foo::bar@1 (line 8)",))
    assert "missing-comment" not in ids_in(report)


def test_the_fence_of_a_g1_barrier_is_not_blamed_on_a_volatile():
    report = """
          0x00007f2039470eb3:   lock addl $0x0,-0x40(%rsp)
 40.00%   0x00007f2039470eb9:   cmpb   $0x0,(%rdi)
          0x00007f2039470ebc:   je     0x00007f2039470e6d
          0x00007f2039470ebe:   mov    %r12b,(%rdi)
"""
    (hottest,) = hottest_in(report)
    assert (hottest.cause, hottest.fence) == ("g1-fence", None)


def test_nothing_falls_through_a_jump():
    hottest = hottest_in(FENCE_REPORT.replace(FENCE, "jmp 0x00007f843c30124a"))[0]
    assert hottest.before is None


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        ("ERROR: No address lines detected in assembly capture.", "perfasm-no-plugin"),
        ("PrintAssembly processed: 7 total address lines.", "perfasm-no-plugin"),
        ("PrintAssembly skipped, Java methods are not resolved.", "perfasm-skipped"),
        ("", "native-region"),
    ],
)
def test_why_a_region_has_no_assembly(line, reason):
    report = f"{line}\n{FENCE_REPORT[FENCE_REPORT.index('....[Hottest Region 2') :]}"
    assert [term.entry.id for term in surveyed(report).leading] == [reason]


def test_every_public_report_has_hot_instructions(corpus):
    for log in (corpus / "perfasm").iterdir():
        found = [hot for region in surveyed(log.read_text()).regions for hot in region.hottest]
        assert found, log
        assert any(hot.source for hot in found) != ("zing" in log.name), (
            log
        )  # Zing has its own form
