"""What a crash report says of the machine."""

import pytest

from hsdisctl.listing.crash.machine import CrashedHost, MemoryUse, read_machine


def test_a_text_that_says_nothing_gives_no_facts():
    assert read_machine("words\n", with_memory=True) == CrashedHost()


def test_the_platform_may_come_from_the_builds_line():
    assert read_machine("(21+1) for aix-ppc64 JRE", False) == CrashedHost("aix", "ppc64")


@pytest.mark.parametrize(
    ("words", "shown"),
    [
        ("libc: musl - unknown", "libc: musl"),
        ("linux-amd64-musl JRE", "musl JRE"),
        ("Alpine Linux v3.19", "Alpine Linux v3.19"),
        ("21-alpine-r0", "alpine-r0"),
        ("libc: glibc 2.36", None),
    ],
)
def test_the_words_that_show_musl(words, shown):
    assert read_machine(f"Java VM: (linux-amd64)\n{words}", False).musl == shown


@pytest.mark.parametrize(
    ("words", "shown"),
    [
        ("QEMU TCG CPU", "QEMU TCG"),
        ("VirtualApple @ 2.50GHz", "VirtualApple"),
        ("/usr/bin/qemu-aarch64", "qemu-aarch64"),
        ("x86_64 (EMULATED)", "(EMULATED)"),
        ("flags\t: asimd\nEND.", "an x86 JVM on a kernel that lists an ARM CPU's features"),
        ("QEMU Virtual CPU", None),
    ],
)
def test_the_words_that_show_an_emulator(words, shown):
    assert read_machine(f"Java VM: (linux-x86)\n{words}", False).emulator == shown


def test_the_kernels_features_count_only_in_the_system_section_and_if_whole():
    text = "\nflags\t: early\nS Y S T E M\nflags\t: sse avx\n"
    assert read_machine(f"{text}END.", False).kernel_features == {"sse", "avx"}
    assert read_machine(text, False).kernel_features == set()


def test_mappings_and_tasks_are_counts_and_a_container_has_bytes():
    text = (
        "Total number of mappings: 7\nmax_map_count (the most):\n8\n"
        "current number of tasks: 9\nmemory_limit_in_bytes: 2 k\nEND."
    )
    expected = MemoryUse(mappings=7, most_mappings=8, tasks=9, container=2048)
    assert read_machine(text, True).memory == expected
