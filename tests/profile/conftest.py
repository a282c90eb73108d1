from tests.sources.live.conftest import classes  # noqa: F401
