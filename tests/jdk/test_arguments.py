"""Argument files, option variables and -Xjit, by the rules in java's and OpenJ9's manuals."""

from pathlib import Path

import pytest

from hsdisctl.jdk import launcher, xjit


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("-Da=1 # -Db=2\n-Dc=3", ["-Da=1", "-Dc=3"]),
        ('-Da="x #y" -Db=\'"\'', ["-Da=x #y", '-Db="']),
        (r'"-Da=\t\\\q" -Db=\t', ["-Da=\t\\q", r"-Db=\t"]),
        ('"-Da=x\\\n   y"', ["-Da=xy"]),
        ('"-Da=x\n-Db=y', ["-Da=x", "-Db=y"]),
        (r'"-Da=\n\r\f"', ["-Da=\n\r\f"]),
        ("-Da=1#x\n-Db=2", ["-Db=2"]),
    ],
)
def test_an_argument_file(text, options, tmp_path):
    file = tmp_path / "options"
    file.write_text(text)
    found = launcher.parse([f"@{file}", "Main", f"@{file}"]).expanded()
    assert (list(found.options), found.rest) == (options, ("Main", f"@{file}"))
    assert launcher.parse(["--disable-@files", f"@{file}"]).expanded().main == f"@{file}"


@pytest.mark.parametrize(
    ("words", "field", "value"),
    [
        ("-jar a.jar x", "jar", "a.jar"),
        ("-jar -cp lib Main", "jar", None),
        ("--module=m/a.B x", "module", "m/a.B"),
        ("-m m/a.B x", "program_arguments", ("x",)),
        ("Main", "module", None),
        ("-version Main", "main", None),
        ("-jar", "main", None),
        ("A.class", "class_file", Path("A.class")),
        ("A", "class_file", None),
        ("A.class x", "class_file", Path("A.class")),
        ("A x.class", "class_file", None),
        ("-ea", "class_file", None),
        ("-ea", "module", None),
        ("-jar A.java", "source_file", None),
        ("A.java x", "source_file", Path("A.java")),
        ("A", "source_file", None),
        ("-m A.java", "source_file", None),
        ("@a.java", "source_file", None),
        ("-ea", "source_file", None),
        ("@a @b", "argument_files", ["@a"]),
        ("@@a", "argument_files", []),
    ],
)
def test_what_the_command_line_runs(words, field, value):
    assert getattr(launcher.parse(words.split()), field) == value


def test_java_and_jar_may_be_left_out(tmp_path):
    assert launcher.java_arguments(["C/JAVA.EXE", "Main"]).main == "Main"
    assert launcher.java_arguments(["a.jar"]).jar == "a.jar"
    assert launcher.java_arguments(["a.Main"]).main == "a.Main"
    (tmp_path / "script").touch()
    assert launcher.java_arguments([str(tmp_path / "script")]) is None
    assert launcher.java_arguments(["sh"]) is None


def test_in_a_variable_quotes_group_and_a_backslash_is_plain():
    assert launcher.split_variable(r""" -Da="x y"z '"' C:\t """) == ["-Da=x yz", '"', r"C:\t"]


def test_only_the_last_xjit_counts_unless_they_are_merged():
    options = ["-Xjit:count=0", "-Xmx1g", "-Xjit:{a,b}(c,d),verbose"]
    assert xjit.in_force(options) == ["{a,b}(c,d)", "verbose"]
    assert xjit.in_force([*options, xjit.MERGE]) == ["count=0", "{a,b}(c,d)", "verbose"]
    assert xjit.in_force([]) == []


def test_the_last_word_on_merging_counts():
    options, off = ["-Xjit:count=0", "-Xjit:verbose"], "-XX:-MergeCompilerOptions"
    assert xjit.in_force([xjit.MERGE, off, *options]) == ["verbose"]
    assert xjit.in_force([off, xjit.MERGE, *options]) == ["count=0", "verbose"]


@pytest.mark.parametrize(
    ("words", "options", "rest"),
    [
        ("-jar --source 21 script", "--source 21", "script"),
        ("-cp lib -jar a.jar", "-cp lib", "-jar a.jar"),
        ("--class-path=lib Main x", "--class-path=lib", "Main x"),
        ("--add-opens a/b=c -d m --version -ea", "--add-opens a/b=c -d m", "--version -ea"),
    ],
)
def test_where_the_options_end(words, options, rest):
    found = launcher.parse(words.split())
    assert (" ".join(found.options), " ".join(found.rest)) == (options, rest)


def test_an_options_value_may_hold_an_equals_sign():
    assert launcher.parse(["-Da=b=c", "M"]).value_of(["-Da"]) == "b=c"
    assert launcher.parse(["-ea", "-cp"]).value_of(["-cp"]) is None


def test_only_a_regular_argument_file_is_read(tmp_path):
    assert launcher.parse([f"@{tmp_path}"]).expanded().rest == (f"@{tmp_path}",)
    assert launcher.parse(["@"]).argument_files == []
    assert launcher.parse(["-jar", "@a", "@b"]).argument_files == ["@a"]


def test_a_class_wins_over_a_program_and_a_bare_name_is_no_script(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("sh.class", "Main", "A.java", "A.class"):
        (tmp_path / name).touch()
    for word in ("sh", "Main", "./A.java", "./A.class", "module/a.Main"):
        assert launcher.java_arguments([word]).main == word


def test_openj9_takes_its_variables_in_this_order(monkeypatch):
    for name in ("JDK_JAVA", "IBM_JAVA", "OPENJ9_JAVA", "JAVA_TOOL", "_JAVA"):
        monkeypatch.setenv(f"{name}_OPTIONS", f"'{name}'")
    assert xjit.inherited() == ["JAVA_TOOL", "OPENJ9_JAVA", "IBM_JAVA", "JDK_JAVA"]


@pytest.mark.parametrize(
    "option",
    [
        *("-cp", "-classpath", "--class-path", "-p", "--module-path", "--upgrade-module-path"),
        *("--add-modules", "--add-exports", "--add-reads", "--add-opens", "--patch-module"),
        *("--limit-modules", "--enable-native-access", "--describe-module", "-d", "--source"),
    ],
)
def test_the_word_after_these_options_is_their_value(option):
    assert launcher.parse([option, "value", "Main"]).main == "Main"


def test_the_options_that_turn_openj9s_jit_on_or_off():
    words = ["-Xint", "-Xjit", "-Xjit:count=0", "-Xaot", "-Xnoaot", "-Xinternalversion", "-Xmx1g"]
    assert list(filter(xjit.ON_OR_OFF.match, words)) == words[:5]
