"""Words for what became of an allocation, a box or a lock."""

from collections.abc import Mapping

from hsdisctl.analysis.decisions.escapes import Allocation
from hsdisctl.explain import calls
from hsdisctl.model.java.names import short_name


def what(allocation: Allocation) -> str:
    name = (allocation.type or "").rpartition(".")[2]
    if allocation.kind == "lock":
        return "a lock"
    return f"a boxed {name}" if allocation.kind == "box" else f"new {name}" if name else "an object"


def why_kept(allocation: Allocation, flags: Mapping[str, str]) -> str | None:
    match allocation.kept_by:
        case "c1":
            return "C1 has no escape analysis."
        case "flag":
            return f"-XX:-{allocation.flag} keeps it."
        case "returned" if allocation.is_guess:
            return "The method returns this type, so it may be the result."
        case "returned":
            return "The method returns it, so probably only a caller's copy can drop it."
        case "call" if call := allocation.call:
            callee, reason = short_name(call.callee), calls.why(call, flags)
            if allocation.is_guess:
                return f"It may escape into {callee}, which takes its type and is not inlined."
            return f"It probably escapes into {callee}, which is not inlined. {reason}"
    return None
