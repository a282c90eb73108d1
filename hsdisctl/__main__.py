import gc


def main() -> None:
    # Imports make many objects and no garbage. Scanning them, as they come and again at exit,
    # took a seventh of a short command's time.
    gc.set_threshold(200_000)
    from hsdisctl.cli import app

    try:
        app.main()
    finally:
        gc.freeze()


if __name__ == "__main__":
    main()
