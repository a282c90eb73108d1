"""Where class files and sources are looked for."""

import os
from pathlib import Path

import pytest

from hsdisctl.model.java import classes, runtime
from hsdisctl.model.java.classes import ClassPath
from hsdisctl.model.java.sources import SourceFile, Sources
from tests.support.class_files import ClassWriter, write_files, write_jar

FOO = ClassWriter("a.Foo").content()
TEXT = "package a.b;\nclass Foo {}\n"


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path_factory, monkeypatch):
    monkeypatch.chdir(tmp_path_factory.mktemp("empty"))


def test_a_folder_has_classes_only_where_a_package_can_be(tmp_path):
    names = ["a/Foo.class", "a/notes.txt", "b$c/Bar.class", ".git/X.class", "my-copy/Y.class"]
    (entry,) = ClassPath([write_files(tmp_path, dict.fromkeys(names, "123"))] * 2).entries
    assert entry.sizes == {"a.Foo": 3, "b$c.Bar": 3}


@pytest.mark.parametrize("prefix", ["", "BOOT-INF/classes/", "WEB-INF/classes/"])
def test_the_classes_of_a_jar(tmp_path, prefix):
    files = {f"{prefix}a/Foo.class": FOO, "META-INF/versions/17/a/Foo.class": "", "a/x.txt": ""}
    found = ClassPath([tmp_path / "missing.jar", write_jar(tmp_path / "app.jar", files)])
    assert (found.names, found.find("a.Foo").name, found.find("a.Bar")) == (
        ["a.Foo"],
        "a.Foo",
        None,
    )
    assert found.entries[1].versioned == {"a.Foo"}


def test_only_a_lone_jars_manifest_adds_to_the_class_path(tmp_path):
    manifest = "Class-Path: lib/my%20li\r\n b.jar file:other.jar\r\n"
    jar = write_jar(tmp_path / "app.jar", {"META-INF/MANIFEST.MF": manifest})
    more = [each.path for each in ClassPath([tmp_path, jar]).entries[2:]]
    assert more == [tmp_path / "lib/my lib.jar", tmp_path / "other.jar"]
    assert len(ClassPath([jar, tmp_path / "second.jar"]).entries) == 2


@pytest.mark.parametrize("place", ["lib/rt.jar", "jre/lib/rt.jar"])
def test_the_first_entry_wins_and_the_jdk_comes_last(tmp_path, place):
    write_jar(tmp_path / place, {"a/Foo.class": FOO})
    for name in ("One", "Two"):
        ClassWriter("a.Foo", name).write(tmp_path / name)
    paths = [tmp_path / "One", tmp_path / "Two"]
    assert ClassPath(paths, tmp_path).find("a.Foo").superclass == "One"
    assert ClassPath([], tmp_path).find("a.Foo").superclass == "java.lang.Object"


def test_a_jdk_without_readable_classes_has_none(tmp_path):
    assert runtime.read_class(tmp_path / "missing", "a.Foo") is None
    assert runtime.read_class(write_files(tmp_path, {"lib/modules": bytes(99)}), "a.Foo") is None


def test_a_jvms_start_is_known_to_within_a_second():
    assert [classes.is_newer(x, 5000) for x in (4000, 6000, 6001)] == [False, False, True]


def test_wildcards_modules_and_build_folders(tmp_path):
    names = ["lib/b.JAR", "lib/a.jar", "lib/c.zip", "one/module-info.class"]
    names += ["target/classes/x", "app/build/classes/java/main/x", "a/b/target/classes/x"]
    write_files(tmp_path, dict.fromkeys(names, ""))
    b, a, c = (tmp_path / each for each in names[:3])
    assert classes.expand(f"{tmp_path}/lib/*{os.pathsep}") == [a, b, tmp_path.cwd()]
    one = tmp_path / "one"
    assert classes.modules_on([a, one, tmp_path / "lib"]) == [a, one, a, b, c]
    built = [tmp_path / "target/classes", tmp_path / "app/build/classes/java/main"]
    assert classes.built_in(tmp_path) == built


@pytest.mark.parametrize(
    "name",
    [
        "src/main/java/a/b/Foo.java",
        "src/a/b/Foo.java",
        "core/api/src/test/kotlin/b/Foo.kt",
        "src/main/scala/Foo.scala",
        "target/generated-sources/annotations/a/b/Foo.java",
        "src/main/java/a/b/Neighbour.java",
    ],
)
def test_a_source_is_found_from_its_projects_classes(tmp_path, name):
    write_files(tmp_path, {name: TEXT, "Foo.java": "package other;\nclass Foo {}"})
    os.utime(tmp_path / name, (5, 5))
    found = Sources([], [tmp_path / "build/classes/java/main"], None).of("a.b.Foo$Inner$1")
    assert found == SourceFile(name.rpartition("/")[2], ("package a.b;", "class Foo {}"), 5000)


