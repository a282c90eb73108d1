"""What follows from a crash report's facts."""

import pytest

from hsdisctl.listing.crash.frames import CrashFrame
from hsdisctl.listing.crash.report import CrashReport


@pytest.mark.parametrize(
    ("signal", "exceptions"),
    [
        ("SIGSEGV", "ACCESS_VIOLATION GUARD_PAGE STACK_OVERFLOW"),
        ("SIGILL", "PRIV_INSTRUCTION ILLEGAL_INSTRUCTION ILLEGAL_INSTRUCTION_2"),
        ("SIGBUS", "IN_PAGE_ERROR DATATYPE_MISALIGNMENT"),
        ("SIGTRAP", "BREAKPOINT SINGLE_STEP"),
        ("SIGFPE", "INT_DIVIDE_BY_ZERO FLT_OVERFLOW"),
        ("EXCEPTION_INVALID_HANDLE", "INVALID_HANDLE"),
    ],
)
def test_a_windows_exception_counts_as_its_signal(signal, exceptions):
    found = {CrashReport(signal=f"EXCEPTION_{each}").posix_signal for each in exceptions.split()}
    assert found == {signal}


def test_a_memory_fault_needs_an_address():
    found = [CrashReport(signal="SIGBUS", fault_address=x).is_memory_fault for x in (0, None)]
    assert found == [True, False]


@pytest.mark.parametrize(("address", "is_hidden"), [(0, True), (1, False), (2**64 - 1, False)])
def test_linux_hides_a_protection_faults_address_as_zero(address, is_hidden):
    report = CrashReport(signal="SIGSEGV", signal_code="SI_KERNEL", fault_address=address)
    assert report.hides_address is is_hidden


@pytest.mark.parametrize(
    ("offset", "dump_pc", "entry"), [(0, 0x100, 0x100), (None, 0x100, None), (4, None, None)]
)
def test_a_functions_entry_needs_both_an_offset_and_the_dump(offset, dump_pc, entry):
    report = CrashReport(frame=CrashFrame("native", "", offset=offset), dump_pc=dump_pc, pc=8)
    assert report.function_entry == entry
