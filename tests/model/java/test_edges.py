"""A reference through each kind of bytecode, and where sources and a user's own classes are."""

import pytest

from hsdisctl.model.java import bytecode, classfile, names, operands
from hsdisctl.model.java.classes import ClassPath
from hsdisctl.model.java.method import Method
from hsdisctl.model.java.ownership import own_classes
from hsdisctl.model.java.sources import SourceFile, Sources
from tests.support.class_files import ClassWriter, write_files, write_jar

OPCODES = {
    "null": 0x01,
    "long": 0x09,
    "it": 0x2A,
    "load1": 0x2B,
    "store0": 0x4B,
    "store1": 0x4C,
    "aastore": 0x53,
    "pop": 0x57,
    "pop2": 0x58,
    "dup": 0x59,
    "dup_x1": 0x5A,
    "dup_x2": 0x5B,
    "dup2": 0x5C,
    "dup2_x1": 0x5D,
    "dup2_x2": 0x5E,
    "swap": 0x5F,
    "ladd": 0x61,
    "lshl": 0x79,
    "l2i": 0x88,
    "i2l": 0x85,
    "lcmp": 0x94,
    "ifnull": 0xC6,
    "goto": 0xA7,
    "areturn": 0xB0,
    "return": 0xB1,
}


def uses(text):
    """The index and slot of each use of local 0. A number is a jump's offset."""
    writer = ClassWriter("Foo")
    members = {
        "putfield": (0xB5, "J", 9),
        "putstatic": (0xB3, "I", 9),
        "getfield": (0xB4, "J", 9),
        "getstatic": (0xB2, "I", 9),
        "virtual": (0xB6, "(JI)V", 10),
        "static": (0xB8, "(I)D", 10),
    }
    spelled = {name: bytes([number]) for name, number in OPCODES.items()}
    spelled |= {
        name: bytes([x]) + writer.member("Foo", "x", *rest).to_bytes(2)
        for name, (x, *rest) in members.items()
    }
    code = b"".join(
        spelled.get(word) or int(word).to_bytes(2, signed=True) for word in text.split()
    )
    file = classfile.read(writer.method("f", code=code).content())
    return [
        (x.code.bci, x.slot)
        for x in operands.uses_of_parameter(bytecode.disassemble(file, file.methods[0]), 0)
    ]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("it dup pop2", [(2, 0), (2, 1)]),
        ("it null swap pop2", [(3, 1)]),
        ("null it dup_x1 aastore", [(3, 0), (3, 2)]),
        ("it null null dup_x2 pop2 pop2", [(5, 1)]),
        ("null it null dup_x2 pop2 pop2", [(4, 0)]),
        ("it null dup2 pop2 pop2", [(3, 0), (4, 0)]),
        ("null it null dup2_x1 pop2 aastore", [(4, 0), (5, 0)]),
        ("it null null null dup2_x2 aastore aastore", [(6, 2)]),
        ("null null null it dup2_x2 aastore aastore", [(5, 2), (6, 1)]),
        ("it long long ladd null lshl l2i i2l long lcmp pop2", [(10, 0)]),
        ("it long putfield", [(2, 0)]),
        ("it null getfield getstatic putstatic pop2 pop", [(12, 0)]),
        ("null long it virtual", [(3, 3)]),
        ("it null static pop2 pop", [(6, 0)]),
        ("it store1 null store0 it pop load1 areturn", [(7, 0)]),
        ("null ifnull 5 it store1 load1 areturn", [(7, 0)]),
        ("null ifnull 7 null goto 4 it areturn", [(9, 0)]),
        ("load1 pop it store1 goto -4", [(1, 0)]),
        ("return it pop", []),
        ("it pop null ifnull 4 null return", []),
        ("pop it pop", [(2, 0)]),
    ],
)
def test_where_a_reference_is_used(text, expected):
    assert uses(text) == expected