def test_a_source_is_quoted_only_while_it_has_its_saved_checksum(tmp_path):
    def reopened(checksums):
        sources = Sources([tmp_path], [], None, saved_checksums=checksums)
        assert sources.checksums(["Foo"], 0) == checksums
        return sources.has_changed("Foo"), sources.of("Foo").lines

    write_files(tmp_path, {"Foo.java": "class Foo {}\n"})
    written = (tmp_path / "Foo.java").stat().st_mtime * 1000
    saved, too_new = (
        Sources([tmp_path], [], None).checksums(["Foo", "Absent"], written + delay)
        for delay in (1, -60_000)
    )
    assert list(saved) == ["Foo"]
    assert reopened(too_new) == (True, ())
    write_files(tmp_path, {"Foo.java": "class Foo {}\r\n"})
    assert reopened(saved) == (False, ("class Foo {}",))
    write_files(tmp_path, {"Foo.java": "class Foo { }\n"})
    assert reopened(saved) == (True, ())
    (tmp_path / "Foo.java").unlink()
    assert reopened(saved) == (False, ())


def test_a_class_file_names_its_source(tmp_path):
    ClassWriter("a.b.Foo").source("C:\\work\\Shapes.kt").write(tmp_path)
    write_files(tmp_path, {"a/b/Foo.java": TEXT})
    assert Sources([], [tmp_path], None).of("a.b.Foo$1") == SourceFile("Shapes.kt")
    write_files(tmp_path, {"src/Shapes.kt": "\ufeffpackage a\r\npackage b\r\n"})
    found = Sources([], [tmp_path], None).of("a.b.Foo$1")
    assert [found.line(x) for x in (None, 0, 1, 2, 3)] == ["", "", "package a", "package b", ""]
    assert Sources([], [tmp_path], None, lambda holder: True).of("a.b.Foo") == SourceFile(
        "Shapes.kt"
    )


def test_sources_in_archives(tmp_path):
    write_jar(tmp_path / "jdk/lib/src.zip", {"java.base/java/util/List.java": "the JDK's"})
    write_jar(tmp_path / "lib-sources.jar", {"a/FooKt.txt": "", "a/Foo.kt": "beside its jar"})
    jar = write_jar(tmp_path / "lib.jar", {"a/core.clj": "in its jar", "a/Bar.java": "a resource"})
    given = write_jar(tmp_path / "given.zip", {"top/a/Baz.java": "given"})
    sources = Sources([given], [jar], tmp_path / "jdk")
    holders = ["java.util.List", "a.FooKt", "a.core$sum", "a.Baz"]
    assert [sources.of(each).line(1) for each in holders] == [
        *("the JDK's", "beside its jar", "in its jar", "given")
    ]
    assert sources.of("a.Bar") == SourceFile("Bar")
    assert sources.of("java.util.Map") == SourceFile("Map.java")


def test_a_given_file_has_the_classes_that_it_declares(tmp_path):
    main = write_files(tmp_path, {"Main.java": "class Main {} record Pair() {}"}) / "Main.java"
    sources = Sources([main], [], None)
    assert (sources.of("Pair").name, sources.of("Pai")) == ("Main.java", SourceFile("Pai.java"))


def test_kotlins_made_up_lines_lead_to_the_inline_functions_call(tmp_path):
    source_map = "*S Kotlin\n*L\n1#1,20:1\n*S KotlinDebug\n*L\n5#1:21\n7#1:22,2\n10#1,2:30,2\n*E\n"
    ClassWriter("HotKt").source("Hot.kt", source_map).write(tmp_path)
    sources = Sources([], [tmp_path], None)
    assert sources.expansions("HotKt") == {21: 5, 22: 7, 23: 7, 30: 10, 31: 10, 32: 11, 33: 11}
    assert sources.expansions("Missing") == {}


def test_the_source_of_a_class_that_the_jvm_did_not_load_stays_unquoted_once_saved(tmp_path):
    write_files(tmp_path, {"Foo.java": "class Foo {}", "java/Bar.java": "package java;"})
    live = Sources([tmp_path], [], None, is_stale=lambda holder: True)
    saved = live.checksums(["Foo", "java.Bar"], jvm_started=2**50)
    assert saved == {"Foo": -1}
    assert Sources([tmp_path], [], None, saved_checksums=saved).of("Foo") == SourceFile("Foo.java")


def test_a_device_is_never_read(tmp_path):
    (tmp_path / "empty").touch()
    paths = [Path(os.devnull), tmp_path, tmp_path / "empty"]
    assert list(map(classes.read_file, paths)) == [None, None, b""]


def test_a_projects_folder_lies_at_most_four_above_its_classes(tmp_path):
    write_files(tmp_path, {"src/a/b/Foo.java": TEXT})
    entries = [tmp_path / each for each in ("build/1/2/3/4", "build/1/2/3/4/5", "other/1")]
    found = [Sources([], [each], None).of("a.b.Foo").name for each in entries]
    assert found == ["Foo.java", "Foo", "Foo"]


