"""The name of a class's source file."""

from hsdisctl.model.java.sources import Sources


def test_a_class_of_the_jdk_is_in_its_outer_classs_file():
    assert Sources((), (), None).name_of("java.util.HashMap$Node") == "HashMap.java"


def test_the_users_class_is_in_the_file_that_declares_it(tmp_path):
    (file := tmp_path / "Main.java").write_text("class Helper {}\n")
    assert Sources((file,), (), None).name_of("Helper") == "Main.java"
