"""How pages are shared out. The pool is a stand-in that works at once."""

from concurrent.futures import BrokenExecutor, Executor, Future

import pytest

from hsdisctl.errors import HsdisctlError
from hsdisctl.listing import parallel


@pytest.fixture
def pools(monkeypatch):
    """The size of each pool that was made."""
    sizes = []

    class Pool(Executor):
        def __init__(self, size, initializer):
            sizes.append(size)

        def submit(self, work, page):
            done = Future()
            done.set_result(work(page))
            return done

    monkeypatch.setattr(parallel, "ProcessPoolExecutor", Pool)
    monkeypatch.setattr(parallel, "cores", lambda: 2)
    return sizes


@pytest.mark.parametrize(("cores", "sizes", "ahead"), [(1, [], 1), (2, [2], 5), (8, [3], 7)])
def test_up_to_three_workers_get_two_pages_each_ahead(cores, sizes, ahead, pools, monkeypatch):
    monkeypatch.setattr(parallel, "cores", lambda: cores)
    read = []
    results = parallel.map_pages(str, (read.append(n) or n for n in range(10)))
    assert (next(results), len(read), pools) == ("0", ahead, sizes)
    assert "".join(results) == "123456789"


@pytest.mark.parametrize("error", [NotImplementedError, OSError])
def test_where_there_can_be_no_pool_the_work_is_done_here(error, pools, monkeypatch):
    def refuse(*_, **__):
        raise error

    monkeypatch.setattr(parallel, "ProcessPoolExecutor", refuse)
    assert list(parallel.map_pages(len, ["a", "bc"])) == [1, 2]


def test_a_lost_worker_is_put_into_words(pools):
    def lost(page):
        raise BrokenExecutor

    with pytest.raises(HsdisctlError, match="was killed"):
        list(parallel.map_pages(lost, ["a"]))


def test_the_pages_before_a_failing_disk_are_kept(pools):
    def failing():
        yield "a"
        raise OSError("I/O error")

    results = parallel.map_pages(len, failing())
    assert next(results) == 1
    with pytest.raises(OSError, match="I/O error"):
        next(results)
