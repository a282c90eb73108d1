"""A matrix keeps some cases in the lab, which runs for every commit, and leaves the rest."""

import pytest


def heavy(*values):
    """A case for `nox -s heavy` alone, whatever its test is marked."""
    return pytest.param(*values, marks=pytest.mark.heavy)
