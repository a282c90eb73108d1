"""What a piece of code is called, and which pieces belong together."""

from msgspec.structs import replace

from hsdisctl.render.asm import origin
from tests.asm.made_up import answered, log_of
from tests.render.test_asm_views import ADD, answer_with
from tests.support.made_up import MadeUpRecording, method


def test_a_copy_joins_the_first_method_that_it_is_shown_for_in_the_same_fork():
    found = answer_with()
    (add,) = found.shown
    mix, forked = replace(add, method=method("Foo::mix")), replace(add, label="fork")
    copy = replace(add, method=method("Main::main"), copy_of=(add.method, mix.method))
    families = origin.families(replace(found, shown=(add, mix, forked, copy)))
    assert families == [[add, copy], [mix], [forked]]


def test_a_title_has_what_it_takes_to_tell_the_method():
    (add,) = answer_with().shown
    assert origin.title(replace(add, exact=method("Foo@1f::add"))) == "Foo@1f::add()"
    copy = replace(add, copy_of=(method("Foo::add", "(I)V"), method("Foo::mix")))
    assert origin.title(copy) == "Foo::add(int) and Foo::mix(), inlined into Foo::add()"


def test_openj9s_level_stands_in_for_a_tier():
    (shown,) = answer_with().shown
    blob = replace(shown.blob, origin=replace(shown.blob.origin, hotness="warm"))
    compilation = replace(ADD, compiler="openj9", tier=None)
    shown = replace(shown, compilation=compilation, verdict=replace(shown.verdict, blob=blob))
    assert origin.compiler(shown) == "OpenJ9 (warm)"


def test_the_codes_cpu_beats_the_jvms_and_an_unknown_release_is_left_out():
    (shown,) = answered(log_of(MadeUpRecording([ADD], cpu="aarch64"))).shown
    assert origin.origin(shown) == "C2 (tier 4), x86_64"
    unknown = replace(shown.verdict, blob=replace(shown.blob, cpu=None))
    assert origin.origin(replace(shown, verdict=unknown)) == "C2 (tier 4), aarch64"
