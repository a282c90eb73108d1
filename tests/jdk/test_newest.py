"""The newest JDKs, each from hex through `install` to assembly."""

import json

import pytest

from tests.lab import jvms
from tests.support.java import has_assembly, print_hashcode

pytestmark = pytest.mark.lab


@pytest.mark.parametrize("version", jvms.NEWEST_VERSIONS)
def test_doctor_decode_and_install(version, hsdisctl, tmp_path):
    jdk = jvms.copy_jdk(jvms.linux_jdk(version), tmp_path / "jdk")
    before = hsdisctl("doctor", jdk, "--json", status=1)
    assert [each["id"] for each in json.loads(before.stdout)["findings"]] == ["not-installed"]
    assert json.loads(before.stdout)["ran"]
    assert "manifest" not in before.stderr

    c1_only = "-XX:TieredStopAtLevel=1"
    (tmp_path / "hex.log").write_text(print_hashcode(jdk, c1_only))
    assert "proved" in hsdisctl("install", jdk).stdout
    (tmp_path / "plugin.log").write_text(print_hashcode(jdk, c1_only))
    assert has_assembly((tmp_path / "plugin.log").read_text())
    after = json.loads(hsdisctl("doctor", jdk, "--json").stdout)
    assert (after["findings"], after["loaded"]) == ([], str(jdk / "lib/hsdis-amd64.so"))

    def mnemonics(log):
        (block,) = json.loads(hsdisctl("decode", tmp_path / log, "--json").stdout)["blocks"]
        assert "hashCode" in block["name"]
        words = [each["text"].split()[0] for each in block["instructions"]]
        return [word for word in words if word not in ("(padding)", "hlt")]

    assert len(mnemonics("hex.log")) > 20
    assert mnemonics("hex.log") == mnemonics("plugin.log")
