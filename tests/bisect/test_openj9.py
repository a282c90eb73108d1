"""OpenJ9's procedure. No OpenJ9 can be had, so a stand-in obeys the documented options."""

import shutil
import sys
from pathlib import Path

import pytest

from tests.bisect import openj9_stand_in
from tests.bisect.checks import assert_offers_hold

FILTER = "{com/acme/Vector.distance(*}"


@pytest.fixture
def openj9(machine_jdk, tmp_path):
    home = tmp_path / "openj9"
    for folder in ("bin", "lib/server"):
        (home / folder).mkdir(parents=True)
    shutil.copy(machine_jdk / "lib/libjava.so", home / "lib/server/libjvm.so")
    (home / "release").write_text('JAVA_VERSION="17.0.1"\nJVM_VARIANT="Openj9"\n')
    (home / "bin/java").write_text(
        f"#!{sys.executable} -S\n{Path(openj9_stand_in.__file__).read_text()}"
    )
    (home / "bin/java").chmod(0o755)
    return home


@pytest.mark.lab
def test_a_wrong_result_with_the_users_own_options(bisect, openj9, tmp_path):
    words = ["-Xjit:count=7,limit={com/*}", "-cp", ".", "Main", "needs-count"]
    answer = bisect("--jdk", openj9, "--", *words)
    assert (answer["compiler"], answer["methods"]) == ("openj9", ["com.acme.Vector::distance"])
    assert answer["settings"] == ["optLevel=warm", "lastOptIndex=37", "lastOptSubIndex=2"]
    assert answer["optimisation"] == "localCSE"
    assert [each["flags"] for each in answer["workarounds"]] == [
        [f"-Xjit:count=7,limit={{com/*}},{FILTER}(optLevel=cold)"],
        [f"-Xjit:count=7,limit={{com/*}},exclude={FILTER}"],
    ]
    assert answer["runs"] <= 60
    assert "Performing 37" in Path(answer["report"], "trace.log").read_text()
    assert_offers_hold(answer, openj9, words, tmp_path)


@pytest.mark.lab
def test_a_compiler_crash_in_a_script(bisect, openj9):
    answer = bisect("--jdk", openj9, "--", "sh", "-c", "java -Xjit:count=7 Main crash needs-count")
    assert answer["methods"] == ["com.acme.Vector::distance"]
    assert answer["failure"]["kind"] == "compiler-crash"
    assert f"limit={FILTER}" in answer["environment"]["JAVA_TOOL_OPTIONS"]
    assert Path(answer["report"], "javacore.txt").is_file()