def test_a_line_outside_the_file_is_empty():
    assert [SourceFile("A", ("one", "two")).line(n) for n in (None, 0, 1, 2, 3)] == [
        "",
        "",
        "one",
        "two",
        "",
    ]


@pytest.mark.parametrize(
    ("holder", "file", "text"),
    [
        ("a.b.UtilKt", "src/main/kotlin/b/Util.kt", "package a.b"),
        ("a.b.Util$", "module/src/test/scala/Util.scala", "package a\npackage b"),
        ("a.my_core$f", "src/a/my_core.clj", "(ns a.my-core)"),
        ("a.b.Hidden$1", "src/a/b/Other.java", "package a.b;\nclass Hidden {}"),
    ],
)
def test_without_a_class_file_the_source_is_guessed(holder, file, text, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_files(tmp_path, {file: text})
    found = Sources([], [], None).of(holder)
    assert (found.name, found.lines) == (file.rpartition("/")[2], tuple(text.splitlines()))
    assert found.modified == (tmp_path / file).stat().st_mtime * 1000
    assert Sources([], [], None, is_stale=lambda name: True).of(holder) == SourceFile(found.name)


def test_the_jdks_source_is_not_sought_in_the_users_folder_unless_that_is_given(
    tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    write_files(
        tmp_path, {"java/util/List.java": "package java.util;", "b/Foo.java": "package other;"}
    )
    assert [
        bool(Sources(given, [], None).of("java.util.List").lines) for given in ([], [tmp_path])
    ] == [False, True]
    assert [Sources([], [], None).of(x).name for x in ("b.Foo", "java.Gone")] == [
        "Foo",
        "Gone.java",
    ]


HOLDERS = [
    "com.acme.shop.Main",
    "com.acme.util.Text",
    "com.other.Lib",
    "org.lib.Tool",
    "com.acme.A$$Lambda",
    "java.util.List",
]


@pytest.mark.parametrize(
    ("command", "more", "own"),
    [
        ("com.acme.shop.Main x", [], "Main Text"),
        ("module/com.other.Lib", [], "Lib"),
        ("app.jar", [], "Tool"),
        ("org.junit.Runner", [], "Lib Main Text Tool"),
        ("Plain", ["Plain"], "Plain"),
        ("org.openjdk.jmh.Main", ["org.lib.jmh_generated.Stub"], "Tool"),
    ],
)
def test_the_users_own_classes_are_those_of_the_main_classs_project(command, more, own, tmp_path):
    write_jar(
        tmp_path / "app.jar",
        {"META-INF/MANIFEST.MF": "Main-Class: com.other.Lib\nStart-Class: org.lib.Tool\n"},
    )
    found = own_classes(HOLDERS + more, ClassPath([tmp_path / "app.jar"]), command)
    assert sorted(each.rpartition(".")[2] for each in found) == own.split()


@pytest.mark.parametrize(
    ("typed", "signature", "matches"),
    [
        ("A::f(T)", "(Ljava/lang/Object;)V", True),
        ("A::f(T)", "(I)V", False),
        ("A::f(int...)", "([I)V", True),
        ("A::f(int[])", "([[I)V", False),
        ("A::f(Map.Entry)", "(Ljava/util/Map$Entry;)V", True),
        ("A::f(ring)", "(Ljava/lang/String;)V", False),
        ("A::f(int)", "(II)V", False),
        ("A::f(int, long)", "(II)V", False),
        ("A::f(int)", None, True),
    ],
)
def test_parameters_as_java_writes_them(typed, signature, matches):
    assert names.parse(typed).matches(Method("A", "f", signature)) == matches


def test_a_jvm_takes_a_star_only_at_either_end():
    patterns = {
        "a*long*b": "*long*",
        "long*b": "long*",
        "a-long": "*long",
        "**": "*",
        "plain": "plain",
    }
    assert {each: names.covering(each) for each in patterns} == patterns
