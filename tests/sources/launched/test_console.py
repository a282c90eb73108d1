"""What of a JVM's log is passed on to the console, and to the log that the program asked for."""

from html import escape

import pytest

from hsdisctl.sources.launched.console import Follower
from hsdisctl.sources.launched.flags import Flags, logging_flags

CODE = "<print_nmethod stamp='1'>\n  0x10: retq\n</print_nmethod>\n"
FLAG = "     bool UseSuperWord = true {C2 product} {default}\n"
PROFILE = f"{'-' * 72}\na.Foo::work()V\nTotal MDO size: 0 bytes\n"


@pytest.fixture
def relayed(tmp_path):
    def follow(console, *own_flags):
        ours, pieces = logging_flags(tmp_path), []
        arguments = escape("".join(f"{flag} " for flag in (*ours, *own_flags)))
        (tmp_path / "jit-made-up.log").write_text(
            f"<hotspot_log>\n<args>\n{arguments}\n</args>\n<tty>\n{console}</tty>\n"
            "after the console\n</hotspot_log>\n",
            "utf-8",
        )
        follower = Follower(tmp_path, Flags(ours, ()), pieces.append)
        follower.start()
        follower.finish()
        return b"".join(pieces).decode()

    return follow


def test_the_jvms_words_come_out_as_it_would_have_printed_them(relayed):
    dump = '"Zoë\'s" #1\n\tat a.Foo.<init>(Foo.java:3)\n\n- locked <0x10> & more\n'
    assert relayed(escape(dump).replace("&#x27;", "&apos;")) == dump


@pytest.mark.parametrize(
    "ours",
    [CODE, FLAG, PROFILE, "<nmethod compile_id='1'/>\n", "2 compiler directives added\n"],
)
def test_what_only_our_flags_caused_is_left_out(ours, relayed):
    assert relayed(f"before\n{ours}after\n") == "before\nafter\n"


@pytest.mark.parametrize(
    ("flag", "expected"),
    [
        ("-XX:+PrintAssembly", "  0x10: retq\nwords\n"),
        ("-XX:CompileCommand=print,a.Foo::work", "  0x10: retq\nwords\n"),
        ("-XX:+PrintFlagsFinal", f"{FLAG}words\n"),
        ("-XX:-DisplayVMOutput", ""),
    ],
)
def test_the_programs_own_flags_keep_their_effect(flag, expected, relayed):
    assert relayed(f"{FLAG}{CODE}words\n", flag) == expected


@pytest.mark.parametrize("printing", [[], ["-XX:+PrintAssembly"]])
def test_the_programs_own_log_has_code_only_if_it_asked(printing, relayed, tmp_path):
    own = tmp_path / "own.xml"
    relayed(f"{CODE}words\n", "-XX:+LogCompilation", f"-XX:LogFile={own}", *printing)
    assert own.read_text().endswith("words\n</tty>\nafter the console\n</hotspot_log>\n")
    assert (CODE in own.read_text()) == bool(printing)


@pytest.mark.parametrize("switches", [[], ["-XX:+LogCompilation", "-XX:-LogCompilation"]])
def test_a_log_that_is_named_but_not_switched_on_is_left_alone(switches, relayed, tmp_path):
    (own := tmp_path / "own.xml").write_text("earlier")
    relayed("words\n", *switches, f"-XX:LogFile={own}")
    assert own.read_text() == "earlier"


@pytest.mark.parametrize(
    "ours",
    [
        "==== C2-compiled nmethod ====\n",
        "==== Native wrapper ====\n",
        "<opto_assembly id='1'>\nB1\n</opto_assembly>\n",
        "<print_native_nmethod>\n  0x10: retq\n</print_native_nmethod>\n",
    ],
)
def test_a_blank_line_above_what_is_left_out_stays_single(ours, relayed):
    assert relayed(f"before\n{ours}\n\nafter\n") == "before\n\nafter\n"


def test_a_program_that_prints_code_gets_no_statistics(relayed):
    assert relayed("<statistics>\nours\n</statistics>\nwords\n", "-XX:+PrintAssembly") == "words\n"


def test_a_log_without_a_name_gets_hotspots_and_either_switch_will_do(
    relayed, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    relayed("words\n", "-XX:+LogVMOutput", "-XX:-LogCompilation")
    assert "words" in (tmp_path / "hotspot_made-up.log").read_text()


def test_the_name_of_a_log_may_have_a_space_and_the_time(relayed, tmp_path):
    relayed("words\n", "-XX:+LogCompilation", f"-XX:LogFile={tmp_path}/my own%t.xml", "-Xint")
    assert len(list(tmp_path.glob("my own2???-??-??_??-??-??.xml"))) == 1
