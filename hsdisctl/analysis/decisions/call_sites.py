"""The compile log's calls, checked against the code and against each other."""

from collections.abc import Iterator, Mapping
from typing import Literal

from msgspec import Struct

from hsdisctl.analysis.decisions.places import bcis_of
from hsdisctl.analysis.verdict import Verdict
from hsdisctl.model.stack import Stack
from hsdisctl.model.task import CallSite, Task

CallFinding = Literal["removed", "missing-intrinsic", "handle-type-mismatch"]
"""A removed call is logged as made, but C2 later found that its path cannot run."""

INTRINSIC_FLAGS = {
    "java.lang.Math::fma": "UseFMA",
    "java.lang.Integer::bitCount": "UsePopCountInstruction",
    "java.lang.Long::bitCount": "UsePopCountInstruction",
    "java.util.zip.CRC32C::updateBytes": "UseCRC32CIntrinsics",
    "com.sun.crypto.provider.AESCrypt::implEncryptBlock": "UseAESIntrinsics",
    "com.sun.crypto.provider.AESCrypt::implDecryptBlock": "UseAESIntrinsics",
    "sun.security.provider.SHA2::implCompress0": "UseSHA256Intrinsics",
}
"""Intrinsics that take a feature of the CPU, and the flag that the JVM turns off without it."""
_ADAPTS_HANDLE = "java.lang.invoke.MethodHandle::asTypeCached"
_INVOKES_HANDLE = "java.lang.invoke.MethodHandle::invokeBasic"


class PlacedCall(Struct, frozen=True):
    place: Stack
    call: CallSite
    is_hot: bool
    finding: CallFinding | None = None

    @property
    def is_made(self) -> bool:
        return self.call.is_made and self.finding != "removed"


def placed(task: Task, verdict: Verdict | None, flags: Mapping[str, str]) -> Iterator[PlacedCall]:
    every, in_code = list(task.walk()), _calls_in_code(verdict)
    # A handle is adapted where its guard or invoker asks for another type, and then invoked.
    adapted = {_users_call(at) for at, call in every if str(call.callee) == _ADAPTS_HANDLE}
    for place, call in every:
        finding: CallFinding | None = None
        is_usual = in_code is None or not call.is_made or in_code.get(bcis_of(place))
        flag = INTRINSIC_FLAGS.get(str(call.callee))
        if is_usual is None:
            finding = "removed"
        elif flag and flags.get(flag) == "false" and call.outcome != "intrinsic":
            finding = "missing-intrinsic"
        elif str(call.callee) == _INVOKES_HANDLE and call.is_made and _users_call(place) in adapted:
            finding = "handle-type-mismatch"
        yield PlacedCall(place, call, bool(is_usual) and task.is_hot(call), finding)


def _calls_in_code(verdict: Verdict | None) -> dict[tuple[int, ...], bool] | None:
    """By place, whether a call there is on the usual path. None if the code does not tell."""
    if not (verdict and verdict.is_followed and verdict.is_decoded):
        return None
    found: dict[tuple[int, ...], bool] = {}
    for address, call in verdict.callees.items():
        if call.kind == "java":
            if not call.stack:
                return None
            place = bcis_of(call.stack)
            found[place] = found.get(place, False) or address not in verdict.cold
    return found


def _users_call(place: Stack) -> Stack:
    """The place without the frames of method handles' own code."""
    own = (n for n, x in enumerate(place) if not x.method.holder.startswith("java.lang.invoke."))
    return place[next(own, 0) :]
