from tests.live.conftest import classes  # noqa: F401
