import atexit
import gc


def main() -> None:
    # Imports and instructions are many objects and little garbage, so look for it seldom, and not
    # at exit. Set before the imports, this saves a seventh of a short command's time.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    from hsdisctl.cli import app

    app.main()


if __name__ == "__main__":
    main()