def test_a_class_in_a_folder_has_the_time_of_its_own_file(tmp_path):
    write_files(tmp_path, {"a/Foo.class": FOO})
    os.utime(tmp_path / "a/Foo.class", (2**32, 2**32))
    (entry,) = ClassPath([tmp_path]).entries
    assert entry.modified("a.Foo") == 2**32 * 1000


def test_classes_are_listed_in_order_and_each_once(tmp_path):
    names = ["one/b/B.class", "one/a/Z.class", "one/a/A.class", "two/a/A.class", "two/C.class"]
    write_files(tmp_path, dict.fromkeys(names, ""))
    assert ClassPath([tmp_path / "one", tmp_path / "two"]).names == ["a.A", "a.Z", "b.B", "C"]


def test_only_so_many_folders_are_searched(tmp_path, monkeypatch):
    monkeypatch.setattr(classes, "_MOST_FOLDERS", 2)
    write_files(tmp_path, {"a/A.class": "", "b/B.class": ""})
    assert ClassPath([tmp_path]).names == ["a.A"]


def test_only_the_entry_that_has_a_class_tells_whether_it_changed(tmp_path):
    old = write_jar(tmp_path / "old.jar", {"a/Foo.class": FOO})
    new = write_jar(tmp_path / "new.jar", {"a/Foo.class": FOO, "Bar.class": FOO})
    os.utime(new, (2**32, 2**32))
    write_jar(tmp_path / "lib/rt.jar", {"Baz.class": FOO})
    found = ClassPath([old, new], tmp_path)
    unchanged = [x for x in ("a.Foo", "Bar", "Baz") if found.find_unchanged(x, since=2**31 * 1000)]
    assert unchanged == ["a.Foo", "Baz"]


def test_a_jar_that_cannot_be_read_is_empty(tmp_path):
    (entry,) = ClassPath([write_files(tmp_path, {"a.jar": "no zip"}) / "a.jar"]).entries
    assert (entry.members(), entry.sizes, entry.manifest) == ([], {}, {})


def test_sbts_classes_come_after_mavens(tmp_path):
    folders = ["target/classes", "target/test-classes", "core/target/scala-3.3/classes"]
    write_files(tmp_path, {f"{each}/x": "" for each in folders})
    assert classes.built_in(tmp_path) == [tmp_path / each for each in folders]


def test_a_source_is_sought_in_what_is_given_then_the_project_then_nearby(tmp_path):
    places = [tmp_path / "given", tmp_path / "project/src", Path.cwd(), tmp_path / "run"]
    for number, place in enumerate(places):
        write_files(place, {"Foo.java": f"// {number}"})
    for number, place in enumerate(places):
        sources = Sources(places[:1], [places[3], tmp_path / "project/target"], None)
        assert sources.of("Foo").lines == (f"// {number}",)
        (place / "Foo.java").unlink()


def test_a_file_in_its_packages_own_folder_comes_first(tmp_path):
    write_files(tmp_path, {"Foo.java": f"// stray\n{TEXT}", "src/a/b/Foo.java": TEXT})
    assert Sources([tmp_path], [], None).of("a.b.Foo").line(1) == "package a.b;"


def test_of_the_given_files_the_one_with_the_classs_name_comes_first(tmp_path):
    files = {"Old.java": "class Foo {}", "Foo.java": "class Foo {}", "Near.java": "class Near {}"}
    write_files(tmp_path, files)
    sources = Sources([tmp_path / "Old.java", tmp_path / "Foo.java"], [], None)
    assert [sources.of(each).name for each in ("Foo", "Near")] == ["Foo.java", "Near.java"]


def test_classes_of_one_name_in_two_packages_have_their_own_sources(tmp_path):
    write_files(tmp_path, {f"{x}/Foo.java": f"package {x};" for x in "ab"})
    sources = Sources([tmp_path], [], None)
    assert [sources.of(f"{x}.Foo").line(1) for x in "ab"] == ["package a;", "package b;"]


def test_a_nested_classs_own_file_names_its_source_first(tmp_path):
    ClassWriter("Foo").source("Foo.kt").write(tmp_path)
    ClassWriter("Foo$1").source("Inlined.kt").write(tmp_path)
    sources = Sources([], [tmp_path], None)
    assert [sources.of(each).name for each in ("Foo", "Foo$1")] == ["Foo.kt", "Inlined.kt"]


@pytest.mark.parametrize("place", ["jdk/jre/src.zip", "jdk/src.zip"])
def test_the_jdks_archive_has_only_the_jdks_classes(place, tmp_path):
    (home := tmp_path / "jdk/jre").mkdir(parents=True)
    write_jar(tmp_path / place, {"java/List.java": "x", "a/Foo.java": "x"})
    sources = Sources([], [], home)
    assert [sources.of(each).lines for each in ("java.List", "a.Foo")] == [("x",), ()]


def test_a_checksum_changes_with_the_numbers_of_the_lines():
    assert SourceFile("A", ("a", "b")).checksum != SourceFile("A", ("a", "", "b")).checksum
