"""Which classes are the user's own."""

import pytest

from hsdisctl.model.java.classes import ClassPath
from hsdisctl.model.java.ownership import own_classes
from tests.support.class_files import write_files, write_jar

OURS, LIBRARY = "com.acme.util.Sum", "com.other.Json"
HOLDERS = (OURS, LIBRARY, "java.util.List", "com.acme.Shop$$Lambda/0x01")


@pytest.mark.parametrize(
    ("command", "others", "expected"),
    [
        ("com.acme.shop.Main x", (), {OURS}),
        ("shop/com.acme.Main", (), {OURS}),
        ("Main", ("Helper",), {"Helper"}),
        ("Main", (), {OURS, LIBRARY}),
        ("io.github.a.Main", ("io.github.a.b.Ours", "io.github.c.Lib"), {"io.github.a.b.Ours"}),
        ("org.junit.Runner", ("org.junit.Assert",), {OURS, LIBRARY, "org.junit.Assert"}),
        ("org.openjdk.jmh.Main", ("com.acme.jmh_generated.Stub",), {OURS}),
    ],
)
def test_the_main_class_or_a_benchmark_tells_the_project(command, others, expected):
    assert own_classes((*HOLDERS, *others), ClassPath([]), command) == expected


@pytest.mark.parametrize("manifest", ["Main-Class: {}", "Main-Class: a.b.Loader\nStart-Class: {}"])
def test_a_jars_manifest_counts_only_if_the_jar_was_started(tmp_path, manifest):
    jar = write_jar(
        tmp_path / "app.jar", {"META-INF/MANIFEST.MF": manifest.format("com.acme.Main")}
    )
    assert own_classes(HOLDERS, ClassPath([jar]), "app.jar x") == {OURS}
    assert own_classes(HOLDERS, ClassPath([jar]), "com.other.Tool") == {LIBRARY}


def test_a_class_in_a_folder_is_the_users(tmp_path):
    folder = write_files(tmp_path, {"com/acme/util/Sum.class": ""})
    assert own_classes(HOLDERS, ClassPath([folder]), "") == {OURS}


def test_only_the_first_entrys_manifest_tells_the_main_class(tmp_path):
    jars = [
        write_jar(tmp_path / f"{name}.jar", {"META-INF/MANIFEST.MF": f"Main-Class: com.{name}.M"})
        for name in ("acme", "other")
    ]
    assert own_classes(HOLDERS, ClassPath(jars), "acme.jar other.jar") == {OURS}


def test_a_project_ends_at_a_dot_and_an_argument_names_none():
    holders = ["shop.Cart", "shopping.Lib", "other.Lib"]
    assert own_classes(holders, ClassPath([]), "shop.Main in/other.txt") == {"shop.Cart"}
