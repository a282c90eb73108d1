"""The threads that a sampler has to cover."""

import os
import threading
from concurrent.futures import ThreadPoolExecutor

from hsdisctl.profile.linux_threads import threads_of

NO_PROCESS = 2**22 + 1
"""Above the highest id that Linux gives."""


def test_every_thread_is_found():
    with ThreadPoolExecutor(1) as pool:
        worker = pool.submit(threading.get_native_id).result()
        assert threads_of(os.getpid()) >= {os.getpid(), worker}


def test_a_process_that_has_gone_has_none():
    assert threads_of(NO_PROCESS) == set()
