import os
import subprocess

import pytest

from hsdisctl.jdk.launcher import CLASS_PATH, java_arguments, parse

ECHO = """public class Echo { public static void main(String[] words) {
  System.out.print(System.getProperty("a") + "|" + String.join("|", words)); } }"""
FILE = """# a comment
-Da="one \\
    two\\t#"'3' -Dlost#comment
Echo.java "open
c:\\d "" @inner
"""


@pytest.mark.parametrize(
    ("words", "options", "rest", "main"),
    [
        ("Foo.java -x", "", "Foo.java -x", "Foo.java"),
        ("java -Xmx1g -cp lib Main -cp", "-Xmx1g -cp lib", "Main -cp", "Main"),
        ("-ea -jar app.jar", "-ea", "-jar app.jar", "app.jar"),
        ("-jar -Da=b -p mods app.jar -Dc", "-Da=b -p mods", "-jar app.jar -Dc", "app.jar"),
        ("-jar -cp lib Main", "-cp lib", "Main", "Main"),
        ("app.jar", "", "-jar app.jar", "app.jar"),
        ("-p mods --module=app/Main -v", "-p mods", "--module=app/Main -v", "app/Main"),
        ("-m app -v", "", "-m app -v", "app"),
        ("-ea -jar", "-ea", "-jar", None),
        ("-Xcomp -version", "-Xcomp", "-version", None),
    ],
)
def test_flags_go_between_the_jvms_options_and_the_programs(words, options, rest, main):
    found = java_arguments(words.split())
    assert (" ".join(found.options), " ".join(found.rest), found.main) == (options, rest, main)


def test_source_mode():
    assert parse(["--source=21", "script"]).source_file.name == "script"
    assert parse(["-jar", "odd.java"]).source_file is None


def test_the_last_class_path_counts_and_the_variable_comes_first():
    assert parse(["-cp", "a", "--class-path=b", "M"]).value_of(CLASS_PATH) == "b"
    assert parse(["M"]).expanded("-cp 'a b'").value_of(CLASS_PATH) == "a b"
    assert parse(["-cp", "c", "M"]).expanded("-cp a").value_of(CLASS_PATH) == "c"


@pytest.mark.lab
def test_an_argument_file_is_read_as_java_reads_it(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "Echo.java").write_text(ECHO)
    (tmp_path / "file").write_text(FILE)
    words, variable = ["@file", "@file"], "-Da='x y'"
    environment = os.environ | {"JDK_JAVA_OPTIONS": variable}
    said = subprocess.check_output(["java", *words], env=environment, text=True)
    ours = parse(words).expanded(variable)
    assert "|".join([ours.value_of(["-Da"]), *ours.program_arguments]) == said
    assert ours.main == "Echo.java"
