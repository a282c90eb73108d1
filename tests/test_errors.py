import pickle

from hsdisctl.process import NotStartedError


def test_an_error_crosses_from_a_worker_process_whole():
    error = NotStartedError("javac", "no such file")
    copy = pickle.loads(pickle.dumps(error))
    assert (type(copy), str(copy), vars(copy)) == (NotStartedError, str(error), vars(error))
