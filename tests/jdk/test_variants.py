"""JDKs whose JVM libraries are mere text, so that their other files have to tell."""

import pytest

from hsdisctl import files
from hsdisctl.jdk.identify import NotAJdkError, identify

RELEASE = 'OS_NAME="Linux"\nOS_ARCH="aarch64"\n'


def jdk_with(home, variants=("server",), release=RELEASE, library="", config=""):
    contents = {f"lib/{each}/libjvm.so": library for each in variants}
    for name, text in (contents | {"release": release, "lib/jvm.cfg": config}).items():
        files.write(home / name, text.encode())
    return identify(home)


@pytest.mark.parametrize(
    ("config", "order"),
    [("", "server client minimal"), ("-client IGNORE\n-minimal KNOWN\n", "minimal server client")],
)
def test_jvm_cfg_orders_the_variants_and_server_is_the_default(config, order, tmp_path):
    jdk = jdk_with(tmp_path, order.split(), config=config)
    assert [each.parent.name for each in jdk.jvm_libraries] == order.split()


@pytest.mark.parametrize(
    ("libc", "target"), [("gnu", "aarch64-linux"), ("musl", "aarch64-linux-musl")]
)
def test_the_release_file_gives_the_target(libc, target, tmp_path):
    jdk = jdk_with(tmp_path, release=f'{RELEASE}LIBC="{libc}"\nIMPLEMENTOR="N/A"')
    assert (str(jdk.target), jdk.vendor, jdk.java) == (target, None, tmp_path / "bin/java")
    with pytest.raises(NotAJdkError, match="is empty"):
        jdk_with(tmp_path, release="")


@pytest.mark.parametrize(("name", "vm"), [("Zero", "Zero"), ("Server", "HotSpot")])
def test_the_librarys_banner_gives_the_vm_and_the_version(name, vm, tmp_path):
    banner = f"Zero VM\0OpenJDK {name} VM (17.0.9+9) for linux JRE (17.0.9+9), built on today\0"
    jdk = jdk_with(tmp_path, library=banner)
    assert (jdk.vm, jdk.version_text) == (vm, "17.0.9+9")
