"""Real JIT bugs: JDK 17.0.3, and later JDKs' regression tests for what has been fixed since."""

import re
from dataclasses import dataclass
from pathlib import Path

from tests.lab import debian, jvms
from tests.lab.cache import cached, run

_C2_ONLY = "-Xbatch -XX:-TieredCompilation"
_NO_OSR = f"{_C2_ONLY} -XX:-UseOnStackReplacement"
_NOT_INLINED = "-XX:CompileCommand=dontinline,*::notInlined"
_XCOMP = "-Xcomp -XX:CompileCommand=compileonly,{main}::*"
_DIAGNOSTIC = "-XX:+UnlockDiagnosticVMOptions"

ENDLESS = "loopopts/TestLoopPredicationDivZeroCheck"
"""On this JDK it either crashes or throws a billion exceptions, so no run is seen to pass."""


@dataclass(frozen=True)
class Bug:
    test: str
    """Below test/hotspot/jtreg/compiler."""
    flags: str
    """The test's own, less any compileonly that would give the method away."""
    methods: str
    """A pattern for the methods that the test was written around."""
    compiler: str = "c2"
    arguments: tuple[str, ...] = ()

    @property
    def name(self):
        return self.test.rpartition("/")[2]

    def words(self):
        """java's arguments."""
        source = _sources() / f"{self.test}.java"
        package = re.search(r"(?m)^package ([\w.]+)", source.read_text())
        main = f"{package[1]}.{self.name}" if package else self.name

        def build(folder):
            run(old_jdk() / "bin/javac", "-d", folder, source)

        classes = cached(f"jit-bug-{self.name}", build)
        return [*self.flags.format(main=main).split(), "-cp", str(classes), main, *self.arguments]


WRONG_RESULTS = (
    Bug("arraycopy/TestArrayCopyOfRangeGuards", _C2_ONLY, "test"),
    Bug(
        "c1/TestStaticInitializerSideEffect",
        "-Xcomp -XX:TieredStopAtLevel=1",
        "test",
        compiler="c1",
    ),
    Bug(
        "codegen/TestGCMLoadPlacement",
        f"{_C2_ONLY} -XX:PerMethodTrapLimit=0 -XX:CompileCommand=dontinline,*::dontInline",
        "test",
    ),
    Bug("intrinsics/TestReferenceGet", "-XX:CompileCommand=dontinline,{main}::test_*", "test_.*"),
    Bug(
        "intrinsics/TestReferenceRefersTo",
        "-XX:CompileCommand=dontinline,{main}::test_*",
        "test_.*",
    ),
    Bug("longcountedloops/TestIVPhiTypeIncorrectAfterCCP", _C2_ONLY, "test"),
    Bug("rangechecks/TestFoldedIfsWrongReexec", _NO_OSR, r"test\d"),
)
CRASHES_IN_CODE = (
    Bug("intrinsics/TestReferenceGetWithNull", "-Xbatch -XX:TieredStopAtLevel=1", "test", "c1"),
    Bug(ENDLESS, _C2_ONLY, "test"),
    Bug(
        "predicates/assertion/TestAssertionPredicates",
        "-Xbatch -XX:CompileCommand=dontinline,{main}::*",
        "test.*",
        arguments=("Xbatch",),
    ),
    Bug(
        "rangechecks/TestArrayAccessAboveRCAfterRCCastIIEliminated",
        f"{_NO_OSR} {_NOT_INLINED}",
        "test1",
    ),
    Bug("rangechecks/TestArrayAccessAboveRCAfterSinking", _NO_OSR, "test1"),
    Bug(
        "rangechecks/TestArrayAccessAboveRCAfterSmearingOrPredication",
        _NO_OSR,
        "testRangeCheckSmearing",
    ),
    Bug("rangechecks/TestArrayAccessAboveRCAfterSplitIf", _C2_ONLY, "test1"),
    Bug("rangechecks/TestArrayAccessAboveRCForArrayCopyLoad", _NO_OSR, "test"),
    Bug(
        "splitif/TestSplitDivisionThroughPhi",
        f"-Xbatch {_DIAGNOSTIC} -XX:LoopUnrollLimit=0 -XX:+StressGCM -XX:StressSeed=884154126",
        "testPush.*",
    ),
)
COMPILER_CRASHES = (
    Bug("c2/TestGuardOfCastIIDoesntFold", f"{_NO_OSR} {_NOT_INLINED}", r"test\d"),
    Bug("c2/TestRemoveMemBarPrecEdge", "-Xbatch", "test"),
    Bug("c2/TestUnlockNodeNullMemprof", "-Xbatch", "test"),
    Bug("ccp/TestCastIIWrongTypeCCP", _XCOMP, "test"),
    Bug("inlining/TestLateMHClonedCallNode", "-Xbatch", r"(test|inlined)\d"),
    Bug(
        "intrinsics/string/TestCopyValueOf",
        f"{_XCOMP} -XX:-TieredCompilation -XX:CompileCommand=dontinline,*String::rangeCheck",
        "test",
    ),
    Bug("loopopts/FillArrayWithUnsafe", "-XX:+OptimizeFill", "newByteArray"),
    Bug("loopopts/TestCreateNewIfForPredicateCloning", _XCOMP, "test.*"),
    Bug("loopopts/TestLoopEndNodeEliminate", "-Xbatch", "lMeth"),
    Bug("loopopts/TestNodeSunkFromPreLoop", "-Xbatch -XX:-UseLoopPredicate", "test"),
    Bug(
        "loopopts/TestPartialPeelingAtSingleInputRegion",
        f"{_C2_ONLY} -XX:PerMethodTrapLimit=0",
        "test",
    ),
    Bug(
        "loopopts/superword/TestEliminateAllocationWithCastP2XUse",
        f"-Xbatch -XX:-SplitIfBlocks -XX:LoopMaxUnroll=8 {_DIAGNOSTIC} -XX:DominatorSearchLimit=45",
        "test",
    ),
    Bug("loopstripmining/TestLSMBadControlOverride", _NO_OSR, "test"),
)
BUGS = {bug.name: bug for bug in (*WRONG_RESULTS, *CRASHES_IN_CODE, *COMPILER_CRASHES)}
SOLVABLE = [name for name, bug in BUGS.items() if bug.test != ENDLESS]


def old_jdk():
    return jvms.linux_jdk("17.0.3")


def _sources():
    def unpack(folder: Path):
        folder.mkdir()
        archive = debian.source_archive("trixie", "openjdk-25")
        tests = ["--wildcards", "*/test/hotspot/jtreg/compiler", "--strip-components=5"]
        run("tar", "-xf", archive, "-C", folder, *tests)

    return cached("jit-regression-tests", unpack)
