"""`check` on 30 methods of nine libraries, against JMH's allocation rate and against the clock."""

import json
import os
import subprocess
from pathlib import Path

import pytest

from tests.lab import jvms, maven

pytestmark = pytest.mark.heavy

PROGRAM = Path(__file__).parent / "programs/Libraries.java"
ARTIFACTS = (
    "org.openjdk.jmh:jmh-generator-annprocess:1.37",
    "org.apache.commons:commons-math3:3.6.1",
    "org.apache.commons:commons-lang3:3.20.0",
    "commons-codec:commons-codec:1.18.0",
    "com.google.guava:guava:33.4.6-jre",
    "com.fasterxml.jackson.core:jackson-core:2.16.1",
    "it.unimi.dsi:fastutil-core:8.5.15",
    "org.bouncycastle:bcprov-jdk18on:1.81",
    "org.ejml:ejml-fdense:0.43.1",
    "org.ejml:ejml-ddense:0.43.1",
    "joda-time:joda-time:2.14.0",
)
KERNELS = (
    "MathArrays::ebeAdd(double[],double[])",
    "MathArrays::scaleInPlace(double,double[])",
    "MathArrays::distance(double[],double[])",
    "ArrayRealVector::dotProduct(RealVector)",
    "CommonOps_FDRM::addEquals(FMatrixD1,FMatrixD1)",
    "CommonOps_DDRM::elementMult(DMatrixD1,DMatrixD1,DMatrixD1)",
    "CommonOps_DDRM::elementSum(DMatrixD1)",
    "CommonOps_FDRM::mult(FMatrix1Row,FMatrix1Row,FMatrix1Row)",
    "bouncycastle.util.Bytes::xorTo(int,byte[],byte[])",
    "Nat::addTo(int,int[],int[])",
    "Ints::max(int[])",
    "ArrayUtils::reverse(int[])",
    "MurmurHash3::hash32x86(byte[],int,int,int)",
    "PureJavaCrc32::update(byte[],int,int)",
    "IntArrayList::indexOf(int)",
)
OTHERS = (
    "FastMath::exp(double)",
    "SummaryStatistics::addValue(double)",
    "Hex::encodeHex(byte[])",
    "Utf8::encodedLength(CharSequence)",
    "LongMath::gcd(long,long)",
    "BloomFilter::mightContain(Object)",
    "ImmutableMap::getOrDefault(Object,Object)",
    "Int2IntOpenHashMap::get(int)",
    "IntArrays::binarySearch(int[],int)",
    "StringUtils::countMatches(CharSequence,char)",
    "StringUtils::split(String,char)",
    "NumberUtils::toInt(String,int)",
    "NumberInput::parseInt(char[],int,int)",
    "NumberOutput::outputInt(int,char[],int)",
    "DateTime::plusMonths(int)",
)
# One JVM runs them all. With -Xbatch, short iterations are enough on a busy machine too.
ROUNDS = ("-f", "0", "-wi", "2", "-w", "400ms", "-i", "1", "-r", "300ms", "-v", "SILENT")
# New arrays then stay in the cache, so that allocating them does not hide the loop's time.
SMALL_NURSERY = ("-XX:+UseSerialGC", "-Xmn1m")
SMALLEST_GAIN = 1.1
SMALLEST_OBJECT = 16


def name_of(method):
    return method.partition("::")[2].partition("(")[0]


def compiled(folder):
    """The JDK, and the arguments that give it the class path."""
    jdk, jars = jvms.linux_jdk(21), maven.jars("check-libraries", *ARTIFACTS)
    class_path = os.pathsep.join(map(str, [folder, *sorted(jars.glob("*.jar"))]))
    javac = [jdk / "bin/javac", "-cp", class_path, "-proc:full", "-d", folder, PROGRAM]
    subprocess.run(javac, check=True)
    return jdk, ["-Xbatch", "-Djmh.ignoreLock=true", "-cp", class_path]


def bytes_allocated(jdk, options, folder):
    report = folder / "gc.json"
    jmh = ["org.openjdk.jmh.Main", *ROUNDS, "-prof", "gc", "-rf", "json", "-rff", report]
    subprocess.run([jdk / "bin/java", *options, *jmh], check=True)
    return {
        each["benchmark"].rpartition(".")[2]: each["secondaryMetrics"]["gc.alloc.rate.norm"][
            "score"
        ]
        for each in json.loads(report.read_text())
    }


def gains_from_vectors(jdk, options):
    def nanoseconds(flag):
        java = [jdk / "bin/java", flag, *SMALL_NURSERY, *options]
        command = [*java, "outside.Libraries", *map(name_of, KERNELS)]
        rows = map(str.split, subprocess.check_output(command, text=True).splitlines())
        return {name: int(time) for name, time in rows}

    on, off = nanoseconds("-XX:+UseSuperWord"), nanoseconds("-XX:-UseSuperWord")
    return {name: off[name] / on[name] for name in on}


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    return compiled(tmp_path_factory.mktemp("libraries"))


@pytest.fixture(scope="module")
def verdicts(hsdisctl, program):
    jdk, options = program
    asked = [*KERNELS, *OTHERS, "--vectorised", "--no-allocation", "--json", "--jdk", jdk]
    run = ["--", *options, "org.openjdk.jmh.Main", *ROUNDS]
    results = json.loads(hsdisctl("check", *asked, *run, status=1, timeout=900).stdout)["results"]
    return {(name_of(each["method"]), each["property"]): each["verdict"] for each in results}


def test_few_are_unknown(verdicts):
    asked = [(name_of(each), "no-allocation") for each in (*KERNELS, *OTHERS)]
    asked += [(name_of(each), "vectorised") for each in KERNELS]
    assert len({name for name, wanted in asked if verdicts[name, wanted] == "unknown"}) <= 3


def test_what_allocates_nothing_has_no_allocation_rate(verdicts, program, tmp_path):
    allocated = bytes_allocated(*program, tmp_path)
    holding = [name for name in allocated if verdicts[name, "no-allocation"] == "holds"]
    assert len(holding) >= 15
    assert [name for name in holding if allocated[name] >= SMALLEST_OBJECT / 2] == []


def test_what_is_vectorised_is_slower_without_vectors(verdicts, program):
    gains = gains_from_vectors(*program)
    holding = [name for name in gains if verdicts[name, "vectorised"] == "holds"]
    assert len(holding) >= 4
    assert [name for name in holding if gains[name] < SMALLEST_GAIN] == []
