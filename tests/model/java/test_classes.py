import os
import time
import zipfile

from hsdisctl.model.java import runtime
from hsdisctl.model.java.classes import ClassPath


def test_a_class_file_that_is_newer_than_the_jvm_is_not_taken_for_its(machine_jdk, tmp_path):
    file = tmp_path / "Some.class"
    file.write_bytes(runtime.read_class(machine_jdk, "java.lang.Object"))
    written = file.stat().st_ctime * 1000
    os.utime(file, (5000, 5000))  # as a copy does that keeps the original's time
    classes = ClassPath([tmp_path])
    assert classes.find_unchanged("Some", since=time.time() * 1000)
    assert not classes.find_unchanged("Some", since=written - 2000)


def test_a_class_with_several_versions_in_its_jar_is_not_taken_for_the_jvms(machine_jdk, tmp_path):
    with zipfile.ZipFile(tmp_path / "a.jar", "w") as jar:
        for name in ("a/One", "a/Two", "META-INF/versions/17/a/Two"):
            jar.writestr(f"{name}.class", runtime.read_class(machine_jdk, "java.lang.Object"))
    classes = ClassPath([tmp_path / "a.jar"])
    assert classes.find_unchanged("a.One", since=time.time() * 1000)
    assert not classes.find_unchanged("a.Two", since=time.time() * 1000)
